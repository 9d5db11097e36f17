package page

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/profile/query"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

const (
	// A label is cut short at minLabelWidth if the screen is narrow, and at maxLabelWidth in any case.
	minLabelWidth = 12
	maxLabelWidth = 80
	// The bar takes what room is left, within these bounds.
	minQueryBarWidth = 5
	maxQueryBarWidth = 24
	maxQueryNotes    = 3
)

// queryLayout is what the rows of a result say about the look of its table.
type queryLayout struct {
	widths []int
	// barColumn is the aggregate that has a bar, and largest its largest figure.
	barColumn int
	largest   float64
}

func newQueryLayout(result *query.Result, rows []queryRow) queryLayout {
	var layout queryLayout
	for i, column := range result.Columns {
		titleWidth := text.Width(column.Name + "↓")
		layout.widths = append(layout.widths, widest(rows, titleWidth, maxLabelWidth, func(row queryRow) string {
			return text.QueryCell(row.cells[i], column, time.UTC)
		}))
	}

	layout.barColumn = result.Order[0].Column
	if result.Columns[layout.barColumn].IsLabel {
		layout.barColumn = slices.IndexFunc(result.Columns, func(column query.Column) bool { return !column.IsLabel })
	}
	for _, row := range rows {
		layout.largest = max(layout.largest, barFigure(row.cells[layout.barColumn]))
	}
	return layout
}

// barFigure returns the length of a cell's bar, which is zero unless the cell is a number.
func barFigure(cell query.Cell) float64 {
	if !cell.Kind.IsNumber() || !cell.IsFinite() {
		return 0
	}
	return cell.Approx()
}

// title returns the topic, the grouping and the aggregates: "orders › by status · count, sum(amount)".
func (p *Query) title() widget.Line {
	grouping := groupingOf(p.spec)
	if p.spec.By != "" {
		grouping = "by " + grouping
	}
	return breadcrumb(p.topic, dotted(strong(grouping), plain(strings.Join(p.aggregates(), ", "))))
}

// statusLine says on the left what was asked for, and on the right how much was read.
func (p *Query) statusLine() widget.Line {
	const minLeftWidth = 24
	var having widget.Line
	if p.spec.Having != "" {
		having = accent("having " + p.spec.Having)
	}
	window := dimFacts(text.RangeFacts(p.selection, p.cluster.host.Now())...)
	hasDays := p.spec.Every > 0 && p.spec.Every%day == 0
	if hasDays && showsLocalTime(p.cluster.host) {
		window = dotted(window, dim("days in UTC"))
	}
	left := dotted(p.groupCount(), filterLabel(p.selection.Where), having, window)

	room := p.width - min(left.Width(), max(minLeftWidth, p.width/2)) - 2
	right := fitFacts(room, p.readFacts()...)
	return widget.Spread(left.Truncate(p.width-right.Width()-2), right, p.width)
}

func (p *Query) groupCount() widget.Line {
	if p.result == nil || !p.result.Columns[0].IsLabel {
		return nil
	}
	return plain(text.GroupCount(p.result))
}

// readFacts says how the read is going, or what it covered.
func (p *Query) readFacts() []widget.Line {
	snapshot := p.snapshot
	share := text.Percent(snapshot.Scanned, snapshot.Offsets, 0)
	switch {
	case snapshot.Err != nil:
		return []widget.Line{bad("failed")}
	case p.result == nil:
		return []widget.Line{spinning(p.cluster.host, "reading…")}
	case p.isStopped:
		records := text.Plural(p.result.Coverage.Records, "record")
		return []widget.Line{warn("partial: stopped at " + share), dim(records)}
	case !snapshot.Done:
		records := text.Plural(p.result.Coverage.Records, "record")
		return []widget.Line{spinning(p.cluster.host, "read "+share), dim(records + " so far")}
	case p.sortTask.Busy():
		return []widget.Line{spinning(p.cluster.host, "sorting…")}
	default:
		fetched := text.Transferred(p.result.Coverage.FetchedBytes) + " read"
		return mapSlice(append(text.QueryFacts(p.result), fetched), dim)
	}
}

// drawNotes says what the figures leave out, and what they may be mistaken for.
func (p *Query) drawNotes() widget.Lines {
	if p.result == nil || !p.snapshot.Done {
		return nil
	}
	coverage := &p.result.Coverage
	topic := &p.snapshot.QuickProfile.Topic

	var notes widget.Lines
	for _, reason := range coverage.Partial {
		notes = append(notes, warn("! partial: "+reason))
	}
	if note := transactionNote(coverage.OpenTransactions, p.cluster.host.Now()); note != "" {
		notes = append(notes, warn("! "+note))
	}
	for _, failure := range coverage.Failures {
		records := text.Plural(failure.Count, "record")
		note := fmt.Sprintf("! %s left out, first at %s: %s", records, failure.First, text.Cause(failure.Err))
		notes = append(notes, warn(note))
	}
	for _, warning := range text.QueryWarnings(coverage) {
		notes = append(notes, warn("! "+warning))
	}
	notes = notes.First(maxQueryNotes)

	if p.result.Repeated > 0 && 2*p.result.Repeated < p.result.Groups {
		repeated := strong(text.Count(p.result.Repeated) + " occur more than once")
		notes = append(notes, repeated.Plus(widget.Dim, "; / count > 1 lists them"))
	}
	if topic.Compacted() && !p.selection.LastOfKey {
		notes = append(notes, warn("this counts older records of a key too; L counts each key as it is now"))
	}
	return notes
}

func (p *Query) whyEmpty() string {
	coverage := &p.result.Coverage
	switch {
	case coverage.Records == 0:
		return text.WhyEmpty(&p.snapshot.QuickProfile.Topic, p.selection)
	case coverage.Counted == 0:
		return "no record has fields to group by"
	default:
		return "no group has " + p.spec.Having
	}
}

func (p *Query) drawTable() widget.Lines {
	layout := &p.layout
	var columns []widget.Column
	for i, column := range p.result.Columns {
		width := layout.widths[i]
		if column.IsLabel && column.Every == 0 {
			columns = append(columns, widget.Column{Title: column.Name, Width: min(width, minLabelWidth), Max: width})
		} else {
			columns = append(columns, widget.Column{Title: column.Name, Width: width, Right: !column.IsLabel})
		}
		if i == layout.barColumn {
			columns = append(columns, widget.Column{Width: minQueryBarWidth, Max: maxQueryBarWidth, Drop: 1})
		}
	}
	table := widget.NewTable(p.tableWidth(), columns...)
	barWidth := table.Width(layout.barColumn + 1)

	rows := p.list.drawRows(p.width, focused, func(row queryRow) widget.Line {
		var cells []widget.Line
		for i, cell := range row.cells {
			cells = append(cells, drawQueryCell(cell, p.result.Columns[i], zoneOf(p.cluster.host)))
			if i == layout.barColumn {
				cells = append(cells, accent(layout.bar(cell, barWidth)))
			}
		}
		return table.Row(cells...)
	})
	order := p.result.Order[0]
	heading := table.SortedHeading(p.result.Columns[order.Column].Name, order.Descending)
	return append(widget.Lines{heading.Indent(gutter)}, rows...)
}

func (l *queryLayout) bar(cell query.Cell, width int) string {
	const steps = 1 << 20
	figure := barFigure(cell)
	if figure <= 0 {
		return ""
	}
	return text.Bar(max(1, int64(figure/l.largest*steps)), steps, width)
}

func drawQueryCell(cell query.Cell, column query.Column, zone *time.Location) widget.Line {
	written := text.QueryCell(cell, column, zone)
	if cell.Kind == model.KindNull || cell.Masked {
		return dim(written)
	}
	return plain(written)
}
