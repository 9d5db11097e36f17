package sample

import (
	"context"

	"topiclens/kafka"
	"topiclens/model"
	"topiclens/model/task"
)

// maxBacklogBytes is the most that is held while the next fetch arrives. Larger fetches are handled first.
const maxBacklogBytes = 24 << 20

// backlog holds the records of a scan that have arrived, and have not yet been filtered and handled.
// Doing that during the next fetch hides the network's delay, and keeps the cores busy.
type backlog struct {
	reader *reader
	handle recordHandler
	// canWait is false if the next fetch depends on these records. They
	// then go to the handler as they arrive, and the backlog stays empty.
	canWait bool

	runs  []recordRun
	bytes int64
}

// recordRun is the records of one batch that a cursor has passed.
type recordRun struct {
	partition *partition
	cursor    *cursor
	records   []model.Record
}

func (b *backlog) add(p *partition, c *cursor, records []model.Record) {
	b.runs = append(b.runs, recordRun{partition: p, cursor: c, records: records})
	for i := range records {
		b.bytes += records[i].MemoryBytes()
	}
}

// handleAll filters and handles the records, in the order in which they arrived.
func (b *backlog) handleAll() {
	for i, run := range b.runs {
		b.runs[i] = recordRun{} // Its memory is free as soon as the handler is done with it.
		b.handle(run.partition, b.reader.pick(run.cursor, run.records))
	}
	b.runs = nil
	b.bytes = 0
}

// handleDuringFetch makes a fetch and empties the backlog, at the same time if there is memory for both.
func (b *backlog) handleDuringFetch(ctx context.Context, requests []kafka.FetchRequest) []kafka.Batch {
	if len(b.runs) == 0 || b.bytes > maxBacklogBytes {
		b.handleAll()
		return b.reader.fetch(ctx, requests)
	}

	var batches []kafka.Batch
	var fetching task.Group
	fetching.Go(func() error {
		batches = b.reader.fetch(ctx, requests)
		return nil
	})
	// If the handler panics, the fetch must still end first. It would otherwise take memory that no one gives back.
	defer func() { _ = fetching.Wait() }()

	b.handleAll()
	if panicErr := fetching.Wait(); panicErr != nil {
		return FailedBatches(requests, panicErr)
	}
	return batches
}
