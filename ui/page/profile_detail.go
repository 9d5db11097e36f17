package page

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"topiclens/model"
	"topiclens/profile/filter"
	"topiclens/schema"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// fieldDetail is the pane below the fields of a [Profile]. It shows the
// statistics of the current row, each of which leads to its records.
type fieldDetail struct {
	// row is nil if the list has no current row.
	row   *fieldRow
	stats []statistic
	// cursor is the index of the current statistic. It starts again at 0 when the row's ID is not rowID.
	cursor   int
	rowID    string
	hasFocus bool
}

// statistic is a figure about a field, with the filter that finds its records.
type statistic struct {
	label  string
	filter string
	// count is how many records have the value. A statistic of a range has its figure in the label instead.
	count int64
	// isMissing is set for the count of nulls and that of absent values.
	isMissing bool
}

func (d *fieldDetail) setRow(row *fieldRow) {
	if row == d.row {
		return
	}
	d.row = row
	d.stats = statisticsOf(row)
	if row != nil && row.id != d.rowID {
		d.rowID = row.id
		d.cursor = 0
	}
}

func (d *fieldDetail) move(by int) { d.cursor = max(0, min(d.cursor+by, len(d.stats)-1)) }

// currentStat returns the statistic under the cursor. It reports false if the row has none.
func (d *fieldDetail) currentStat() (statistic, bool) {
	if len(d.stats) == 0 {
		return statistic{}, false
	}
	return d.stats[min(d.cursor, len(d.stats)-1)], true
}

// actions returns the keys that work while the pane has the focus.
func (d *fieldDetail) actions() []Action {
	return append(moveActions(1, d.move),
		Action{Key: KeyFold, Run: func() { d.move(-1) }},
		Action{Key: KeyUnfold, Run: func() { d.move(1) }},
		Action{Key: KeyBack, Run: func() { d.hasFocus = false }},
	)
}

// hasHistogram reports whether a field's detail is a histogram, and not a list of its most frequent values.
func hasHistogram(field *model.FieldProfile) bool {
	const maxListedValues = 10
	return hasRange(field) && field.Values.Distinct > maxListedValues
}

func statisticsOf(row *fieldRow) []statistic {
	switch {
	case row == nil || row.partialReason != "":
		return nil
	case row.failure != nil:
		return []statistic{failureStatistic(row.failure)}
	case hasHistogram(row.field):
		return rangeStatistics(row.field)
	default:
		return valueStatistics(row.field)
	}
}

func failureStatistic(failure *model.Failure) statistic {
	if failure.Cause == model.OtherCauses {
		return statistic{label: failure.Cause, filter: "@error"}
	}
	return statistic{label: failure.Cause, filter: "@error = " + strconv.Quote(failure.Cause)}
}

// missingStatistics returns the counts of nulls and of absent values, unless they are zero.
func missingStatistics(field *model.FieldProfile) []statistic {
	path := field.Path.String()
	return withoutZeroCounts([]statistic{
		{label: "null", filter: path + " = null", count: field.Null, isMissing: true},
		{label: "absent", filter: path + " = absent", count: field.Absent, isMissing: true},
	})
}

func withoutZeroCounts(stats []statistic) []statistic {
	return slices.DeleteFunc(stats, func(stat statistic) bool { return stat.count <= 0 })
}

// valueStatistics counts a field's missing values, and then its most frequent ones, or else all that are present.
func valueStatistics(field *model.FieldProfile) []statistic {
	path := field.Path.String()
	stats := missingStatistics(field)

	if !hasTopValues(field) {
		present := statistic{
			label:  "present",
			filter: path + " != null and " + path + " != absent",
			count:  field.Count - field.Missing(),
		}
		if field.Withheld {
			present.label = model.Mask
		}
		return withoutZeroCounts(append(stats, present))
	}

	for _, top := range field.Values.Top {
		operator := " = "
		if top.Cut {
			// Only the start of the value is known.
			operator = " ~ "
		}
		stats = append(stats, statistic{
			label:  text.Literal(top.Example),
			filter: path + operator + filter.LiteralFor(field.Path, top.Value),
			count:  top.Count,
		})
	}
	return withoutZeroCounts(stats)
}

func hasTopValues(field *model.FieldProfile) bool {
	return field.Values != nil && len(field.Values.Top) > 0
}

// rangeStatistics returns the counts of a field's missing values, and then its quantiles and its two ends.
func rangeStatistics(field *model.FieldProfile) []statistic {
	stats := missingStatistics(field)
	for i := range stats {
		stats[i].label += " " + text.Count(stats[i].count)
	}

	add := func(labelPrefix, operator string, value model.Value) {
		stats = append(stats, statistic{
			label:  labelPrefix + text.Number(value),
			filter: field.Path.String() + " " + operator + " " + filter.Literal(value),
		})
	}
	distribution := field.Values.Range
	about := ""
	if distribution.Estimated {
		about = "≈"
	}
	add("p50 "+about, ">=", distribution.Median)
	add("p95 "+about, ">=", distribution.At(0.95))
	add("p99 "+about, ">=", distribution.At(0.99))
	add("min ", "<=", distribution.Min)
	add("max ", ">=", distribution.Max)
	return stats
}

// draw draws the pane for a row of the dataset's profile.
func (d *fieldDetail) draw(dataset *model.Dataset, room size) widget.Lines {
	if d.row == nil {
		return nil
	}
	field := d.row.field
	if field == nil {
		return d.drawProblem(room.width)
	}

	declaration := field.Type
	if field.Declared != nil {
		declaration = schema.Declaration(field.Declared)
	}
	rule := widget.Lines{widget.Rule(spaced(strong(d.row.id), dim(declaration)), room.width)}
	room.height--

	notes := fieldNotes(field, dataset).Indent(gutter)
	if hasHistogram(field) {
		return slices.Concat(rule, d.drawRange(notes, room))
	}

	// The notes go beside the bars, unless they would be cut there and have room below.
	bars, barsWidth := d.drawBars(room)
	fitBeside := barsWidth+widest(notes, 0, room.width, widget.Line.String) <= room.width
	fitBelow := len(bars)+len(notes) <= room.height
	if fitBelow && !fitBeside {
		return slices.Concat(rule, bars, notes)
	}
	return slices.Concat(rule, bars.Beside(barsWidth, notes))
}

func (d *fieldDetail) drawProblem(width int) widget.Lines {
	failure := d.row.failure
	title := "not decoded"
	if failure == nil {
		title = "partial sample"
	}
	lines := widget.Lines{widget.Rule(warn(title), width)}
	lines = append(lines, widget.Wrap(widget.Plain, d.row.problem(), width-gutter).Indent(gutter)...)
	if failure != nil {
		positions := strings.Join(mapSlice(failure.First, model.Position.String), ", ")
		lines = append(lines, dim("first at "+positions).Indent(gutter))
	}
	return lines
}

// drawBars draws a row with a bar for each statistic, scrolled to the current one. It also returns their width.
func (d *fieldDetail) drawBars(room size) (widget.Lines, int) {
	const percentWidth = 8
	field := d.row.field
	barWidth := room.barWidth()
	labelWidth := 2 + widest(d.stats, 8, max(12, room.width/3), func(stat statistic) string { return stat.label })
	countWidth := 1 + len(text.Count(field.Count))
	width := gutter + labelWidth + countWidth + percentWidth + 2 + barWidth

	first := max(0, min(d.cursor, len(d.stats)-1)-room.height+1)
	var lines widget.Lines
	for i, stat := range firstN(d.stats[min(first, len(d.stats)):], room.height) {
		labelStyle := widget.Plain
		barStyle := widget.Accent
		count := text.Count(stat.count)
		switch {
		case stat.isMissing:
			labelStyle = widget.Dim
			barStyle = widget.Dim
		case hasTopValues(field):
			count = text.AtLeast(field.Values) + count
		}
		line := widget.Text(labelStyle, stat.label).Left(labelWidth).Then(
			plain(count).Right(countWidth),
			dim(text.Percent(stat.count, field.Count, 1)).Right(percentWidth),
			widget.Text(barStyle, "  "+text.Bar(stat.count, field.Count, barWidth)),
		)
		lines = append(lines, withCursor(line.Indent(2), first+i == d.cursor, d.hasFocus, width))
	}
	return lines, width
}

// drawRange draws a histogram, and the statistics in a row below it.
// The notes go below those in a pane that has the height, and else beside the histogram.
func (d *fieldDetail) drawRange(notes widget.Lines, room size) widget.Lines {
	const (
		// frameHeight is the axis and the statistics.
		frameHeight   = 2
		maxBarsHeight = 20
		minBarsWidth  = 48
		// notesWidth is what the bars leave to the notes beside them.
		notesWidth = 52
	)
	stats := widget.Lines{d.drawStatsInRow(room.width)}
	barsHeight := max(1, min(room.height-frameHeight, maxBarsHeight))

	if barsHeight+frameHeight+1+len(notes) <= room.height {
		chart := d.drawHistogram(size{room.tableWidth(), barsHeight})
		return slices.Concat(chart, stats, widget.Lines{nil}, notes)
	}
	chart := d.drawHistogram(size{max(minBarsWidth, room.width-notesWidth), barsHeight})
	chartWidth := chart[len(chart)-1].Width()
	return slices.Concat(chart.Beside(chartWidth, notes.First(len(chart))), stats)
}

// drawHistogram draws the field's range as bars that fit a room, with an axis below them.
func (d *fieldDetail) drawHistogram(room size) widget.Lines {
	const minAxisWidth = 24
	distribution := d.row.field.Values.Range
	bars := widget.Histogram(distribution.Shape, room.width, room.height)

	axisWidth := room.width
	if len(bars) > 0 {
		axisWidth = max(bars[0].Width(), minAxisWidth)
	}
	return append(bars, drawAxis(distribution, axisWidth)).Indent(gutter)
}

// drawAxis puts the two ends of a range width cells apart, or further if they are too long, with the scale between.
func drawAxis(distribution *model.Distribution, width int) widget.Line {
	var remarks []string
	if distribution.LogShape {
		remarks = append(remarks, "log scale")
	}
	if distribution.Estimated {
		remarks = append(remarks, "≈")
	}
	scale := dim(strings.Join(remarks, " "))

	low := dim(text.Number(distribution.Min))
	high := dim(text.Number(distribution.Max))
	between := max(2, width-low.Width()-high.Width())
	centred := scale.Indent((between - scale.Width()) / 2).Left(between)
	return low.Then(centred, high)
}

// drawStatsInRow draws the statistics side by side. Those that do not
// fit are left out whole: from the right, unless the cursor is there.
func (d *fieldDetail) drawStatsInRow(width int) widget.Line {
	const margin = 2
	cells := make([]widget.Line, len(d.stats))
	for i, stat := range d.stats {
		label := plain(stat.label + " ")
		cells[i] = withCursor(label, i == d.cursor, d.hasFocus, label.Width()+1)
	}

	first := 0
	last := len(cells) - 1
	row := func() widget.Line { return widget.Join(" ", cells[first:last+1]...) }
	for first < last && row().Width() > width-margin {
		if last > d.cursor {
			last--
		} else {
			first++
		}
	}
	return row().Indent(margin)
}

// fieldNotes lists what else is known of a field, findings first.
func fieldNotes(field *model.FieldProfile, dataset *model.Dataset) widget.Lines {
	notes := widget.Lines(mapSlice(field.Findings, findingNote))
	if field.Withheld {
		notes = append(notes, dim("values are withheld; r reveals them"))
		if reason := dataset.Profile.WhyUnchecked(field); reason != nil {
			notes = append(notes, dim(text.Cause(reason)))
		}
	}
	switch field.FreeText {
	case model.FreeTextWithheld:
		notes = append(notes, dim("free text: exports get no values; x releases them"))
	case model.FreeTextReleased:
		notes = append(notes, dim("free text, released for exports"))
	}
	if field.Declared != nil && field.Declared.Description() != "" {
		notes = append(notes, plain(oneLine(field.Declared.Description())))
	}

	facts := valueFacts(field.Values)
	if sizes := field.Sizes; sizes != nil {
		facts = append(facts, fmt.Sprintf("length %s – %s, mean %s", sizes.Min, sizes.Max, text.Number(sizes.Mean)))
	}
	if names := versionsWithField(field, dataset); len(names) > 0 {
		facts = append(facts, "in "+strings.Join(names, ", "))
	}
	if field.NotInSchema > 0 {
		facts = append(facts, text.Plural(field.NotInSchema, "record")+" written without it")
	}
	for _, limit := range field.Caps {
		facts = append(facts, fmt.Sprintf("capped: %s", limit))
	}
	return append(notes, mapSlice(facts, dim)...)
}

func findingNote(finding model.Finding) widget.Line {
	flag := problemFlag
	if finding.Kind == model.FindingPersonal {
		flag = personalFlag
	}
	note := fmt.Sprintf("%s %s: %s", flag, finding.Summary, finding.Evidence)
	if finding.Decision != model.Undecided {
		note += fmt.Sprintf(" (%s)", finding.Decision)
	}
	if finding.Decision == model.Dismissed {
		return dim(note)
	}
	return widget.Text(flagStyle(flag), note)
}

// valueFacts words the mean and the deviation of numbers, the zone of times, and the length of text.
// values may be nil.
func valueFacts(values *model.Values) []string {
	if values == nil {
		return nil
	}
	var facts []string
	if values.Range != nil && values.Range.Min.Kind.IsNumber() {
		facts = append(facts,
			"mean "+text.Number(values.Range.Mean),
			"standard deviation "+text.Number(values.Range.StdDev),
		)
	}
	if values.Range != nil && values.Range.Min.Kind == model.KindTimestamp {
		facts = append(facts, "these times are in UTC")
	}
	if length := values.Length; length != nil {
		span := text.Count(length.Max)
		if length.Min != length.Max {
			span = text.Count(length.Min) + " – " + span
		}
		facts = append(facts, "length "+span)
	}
	return facts
}

// versionsWithField names the schema versions in the sample that have a field, such as "v2".
// It returns none unless the sample holds several versions of one subject.
func versionsWithField(field *model.FieldProfile, dataset *model.Dataset) []string {
	used := dataset.Profile.Sample.Schemas
	hasSeveralVersions := len(used) > 1 && len(dataset.Value.Schemas) == 1
	isDeclaredInValue := field.Declared != nil && field.Path.Within(model.ValueRoot)
	if !hasSeveralVersions || !isDeclaredInValue {
		return nil
	}
	var names []string
	for _, use := range used {
		name := fmt.Sprint("v", use.Version)
		if use.Version > 0 && !slices.Contains(field.Lacking, name) {
			names = append(names, name)
		}
	}
	return names
}
