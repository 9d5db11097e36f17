package sample

import (
	"cmp"
	"context"
	"slices"

	"topiclens/model"
)

// readEdge reads the newest or the oldest records of all partitions together. Each round reads the same period in
// every partition, and the next goes further from the edge. It reports whether it finished before the context ended.
func (r *reader) readEdge(ctx context.Context, from edge, selection model.Selection) bool {
	// A later round aims past the records that are missing, since one more round costs more than the surplus does.
	const aimPercent = 125

	line := newTimeline(ctx, r, from, selection)
	round := firstRound(r.remaining)
	depths := line.trustedDepths(ctx, round.passed)
	for i, p := range r.partitions {
		p.isQuiet = depths[i] == 0
	}
	r.openWindows(from, line.ranges, withOneEach(depths, r.partitions))
	r.scanAhead(ctx, r.take)
	r.takeFromUnsampled(ctx, from, selection)

	for ctx.Err() == nil && r.remaining > 0 && r.hasUnopened() {
		round.next(r.remaining, aimPercent)
		if r.openWindows(from, line.ranges, line.depths(ctx, round.passed)) > r.remaining {
			r.narrowWindows(ctx, from)
		}
		r.scanAhead(ctx, r.take)
	}
	return ctx.Err() == nil || r.remaining == 0
}

func (r *reader) hasUnopened() bool {
	return slices.ContainsFunc(r.partitions, func(p *partition) bool { return p.unopened().Len() > 0 })
}

// openWindows gives each partition a cursor over the offsets up to its depth that no earlier round had.
// It returns the number of those offsets.
func (r *reader) openWindows(from edge, ranges []model.OffsetRange, depths []int64) int64 {
	var total int64
	for i, p := range r.partitions {
		window := p.unopened()
		if from == newest {
			window.Start = max(window.Start, ranges[i].End-depths[i])
		} else {
			window.End = min(window.End, ranges[i].Start+depths[i])
		}

		p.cursors = nil
		if window.Len() > 0 {
			p.cursors = []*cursor{cursorOver(window.Start, window.End)}
			p.markOpened(from, window.Start, window.End)
			total += window.Len()
		}
	}
	return total
}

// match is a record that passed the filter, without its content.
type match struct {
	offset int64
	millis int64
}

// matches holds what a partition's window was found to have.
type matches struct {
	// nearest are those nearest to the edge, in offset order. count includes the others.
	nearest []match
	count   int64
}

// narrowWindows narrows the cursors to as many records as the sample still takes. It reads the windows
// only to find their offsets, since keeping the records would take memory that grows with their size.
func (r *reader) narrowWindows(ctx context.Context, from edge) {
	limit := int(r.remaining)
	byPartition := map[int32]matches{}
	r.scanAhead(ctx, func(p *partition, records []model.Record) {
		found := byPartition[p.Partition]
		found.count += int64(len(records))
		for i := range records {
			found.nearest = append(found.nearest, match{offset: records[i].Offset, millis: records[i].Millis})
		}
		found.nearest = nearestTo(from, found.nearest, limit)
		byPartition[p.Partition] = found
		r.reportProgress()
	})

	found := make([]matches, len(r.partitions))
	for i, p := range r.partitions {
		if p.Err == nil {
			found[i] = byPartition[p.Partition]
		}
	}
	for i, share := range sharesByTime(from, found, limit) {
		p := r.partitions[i]
		p.cursors = nil
		if share == 0 {
			continue
		}
		chosen := nearestTo(from, found[i].nearest, share)
		c := &cursor{next: chosen[0].offset, end: chosen[share-1].offset + 1, want: int64(share)}
		p.cursors = []*cursor{c}
		p.isQuiet = false
		r.scanned -= c.unread() // These offsets are about to be passed again.
	}
}

// nearestTo returns the first or the last few of a list that is in offset order.
func nearestTo(from edge, list []match, limit int) []match {
	if from == newest {
		return list[max(0, len(list)-limit):]
	}
	return list[:min(len(list), limit)]
}

// sharesByTime returns how many of the newest or the oldest few matches each partition has.
// Those with the same timestamp are shared in proportion to the partitions' matches.
func sharesByTime(from edge, found []matches, limit int) []int {
	type candidate struct {
		partition int
		// distance grows with the time from the edge.
		distance int64
		// depth grows from 0 to 1 with the place among the partition's matches.
		depth float64
	}
	var candidates []candidate
	for partition, f := range found {
		for i, m := range f.nearest {
			c := candidate{partition: partition, distance: m.millis}
			place := i
			if from == newest {
				c.distance = -m.millis
				place = len(f.nearest) - 1 - i
			}
			c.depth = (float64(place) + 0.5) / float64(f.count)
			candidates = append(candidates, c)
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.depth, b.depth))
	})

	shares := make([]int, len(found))
	for _, c := range candidates[:min(len(candidates), limit)] {
		shares[c.partition]++
	}
	return shares
}

// takeFromUnsampled takes a record from each partition whose share held none, as when it was a transaction marker.
// A filtered read skips this step, which would read the whole of every partition that has no match.
func (r *reader) takeFromUnsampled(ctx context.Context, from edge, selection model.Selection) {
	var emptyHanded []*partition
	for _, p := range r.partitions {
		if p.isEmptyHanded() {
			emptyHanded = append(emptyHanded, p)
		}
	}
	if selection.Where == "" && int64(len(emptyHanded)) <= r.remaining {
		r.takeOutermost(ctx, from, emptyHanded)
	}
}

// takeOutermost takes the newest or the oldest record that some partitions have among their unopened offsets.
func (r *reader) takeOutermost(ctx context.Context, from edge, partitions []*partition) {
	var probes []*partition
	byID := map[int32]*partition{}
	for _, p := range partitions {
		byID[p.Partition] = p
		probes = append(probes, newProbe(p.unopened()))
	}

	helper := r.probeReader(probes, r.filter)
	helper.remaining = min(int64(len(probes)), r.remaining)
	helper.emit = func(records []model.Record) {
		p := byID[records[0].Partition]
		p.markOpened(from, records[0].Offset, records[len(records)-1].Offset+1)
		r.take(p, records)
	}
	if from == newest {
		helper.readBackwards(ctx)
	} else {
		helper.readForwards(ctx, model.Full, 0)
	}
	r.copyFailures(helper)
}
