package schema

import (
	"context"
	"errors"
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
}

// get returns the remembered answer, or calls load, which also says until when
// its answer holds.
func (m *memo[K, V]) get(ctx context.Context, key K, now func() time.Time, load func() (V, time.Duration, error)) (V, error) {
	for {
		a, mine := m.claim(key, now())
		if mine {
			var lifetime time.Duration
			a.value, lifetime, a.err = load()
			a.expires = now().Add(lifetime)
			if lifetime <= 0 || ctx.Err() != nil && a.err != nil {
				m.forget(key)
			}
			close(a.done)
			return a.value, a.err
		}
		select {
		case <-ctx.Done():
			return *new(V), ctx.Err()
		case <-a.done:
		}
		// The caller that was loading gave up; that says nothing about the answer.
		if !errors.Is(a.err, context.Canceled) {
			return a.value, a.err
		}
	}
}

func (m *memo[K, V]) claim(key K, now time.Time) (a *answer[V], mine bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if a = m.answers[key]; a != nil {
		select {
		case <-a.done:
			if now.Before(a.expires) {
				return a, false
			}
		default:
			return a, false
		}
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

func (m *memo[K, V]) clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.answers = nil
}
