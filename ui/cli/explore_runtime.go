package cli

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"topiclens/model/task"
)

// This file sets up Go's runtime so that the explorer answers keys quickly while it reads many records.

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

// addSpareThreads keeps keys quick while a scan has a worker on every core, unless the user has set GOMAXPROCS.
//
// Go has no priorities: a goroutine that wakes waits 10 to 20 ms for a busy one to be preempted, and a key passes
// through three. With a thread to spare it runs at once, because the kernel prefers a thread that has slept.
func (c *exploreCommand) addSpareThreads() {
	if _, chosen := c.Env("GOMAXPROCS"); chosen {
		return
	}
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + spareThreads)
	c.onExit(runtime.SetDefaultGOMAXPROCS)
}

// paceGC sets the garbage collector's target each second until the command ends, unless the user has set GOGC.
//
// Each collection stops the screen twice, and makes it help with the marking. A small heap would
// be collected eight times a second while a busy topic is followed, and many keys would wait for that.
func (c *exploreCommand) paceGC(ctx context.Context) {
	if _, chosen := c.Env("GOGC"); chosen {
		return
	}
	c.setGCPercent(idleGCPercent)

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
	c.onExit(func() {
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
