package page

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"topiclens/kafka"
	"topiclens/model/diag"
	"topiclens/profile/live"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// This file has the small pieces that several pages are drawn with.

// pending stands for a figure that is still to come.
const pending = "…"

// Each of these returns a line in the style of the same name.

func plain(s string) widget.Line  { return widget.Text(widget.Plain, s) }
func strong(s string) widget.Line { return widget.Text(widget.Strong, s) }
func dim(s string) widget.Line    { return widget.Text(widget.Dim, s) }
func accent(s string) widget.Line { return widget.Text(widget.Accent, s) }
func warn(s string) widget.Line   { return widget.Text(widget.Warn, s) }
func bad(s string) widget.Line    { return widget.Text(widget.Bad, s) }
func good(s string) widget.Line   { return widget.Text(widget.Good, s) }

func personal(s string) widget.Line { return widget.Text(widget.Personal, s) }

// dotted joins the lines that are not empty with dots: "avro · 3 partitions".
func dotted(lines ...widget.Line) widget.Line { return widget.Join(" · ", lines...) }

// spaced joins the lines that are not empty with two blanks.
func spaced(lines ...widget.Line) widget.Line { return widget.Join("  ", lines...) }

// dimFacts joins the facts that are not empty with dots.
func dimFacts(facts ...string) widget.Line { return dotted(mapSlice(facts, dim)...) }

// fitFacts is [dotted] for a width. The facts that do not fit are left out whole, from the end, but one always stays.
func fitFacts(width int, facts ...widget.Line) widget.Line {
	for len(facts) > 1 && dotted(facts...).Width() > width {
		facts = facts[:len(facts)-1]
	}
	return dotted(facts...)
}

// breadcrumb returns the title of a page that was opened from another: "subjects › orders-value".
func breadcrumb(parent string, title widget.Line) widget.Line {
	return strong(parent).Plus(widget.Dim, " › ").Then(title)
}

// oneLine replaces each run of blanks and line breaks with one blank.
func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// widest returns the width of the widest text of some rows, but at least minWidth and at most maxWidth.
func widest[T any](rows []T, minWidth, maxWidth int, textOf func(T) string) int {
	width := minWidth
	for _, row := range rows {
		// Text is never wider than it has bytes, control characters aside, so most rows need no measuring.
		if s := textOf(row); len(s) > width {
			width = max(width, text.Width(text.Fit(s, maxWidth)))
		}
	}
	return min(width, maxWidth)
}

// paragraph wraps a message to the width of a page, with a margin on the left.
func paragraph(style widget.Style, message string, width int) widget.Lines {
	const margin = 2
	return widget.Wrap(style, message, width-margin).Indent(margin)
}

// notice returns a paragraph after an empty line. It is the body of a page that has nothing to list.
func notice(style widget.Style, message string, width int) widget.Lines {
	return append(widget.Lines{nil}, paragraph(style, message, width)...)
}

// spinning puts the spinner in front of a message that says what a page waits for.
func spinning(host Host, message string) widget.Line { return accent(host.Spinner() + " " + message) }

// loadingNotice is the body of a page that waits for its content.
func loadingNotice(host Host, message string, width int) widget.Lines {
	return notice(widget.Accent, host.Spinner()+" "+message, width)
}

// errorNotice shows an error's cause, and below it the next step.
func errorNotice(err error, width int) widget.Lines {
	hint := diag.Hint(err)
	if hint == "" && lacksPermission(err) {
		hint = "ask the cluster's operators for it"
	}
	cause := notice(widget.Bad, diag.Cause(err), width)
	// The sign stands in the margin of the first line of text, which follows an empty one.
	if len(cause) > 1 {
		cause[1] = bad("✗ " + strings.TrimLeft(cause[1].String(), " "))
	}
	return slices.Concat(cause, paragraph(widget.Dim, hint, width))
}

// lacksPermission reports whether an error names a permission on the cluster that the user does not have.
func lacksPermission(err error) bool {
	_, denied := errors.AsType[*diag.DeniedError](err)
	return denied
}

// unknownCell is the cell of a figure that is still to come, was denied, or failed.
func unknownCell(err error) widget.Line {
	switch {
	case err == nil:
		return dim(pending)
	case lacksPermission(err):
		return dim("n/a")
	default:
		return dim("?")
	}
}

// describeOutage words a failure that is being retried: "offline 12s, retry in 4s".
func describeOutage(health live.Health, now time.Time) string {
	if !errors.Is(health.Err, kafka.ErrUnreachable) {
		return text.Cause(health.Err)
	}
	retry := "retrying"
	if wait := health.RetryAt.Sub(now); wait > 0 {
		roundedUp := wait + time.Second - 1
		retry = "retry in " + text.Duration(roundedUp)
	}
	return fmt.Sprintf("offline %s, %s", text.Duration(now.Sub(health.Since)), retry)
}

// foldArrow is what stands before the name in a row of a tree.
func foldArrow(hasChildren, folded bool) string {
	switch {
	case !hasChildren:
		return "  "
	case folded:
		return "▸ "
	default:
		return "▾ "
	}
}

// signStyle returns the style of a change with that sign.
func signStyle(sign string) widget.Style {
	switch sign {
	case "+":
		return widget.Good
	case "-":
		return widget.Warn
	case "~":
		return widget.Accent
	case "=":
		return widget.Dim
	default:
		return widget.Plain
	}
}
