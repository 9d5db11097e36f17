package page

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"topiclens/model"
	"topiclens/profile/change"
	"topiclens/profile/filter"
	"topiclens/profile/live"
	"topiclens/ui/table"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// Timeline charts a field over time, and lists the changes in it, or in all fields, with their causes.
type Timeline struct {
	*topicContext
	size
	// field is "" for all fields.
	field     string
	selection model.Selection

	searchTask *Task
	stopSearch func()
	isStopped  bool
	// wasRevealed says whether the search was started with personal data revealed.
	wasRevealed bool
	search      *live.Changes

	changes *listView[*change.Change]
	causes  *listView[*change.Cause]
	// causesHaveFocus is set while the keys move among the causes.
	causesHaveFocus bool

	// charted is the change that the chart was set up for, or nil.
	charted *change.Change
	// chart is nil while there are no records.
	chart *timeChart

	explainTask *Task
	// explanation is that of the marked range. It is nil while that is being made, or if the range has too few records.
	explanation *change.Explanation
}

// NewTimeline returns the page for one field of a topic, or for all if field is "".
func NewTimeline(c *Cluster, topic, field string) *Timeline {
	return newTimeline(&topicContext{cluster: c, topic: topic}, field, model.Selection{})
}

func newTimeline(topic *topicContext, field string, selection model.Selection) *Timeline {
	c := topic.cluster
	p := &Timeline{topicContext: topic, field: field, searchTask: c.newTask(), explainTask: c.newTask()}
	p.changes = newListView(c.host, listOptions[*change.Change]{
		id: func(found *change.Change) string { return fmt.Sprint(found.Path, found.Kind, found.First) },
	})
	p.causes = newListView(c.host, listOptions[*change.Cause]{id: (*change.Cause).Filter})
	p.start(selection)
	return p
}

// timelineAction returns the key that opens the timeline of a selection, for the field that a function names.
func (t *topicContext) timelineAction(selection model.Selection, field func() string) Action {
	return Action{Key: KeyTimeline, Hint: "timeline", Run: func() {
		t.cluster.host.Push(newTimeline(t, field(), selection))
	}}
}

// timelineField returns the field under the cursor, or "" if that is on a record's position or time.
func (p *Records) timelineField() string {
	field := p.grid.currentField()
	if field == nil {
		return ""
	}
	return change.PathText(field.path.Text())
}

// timelineField returns the field under the cursor, or the decoding errors on a row that counts some.
func (p *Profile) timelineField() string {
	row, ok := p.list.Current()
	switch {
	case ok && row.field != nil:
		return change.PathText(row.field.Path)
	case ok && row.failure != nil:
		return change.PathText(change.ErrorPath)
	default:
		return ""
	}
}

func (p *Timeline) start(selection model.Selection) {
	c := p.cluster
	// The search chooses its own sample.
	p.selection = model.Selection{
		Since:      selection.Since,
		Until:      selection.Until,
		Partitions: selection.Partitions,
		Offset:     selection.Offset,
		Where:      selection.Where,
	}
	p.isStopped = false
	p.wasRevealed = p.revealed
	p.receive(&live.Changes{})

	request := live.ChangesRequest{Topic: p.topic, Field: p.field, Selection: p.selection, Reveal: p.revealed}
	subscribe(p.searchTask, func(ctx context.Context) *live.Latest[live.Changes] {
		latest, stop := live.StartChanges(ctx, c.Scope, c.Engine, request)
		p.stopSearch = stop
		return latest
	}, p.receive)
}

func (p *Timeline) receive(search *live.Changes) {
	isSameResult := p.search != nil && p.search.Result == search.Result
	p.search = search
	if isSameResult {
		return
	}

	p.chart = nil
	p.changes.setRows(nil)
	if search.Result != nil && search.Result.Timeline != nil {
		// The latest change is the likeliest to be the one that the user came for.
		rows := pointersTo(search.Result.Changes)
		slices.Reverse(rows)
		p.changes.setRows(rows)
		p.showCurrentChange()
	}
}

// showCurrentChange charts the change under the cursor, or the page's field if there is none.
func (p *Timeline) showCurrentChange() {
	result := p.search.Result
	current, hasCurrent := p.changes.Current()
	p.charted = current
	p.causesHaveFocus = false

	views := result.Timeline.Views(p.field)
	if hasCurrent {
		views = result.Timeline.ViewsOf(slices.Index(pointersTo(result.Changes), current))
	}
	p.chart = newTimeChart(result.Timeline, views, p.axisMarks())
	if hasCurrent {
		p.chart.cursor = current.At
	}
	p.explain()
}

// axisMarks returns the changes, the schemas that came into use, and the changes to the topic's settings.
func (p *Timeline) axisMarks() []axisMark {
	var marks []axisMark
	for _, event := range pointersTo(p.search.Events) {
		switch event.Kind {
		case model.EventConfig, model.EventPartitions, model.EventSchema:
			marks = append(marks, axisMark{at: event.At, note: "noticed: " + text.Event(event)})
		}
	}
	for _, start := range p.search.Result.Timeline.SchemaStarts() {
		marks = append(marks, axisMark{at: start.At, note: "first record of " + text.SchemaName(start.Schema)})
	}
	for _, found := range p.changes.Rows() {
		if found.Path == p.charted.Path {
			marks = append(marks, axisMark{at: found.At})
		}
	}
	return marks
}

// explain lists the causes of the marked range, or else those of the current change.
func (p *Timeline) explain() {
	p.explainTask.Stop()
	p.explanation = nil
	p.causes.setRows(nil)
	if !p.chart.hasMark() {
		if p.charted != nil {
			p.causes.setRows(pointersTo(p.charted.Causes))
		}
		return
	}

	view := p.chart.view()
	from, to := p.chart.selected()
	p.explainTask.Run(func(context.Context) func() {
		explanation := view.Explain(from, to)
		return func() {
			p.explanation = explanation
			if explanation != nil {
				p.causes.setRows(pointersTo(explanation.Causes))
			}
		}
	})
}

// Sync implements [Page].
func (p *Timeline) Sync(width, height int) {
	const (
		// The status line, the empty line below the chart, and the heading of the causes.
		frameHeight    = 3
		maxCauses      = 4
		maxChartHeight = 20
	)
	p.size = size{width, height}
	if p.wasRevealed != p.revealed {
		p.start(p.selection)
	}
	if p.chart == nil {
		return
	}
	if current, _ := p.changes.Current(); current != p.charted {
		p.showCurrentChange()
	}
	p.causes.Resize(maxCauses)
	p.changes.Resize(max(1, min(p.changes.Len(), height/5)))
	p.chart.resize(size{width, min(height-frameHeight-maxCauses-p.changes.Height(), maxChartHeight)})
}

// Loading implements [LoadingPage].
func (p *Timeline) Loading() bool { return !p.search.Done || p.explainTask.Busy() }

// Actions implements [Page].
func (p *Timeline) Actions() []Action {
	host := p.cluster.host
	var actions []Action
	if !p.search.Done && !p.isStopped {
		actions = append(actions, Action{Key: KeyBack, Hint: "stop", Run: p.stop})
	}
	if p.chart != nil {
		actions = append(actions, p.chartActions()...)
	}
	actions = append(actions,
		windowAction(host, p.selection, p.start),
		p.revealAction().withHint(""),
		Action{Key: KeyRefresh, Run: func() { p.start(p.selection) }},
		p.changes.copyAction("the change", p.sentence),
		p.saveAction(),
	)
	if p.causesHaveFocus {
		return append(actions, p.causes.actions()...)
	}
	return append(actions, p.changes.actions()...)
}

func (p *Timeline) chartActions() []Action {
	// Whatever changes the view or the marked range needs another explanation.
	thenExplain := func(change func()) func() {
		return func() {
			change()
			p.explain()
		}
	}
	chart := p.chart
	actions := []Action{
		{Key: KeyEnter, Hint: "these records", Run: p.openRecords},
		{Key: KeyFold, Hint: "move", Run: thenExplain(func() { chart.move(-1) })},
		{Key: KeyUnfold, Run: thenExplain(func() { chart.move(1) })},
		{Key: KeyMark, Hint: "mark", Run: thenExplain(chart.toggleMark)},
		{Key: KeyMore, Hint: "zoom", Run: thenExplain(func() { p.sayIfNot(chart.zoomIn(), "as close as it goes") })},
		{Key: KeyLess, Run: thenExplain(func() { p.sayIfNot(chart.zoomOut(), "all records are shown") })},
		{Key: KeyRaw, Hint: "measure", Run: thenExplain(func() { p.sayIfNot(chart.nextView(), "no other measure") })},
		{Key: KeyPane, Hint: "causes", Run: func() {
			p.sayIfNot(p.causes.Len() > 0, "no causes to move to")
			p.causesHaveFocus = !p.causesHaveFocus && p.causes.Len() > 0
		}},
	}
	if chart.hasMark() {
		actions = append(actions, Action{Key: KeyBack, Run: thenExplain(chart.clearMark)})
	}
	return actions
}

func (p *Timeline) sayIfNot(ok bool, why string) {
	if !ok {
		p.cluster.host.Notify(dim(why))
	}
}

// stop ends the read, and shows the changes in what it has read. With nothing read yet, it leaves the page.
func (p *Timeline) stop() {
	if p.search.Read == 0 {
		p.cluster.host.Pop()
		return
	}
	p.isStopped = true
	p.stopSearch()
}

// openRecords lists the records of the current change, or those
// under the chart's cursor once that has moved. On a cause, it lists those of its group.
func (p *Timeline) openRecords() {
	selection := p.selection
	selection.Strategy = model.Full
	where := p.chart.view().Filter
	switch {
	case p.explanation != nil:
		selection.Since, selection.Until = p.chart.selected()
		where = p.explanation.Filter
	case p.charted == nil || p.chart.hasMark() || !p.chart.cursor.Equal(p.charted.At):
		selection.Since, selection.Until = p.chart.selected()
	case !p.charted.HasMatchesAfter() && !p.causesHaveFocus:
		selection.Strategy = model.Latest
		selection.Until = p.charted.At
		where = p.charted.Filter
	default:
		selection.Since = p.charted.At
		if !p.charted.Until.IsZero() {
			selection.Until = p.charted.Until
		}
		where = p.charted.Filter
	}
	// Where no filter tells the affected records from the others, their best cause comes closest.
	lacksFilter := where == "" && p.charted != nil && p.charted.Kind != change.Volume
	wantsCause := p.causesHaveFocus || lacksFilter
	if cause, ok := p.causes.Current(); ok && wantsCause {
		where = cause.Filter()
	}
	selection.Where = filter.And(selection.Where, where)
	p.openSelection(RecordsTab, selection)
}

func (p *Timeline) saveAction() Action {
	return saveTableAction(p.cluster.host, savedTable{
		what:       "changes",
		suggestion: p.topic + ".changes.csv",
		waitFor:    p,
		failure:    func() error { return p.search.Err },
		snapshot:   p.changesTable,
	})
}

func (p *Timeline) changesTable() *table.Table {
	result := cmp.Or(p.search.Result, &change.Result{})
	changes := table.Changes(result.Changes)
	if p.isStopped || len(result.Sample.Partial) > 0 {
		changes.Notes = []string{"partial: the search did not read all that it needed"}
	}
	return changes
}

// CommandLine implements [CommandPage].
func (p *Timeline) CommandLine() ([]string, error) {
	selection := p.selection
	if selection.Offset > 0 {
		selection.Where = filter.And(selection.Where, fmt.Sprint("@offset >= ", selection.Offset))
	}
	args := selectionFlags(selection)
	if p.field != "" {
		args = slices.Insert(args, 0, p.field)
	}
	return p.topicCommand("changes", args...), nil
}

// View implements [Page].
func (p *Timeline) View() Frame {
	title := "changes"
	if p.field != "" {
		title = p.field + " over time"
	}
	frame := Frame{Title: breadcrumb(p.topic, strong(title)), Status: p.revealedLabel()}

	now := p.cluster.host.Now()
	body := widget.Lines{p.statusLine(now)}
	switch {
	case p.chart != nil:
		body = slices.Concat(body, p.chart.draw(now), widget.Lines{nil}, p.drawFindings(now), p.drawCauses())
	case p.search.Err != nil:
		body = append(body, errorNotice(p.search.Err, p.width)...)
	}
	frame.Body = body
	return frame
}

// statusLine says how much was read.
func (p *Timeline) statusLine(now time.Time) widget.Line {
	result := p.search.Result
	if !p.search.Done {
		return spinning(p.cluster.host, "read "+text.Plural(p.search.Read, "record")+"…")
	}

	showsOnlyError := p.chart == nil && p.search.Err != nil
	var state widget.Line
	switch {
	case p.isStopped:
		state = warn("stopped")
	case result == nil, showsOnlyError:
		return nil
	case p.search.Err != nil:
		state = bad(text.Cause(p.search.Err))
	case len(result.Sample.Partial) > 0:
		state = warn(result.Sample.Partial[0])
	}
	left := dotted(state, filterLabel(p.selection.Where))
	facts := mapSlice(text.ChangeCoverage(result, now), dim)
	facts[0] = dotted(left, facts[0])
	return fitFacts(p.width, facts...)
}

// sentence words a change, with its field unless that is the page's own.
func (p *Timeline) sentence(found *change.Change) string {
	sentence := text.ChangeSentence(found, p.cluster.host.Now())
	if field := text.ChangedField(found); field != p.field {
		return field + ": " + sentence
	}
	return sentence
}

// drawFindings draws the changes, or in their place how the marked range differs from the rest.
func (p *Timeline) drawFindings(now time.Time) widget.Lines {
	switch {
	case p.chart.hasMark():
		return widget.Lines{p.describeMark(now).Indent(gutter - 1)}
	case p.changes.isEmpty() && p.search.Done:
		return widget.Lines{dim(text.NoChanges(p.search.Result)).Indent(gutter - 1)}
	}

	rows, first := p.changes.Visible()
	lines := make(widget.Lines, len(rows))
	for i, found := range rows {
		sign := warn(" ! ")
		if found.IsRecovery {
			sign = good(" ✓ ")
		}
		factor := strong(text.ChangeFactor(found))
		line := spaced(sign.Then(plain(p.sentence(found))), factor)
		if line.Width() >= p.width {
			line = sign.Then(plain(text.ChangedField(found) + ": " + text.ChangeFigures(found)))
			line = spaced(line.Plus(widget.Plain, " at "+text.ChangeTime(found, now)), factor)
		}
		if p.changes.Len() > len(rows) && i == 0 {
			line = widget.Spread(line, p.changes.positionLabel(), p.width-1)
		}
		lines[i] = withCursor(line, first+i == p.changes.Cursor(), !p.causesHaveFocus, p.width)
	}
	return lines
}

func (p *Timeline) describeMark(now time.Time) widget.Line {
	from, to := p.chart.selected()
	period := accent(text.Time(from, now) + " – " + text.Time(to, now))
	e := p.explanation
	switch {
	case p.explainTask.Busy():
		return spaced(period, spinning(p.cluster.host, "comparing…"))
	case e == nil:
		return spaced(period, dim("too few records inside or outside this range"))
	}
	return spaced(period, widget.Textf(widget.Plain, "%s %s, against %s outside",
		e.Subject, text.ChangeFigure(e.Unit, e.Inside), text.ChangeFigure(e.Unit, e.Outside)))
}

func (p *Timeline) drawCauses() widget.Lines {
	showsChange := p.charted != nil && !p.chart.hasMark()
	switch {
	case !showsChange && p.explanation == nil:
		return nil
	case p.causes.isEmpty():
		return widget.Lines{dim(text.NoCauses).Indent(gutter + 1)}
	}

	const title = " What sets those records apart"
	name := func(cause *change.Cause) string { return "   " + cause.Filter() }
	nameWidth := widest(p.causes.Rows(), len(title), p.width, name)
	columns := widget.NewTable(p.tableWidth(),
		widget.Column{Title: title, Width: len(title), Max: nameWidth},
		widget.Column{Title: "AMONG THEM", Width: 10, Right: true},
		widget.Column{Title: "AMONG THE REST", Width: 14, Right: true},
	)
	lines := widget.Lines{columns.Heading().Indent(gutter)}
	for i, cause := range p.causes.Rows() {
		row := columns.Row(plain(name(cause)), plain(text.Share(cause.Share)), dim(text.Share(cause.Baseline)))
		isCurrent := p.causesHaveFocus && i == p.causes.Cursor()
		lines = append(lines, withCursor(row.Indent(gutter-1), isCurrent, focused, p.width))
	}
	return lines
}

// Close implements [Page].
func (p *Timeline) Close() {
	p.searchTask.Stop()
	p.explainTask.Stop()
}
