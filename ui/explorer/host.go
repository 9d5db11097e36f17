package explorer

import (
	"io"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"topiclens/ui/page"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// Push implements [page.Host].
func (x *Explorer) Push(p page.Page) { x.pages = append(x.pages, p) }

// Pop implements [page.Host]. The first page stays.
func (x *Explorer) Pop() { x.popTo(max(1, len(x.pages)-1)) }

// Say implements [page.Host].
func (x *Explorer) Say(message widget.Line) { x.message = message }

// Now implements [page.Host].
func (x *Explorer) Now() time.Time { return x.options.Now() }

// Go implements [page.Host].
func (x *Explorer) Go(work func() func()) {
	x.commands = append(x.commands, func() tea.Msg { return result(work()) })
}

// mostCopied is about what terminals take in one sequence. They drop more in silence.
const mostCopied = 72 << 10

// Copy implements [page.Host]. It asks the terminal itself, so that it works over SSH.
func (x *Explorer) Copy(what, content string) {
	if len(content) > mostCopied {
		x.Say(widget.Textf(widget.Warn, "%s is too large to copy (%s); ctrl+s saves it", what, text.Size(int64(len(content)))))
		return
	}
	// What is copied gets pasted into terminals.
	sequence := ansi.SetSystemClipboard(strings.Join(text.SafeLines(content), "\n"))
	x.Go(func() func() {
		message := widget.Text(widget.Good, "copied "+what)
		if _, err := io.WriteString(x.options.Terminal, sequence); err != nil {
			message = widget.Textf(widget.Bad, "cannot copy: %v", err)
		}
		return func() { x.Say(message) }
	})
}

// OpenURL implements [page.Host]. Where there is no browser, it copies the link.
func (x *Explorer) OpenURL(url string) {
	x.Go(func() func() {
		if x.options.Browse(url) != nil {
			return func() { x.Copy(url, url) }
		}
		return func() { x.Say(widget.Text(widget.Good, "opened "+url)) }
	})
}
