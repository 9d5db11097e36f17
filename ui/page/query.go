package page

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/model/fieldpath"
	"topiclens/profile/filter"
	"topiclens/profile/live"
	"topiclens/profile/pick"
	"topiclens/profile/query"
	"topiclens/ui/table"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// defaultPeriod is what the time of records is first grouped by.
const defaultPeriod = time.Hour

// Query shows a topic's records in groups, with their aggregates.
type Query struct {
	*topicContext
	size
	spec      query.Spec
	plan      *query.Plan
	selection model.Selection
	// initialFilter is the one that the page was opened with. Clearing a filter goes back to it.
	initialFilter string

	readTask *Task
	sortTask *Task

	snapshot *live.Query
	// isRevealed says whether the snapshot holds personal data.
	isRevealed bool
	isStopped  bool
	// fields are the topic's paths, which prompts complete to.
	fields []string

	// result is on screen. It is that of the snapshot, or the same groups in another order.
	result *query.Result
	list   *listView[queryRow]
	layout queryLayout
}

// queryRow is one group on screen.
type queryRow struct {
	id    string
	cells query.Row
}

// groupAction returns the key that counts the values of the field under the cursor, within a selection.
// If currentField reports that the cursor is on none, the key asks what to group by.
func (t *topicContext) groupAction(selection model.Selection, currentField func() (fieldpath.Path, bool)) Action {
	return Action{Key: KeyGroup, Hint: "group", Run: func() {
		path, isOnField := currentField()
		if !isOnField {
			t.askToGroup(selection, string(pick.PartitionRoot))
			return
		}
		if err := t.openQuery(specFor(path), selection); err != nil {
			t.cluster.host.Notify(warn(err.Error()))
		}
	}}
}

// currentPath returns the path of the column under the cursor. It reports false for the column of positions.
func (p *Records) currentPath() (fieldpath.Path, bool) {
	cell := p.currentCell()
	return cell.path, cell.record != nil && p.grid.cursor != positionCursor
}

// currentPath returns the path of the field under the cursor. For a list, it is that of its items.
func (p *Profile) currentPath() (fieldpath.Path, bool) {
	row, ok := p.list.Current()
	if !ok || row.field == nil {
		return fieldpath.Path{}, false
	}
	if row.field.Guessed().Kind == model.KindArray {
		return fieldpath.Of(row.field.Path.Items()), true
	}
	return fieldpath.Of(row.field.Path), true
}

// specFor returns the query that counts the values at a path.
func specFor(path fieldpath.Path) query.Spec {
	spec := query.Spec{By: path.String()}
	switch {
	case path.Root == pick.TimeRoot:
		spec = query.Spec{Every: defaultPeriod}
		spec.Sort = newestFirst(spec)
	case spec.By == "count":
		spec.By = "@value.count" // The aggregate has that name.
	}
	return spec
}

func (t *topicContext) openQuery(spec query.Spec, selection model.Selection) error {
	c := t.cluster
	p := &Query{
		topicContext:  t,
		initialFilter: selection.Where,
		readTask:      c.newTask(),
		sortTask:      c.newTask(),
		list:          newListView(c.host, listOptions[queryRow]{id: func(row queryRow) string { return row.id }}),
	}
	if err := p.start(spec, withAllRecords(selection)); err != nil {
		return err
	}
	c.host.Push(p)
	return nil
}

// withAllRecords returns a selection without the size and the strategy of the list or the profile that it is from.
func withAllRecords(selection model.Selection) model.Selection {
	selection.Size = 0
	selection.Strategy = ""
	return selection
}

// start runs a query in place of the current one, unless it has a mistake.
func (p *Query) start(spec query.Spec, selection model.Selection) error {
	c := p.cluster
	plan, err := query.Compile(spec, c.host.Now())
	if err != nil {
		return err
	}
	if _, err := filter.Parse(selection.Where); err != nil {
		return err
	}

	p.Close()
	p.spec = spec
	p.plan = plan
	p.selection = selection
	p.snapshot = &live.Query{}
	p.isRevealed = p.revealed
	p.isStopped = false
	p.show(nil)

	request := live.QueryRequest{Topic: p.topic, Plan: plan, Selection: selection, Reveal: p.revealed}
	subscribe(p.readTask, func(ctx context.Context) *live.Latest[live.Query] {
		return live.StartQuery(ctx, c.Scope, c.Engine, request)
	}, p.receive)
	return nil
}

// change starts a query that differs from the current one. It is for a key, which has no prompt to show a mistake in.
func (p *Query) change(spec query.Spec, selection model.Selection) {
	if err := p.start(spec, selection); err != nil {
		p.cluster.host.Notify(warn(err.Error()))
	}
}

func (p *Query) restart() { p.change(p.spec, p.selection) }

func (p *Query) receive(snapshot *live.Query) {
	p.snapshot = snapshot
	if snapshot.QuickProfile != nil {
		p.fields = completionsOf(snapshot.QuickProfile.Profile)
	}
	p.show(snapshot.Result)
	if snapshot.Done || snapshot.Err != nil {
		p.readTask.Stop()
	}
}

// show replaces the rows. The cursor stays on its group, unless it is at the top.
func (p *Query) show(result *query.Result) {
	p.result = result
	var rows []queryRow
	if result != nil {
		for i := range result.Len() {
			rows = append(rows, queryRow{id: strconv.Itoa(result.GroupOf(i)), cells: result.Row(i)})
		}
		p.layout = newQueryLayout(result, rows)
	}

	sticksToTop := p.list.Cursor() == 0
	p.list.setRows(rows)
	if sticksToTop {
		p.list.MoveTo(0)
	}
}

// Sync implements [Page].
func (p *Query) Sync(width, height int) {
	p.size = size{width, height}
	if p.isRevealed != p.revealed {
		p.restart()
	}
	// The status line, the notes and the table's heading.
	p.list.Resize(height - 1 - len(p.drawNotes()) - 1)
}

// Loading implements [LoadingPage].
func (p *Query) Loading() bool {
	isReading := !p.snapshot.Done && p.snapshot.Err == nil && !p.isStopped
	return isReading || p.sortTask.Busy()
}

// Actions implements [Page].
func (p *Query) Actions() []Action {
	latestHint := "latest"
	if p.selection.LastOfKey {
		latestHint = "all records"
	}

	actions := []Action{{Key: KeyEnter, Hint: "these records", Run: p.list.onCurrent(p.openRecords)}}
	switch {
	case p.Loading() && p.result != nil && !p.snapshot.Done:
		actions = append(actions, Action{Key: KeyBack, Hint: "stop", Run: p.stop})
	case p.spec.Having != "" || p.selection.Where != p.initialFilter:
		actions = append(actions, Action{Key: KeyBack, Run: p.clearFilter})
	}
	actions = append(actions,
		Action{Key: KeyGroup, Hint: "regroup", Run: p.askForGrouping},
		Action{Key: KeyMore, Hint: "aggregate", Run: p.askForAggregate},
		Action{Key: KeyFilter, Hint: "filter", Run: p.askForFilter},
		Action{Key: KeyWindow, Hint: "window", Run: p.askForWindow},
		Action{Key: KeyLatest, Hint: latestHint, Run: p.toggleLatest},
		p.saveAction().withHint("save"),
		Action{Key: KeyLess, Run: p.removeAggregate},
		Action{Key: KeySort, Hint: "sort", Run: p.sortByNextColumn},
		Action{Key: KeyReverse, Run: p.reverse},
		p.revealAction(),
		Action{Key: KeyRefresh, Run: p.restart},
		p.list.copyAction("the group", func(row queryRow) string {
			return strings.Join(mapSlice(row.cells, query.Cell.String), "\t")
		}),
	)
	return append(actions, p.list.actions()...)
}

// stop ends the read, and keeps the groups that are on screen.
func (p *Query) stop() {
	p.readTask.Stop()
	p.isStopped = true
}

func (p *Query) openRecords(row queryRow) {
	selection, err := p.plan.SelectionOf(row.cells, p.selection)
	switch {
	case errors.Is(err, query.ErrMaskedLabel):
		p.cluster.host.Notify(dim("this group is masked; r reveals it"))
	case err != nil:
		p.cluster.host.Notify(dim(err.Error()))
	default:
		p.openSelection(RecordsTab, selection)
	}
}

// clearFilter drops the filter on the groups, or else the one on the records.
func (p *Query) clearFilter() {
	spec := p.spec
	selection := p.selection
	if spec.Having == "" {
		selection.Where = p.initialFilter
	}
	spec.Having = ""
	p.change(spec, selection)
}

func (p *Query) toggleLatest() {
	selection := p.selection
	selection.LastOfKey = !selection.LastOfKey
	p.change(p.spec, selection)
}

// aggregates returns the names of the aggregates on screen.
func (p *Query) aggregates() []string {
	var names []string
	for _, column := range p.plan.Columns() {
		if !column.IsLabel {
			names = append(names, column.Name)
		}
	}
	return names
}

// removeAggregate drops the last one.
func (p *Query) removeAggregate() {
	names := p.aggregates()
	if len(names) == 1 {
		p.cluster.host.Notify(dim("this is the only aggregate; + adds another"))
		return
	}
	spec := p.spec
	spec.Aggregates = strings.Join(names[:len(names)-1], ",")
	spec.Sort = ""
	p.change(spec, p.selection)
}

func (p *Query) sortByNextColumn() {
	next := (p.plan.Order()[0].Column + 1) % len(p.plan.Columns())
	p.sort(p.plan.SortBy(next))
}

func (p *Query) reverse() {
	key := p.plan.Order()[0]
	key.Descending = !key.Descending
	p.sort(key)
}

// sort puts all groups in an order, and not only those on screen. Once the read has ended, that takes no other.
func (p *Query) sort(key query.SortKey) {
	spec := p.spec
	spec.Sort = p.plan.SortText(key)
	plan, err := query.Compile(spec, p.cluster.host.Now())
	if err != nil || !p.snapshot.Done {
		p.change(spec, p.selection)
		return
	}

	p.spec = spec
	p.plan = plan
	run := p.snapshot.Run
	p.sortTask.Run(func(context.Context) func() {
		result := run.Result(plan.Order(), live.QueryRows)
		return func() {
			p.show(result)
			p.list.MoveTo(0)
		}
	})
}

func (p *Query) saveAction() Action {
	return saveTableAction(p.cluster.host, savedTable{
		what:       "groups",
		suggestion: p.topic + ".groups.csv",
		prepare:    p.prepareTable,
		waitFor:    p,
		failure:    p.whyUnfinished,
	})
}

// prepareTable returns all groups, and not only those on screen.
func (p *Query) prepareTable() makeTable {
	run := p.snapshot.Run
	order := p.plan.Order()
	return func(context.Context) *table.Table { return table.OfQuery(run.Result(order, 0)) }
}

func (p *Query) whyUnfinished() error {
	if p.snapshot.Done {
		return nil
	}
	return errors.New("the query did not finish; ctrl+r runs it again")
}

// CommandLine implements [CommandPage].
func (p *Query) CommandLine() ([]string, error) {
	if p.selection.Offset > 0 {
		return nil, errors.New("no command groups from an offset; filter by @offset instead")
	}
	every := ""
	if p.spec.Every > 0 {
		every = text.ExactDuration(p.spec.Every)
	}

	var flags []string
	for _, flag := range []struct{ name, value string }{
		{"--by", p.spec.By},
		{"--every", every},
		{"--time", p.spec.Time},
		{"--agg", p.spec.Aggregates},
		{"--having", p.spec.Having},
		{"--sort", p.spec.Sort},
	} {
		if flag.value != "" {
			flags = append(flags, flag.name, flag.value)
		}
	}
	return p.topicCommand("query", slices.Concat(flags, selectionFlags(p.selection))...), nil
}

// View implements [Page].
func (p *Query) View() Frame {
	body := append(widget.Lines{p.statusLine()}, p.drawNotes()...)
	switch {
	case p.snapshot.Err != nil:
		body = append(body, errorNotice(p.snapshot.Err, p.width)...)
	case p.list.Len() > 0:
		body = append(body, p.drawTable()...)
	case p.snapshot.Done:
		body = append(body, notice(widget.Dim, p.whyEmpty(), p.width)...)
	}
	return Frame{Title: p.title(), Status: p.revealedLabel(), Body: body}
}

// Close implements [Page].
func (p *Query) Close() {
	p.readTask.Stop()
	p.sortTask.Stop()
}
