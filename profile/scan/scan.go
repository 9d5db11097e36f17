package scan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"topiclens/kafka/memory"
	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/model/task"
	"topiclens/schema/resolve"
)

const (
	// The first inlineRecords are consumed by the goroutine that reads them, so that a small scan needs one consumer.
	inlineRecords = 10_000
	// A worker gets about chunkBytes of records at a time, and queuedChunksPerWorker of those may wait for it.
	chunkBytes            = 256 << 10
	queuedChunksPerWorker = 6
	// maxHeldBackBytes is the most that the first records of a read may take before they are consumed.
	maxHeldBackBytes = 8 << 20
	// A scan is large once it holds the memory limit divided by largeScanDivisor.
	largeScanDivisor = 8
	// topicsAtOnce is how many topics [Scan.ReadAll] fetches from at the same time.
	topicsAtOnce = 4
)

// Consumer turns records into a result, such as a profile or a count. C is the consumer's own type.
//
// A scan makes one consumer for each worker, and never calls one from two goroutines at once. The
// result must not depend on which consumer got which record.
type Consumer[C any] interface {
	// Add takes in one record. The pointer is valid only during the call.
	Add(record *model.DecodableRecord)
	// Merge adds all that another consumer holds, and leaves that one unchanged.
	Merge(other C)
	// MemoryBytes estimates what the consumer holds. It is called often, so it must be quick.
	MemoryBytes() int
}

// Config describes one scan.
type Config[C Consumer[C]] struct {
	// NewConsumer returns an empty consumer.
	NewConsumer func() C
	// Progress, if set, is told how many records have been read so far.
	Progress func(records int64)
	// Live is true for a scan that follows a topic. Its consumers are outside the memory
	// budget: it never finishes, so it would block every other large scan.
	Live bool
}

// Scan feeds the records of one or more reads to consumers. Its results can be looked at
// while it runs. It is safe for concurrent use, except for [Scan.Close].
type Scan[C Consumer[C]] struct {
	scanner *Scanner
	config  Config[C]

	records atomic.Int64
	// isFull is set once records were left out because of the memory limit.
	isFull atomic.Bool
	// queueSpace counts the bytes of the chunks that wait for a worker, up to queueBytes.
	queueSpace *semaphore.Weighted
	queueBytes int64
	running    task.Group

	// account is the scan's part of the scanner's memory budget.
	account *memory.Account
	// largeLease is set, inside becomeLarge, if the scan is the one that may go past that budget.
	becomeLarge sync.Once
	largeLease  *memory.Lease

	mu      sync.Mutex
	workers []*worker[C]
	// queuedChunks picks the next worker. They take turns, so the same records always give the same result.
	queuedChunks int
}

// New starts a scan that has read nothing yet. The caller must close it.
func New[C Consumer[C]](scanner *Scanner, config Config[C]) *Scan[C] {
	queueBytes := int64(scanner.options.Workers) * queuedChunksPerWorker * chunkBytes
	return &Scan[C]{
		scanner:    scanner,
		config:     config,
		account:    scanner.memory.NewAccount(),
		queueSpace: semaphore.NewWeighted(queueBytes),
		queueBytes: queueBytes,
		workers:    []*worker[C]{{consumer: config.NewConsumer()}},
	}
}

// read is the state of one call of [Scan.Read] or [Scan.Follow].
type read struct {
	Request
	// stop ends the fetching, when the consumers are full.
	stop context.CancelFunc
	// queued counts the read's chunks that are not consumed yet.
	queued sync.WaitGroup
	// err is the first failure that cost the read records which it had fetched.
	err atomic.Pointer[error]
}

func (r *read) fail(err error) {
	if err != nil {
		r.err.CompareAndSwap(nil, &err)
	}
}

// wait returns once the consumers have all records of the read, with the failure that cost them some.
func (r *read) wait() error {
	r.queued.Wait()
	if err := r.err.Load(); err != nil {
		return *err
	}
	return nil
}

// Read adds the selected records of a topic, and returns once the consumers have them.
func (s *Scan[C]) Read(ctx context.Context, request Request) Coverage {
	fetchCtx, stop := context.WithCancel(ctx)
	defer stop()
	r := &read{Request: request, stop: stop}
	lease := s.account.NewLease()
	defer release(lease)

	// The first records are held back, so that the format and the guesses are not settled by the very first few.
	var heldBack []model.Record
	isHolding := true
	coverage := s.scanner.stream(fetchCtx, request, lease, func(records []model.Record) {
		if !isHolding {
			s.dispatch(ctx, r, records)
			return
		}
		if heldBack == nil {
			heldBack = slices.Clip(records) // The first batch is often enough, and then need not be copied.
		} else {
			heldBack = append(heldBack, records...)
		}
		if len(heldBack) >= resolve.SampleSize || recordsMemory(heldBack) >= maxHeldBackBytes {
			s.dispatch(ctx, r, heldBack)
			heldBack = nil
			isHolding = false
		}
	})
	s.dispatch(ctx, r, heldBack)
	consumeErr := r.wait()

	stoppedWhenFull := ctx.Err() == nil && errors.Is(coverage.Err, context.Canceled)
	if stoppedWhenFull {
		coverage.Err = nil
	}
	coverage.Err = diag.First(coverage.Err, consumeErr)
	if reason := s.StopReason(); reason != "" {
		coverage.Partial = append(coverage.Partial, reason)
	}
	return coverage
}

// ReadAll is [Scan.Read] for several topics. A topic that fails costs no other.
// The coverages are in the order of the requests.
func (s *Scan[C]) ReadAll(ctx context.Context, requests []Request) []Coverage {
	coverages := make([]Coverage, len(requests))
	var group task.Group
	group.SetLimit(topicsAtOnce)
	for i, request := range requests {
		group.Go(func() error {
			err := task.Recover(func() error {
				coverages[i] = s.Read(ctx, request)
				return nil
			})
			if err != nil {
				coverages[i] = Coverage{Topic: request.Topic.Name, Selection: request.Selection, Err: err}
			}
			return nil
		})
	}
	_ = group.Wait() // Each coverage holds its own error.
	return coverages
}

// Follow adds the records that arrive after the topic's offset ranges, until the context ends or a
// consumer fails. It calls report after every poll, once the consumers have that poll's records.
func (s *Scan[C]) Follow(ctx context.Context, request Request, report func(Poll)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// The polls go on when the consumers are full, since they also keep the offsets current.
	r := &read{Request: request, stop: func() {}}
	defer r.queued.Wait()

	var consumeErr error
	add := func(records []model.Record) {
		if request.Downsample != nil {
			records = request.Downsample(records)
		}
		s.dispatch(ctx, r, records)
	}
	err := s.scanner.Follow(ctx, request, add, func(poll Poll) {
		if err := r.wait(); err != nil && ctx.Err() == nil {
			consumeErr = err
			cancel()
			return
		}
		report(poll)
	})
	return diag.First(consumeErr, err)
}

// Records returns how many records have been read so far.
func (s *Scan[C]) Records() int64 { return s.records.Load() }

// StopReason says why the scan takes no more records, or is empty if it still does.
func (s *Scan[C]) StopReason() string {
	if !s.isFull.Load() {
		return ""
	}
	return fmt.Sprintf("stopped at the memory limit of %d MiB, since so many fields have so many values; "+
		"take a smaller sample", s.scanner.options.MemoryLimit>>20)
}

// Inspect calls look with each consumer in turn. look must not keep it.
func (s *Scan[C]) Inspect(look func(consumer C)) {
	for _, w := range s.currentWorkers() {
		w.use(look)
	}
}

// MergeInto adds all that has been consumed so far to result.
func (s *Scan[C]) MergeInto(result C) {
	s.Inspect(result.Merge)
}

// Close ends the workers. No read may be running. Only the results of a live scan remain after it.
func (s *Scan[C]) Close() {
	for _, w := range s.currentWorkers() {
		if w.queue != nil {
			close(w.queue)
		}
	}
	_ = s.running.Wait() // A consumer's failure was returned by its read.

	if s.largeLease != nil {
		s.workers = nil
		release(s.largeLease)
	}
}

func (s *Scan[C]) currentWorkers() []*worker[C] {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.workers
}

// dispatch consumes records itself while the scan is small, and later queues them for the workers.
func (s *Scan[C]) dispatch(ctx context.Context, r *read, records []model.Record) {
	r.Schemas.Learn(ctx, records)
	for len(records) > 0 {
		chunk, size := firstChunk(records)
		records = records[len(chunk):]
		if s.records.Load() < inlineRecords {
			s.consume(ctx, r, s.currentWorkers()[0], chunk)
		} else {
			s.enqueue(ctx, r, chunk, size)
		}

		total := s.records.Add(int64(len(chunk)))
		if s.config.Progress != nil {
			s.config.Progress(total)
		}
	}
}

// enqueue hands a chunk to the next worker. It waits while too many bytes are queued.
func (s *Scan[C]) enqueue(ctx context.Context, r *read, chunk []model.Record, size int64) {
	size = min(size, s.queueBytes) // Otherwise a huge record would wait for ever.
	if err := s.queueSpace.Acquire(ctx, size); err != nil {
		r.fail(err)
		return
	}
	w := s.nextWorker()
	r.queued.Add(1)
	w.queue <- func() {
		defer r.queued.Done()
		defer s.queueSpace.Release(size)
		s.consume(ctx, r, w, chunk)
	}
}

// nextWorker returns the worker whose turn it is. The first call starts the workers.
func (s *Scan[C]) nextWorker() *worker[C] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queuedChunks == 0 {
		s.startWorkers()
	}
	s.queuedChunks++
	return s.workers[s.queuedChunks%len(s.workers)]
}

// startWorkers starts as many workers as fit in the memory limit, if each
// consumer grows to twice the size of the first. The caller holds the lock.
func (s *Scan[C]) startWorkers() {
	const growth = 2
	options := s.scanner.options
	affordable := options.MemoryLimit / max(1, growth*s.workers[0].memoryBytes())
	for len(s.workers) < min(options.Workers, affordable) {
		s.workers = append(s.workers, &worker[C]{consumer: s.config.NewConsumer()})
	}
	for _, w := range s.workers {
		w.start(&s.running)
	}
}

// consume adds a chunk to a worker's consumer, a few records at a time.
// It opens them before it takes the worker's lock, since opening can wait for the registry.
func (s *Scan[C]) consume(ctx context.Context, r *read, w *worker[C], chunk []model.Record) {
	r.fail(task.Recover(func() error {
		var opened [64]model.DecodableRecord
		for part := range slices.Chunk(chunk, len(opened)) {
			if !s.reserveMemory(ctx, w) {
				r.stop()
				break
			}
			for i := range part {
				r.Schemas.OpenInto(ctx, &part[i], &opened[i])
			}
			if ctx.Err() != nil {
				break
			}
			w.add(opened[:len(part)])
		}
		// Records that were fetched and then dropped must not pass for a complete read.
		return ctx.Err()
	}))
}

// reserveMemory reports whether a worker may take more records. When the scan first becomes large, it
// waits until no other scan is, so that many wide topics at once take little more memory than one.
func (s *Scan[C]) reserveMemory(ctx context.Context, w *worker[C]) bool {
	limit := s.scanner.options.MemoryLimit
	estimate := w.memoryBytes() * len(s.currentWorkers())
	if estimate > limit {
		s.isFull.Store(true)
		return false
	}
	if estimate > limit/largeScanDivisor && !s.config.Live {
		s.becomeLarge.Do(func() {
			lease := s.account.NewLease()
			if lease.ReserveAll(ctx) == nil {
				s.largeLease = lease
			}
		})
	}
	return true
}

// firstChunk returns the first records that reach chunkBytes together, and the memory that they keep alive.
func firstChunk(records []model.Record) (chunk []model.Record, size int64) {
	count := 0
	for count < len(records) && size < chunkBytes {
		size += records[count].MemoryBytes()
		count++
	}
	return records[:count], size
}
