package page

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/profile"
	"topiclens/profile/filter"
	"topiclens/profile/live"
	"topiclens/ui/table"
	"topiclens/ui/widget"
)

const (
	// defaultListSize is how many records the page holds, unless the user asks for up to maxListSize.
	defaultListSize = 1000
	maxListSize     = 20_000
	// filterDebounce is how long typing must pause before a filter starts a scan.
	filterDebounce = 250 * time.Millisecond
	// maxListedRecordSize is the size above which a record is not decoded just to be listed.
	maxListedRecordSize = 256 << 10
)

// Records lists a topic's records as a grid, with a column for each field.
type Records struct {
	*topicContext
	size
	selection model.Selection
	// initialFilter is the one that the page was opened with. Clearing a filter goes back to it.
	initialFilter string
	// filterErr is what is wrong with the filter. The last result stays on screen meanwhile.
	filterErr error
	following bool
	// order is nil while the records are in order of time.
	order *profile.Order
	// startedAt is when the scan began, and isStopped is set once the user has stopped it.
	startedAt time.Time
	isStopped bool

	scanTask     *Task
	debounceTask *Task

	// listing is the result on screen. isCurrent is false while that is still of an earlier selection.
	listing   *live.Listing
	isCurrent bool
	// heldBack is a later listing that is not shown, because it lacks the record under the cursor.
	heldBack *live.Listing

	// wantsToOpen is set when enter was pressed before the records that it was meant for had come.
	wantsToOpen bool
	// hasOpenRecord is set while a [Record] page shows the record under the cursor.
	hasOpenRecord bool

	list  *listView[*profile.Record]
	views viewCache

	grid grid
	// typedFilter is the filter whose fields are moved into view. Conditions that were added from a cell are not in it,
	// because their column is in view already. The fields are chosen again when columnsAreStale is set.
	typedFilter     string
	columnsAreStale bool
	// columnsAreRevealed says whether the columns were chosen while personal data was revealed.
	columnsAreRevealed bool
	timeLayout         string

	// times count all matches if all were read, and else only those listed.
	times            profile.TimeCounts
	timesAreOfListed bool
}

// positionOf returns a record's partition and offset: "2:960".
func positionOf(record *profile.Record) string { return record.String() }

func newRecords(topic *topicContext, selection model.Selection) *Records {
	c := topic.cluster
	p := &Records{
		topicContext:  topic,
		initialFilter: selection.Where,
		typedFilter:   selection.Where,
		grid:          grid{cursor: positionCursor},
		scanTask:      c.newTask(),
		debounceTask:  c.newTask(),
		listing:       &live.Listing{},
	}
	p.list = newListView(c.host, listOptions[*profile.Record]{id: positionOf})
	selection.Size = defaultListSize
	p.start(selection)
	return p
}

// start lists the records of a selection, unless its filter does not parse.
func (p *Records) start(selection model.Selection) {
	p.debounceTask.Stop()
	if selection.Size <= 0 || selection.Size > maxListSize {
		selection.Size = maxListSize
	}
	p.selection = selection

	_, p.filterErr = filter.Parse(selection.Where)
	if p.filterErr != nil {
		return
	}
	p.isCurrent = false
	p.heldBack = nil
	p.startedAt = p.cluster.host.Now()
	p.isStopped = false

	request := live.ListingRequest{Topic: p.topic, Selection: forList(selection), Order: p.order, Follow: p.following}
	subscribe(p.scanTask, func(ctx context.Context) *live.Latest[live.Listing] {
		return live.StartListing(ctx, p.cluster.Scope, p.cluster.Engine, request)
	}, p.receive)
}

func (p *Records) receive(listing *live.Listing) {
	hasProgress := len(listing.Records) > 0 || listing.Done || listing.Scanned > 0
	switch {
	case errors.Is(listing.Err, diag.Usage):
		// The filter parses, but does not fit the topic's fields.
		p.filterErr = listing.Err
		p.wantsToOpen = false
	case listing.Err != nil && len(listing.Records) == 0:
		// The records on screen stay, and the status line says what failed.
		kept := *p.listing
		kept.Health = listing.Health
		p.listing = &kept
		p.wantsToOpen = false
	case listing.QuickProfile == nil || !hasProgress:
		// There is nothing to show yet.
	case !p.isCurrent || listing.QuickProfile != p.listing.QuickProfile:
		p.columnsAreStale = true
		p.views = viewCache{}
		p.show(listing)
	case p.wouldLoseCursor(listing):
		p.heldBack = listing
	default:
		p.show(listing)
	}
}

// wouldLoseCursor reports whether records that arrived have pushed the one under the cursor out of a listing.
func (p *Records) wouldLoseCursor(listing *live.Listing) bool {
	if !p.following || !p.listing.Done || p.cursorSticksToTop() {
		return false
	}
	current, _ := p.list.Current()
	return !slices.Contains(listing.Records, current)
}

// cursorSticksToTop reports whether the cursor keeps to the first row when records arrive, and not to its record.
func (p *Records) cursorSticksToTop() bool {
	if !p.isCurrent {
		return true
	}
	return p.list.Cursor() == 0 && !p.hasOpenRecord
}

func (p *Records) show(listing *live.Listing) {
	sticksToTop := p.cursorSticksToTop()
	p.listing = listing
	p.isCurrent = true
	p.heldBack = nil

	rows := slices.Clone(listing.Records)
	if p.order == nil && p.isDescending() {
		slices.Reverse(rows)
	}
	p.timeLayout = timeLayoutFor(rows, p.cluster.host.Now())
	p.countTimes()
	p.list.setRows(rows)
	if sticksToTop {
		p.list.MoveTo(0)
	}

	if p.wantsToOpen && listing.Done {
		p.open()
	}
}

// countTimes chooses what the histogram shows. A read that ends early has passed more
// of some partitions' time than of others', so its counts would show a rise that is not there.
func (p *Records) countTimes() {
	listing := p.listing
	readsAll := p.selection.Where != "" || p.order != nil
	willReadAll := readsAll && !listing.Done
	hasAll := listing.Scanned >= listing.Offsets || willReadAll
	p.timesAreOfListed = !hasAll
	if hasAll {
		p.times = listing.Times
		return
	}
	p.times = profile.TimeCounts{}
	for _, record := range listing.Records {
		p.times.Add(record.Time().UnixMilli(), 1)
	}
}

// open shows the current record. If the list is about to be replaced, it waits for the new one.
func (p *Records) open() {
	p.wantsToOpen = !p.isCurrent && p.filterErr == nil
	if !p.wantsToOpen && p.list.Len() > 0 {
		p.cluster.host.Push(newRecord(p))
	}
}

// view returns a record decoded, and masked unless the user has revealed personal data.
func (p *Records) view(record *profile.Record) *model.View { return p.views.get(record, p.revealed) }

// Sync implements [Page].
func (p *Records) Sync(width, height int) {
	// The status line, the histogram and the grid's heading.
	const headHeight = 3
	p.size = size{width, height}
	if p.heldBack != nil && p.cursorSticksToTop() {
		p.show(p.heldBack)
	}
	p.list.Resize(height - headHeight - len(p.filterNotes()))
	if p.listing.QuickProfile == nil {
		return
	}
	if p.columnsAreStale || p.columnsAreRevealed != p.revealed {
		p.chooseColumns()
	}

	visible, _ := p.list.Visible()
	for _, record := range visible {
		if record.Size() > maxListedRecordSize {
			continue
		}
		for i := range p.grid.fields {
			p.grid.fields[i].widenFor(p.view(record))
		}
	}
	p.grid.scroll(p.fieldRoom())
}

func (p *Records) chooseColumns() {
	p.columnsAreStale = false
	p.columnsAreRevealed = p.revealed

	// A filter that is being typed may not parse. It then compares no field.
	where, _ := filter.Parse(p.selection.Where)
	typed, _ := filter.Parse(p.typedFilter)
	choice := columnChoice{chosen: p.cluster.Columns(p.topic), where: where, order: p.order, revealed: p.revealed}
	columns, hidden := choice.columns(p.listing.QuickProfile)
	p.grid.setFields(withComparedInView(columns, typed, p.fieldRoom()))
	p.grid.hidden = hidden
}

// Loading implements [LoadingPage].
func (p *Records) Loading() bool {
	if p.filterErr != nil || p.listing.Err != nil || p.isStopped {
		return false
	}
	return !p.isCurrent || !p.listing.Done
}

// Actions implements [Page].
func (p *Records) Actions() []Action {
	host := p.cluster.host
	followHint := "follow"
	if p.following {
		followHint = "pause"
	}

	actions := []Action{{Key: KeyEnter, Hint: "open", Run: p.open}}
	if p.canStop() {
		actions = append(actions, Action{Key: KeyBack, Hint: "stop", Run: p.stop})
	}
	if p.selection.Where != "" && p.filterErr == nil {
		profileMatches := func() { p.openSelection(profileTab, p.selection) }
		actions = append(actions, Action{Key: KeyProfile, Hint: "profile these", Run: profileMatches})
	}
	actions = append(actions,
		Action{Key: KeyFilter, Hint: "filter", Run: p.askForFilter},
		windowAction(host, p.selection, p.start),
		p.groupAction(p.selection, p.currentPath),
		Action{Key: KeyOnlyThis, Hint: "only this", Run: func() { p.narrowTo(p.currentCell(), "=") }},
		Action{Key: KeyNotThis, Hint: "not this", Run: func() { p.narrowTo(p.currentCell(), "!=") }},
		p.timelineAction(p.selection, p.timelineField),
		p.traceAction(p.currentCell),
		p.saveAction().withHint("save"),
		Action{Key: KeySort, Hint: "sort", Run: p.sortByCurrentColumn},
		Action{Key: KeyReverse, Run: p.reverse},
		Action{Key: KeyColumns, Hint: "columns", Run: p.pickColumns},
		Action{Key: KeyFold, Run: func() { p.grid.move(-1) }},
		Action{Key: KeyUnfold, Run: func() { p.grid.move(1) }},
		Action{Key: KeyFollow, Hint: followHint, Run: p.toggleFollow},
		p.revealAction(),
		Action{Key: KeyRefresh, Run: func() { p.start(p.selection) }},
		Action{Key: KeyRaw, Run: p.list.onCurrent(p.openAsHex)},
		Action{Key: KeyCopy, Run: p.list.onCurrent(p.copy)},
	)
	if p.selection.Where != p.initialFilter {
		actions = append(actions, Action{Key: KeyBack, Run: func() { p.setFilter(p.initialFilter) }})
	}
	return append(actions, p.list.actions()...)
}

// canStop reports whether esc stops the scan. Just after a filter is typed, it still clears that.
func (p *Records) canStop() bool {
	hasRunAWhile := p.cluster.host.Now().Sub(p.startedAt) > time.Second
	return p.Loading() && p.isCurrent && hasRunAWhile
}

// stop ends the scan, and keeps what it has found.
func (p *Records) stop() {
	p.scanTask.Stop()
	p.isStopped = true
	p.following = false
}

// copy copies the current cell, or the whole record while the cursor is on its position.
func (p *Records) copy(record *profile.Record) {
	host := p.cluster.host
	if p.grid.cursor == positionCursor {
		host.Copy("the record", string(p.view(record).AppendJSON(nil)))
		return
	}
	cell := p.currentCell()
	if len(cell.nodes) == 0 {
		host.Notify(dim("this record has no " + cell.path.String()))
		return
	}
	host.Copy(cell.path.String(), table.OfNodes(cell.nodes).String())
}

func (p *Records) pickColumns() {
	if p.listing.QuickProfile == nil {
		p.cluster.host.Notify(dim("the fields are not known yet"))
		return
	}
	p.cluster.host.Push(newColumnPicker(p))
}

// isDescending reports whether the largest value, or the newest record, is at the top of the list.
func (p *Records) isDescending() bool {
	if p.order != nil {
		return p.order.Descending
	}
	return forList(p.selection).Strategy != model.Full
}

// sortByCurrentColumn sorts all matches by the column under the cursor, or reverses them if they are sorted by it.
func (p *Records) sortByCurrentColumn() {
	order := &profile.Order{Path: offsetPath, Descending: true}
	if field := p.grid.currentField(); field != nil {
		order = &profile.Order{Path: field.path, Descending: field.isQuantity}
	} else if p.grid.cursor == timeCursor {
		order.Path = timePath
	}

	sortedBy := timePath
	if p.order != nil {
		sortedBy = p.order.Path
	}
	switch {
	case order.Path.Text() == sortedBy.Text():
		p.reverse()
	case p.grid.cursor == timeCursor:
		p.sort(nil)
	default:
		p.sort(order)
	}
}

// reverse reads the records again, because those at the other end of the order may not be among those listed.
func (p *Records) reverse() {
	selection := forList(p.selection)
	switch {
	case p.order != nil:
		p.sort(&profile.Order{Path: p.order.Path, Descending: !p.order.Descending})
	case selection.Strategy.IsSpread():
		p.sort(&profile.Order{Path: timePath})
	case selection.Strategy == model.Full:
		selection.Strategy = model.Latest
		p.start(selection)
	default:
		selection.Strategy = model.Full
		p.start(selection)
	}
}

func (p *Records) sort(order *profile.Order) {
	p.order = order
	p.start(p.selection)
}

func (p *Records) openAsHex(*profile.Record) {
	page := newRecord(p)
	page.showHex = true
	p.cluster.host.Push(page)
}

// saveAction returns the key that saves the listed records: as a table, or for JSON as `records` prints them.
func (p *Records) saveAction() Action {
	return saveTableAction(p.cluster.host, savedTable{
		what:       "records",
		suggestion: p.topic + ".jsonl",
		records:    p.listedViews,
		scope:      p.savedScope(),
		waitFor:    p,
		failure:    p.whyNotListed,
		document:   document{what: "records", extensions: []string{".json", ".jsonl", ".ndjson"}, content: p.encode},
	})
}

// whyNotListed returns the error that keeps the records of an earlier selection on screen, or nil.
func (p *Records) whyNotListed() error {
	if p.isCurrent {
		return nil
	}
	return diag.First(p.filterErr, p.listing.Err)
}

// listedViews returns the records that are listed now. They are decoded while the sequence is read.
func (p *Records) listedViews() iter.Seq[*model.View] {
	records := p.list.Rows()
	decode := (*profile.Record).View
	if p.revealed {
		decode = (*profile.Record).Revealed
	}
	return func(yield func(*model.View) bool) {
		for _, record := range records {
			if !yield(decode(record)) {
				return
			}
		}
	}
}

// CommandLine implements [CommandPage].
func (p *Records) CommandLine() ([]string, error) {
	selection := forList(p.selection)
	flags := append(selectionFlags(selection), "-n", fmt.Sprint(selection.Size))
	startsAtOldest := selection.Strategy == model.Full
	switch {
	case selection.Strategy.IsSpread():
		return nil, fmt.Errorf("no command lists a %s sample of records", selection.Strategy)
	case p.order != nil:
		flags = append(flags, "--sort", orderFlag(p.order))
		if selection.Offset > 0 {
			flags = append(flags, "--offset", fmt.Sprint(selection.Offset))
		}
	case !startsAtOldest && selection.Offset > 0:
		return nil, errors.New("no command lists the latest records from an offset on")
	case !startsAtOldest && !selection.Since.IsZero():
		return nil, errors.New("no command lists the latest records since a time")
	case startsAtOldest && (selection.Offset > 0 || selection.Since.IsZero()):
		flags = append(flags, "--offset", fmt.Sprint(selection.Offset))
	case p.following && !startsAtOldest && selection.Until.IsZero():
		flags = append(flags, "--follow")
	}
	return p.topicCommand("records", flags...), nil
}

func orderFlag(order *profile.Order) string {
	if order.Descending {
		return order.Path.String() + " desc"
	}
	return order.Path.String()
}

// encode returns the listed records as JSON lines.
func (p *Records) encode() ([]byte, error) {
	var lines []byte
	for _, record := range p.list.Rows() {
		lines = p.view(record).AppendJSON(lines)
		lines = append(lines, '\n')
	}
	return lines, nil
}

func (p *Records) setFilter(where string) {
	selection := p.selection
	selection.Where = inUserZone(p.cluster.host, strings.TrimSpace(where))
	p.typedFilter = selection.Where
	p.start(selection)
}

// narrowTo adds a comparison with a cell's value to the filter. It reports whether it could, and else says why not.
func (p *Records) narrowTo(cell recordCell, operator string) bool {
	literal, err := cell.literal()
	if err != nil {
		p.cluster.host.Notify(warn(err.Error()))
		return false
	}
	selection := p.selection
	selection.Where = filter.And(selection.Where, cell.path.String()+" "+operator+" "+literal)
	p.start(selection)
	return true
}

// toggleFollow starts or stops following. Stopping keeps a list that is complete, and reads any other again.
func (p *Records) toggleFollow() {
	p.following = !p.following
	if !p.following && p.isCurrent && p.listing.Done {
		p.scanTask.Stop()
		return
	}
	p.start(p.selection)
}

// View implements [Page].
func (p *Records) View() Frame {
	body := append(widget.Lines{p.statusLine()}, p.filterNotes()...)
	switch {
	case p.list.Len() > 0:
		body = append(body, p.drawGrid()...)
	case p.listing.Err != nil:
		body = append(body, errorNotice(p.listing.Err, p.width)...)
	case p.listing.Done && p.isCurrent:
		body = append(body, p.explainEmptyList()...)
	}
	return Frame{Body: body}
}

// Close implements [Page].
func (p *Records) Close() {
	p.scanTask.Stop()
	p.debounceTask.Stop()
}

// viewCache keeps the records on screen decoded from one frame to the next. The zero value is empty.
type viewCache struct {
	views map[*profile.Record]*model.View
	// revealed says whether the views hold personal data.
	revealed bool
}

func (c *viewCache) get(record *profile.Record, revealed bool) *model.View {
	// This is more than any screen has rows.
	const maxViews = 200
	if c.views == nil || c.revealed != revealed || len(c.views) > maxViews {
		c.views = map[*profile.Record]*model.View{}
		c.revealed = revealed
	}
	if view, ok := c.views[record]; ok {
		return view
	}

	decode := record.View
	if revealed {
		decode = record.Revealed
	}
	view := decode()
	c.views[record] = view
	return view
}
