package page

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"topiclens/model"
	"topiclens/profile/lineage"
	"topiclens/ui/table"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// Lineage draws a topic, a job or a table, with what flows into it above and what it flows into below.
type Lineage struct {
	size
	cluster *Cluster
	root    model.Vertex
	task    *Task
	// graph is nil until it has been read. It stays if a later read fails with err.
	graph *lineage.Graph
	err   error

	list      *listView[text.LineageRow]
	nameWidth int
	// rootIndex is the row of the root. The cursor starts there, once the page has rows and a size.
	rootIndex      int
	isCursorPlaced bool
}

func isRootRow(row text.LineageRow) bool { return row.Toward == nil }

// newLineage returns the page of a vertex. It reads the graph if that is nil.
func newLineage(c *Cluster, root model.Vertex, graph *lineage.Graph) *Lineage {
	p := &Lineage{cluster: c, root: root, task: c.newTask()}
	p.list = newListView(c.host, listOptions[text.LineageRow]{
		id:         func(row text.LineageRow) string { return fmt.Sprint(row.Upstream, row.Stem, row.Vertex) },
		searchText: func(row text.LineageRow) string { return row.Label() + " " + text.VertexType(row.Branch) },
		isMarked:   isRootRow,
	})
	if graph == nil {
		p.load()
	} else {
		p.show(graph)
	}
	return p
}

// load reads the graph, and keeps trying while that fails.
func (p *Lineage) load() {
	p.task.Run(func(ctx context.Context) func() {
		graph, err := p.cluster.Lineage(ctx)
		return func() {
			p.err = err
			if err != nil {
				p.task.After(retryDelay, p.load)
				return
			}
			p.cluster.Log.Merge(slices.Concat(graph.Failures, graph.Warnings))
			p.show(graph)
		}
	})
}

func (p *Lineage) show(graph *lineage.Graph) {
	upstream := graph.FoldInternalTopics(graph.Upstream(p.root, 0))
	downstream := graph.FoldInternalTopics(graph.Downstream(p.root, "", 0))
	rows, rootIndex := text.LineageRows(upstream, downstream)
	p.graph = graph
	p.rootIndex = rootIndex
	p.nameWidth = widest(rows, 12, 100, func(row text.LineageRow) string { return row.Stem + row.Name() })
	p.list.setRows(rows)
}

// Sync implements [Page].
func (p *Lineage) Sync(width, height int) {
	// The status line, the table's heading, an empty line, and the least that the detail pane needs.
	const reservedHeight = 10
	p.size = size{width, height}
	room := max(height/2, height-reservedHeight-len(p.banner()))
	p.list.Resize(min(len(p.list.all), room))

	if p.graph != nil && !p.isCursorPlaced {
		p.isCursorPlaced = true
		// Going past the root first scrolls it to the middle, so that both sides show.
		p.list.MoveTo(p.rootIndex + p.list.Height()/2)
		p.list.MoveTo(p.rootIndex)
	}
}

// Loading implements [LoadingPage].
func (p *Lineage) Loading() bool { return p.graph == nil && p.err == nil }

// Actions implements [Page].
func (p *Lineage) Actions() []Action {
	actions := []Action{{Key: KeyRefresh, Run: p.load}}
	if p.graph == nil {
		return actions
	}
	actions = append(actions,
		Action{Key: KeyEnter, Hint: "walk on", Run: p.list.onCurrent(p.open)},
		saveTableAction(p.cluster.host, savedTable{
			what:       "lineage",
			suggestion: p.root.Name + ".lineage.csv",
			snapshot:   p.snapshotTable,
		}),
		p.list.copyAction("the name", func(row text.LineageRow) string { return row.Label() }),
	)
	return append(actions, p.list.actions()...)
}

// snapshotTable returns a row for each edge on the page.
func (p *Lineage) snapshotTable() *table.Table {
	columns := []table.Column{{Name: "from"}, {Name: "to"}, {Name: "side"}, {Name: "evidence"}}
	edges := slices.DeleteFunc(slices.Clone(p.list.Rows()), isRootRow)
	result := table.Of(columns, edges, func(row text.LineageRow) table.Row {
		from, to := edgeEnds(row)
		side := "downstream"
		if row.Upstream {
			side = "upstream"
		}
		evidence := strings.Join(row.Evidence, ", ")
		return table.Row{table.Text(from), table.Text(to), table.Text(side), table.TextOrNull(evidence)}
	})
	if p.isPartial() {
		result.Notes = []string{"partial: not every source of lineage was read"}
	}
	return result
}

// CommandLine implements [CommandPage].
func (p *Lineage) CommandLine() ([]string, error) {
	if p.root.Kind != model.VertexTopic {
		return nil, errors.New("the command lineage starts at a topic; open one of those on this page")
	}
	return []string{"lineage", p.root.Name}, nil
}

// open makes a row the root of a new page. A topic of the cluster gets all of its tabs.
func (p *Lineage) open(row text.LineageRow) {
	c := p.cluster
	if row.Vertex == p.root {
		c.host.Notify(dim("this is where the page stands; move to another row first"))
		return
	}
	page := newLineage(c, row.Vertex, p.graph)
	if row.Kind != model.VertexTopic || !p.graph.HasTopic(row.Vertex.Name) {
		c.host.Push(page)
		return
	}
	topic := NewTopic(c, row.Vertex.Name, lineageTab)
	topic.tabs[lineageTab] = page
	c.host.Push(topic)
}

func (p *Lineage) isPartial() bool { return p.graph != nil && len(p.graph.Failures) > 0 }

// banner returns a line that says what the drawing lacks, or none.
func (p *Lineage) banner() widget.Lines {
	switch {
	case p.err != nil:
		return widget.Lines{bad(" ✗ not refreshed: " + text.Cause(p.err))}
	case p.isPartial():
		return widget.Lines{warn(" ! " + text.Cause(p.graph.Failures[0].Err))}
	default:
		return nil
	}
}

// View implements [Page].
func (p *Lineage) View() Frame {
	status := p.list.filterLabel()
	if p.list.Len() > p.list.Height() {
		status = dotted(status, p.list.positionLabel())
	}
	if p.isPartial() {
		status = dotted(status, warn("partial"))
	}
	return Frame{Title: p.list.title("lineage of " + p.root.Label()), Status: status, Body: p.body()}
}

func (p *Lineage) body() widget.Lines {
	switch {
	case p.Loading():
		return loadingNotice(p.cluster.host, "reading lineage…", p.width)
	case p.graph == nil:
		return errorNotice(p.err, p.width)
	case len(p.list.all) == 1:
		message := "nothing is known to write or read " + p.root.Label() +
			"; a recipe's lineage block adds Kafka Connect, OpenLineage events and declared jobs"
		return slices.Concat(p.banner(), notice(widget.Dim, message, p.width))
	}
	lines := slices.Concat(widget.Lines{p.statusLine()}, p.banner(), p.drawTree(), widget.Lines{nil})
	if row, ok := p.list.Current(); ok {
		lines = append(lines, p.drawDetail(row, p.height-len(lines))...)
	}
	return lines
}

// statusLine counts the topics, jobs and tables on each side of the root.
func (p *Lineage) statusLine() widget.Line {
	downstream := len(p.list.all) - p.rootIndex - 1
	return dimFacts(text.Count(p.rootIndex)+" upstream", text.Count(downstream)+" downstream")
}

func (p *Lineage) drawTree() widget.Lines {
	kindOf := func(row text.LineageRow) string { return text.VertexType(row.Branch) }
	table := widget.NewTable(p.tableWidth(),
		widget.Column{Title: "FLOWS DOWN", IsName: true, Width: min(p.nameWidth, p.tableWidth()), Max: p.nameWidth},
		widget.Column{Title: "KIND", Width: widest(p.list.all, 4, 26, kindOf), Drop: 1},
		widget.Column{Title: "EVIDENCE", Width: 16, Max: p.width, Drop: 2},
	)
	return p.list.drawTable(p.width, focused, table, func(row text.LineageRow) widget.Line {
		name := plain(row.Name())
		switch {
		case isRootRow(row):
			name = strong(row.Name())
		case row.Job != nil:
			name = accent(row.Name())
		}
		// The lines of the tree would lead nowhere between the rows that a filter leaves.
		if p.list.filter == "" {
			name = dim(row.Stem).Then(name)
		}
		return table.Row(name, dim(kindOf(row)), dim(strings.Join(row.Evidence, ", ")))
	})
}

// drawDetail describes a row's edge, and the job at one end of it.
func (p *Lineage) drawDetail(row text.LineageRow, height int) widget.Lines {
	var facts lineageFacts
	job := row.Job
	switch {
	case !isRootRow(row):
		from, to := edgeEnds(row)
		facts.add("edge", from+" → "+to)
		facts.add("evidence", strings.Join(row.Evidence, ", "))
		if job == nil {
			job = row.Toward.Job
		}
	case job == nil:
		facts.add("upstream", text.Plural(p.rootIndex, "edge"))
		facts.add("downstream", text.Plural(len(p.list.all)-p.rootIndex-1, "edge"))
	}
	if row.Kind == model.VertexTopic && !p.graph.HasTopic(row.Vertex.Name) {
		facts.addLine("missing", warn("! the cluster does not list this topic"))
	}
	if job != nil {
		facts.addJob(job, height-1)
	}

	title := spaced(strong(row.Label()), dim(text.VertexType(row.Branch)))
	return append(widget.Lines{widget.Rule(title, p.width)}, facts.lines...)
}

// edgeEnds names the two ends of the edge that leads from a row toward the root, in the direction of the data.
func edgeEnds(row text.LineageRow) (from, to string) {
	if row.Upstream {
		return row.Label(), row.Toward.Label()
	}
	return row.Toward.Label(), row.Label()
}

// Close implements [Page].
func (p *Lineage) Close() { p.task.Stop() }

// lineageFacts collects the lines of the detail pane. A fact without a value is left out.
type lineageFacts struct {
	lines widget.Lines
}

func (f *lineageFacts) add(label, value string) { f.addLine(label, plain(oneLine(value))) }

func (f *lineageFacts) addLine(label string, value widget.Line) {
	const labelWidth = 13
	if !value.IsEmpty() {
		f.lines = append(f.lines, dim(label).Left(labelWidth).Then(value).Indent(gutter))
	}
}

// addJob adds what a job does, with as many of its mappings as keep the facts within height lines.
func (f *lineageFacts) addJob(job *model.Job, height int) {
	f.add("about", job.Description)
	f.add("filter", job.Filter)
	f.add("aggregation", job.Aggregation)
	if job.Copies {
		f.add("fields", "copied under their own names")
	}

	label := "fields"
	for i, mapping := range job.Mappings {
		remaining := len(job.Mappings) - i
		isLastLine := len(f.lines) >= height-1
		if isLastLine && remaining > 1 {
			f.addLine("", dim(text.Plural(remaining, "more mapping")+"; `topiclens lineage --json` has all"))
			return
		}
		note := cmp.Or(mapping.Unknown, mapping.Transform)
		f.addLine(label, spaced(plain(oneLine(text.Mapping(job, mapping))), dim(oneLine(note))))
		label = ""
	}
}
