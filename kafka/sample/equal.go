package sample

import (
	"context"
	"math"
	"math/rand/v2"
	"sort"

	"topiclens/model"
)

// This file takes equal shares from all partitions. That serves the reads that ask for it with
// [model.Selection.EqualShares], and recordings of format 1, which hold exactly the offsets that it chooses.

// maxEqualRuns is the most runs that the random and stratified strategies read in a partition.
const maxEqualRuns = 32

// readForwards reads one or more runs in each partition. What a run cannot give is
// shared among the others. It reports whether it finished before the context ended.
func (r *reader) readForwards(ctx context.Context, strategy model.Strategy, seed uint64) bool {
	for i, quota := range r.quotas((*partition).Len) {
		p := r.partitions[i]
		random := rand.New(rand.NewPCG(seed, uint64(p.Partition)))
		p.cursors = placeCursors(p.OffsetRange, quota, strategy, random)
	}

	for {
		quotas := r.quotas((*partition).unread)
		if sum(quotas) == 0 {
			return true
		}
		if ctx.Err() != nil {
			return false
		}
		for i, p := range r.partitions {
			shareAmongCursors(quotas[i], p.cursors)
		}
		r.scanAhead(ctx, r.take)
	}
}

// placeCursors divides a range into equal parts, with a cursor for each. A random cursor
// starts anywhere in its part and wraps around, so that every offset is equally likely.
func placeCursors(offsets model.OffsetRange, quota int64, strategy model.Strategy, random *rand.Rand) []*cursor {
	runs := min(max(1, (quota+runLength-1)/runLength), maxEqualRuns)
	if strategy == model.Full {
		runs = 1
	}

	cursors := make([]*cursor, runs)
	for i := range runs {
		start := offsets.Start + offsets.Len()*i/runs
		end := offsets.Start + offsets.Len()*(i+1)/runs
		if strategy == model.Random && start < end {
			first := start + random.Int64N(end-start)
			cursors[i] = &cursor{next: first, end: end, wrapStart: start, wrapEnd: first}
		} else {
			cursors[i] = &cursor{next: start, end: end}
		}
	}
	return cursors
}

// shareAmongCursors sets how many records each cursor wants, so that together they want the quota.
func shareAmongCursors(quota int64, cursors []*cursor) {
	capacities := make([]int64, len(cursors))
	for i, c := range cursors {
		capacities[i] = c.unread()
	}
	for i, share := range shareEvenly(quota, make([]int64, len(cursors)), capacities) {
		cursors[i].want = share
	}
}

// readBackwards reads the newest records, in windows that step back from each partition's end. If the windows
// hold too few records, the next ones are eight times as wide. It reports whether it finished.
func (r *reader) readBackwards(ctx context.Context) bool {
	// readFrom holds the offset at which the part that has been read starts.
	readFrom := map[*partition]int64{}
	for _, p := range r.partitions {
		readFrom[p] = p.End
	}
	unread := func(p *partition) int64 { return max(0, readFrom[p]-p.Start) }

	for factor := int64(1); ; factor = min(factor*8, math.MaxInt32) {
		quotas := r.quotas(unread)
		if sum(quotas) == 0 {
			return true
		}
		if ctx.Err() != nil {
			return false
		}

		for i, p := range r.partitions {
			end := readFrom[p]
			width := min(end-p.Start, min(quotas[i], math.MaxInt32)*factor)
			p.cursors = []*cursor{{next: end - width, end: end, want: width}}
			readFrom[p] = end - width
		}
		// A window that is wider than its quota may hold more records than are wanted.
		if factor > 1 {
			r.narrowToNewest(ctx, quotas, readFrom)
		}
		r.scanAhead(ctx, r.take)
		if ctx.Err() != nil && r.remaining > 0 {
			return false
		}
	}
}

// narrowToNewest narrows each partition's cursor to its newest records, up to the quota. It reads
// the window only to find their offsets, since keeping the records would take memory that grows with their size.
func (r *reader) narrowToNewest(ctx context.Context, quotas []int64, readFrom map[*partition]int64) {
	quotaOf := map[*partition]int{}
	for i, p := range r.partitions {
		quotaOf[p] = int(quotas[i])
	}

	newest := map[*partition][]int64{}
	r.scanAhead(ctx, func(p *partition, records []model.Record) {
		offsets := newest[p]
		for i := range records {
			offsets = append(offsets, records[i].Offset)
		}
		newest[p] = offsets[max(0, len(offsets)-quotaOf[p]):]
		r.reportProgress()
	})

	for _, p := range r.partitions {
		offsets := newest[p]
		if len(offsets) == 0 {
			p.cursors = nil
			continue
		}
		c := &cursor{next: offsets[0], end: offsets[len(offsets)-1] + 1, want: int64(len(offsets))}
		p.cursors = []*cursor{c}
		r.scanned -= c.unread() // These offsets are about to be passed again.
		if len(offsets) == quotaOf[p] {
			// The window may hold older records, which a later step can still take, and then counts as passed.
			r.scanned -= c.next - readFrom[p]
			readFrom[p] = c.next
		}
	}
}

// quotas shares the records that the sample still takes among the partitions that have not failed.
// capacity returns the most that a partition can still give.
func (r *reader) quotas(capacity func(*partition) int64) []int64 {
	taken := make([]int64, len(r.partitions))
	capacities := make([]int64, len(r.partitions))
	for i, p := range r.partitions {
		if p.Err == nil {
			taken[i] = p.taken
			capacities[i] = capacity(p)
		}
	}
	return shareEvenly(r.remaining, taken, capacities)
}

// shareEvenly divides total into shares, so that the sums held[i]+shares[i] are as even as possible
// and no share exceeds its capacity. For example, 10 with held 0, 4, 0 and capacities 9, 9, 2 gives 6, 2, 2.
func shareEvenly(total int64, held, capacities []int64) []int64 {
	total = min(total, sum(capacities))
	shares := make([]int64, len(capacities))

	// fillTo sets the shares that bring each sum up to a level, and returns how much that takes.
	fillTo := func(level int64) int64 {
		for i := range shares {
			shares[i] = min(max(0, level-held[i]), capacities[i])
		}
		return sum(shares)
	}
	level := int64(sort.Search(math.MaxInt, func(level int) bool { return fillTo(int64(level)) >= total }))

	// The lowest level that is enough can overshoot. The excess is taken
	// back from the shares that reach the level, at even intervals from the last.
	excess := fillTo(level) - total
	var atLevel []int
	for i, share := range shares {
		if share > 0 && held[i]+share == level {
			atLevel = append(atLevel, i)
		}
	}
	for n := range excess {
		fromLast := int(n * int64(len(atLevel)) / excess)
		shares[atLevel[len(atLevel)-1-fromLast]]--
	}
	return shares
}
