package schema

import (
	"context"
	"maps"
	"sync"
	"time"
)

// memo remembers answers, and lets callers that ask at once share one request.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	answers map[K]*answer[V]
}

type answer[V any] struct {
	done    chan struct{}
	value   V
	err     error
	expires time.Time
	// abandoned is set if the caller that was loading left without an answer.
	abandoned bool
}

// get returns the remembered answer, or calls load, which also says until when
// its answer holds.
func (m *memo[K, V]) get(ctx context.Context, key K, now func() time.Time, load func() (V, time.Duration, error)) (V, error) {
	for {
		a, mine := m.claim(key, now())
		if mine {
			a.fill(ctx, now, load)
			return a.value, a.err
		}
		select {
		case <-ctx.Done():
			return *new(V), ctx.Err()
		case <-a.done:
		}
		if !a.abandoned {
			return a.value, a.err
		}
	}
}

// fill releases those who wait even if load panics.
func (a *answer[V]) fill(ctx context.Context, now func() time.Time, load func() (V, time.Duration, error)) {
	defer close(a.done)
	a.abandoned = true
	var lifetime time.Duration
	a.value, lifetime, a.err = load()
	if a.abandoned = a.err != nil && ctx.Err() != nil; !a.abandoned && lifetime > 0 {
		a.expires = now().Add(lifetime)
	}
}

func (a *answer[V]) settled() bool {
	select {
	case <-a.done:
		return true
	default:
		return false
	}
}

func (m *memo[K, V]) claim(key K, now time.Time) (a *answer[V], mine bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if a = m.answers[key]; a != nil && (!a.settled() || now.Before(a.expires)) {
		return a, false
	}
	if m.answers == nil || len(m.answers) >= maxRemembered {
		m.answers = map[K]*answer[V]{}
	}
	a = &answer[V]{done: make(chan struct{})}
	m.answers[key] = a
	return a, true
}

// maxRemembered bounds a memo in a process that runs for months.
const maxRemembered = 50_000

func (m *memo[K, V]) forget(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.answers, key)
}

// peek returns an answer that has come, even if it no longer holds.
func (m *memo[K, V]) peek(key K) (value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if a := m.answers[key]; a != nil && a.settled() {
		return a.value
	}
	return value
}

// forgetUntil forgets the answers that would expire before then.
func (m *memo[K, V]) forgetUntil(then time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.answers, func(_ K, a *answer[V]) bool { return a.settled() && a.expires.Before(then) })
}

func (m *memo[K, V]) clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.answers = nil
}
