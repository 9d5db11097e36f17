package explorer

import (
	"slices"

	"topiclens/ui/page"
)

// This file holds back what must wait for a page's data, such as saving it.

// waiter is one call of [Explorer.WhenLoaded].
type waiter struct {
	// owner is the page on the stack. part is that page too, or one of its tabs.
	owner    page.Page
	part     page.LoadingPage
	then     func()
	ifClosed func()
}

// WhenLoaded implements [page.Host].
func (e *Explorer) WhenLoaded(part page.LoadingPage, then, ifClosed func()) {
	e.waiters = append(e.waiters, waiter{owner: e.top(), part: part, then: then, ifClosed: ifClosed})
}

// wakeWaiters runs what no longer has to wait.
func (e *Explorer) wakeWaiters() {
	waiters := e.waiters
	e.waiters = nil
	for _, w := range waiters {
		switch {
		case !slices.Contains(e.pages, w.owner):
			w.ifClosed()
		case w.part.Loading():
			e.waiters = append(e.waiters, w)
		default:
			w.then()
		}
	}
}
