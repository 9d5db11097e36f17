// Package scan is the one way in which records are read from topics.
//
// A [Scanner] selects the offsets, fetches them and applies the filter on every core. [Scanner.Stream]
// hands the records to a function in order. A [Scan] hands them to a [Consumer] for each core, within
// a memory limit, and merges those into one result.
//
// A read does not fail as a whole when one partition does. It returns a [Coverage], which says what
// was asked for, what was read, and why the two differ.
//
// All reads of a scanner share one memory budget, and wait for each other when it is used up. A read that the
// user did not ask for is a peek: it has a small byte budget, and the reads after it reuse what it fetched.
package scan

import (
	"cmp"
	"context"
	"errors"
	"runtime"

	"topiclens/kafka"
	"topiclens/kafka/memory"
	"topiclens/kafka/sample"
	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/model/task"
	"topiclens/profile/filter"
	"topiclens/schema/resolve"
)

const (
	// defaultMemoryLimit is what the consumers of one scan may hold together. Merging them takes as much again.
	defaultMemoryLimit = 96 << 20
	// sharedMemory is what the fetched records of all reads may take together. One scan at a time may go past it.
	sharedMemory = 40 << 20
)

// Options set how a scanner works. The zero Options are usable.
type Options struct {
	// Seed makes the random strategy repeatable.
	Seed uint64
	// Workers is how many goroutines share a large read. The default is one for each core.
	Workers int
	// MemoryLimit is how many bytes the consumers of one scan may hold together.
	MemoryLimit int
}

// Scanner reads records from one cluster. It is safe for concurrent use.
type Scanner struct {
	cluster kafka.Cluster
	options Options
	memory  *memory.Budget
	cache   batchCache
}

// NewScanner returns a scanner of a cluster.
func NewScanner(cluster kafka.Cluster, options Options) *Scanner {
	if options.Workers == 0 {
		options.Workers = task.Cores
	}
	if options.MemoryLimit == 0 {
		options.MemoryLimit = defaultMemoryLimit
	}
	return &Scanner{cluster: cluster, options: options, memory: memory.NewBudget(sharedMemory)}
}

// Refresh forgets the records that peeks have fetched.
func (s *Scanner) Refresh() { s.cache.clear() }

// Request says which records of one topic to read.
type Request struct {
	// Topic must have its offset ranges.
	Topic model.Topic
	// Schemas decode the records, for the filter and for consumers.
	Schemas   *resolve.Topic
	Selection model.Selection
	// Filter is the selection's Where, checked against the topic. It is nil if there is none.
	Filter *filter.Matcher
	// Last is set if the selection has LastOfKey. It does not apply to following.
	Last *LastOfKeys
	// Downsample, if set, chooses which of the arriving records [Scan.Follow] gives to the consumers.
	Downsample func([]model.Record) []model.Record
	// Inspect, if set, is called with the records before they are filtered. Without a filter it is not called.
	Inspect func([]model.Record)
	// Progress, if set, is called with the number of offsets read so far, and the total.
	Progress func(scanned, offsets int64)

	// Budget, if set, ends the read when it is spent, which makes the read partial. Several requests can share one.
	Budget *ByteBudget
	// PeekBytes, if set, makes the read a peek that should fetch about this many bytes. Its
	// selection must have a Size, and no partitions, offset or times. A peek has no Budget.
	PeekBytes int64

	// keep, if set, chooses which records go on to the filter.
	keep func([]model.Record) []model.Record
}

// Coverage says what one read covered.
type Coverage struct {
	// Topic and Selection are what was asked for.
	Topic     string
	Selection model.Selection
	// Ranges are the offsets that the selection spans, each with the failure that it met.
	// They are nil if the read could not start.
	Ranges []model.OffsetRange
	// Records is how many records were read and passed the filter.
	Records int64
	// FetchedBytes is what the brokers sent for the read. What it reused from a peek is not counted.
	FetchedBytes int64
	// Keys is set if the selection has LastOfKey.
	Keys *KeyCounts
	// Gaps is set if some offsets held no record, as after compaction.
	Gaps bool
	// Exhausted is set if no record was left out because the sample was full. See [Coverage.Scope].
	Exhausted bool
	// Period is set if the records stand for a shorter time than they span.
	Period *model.Period
	// Unchecked counts the offsets after the selection's Until that were only spot-checked for earlier timestamps.
	Unchecked int64
	// Failed is set if a partition or a batch could not be read.
	Failed bool
	// Partial lists the reasons why records that were asked for were not read.
	Partial []string
	// Outage is set if one of those reasons is a broker that could not be reached.
	Outage error
	// BudgetSpent is set if a byte budget ended the read, or made a peek smaller. The peek is not partial for that.
	BudgetSpent bool
	// Err is set if the read was cancelled, or if no partition could be read.
	Err error
}

// IsComplete reports whether every record that was asked for was read.
func (c *Coverage) IsComplete() bool { return c.Err == nil && len(c.Partial) == 0 }

// Add merges in the coverage of a read of other partitions of the same topic.
// It leaves Err and Exhausted to the caller.
func (c *Coverage) Add(other Coverage) {
	c.Ranges = append(c.Ranges, other.Ranges...)
	c.Records += other.Records
	c.FetchedBytes += other.FetchedBytes
	c.Keys = cmp.Or(c.Keys, other.Keys)
	c.Gaps = c.Gaps || other.Gaps
	c.Unchecked += other.Unchecked
	c.Failed = c.Failed || other.Failed
	c.Partial = append(c.Partial, other.Partial...)
	c.Outage = diag.First(c.Outage, other.Outage)
	c.BudgetSpent = c.BudgetSpent || other.BudgetSpent
}

// FirstFailure returns the first error that cost the read some or all of its partitions, or nil.
func (c *Coverage) FirstFailure() error {
	err := c.Err
	for _, offsets := range c.Ranges {
		err = diag.First(err, offsets.Err)
	}
	return err
}

// Stream hands emit the selected records, from the caller's goroutine. Each call has
// records of one partition in offset order, which emit may keep but not change.
func (s *Scanner) Stream(ctx context.Context, request Request, emit func([]model.Record)) Coverage {
	lease := s.memory.NewAccount().NewLease()
	defer release(lease)
	return s.stream(ctx, request, lease, emit)
}

// release gives back what a read or a scan has held. If that is much, it first collects the garbage.
// At its own pace, the collector would let the heap grow to twice what this one and the next hold together.
func release(lease *memory.Lease) {
	if lease.Held() > sharedMemory/2 {
		runtime.GC()
	}
	lease.Release()
}

// stream is [Scanner.Stream] with a lease for the fetched records, which the caller releases.
func (s *Scanner) stream(
	ctx context.Context, request Request, lease *memory.Lease, emit func([]model.Record),
) Coverage {
	if request.Last != nil {
		return request.Last.read(ctx, request, emit,
			func(ctx context.Context, request Request, emit func([]model.Record)) Coverage {
				return s.stream(ctx, request, lease, emit)
			})
	}

	f := &fetcher{
		topic:  &request.Topic,
		cache:  &s.cache,
		budget: request.Budget,
		memory: readMemory{ctx: ctx, lease: lease},
	}
	if err := f.admit(); err != nil {
		return Coverage{Topic: request.Topic.Name, Selection: request.Selection, Err: err}
	}
	if request.PeekBytes > 0 {
		return s.peek(ctx, request, f, emit)
	}

	coverage := s.read(ctx, request, f, emit)
	if coverage.BudgetSpent {
		coverage.Partial = append(coverage.Partial, request.Budget.stopReason())
	}
	return coverage
}

// read reads the request's selection through a fetcher, until that has spent its budget.
func (s *Scanner) read(ctx context.Context, request Request, f *fetcher, emit func([]model.Record)) Coverage {
	coverage := Coverage{Topic: request.Topic.Name, Selection: request.Selection}
	coverage.Err = s.withFilter(ctx, request, func(ctx context.Context, filtered sample.Request) error {
		readCtx, stop := context.WithCancel(ctx)
		defer stop()
		f.stop = stop
		filtered.Fetch = f.fetch

		result := sample.Read(readCtx, s.cluster, filtered, func(records []model.Record) {
			coverage.Records += int64(len(records))
			emit(records)
		})
		coverage.Ranges = result.Ranges
		coverage.Exhausted = result.Exhausted && !f.wasStopped
		coverage.Period = result.Period
		coverage.Unchecked = result.Unchecked
		coverage.Failed = result.Failed
		coverage.Gaps = result.Gaps
		coverage.Partial = result.Partial
		coverage.Outage = result.Outage
		coverage.BudgetSpent = f.wasStopped
		coverage.FetchedBytes = f.fetchedBytes
		if f.wasStopped && errors.Is(result.Err, context.Canceled) {
			return ctx.Err()
		}
		return result.Err
	})
	return coverage
}

// Poll is the state of a topic that is being followed, after one check for new records.
type Poll = sample.Status

// ReplacedError ends the following of a topic that was deleted and made again. The
// new topic can have other schemas and other personal fields, so it must be opened anew.
type ReplacedError = sample.ReplacedError

// Follow hands emit the records that arrive after the topic's offset ranges, until the context ends.
// It outlives outages, and calls report after every poll. It returns nil when the context ends,
// and a [ReplacedError] if the topic is deleted and made again. The request's budgets do not apply.
func (s *Scanner) Follow(ctx context.Context, request Request, emit func([]model.Record), report func(Poll)) error {
	return s.withFilter(ctx, request, func(ctx context.Context, filtered sample.Request) error {
		// The size would soon be out of date.
		topic := request.Topic
		topic.Size = model.Result[int64]{}
		f := &fetcher{topic: &topic, memory: readMemory{ctx: ctx, lease: s.memory.NewAccount().NewLease()}}
		defer f.release()

		filtered.Fetch = f.fetch
		return sample.Follow(ctx, s.cluster, filtered, emit, func(poll Poll) {
			f.release()
			report(poll)
		})
	})
}

// withFilter calls read with a request that applies the selection's filter.
// If the filter fails, it cancels the read and returns that failure.
func (s *Scanner) withFilter(
	ctx context.Context, request Request, read func(context.Context, sample.Request) error,
) error {
	filtered := sample.Request{
		Topic:     request.Topic,
		Selection: request.Selection,
		Seed:      s.options.Seed,
		Filter:    request.keep,
		Progress:  request.Progress,
	}
	if request.Filter == nil {
		return read(ctx, filtered)
	}

	matcher := newMatcher(request, s.options.Workers)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var filterErr error
	filtered.Filter = func(records []model.Record) []model.Record {
		if request.Inspect != nil {
			request.Inspect(records)
		}
		if request.keep != nil {
			records = request.keep(records)
		}
		matches, err := matcher.matches(ctx, records)
		if err != nil && ctx.Err() == nil {
			filterErr = err
			cancel()
		}
		return matches
	}
	err := read(ctx, filtered)
	return diag.First(filterErr, err)
}
