// Package page has the explorer's screens.
//
// A page draws what it holds and reacts to keys, always on the UI's goroutine. Anything slow runs as a [Task], whose
// result comes back on that goroutine, or is dropped if the page has moved on. No failure ends the program: a page
// shows it in place of its content or beside it, and what fails in the background goes to the session's log.
package page

import (
	"slices"
	"time"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"topiclens/ui/widget"
)

// Page is one screen. Its methods never wait.
type Page interface {
	// Sync brings the page up to date with its size and with the cluster. It is called after every message.
	Sync(width, height int)
	// View draws the page at the size of the last Sync.
	View() Frame
	// Actions returns what the keys do at the moment. If two have the same key, the first counts.
	Actions() []Action
	// Close cancels the page's tasks.
	Close()
}

// TextInputPage is a page with text fields of its own, such as a form.
type TextInputPage interface {
	// Type gets each key before the page's actions do, and reports whether it used the key.
	Type(tea.KeyMsg) bool
}

// LoadingPage is a page that shows [Host.Spinner] while it waits for something.
type LoadingPage interface {
	// Loading reports whether the spinner is on screen. It only turns while this is true.
	Loading() bool
}

// IsLoading reports whether a page shows the spinner.
func IsLoading(p Page) bool {
	loader, ok := p.(LoadingPage)
	return ok && loader.Loading()
}

// Frame is a drawn page.
type Frame struct {
	// Title follows the cluster's name in the header.
	Title widget.Line
	// Status is at the right end of the header.
	Status widget.Line
	Body   widget.Pane
}

// Action is what a key does.
type Action struct {
	Key *key.Binding
	// Hint, if set, puts the key in the footer with these words.
	Hint string
	Run  func()
}

func (a Action) withHint(hint string) Action {
	a.Hint = hint
	return a
}

// withoutHints returns the actions with none of them in the footer.
func withoutHints(actions []Action) []Action {
	return mapSlice(actions, func(action Action) Action { return action.withHint("") })
}

// withKeysFirst moves the actions of some keys to the front, in that order, so that their hints are the last to go.
func withKeysFirst(actions []Action, keys ...*key.Binding) []Action {
	rank := func(action Action) int {
		if index := slices.Index(keys, action.Key); index >= 0 {
			return index
		}
		return len(keys)
	}
	slices.SortStableFunc(actions, func(a, b Action) int { return rank(a) - rank(b) })
	return actions
}

// Host is the explorer around the pages. Its methods take effect at once, so
// that keys typed ahead reach the page that the user meant.
type Host interface {
	// Push opens a page above the current one.
	Push(Page)
	// Pop closes the top page.
	Pop()
	// Ask shows a prompt in the footer.
	Ask(Prompt)
	// Notify shows a message in the footer until the next key. A nil message clears it.
	Notify(widget.Line)
	// Copy puts content on the clipboard. what names it for the user, as in "the record".
	Copy(what, content string)
	OpenURL(url string)
	// Go runs work in the background, and then the function that it returns on the UI's goroutine.
	// Use a [Task] for work that should end with its page.
	Go(work func() (then func()))
	// WhenLoaded calls then as soon as a part of the current page has stopped loading, which may be at once.
	// If the page is closed before that, it calls ifClosed.
	WhenLoaded(part LoadingPage, then, ifClosed func())
	// Now returns the time in the zone that the user chose. Package text writes other times in that zone.
	Now() time.Time
	Theme() *widget.Theme
	// Spinner returns the spinner's current glyph. See [LoadingPage].
	Spinner() string
}

// Prompt asks for a line of text in the footer. Its functions may be nil.
type Prompt struct {
	Label string
	// Value is the text to start with. Suggestion is one too, but typing replaces it, as it does a selected text.
	Value      string
	Suggestion string
	Help       string
	// Completions are the words that tab completes the last word to.
	Completions []string
	// HistoryKey names the earlier answers that the up key recalls. Without it, they are those given to the same Label.
	HistoryKey string

	// OnChange is called after every edit.
	OnChange func(typed string)
	// OnCancel is called on esc.
	OnCancel func()
	// OnAccept is called on enter. If it returns an error, the prompt stays and shows it.
	OnAccept func(typed string) error
}

// mapSlice returns the result of convert for each item.
func mapSlice[T, R any](items []T, convert func(T) R) []R {
	results := make([]R, len(items))
	for i, item := range items {
		results[i] = convert(item)
	}
	return results
}

// pointersTo returns a pointer to each item.
func pointersTo[T any](items []T) []*T {
	pointers := make([]*T, len(items))
	for i := range items {
		pointers[i] = &items[i]
	}
	return pointers
}

// firstN returns at most the first n items.
func firstN[S ~[]T, T any](items S, n int) S { return items[:max(0, min(len(items), n))] }
