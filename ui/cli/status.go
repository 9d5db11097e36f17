package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"topiclens/ui/text"
)

// statusLine shows progress in one line of a terminal. Anywhere else it shows nothing.
type statusLine struct {
	out   io.Writer
	width int

	mu   sync.Mutex
	last time.Time
}

func (a *app) statusLine() *statusLine {
	return &statusLine{out: a.Stderr, width: terminalWidth(a.Stderr), last: time.Now()}
}

// show may be called from any goroutine, as often as there is news.
func (s *statusLine) show(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.width > 0 && time.Since(s.last) > 100*time.Millisecond {
		s.last = time.Now()
		fmt.Fprint(s.out, "\r\x1b[K", text.Fit(fmt.Sprintf(format, args...), s.width-1))
	}
}

func (s *statusLine) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.width > 0 {
		fmt.Fprint(s.out, "\r\x1b[K")
	}
}

// terminalWidth is the width of the terminal behind a stream, or 0 if it is none.
func terminalWidth(stream any) int {
	if file, ok := stream.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return width
		}
		return 80
	}
	return 0
}
