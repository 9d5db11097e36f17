package sample

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"topiclens/kafka"
	"topiclens/model"
	"topiclens/model/diag"
)

// A partition's fetch size starts near what its wanted records should take, and grows
// while more are needed. One fetch asks for as many partitions as fit into bytesPerFetch.
const (
	minFetchBytes  = 32 << 10
	maxFetchBytes  = 1<<20 + 1<<10 // a default broker's largest batch
	bytesPerRecord = 256
	bytesPerFetch  = 4 << 20
)

// minBytesPerRecord is the least that a record counts towards bytesPerFetch, which so also limits their number.
const minBytesPerRecord = (1 << 20) / kafka.PartitionBudgetRecords

// cursor reads the offsets from next up to end, until it has taken the records that it wants.
type cursor struct {
	next int64
	end  int64
	// want is how many more records the cursor takes.
	want int64
	// wrapStart and wrapEnd are the offsets to read once end is reached. Only a random cursor has any.
	wrapStart int64
	wrapEnd   int64
}

// cursorOver returns a cursor that takes all records from start up to end.
func cursorOver(start, end int64) *cursor { return &cursor{next: start, end: end, want: end - start} }

func (c *cursor) isPending() bool { return c.want > 0 && c.next < c.end }

// mayStopEarly reports whether the cursor could have all the records that it wants before its last offset.
func (c *cursor) mayStopEarly() bool { return c.isPending() && c.want < c.unread() }

// unread returns how many offsets the cursor has yet to pass.
func (c *cursor) unread() int64 { return max(0, c.end-c.next) + c.wrapEnd - c.wrapStart }

// advance moves the cursor forwards to an offset, and wraps around if that is its end.
func (c *cursor) advance(to int64) {
	c.next = max(c.next, to)
	if c.next >= c.end && c.wrapStart < c.wrapEnd {
		c.next = c.wrapStart
		c.end = c.wrapEnd
		c.wrapEnd = c.wrapStart
	}
}

// partition is the state of one partition in a read.
type partition struct {
	model.OffsetRange
	cursors []*cursor
	// taken is how many records the partition has given to the sample.
	taken int64
	// times are those of the records taken.
	times      timeSpan
	fetchBytes int32
	// lastRecords is how many records its latest fetch gave.
	lastRecords int

	// windowEnd is the offset after the last record that is known to be early enough for the selection.
	windowEnd int64
	// A weighted read has dealt with the offsets below openedBelow, and with those from openedFrom on.
	openedBelow int64
	openedFrom  int64
	// removedBelow is set to the partition's new start if retention moves that during the read.
	removedBelow int64
	// isQuiet is set if the partition had next to no traffic in the period that the sample covers.
	isQuiet bool
}

func newPartition(offsets model.OffsetRange) *partition {
	return &partition{OffsetRange: offsets, windowEnd: offsets.End, openedFrom: offsets.End}
}

// unopened returns the offsets between those that the read has dealt with at the two edges.
func (p *partition) unopened() model.OffsetRange {
	offsets := p.OffsetRange
	offsets.Start = max(offsets.Start, p.openedBelow)
	offsets.End = min(offsets.End, p.openedFrom)
	return offsets
}

// markOpened notes that the read has dealt with the offsets from start up to end, and all between them and an edge.
func (p *partition) markOpened(from edge, start, end int64) {
	if from == newest {
		p.openedFrom = min(p.openedFrom, start)
	} else {
		p.openedBelow = max(p.openedBelow, end)
	}
}

// isEmptyHanded reports whether the partition has given no record, and may still have one.
func (p *partition) isEmptyHanded() bool { return p.taken == 0 && p.unopened().Len() > 0 }

// nextCursor returns the pending cursor with the lowest offset. It is nil if none waits, or the partition failed.
func (p *partition) nextCursor() *cursor {
	if p.Err != nil {
		return nil
	}
	var next *cursor
	for _, c := range p.cursors {
		isLowest := next == nil || c.next < next.next
		if c.isPending() && isLowest {
			next = c
		}
	}
	return next
}

// unread returns how many offsets the partition's cursors have yet to pass.
func (p *partition) unread() int64 {
	var total int64
	for _, c := range p.cursors {
		total += c.unread()
	}
	return total
}

// resetFetchBytes sets the fetch size to what the records of the most wanting cursor should take.
func (p *partition) resetFetchBytes() {
	var want int64
	for _, c := range p.cursors {
		want = max(want, min(c.want, maxFetchBytes)) // The cap keeps the product below from overflowing.
	}
	p.fetchBytes = int32(min(max(want*bytesPerRecord, minFetchBytes), maxFetchBytes))
}

// reader is the state of one read. A strategy places the cursors of its partitions, and scan moves them.
type reader struct {
	cluster    kafka.Cluster
	topic      model.Topic
	partitions []*partition
	// filter, progress and fetchWith may be nil.
	filter    func([]model.Record) []model.Record
	progress  func(scanned, selected int64)
	fetchWith FetchFunc
	emit      func([]model.Record)
	// cost, if it has been measured, sizes each fetch to its cursor.
	cost *fetchCost

	// remaining is how many more records the sample takes.
	remaining int64
	// selected is the number of offsets in the partitions' ranges, and scanned how many of them have been passed.
	selected int64
	scanned  int64
	gaps     bool
	// skipErr is the error of the first batch that had to be skipped.
	skipErr error
}

// recordHandler receives records of a partition that passed the filter. There may be none.
type recordHandler func(*partition, []model.Record)

// take adds records to the sample.
func (r *reader) take(p *partition, records []model.Record) {
	p.taken += int64(len(records))
	r.remaining -= int64(len(records))
	if len(records) > 0 {
		for i := range records {
			p.times.add(records[i].Millis)
		}
		p.includeInWindow(records)
		r.emit(records)
	}
	r.reportProgress()
}

func (r *reader) reportProgress() {
	if r.progress != nil {
		r.progress(r.scanned, r.selected)
	}
}

// scan fetches until no cursor is pending. handle may change the cursors.
func (r *reader) scan(ctx context.Context, handle recordHandler) {
	r.fetchAll(ctx, &backlog{reader: r, handle: handle})
}

// scanAhead is [reader.scan] for a handler that leaves the cursors alone. If each cursor takes all
// its records, they cannot change what is fetched next, so they are handled during the next fetch.
func (r *reader) scanAhead(ctx context.Context, handle recordHandler) {
	mayStopEarly := func(p *partition) bool { return slices.ContainsFunc(p.cursors, (*cursor).mayStopEarly) }
	canWait := !slices.ContainsFunc(r.partitions, mayStopEarly)
	r.fetchAll(ctx, &backlog{reader: r, handle: handle, canWait: canWait})
}

// fetchAll fetches until no cursor is pending. Partitions take turns, so
// that a read which is cut short is still spread over all of them.
func (r *reader) fetchAll(ctx context.Context, arrived *backlog) {
	queue := slices.Clone(r.partitions)
	for _, p := range queue {
		p.resetFetchBytes()
	}

	for ctx.Err() == nil {
		fetched, requests, waiting := r.planFetch(queue)
		if len(requests) == 0 {
			break
		}

		var starved, served []*partition
		for i, batch := range arrived.handleDuringFetch(ctx, requests) {
			p := fetched[i]
			// An error after the context has ended is not the partition's.
			if batch.Err == nil || ctx.Err() == nil {
				r.applyBatch(ctx, p, requests[i].Offset, batch, arrived)
			}
			if batch.Starved {
				starved = append(starved, p)
			} else {
				served = append(served, p)
			}
		}
		// Only the first partition of a request is sure to get a batch, so the starved ones go first.
		queue = slices.Concat(starved, waiting, served)
	}
	arrived.handleAll()
}

// FetchFunc is [kafka.Cluster.Fetch] for the topic of one read.
type FetchFunc func(context.Context, kafka.Cluster, []kafka.FetchRequest) []kafka.Batch

// FailedBatches returns the result of a fetch that failed as a whole.
func FailedBatches(requests []kafka.FetchRequest, err error) []kafka.Batch {
	failed := make([]kafka.Batch, len(requests))
	for i, request := range requests {
		failed[i] = kafka.Batch{Next: request.Offset, Err: err}
	}
	return failed
}

func (r *reader) fetch(ctx context.Context, requests []kafka.FetchRequest) []kafka.Batch {
	if r.fetchWith != nil {
		return r.fetchWith(ctx, r.cluster, requests)
	}
	return r.cluster.Fetch(ctx, r.topic.Name, requests)
}

// planFetch takes partitions from the front of the queue until one fetch is full, and drops those that
// are done. It returns the partitions to fetch, a request for each, and what is left of the queue.
func (r *reader) planFetch(
	queue []*partition,
) (fetched []*partition, requests []kafka.FetchRequest, waiting []*partition) {
	var size int32
	for len(queue) > 0 && size < bytesPerFetch {
		p := queue[0]
		queue = queue[1:]
		c := p.nextCursor()
		if c == nil {
			continue
		}
		if r.cost != nil {
			p.fetchBytes = r.cost.bytesFor(c.end - c.next)
		}
		fetched = append(fetched, p)
		requests = append(requests, kafka.FetchRequest{
			Position: model.Position{Partition: p.Partition, Offset: c.next},
			MaxBytes: p.fetchBytes,
			End:      p.End,
		})
		size += max(p.fetchBytes, int32(min(p.lastRecords*minBytesPerRecord, maxFetchBytes)))
	}
	return fetched, requests, queue
}

// applyBatch gives a batch, which was fetched from an offset, to every cursor that it reaches.
func (r *reader) applyBatch(ctx context.Context, p *partition, from int64, batch kafka.Batch, arrived *backlog) {
	switch {
	case errors.Is(batch.Err, kafka.ErrOutOfRange):
		r.skipRemovedOffsets(ctx, p, from)
		return
	case batch.Err != nil && batch.Next == from:
		p.Err = batch.Err
		return
	case batch.Err != nil:
		r.skipErr = diag.First(r.skipErr, batch.Err)
	case batch.Next == from && !batch.Starved:
		batch.Next = p.End // Only a gap is left.
	}
	if int64(len(batch.Records)) < batch.Next-from {
		r.gaps = true
	}

	for _, c := range p.cursors {
		if !c.isPending() || c.next < from || c.next >= batch.Next {
			continue
		}
		records := between(batch.Records, c.next, c.end)
		if arrived.canWait {
			arrived.add(p, c, records)
			r.advance(c, batch.Next)
			continue
		}

		records = r.pick(c, records)
		// A cursor that has enough stops behind its last record, since it may be asked for more later.
		reached := batch.Next
		if c.want == 0 {
			reached = records[len(records)-1].Offset + 1
		}
		r.advance(c, reached)
		arrived.handle(p, records)
	}

	next := p.nextCursor()
	if next == nil {
		return
	}
	p.resizeFetch(&batch, next)
}

// resizeFetch sets the size of the fetch for a cursor, which comes after a batch.
func (p *partition) resizeFetch(last *kafka.Batch, next *cursor) {
	const growth = 4
	p.lastRecords = len(last.Records)
	wasTooSmall := last.Starved || next.next == last.Next

	switch {
	case p.lastRecords >= kafka.PartitionBudgetRecords:
		// Whatever came after those records was fetched in vain.
		sent := int32(min(int64(p.fetchBytes), last.Bytes))
		p.fetchBytes = max(sent/growth, minFetchBytes)
	case wasTooSmall && p.lastRecords*growth < kafka.PartitionBudgetRecords:
		p.fetchBytes = min(p.fetchBytes*growth, maxFetchBytes)
	}
}

// advance moves a cursor forwards, and counts the offsets that it passes.
func (r *reader) advance(c *cursor, to int64) {
	r.scanned += min(to, c.end) - c.next
	c.advance(to)
}

// pick returns the first records that pass the filter, as many as a cursor wants, and counts them as taken by it.
func (r *reader) pick(c *cursor, records []model.Record) []model.Record {
	if r.filter != nil {
		records = r.filter(records)
	}
	records = records[:min(c.want, int64(len(records)))]
	c.want -= int64(len(records))
	return records
}

// between returns the records with an offset from start up to end.
func between(records []model.Record, start, end int64) []model.Record {
	byOffset := func(r model.Record, offset int64) int { return cmp.Compare(r.Offset, offset) }
	first, _ := slices.BinarySearchFunc(records, start, byOffset)
	last, _ := slices.BinarySearchFunc(records, end, byOffset)
	return records[first:last]
}

// skipRemovedOffsets moves the cursors on from an offset that was removed during the read. If retention
// removed it, they go on at the partition's new start. If a truncation did, nothing is left to read.
func (r *reader) skipRemovedOffsets(ctx context.Context, p *partition, removed int64) {
	current, err := r.currentRange(ctx, p.Partition)
	if err != nil {
		p.Err = err
		return
	}

	resume := p.End
	if removed < current.Start {
		resume = current.Start
		p.Start = min(current.Start, p.End)
		p.removedBelow = p.Start
	}
	for _, c := range p.cursors {
		if c.next >= removed {
			c.advance(resume)
		}
	}
}

// currentRange asks the cluster for the offsets that a partition has.
func (r *reader) currentRange(ctx context.Context, partition int32) (model.OffsetRange, error) {
	ranges := r.cluster.OffsetRanges(ctx, []model.Topic{r.topic})[0]
	for _, offsets := range ranges.Value {
		if offsets.Partition == partition {
			return offsets, offsets.Err
		}
	}
	return model.OffsetRange{}, diag.First(ranges.Err, kafka.ErrNoLeader)
}
