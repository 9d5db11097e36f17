// Package text words and measures what people read, for the explorer and the
// commands alike. It knows nothing of colour.
package text

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"topiclens/model"
)

// Safe makes text from a cluster harmless to a terminal: every control
// character and invalid byte is shown, and none is obeyed. The result is one line.
func Safe(s string) string {
	if isPlain(s) {
		return s
	}
	var out strings.Builder
	for i, r := range s {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(s[i:], "\ufffd"):
			fmt.Fprintf(&out, `\x%02x`, s[i])
		case r < 0x20:
			out.WriteRune('\u2400' + r) // the block of control pictures, such as ␛
		case r == 0x7f:
			out.WriteRune('␡')
		case model.IsControl(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// SafeLines is Safe for each line, with tabs as spaces.
func SafeLines(s string) []string {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(s), "\n")
	for i := range lines {
		lines[i] = Safe(lines[i])
	}
	return lines
}

func isPlain(s string) bool {
	for i := range len(s) {
		if s[i] < 0x20 || s[i] >= 0x7f {
			return false
		}
	}
	return true
}

// Width is the number of cells that safe text takes.
func Width(s string) int {
	if isPlain(s) {
		return len(s)
	}
	return ansi.StringWidth(s)
}

// Fit makes text safe and at most width cells wide, ending in an ellipsis if it
// was cut. Its cost follows the width, however long the text.
func Fit(s string, width int) string {
	if width <= 0 {
		return ""
	}
	// No cell takes more bytes than this, short of a pile of combining marks.
	if limit := 32 * width; len(s) > limit {
		for limit > 0 && !utf8.RuneStart(s[limit]) {
			limit--
		}
		s = s[:limit] + "…"
	}
	if s = Safe(s); Width(s) <= width {
		return s
	}
	return ansi.Truncate(s, width, "…")
}

// Wrap makes text safe and breaks it into lines of at most width cells, between words where it can.
func Wrap(s string, width int) []string {
	return strings.Split(ansi.Wrap(strings.Join(SafeLines(s), "\n"), max(1, width), ""), "\n")
}

// Spaces is n blanks, or none.
func Spaces(n int) string { return strings.Repeat(" ", max(0, n)) }

// Cause is an error's first line without its next step, or nothing for nil.
func Cause(err error) string {
	if err == nil {
		return ""
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	cause, _, _ := strings.Cut(line, "; ")
	return cause
}
