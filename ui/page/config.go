package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"topiclens/model"
	"topiclens/profile"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// Config shows what a topic is, its partitions, and its settings with the overrides first.
type Config struct {
	sheet
	*visit
	shown *profile.Entry
}

func newConfig(v *visit) *Config { return &Config{sheet: newSheet(v.cluster.host), visit: v} }

// Sync implements [Page].
func (p *Config) Sync(width, height int) {
	e := p.cluster.overview.Find(p.topic)
	if resized := p.resize(width, height); e != nil && (resized || e != p.shown) {
		p.shown = e
		p.setLines(slices.Concat(p.about(e), p.partitions(&e.Topic), p.settings(&e.Topic)))
	}
}

func (p *Config) about(e *profile.Entry) []widget.Line {
	t := &e.Topic
	lines := when(e.Description() == "", nil, widget.Wrapped(widget.Plain, e.Description(), p.width))
	return append(lines, widget.Text(widget.Plain, "  ").Then(dimFacts(
		text.Plural(len(t.Partitions), "partition"), fmt.Sprint("replication ", t.ReplicationFactor()), text.Retention(t),
		when(t.Spans.Known, text.Records(e.Dataset)+" records", ""), when(t.Size.Known, text.Size(t.Size.Value), ""))))
}

func (p *Config) partitions(t *model.Topic) []widget.Line {
	spans, largest, digits := map[int32]model.Span{}, int64(0), 5
	for _, span := range t.Spans.Value {
		spans[span.Partition], largest, digits = span, max(largest, span.Len()), max(digits, len(text.Offset(span.End)))
	}
	table := widget.NewTable(p.width-2,
		widget.Column{Title: "PARTITION", Width: 9, Right: true}, widget.Column{Title: "LEADER", Width: 6, Right: true},
		widget.Column{Title: "REPLICAS", Width: max(8, 3*t.ReplicationFactor()), Drop: 2},
		widget.Column{Title: "FIRST", Width: digits, Right: true, Drop: 3}, widget.Column{Title: "END", Width: digits, Right: true},
		widget.Column{Title: "OFFSETS", Width: max(7, len(text.Count(largest))), Right: true}, widget.Column{Width: 12, Drop: 1}, widget.Column{Width: 3, Max: p.width})
	lines := []widget.Line{nil, widget.Text(widget.Plain, "  ").Then(table.Heading("", false))}
	for _, partition := range t.Partitions {
		span, known := spans[partition.ID]
		figure := func(s string) widget.Line {
			return when(known && span.Err == nil, widget.Text(widget.Plain, s), unknown(cmp.Or(span.Err, t.Spans.Err)))
		}
		trouble := text.Cause(span.Err)
		if behind := len(partition.Replicas) - len(partition.InSync); partition.Leader < 0 {
			trouble = "no leader"
		} else if behind > 0 {
			trouble = text.Plural(behind, "replica") + " out of sync"
		}
		lines = append(lines, widget.Text(widget.Plain, "  ").Then(table.Row(
			widget.Textf(widget.Plain, "%d", partition.ID), widget.Text(widget.Plain, text.Offset(int64(partition.Leader))),
			widget.Text(widget.Dim, strings.Trim(fmt.Sprint(partition.Replicas), "[]")),
			figure(text.Offset(span.Start)), figure(text.Offset(span.End)), figure(text.Count(span.Len())),
			widget.Text(widget.Accent, text.Bar(span.Len(), largest, 12)), widget.Text(widget.Warn, when(trouble == "", "", "! "+trouble)))))
	}
	return lines
}

func (p *Config) settings(t *model.Topic) []widget.Line {
	if t.Configs.Err != nil {
		return failure(t.Configs.Err, p.width)
	} else if !t.Configs.Known {
		return notice(widget.Dim, "reading the settings…", p.width)
	}
	configs := text.OverridesFirst(t.Configs.Value)
	name := widest(configs, 10, p.width/2, func(c model.Config) string { return c.Name }) + 4
	lines := []widget.Line{nil, widget.Text(widget.Dim, "  SETTING").Left(name).Plus(widget.Dim, "VALUE")}
	for _, c := range configs {
		lines = append(lines, widget.Text(when(c.Override, widget.Strong, widget.Plain), "  "+c.Name).Left(name).Then(widget.Join("  ",
			widget.Text(when(c.Override, widget.Accent, widget.Plain), c.Value), dimFacts(text.Setting(c), when(c.Override, "override", "")))))
	}
	return lines
}

// View implements [Page].
func (p *Config) View() Frame {
	if p.shown == nil {
		return Frame{Body: notice(widget.Dim, when(p.cluster.overview.Listed, "the cluster has no such topic", "listing topics…"), p.width)}
	}
	return Frame{Status: p.list.filterLine(), Body: p.body()}
}
