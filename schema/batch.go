package schema

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"topiclens/schema/registry"
)

const (
	// subjectsPerBatch is how many neighbouring subjects one request fetches at most.
	subjectsPerBatch = 500
	// minExpectedPerBatch is how many of those must be expected. Fewer are cheaper to fetch one by one.
	minExpectedPerBatch = 100
)

// Expect tells the cache that the newest schemas of these subjects will soon be asked for. It then fetches
// them in batches, each when its first subject is asked for. Subjects that do not exist are ignored.
//
// This only saves requests. A subject whose batch fails, lacks it or is too old gets a request of its own.
func (c *Cache) Expect(ctx context.Context, subjects []string) {
	if c.registry == nil || !c.registry.MayListSchemas() || len(subjects) < minExpectedPerBatch {
		return
	}
	index, err := c.Index(ctx)
	if err != nil {
		return // The look-ups will meet the same failure.
	}
	c.expected.set(planBatches(index.inDefaultContext(), subjects))
}

// latestEntry fetches a subject's newest version, with its batch if it has one.
func (c *Cache) latestEntry(ctx context.Context, subject string) (*registry.Entry, error) {
	if batch := c.expected.take(subject); batch != nil {
		if entry := c.fetchBatch(ctx, batch)[subject]; entry != nil && c.now().Before(batch.expires) {
			return entry, nil
		}
	}
	return c.registry.Latest(ctx, subject)
}

// fetchBatch returns the entries of a batch by subject, or nil. Only the first call makes a request.
func (c *Cache) fetchBatch(ctx context.Context, batch *subjectBatch) map[string]*registry.Entry {
	entries, _ := batch.entries.get(ctx, struct{}{}, c.now,
		func() (map[string]*registry.Entry, time.Duration, error) {
			if c.expected.hasFailed.Load() {
				return nil, keepForever, nil
			}
			batch.expires = c.now().Add(keepLatest)
			entries, err := c.registry.LatestOfRange(ctx, batch.offset, batch.size)
			if err != nil && ctx.Err() == nil {
				c.expected.hasFailed.Store(true)
			}
			return entries, keepForever, err
		})
	return entries
}

// subjectBatch is a range of the sorted subjects of the default context.
type subjectBatch struct {
	offset int
	size   int

	entries memo[struct{}, map[string]*registry.Entry]
	// expires is set while the entries are fetched.
	expires time.Time
}

// planBatches returns the batch of each expected subject that is worth one. listed are all subjects, sorted.
func planBatches(listed, expected []string) map[string]*subjectBatch {
	isExpected := make(map[string]bool, len(expected))
	for _, subject := range expected {
		isExpected[subject] = true
	}
	var positions []int
	for position, subject := range listed {
		if isExpected[subject] {
			positions = append(positions, position)
		}
	}

	batches := map[string]*subjectBatch{}
	for len(positions) > 0 {
		first := positions[0]
		count := 0
		for count < len(positions) && positions[count] < first+subjectsPerBatch {
			count++
		}
		if count >= minExpectedPerBatch {
			batch := &subjectBatch{offset: first, size: positions[count-1] - first + 1}
			for _, position := range positions[:count] {
				batches[listed[position]] = batch
			}
		}
		positions = positions[count:]
	}
	return batches
}

// expectedSubjects holds the batches of the subjects that have not been asked for
// yet, so a batch is freed with its last subject. It is safe for concurrent use.
type expectedSubjects struct {
	mu      sync.Mutex
	batches map[string]*subjectBatch
	// hasFailed is set once a batch has failed. A registry that refuses one is not asked for another.
	hasFailed atomic.Bool
}

func (e *expectedSubjects) set(batches map[string]*subjectBatch) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.batches = batches
	e.hasFailed.Store(false)
}

// take removes a subject, and returns its batch or nil.
func (e *expectedSubjects) take(subject string) *subjectBatch {
	e.mu.Lock()
	defer e.mu.Unlock()
	batch := e.batches[subject]
	delete(e.batches, subject)
	return batch
}
