package ingest

import (
	"context"

	"topiclens/model/task"
)

// leadPerWorker is by how many items for each worker the work may run ahead of the delivery.
const leadPerWorker = 4

// mapInOrder works on several items at once, and delivers the results in the order of the items.
// Work runs only a little ahead of delivery, which bounds memory. It stops at the first error or panic.
func mapInOrder[Item, Result any](
	ctx context.Context,
	items []Item,
	workers int,
	work func(context.Context, Item) Result,
	deliver func(Result) error,
) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	// A channel has room for its element from the start, so each holds only a pointer.
	results := make([]chan *Result, len(items))
	delivered := make([]chan struct{}, len(items))
	for i := range items {
		results[i] = make(chan *Result, 1)
		delivered[i] = make(chan struct{})
	}

	workOn := func(i int) {
		if earlier := i - leadPerWorker*workers; earlier >= 0 {
			select {
			case <-delivered[earlier]:
			case <-ctx.Done():
				return
			}
		}
		// A panic must cancel at once, or the delivery would wait for this result and the workers for the delivery.
		err := task.Recover(func() error {
			result := work(ctx, items[i])
			results[i] <- &result
			return nil
		})
		if err != nil {
			cancel(err)
		}
	}
	var pool task.Group
	pool.Go(func() error { return task.ForEach(ctx, len(items), workers, workOn) })

	for i := range items {
		var result *Result
		select {
		case result = <-results[i]:
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			break
		}
		if err := deliver(*result); err != nil {
			cancel(err)
		}
		close(delivered[i])
	}
	_ = pool.Wait() // Its error is the context's.
	return context.Cause(ctx)
}
