package page

import (
	"fmt"
	"math"

	"topiclens/model"
	"topiclens/profile/history"
	"topiclens/ui/table"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

const (
	// noticeableDrift is the score from which a drift is more than two samples usually differ by.
	noticeableDrift = 0.05
	// largeDrift is the score from which a drift is worth a look.
	largeDrift = 0.25

	driftBarWidth = 10
)

// Drift ranks a topic's fields by how far they moved between two saved profiles.
type Drift struct {
	*topicContext
	size
	older, newer *model.Event
	list         *listView[history.Drift]
}

func driftPath(drift history.Drift) string { return drift.Path }

func newDrift(topic *topicContext, older, newer *model.Event) *Drift {
	p := &Drift{topicContext: topic, older: older, newer: newer}
	p.list = newListView(topic.cluster.host, listOptions[history.Drift]{id: driftPath, searchText: driftPath})
	p.list.setRows(history.Compare(older.Profile, newer.Profile))
	return p
}

// Sync implements [Page].
func (p *Drift) Sync(width, height int) {
	const headHeight = 4
	p.size = size{width, height}
	p.list.Resize(height - headHeight)
}

// Actions implements [Page].
func (p *Drift) Actions() []Action {
	openProfile := func(drift history.Drift) { p.cluster.host.Push(newTopicAtRow(p.cluster, p.topic, drift.Path)) }
	return append([]Action{
		{Key: KeyEnter, Hint: "profile now", Run: p.list.onCurrent(openProfile)},
		p.list.copyAction("the path", driftPath),
		saveTableAction(p.cluster.host, savedTable{
			what:       "drift",
			suggestion: p.topic + ".drift.csv",
			snapshot:   p.snapshotTable,
		}),
	}, p.list.actions()...)
}

func (p *Drift) snapshotTable() *table.Table {
	columns := []table.Column{{Name: "field"}, {Name: "drift", Kind: model.KindFloat}, {Name: "what_moved"}}
	return table.Of(columns, p.list.Rows(), func(drift history.Drift) table.Row {
		return table.Row{table.Text(drift.Path), model.Float(drift.Score), table.TextOrNull(text.Shifts(&drift))}
	})
}

// CommandLine implements [CommandPage].
func (p *Drift) CommandLine() ([]string, error) {
	return []string{"history", p.topic, "--compare", fmt.Sprintf("%d,%d", p.older.ID, p.newer.ID)}, nil
}

// View implements [Page].
func (p *Drift) View() Frame {
	describe := func(label string, event *model.Event) widget.Line {
		what := spaced(plain(p.timeOf(event)), dim(text.Event(event)))
		return dim(label).Left(6).Then(what).Indent(gutter)
	}
	body := widget.Lines{describe("from", p.older), describe("to", p.newer), nil}

	table := newDriftTable(p.list.all, p.width)
	body = append(body, p.list.drawTable(p.width, focused, table, func(drift history.Drift) widget.Line {
		return drawDrift(table, drift)
	})...)
	return Frame{Title: breadcrumb(p.topic, p.list.title("drift")), Body: body}
}

func newDriftTable(drifts []history.Drift, pageWidth int) widget.Table {
	return widget.NewTable(pageWidth-gutter,
		widget.Column{Title: "FIELD", IsName: true, Width: widest(drifts, 10, pageWidth/3, driftPath)},
		widget.Column{Title: "DRIFT", Width: 5, Right: true},
		widget.Column{Width: driftBarWidth, Drop: 1},
		widget.Column{Title: "WHAT MOVED", Width: 36, Max: pageWidth},
	)
}

func drawDrift(table widget.Table, drift history.Drift) widget.Line {
	style := widget.Plain
	if drift.Score < noticeableDrift {
		style = widget.Dim
	}
	shifts := text.Shifts(&drift)
	barStyle := widget.Accent
	if drift.Score >= largeDrift {
		barStyle = widget.Warn
		shifts = "! " + shifts
	}
	percent := int64(math.Round(100 * drift.Score))
	return table.Row(
		widget.Text(style, drift.Path),
		widget.Text(style, fmt.Sprintf("%.2f", drift.Score)),
		widget.Text(barStyle, text.Bar(percent, 100, driftBarWidth)),
		widget.Text(style, shifts),
	)
}

// Close implements [Page].
func (p *Drift) Close() {}
