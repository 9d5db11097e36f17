package transport

import (
	"context"
	"sync"
	"time"

	"topiclens/model/task"
)

const (
	// firstPause is the pause after a 429 that has no Retry-After. Most quotas count by the second.
	firstPause = time.Second
	// minInterval and maxInterval bound the time between two requests of a client that has been slowed down.
	minInterval = 10 * time.Millisecond
	maxInterval = time.Second
)

// Throttle slows all requests to a service down when the service answers 429. It pauses them, and then
// spaces them out. The interval doubles with each pause, and shrinks with each request that gets through.
// The zero Throttle is ready for use.
type Throttle struct {
	mu sync.Mutex
	// next is the earliest time for the next request.
	next     time.Time
	interval time.Duration
	// pausedAt is when the last pause began.
	pausedAt time.Time
	// pauses counts the pauses since a request last got through.
	pauses int
}

// wait returns when a request may be sent.
func (t *Throttle) wait(ctx context.Context) error {
	for {
		delay := t.reserve()
		if delay <= 0 {
			return nil
		}
		if err := task.Sleep(ctx, delay); err != nil {
			return err
		}
	}
}

// reserve takes the next time to send if that has come, and otherwise returns how long it is until then.
func (t *Throttle) reserve() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()

	now := time.Now()
	if now.Before(t.next) {
		return t.next.Sub(now)
	}
	t.next = now.Add(t.interval)
	return 0
}

// speedUp notes that a request got through.
func (t *Throttle) speedUp() {
	t.mu.Lock()
	defer t.mu.Unlock()

	t.pauses = 0
	t.interval -= t.interval / 100
	if t.interval < time.Millisecond {
		t.interval = 0
	}
}

// slowDown pauses the client, because a request that was sent at sentAt got a 429. It reports whether
// the request is worth sending again. If maxPauses in a row have not helped, each request fails after one attempt.
func (t *Throttle) slowDown(sentAt time.Time, pause time.Duration, maxPauses int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()

	now := time.Now()
	if now.Sub(t.pausedAt) > 2*maxDelay {
		t.pauses = 0
	}
	// Requests that were in flight together are refused together, and count once.
	if sentAt.After(t.pausedAt) {
		if t.pauses >= maxPauses {
			t.interval = 0
			return false
		}
		t.pauses++
		t.pausedAt = now
		if pause >= firstPause {
			t.interval = min(max(2*t.interval, minInterval), maxInterval)
		}
	}
	if end := now.Add(pause); end.After(t.next) {
		t.next = end
	}
	return true
}
