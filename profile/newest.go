package profile

import (
	"context"
	"math"
	"slices"
	"time"

	"topiclens/kafka"
	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/profile/scan"
)

// minRecordsToNarrow is the size of a round from which it pays to ask first where its records are new enough.
const minRecordsToNarrow = 2000

// readNewest fills a list with the newest records of several partitions, and fetches from as few as it can.
//
// Any partition could hold the newest record, and each one that is read costs a whole batch. But the brokers
// know each partition's largest timestamp. So partitions are read in that order, in rounds that grow, until
// none is left that could have a record for the list.
func (r *TopicReader) readNewest(
	ctx context.Context, request scan.Request, list *shortlist, add func([]model.Record),
) scan.Coverage {
	const growth = 4
	total := scan.Coverage{Topic: r.topic.Name, Selection: request.Selection}
	bounds := r.newestBounds(ctx, request.Selection.Partitions)

	var firstErr error
	for width := 1; len(bounds) > 0; width *= growth {
		// A partition without a bound must be read anyway, so it does not wait for a later round.
		count := min(len(bounds), width+countUnbounded(bounds))
		request.Selection.Partitions = nil
		for _, bound := range bounds[:count] {
			request.Selection.Partitions = append(request.Selection.Partitions, bound.Partition)
		}
		request.Selection.Size = candidates(int64(list.size), count)
		if list.isFull() && request.Selection.Size >= minRecordsToNarrow {
			request.Topic.Ranges = model.Known(r.rangesSince(ctx, list.records[0].Time(), request.Selection.Partitions))
		}

		round := r.engine.scanner.Stream(ctx, request, add)
		total.Add(round)
		cannotContinue := round.Ranges == nil || ctx.Err() != nil
		if round.Err != nil && cannotContinue {
			total.Err = round.Err
			return total
		}
		firstErr = diag.First(firstErr, round.Err)
		bounds = slices.DeleteFunc(bounds[count:], func(bound model.Record) bool { return !list.wouldTake(&bound) })
	}
	if total.Records == 0 {
		total.Err = firstErr
	}
	return total
}

// rangesSince returns the topic's offset ranges. Those of the given partitions start at their first record of that
// time or later, if the broker tells which that is.
//
// Setting the selection's Since would not do. A read then goes on until it has enough records of
// that time, which takes all of a partition that begins with one record dated in the future.
func (r *TopicReader) rangesSince(ctx context.Context, since time.Time, partitions []int32) []model.OffsetRange {
	asked := r.topic
	asked.Partitions = slices.DeleteFunc(slices.Clone(asked.Partitions), func(partition model.Partition) bool {
		return !slices.Contains(partitions, partition.ID)
	})
	ranges := slices.Clone(r.topic.Ranges.Value)
	// Records without a timestamp are as old as each other, and no broker finds them by time.
	if since.UnixMilli() <= 0 {
		return ranges
	}

	starts := r.engine.cluster.OffsetsAt(ctx, asked, since.UnixMilli())
	for i := range ranges {
		offsets := &ranges[i]
		if start := starts[offsets.Partition]; start.Known {
			offsets.Start = min(max(offsets.Start, start.Value), offsets.End)
		}
	}
	return ranges
}

// newestBounds returns, for each of the partitions, a record that is at least as new as any
// that it has. The newest comes first. An empty list means all partitions.
func (r *TopicReader) newestBounds(ctx context.Context, partitions []int32) []model.Record {
	if len(partitions) == 0 {
		for _, partition := range r.topic.Partitions {
			partitions = append(partitions, partition.ID)
		}
	}
	largest := r.engine.cluster.Timestamps(ctx, r.topic, kafka.LargestTimestamp)

	var bounds []model.Record
	for _, partition := range slices.Compact(slices.Sorted(slices.Values(partitions))) {
		offsets, _ := r.topic.Range(partition)
		millis, isKnown := largest[partition]
		if !isKnown || offsets.Err != nil {
			millis = math.MaxInt64
		}
		last := model.Position{Partition: partition, Offset: offsets.End - 1}
		bounds = append(bounds, model.Record{Position: last, Millis: millis})
	}
	slices.SortFunc(bounds, func(a, b model.Record) int { return compareByTime(&b, &a) })
	return bounds
}

func countUnbounded(bounds []model.Record) int {
	count := 0
	for count < len(bounds) && bounds[count].Millis == math.MaxInt64 {
		count++
	}
	return count
}
