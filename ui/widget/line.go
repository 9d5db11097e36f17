// Package widget has the pieces that pages are drawn with.
//
// A page never writes an escape sequence, and never hands text to lipgloss or bubbles. It builds a [Pane] out of
// lines of styled spans, whose text may be anything that a cluster sent. This package makes the text safe and cuts it
// to size, and only then lets those libraries style it and lay it out. Nothing here can fail.
package widget

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"topiclens/ui/text"
)

// Span is text in one style. It may hold anything that a cluster sent.
type Span struct {
	Text  string
	Style Style
}

// Line is a row of spans. Its methods return a new line, and never change the one that they are called on.
type Line []Span

// Text returns a line of one span.
func Text(style Style, s string) Line { return Line{{Text: s, Style: style}} }

// Textf returns a line of one formatted span.
func Textf(style Style, format string, args ...any) Line {
	return Text(style, fmt.Sprintf(format, args...))
}

// Join puts a dim separator between the lines that are not empty.
func Join(separator string, lines ...Line) Line {
	var joined Line
	for _, line := range lines {
		if line.IsEmpty() {
			continue
		}
		if len(joined) > 0 {
			joined = append(joined, Span{Text: separator, Style: Dim})
		}
		joined = append(joined, line...)
	}
	return joined
}

// Spread puts one line at each end of width cells. If both do not fit, the right one is cut, down to half the width.
func Spread(left, right Line, width int) Line {
	if right.IsEmpty() {
		return left
	}
	leftWidth := LeftRoom(left, right, width)
	return left.Left(leftWidth).Then(right.Right(width - leftWidth - columnGap).Indent(columnGap))
}

// LeftRoom returns how many cells [Spread] gives to the left line.
func LeftRoom(left, right Line, width int) int {
	if right.IsEmpty() {
		return width
	}
	free := width - left.Width() - columnGap
	rightWidth := min(right.Width(), max(free, width/2))
	return width - rightWidth - columnGap
}

// Rule returns a horizontal line with a title, which opens a section of a page.
func Rule(title Line, width int) Line {
	const frameWidth = len("-- ") + len(" -")
	line := Text(Faint, "── ").Then(title.TruncateMiddle(width - frameWidth))
	rest := max(0, width-line.Width()-1)
	return line.Plus(Faint, " "+strings.Repeat("─", rest))
}

// Plus returns the line with one more span.
func (l Line) Plus(style Style, s string) Line {
	return append(slices.Clip(l), Span{Text: s, Style: style})
}

// Then returns the line followed by others.
func (l Line) Then(others ...Line) Line {
	joined := slices.Clip(l)
	for _, other := range others {
		joined = append(joined, other...)
	}
	return joined
}

// Indent returns the line with that many blanks in front.
func (l Line) Indent(cells int) Line { return Text(Plain, text.Spaces(cells)).Then(l) }

// Highlighted returns the line as the row under the cursor shows it.
func (l Line) Highlighted() Line {
	highlighted := slices.Clone(l)
	for i := range highlighted {
		highlighted[i].Style |= selected
	}
	return highlighted
}

// IsEmpty reports whether the line has no text.
func (l Line) IsEmpty() bool {
	return !slices.ContainsFunc(l, func(span Span) bool { return span.Text != "" })
}

// String returns the line's text. It is not made safe.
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

// maxSpanWidth is wider than any screen. Measuring stops there, because a span can hold megabytes.
const maxSpanWidth = 1000

// Width returns the number of cells that the line takes.
func (l Line) Width() int {
	width := 0
	for _, span := range l {
		width += text.Width(text.Fit(span.Text, maxSpanWidth))
	}
	return width
}

// Left fits the line to exactly width cells, padding it on the right.
func (l Line) Left(width int) Line {
	fitted, used := l.fit(width)
	return append(fitted, Span{Text: text.Spaces(width - used)})
}

// Right fits the line to exactly width cells, padding it on the left.
func (l Line) Right(width int) Line {
	fitted, used := l.fit(width)
	return fitted.Indent(width - used)
}

// Truncate cuts the line to at most width cells, without padding it.
func (l Line) Truncate(width int) Line {
	fitted, _ := l.fit(width)
	return fitted
}

// TruncateMiddle is [Line.Truncate] for a line that holds a name. It cuts the middle out of the widest
// span, because names often differ only at their end, as orders.v1 and orders.v2 do.
func (l Line) TruncateMiddle(width int) Line {
	const minNameWidth = 5
	excess := l.Width() - width
	if excess <= 0 || len(l) == 0 {
		return l.Truncate(width)
	}
	widest := 0
	for i := range l {
		// Blanks indent a name, and are not one.
		isWider := !l[i:i+1].isBlank() && l[i:i+1].Width() > l[widest:widest+1].Width()
		if isWider || l[widest:widest+1].isBlank() {
			widest = i
		}
	}
	name := text.Fit(l[widest].Text, maxSpanWidth)
	room := text.Width(name) - excess
	if room < minNameWidth {
		return l.Truncate(width)
	}

	shortened := slices.Clone(l)
	shortened[widest].Text = cutMiddle(name, room)
	return shortened.Truncate(width)
}

// cutMiddle replaces the middle of a safe text with an ellipsis, so that it takes at most width cells.
func cutMiddle(s string, width int) string {
	endWidth := width / 2
	end := ansi.TruncateLeft(s, text.Width(s)-endWidth, "")
	// The end is one cell wider than asked for if the cut fell inside a wide character.
	return ansi.Truncate(s, width-text.Width(end), "…") + end
}

// fit makes the line safe and at most width cells wide, and returns how wide it is.
// The result ends in an ellipsis if, and only if, more than blanks is lost.
func (l Line) fit(width int) (fitted Line, used int) {
	fitted = make(Line, 0, len(l)+1)
	for i, span := range l {
		room := width - used
		if room <= 0 {
			break
		}
		safe := text.Fit(span.Text, room)
		cells := text.Width(safe)

		// A span that is cut before a wide character leaves one cell free, and is the last all the same.
		fillsRoom := cells >= room-1 && text.Width(text.Fit(span.Text, room+2)) >= room
		if fillsRoom {
			last := fitLastSpan(span.Text, room, l[i+1:].isBlank())
			return append(fitted, Span{Text: last, Style: span.Style}), width
		}
		fitted = append(fitted, Span{Text: safe, Style: span.Style})
		used += cells
	}
	return fitted, used
}

// fitLastSpan makes the text of the last span that has room safe, and exactly room cells wide.
func fitLastSpan(s string, room int, restIsBlank bool) string {
	if restIsBlank {
		s = strings.TrimRight(s, " ")
	}
	s = text.Fit(s, room)
	if !restIsBlank && !strings.HasSuffix(s, "…") {
		s = text.Fit(s+"…", room)
	}
	return s + text.Spaces(room-text.Width(s))
}

func (l Line) isBlank() bool {
	return !slices.ContainsFunc(l, func(span Span) bool { return strings.Trim(span.Text, " ") != "" })
}
