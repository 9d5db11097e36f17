// Package text turns values into the text that people read, for the explorer and the commands alike.
// It knows nothing of colour or layout.
//
// Text from a cluster can hold escape sequences. Only [Safe], [SafeLines], [Fit] and [Wrap] make it
// harmless, so whatever another function returns must pass through one of them on its way to a terminal.
// No function fails but [ParseTime]: a value that is not known is written as "-" or as "".
package text

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"topiclens/model"
	"topiclens/model/diag"
)

const (
	// firstPrintable and del bound the printable characters of ASCII.
	firstPrintable = 0x20
	del            = 0x7f
	// controlPictures is the start of the Unicode block that has a symbol for each control character, such as ␛.
	controlPictures = '\u2400'
	// maxBytesPerCell is more than one cell of a terminal takes, unless it holds a pile of combining marks.
	maxBytesPerCell = 32
)

// Safe makes text harmless to a terminal. It replaces each control character
// and each invalid byte with a visible form, so the result is one line.
func Safe(s string) string {
	if isPrintableASCII(s) {
		return s
	}
	var out strings.Builder
	for i, r := range s {
		isInvalidByte := r == utf8.RuneError && !strings.HasPrefix(s[i:], string(utf8.RuneError))
		switch {
		case isInvalidByte:
			fmt.Fprintf(&out, `\x%02x`, s[i])
		case r < firstPrintable:
			out.WriteRune(controlPictures + r)
		case r == del:
			out.WriteRune('␡')
		case model.IsControl(r):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// SafeLines splits text into lines, turns tabs into spaces, and makes each line [Safe].
func SafeLines(s string) []string {
	s = strings.ReplaceAll(s, "\r\n", "\n")
	s = strings.ReplaceAll(s, "\t", "    ")
	lines := strings.Split(s, "\n")
	for i := range lines {
		lines[i] = Safe(lines[i])
	}
	return lines
}

func isPrintableASCII(s string) bool {
	for i := range len(s) {
		if s[i] < firstPrintable || s[i] >= del {
			return false
		}
	}
	return true
}

// Width returns the number of cells that safe text takes in a terminal.
func Width(s string) int {
	if isPrintableASCII(s) {
		return len(s)
	}
	return ansi.StringWidth(s)
}

// Fit makes text safe and at most width cells wide. Text that was cut ends in an ellipsis.
// The cost depends on the width and not on the length, so a huge value can be drawn on every frame.
func Fit(s string, width int) string {
	if width <= 0 {
		return ""
	}
	if end := maxBytesPerCell * width; len(s) > end {
		for end > 0 && !utf8.RuneStart(s[end]) {
			end--
		}
		s = s[:end] + "…"
	}

	s = Safe(s)
	if Width(s) <= width {
		return s
	}
	return ansi.Truncate(s, width, "…")
}

// Wrap makes text safe and breaks it into lines of at most width cells, between words where it can.
func Wrap(s string, width int) []string {
	// ansi.Wrap also breaks after any hyphen, which would tear dates, ids and flags apart. While it
	// works, each hyphen is therefore replaced with a code point that Unicode reserves for such use.
	const hiddenHyphen = "\uFDD0"
	safe := strings.Join(SafeLines(s), "\n")
	wrapped := ansi.Wrap(strings.ReplaceAll(safe, "-", hiddenHyphen), max(1, width), "")
	return strings.Split(strings.ReplaceAll(wrapped, hiddenHyphen, "-"), "\n")
}

// Spaces returns n spaces, or none if n is negative.
func Spaces(n int) string { return strings.Repeat(" ", max(0, n)) }

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

// Cause returns what went wrong in one line, for a table's cell: the first
// line of an error, without its hint. It returns "" if err is nil.
func Cause(err error) string {
	firstLine, _, _ := strings.Cut(diag.Cause(err), "\n")
	return firstLine
}
