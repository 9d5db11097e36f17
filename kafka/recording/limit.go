package recording

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"topiclens/model"
)

// A sample's time limit is an input too. A replay is faster or slower than its run,
// so it stops after as many fetches as the run had time for, and never by the clock.

type stopwatchKey struct{}

// stopwatch counts the fetches of one read, and in a replay calls stop after the last.
type stopwatch struct {
	fetches atomic.Int64
	last    int64
	stop    context.CancelFunc
}

// cutOff says how a read with a time limit ended.
type cutOff struct {
	TimedOut bool  `json:"timed_out"`
	Fetches  int64 `json:"fetches"`
}

func countFetch(ctx context.Context) {
	if w, ok := ctx.Value(stopwatchKey{}).(*stopwatch); ok && w.fetches.Add(1) == w.last {
		w.stop()
	}
}

func timedOut(ctx context.Context) bool { return errors.Is(ctx.Err(), context.DeadlineExceeded) }

func limitRequest(topic string, window model.Window) request {
	return request{kindLimit, fmt.Sprintf("%s, %s %d in %s", topic, window.Strategy, window.Size, window.Timeout)}
}

// Limit implements sample.Timekeeper.
func (c recorded) Limit(ctx context.Context, topic string, window model.Window) (context.Context, context.CancelFunc) {
	w := new(stopwatch)
	timed, cancel := context.WithTimeout(context.WithValue(ctx, stopwatchKey{}, w), window.Timeout)
	return timed, func() {
		if cancel(); !c.session.Exploration {
			c.keep(ctx, kindLimit, limitRequest(topic, window).Key, cutOff{timedOut(timed), w.fetches.Load()}, nil)
		}
	}
}

// Limit implements sample.Timekeeper.
func (c played) Limit(ctx context.Context, topic string, window model.Window) (context.Context, context.CancelFunc) {
	asked := limitRequest(topic, window)
	if c.Browsing || c.answers[asked] == nil {
		return context.WithTimeout(ctx, window.Timeout)
	}
	ctx, cancel := context.WithCancel(ctx)
	cut, _ := play[cutOff](c.Player, asked) // one that cannot be read sets no limit
	if !cut.TimedOut {
		return ctx, cancel
	}
	if cut.Fetches == 0 {
		cancel()
	}
	return context.WithValue(ctx, stopwatchKey{}, &stopwatch{last: cut.Fetches, stop: cancel}), cancel
}
