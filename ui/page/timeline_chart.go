package page

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"topiclens/profile/change"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

const (
	// Left of the bars stand the name of a series, a figure and the axis.
	seriesNameWidth = 10
	figureWidth     = 8
	chartMargin     = seriesNameWidth + figureWidth + len(" | ")
	// Below the bars lie the axis, the records, the times, and the figures under the cursor.
	chartFootHeight = 4
	// cursorFactsIndent is the margin of those figures.
	cursorFactsIndent = 2
	// minRecordsPerBar keeps the bars of a small topic from being mostly noise. They are then drawn wider.
	minRecordsPerBar = 25
	maxCellsPerBar   = 4
)

// axisMark is something that happened at a time. It has no note if it is a change that the page lists.
type axisMark struct {
	at   time.Time
	note string
}

// timeChart is the chart of a [Timeline], with its cursor, its zoom and its marked range.
type timeChart struct {
	size
	timeline  *change.Timeline
	views     []*change.View
	viewIndex int
	marks     []axisMark

	// from and to are the period on screen.
	from, to time.Time
	cursor   time.Time
	// A range is marked from markStart to markEnd. While that is zero, the range ends at the cursor.
	markStart, markEnd time.Time

	// data has the figures on screen, of which each takes cellsPerBar.
	data        *change.Chart
	cellsPerBar int
}

func newTimeChart(timeline *change.Timeline, views []*change.View, marks []axisMark) *timeChart {
	c := &timeChart{timeline: timeline, views: views, marks: marks}
	c.from, c.to = timeline.Period()
	c.cursor = c.to.Add(-time.Millisecond)
	c.load()
	return c
}

func (c *timeChart) view() *change.View { return c.views[c.viewIndex] }

func (c *timeChart) resize(to size) {
	isSameWidth := to.width == c.width
	c.size = to
	if !isSameWidth {
		c.load()
	}
}

// load gets the figures for the view, the period and the width.
func (c *timeChart) load() {
	cells := max(maxCellsPerBar, c.width-chartMargin-1)
	bars := max(1, c.timeline.RecordsRead(c.from, c.to)/minRecordsPerBar)
	c.cellsPerBar = min(1+(cells-1)/bars, maxCellsPerBar)
	c.data = c.view().Chart(c.from, c.to, cells/c.cellsPerBar)
}

func (c *timeChart) bars() int { return len(c.data.Records) }

// barAt returns the bar that holds a time, or the nearest one.
func (c *timeChart) barAt(at time.Time) int {
	later := sort.Search(c.bars(), func(bar int) bool { return c.data.Times[bar].After(at) })
	return max(0, later-1)
}

func (c *timeChart) barTime() time.Duration { return c.to.Sub(c.from) / time.Duration(c.bars()) }

// move moves the cursor by some bars. Past the edge of a chart that is zoomed in, the chart follows.
func (c *timeChart) move(bars int) {
	oldest, newest := c.timeline.Period()
	target := c.data.Times[c.barAt(c.cursor)].Add(c.barTime()*time.Duration(bars) + c.barTime()/2)
	if target.Before(oldest) || !target.Before(newest) {
		return
	}
	c.cursor = target
	if target.Before(c.from) || !target.Before(c.to) {
		c.show(c.to.Sub(c.from))
	}
}

// show puts a period of some length on screen, as nearly around the cursor as the records allow.
func (c *timeChart) show(length time.Duration) {
	oldest, newest := c.timeline.Period()
	length = min(length, newest.Sub(oldest))
	offset := min(max(0, c.cursor.Sub(oldest)-length/2), newest.Sub(oldest)-length)
	c.from = oldest.Add(offset)
	c.to = c.from.Add(length)
	c.load()
}

// zoomIn halves the period on screen. It reports false if a bar would then be shorter than a timestamp can tell.
func (c *timeChart) zoomIn() bool {
	if c.barTime() < 2*maxCellsPerBar*time.Millisecond {
		return false
	}
	c.show(c.to.Sub(c.from) / 2)
	return true
}

// zoomOut doubles the period on screen. It reports false if that is the whole time already.
func (c *timeChart) zoomOut() bool {
	before := c.to.Sub(c.from)
	c.show(2 * before)
	return c.to.Sub(c.from) > before
}

// nextView charts the next measure of the field. It reports false if there is no other.
func (c *timeChart) nextView() bool {
	c.viewIndex = (c.viewIndex + 1) % len(c.views)
	c.load()
	return len(c.views) > 1
}

func (c *timeChart) hasMark() bool { return !c.markStart.IsZero() }

// toggleMark starts a range at the cursor, ends it there, or clears one that has ended.
func (c *timeChart) toggleMark() {
	switch {
	case !c.hasMark():
		c.markStart = c.cursor
	case c.markEnd.IsZero():
		c.markEnd = c.cursor
	default:
		c.clearMark()
	}
}

func (c *timeChart) clearMark() {
	c.markStart = time.Time{}
	c.markEnd = time.Time{}
}

// selected returns the marked range, or else the bar under the cursor. An end that is on screen takes its whole bar.
func (c *timeChart) selected() (from, to time.Time) {
	ends := []time.Time{cmp.Or(c.markStart, c.cursor), cmp.Or(c.markEnd, c.cursor)}
	from = slices.MinFunc(ends, time.Time.Compare)
	to = slices.MaxFunc(ends, time.Time.Compare)

	if c.isOnScreen(from) {
		from = c.data.Times[c.barAt(from)]
	}
	if c.isOnScreen(to) {
		to = c.data.Times[c.barAt(to)+1]
	}
	return from.Truncate(time.Millisecond), to.Truncate(time.Millisecond)
}

func (c *timeChart) isOnScreen(at time.Time) bool { return !at.Before(c.from) && at.Before(c.to) }

func (c *timeChart) draw(now time.Time) widget.Lines {
	height := max(1, c.height-chartFootHeight)
	var lines widget.Lines
	var floor string
	switch {
	case c.view().Unit == change.Median:
		lines, floor = c.drawBand(height)
	case len(c.data.Series) > 1:
		lines = c.drawShares(height)
	default:
		lines = c.drawBars(c.data.Series[0].Name, c.data.Series[0].Figures, c.view().Unit, height)
		floor = text.ChangeFigure(c.view().Unit, 0)
	}

	records := c.cells(func(bar int) rune {
		return text.VerticalBlock(c.data.Records[bar] / largest(c.data.Records) * 7 / 8)
	})
	return append(lines,
		chartRow("", floor, '┼', c.drawAxis()),
		chartRow("records", "", '┤', dim(records)),
		c.drawTimes(now.Location()).Indent(chartMargin),
		c.describeCursor(now).Indent(cursorFactsIndent),
	)
}

func chartRow(name, figure string, axis rune, bars widget.Line) widget.Line {
	label := plain(name).Left(seriesNameWidth).Indent(1).Then(dim(figure).Right(figureWidth))
	return label.Plus(widget.Faint, " "+string(axis)).Then(bars)
}

// cells returns a row of the chart, in which each bar has the glyph that a function gives it.
func (c *timeChart) cells(glyph func(bar int) rune) string {
	var row strings.Builder
	for bar := range c.bars() {
		row.WriteString(strings.Repeat(string(glyph(bar)), c.cellsPerBar))
	}
	return row.String()
}

// largest returns the largest of the figures that are not NaN, or 0.
func largest(figures []float64) float64 {
	top := 0.0
	for _, figure := range figures {
		if figure > top {
			top = figure
		}
	}
	return top
}

// drawBars draws figures as bars that are height rows tall at the largest.
func (c *timeChart) drawBars(name string, figures []float64, unit change.Unit, height int) widget.Lines {
	top := largest(figures)
	lines := make(widget.Lines, height)
	for row := range lines {
		rowsBelow := float64(height - 1 - row)
		bars := accent(c.cells(func(bar int) rune {
			return text.VerticalBlock(figures[bar]/top*float64(height) - rowsBelow)
		}))
		lines[row] = chartRow("", "", '│', bars)
		if row == 0 {
			lines[row] = chartRow(name, text.ChangeFigure(unit, top), '┤', bars)
		}
	}
	return lines
}

// drawShares draws the bars of as many of the top values as fit, each to its own scale.
func (c *timeChart) drawShares(height int) widget.Lines {
	series := firstN(c.data.Series, height)
	var lines widget.Lines
	for _, s := range series {
		name := strings.TrimPrefix(s.Name, "= ")
		lines = append(lines, c.drawBars(name, s.Figures, change.Share, height/len(series))...)
	}
	return lines
}

// drawBand draws the median as a line, in a band from the 5th to the 95th percentile. floor is its lowest figure.
func (c *timeChart) drawBand(height int) (lines widget.Lines, floor string) {
	medians := c.data.Series[0].Figures
	lows := c.data.Series[1].Figures
	highs := c.data.Series[2].Figures
	known := slices.DeleteFunc(slices.Concat(lows, highs), math.IsNaN)
	if len(known) == 0 {
		return c.drawBars("median", medians, change.Median, height), ""
	}

	// On a linear scale, everything before a change of unit would be one flat line.
	const minLogRatio = 30
	bottom := slices.Min(known)
	top := slices.Max(known)
	scale := func(figure float64) float64 { return figure }
	names := []string{"median", "p5–p95"}
	if bottom > 0 && top/bottom >= minLogRatio {
		scale = math.Log
		names = append(names, "log scale")
	}
	rowOf := func(figure float64) int {
		if top == bottom {
			return height - 1
		}
		return min(int((scale(top)-scale(figure))/(scale(top)-scale(bottom))*float64(height)), height-1)
	}

	for row := range height {
		var band widget.Line
		for bar, median := range medians {
			glyph := plain(" ")
			switch {
			case math.IsNaN(median):
			case row == rowOf(median):
				glyph = accent("━")
			case row >= rowOf(highs[bar]) && row <= rowOf(lows[bar]):
				glyph = widget.Text(widget.Faint, "░")
			}
			band = append(band, slices.Repeat(glyph, c.cellsPerBar)...)
		}
		switch {
		case row == 0:
			lines = append(lines, chartRow(names[0], text.ChangeFigure(change.Median, top), '┤', band))
		case row < len(names):
			lines = append(lines, chartRow(names[row], "", '│', band))
		default:
			lines = append(lines, chartRow("", "", '│', band))
		}
	}
	return lines, text.ChangeFigure(change.Median, bottom)
}

// drawAxis draws the marked range as a thick line, a change as ┴, and anything else that happened as ◆.
func (c *timeChart) drawAxis() widget.Line {
	from, to := c.selected()
	axis := make(widget.Line, c.bars()*c.cellsPerBar)
	for cell := range axis {
		axis[cell] = widget.Span{Text: "─", Style: widget.Faint}
		middle := c.data.Times[cell/c.cellsPerBar].Add(c.barTime() / 2)
		if c.hasMark() && !middle.Before(from) && middle.Before(to) {
			axis[cell] = widget.Span{Text: "━", Style: widget.Accent}
		}
	}
	for _, mark := range c.marks {
		switch {
		case !c.isOnScreen(mark.at):
		case mark.note == "":
			axis[c.cellAt(mark.at)] = widget.Span{Text: "┴", Style: widget.Warn}
		default:
			axis[c.barAt(mark.at)*c.cellsPerBar] = widget.Span{Text: "◆", Style: widget.Strong}
		}
	}
	return axis
}

// cellAt returns the cell of a time, or the nearest one.
func (c *timeChart) cellAt(at time.Time) int {
	cells := c.bars() * c.cellsPerBar
	share := float64(at.Sub(c.from)) / float64(c.to.Sub(c.from))
	return min(max(0, int(share*float64(cells))), cells-1)
}

// timeSteps are the distances that the labels of the axis may have.
var timeSteps = []time.Duration{
	time.Second, 5 * time.Second, 15 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute,
	time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day, 2 * day, 7 * day, 28 * day, 91 * day, 364 * day,
}

const day = 24 * time.Hour

// drawTimes labels round times, and points at the cursor.
func (c *timeChart) drawTimes(zone *time.Location) widget.Line {
	const cellsPerLabel = 12
	row := slices.Repeat([]rune{' '}, c.bars()*c.cellsPerBar)
	least := c.barTime() * cellsPerLabel / time.Duration(c.cellsPerBar)
	step := max(least, timeSteps[len(timeSteps)-1])
	if i := slices.IndexFunc(timeSteps, func(step time.Duration) bool { return step >= least }); i >= 0 {
		step = timeSteps[i]
	}

	cursor := c.cellAt(c.cursor)
	for at := nextRoundTime(c.from.In(zone), step); at.Before(c.to); at = nextRoundTime(at, step) {
		label := []rune(timeLabel(at, step))
		start := c.cellAt(at)
		hidesCursor := cursor >= start-1 && cursor <= start+len(label)
		if start+len(label) <= len(row) && !hidesCursor {
			copy(row[start:], label)
		}
	}
	return dim(string(row[:cursor])).Plus(widget.Title, "▲").Then(dim(string(row[cursor+1:])))
}

func timeLabel(at time.Time, step time.Duration) string {
	switch {
	case step > 28*day:
		return at.Format("Jan 2006")
	case at.Format(time.TimeOnly) == "00:00:00":
		return at.Format("Jan 2")
	case step < time.Minute:
		return at.Format(time.TimeOnly)
	default:
		return at.Format("15:04")
	}
}

// describeCursor gives the time and the figures of the bar under the cursor, and what happened then.
func (c *timeChart) describeCursor(now time.Time) widget.Line {
	bar := c.barAt(c.cursor)
	facts := []widget.Line{dim("▲ " + text.Time(c.data.Times[bar], now) + " +" + text.Duration(c.barTime()))}
	for _, mark := range c.marks {
		if mark.note != "" && c.isOnScreen(mark.at) && c.barAt(mark.at) == bar {
			facts = append(facts, strong("◆ "+mark.note))
		}
	}
	facts = append(facts, dim(text.Plural(int64(math.Round(c.data.Records[bar])), "record")))
	for _, series := range c.data.Series {
		if figure := series.Figures[bar]; !math.IsNaN(figure) {
			name := strings.TrimPrefix(series.Name, "= ")
			facts = append(facts, dim(name+" "+text.ChangeFigure(c.view().Unit, figure)))
		}
	}
	return fitFacts(c.width-cursorFactsIndent, facts...)
}
