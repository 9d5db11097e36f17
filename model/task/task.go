// Package task runs work in the background, and waits between retries.
//
// Every goroutine of topiclens starts here. A panic in one becomes an error of the kind
// [diag.Internal], so that a bug neither leaves the terminal in raw mode nor costs a run its report.
package task

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"topiclens/model/diag"
)

// Cores is how many goroutines should share work that keeps the processor busy. It is GOMAXPROCS
// as the program started, because the explorer later raises that to have threads to spare for its screen.
var Cores = runtime.GOMAXPROCS(0)

// Recover calls work and returns its error. If work panics, it returns the panic as an error.
func Recover(work func() error) (err error) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		stack := make([]byte, 4096)
		stack = stack[:runtime.Stack(stack, false)]
		err = diag.Errorf(diag.Internal, "internal error: %v", cause).WithHintf("please report this\n%s", stack)
	}()
	return work()
}

// Group is a set of goroutines that someone waits for. The failure of one does not stop the others.
// The zero Group has no limit on their number.
type Group struct {
	group errgroup.Group
}

// SetLimit makes [Group.Go] wait while limit goroutines are running. Call it before the first Go.
func (g *Group) SetLimit(limit int) { g.group.SetLimit(limit) }

// Go calls work in a new goroutine.
func (g *Group) Go(work func() error) {
	g.group.Go(func() error { return Recover(work) })
}

// Wait waits for all goroutines, and returns the first error or panic.
func (g *Group) Wait() error { return g.group.Wait() }

// ForEach calls work for 0 to n-1, in at most limit goroutines, and starts no more once ctx ends.
// It returns the first panic, or else the context's error.
func ForEach(ctx context.Context, n, limit int, work func(i int)) error {
	var group Group
	group.SetLimit(limit)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error {
			// The context may have ended while Go waited for a free goroutine.
			if ctx.Err() == nil {
				work(i)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
