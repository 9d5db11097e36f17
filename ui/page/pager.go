package page

import (
	"slices"
	"strconv"

	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// sheet is lines that scroll and can be filtered: the body of pages that are only read.
type sheet struct {
	size
	list *browser[sheetLine]
}

type sheetLine struct {
	number int
	widget.Line
}

func newSheet(host Host) sheet {
	return sheet{list: newBrowser(host, func(l sheetLine) string { return strconv.Itoa(l.number) }, func(l sheetLine) string { return l.String() })}
}

func (s *sheet) setLines(lines []widget.Line) {
	rows := make([]sheetLine, len(lines))
	for i, line := range lines {
		rows[i] = sheetLine{i, line}
	}
	s.list.set(rows)
}

// resize reports whether the width changed, so that lines need wrapping again.
func (s *sheet) resize(width, height int) bool {
	changed := width != s.width
	s.size = size{width, height}
	s.list.Resize(height)
	return changed
}

// Actions implements [Page].
func (s *sheet) Actions() []Action {
	return slices.Concat(moves(s.height, s.list.Scroll), s.list.actions())
}

func (s *sheet) body() []widget.Line {
	rows, _ := s.list.Visible()
	if len(rows) == 0 && s.list.filter != "" {
		return notice(widget.Dim, "no line matches", s.width)
	}
	return mapped(rows, func(l sheetLine) widget.Line { return l.Line })
}

// Close implements [Page].
func (s *sheet) Close() {}

// pager shows a text as it is: a schema, or proposals.
type pager struct {
	sheet
	title, file, content string
}

func newPager(host Host, title, file, content string) *pager {
	return &pager{newSheet(host), title, file, content}
}

// Sync implements [Page].
func (p *pager) Sync(width, height int) {
	if p.resize(width, height) {
		p.setLines(mapped(text.Wrap(p.content, width-1), func(line string) widget.Line { return widget.Text(widget.Plain, " "+line) }))
	}
}

// Actions implements [Page].
func (p *pager) Actions() []Action {
	host := p.list.host
	return append(p.sheet.Actions(),
		Action{KeyRaw, "", host.Pop}, Action{KeyCopy, "copy", func() { host.Copy("the text", p.content) }},
		hinted("save", saveAction(host, "text", p.file, func() ([]byte, error) { return []byte(p.content + "\n"), nil })))
}

// View implements [Page].
func (p *pager) View() Frame { return Frame{Title: p.list.title(p.title), Body: p.body()} }
