package page

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/profile/live"
	"topiclens/profile/trace"
	"topiclens/ui/table"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

const (
	// maxTraceHits is how many hits end a trace on screen.
	maxTraceHits = 10_000
	// traceBudgetGrowth is how many times as much a trace may fetch each time that the user asks for more.
	traceBudgetGrowth = 10
)

// traceReaches are how far before and after its record a trace looks, at first
// and then each time that it is widened. After the last, it looks at all times.
var traceReaches = []time.Duration{time.Hour, 24 * time.Hour}

// Trace lists the records of all topics that hold one value, in order of time.
type Trace struct {
	size
	cluster *Cluster
	value   *trace.Value
	// origin and originTime are of the record that the value was taken from. They are zero for a value that was typed.
	origin     string
	originTime time.Time
	// reaches are those of traceReaches that are left, with the current one first.
	reaches  []time.Duration
	maxBytes int64

	task *Task
	// snapshot is the last one that came, which stays if the user has stopped the search.
	snapshot   *live.Trace
	wasStopped bool

	list *listView[*hitRow]
	// gaps has a line for each reason why topics were not searched whole.
	gaps []string
	// These are the widths of the widest topic and position so far.
	topicWidth    int
	positionWidth int
}

// hitRow is a hit, with how long after the one before it came.
type hitRow struct {
	trace.Hit
	after string
}

func (r *hitRow) id() string { return r.Topic + " " + r.Position.String() }

func (r *hitRow) paths() string { return strings.Join(r.PathNames(), ", ") }

// NewTrace returns the page that searches the whole retention for a value.
func NewTrace(c *Cluster, value *trace.Value) *Trace { return newTrace(c, value, "", time.Time{}) }

// newTrace returns the page for a value that was seen in a topic. It starts near originTime, unless that is zero.
func newTrace(c *Cluster, value *trace.Value, origin string, originTime time.Time) *Trace {
	p := &Trace{
		cluster:    c,
		value:      value,
		origin:     origin,
		originTime: originTime,
		maxBytes:   trace.DefaultMaxBytes,
		task:       c.newTask(),
	}
	if !originTime.IsZero() {
		p.reaches = traceReaches
	}
	p.list = newListView(c.host, listOptions[*hitRow]{
		id:         (*hitRow).id,
		searchText: func(row *hitRow) string { return row.id() + " " + row.paths() },
	})
	p.start()
	return p
}

// traceAction returns the key that traces the value under the cursor, in the grid or in an open record.
func (t *topicContext) traceAction(currentCell func() recordCell) Action {
	host := t.cluster.host
	return Action{Key: KeyTrace, Hint: "trace", Run: func() {
		cell := currentCell()
		value, err := cell.valueToTrace()
		if err != nil {
			host.Notify(warn(text.Cause(err)))
			return
		}
		var originTime time.Time
		if hasTimestamp := cell.record.Time().UnixMilli() >= 0; hasTimestamp {
			originTime = cell.record.Time()
		}
		host.Push(newTrace(t.cluster, value, t.topic, originTime))
	}}
}

// valueToTrace returns the cell's value, or an error that tells the user why it cannot be traced.
func (c recordCell) valueToTrace() (*trace.Value, error) {
	scalar, err := c.value()
	switch {
	case err != nil:
		return nil, err
	case c.path.Root == partitionPath.Root, c.path.Root == timePath.Root:
		return nil, errors.New("move to a field with →, and * traces its value")
	case scalar.Kind == model.KindNull:
		return nil, errors.New("null cannot be traced")
	}
	if guess := c.nodes[0].Guess; guess != nil && scalar.Kind.IsTemporal() {
		scalar = guess.Written // Another topic may hold the same number with no guess.
	}
	return trace.ParseValue(scalar.String())
}

// window returns the times that are searched.
func (p *Trace) window() model.Selection {
	if len(p.reaches) == 0 {
		return model.Selection{}
	}
	return model.Selection{Since: p.originTime.Add(-p.reaches[0]), Until: p.originTime.Add(p.reaches[0])}
}

func (p *Trace) start() {
	c := p.cluster
	window := p.window()
	request := live.TraceRequest{Origin: p.origin, Lineage: c.Lineage, Request: trace.Request{
		Value:    p.value,
		Since:    window.Since,
		Until:    window.Until,
		MaxBytes: p.maxBytes,
		MaxHits:  maxTraceHits,
	}}
	p.wasStopped = false
	p.show(&live.Trace{})
	subscribe(p.task, func(ctx context.Context) *live.Latest[live.Trace] {
		return live.StartTrace(ctx, c.Scope, c.Engine, request)
	}, p.show)
}

func (p *Trace) show(snapshot *live.Trace) {
	const maxWidth = 60
	p.snapshot = snapshot
	p.gaps = text.TraceGapLines(snapshot.Topics)

	rows := make([]*hitRow, len(snapshot.Hits))
	for i, hit := range snapshot.Hits {
		rows[i] = &hitRow{Hit: hit, after: text.HopTime(snapshot.Hits, i)}
	}
	topic := func(row *hitRow) string { return row.Topic }
	position := func(row *hitRow) string { return row.Position.String() }
	p.topicWidth = widest(rows, max(len("TOPIC"), p.topicWidth), maxWidth, topic)
	p.positionWidth = widest(rows, max(len("P:OFF"), p.positionWidth), maxWidth, position)

	// While hits come in, a cursor that was not moved stays at the top and does not follow its row.
	wasAtTop := p.list.Cursor() == 0
	p.list.setRows(rows)
	if wasAtTop {
		p.list.MoveTo(0)
	}
}

// stop ends the search, and keeps what it has found.
func (p *Trace) stop() {
	p.task.Stop()
	p.wasStopped = true
	stopped := *p.snapshot
	stopped.Topics = slices.Clone(stopped.Topics)
	for i := range stopped.Topics {
		if topic := &stopped.Topics[i]; !topic.Done {
			topic.Unread = append(slices.Clone(topic.Unread), "stopped with esc")
		}
	}
	p.show(&stopped)
}

// Sync implements [Page].
func (p *Trace) Sync(width, height int) {
	// The status line and the table's heading.
	const headHeight = 2
	p.size = size{width, height}
	p.list.Resize(height - headHeight - len(p.drawGaps()))
}

// Loading implements [LoadingPage].
func (p *Trace) Loading() bool { return !p.snapshot.Done && !p.wasStopped }

// Actions implements [Page].
func (p *Trace) Actions() []Action {
	host := p.cluster.host
	actions := []Action{{Key: KeyEnter, Hint: "open", Run: p.list.onCurrent(p.open)}}
	if p.Loading() && p.list.filter == "" {
		actions = append(actions, Action{Key: KeyBack, Hint: "stop", Run: p.stop})
	}
	actions = append(actions, p.widenAction())
	if len(p.gaps) > 0 {
		actions = append(actions, Action{Key: KeyPane, Hint: "not searched", Run: func() {
			host.Push(newPager(host, "not searched whole", "not-searched.txt", strings.Join(p.gaps, "\n\n")))
		}})
	}
	save := saveTableAction(host, savedTable{
		what:       "hits",
		suggestion: "trace.csv",
		snapshot:   p.hitsTable,
		waitFor:    p,
		failure:    func() error { return p.snapshot.Err },
	})
	actions = append(actions,
		save.withHint("save"),
		Action{Key: KeyRefresh, Run: p.start},
		p.list.copyAction("the topic and the position", (*hitRow).id),
	)
	return append(actions, p.list.actions()...)
}

func (p *Trace) hitsTable() *table.Table {
	hits := table.Hits(mapSlice(p.list.Rows(), func(row *hitRow) trace.Hit { return row.Hit }))
	if len(p.gaps) > 0 {
		hits.Notes = []string{"partial: not every topic was searched whole"}
	}
	return hits
}

// widenAction returns the key that searches more: more bytes if those ran out, and else more time.
func (p *Trace) widenAction() Action {
	switch {
	case p.snapshot.BudgetSpent && !p.snapshot.WindowsFitBudget:
		more := p.maxBytes * traceBudgetGrowth
		return Action{Key: KeyWindow, Hint: "read up to " + text.Transferred(more), Run: func() {
			p.maxBytes = more
			p.start()
		}}
	case len(p.reaches) > 0:
		return Action{Key: KeyWindow, Hint: "widen the time", Run: func() {
			p.reaches = p.reaches[1:]
			p.start()
		}}
	default:
		return Action{Key: KeyWindow, Run: func() { p.cluster.host.Notify(dim("this is the whole retention already")) }}
	}
}

// open shows a hit's record. From there, the user can step to the hits before and after it.
func (p *Trace) open(row *hitRow) {
	host := p.cluster.host
	record := newRecordAt(p.cluster, row.Topic, row.Position)
	record.step = func(direction int) {
		// More hits may have come, and moved the cursor, since the record was opened.
		rows := p.list.Rows()
		next := slices.IndexFunc(rows, func(other *hitRow) bool { return other.id() == row.id() }) + direction
		if next < 0 || next >= len(rows) {
			host.Notify(dim("there is no further hit"))
			return
		}
		p.list.MoveTo(next)
		host.Pop()
		p.open(rows[next])
	}
	host.Push(record)
}

// CommandLine implements [CommandPage].
func (p *Trace) CommandLine() ([]string, error) {
	if strings.HasPrefix(p.value.String(), "-") {
		return nil, errors.New("a value that starts with - goes last: topiclens trace -- VALUE")
	}
	args := append([]string{"trace", p.value.String()}, selectionFlags(p.window())...)
	if p.maxBytes != trace.DefaultMaxBytes {
		args = append(args, "--max-bytes", fmt.Sprint(p.maxBytes))
	}
	return args, nil
}

// View implements [Page].
func (p *Trace) View() Frame {
	title := spaced(strong("trace "+text.Fit(p.value.String(), p.width/2)), p.list.filterLabel())
	body := widget.Lines{p.statusLine()}
	switch {
	case p.snapshot.Err != nil:
		body = append(body, errorNotice(p.snapshot.Err, p.width)...)
	case !p.list.isEmpty():
		body = append(body, p.drawTable()...)
	case !p.Loading():
		body = append(body, notice(widget.Dim, p.whyEmpty(), p.width)...)
	}
	if gaps := p.drawGaps(); gaps != nil {
		body = append(body.Fill(p.height-len(gaps)), gaps...)
	}
	return Frame{Title: title, Status: dim(p.windowLabel()), Body: body}
}

// windowLabel says which times are searched: "±1h of 03:49:11".
func (p *Trace) windowLabel() string {
	if len(p.reaches) == 0 {
		return "whole retention"
	}
	return "±" + text.Duration(p.reaches[0]) + " of " + text.Time(p.originTime, p.cluster.host.Now())
}

// statusLine says what was found, and how much was read for it.
func (p *Trace) statusLine() widget.Line {
	result := &p.snapshot.Result
	found := text.TraceFound(result)
	if p.Loading() {
		found += " so far"
	}
	searched := dim(text.TraceSearched(result))
	switch {
	case p.snapshot.Err != nil:
		return nil
	case p.Loading() && len(result.Topics) == 0:
		return spinning(p.cluster.host, "listing the topics…")
	case p.Loading():
		searched = spinning(p.cluster.host, text.TraceSearched(result))
	case p.wasStopped:
		searched = warn("stopped; " + text.TraceSearched(result))
	case len(p.gaps) > 0:
		searched = warn(text.TraceSearched(result))
	}
	return dotted(plain(found), searched, dim(text.Transferred(result.FetchedBytes)))
}

func (p *Trace) whyEmpty() string {
	if p.wasStopped {
		return "nothing was found before the search was stopped; ctrl+r starts it again"
	}
	return "no field, key or header that was searched is this value; it must match whole, and in the same letter case"
}

// drawGaps draws the reasons why topics were not searched whole, in at most a third of the page.
func (p *Trace) drawGaps() widget.Lines {
	if len(p.gaps) == 0 {
		return nil
	}
	var lines widget.Lines
	for _, gap := range firstN(p.gaps, p.height) {
		lines = append(lines, paragraph(widget.Warn, gap, p.width)...)
	}
	if room := max(2, p.height/3); len(lines) > room {
		lines = append(lines.First(room-1), dim("  and more; tab shows all"))
	}
	return append(widget.Lines{widget.Rule(warn("not searched whole"), p.width)}, lines...)
}

func (p *Trace) drawTable() widget.Lines {
	const afterWidth, minPathsWidth = 7, 16
	zone := zoneOf(p.cluster.host)
	layout := p.timeLayout()
	topicRoom := p.tableWidth() - len(layout) - afterWidth - p.positionWidth - minPathsWidth - 8
	columns := widget.NewTable(p.tableWidth(),
		widget.Column{Title: "TIME", Width: len(layout)},
		widget.Column{Title: "AFTER", Width: afterWidth},
		widget.Column{Title: "TOPIC", IsName: true, Width: min(p.topicWidth, max(topicRoom, minPathsWidth))},
		widget.Column{Title: "P:OFF", Width: p.positionWidth, Drop: 1},
		widget.Column{Title: "FOUND IN", Width: minPathsWidth, Max: p.width},
	)
	return p.list.drawTable(p.width, focused, columns, func(row *hitRow) widget.Line {
		when := dim("-")
		if at := row.Time(); !at.IsZero() {
			when = dim(at.In(zone).Format(layout))
		}
		return columns.Row(when, accent(row.after), plain(row.Topic), dim(row.Position.String()), plain(row.paths()))
	})
}

// timeLayout leaves the date out if all hits are of the last day.
// A narrow page has no room for both the date and the milliseconds.
func (p *Trace) timeLayout() string {
	hits := p.snapshot.Hits
	now := p.cluster.host.Now()
	isRecent := now.Sub(hits[0].Time()) < 24*time.Hour && hits[len(hits)-1].Time().Sub(now) < time.Hour
	switch {
	case isRecent:
		return "15:04:05.000"
	case p.isNarrow():
		return "01-02 15:04:05"
	default:
		return text.HitTimeLayout
	}
}

// Close implements [Page].
func (p *Trace) Close() { p.task.Stop() }
