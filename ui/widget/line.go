// Package widget has the pieces that pages are drawn with. A page never writes
// escape sequences: it makes lines of styled spans, and [Theme.Render], the one
// way to the screen, makes their text safe and fits it.
package widget

import (
	"fmt"
	"slices"
	"strings"

	"topiclens/ui/text"
)

// Span is text in one style. It may hold anything that a cluster sent.
type Span struct {
	Text  string
	Style Style
}

// Line is a row of spans.
type Line []Span

// Text makes a line of one span.
func Text(style Style, s string) Line { return Line{{s, style}} }

// Textf makes a line of one formatted span.
func Textf(style Style, format string, args ...any) Line {
	return Text(style, fmt.Sprintf(format, args...))
}

// Plus returns the line with one more span.
func (l Line) Plus(style Style, s string) Line { return append(l[:len(l):len(l)], Span{s, style}) }

// Then returns the line followed by others.
func (l Line) Then(others ...Line) Line {
	l = l[:len(l):len(l)]
	for _, other := range others {
		l = append(l, other...)
	}
	return l
}

// Join puts a dim separator between the lines that are not empty.
func Join(separator string, lines ...Line) (joined Line) {
	for _, line := range lines {
		if line.String() != "" {
			if len(joined) > 0 {
				joined = append(joined, Span{separator, Dim})
			}
			joined = append(joined, line...)
		}
	}
	return joined
}

// String is the line's text, not made safe.
func (l Line) String() string {
	if len(l) == 1 {
		return l[0].Text
	}
	var out strings.Builder
	for _, span := range l {
		out.WriteString(span.Text)
	}
	return out.String()
}

// Width is the number of cells that the line takes.
func (l Line) Width() (width int) {
	for _, span := range l {
		width += text.Width(text.Fit(span.Text, 1000))
	}
	return width
}

// cut makes the line safe and at most width cells wide, and says how wide it is.
// It ends in an ellipsis if, and only if, more than blanks is lost.
func (l Line) cut(width int) (cut Line, used int) {
	cut = make(Line, 0, len(l)+1)
	for i, span := range l {
		room := width - used
		if room <= 0 {
			break
		}
		fitted := text.Fit(span.Text, room)
		cells := text.Width(fitted)
		if cells >= room-1 && text.Width(text.Fit(span.Text, room+2)) >= room { // a wide character may leave one cell free
			if !slices.ContainsFunc(l[i+1:], func(s Span) bool { return strings.Trim(s.Text, " ") != "" }) {
				fitted = text.Fit(strings.TrimRight(span.Text, " "), room)
			} else if !strings.HasSuffix(fitted, "…") {
				fitted = text.Fit(fitted+"…", room)
			}
			fitted += text.Spaces(room - text.Width(fitted))
			return append(cut, Span{fitted, span.Style}), width
		}
		cut, used = append(cut, Span{fitted, span.Style}), used+cells
	}
	return cut, used
}

// Left fits the line to exactly width cells, padding it on the right.
func (l Line) Left(width int) Line {
	cut, used := l.cut(width)
	return append(cut, Span{Text: text.Spaces(width - used)})
}

// Right fits the line to exactly width cells, padding it on the left.
func (l Line) Right(width int) Line {
	cut, used := l.cut(width)
	return append(Line{{Text: text.Spaces(width - used)}}, cut...)
}

// Spread puts one line at each end of width cells. The right one gives way, down to half of them.
func Spread(left, right Line, width int) Line {
	if right.String() == "" {
		return left
	}
	room := min(right.Width(), max(width-left.Width()-2, width/2))
	return left.Left(width-room-2).Plus(Plain, "  ").Then(right.Right(room))
}

// With returns the line with a style added to every span, such as Selected.
func (l Line) With(added Style) Line {
	styled := make(Line, len(l))
	for i, span := range l {
		styled[i] = Span{span.Text, span.Style | added}
	}
	return styled
}

// Dimmed returns the line without its colours.
func (l Line) Dimmed() Line {
	dimmed := make(Line, len(l))
	for i, span := range l {
		dimmed[i] = Span{span.Text, Dim | span.Style&Selected}
	}
	return dimmed
}

// Beside sets two blocks side by side with a rule between, as tall as the taller.
func Beside(left []Line, leftWidth int, right []Line, height int) []Line {
	lines := make([]Line, height)
	for i := range lines {
		if i < len(left) {
			lines[i] = left[i]
		}
		if lines[i] = lines[i].Left(leftWidth).Plus(Faint, " │ "); i < len(right) {
			lines[i] = lines[i].Then(right[i])
		}
	}
	return lines
}

// Fill cuts or pads a block to a height.
func Fill(lines []Line, height int) []Line {
	height = max(0, height)
	return append(lines[:min(len(lines), height):min(len(lines), height)], make([]Line, max(0, height-len(lines)))...)
}

// Wrapped breaks text into lines of one style, each indented by two cells.
func Wrapped(style Style, s string, width int) (lines []Line) {
	for _, line := range text.Wrap(s, width-2) {
		lines = append(lines, Text(style, "  "+line))
	}
	return lines
}

// Rule is a line that opens a pane.
func Rule(title Line, width int) Line {
	line := Text(Faint, "── ").Then(title)
	return line.Plus(Faint, " "+strings.Repeat("─", max(0, width-line.Width()-1)))
}
