package cli

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"topiclens/model/recipe"
	"topiclens/model/task"
)

// This file has all that a command changes in Go's runtime. Each change lasts until the command ends,
// and gives way to the user's GOGC, GOMEMLIMIT or GOMAXPROCS.

// These commands keep a table that grows with the topic. Near these sizes, the garbage collector works harder.
const (
	// queryHeapBytes has room for millions of groups.
	queryHeapBytes = 400 << 20
	// changesHeapBytes has room for the largest table of cells that a search makes, and for its fetches.
	changesHeapBytes = 100 << 20
)

// These are for the explorer.
const (
	// spareThreads is how many more goroutines than there are cores may run at once.
	spareThreads = 4

	// idleGCPercent keeps the heap small. The explorer mostly waits, so it has the time to collect often.
	idleGCPercent = 40
	// From busyAllocation bytes a second, the heap may grow by busyHeadroom between two collections.
	busyAllocation = 32 << 20
	busyHeadroom   = 64 << 20
	// maxGCPercent bounds the growth of a heap that is much larger by the next second than it is now.
	maxGCPercent = 300
)

// tuneForScan keeps the heap small. Most of that of a scan is fetched bytes, which cost little to collect.
func (a *app) tuneForScan() {
	const scanGCPercent = 55
	a.setGCPercent(scanGCPercent)
}

// tuneForIngest suits the garbage collector to the size of a run's profiles. Small ones make much
// garbage and keep little, so without a ballast the collector would run after every few topics.
func (a *app) tuneForIngest(profiling *recipe.Profiling) {
	const (
		smallSample  = 10_000
		ballastBytes = 24 << 20
	)
	if !profiling.Enabled {
		return
	}
	if profiling.SampleSize <= smallSample {
		a.addBallast(ballastBytes)
	} else {
		a.tuneForScan()
	}
}

// tuneForExplorer keeps keys quick while many records are read, and the heap small while none are.
func (a *app) tuneForExplorer(ctx context.Context) {
	a.paceGC(ctx)
	a.addSpareThreads()
}

func (a *app) hasVariable(name string) bool {
	_, isSet := a.Env(name)
	return isSet
}

// setGCPercent sets by how much the heap may grow between two collections.
func (a *app) setGCPercent(percent int) {
	if a.hasVariable("GOGC") {
		return
	}
	before := debug.SetGCPercent(percent)
	a.onExit(func() { debug.SetGCPercent(before) })
}

// setMemoryLimit makes the garbage collector keep the process near a size.
func (a *app) setMemoryLimit(bytes int64) {
	if a.hasVariable("GOMEMLIMIT") {
		return
	}
	before := debug.SetMemoryLimit(bytes)
	a.onExit(func() { debug.SetMemoryLimit(before) })
}

// addBallast lets so many more bytes of garbage gather between two collections. A higher
// percentage would do the same for a small heap, but would also multiply a large one.
//
// The ballast is never touched, so the system gives it no memory. But the
// collector counts it as in use, so it would take up a part of the user's GOMEMLIMIT.
func (a *app) addBallast(bytes int) {
	if a.hasVariable("GOGC") || a.hasVariable("GOMEMLIMIT") {
		return
	}
	ballast := make([]byte, bytes)
	a.onExit(func() { runtime.KeepAlive(ballast) })
}

// addSpareThreads keeps keys quick while a scan has a worker on every core.
//
// Go has no priorities: a goroutine that wakes waits 10 to 20 ms for a busy one to be preempted, and a key passes
// through three. With a thread to spare it runs at once, because the kernel prefers a thread that has slept.
func (a *app) addSpareThreads() {
	if a.hasVariable("GOMAXPROCS") {
		return
	}
	runtime.GOMAXPROCS(task.Cores + spareThreads)
	a.onExit(runtime.SetDefaultGOMAXPROCS)
}

// paceGC sets the garbage collector's target anew each second.
//
// Each collection stops the screen twice, and makes it help with the marking. A small heap would
// be collected eight times a second while a busy topic is followed, and many keys would wait for that.
func (a *app) paceGC(ctx context.Context) {
	if a.hasVariable("GOGC") {
		return
	}
	a.setGCPercent(idleGCPercent)

	ctx, stop := context.WithCancel(ctx)
	var pacer task.Group
	pacer.Go(func() error {
		allocatedBefore, _ := readHeap()
		for task.Sleep(ctx, time.Second) == nil {
			allocated, live := readHeap()
			debug.SetGCPercent(gcPercentFor(allocated-allocatedBefore, live))
			allocatedBefore = allocated
		}
		return nil
	})
	a.onExit(func() {
		stop()
		_ = pacer.Wait() // It cannot fail.
	})
}

// readHeap returns how many bytes were ever allocated, and how many the last collection found in use.
func readHeap() (allocated, live uint64) {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64(), samples[1].Value.Uint64()
}

// gcPercentFor returns the collector's target, given the bytes allocated in the last second and those in use.
func gcPercentFor(allocated, live uint64) int {
	if allocated < busyAllocation || live == 0 {
		return idleGCPercent
	}
	return max(idleGCPercent, int(min(100*busyHeadroom/live, maxGCPercent)))
}
