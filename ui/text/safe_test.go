package text_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"topiclens/model"
	"topiclens/ui/text"
)

func TestControlCharactersAreShown(t *testing.T) {
	for raw, want := range map[string]string{
		"plain 東京":           "plain 東京",
		"\x1b]0;title\a":     "␛]0;title␇",
		"a\r\nb\tc\x7f":      "a␍␊b␉c␡",
		"\u009b31m":          `\u009b31m`,
		"abc\u202edef":       `abc\u202edef`,
		"cut \xe6\x9d here�": `cut \xe6\x9d here�`,
	} {
		if got := text.Safe(raw); got != want {
			t.Errorf("Safe(%q) = %q, want %q", raw, got, want)
		}
	}
}

func FuzzFit(f *testing.F) {
	for _, seed := range []string{"", "\x1b[31mred", "東京🚲👩‍👩‍👧", strings.Repeat("e\u0301", 400), "\xff\u2028a b\nc"} {
		f.Add(seed, uint8(3))
	}
	f.Fuzz(func(t *testing.T, raw string, cells uint8) {
		width := int(cells)
		fitted := text.Fit(raw, width)
		if text.Width(fitted) > width {
			t.Errorf("%q is wider than %d", fitted, width)
		}
		for _, line := range append(text.Wrap(raw, width), fitted) {
			if !utf8.ValidString(line) || strings.ContainsFunc(line, model.IsControl) {
				t.Errorf("%q is not safe", line)
			}
		}
	})
}
