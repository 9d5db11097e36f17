package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"topiclens/export/aspect"
	"topiclens/ui/text"
)

// printTable writes aligned columns. A heading that starts with ">" is aligned to the right.
func printTable(w io.Writer, headings []string, rows [][]string) error {
	titles, widths := make([]string, len(headings)), make([]int, len(headings))
	for i, heading := range headings {
		titles[i] = strings.TrimPrefix(heading, ">")
	}
	rows = append([][]string{titles}, rows...)
	for _, row := range rows {
		for i := range row {
			row[i] = text.Safe(row[i])
			widths[i] = max(widths[i], text.Width(row[i]))
		}
	}
	out := bufio.NewWriter(w)
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			if gap := text.Spaces(widths[i] - text.Width(cell)); headings[i] != titles[i] {
				line.WriteString(gap + cell + "  ")
			} else {
				line.WriteString(cell + gap + "  ")
			}
		}
		fmt.Fprintln(out, strings.TrimRight(line.String(), " "))
	}
	return out.Flush()
}

// printJSON writes indented ASCII JSON, in which no character can act on a terminal.
func printJSON(w io.Writer, value any) error {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := w.Write(aspect.ASCII([]byte(out.String())))
	return err
}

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
