package ingest

import (
	"encoding/json"
	"fmt"
	"sync"
	"time"
)

// pluginFailureTimeout is for how long a plug-in may do nothing but fail.
const pluginFailureTimeout = 90 * time.Second

// circuitBreaker gives a plug-in up once it has failed for too long. A plug-in takes one call
// at a time, so one that hangs would otherwise cost a timeout for every topic. It is safe for concurrent use.
type circuitBreaker struct {
	now func() time.Time

	mu sync.Mutex
	// failingFor is the time that calls have taken since the last one that succeeded.
	failingFor time.Duration
	lastErr    error
}

// call makes a request to the plug-in, unless it has been given up, and returns the response as text.
func (b *circuitBreaker) call(request func() (json.RawMessage, error)) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failingFor >= pluginFailureTimeout {
		return "", fmt.Errorf("not asked any more, since it keeps failing: %w", b.lastErr)
	}

	start := b.now()
	response, err := request()
	b.lastErr = err
	if err != nil {
		b.failingFor += b.now().Sub(start)
	} else {
		b.failingFor = 0
	}
	return string(response), err
}
