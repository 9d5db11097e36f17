package profile

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"topiclens/model"
)

// shortlist keeps the newest or the oldest few records.
type shortlist struct {
	source     *recordSource
	size       int
	keepOldest bool
	// maxBytes, if set, also bounds the bytes that the records carry.
	maxBytes int
	// records are in order of time, and bytes is their total size.
	records []*Record
	bytes   int
}

// add merges a batch into the list. The batch is from one partition, in offset order.
// It replaces the slice of records, so one that was handed out stays as it is.
func (s *shortlist) add(ctx context.Context, batch []model.Record) {
	if surplus := len(batch) - s.size; surplus > 0 {
		if s.keepOldest {
			batch = batch[:s.size]
		} else {
			batch = batch[surplus:]
		}
	}

	s.source.learn(ctx, batch)

	// candidate is a record of the batch, or one that is on the list already.
	type candidate struct {
		raw    *model.Record
		listed *Record
	}
	candidates := make([]candidate, 0, len(s.records)+len(batch))
	for _, record := range s.records {
		candidates = append(candidates, candidate{raw: record.decodable.Record, listed: record})
	}
	for i := range batch {
		candidates = append(candidates, candidate{raw: &batch[i]})
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return compareByTime(a.raw, b.raw) })
	if !s.keepOldest {
		slices.Reverse(candidates)
	}

	var kept []*Record
	keptBytes := 0
	for _, c := range candidates[:min(len(candidates), s.size)] {
		if s.maxBytes > 0 && keptBytes >= s.maxBytes {
			break
		}
		if c.listed == nil {
			// Without the copy, each record would keep its whole batch in memory.
			c.listed = s.source.open(ctx, cloneRecord(c.raw))
		}
		kept = append(kept, c.listed)
		keptBytes += c.raw.Size()
	}
	if !s.keepOldest {
		slices.Reverse(kept)
	}
	s.records = kept
	s.bytes = keptBytes
}

// wouldTake reports whether a list of the newest records has room for a record, or has one that is older.
func (s *shortlist) wouldTake(record *model.Record) bool {
	return !s.isFull() || compareByTime(record, s.records[0].decodable.Record) > 0
}

// isFull reports whether the list has records, and takes another only in place of one.
func (s *shortlist) isFull() bool {
	isOutOfBytes := s.maxBytes > 0 && s.bytes >= s.maxBytes
	return len(s.records) > 0 && (len(s.records) >= s.size || isOutOfBytes)
}

func compareByTime(a, b *model.Record) int {
	return cmp.Or(
		cmp.Compare(a.Millis, b.Millis),
		cmp.Compare(a.Offset, b.Offset),
		cmp.Compare(a.Partition, b.Partition),
	)
}

func cloneRecord(record *model.Record) *model.Record {
	clone := *record
	clone.Key = bytes.Clone(record.Key)
	clone.Value = bytes.Clone(record.Value)
	clone.Headers = slices.Clone(record.Headers)
	for i := range clone.Headers {
		clone.Headers[i].Value = bytes.Clone(clone.Headers[i].Value)
	}
	return &clone
}
