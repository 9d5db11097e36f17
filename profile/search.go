package profile

import (
	"context"

	"topiclens/model"
	"topiclens/profile/scan"
)

// searchBytes bounds the bytes that the records of a search carry.
const searchBytes = 16 << 20

// Search keeps a list of the newest records that match, and counts the others.
// It is for a screen, which shows the list while it fills. One goroutine uses it.
type Search struct {
	reader *TopicReader
	source recordSource
	// One of the two lists is used: ranking if the search has an order.
	list    shortlist
	ranking *ranking
	times   TimeCounts
	result  SearchResult
	changed func(SearchResult)
}

// SearchResult is what a search has found so far.
type SearchResult struct {
	// Records are some of the Matches, in the search's order, or else in order of time.
	Records []*Record
	Matches int64
	// Scanned of the selection's Offsets have been read. Both grow by the matches that arrive later.
	Scanned int64
	Offsets int64
	// Times counts the matches. Its bins span all records that were read, also those that did not match.
	Times TimeCounts
	// Warnings are about parts of the filter that may not do what was meant.
	Warnings []string
}

// Search prepares a search for as many records as the selection's Size: the
// newest, or else the oldest. It calls changed whenever there is more to show.
func (r *TopicReader) Search(
	ctx context.Context, selection model.Selection, keepOldest bool, changed func(SearchResult),
) (*Search, error) {
	source, err := r.recordSource(ctx, selection)
	if err != nil {
		return nil, err
	}
	s := &Search{reader: r, source: source, changed: changed}
	s.result.Warnings = source.Filter.Warnings()
	s.list = shortlist{source: &s.source, size: int(selection.Size), keepOldest: keepOldest, maxBytes: searchBytes}
	return s, nil
}

// SortBy makes the search keep the first records of an order. It must then read the whole of its selection.
func (s *Search) SortBy(order Order) {
	s.ranking = newRanking(&s.source, order, s.list.size, searchBytes)
}

// Read searches the records that the topic had when the reader was opened.
func (s *Search) Read(ctx context.Context) scan.Coverage {
	if s.isForNewestOfManyPartitions() {
		return s.readNewest(ctx)
	}
	request := s.source.Request
	isSample := request.Selection.Strategy.IsSpread()
	if !isSample {
		// Any one partition may have all of the newest records.
		request.Selection.EqualShares = true
		request.Selection.Size = candidates(request.Selection.Size, len(s.reader.topic.Partitions))
	}
	if request.Selection.Where != "" {
		// This makes the count of matches exact, unless there are very many.
		request.Selection.Size = max(request.Selection.Size, maxCandidates)
	}
	if s.ranking != nil && !isSample {
		request.Selection.Size = 0
	}
	request.Inspect = func(records []model.Record) {
		for i := range records {
			s.times.Add(records[i].Millis, 0)
		}
	}
	request.Progress = func(scanned, offsets int64) {
		s.result.Scanned = max(s.result.Scanned, scanned)
		s.result.Offsets = offsets
		s.publish()
	}
	return s.reader.engine.scanner.Stream(ctx, request, func(records []model.Record) {
		s.add(ctx, records)
	})
}

// isForNewestOfManyPartitions reports whether the search lists nothing but the newest records,
// and has so many partitions to choose them from that several small reads cost less than one of all.
func (s *Search) isForNewestOfManyPartitions() bool {
	const manyPartitions = 16
	selection := s.source.Selection
	topic := &s.reader.topic
	isPlain := selection.Where == "" && !selection.IsWindow() && !selection.LastOfKey && s.ranking == nil
	isNewest := selection.Strategy == model.Latest && !s.list.keepOldest
	return isPlain && isNewest && len(topic.Partitions) > manyPartitions && topic.Offsets() > selection.Size
}

// readNewest leaves out the partitions and the offsets that are too old for the list.
func (s *Search) readNewest(ctx context.Context) scan.Coverage {
	request := s.source.Request
	request.Selection.EqualShares = true
	s.result.Offsets = s.reader.topic.Offsets()
	return s.reader.readNewest(ctx, request, &s.list, func(records []model.Record) {
		s.result.Scanned += int64(len(records))
		s.add(ctx, records)
	})
}

// Follow searches the records that arrive, until the context ends. It calls report after every poll.
func (s *Search) Follow(ctx context.Context, report func(scan.Poll)) error {
	arrived := func(records []model.Record) {
		s.result.Scanned += int64(len(records))
		s.result.Offsets += int64(len(records))
		s.add(ctx, records)
	}
	return s.reader.engine.scanner.Follow(ctx, s.source.Request, arrived, report)
}

func (s *Search) add(ctx context.Context, records []model.Record) {
	if s.ranking != nil {
		s.ranking.add(ctx, records)
		s.result.Records = s.ranking.records()
	} else {
		s.list.add(ctx, records)
		s.result.Records = s.list.records
	}
	s.result.Matches += int64(len(records))
	for i := range records {
		s.times.Add(records[i].Millis, 1)
	}
	s.publish()
}

func (s *Search) publish() {
	s.result.Times = s.times.Within(maxTimeBins)
	s.changed(s.result)
}
