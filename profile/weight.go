package profile

import (
	"context"
	"fmt"
	"runtime"
)

const (
	// maxWeight is what the collectors of one profile may hold together. Merging them takes as much again.
	maxWeight = 96 << 20
	// A profile that holds more than one heavyShare of that waits for its turn,
	// so that many wide topics at once take little more memory than one.
	heavyShare = 8
)

func (e *Engine) tooHeavy() string {
	return fmt.Sprintf("stopped at the memory limit of %d MiB, since so many fields have so many values; take a smaller sample", e.maxWeight>>20)
}

// admits reports whether a lane has room for more records. If it has none, the read ends.
func (g *gathering) admits(ctx context.Context, l *lane) bool {
	e, weight := g.lens.engine, l.weight()
	g.mu.Lock()
	weight *= len(g.lanes)
	if weight > e.maxWeight {
		g.full = true
		g.stopReading()
	}
	g.mu.Unlock()
	if weight > e.maxWeight/heavyShare && !g.endless {
		g.waitedTurn.Do(func() { g.hasTurn = e.heavy.Acquire(ctx, 1) == nil })
	}
	return weight <= e.maxWeight
}

// shed frees the collectors of a heavy profile that has ended and been merged.
// Left to its own pace, the garbage collector would let the heap grow to twice both copies.
func (g *gathering) shed() {
	if g.hasTurn {
		for _, l := range g.lanes {
			l.collector = nil
		}
		runtime.GC()
	}
}

// lanesFor is how many workers can share a sample, of which the first part has filled a collector so far.
func (e *Engine) lanesFor(weight int) int {
	const growth = 2
	return min(e.options.Workers, e.maxWeight/max(1, growth*weight))
}
