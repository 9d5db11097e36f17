package page

import (
	"fmt"
	"slices"

	"topiclens/model"
	"topiclens/profile/history"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// From these scores on, a drift is more than samples usually differ by, and is worth a look.
const noticeableDrift, largeDrift = 0.05, 0.25

// Drift ranks a topic's fields by how far they moved between two saved profiles.
type Drift struct {
	*visit
	size
	older, newer *model.Event
	list         *browser[history.Drift]
}

func newDrift(v *visit, older, newer *model.Event) *Drift {
	path := func(d history.Drift) string { return d.Path }
	p := &Drift{visit: v, older: older, newer: newer, list: newBrowser(v.cluster.host, path, path)}
	p.list.set(history.Compare(older.Profile, newer.Profile))
	return p
}

// Sync implements [Page].
func (p *Drift) Sync(width, height int) {
	p.size = size{width, height}
	p.list.Resize(height - 4)
}

// Actions implements [Page].
func (p *Drift) Actions() []Action {
	c := p.cluster
	return slices.Concat([]Action{
		{KeyEnter, "profile now", p.list.on(func(d history.Drift) { c.host.Push(topicAtField(c, p.topic, d.Path)) })},
		{KeyCopy, "", p.list.on(func(d history.Drift) { c.host.Copy("the path", d.Path) })},
	}, p.list.actions())
}

// View implements [Page].
func (p *Drift) View() Frame {
	side := func(label string, e *model.Event) widget.Line {
		return indented(widget.Text(widget.Dim, label).Plus(widget.Plain, text.Day(e.At)+"  ").Plus(widget.Dim, text.Event(e)))
	}
	table := driftTable(p.list.all, p.width)
	return Frame{
		Title: widget.Text(widget.Strong, p.topic).Plus(widget.Dim, " › ").Then(p.list.title("drift")),
		Body: append([]widget.Line{side("from  ", p.older), side("to    ", p.newer), nil},
			p.list.draw(p.width, table, nil, func(d history.Drift) widget.Line { return driftRow(table, &d) })...),
	}
}

func driftTable(drifts []history.Drift, width int) widget.Table {
	return widget.NewTable(width-gutter,
		widget.Column{Title: "FIELD", Width: widest(drifts, 10, width/3, func(d history.Drift) string { return d.Path })},
		widget.Column{Title: "DRIFT", Width: 5, Right: true}, widget.Column{Width: 10, Drop: 1}, widget.Column{Title: "WHAT MOVED", Width: 36, Max: width})
}

func driftRow(table widget.Table, d *history.Drift) widget.Line {
	style := when(d.Score < noticeableDrift, widget.Dim, widget.Plain)
	return table.Row(widget.Text(style, d.Path), widget.Text(style, fmt.Sprintf("%.2f", d.Score)),
		widget.Text(when(d.Score < largeDrift, widget.Accent, widget.Warn), text.Bar(int64(100*d.Score+0.5), 100, 10)), widget.Text(style, text.Shifts(d)))
}

// Close implements [Page].
func (p *Drift) Close() {}
