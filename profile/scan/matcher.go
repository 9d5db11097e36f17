package scan

import (
	"context"

	"topiclens/model"
	"topiclens/model/task"
	"topiclens/profile/filter"
	"topiclens/schema/resolve"
)

// minRecordsPerFilter is the least work that is worth a goroutine of its own.
const minRecordsPerFilter = 128

// matcher applies a filter to batches of records, on several cores.
type matcher struct {
	schemas *resolve.Topic
	// filters holds a copy of the filter for each worker, because a filter keeps state while it walks a record.
	filters []*filter.Matcher
}

// newMatcher returns the matcher of a request that has a filter.
func newMatcher(request Request, workers int) *matcher {
	m := &matcher{schemas: request.Schemas}
	for range workers {
		m.filters = append(m.filters, request.Filter.Clone())
	}
	return m
}

// matches returns the records that pass the filter, in their order.
func (m *matcher) matches(ctx context.Context, records []model.Record) ([]model.Record, error) {
	workers := min(len(m.filters), 1+len(records)/minRecordsPerFilter)
	passed := make([]bool, len(records))
	err := task.ForEach(ctx, workers, workers, func(worker int) {
		start := len(records) * worker / workers
		end := len(records) * (worker + 1) / workers
		var record model.DecodableRecord
		for i := start; i < end; i++ {
			m.schemas.OpenInto(ctx, &records[i], &record)
			passed[i] = m.filters[worker].Match(&record)
		}
	})
	if err != nil {
		return nil, err
	}

	var matches []model.Record
	for i := range records {
		if passed[i] {
			matches = append(matches, records[i])
		}
	}
	return matches, nil
}
