package profile

import (
	"context"
	"sync/atomic"
	"time"
)

// publishInterval is the least time between two snapshots.
const publishInterval = 100 * time.Millisecond

// Feed is the latest snapshot of some background work. A reader that is slow
// misses snapshots and never holds the work up; whatever matters, completion
// and errors included, is in every later one.
type Feed[T any] struct {
	latest  atomic.Pointer[T]
	changed signal
}

// signal is a channel of one slot that says "look again".
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func newFeed[T any]() *Feed[T] { return &Feed[T]{changed: newSignal()} }

func (f *Feed[T]) publish(snapshot *T) {
	f.latest.Store(snapshot)
	f.changed.raise()
}

// Next waits for a snapshot that it has not returned yet. It returns nil when the context ends.
func (f *Feed[T]) Next(ctx context.Context) *T {
	select {
	case <-f.changed:
		return f.latest.Load()
	case <-ctx.Done():
		return nil
	}
}

// publishOn makes a snapshot whenever dirty is raised, resting between two for
// long enough that making them takes a small share of the time.
func (f *Feed[T]) publishOn(ctx context.Context, dirty signal, snapshot func() *T) {
	for {
		select {
		case <-dirty:
		case <-ctx.Done():
			return
		}
		start := time.Now()
		f.publish(snapshot())
		if !rest(ctx, max(publishInterval, 4*time.Since(start))) {
			return
		}
	}
}

// rest waits, and reports whether the context is still alive.
func rest(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Health says whether background work is getting answers.
type Health struct {
	// Err is the last failure, if it has not passed. Since is when the failures
	// began, and RetryAt when the work tries again, or zero if it will not.
	Err            error
	Since, RetryAt time.Time
}

func (h *Health) note(err error, now time.Time, retry time.Duration) {
	if err == nil {
		*h = Health{}
		return
	}
	if h.Err == nil {
		h.Since = now
	}
	if h.Err, h.RetryAt = err, now.Add(retry); retry == 0 {
		h.RetryAt = time.Time{}
	}
}

const (
	firstRetry = 500 * time.Millisecond
	lastRetry  = 4 * time.Second
)

func nextRetry(last time.Duration) time.Duration { return min(max(firstRetry, 2*last), lastRetry) }
