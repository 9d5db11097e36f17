package sample

import (
	"context"

	"topiclens/kafka"
	"topiclens/model"
)

// Timekeeper is a cluster that says when a read's time is up, as a recording must.
type Timekeeper interface {
	// Limit returns a context that ends with the window's Timeout. The read's fetches are made under it.
	Limit(ctx context.Context, topic string, window model.Window) (context.Context, context.CancelFunc)
}

func limit(ctx context.Context, cluster kafka.Cluster, topic string, window model.Window) (context.Context, context.CancelFunc) {
	if keeper, ok := cluster.(Timekeeper); ok {
		return keeper.Limit(ctx, topic, window)
	}
	return context.WithTimeout(ctx, window.Timeout)
}
