package schema

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"time"
)

// defaultMemoLimit bounds a memo in a process that runs for months.
const defaultMemoLimit = 25_000

// memo caches values and errors by key. Callers that ask for the same key at the same time share one load.
//
// It has two generations. When the recent one is full, it replaces the older one, so
// an entry is dropped once at least limit others have been used since its last use.
type memo[K comparable, V any] struct {
	// limit is the size of a generation. Zero stands for defaultMemoLimit.
	limit int

	mu     sync.Mutex
	recent map[K]*memoEntry[V]
	older  map[K]*memoEntry[V]
}

// loadFunc returns a value or an error, and for how long that may be cached.
type loadFunc[V any] func() (V, time.Duration, error)

// get returns the cached result for a key, or calls load.
func (m *memo[K, V]) get(ctx context.Context, key K, now func() time.Time, load loadFunc[V]) (V, error) {
	for {
		entry, isNew := m.findOrAdd(key, now())
		if isNew {
			entry.fill(ctx, now, load)
			return entry.value, entry.err
		}

		select {
		case <-ctx.Done():
			var zero V
			return zero, ctx.Err()
		case <-entry.done:
		}
		if !entry.abandoned {
			return entry.value, entry.err
		}
	}
}

// findOrAdd returns a key's entry if it is loading or has not expired. Otherwise it adds one for the caller to fill.
func (m *memo[K, V]) findOrAdd(key K, now time.Time) (entry *memoEntry[V], isNew bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	entry, isRecent := m.recent[key]
	if !isRecent {
		entry = m.older[key]
		delete(m.older, key)
		m.makeRoom()
	}
	if entry == nil || entry.expiredAt(now) {
		entry = &memoEntry[V]{done: make(chan struct{})}
		isNew = true
	}
	m.recent[key] = entry
	return entry, isNew
}

// makeRoom starts a generation if there is none, or if the recent one is full. The caller holds the lock.
func (m *memo[K, V]) makeRoom() {
	if m.recent == nil || len(m.recent) >= cmp.Or(m.limit, defaultMemoLimit) {
		m.older = m.recent
		m.recent = map[K]*memoEntry[V]{}
	}
}

func (m *memo[K, V]) forget(key K) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.recent, key)
	delete(m.older, key)
}

func (m *memo[K, V]) forgetExpiringBefore(then time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	expires := func(_ K, entry *memoEntry[V]) bool { return entry.expiredAt(then) }
	maps.DeleteFunc(m.recent, expires)
	maps.DeleteFunc(m.older, expires)
}

func (m *memo[K, V]) clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.recent = nil
	m.older = nil
}

// memoEntry is the result of one load. Its other fields may be read once done is closed.
type memoEntry[V any] struct {
	done    chan struct{}
	value   V
	err     error
	expires time.Time
	// abandoned is set if the caller that was loading was cancelled or panicked. One of those who wait then loads.
	abandoned bool
}

// fill calls load and stores its result. It releases the callers that wait even if load panics.
func (e *memoEntry[V]) fill(ctx context.Context, now func() time.Time, load loadFunc[V]) {
	defer close(e.done)
	e.abandoned = true // This stays if load panics.

	value, lifetime, err := load()
	e.value = value
	e.err = err
	e.abandoned = err != nil && ctx.Err() != nil
	if !e.abandoned && lifetime > 0 {
		e.expires = now().Add(lifetime)
	}
}

func (e *memoEntry[V]) isDone() bool {
	select {
	case <-e.done:
		return true
	default:
		return false
	}
}

// expiredAt is false for an entry that is still loading.
func (e *memoEntry[V]) expiredAt(at time.Time) bool {
	return e.isDone() && !at.Before(e.expires)
}
