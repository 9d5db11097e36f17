package page

import (
	"bytes"
	"slices"
	"time"
	"unicode"
	"unicode/utf8"

	"topiclens/model"
	"topiclens/profile"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// This file has the grid of a [Records] page: its column cursor, its scrolling, and how it is drawn.

// columnGap is the number of blanks between two columns.
const columnGap = 2

// The column cursor is the index of a field, or one of these for the two columns that never scroll.
const (
	positionCursor = -2
	timeCursor     = -1
)

// grid is the columns of fields, and the user's place among them.
type grid struct {
	fields []recordColumn
	cursor int
	// first is the index of the first field on screen.
	first int
	// hidden counts the fields that have values and no column.
	hidden int
}

// setFields replaces the columns. The cursor stays on its field if that is among them.
func (g *grid) setFields(fields []recordColumn) {
	if current := g.currentField(); current != nil {
		if index := indexOfColumn(fields, current.id); index >= 0 {
			g.cursor = index
		}
	}
	g.fields = fields
	g.first = 0
	g.move(0)
}

// currentField returns the column under the cursor, or nil if that is no field.
func (g *grid) currentField() *recordColumn {
	if g.cursor < 0 {
		return nil
	}
	return &g.fields[g.cursor]
}

func (g *grid) move(columns int) {
	g.cursor = max(positionCursor, min(g.cursor+columns, len(g.fields)-1))
}

// scroll moves the fields as little as it takes to show the whole of the current one in so many cells.
func (g *grid) scroll(room int) {
	g.first = min(g.first, max(0, g.cursor))
	for g.first < g.cursor && columnsWidth(g.fields[g.first:g.cursor+1]) > room {
		g.first++
	}
}

// visible returns the fields that fit in so many cells. The last one is cut if it holds long text, or is alone.
func (g *grid) visible(room int) []recordColumn {
	const minCutWidth = 12
	var shown []recordColumn
	for _, column := range g.fields[g.first:] {
		room -= columnGap
		makesDo := column.isFlexible() && room >= minCutWidth
		canBeCut := len(shown) == 0 || makesDo
		if column.Width > room && !canBeCut {
			break
		}
		column.Width = max(1, min(column.Width, room))
		room -= column.Width
		shown = append(shown, column)
	}
	return shown
}

// columnsWidth returns the room that columns need, with the gap before each.
func columnsWidth(columns []recordColumn) int {
	width := 0
	for _, column := range columns {
		width += columnGap + column.Width
	}
	return width
}

// leadingColumns returns those before the fields: the position, the time and the schema.
func (p *Records) leadingColumns() []widget.Column {
	dataset := p.listing.QuickProfile
	return []widget.Column{
		positionColumn(&dataset.Topic),
		{Title: "TIME", Width: len(p.timeLayout)},
		schemaColumn(dataset),
	}
}

// fieldRoom returns what the leading columns leave of the screen, less a cell for the cursor's closing bracket.
func (p *Records) fieldRoom() int {
	room := p.tableWidth() + columnGap - 1
	for _, column := range p.leadingColumns() {
		if column.Width > 0 {
			room -= column.Width + columnGap
		}
	}
	return room
}

// timeLayoutFor includes the date, unless all records are of the last day or the next hour.
func timeLayoutFor(records []*profile.Record, now time.Time) string {
	needsDate := func(record *profile.Record) bool {
		return now.Sub(record.Time()) > 24*time.Hour || record.Time().Sub(now) > time.Hour
	}
	if slices.ContainsFunc(records, needsDate) {
		return time.DateTime
	}
	return time.TimeOnly
}

// drawGrid draws the histogram, the heading and the rows on screen.
func (p *Records) drawGrid() widget.Lines {
	fields := p.grid.visible(p.fieldRoom())
	leading := p.leadingColumns()
	columns := slices.Concat(leading, mapSlice(fields, p.titledColumn))
	// Text in the last column takes what room is left, in case it is longer than any in the quick profile.
	if last := &columns[len(columns)-1]; len(fields) > 0 && !last.Right {
		last.Max = p.width
	}
	table := widget.NewTable(p.tableWidth()-1, columns...)

	cursorColumn := p.grid.cursor - positionCursor
	if p.grid.cursor >= 0 {
		cursorColumn = len(leading) + p.grid.cursor - p.grid.first
	}
	zone := zoneOf(p.cluster.host)
	current, _ := p.list.Current()
	rows := p.list.drawRows(p.width, focused, func(record *profile.Record) widget.Line {
		cells := []widget.Line{
			dim(positionOf(record)),
			dim(record.Time().In(zone).Format(p.timeLayout)),
			dim(schemaLabel(record.Schema(), p.listing.QuickProfile)),
		}
		if line := p.drawWithoutColumns(record, len(fields) > 0); line != nil {
			return table.Row(cells...).Then(line.Indent(columnGap))
		}
		for i := range fields {
			cells = append(cells, fields[i].cell(p.view(record), table.Width(len(leading)+i)))
		}
		if record == current && cursorColumn < len(cells) {
			cells[cursorColumn] = widget.Text(widget.Title, cells[cursorColumn].String())
		}
		return table.Row(cells...)
	})

	heading := drawGridHeading(columns, cursorColumn, p.sortedColumn(fields, len(leading)), p.isDescending())
	return append(widget.Lines{p.histogramLine(p.scrollLabel(len(fields))), heading}, rows...)
}

// titledColumn returns the column of a field. One of times says that they are in UTC, if those under TIME are not.
func (p *Records) titledColumn(field recordColumn) widget.Column {
	column := field.Column
	if field.field.Kind == model.KindTimestamp && showsLocalTime(p.cluster.host) {
		const suffix = " UTC"
		column.Title = text.Fit(column.Title, column.Width-len(suffix)) + suffix
	}
	return column
}

// sortedColumn returns the index on screen of the column that the records are sorted by, or -1.
func (p *Records) sortedColumn(fields []recordColumn, leading int) int {
	if p.order == nil || p.order.Path.Root == timePath.Root {
		return timeCursor - positionCursor
	}
	if p.order.Path.Root == offsetPath.Root {
		return 0
	}
	if index := indexOfColumn(fields, p.order.Path.Text()); index >= 0 {
		return leading + index
	}
	return -1
}

// drawGridHeading draws the titles, with an arrow on the sorted one. The brackets
// around the current one stand in the gaps, so that moving the cursor moves no column.
func drawGridHeading(columns []widget.Column, current, sorted int, descending bool) widget.Line {
	heading := plain(text.Spaces(gutter - 1))
	for i, column := range columns {
		if column.Width == 0 {
			continue
		}
		title := text.Fit(column.Title, column.Width)
		style := widget.Dim
		if i == sorted {
			title = text.Fit(column.Title, column.Width-1) + sortArrow(descending)
			style = widget.Accent
		}

		cell := widget.Text(style, " "+title+" ")
		if i == current {
			cell = widget.Text(widget.Title, "["+title+"]")
		}
		padding := plain(text.Spaces(column.Width - text.Width(title)))
		if column.Right {
			heading = heading.Then(padding, cell)
		} else {
			heading = heading.Then(cell, padding)
		}
	}
	return heading
}

func sortArrow(descending bool) string {
	if descending {
		return "↓"
	}
	return "↑"
}

// scrollLabel counts the columns that are off the screen: "← 2  4 more →".
// At the right end, it counts the fields that have no column.
func (p *Records) scrollLabel(visible int) widget.Line {
	var left, right string
	if p.grid.first > 0 {
		left = "← " + text.Count(p.grid.first)
	}
	if more := len(p.grid.fields) - p.grid.first - visible; more > 0 {
		right = text.Count(more) + " more →"
	} else if p.grid.hidden > 0 {
		right = text.Count(p.grid.hidden) + " more in " + KeyColumns.Help().Key
	}
	return spaced(dim(left), dim(right))
}

// histogramLine draws when the records were written, with a label at its right end.
func (p *Records) histogramLine(label widget.Line) widget.Line {
	// captionRoom is what the bars leave to the caption and the label, whatever those say at the moment.
	const captionRoom, minBars = 52, 8
	counts := p.times.Within(max(minBars, p.tableWidth()-captionRoom))
	if len(counts.Counts) < 2 {
		return widget.Spread(nil, label, p.width)
	}

	var bars widget.Line
	for _, bar := range text.Sparkline(counts.Counts, len(counts.Counts)) {
		if bar == ' ' {
			bars = bars.Plus(widget.Faint, "·")
		} else {
			bars = bars.Plus(widget.Accent, string(bar))
		}
	}
	caption := describeBins(&counts, p.cluster.host.Now())
	if p.timesAreOfListed {
		caption = "shown: " + caption
	}
	return widget.Spread(spaced(bars, dim(caption)).Indent(gutter), label, p.width)
}

// describeBins returns the caption of a histogram: "Dec 22 16:00 – now, 2h a bar".
func describeBins(counts *profile.TimeCounts, now time.Time) string {
	start := counts.Start().In(now.Location())
	end := counts.End().In(now.Location())
	width := time.Duration(counts.BinMillis) * time.Millisecond

	layout := "Jan 2 15:04"
	switch {
	case width >= 24*time.Hour || start.Year() != now.Year():
		layout = time.DateOnly
	case width < time.Minute:
		layout = time.TimeOnly
	}
	until := end.Format(layout)
	if end.Sub(now).Abs() <= width {
		until = "now"
	} else if end.Sub(start) < 24*time.Hour && width >= time.Minute {
		until = end.Format("15:04")
	}

	barWidth := text.Duration(width)
	if width < time.Second {
		barWidth = width.String()
	}
	return start.Format(layout) + " – " + until + ", " + barWidth + " a bar"
}

// drawWithoutColumns draws a record that has no fields to put in columns. It returns nil for any other.
func (p *Records) drawWithoutColumns(record *profile.Record, hasColumns bool) widget.Line {
	if record.Size() > maxListedRecordSize {
		return dim("a record of " + text.Size(int64(record.Size())) + "; enter opens it")
	}
	view := p.view(record)
	switch {
	case view.Err != nil:
		line := warn("! " + text.Cause(view.Err))
		if record.SideSize(model.ValueSide) == 0 {
			return line
		}
		return spaced(line, dim(undecodedText(view.Value.Value)))
	case view.Misfit != nil:
		return spaced(warn("! "+text.Cause(view.Misfit)), plain(string(view.Value.AppendJSON(nil))))
	case record.IsTombstone():
		return spaced(dim("tombstone"), plain(string(view.Key.AppendJSON(nil))))
	case !hasColumns:
		return plain(string(view.Value.AppendJSON(nil)))
	default:
		return nil
	}
}

// undecodedText shows a value that did not decode: as text if it is readable, and else in hex.
func undecodedText(raw model.Value) string {
	if raw.Kind == model.KindBytes && utf8.Valid(raw.Bytes) && !bytes.ContainsFunc(raw.Bytes, unicode.IsControl) {
		raw.Kind = model.KindString
	}
	return cellText(raw)
}
