package text_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/ui/text"
)

func TestSafeShowsControlCharacters(t *testing.T) {
	cases := []struct {
		name string
		raw  string
		want string
	}{
		{name: "ordinary text", raw: "plain 東京", want: "plain 東京"},
		{name: "an escape sequence", raw: "\x1b]0;title\a", want: "␛]0;title␇"},
		{name: "line ends, a tab and DEL", raw: "a\r\nb\tc\x7f", want: "a␍␊b␉c␡"},
		{name: "a C1 control", raw: "\u009b31m", want: `\u009b31m`},
		{name: "a change of direction", raw: "abc\u202edef", want: `abc\u202edef`},
		{name: "invalid bytes beside a real U+FFFD", raw: "cut \xe6\x9d here\ufffd", want: "cut \\xe6\\x9d here\ufffd"},
	}
	for _, c := range cases {
		if got := text.Safe(c.raw); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestCauseLeavesOutOnlyTheHintAndLaterLines(t *testing.T) {
	cases := []struct {
		err  error
		want string
	}{
		{err: nil, want: ""},
		{err: diag.New(diag.NotFound, "no topic a; b").WithHint("check the name"), want: "no topic a; b"},
		{err: errors.New("first line\nsecond line"), want: "first line"},
	}
	for _, c := range cases {
		if got := text.Cause(c.err); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

// FuzzFit checks that any text comes out safe, and no wider than was asked for.
func FuzzFit(f *testing.F) {
	seeds := []string{"", "\x1b[31mred", "東京🚲👩‍👩‍👧", strings.Repeat("e\u0301", 400), "\xff\u2028a b\nc"}
	for _, seed := range seeds {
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

func TestWrapKeepsDatesAndFlagsWhole(t *testing.T) {
	got := text.Wrap("query --since 2026-03-02 --by id", 20)
	if want := []string{"query --since", "2026-03-02 --by id"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
