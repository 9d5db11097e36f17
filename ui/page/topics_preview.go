package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/profile/live"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// previewChartWidth is the width of a field's chart in the preview.
const previewChartWidth = 8

// isBeingSampled reports whether a topic's first profile is still to come.
func isBeingSampled(status *live.TopicStatus) bool { return status.Profile == nil && status.Err == nil }

// drawPreview sums up a topic, which may be nil: what it is, its most telling fields, and who is behind on it.
func drawPreview(c *Cluster, status *live.TopicStatus, room size) widget.Lines {
	const maxParagraphLines = 3
	if status == nil {
		return nil
	}
	about := c.about(status.Dataset)
	head := slices.Concat(
		previewTitle(status, room.width),
		widget.Wrap(widget.Plain, about.Description, room.width).First(maxParagraphLines),
		widget.Wrap(widget.Bad, text.Cause(status.Err), room.width).First(maxParagraphLines),
		widget.Wrap(widget.Bad, text.Cause(status.Value.Err), room.width).First(maxParagraphLines),
	)
	notes := text.ReplicationProblems(&status.Topic)
	notes = append(notes, transactionNote(status.Topic.OpenTransactions(), c.host.Now()))
	for _, note := range notes {
		head = append(head, widget.Wrap(widget.Warn, note, room.width).First(maxParagraphLines)...)
	}
	if isBeingSampled(status) {
		return append(head, nil, dim(c.host.Spinner()+" sampling…"))
	}
	if status.Profile == nil {
		return head
	}

	head = append(head, previewProblems(status, room.width)...)
	head = append(head, nil)
	foot := previewFoot(c, status, about.Owners)
	room.height -= len(head) + len(foot)
	return slices.Concat(head, previewFields(status.Profile, room, c.host.Now()), foot)
}

// previewTitle returns the topic's name and its basic facts, on one line if they fit.
func previewTitle(status *live.TopicStatus, width int) widget.Lines {
	schemaVersion := ""
	if schemas := status.Value.Schemas; len(schemas) == 1 && schemas[0].Version > 0 {
		schemaVersion = fmt.Sprintf("v%d", schemas[0].Version)
	}
	topic := &status.Topic
	name := strong(topic.Name)
	facts := dimFacts(schemaVersion, text.Plural(len(topic.Partitions), "partition"), text.Retention(topic))

	if title := spaced(name, facts); title.Width() <= width {
		return widget.Lines{title}
	}
	return widget.Lines{name.TruncateMiddle(width), facts}
}

// previewProblems says why the sample is empty, or why some of its records do not decode.
func previewProblems(status *live.TopicStatus, width int) widget.Lines {
	const maxFailures = 4
	sample := &status.Profile.Sample
	var lines widget.Lines
	if sample.Read == 0 && status.Err == nil {
		lines = widget.Wrap(widget.Dim, text.WhyEmpty(&status.Topic, model.Selection{}), width).First(1)
	}
	for _, failure := range firstN(sample.Failures, maxFailures) {
		lines = append(lines, widget.Textf(widget.Warn, "! %s × %s", text.Count(failure.Count), failure.Cause))
	}
	return lines
}

// previewFoot returns the facts below the fields, after an empty line.
func previewFoot(c *Cluster, status *live.TopicStatus, owners []string) widget.Lines {
	const labelWidth, maxGroups = 9, 8
	foot := widget.Lines{nil}
	add := func(label string, value widget.Line) {
		foot = append(foot, dim(label).Left(labelWidth).Then(value))
	}

	if len(owners) > 0 {
		add("owners", plain(strings.Join(owners, ", ")))
	}
	var lags []widget.Line
	for _, lag := range firstN(c.snapshot.Lags[status.Topic.Name], maxGroups) {
		lags = append(lags, plain(lag.Group.Name+" "+text.TopicLag(&lag)).Then(trendArrow(&lag)))
	}
	if len(lags) > 0 {
		add("lag", dotted(lags...))
	}
	if envelopes := text.Envelopes(&status.Value); envelopes != "" {
		add("holds", plain(envelopes))
	}
	if status.Value.Method != model.Unresolved {
		add("schema", plain(text.Resolution(status.Value.Method)))
	}
	if status.Profile.Sample.Read > 0 {
		sampleSize := text.SampleSize(status.Dataset)
		add("sample", plain(strings.TrimPrefix(sampleSize, "sample ")))
	}
	return foot
}

// previewFields draws the scalar fields of the value. If they do not fit, it draws the most telling ones.
func previewFields(profile *model.Profile, room size, now time.Time) widget.Lines {
	var all []*model.FieldProfile
	for i := range profile.Fields {
		field := &profile.Fields[i]
		isScalar := field.Values != nil || field.Kind.IsScalar()
		if isScalar && field.Path.Within(model.ValueRoot) {
			all = append(all, field)
		}
	}
	shown := all
	if len(all) > room.height {
		shown = mostTelling(all, room.height-1)
	}

	path := func(field *model.FieldProfile) string { return field.Path.String() }
	table := widget.NewTable(room.width,
		widget.Column{IsName: true, Width: widest(shown, 7, max(12, room.width-35), path)},
		widget.Column{Width: previewChartWidth},
		widget.Column{Width: 8, Max: room.width},
	)
	var lines widget.Lines
	for _, field := range shown {
		lines = append(lines, previewField(field, table, room.width, now))
	}
	if hidden := len(all) - len(shown); hidden > 0 && room.height > 0 {
		lines = append(lines, dim("and "+text.Count(hidden)+" more"))
	}
	return lines
}

// mostTelling picks count fields, and keeps their order. It prefers
// those with findings or missing values, and then those with a chart.
func mostTelling(fields []*model.FieldProfile, count int) []*model.FieldProfile {
	rank := func(field *model.FieldProfile) int {
		if len(field.Findings) > 0 || field.Missing() > 0 {
			return 0
		}
		if shape, _ := text.Shape(field); len(shape) > 0 {
			return 1
		}
		return 2
	}
	ranked := slices.Clone(fields)
	slices.SortStableFunc(ranked, func(a, b *model.FieldProfile) int { return cmp.Compare(rank(a), rank(b)) })
	best := firstN(ranked, count)
	return slices.DeleteFunc(slices.Clone(fields), func(field *model.FieldProfile) bool {
		return !slices.Contains(best, field)
	})
}

// previewField draws a field's name, a small chart and a summary of its values.
func previewField(field *model.FieldProfile, table widget.Table, width int, now time.Time) widget.Line {
	const firstColumn, lastColumn = 0, 2
	nameWidth := table.Width(firstColumn)
	summaryWidth := table.Width(lastColumn)

	// A number is never cut, so a range may take the room of the chart too.
	showsRange := hasRange(field)
	summaryRoom := summaryWidth
	if showsRange {
		summaryRoom = width - nameWidth - 2
	}

	var chart, summary widget.Line
	switch {
	case field.Personal() != nil:
		chart = dim(model.Mask)
		summary = personal(text.Alerts(field)[0])
	case 2*field.Missing() > field.Count:
		how := " absent"
		if field.Null > 0 {
			how = " null"
		}
		chart = dim(text.Bar(field.Missing(), field.Count, previewChartWidth))
		summary = plain(text.Missing(field) + how)
	case field.Count == 0:
		summary = dim(field.Type)
	default:
		shape, _ := text.Shape(field)
		chart = accent(text.Sparkline(shape, previewChartWidth))
		summary = plain(text.Summary(field, summaryRoom, now))
	}

	name := plain(field.Path.String())
	if showsRange && summary.Width() > summaryWidth {
		return name.TruncateMiddle(nameWidth).Left(nameWidth).Then(summary.Indent(2))
	}
	return table.Row(name, chart, summary)
}

// hasRange reports whether a field is summed up by its smallest and largest value, and not by its most frequent ones.
func hasRange(field *model.FieldProfile) bool {
	return field.Values != nil && field.Values.Range != nil && !text.IsCategory(field.Values)
}
