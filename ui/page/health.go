package page

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/profile/audit"
	"topiclens/profile/change"
	"topiclens/profile/health"
	"topiclens/profile/inventory"
	"topiclens/profile/live"
	"topiclens/ui/findings"
	"topiclens/ui/table"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// Health lists what is wrong on the cluster, worst first, above the evidence of the current row.
type Health struct {
	size
	cluster *Cluster
	task    *Task
	checks  *live.Checks
	// wasStopped is set if the user ended the checks before they were done.
	wasStopped bool
	list       *listView[*problemRow]
	// unfolded has the IDs of the rows whose topics are listed below them.
	unfolded map[string]bool
	// hasMoved is set once the cursor has left the first row. Until then it stays on the worst problem.
	hasMoved bool
	// zone is the one that the rows were worded in.
	zone *time.Location
}

// problemRow is one problem, or several idle topics together.
type problemRow struct {
	id       string
	problems []*health.Problem
	text.ProblemWords
	// isNested is set for a topic that is listed below the row that sums it up.
	isNested bool
}

func (r *problemRow) topics() []string {
	return mapSlice(r.problems, func(problem *health.Problem) string { return problem.Topic.Name })
}

// NewHealth returns the page, and starts the checks.
func NewHealth(c *Cluster) *Health {
	p := &Health{cluster: c, task: c.newTask(), unfolded: map[string]bool{}}
	p.list = newListView(c.host, listOptions[*problemRow]{
		id: func(row *problemRow) string { return row.id },
		searchText: func(row *problemRow) string {
			kind := row.problems[0].Kind
			return fmt.Sprint(kind, " ", text.ProblemLabel(kind), " ", row.Summary, row.topics())
		},
		isMarked: func(row *problemRow) bool {
			return !slices.ContainsFunc(row.topics(), func(topic string) bool { return !c.marks.has(topic) })
		},
	})
	p.start()
	return p
}

func (p *Health) start() {
	c := p.cluster
	p.wasStopped = false
	p.show(&live.Checks{})
	options := health.Options{Kinds: model.HealthKinds, IsReplay: c.Source.IsReplay()}
	subscribe(p.task, func(ctx context.Context) *live.Latest[live.Checks] {
		return live.StartChecks(ctx, c.Scope, c.Engine, options)
	}, p.show)
}

func (p *Health) show(checks *live.Checks) {
	p.checks = checks
	p.zone = zoneOf(p.cluster.host)
	p.list.setRows(p.rows())
	if !p.hasMoved {
		p.list.MoveTo(0)
	}
	if checks.Done {
		for _, failure := range checks.Failures {
			p.cluster.Log.AddError(failure.Err, failure.Topic)
		}
	}
}

func (p *Health) stop() {
	p.task.Stop()
	p.wasStopped = true
}

// rows returns a row for each problem. Idle topics can be hundreds, so those with the same kind of readers share one.
func (p *Health) rows() []*problemRow {
	var rows []*problemRow
	var unread, read []*health.Problem
	for _, problem := range pointersTo(p.checks.Problems) {
		switch {
		case problem.Idle == nil:
			rows = append(rows, p.newRow(problem))
		case problem.Idle.Readers.Known && len(problem.Idle.Readers.Value) == 0:
			unread = append(unread, problem)
		default:
			read = append(read, problem)
		}
	}
	rows = append(rows, p.idleRows(unread, " and no known reader")...)
	return append(rows, p.idleRows(read, ", which may still be read")...)
}

func (p *Health) newRow(problem *health.Problem) *problemRow {
	words := text.Problem(problem, p.cluster.host.Now())
	id := fmt.Sprint(problem.Kind, problem.Topic.Name, problem.Records())
	switch {
	case problem.Stuck != nil:
		id += problem.Stuck.Group
	case problem.Changed != nil:
		id += problem.Changed.Path.String() + problem.Changed.Subject
	}
	return &problemRow{id: id, problems: []*health.Problem{problem}, ProblemWords: words}
}

// idleRows returns the row that sums up some idle topics and, if that is unfolded, one for each of them.
func (p *Health) idleRows(problems []*health.Problem, readers string) []*problemRow {
	each := mapSlice(problems, p.newRow)
	if len(each) <= 1 {
		return each
	}

	sum := &problemRow{id: "idle" + readers, problems: problems}
	var size inventory.SizeTotal
	for _, row := range each {
		row.isNested = true
		size.Add(row.problems[0].Topic)
		sum.Evidence = append(sum.Evidence, row.Summary)
	}
	sum.Summary = text.Join(", ", text.Plural(len(problems), "topic"), text.TotalSize(size),
		"with no write for "+text.Duration(health.DefaultIdleAfter)+readers)
	sum.Evidence = append(sum.Evidence, text.UnseenReaders)
	if !p.unfolded[sum.id] {
		return []*problemRow{sum}
	}
	return append([]*problemRow{sum}, each...)
}

// Sync implements [Page].
func (p *Health) Sync(width, height int) {
	p.size = size{width, height}
	p.cluster.monitor.SetFocus(live.Focus{})
	if zone := zoneOf(p.cluster.host); zone != p.zone {
		p.zone = zone
		p.list.setRows(p.rows())
	}
	p.hasMoved = p.hasMoved || p.list.Cursor() > 0
	p.list.Resize(min(p.list.Len(), height-1-p.minEvidenceHeight()))
}

func (p *Health) minEvidenceHeight() int { return max(6, p.height/3) }

// Loading implements [LoadingPage].
func (p *Health) Loading() bool { return !p.checks.Done && !p.wasStopped }

// Actions implements [Page].
func (p *Health) Actions() []Action {
	c := p.cluster
	enterHint := "records"
	var topics []string
	if row, ok := p.list.Current(); ok {
		topics = row.topics()
		if len(topics) > 1 {
			enterHint = "list them"
		}
	}

	saved := savedTable{what: "findings", suggestion: "health.csv", prepare: p.prepareReport, waitFor: p}
	actions := []Action{
		{Key: KeyEnter, Hint: enterHint, Run: p.list.onCurrent(p.open)},
		{Key: KeyDescribe, Hint: describeHint, Run: func() { c.editNotes(c.marks.orElse(topics...)) }},
		{Key: KeyProfile, Hint: "profile", Run: p.list.onCurrent(p.openProfile)},
		{Key: KeyTimeline, Hint: "timeline", Run: p.list.onCurrent(p.openTimeline)},
		{Key: KeyMark, Hint: "mark", Run: func() { c.marks.toggle(topics...) }},
		{Key: KeyFold, Run: p.list.onCurrent(func(row *problemRow) { p.setUnfolded(row, false) })},
		{Key: KeyUnfold, Run: p.list.onCurrent(func(row *problemRow) { p.setUnfolded(row, true) })},
		{Key: KeyRefresh, Hint: "check again", Run: p.start},
		p.list.copyAction("the finding", func(row *problemRow) string {
			return row.Summary + "\n" + strings.Join(row.Evidence, "\n")
		}),
		saveTableAction(c.host, saved).withHint("save"),
	}
	actions = append(actions, p.list.actions()...)
	if p.Loading() {
		actions = append(actions, Action{Key: KeyBack, Hint: "stop", Run: p.stop})
	}
	return actions
}

func (p *Health) setUnfolded(row *problemRow, unfolded bool) {
	p.unfolded[row.id] = unfolded
	p.list.setRows(p.rows())
}

// open shows the records behind a problem. For a stuck group, that is the one record that it is on.
func (p *Health) open(row *problemRow) {
	if len(row.problems) > 1 {
		p.setUnfolded(row, !p.unfolded[row.id])
		return
	}
	problem := row.problems[0]
	selection := problem.Records()
	topic := &Topic{topicContext: &topicContext{cluster: p.cluster, topic: problem.Topic.Name}, selection: selection}
	p.cluster.host.Push(topic)
	if problem.Stuck != nil {
		// A list is in order of time, so in a longer one another record could come first.
		records := newRecords(topic.topicContext, selection)
		records.start(selection)
		records.open()
		topic.tabs[RecordsTab] = records
	}
}

func (p *Health) openProfile(row *problemRow) {
	if len(row.problems) > 1 {
		p.cluster.host.Notify(dim("enter lists these topics; p then profiles one"))
		return
	}
	p.cluster.host.Push(NewTopic(p.cluster, row.problems[0].Topic.Name, profileTab))
}

// openTimeline charts the field that changed, or for any other problem lists the changes in its topic.
func (p *Health) openTimeline(row *problemRow) {
	if len(row.problems) > 1 {
		p.cluster.host.Notify(dim("enter lists these topics; t then charts one"))
		return
	}
	problem := row.problems[0]
	var field string
	if problem.Changed != nil {
		field = change.PathText(problem.Changed.Path)
	}
	p.cluster.host.Push(NewTimeline(p.cluster, problem.Topic.Name, field))
}

// prepareReport returns the report of the command findings, for the problems that pass the filter.
func (p *Health) prepareReport() makeTable {
	checks := p.checks.Report
	checks.Problems = nil
	topics := map[string]model.Topic{}
	for _, status := range p.cluster.snapshot.Topics {
		topics[status.Topic.Name] = status.Topic
	}
	hasProblem := map[string]bool{}
	for _, row := range p.list.Rows() {
		if row.isNested {
			continue
		}
		for _, problem := range row.problems {
			checks.Problems = append(checks.Problems, *problem)
			topics[problem.Topic.Name] = *problem.Topic
			hasProblem[problem.Topic.Name] = true
		}
	}

	opened := p.cluster.Session
	now := p.cluster.host.Now().UTC()
	isComplete := p.isComplete()
	return func(ctx context.Context) *table.Table {
		var report diag.Report
		// This fails only if the context ends, and saving is never cancelled.
		audited, _ := audit.Unread(ctx, opened.Engine, slices.Collect(maps.Values(topics)), hasProblem)
		result := findings.Describe(ctx, opened, audited, &report)
		result.Findings = nil
		findings.AddProblems(&result, &checks, now, &report)
		if !isComplete {
			result.Partial = append(result.Partial, "not every check was made")
		}
		return findings.Table(&result)
	}
}

func (p *Health) isComplete() bool {
	return p.checks.Done && p.checks.Err == nil && len(p.checks.Failures) == 0
}

// CommandLine implements [CommandPage].
func (p *Health) CommandLine() ([]string, error) {
	kinds := mapSlice(model.HealthKinds, func(kind model.FindingKind) string { return string(kind) })
	return []string{"findings", "--kind", strings.Join(kinds, ",")}, nil
}

// View implements [Page].
func (p *Health) View() Frame {
	title := spaced(strong("health"), p.list.filterLabel())
	if !p.isNarrow() {
		title = spaced(title, dimFacts(clusterFacts(p.cluster)...))
	}
	status := warn(text.ProblemCounts(&p.checks.Report))
	if p.checks.Count(health.Broken) > 0 {
		status = bad(text.ProblemCounts(&p.checks.Report))
	}
	return Frame{Title: title, Status: status, Body: append(widget.Lines{p.coverageLine()}, p.body()...)}
}

// coverageLine says how much was read, and which checks are running or have failed.
func (p *Health) coverageLine() widget.Line {
	checks := p.checks
	var read int64
	for _, records := range checks.Read {
		read += records
	}
	searched := fmt.Sprintf("searched %s of %s", text.Count(checks.Searched), text.Plural(checks.Topics, "topic"))
	if !p.isNarrow() {
		searched += " for changes"
	}

	var right widget.Line
	switch {
	case p.wasStopped:
		right = warn("stopped while " + text.Checking(&checks.Report))
	case !checks.Done:
		right = spinning(p.cluster.host, text.Checking(&checks.Report))
	case len(checks.Failures) > 0:
		right = warn("partial: " + text.Plural(len(checks.Failures), "check") + " failed; see :log")
	case checks.Err == nil:
		right = dim("done")
	}
	room := p.tableWidth() - right.Width() - columnGap
	left := fitFacts(room, dim(searched), dim("read "+text.Plural(read, "record")))
	return widget.Spread(left.Indent(gutter), right, p.width)
}

func (p *Health) body() widget.Lines {
	switch {
	case p.checks.Err != nil:
		return errorNotice(p.checks.Err, p.width)
	case !p.list.isEmpty():
		return append(p.list.drawRows(p.width, focused, p.drawRow), p.drawEvidence()...)
	case p.isComplete():
		return notice(widget.Good, "nothing found: no stuck group, lost replica, open transaction, change, "+
			"hot partition or idle topic", p.width)
	case len(p.checks.Failures) > 0:
		return errorNotice(p.checks.Failures[0].Err, p.width)
	default:
		return notice(widget.Dim, "nothing found so far", p.width)
	}
}

func (p *Health) drawRow(row *problemRow) widget.Line {
	const labelWidth = 11
	if row.isNested {
		return plain(row.Summary).Indent(labelWidth + 2)
	}
	problem := row.problems[0]
	style := widget.Warn
	if problem.Severity == health.Broken {
		style = widget.Bad
	}
	label := widget.Text(style, text.SeverityGlyph(problem.Severity)+" "+text.ProblemLabel(problem.Kind))
	return label.Left(labelWidth).Then(plain(row.Summary))
}

// drawEvidence draws the current row in full, with the facts that it rests on.
func (p *Health) drawEvidence() widget.Lines {
	row, ok := p.list.Current()
	if !ok {
		return nil
	}
	room := p.height - 1 - p.list.Height()
	width := p.width - gutter
	lines := widget.Wrap(widget.Strong, row.Summary, width)
	for _, fact := range firstN(row.Evidence, room) {
		lines = append(lines, widget.Wrap(widget.Plain, fact, width)...)
	}
	return append(widget.Lines{widget.Rule(dim("evidence"), p.width)}, lines.Indent(gutter)...).First(room)
}

// Close implements [Page].
func (p *Health) Close() { p.task.Stop() }
