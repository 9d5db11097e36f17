package page

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"topiclens/kafka"
	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/profile/activity"
	"topiclens/profile/history"
	"topiclens/ui/table"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// History lists a topic's changes and saved profiles, the latest first, with the detail of the current one below.
type History struct {
	*topicContext
	size
	task *Task
	// history is nil until it has been read. It is read again when savedProfiles is behind the cluster's snapshot.
	history       *activity.TopicHistory
	savedProfiles int
	loadedAt      time.Time

	list *listView[*model.Event]
	// marked has the IDs of the profiles to compare. There are at most two.
	marked []uint64
}

func newHistory(topic *topicContext) *History {
	p := &History{topicContext: topic, task: topic.cluster.newTask()}
	p.list = newListView(topic.cluster.host, listOptions[*model.Event]{
		id: func(event *model.Event) string { return fmt.Sprint(event.Kind, event.ID) },
		searchText: func(event *model.Event) string {
			return p.timeOf(event) + " " + string(event.Kind) + " " + text.Event(event)
		},
		isMarked: p.isMarked,
	})
	p.load()
	return p
}

func (p *History) load() {
	c := p.cluster
	p.savedProfiles = c.snapshot.SavedProfiles
	p.task.Run(func(ctx context.Context) func() {
		c.monitor.Flush(ctx)
		loaded := activity.History(ctx, c.Engine, p.topic)
		return func() {
			c.Log.AddError(loaded.StoreErr, "")
			p.history = &loaded
			p.loadedAt = c.host.Now()

			wasAtTop := p.list.Cursor() == 0
			p.list.setRows(pointersTo(loaded.Events))
			if wasAtTop {
				p.list.MoveTo(0)
			}
		}
	})
}

// Sync implements [Page].
func (p *History) Sync(width, height int) {
	// The status line, the table's heading, an empty line and the rule of the detail pane.
	const frameHeight = 4
	p.size = size{width, height}
	if p.savedProfiles != p.cluster.snapshot.SavedProfiles {
		p.load()
	}
	detailHeight := min(height/3, 10)
	p.list.Resize(min(p.list.Len(), height-frameHeight-detailHeight))
}

// Loading implements [LoadingPage].
func (p *History) Loading() bool { return p.history == nil }

// timeOf writes when an event of the topic's history was observed.
func (t *topicContext) timeOf(event *model.Event) string {
	return text.TimeWithWeekday(event.At, t.cluster.host.Now())
}

func isProfile(event *model.Event) bool { return event.Profile != nil }

func (p *History) isMarked(event *model.Event) bool {
	return isProfile(event) && slices.Contains(p.marked, event.ID)
}

// toggleMark marks or unmarks a profile. A third mark replaces the first.
func (p *History) toggleMark(event *model.Event) {
	switch {
	case !isProfile(event):
		p.cluster.host.Notify(dim("only profiles can be marked, to compare two"))
	case p.isMarked(event):
		p.marked = slices.DeleteFunc(p.marked, func(id uint64) bool { return id == event.ID })
	case len(p.marked) == 2:
		p.marked = []uint64{p.marked[1], event.ID}
	default:
		p.marked = append(p.marked, event.ID)
	}
}

// profilesToCompare returns the two marked profiles, or else the marked and the current
// one, or else the current one and the one before it. older is nil if there are no two.
func (p *History) profilesToCompare() (older, newer *model.Event) {
	current, _ := p.list.Current()
	var chosen []*model.Event
	for _, event := range p.list.all {
		standsInForMark := event == current && isProfile(event) && len(p.marked) < 2
		if p.isMarked(event) || standsInForMark {
			chosen = append(chosen, event)
		}
	}

	switch {
	case len(chosen) == 2:
		return chosen[1], chosen[0]
	case len(chosen) == 1 && chosen[0] == current:
		return p.profileBefore(current), current
	default:
		return nil, nil
	}
}

// profileBefore returns the last profile that was saved before an event, or nil.
func (p *History) profileBefore(event *model.Event) *model.Event {
	earlier := p.list.all[slices.Index(p.list.all, event)+1:]
	if i := slices.IndexFunc(earlier, isProfile); i >= 0 {
		return earlier[i]
	}
	return nil
}

// Actions implements [Page].
func (p *History) Actions() []Action {
	mark := Action{Key: KeyMark, Run: p.list.onCurrent(p.toggleMark)}
	if current, ok := p.list.Current(); ok && isProfile(current) {
		mark.Hint = "mark profile"
	}
	copyChange := p.list.copyAction("the change", func(event *model.Event) string {
		zone := text.Zone(event.At, p.cluster.host.Now())
		return text.Join(" ", p.topic, p.timeOf(event), zone, text.Event(event))
	})
	return append([]Action{
		p.compareAction(),
		mark,
		copyChange.withHint("copy"),
		{Key: KeyRefresh, Run: p.load},
		saveTableAction(p.cluster.host, savedTable{
			what:       "history",
			suggestion: p.topic + ".history.csv",
			snapshot:   p.snapshotTable,
		}),
	}, p.list.actions()...)
}

func (p *History) snapshotTable() *table.Table {
	columns := []table.Column{{Name: "time", Kind: model.KindTimestamp}, {Name: "kind"}, {Name: "change"}}
	return table.Of(columns, p.list.Rows(), func(event *model.Event) table.Row {
		return table.Row{table.Time(event.At), table.Text(string(event.Kind)), table.Text(text.Event(event))}
	})
}

func (p *History) compareAction() Action {
	host := p.cluster.host
	older, newer := p.profilesToCompare()
	if older == nil {
		explain := func() { host.Notify(dim("it takes two profiles to compare; tab 2 saves one")) }
		return Action{Key: KeyEnter, Run: explain}
	}
	return Action{Key: KeyEnter, Hint: "compare", Run: func() { host.Push(newDrift(p.topicContext, older, newer)) }}
}

// View implements [Page].
func (p *History) View() Frame {
	if p.Loading() {
		return Frame{Body: loadingNotice(p.cluster.host, "reading the history…", p.width)}
	}
	if p.list.isEmpty() {
		if err := diag.First(p.history.StoreErr, p.history.ClusterErr); err != nil {
			return Frame{Body: errorNotice(err, p.width)}
		}
		return Frame{Body: notice(widget.Dim, "no history is kept of this cluster", p.width)}
	}

	status := p.list.filterLabel()
	if p.isOutOfDate() {
		status = dotted(status, warn("not up to date"))
	}
	body := append(widget.Lines{p.statusLine()}, p.drawTable()...)
	if event, ok := p.list.Current(); ok {
		body = append(body, nil)
		body = append(body, p.drawDetail(event, p.height-len(body)-1)...)
	}
	return Frame{Status: status, Body: body}
}

// statusLine says how far back the history goes. The page does not
// watch the topic, so after a while it also says how to look for new changes.
func (p *History) statusLine() widget.Line {
	const freshFor = 10 * time.Second
	events := text.Plural(len(p.list.all), "event")
	since := p.timeOf(p.list.all[len(p.list.all)-1])
	age := p.cluster.host.Now().Sub(p.loadedAt)
	if age < freshFor {
		return dim(events + " seen from this machine since " + since)
	}
	checked := dim("checked " + text.Duration(age) + " ago; ctrl+r checks again")
	return fitFacts(p.width, checked, dim(events+" since "+since))
}

// CommandLine implements [CommandPage].
func (p *History) CommandLine() ([]string, error) { return []string{"history", p.topic}, nil }

// isOutOfDate reports whether the latest changes may be missing. The history of a deleted topic is complete.
func (p *History) isOutOfDate() bool {
	clusterFailed := p.history.ClusterErr != nil && !errors.Is(p.history.ClusterErr, kafka.ErrNoTopic)
	return clusterFailed || p.history.StoreErr != nil
}

func (p *History) drawTable() widget.Lines {
	const timeWidth = 20
	now := p.cluster.host.Now()
	table := widget.NewTable(p.tableWidth(),
		widget.Column{Title: "OBSERVED (" + text.Zone(now, now) + ")", Width: timeWidth},
		widget.Column{Title: "AGO", Width: 5, Right: true, Drop: 1},
		widget.Column{Title: "KIND", Width: 13, Hidden: p.isNarrow()},
		widget.Column{Title: "WHAT", Width: min(52, p.tableWidth()-timeWidth-2), Max: p.width},
	)
	return p.list.drawTable(p.width, focused, table, func(event *model.Event) widget.Line {
		kind := dim(string(event.Kind))
		if isProfile(event) {
			kind = accent(string(event.Kind))
		}
		age := dim(text.Duration(now.Sub(event.At)))
		return table.Row(dim(p.timeOf(event)), age, kind, p.whatCell(event))
	})
}

func (p *History) whatCell(event *model.Event) widget.Line {
	what := text.Event(event)
	// Without the KIND column, a bare "3 → 6" or "#2: 900 records" would not say what it is about.
	isBareFigure := event.Old != "" || isProfile(event)
	if p.isNarrow() && isBareFigure && event.Name == "" && event.Kind != model.EventSeen {
		what = string(event.Kind) + " " + what
	}

	switch {
	case text.BreakingChange(event) != "":
		return warn("! " + what)
	case event.Kind == model.EventSeen:
		return dim(what)
	default:
		return plain(what)
	}
}

// drawDetail draws a rule, and below it at most height lines about an event.
func (p *History) drawDetail(event *model.Event, height int) widget.Lines {
	title := spaced(strong(string(event.Kind)), dim(text.Between(event, p.cluster.host.Now())))
	var lines widget.Lines
	if older := p.profileBefore(event); isProfile(event) && older != nil {
		title = spaced(title, widget.Textf(widget.Dim, "drift since #%d, %s", older.ID, p.timeOf(older)))
		drifts := history.Compare(older.Profile, event.Profile)
		table := newDriftTable(drifts, p.width)
		for _, drift := range firstN(drifts, height) {
			lines = append(lines, drawDrift(table, drift))
		}
	} else {
		lines = describeEvent(event, p.tableWidth())
	}

	if len(lines) > height && height > 0 {
		hidden := text.Count(len(lines) - (height - 1))
		lines = lines.First(height - 1)
		lines = append(lines, dim("and "+hidden+" more; `topiclens history` lists them"))
	}
	return append(widget.Lines{widget.Rule(title, p.width)}, lines.Indent(gutter)...)
}

// describeEvent words a change, or the oldest profile.
func describeEvent(event *model.Event, width int) widget.Lines {
	const (
		oldestProfile = "The oldest saved profile. Tab 2 saves another, and so does an ingest with profiling."
		firstSeen     = "Kafka does not say when a topic was created, or what changed. " +
			"The history starts here, with what topiclens has observed from this machine."
	)
	switch {
	case isProfile(event):
		return widget.Wrap(widget.Dim, oldestProfile, width)
	case event.Kind == model.EventSeen:
		return widget.Wrap(widget.Dim, firstSeen, width)
	}

	lines := widget.Wrap(widget.Plain, text.Event(event), width)
	// Each changed field says for itself what it breaks.
	if harm := text.BreakingChange(event); harm != "" && len(event.Fields) == 0 {
		lines = append(lines, widget.Wrap(widget.Warn, "! "+harm, width)...)
	}
	for _, change := range event.Fields {
		style := signStyle(change.Sign)
		if change.Breaks != "" {
			style = widget.Warn
		}
		lines = append(lines, widget.Wrap(style, text.FieldChange(change), width)...)
	}
	return lines
}

// Close implements [Page].
func (p *History) Close() { p.task.Stop() }
