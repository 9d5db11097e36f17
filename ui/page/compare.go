package page

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/profile/comparison"
	"topiclens/profile/live"
	"topiclens/ui/table"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// Compare shows two topics side by side: their schemas, their settings, and their fields ranked by drift.
type Compare struct {
	size
	cluster *Cluster
	// topics are side A and side B.
	topics [2]string
	task   *Task
	// read counts the records of each side while they are being read.
	read *[2]atomic.Int64
	// result is nil until both sides have been read.
	result *comparison.Result
	err    error
	list   *listView[*compareRow]
}

// compareSelection is the records of each side that the page compares.
var compareSelection = model.Selection{Strategy: model.Stratified, Size: comparison.DefaultSize}

// compareRow is a difference of the schemas or of the settings, or a field.
type compareRow struct {
	section string
	// isFirst is set for the row that shows the name of its section.
	isFirst bool
	name    string
	a, b    string
	// sign is that of a difference of the schemas, and note says more about the row.
	sign string
	note string
	// field is nil for any other row. If it is set, a and b depend on the room and are left empty.
	field *comparison.Field
}

// The sections, as the page names them.
const (
	schemaSection   = "schema"
	settingsSection = "settings"
	fieldsSection   = "fields"
)

// compareAction returns the key that compares the two marked topics, or the one marked with the current one.
func (c *Cluster) compareAction(current string) Action {
	topics := c.marks.orElse()
	if len(topics) == 1 && current != "" && topics[0] != current {
		topics = append(topics, current)
	}
	if len(topics) != 2 {
		return Action{Key: KeyCompare, Run: func() {
			c.host.Notify(dim("mark two topics with space to compare them; " + text.Count(len(c.marks)) + " marked"))
		}}
	}
	return Action{Key: KeyCompare, Hint: "compare", Run: func() { c.host.Push(newCompare(c, [2]string(topics))) }}
}

func newCompare(c *Cluster, topics [2]string) *Compare {
	p := &Compare{cluster: c, topics: topics, task: c.newTask()}
	p.list = newListView(c.host, listOptions[*compareRow]{
		id:         func(row *compareRow) string { return row.section + " " + row.name },
		searchText: func(row *compareRow) string { return row.section + " " + row.name },
	})
	p.start()
	return p
}

func (p *Compare) start() {
	engine := p.cluster.Engine
	a := comparison.Side{Engine: engine, Topic: p.topics[0], Selection: compareSelection}
	b := comparison.Side{Engine: engine, Topic: p.topics[1], Selection: compareSelection}
	read := new([2]atomic.Int64)
	p.read = read
	p.result = nil
	p.list.setRows(nil)
	p.task.Run(func(ctx context.Context) func() {
		result, err := comparison.Compare(ctx, a, b, func(side int, records int64) { read[side].Store(records) })
		return func() {
			p.result = result
			p.err = err
			if err == nil {
				p.cluster.Log.AddError(diag.First(result.A.Value.Err, result.B.Value.Err), "")
				p.list.setRows(compareRows(result))
			}
		}
	})
}

func (p *Compare) swap() {
	slices.Reverse(p.topics[:])
	p.start()
}

func compareRows(result *comparison.Result) []*compareRow {
	var schemas, settings, fields []*compareRow
	for _, difference := range result.Schema {
		schemas = append(schemas, &compareRow{
			name: difference.Path.String(),
			a:    cmp.Or(difference.Old, "-"),
			b:    cmp.Or(difference.New, "-"),
			sign: difference.Sign,
			note: difference.Note,
		})
	}
	for _, setting := range result.Settings {
		settings = append(settings, &compareRow{
			name: setting.Name,
			a:    text.ComparedSetting(setting.Name, setting.A),
			b:    text.ComparedSetting(setting.Name, setting.B),
		})
	}
	for _, field := range pointersTo(result.Fields) {
		fields = append(fields, &compareRow{name: field.Path, note: text.Shifts(&field.Drift), field: field})
	}
	return slices.Concat(
		inSection(schemaSection, schemas, text.SameSchema(result)),
		inSection(settingsSection, settings, "no difference found"),
		inSection(fieldsSection, fields, "not compared"),
	)
}

// inSection puts rows in a section. A section without any gets a row that has only a note.
func inSection(section string, rows []*compareRow, ifEmpty string) []*compareRow {
	if len(rows) == 0 {
		rows = []*compareRow{{note: ifEmpty}}
	}
	for _, row := range rows {
		row.section = section
	}
	rows[0].isFirst = true
	return rows
}

// Sync implements [Page].
func (p *Compare) Sync(width, height int) {
	p.size = size{width, height}
	p.cluster.monitor.SetFocus(live.Focus{})
	// The table has a heading, and the last line has the note of the current row.
	p.list.Resize(height - len(p.drawHead()) - 2)
}

// Loading implements [LoadingPage].
func (p *Compare) Loading() bool { return p.task.Busy() }

// Actions implements [Page].
func (p *Compare) Actions() []Action {
	actions := []Action{
		{Key: KeyEnter, Hint: "open", Run: p.list.onCurrent(p.open)},
		{Key: KeyCompare, Hint: "swap sides", Run: p.swap},
		{Key: KeyRefresh, Run: p.start},
		p.list.copyAction("the name", func(row *compareRow) string { return row.name }),
	}
	if p.result != nil {
		snapshot := func() *table.Table { return table.Comparison(p.result, p.cluster.host.Now().UTC()) }
		saved := savedTable{what: "comparison", suggestion: "compare.csv", snapshot: snapshot}
		actions = append(actions, saveTableAction(p.cluster.host, saved).withHint("save"))
	}
	return append(actions, p.list.actions()...)
}

// open shows a row in side B, or in side A if only that has it.
func (p *Compare) open(row *compareRow) {
	c := p.cluster
	topic := p.topics[1]
	isFieldOfA := row.field != nil && row.field.B == nil
	if row.sign == "-" || isFieldOfA {
		topic = p.topics[0]
	}
	switch row.section {
	case schemaSection:
		c.host.Push(NewTopic(c, topic, schemaTab))
	case settingsSection:
		c.host.Push(NewTopic(c, topic, configTab))
	default:
		c.host.Push(newTopicAtRow(c, topic, row.name))
	}
}

// CommandLine implements [CommandPage].
func (p *Compare) CommandLine() ([]string, error) {
	return []string{"compare", p.topics[0], p.topics[1]}, nil
}

// View implements [Page].
func (p *Compare) View() Frame {
	body := p.drawHead()
	switch {
	case p.result != nil:
		body = append(body, p.drawTable()...)
		if row, ok := p.list.Current(); ok && row.name != "" {
			body = append(body.Fill(p.height-1), spaced(plain(row.name), dim(row.note)).Indent(gutter))
		}
	case !p.Loading():
		body = append(body, errorNotice(p.err, p.width)...)
	}
	return Frame{Title: p.list.title("compare"), Body: body}
}

// drawHead names the two sides, each with how much of it was read, and says what was not compared.
func (p *Compare) drawHead() widget.Lines {
	var lines widget.Lines
	for i, label := range []string{"A", "B"} {
		name := spaced(accent(label), strong(p.topics[i])).Indent(gutter)
		var facts widget.Line
		switch {
		case p.result != nil:
			dataset := []*model.Dataset{p.result.A, p.result.B}[i]
			coverage := text.SampleFacts(dataset, compareSelection, p.cluster.host.Now())
			facts = fitFacts(p.width-name.Width()-columnGap, mapSlice(coverage, dim)...)
		case p.Loading():
			facts = spinning(p.cluster.host, "read "+text.Plural(p.read[i].Load(), "record"))
		}
		lines = append(lines, spaced(name, facts))
	}
	if p.result != nil {
		for _, note := range text.ComparisonNotes(p.result) {
			lines = append(lines, warn("! "+note).Indent(gutter))
		}
	}
	return lines
}

func (p *Compare) drawTable() widget.Lines {
	const sideColumn, maxSideWidth, driftAndGapsWidth, noteWidth = 2, 30, 13, 24
	nameWidth := widest(p.list.all, 10, p.width/4, func(row *compareRow) string { return "+ " + row.name })
	room := p.tableWidth() - nameWidth - len(settingsSection) - driftAndGapsWidth
	if !p.isNarrow() {
		room -= noteWidth + 2
	}
	sideWidth := min(maxSideWidth, room/2)
	columns := widget.NewTable(p.tableWidth(),
		widget.Column{Width: len(settingsSection)},
		widget.Column{Width: nameWidth, IsName: true},
		widget.Column{Title: "A", Width: sideWidth},
		widget.Column{Title: "B", Width: sideWidth},
		widget.Column{Title: "DRIFT", Width: 5, Right: true},
		widget.Column{Title: "WHAT MOVED", Width: noteWidth, Max: p.width, Drop: 1},
	)

	now := p.cluster.host.Now()
	return p.list.drawTable(p.width, focused, columns, func(row *compareRow) widget.Line {
		section := plain("")
		if row.isFirst {
			section = strong(row.section)
		}
		switch {
		case row.name == "":
			return spaced(columns.Row(section), dim(row.note))
		case row.field == nil:
			name := widget.Text(signStyle(row.sign), text.Join(" ", row.sign, row.name))
			return columns.Row(section, name, plain(row.a), plain(row.b), nil, dim(row.note))
		}

		style := widget.Plain
		if row.field.Score < noticeableDrift {
			style = widget.Dim
		}
		scoreStyle := style
		if row.field.Score >= largeDrift {
			scoreStyle = widget.Warn
		}
		return columns.Row(
			section,
			widget.Text(style, row.name),
			widget.Text(style, text.ComparedField(row.field.A, columns.Width(sideColumn), now)),
			widget.Text(style, text.ComparedField(row.field.B, columns.Width(sideColumn), now)),
			widget.Text(scoreStyle, fmt.Sprintf("%.2f", row.field.Score)),
			widget.Text(style, row.note),
		)
	})
}

// Close implements [Page].
func (p *Compare) Close() { p.task.Stop() }
