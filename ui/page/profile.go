package page

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"topiclens/model"
	"topiclens/profile/filter"
	"topiclens/profile/live"
	"topiclens/ui/api"
	"topiclens/ui/table"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

const (
	// profileHeadHeight is the status line and the table's heading.
	profileHeadHeight = 2
	// minDetailHeight is what the detail pane always has, its rule included.
	minDetailHeight = 4
	// fieldColumnTitle is indented like the names below it, which follow their fold arrows.
	fieldColumnTitle = "  FIELD"
)

// These are the indexes of the columns whose cells depend on their width.
const (
	summaryColumn  = 4
	shapeColumn    = 5
	findingsColumn = 6
)

// Profile shows a topic's fields as they are sampled, with the detail of the current one below.
type Profile struct {
	*topicContext
	size
	selection model.Selection
	task      *Task
	// The profile starts again when decisionsVersion is behind, because decisions change what is masked.
	decisionsVersion version

	// shown is the snapshot on screen. It is latest, unless the page is paused.
	shown  *live.Profile
	latest *live.Profile
	paused bool

	list *listView[*fieldRow]
	tree fieldTree
	// The rows are rebuilt when the dataset to show, or whether they are flat, differs from these.
	dataset *model.Dataset
	isFlat  bool
	// wantedRow is the ID of a row to put the cursor on, once it is there.
	wantedRow string

	detail fieldDetail
}

func newProfile(topic *topicContext, selection model.Selection) *Profile {
	p := &Profile{topicContext: topic, task: topic.cluster.newTask(), shown: &live.Profile{}}
	p.list = newListView(topic.cluster.host, listOptions[*fieldRow]{
		id:         func(row *fieldRow) string { return row.id },
		searchText: func(row *fieldRow) string { return row.id + " " + strings.Join(row.alerts, " ") },
		sortOrders: []sortOrder[*fieldRow]{
			{column: fieldColumnTitle},
			largestFirst("NULL", (*fieldRow).missingShare),
			largestFirst("DISTINCT", (*fieldRow).distinct),
		},
	})
	selection.Size = live.StandardSize
	p.start(selection)
	return p
}

// start profiles a selection. The earlier profile stays on screen until the new one has something to show.
func (p *Profile) start(selection model.Selection) {
	c := p.cluster
	p.selection = selection
	p.paused = false
	p.decisionsVersion = c.versions.decisions
	p.shown = p.shown.Resampling()
	p.latest = p.shown

	subscribe(p.task, func(ctx context.Context) *live.Latest[live.Profile] {
		return c.monitor.StartProfile(ctx, p.topic, selection)
	}, p.receive)
}

func (p *Profile) receive(snapshot *live.Profile) {
	if snapshot.Dataset == nil && snapshot.Err == nil {
		return
	}
	p.latest = snapshot
	if !p.paused {
		p.shown = snapshot
	}
}

func (p *Profile) togglePause() {
	p.paused = !p.paused
	if !p.paused {
		p.shown = p.latest
	}
}

// forExport returns the profile on screen if an export can use it, or else nil.
func (p *Profile) forExport() *model.Dataset {
	if p.decisionsVersion != p.cluster.versions.decisions {
		return nil
	}
	return p.shown.ForExport(p.cluster.Recipe.Source.PersonalData.Withhold)
}

// Sync implements [Page].
func (p *Profile) Sync(width, height int) {
	p.size = size{width, height}
	if p.decisionsVersion != p.cluster.versions.decisions {
		p.start(p.selection)
	}
	p.updateRows()

	room := height - profileHeadHeight - p.detailHeight()
	p.list.Resize(max(1, min(p.list.Len(), room)))
	current, _ := p.list.Current()
	p.detail.setRow(current)
}

// detailHeight returns the room that the list leaves to the detail pane.
func (p *Profile) detailHeight() int {
	const tallScreen, maxContentHeight = 26, 10
	switch {
	case p.hasRoomForTwoPanes():
		return 0
	case p.height < tallScreen:
		return minDetailHeight
	default:
		return 1 + min(p.height/4, maxContentHeight)
	}
}

// listSize returns the room of the list of fields. The detail pane takes the rest if it stands beside the list.
func (p *Profile) listSize() size {
	if p.hasRoomForTwoPanes() {
		// The detail has use for two cells for each bar of a histogram.
		const detailWidth = 104
		return size{max(wideWidth, p.width-detailWidth), p.height}
	}
	return p.size
}

func (p *Profile) updateRows() {
	dataset := p.shown.Dataset
	if p.revealed {
		dataset = p.shown.Revealed()
	}
	// A filter or an order takes fields away from their parents, so they are then listed by their whole paths.
	isFlat := p.list.filter != "" || p.list.isSorted()
	isUnchanged := dataset == p.dataset && isFlat == p.isFlat
	if dataset == nil || isUnchanged {
		return
	}
	p.dataset = dataset
	p.isFlat = isFlat

	p.tree.build(dataset.Profile, p.height-profileHeadHeight-minDetailHeight)
	wanted := p.tree.unfoldTo(p.wantedRow)
	p.listRows()
	if wanted != nil {
		p.moveTo(wanted)
		p.wantedRow = ""
	}
}

func (p *Profile) listRows() {
	if p.isFlat {
		p.list.setRows(p.tree.rows)
	} else {
		p.list.setRows(p.tree.unfoldedRows())
	}
}

// moveTo puts the cursor on a row, or at the top if the filter hides it.
func (p *Profile) moveTo(row *fieldRow) { p.list.MoveTo(slices.Index(p.list.Rows(), row)) }

// Loading implements [LoadingPage].
func (p *Profile) Loading() bool { return p.shown.Sampling && p.shown.Err == nil && !p.paused }

// Actions implements [Page].
func (p *Profile) Actions() []Action {
	host := p.cluster.host
	paneHint := "detail"
	if p.detail.hasFocus {
		paneHint = "fields"
	}
	followHint := "pause"
	if p.paused {
		followHint = "follow"
	}
	actions := []Action{
		{Key: KeyPane, Hint: paneHint, Run: p.togglePane},
		{Key: KeyEnter, Hint: "these records", Run: p.openRecords},
		p.groupAction(p.selection, p.currentPath),
		windowAction(host, p.selection, p.start),
		{Key: KeyFollow, Hint: followHint, Run: p.togglePause},
		p.revealAction(),
		p.timelineAction(p.selection, p.timelineField),
		{Key: KeyConfirm, Run: func() { p.decide(model.Confirmed) }},
		{Key: KeyDismiss, Run: func() { p.decide(model.Dismissed) }},
		{Key: KeyRefresh, Run: func() { p.start(p.selection) }},
		p.list.copyAction("the path", p.list.id),
		saveTableAction(host, savedTable{
			what:       "profile",
			suggestion: p.topic + ".profile.json",
			snapshot:   p.snapshotTable,
			document:   document{what: "profile", extensions: []string{".json"}, content: p.encode},
		}),
	}
	if p.detail.hasFocus {
		return append(actions, p.detail.actions()...)
	}
	actions = append(actions,
		Action{Key: KeyFold, Run: p.list.onCurrent(p.fold)},
		Action{Key: KeyUnfold, Run: p.list.onCurrent(p.unfold)},
	)
	return append(actions, withoutHints(p.list.actions())...)
}

// CommandLine implements [CommandPage].
func (p *Profile) CommandLine() ([]string, error) {
	if p.selection.Offset > 0 {
		return nil, errors.New("no command profiles from an offset; filter by @offset instead")
	}
	if p.selection.LastOfKey {
		return nil, errors.New("no command profiles the last record of each key")
	}
	flags := selectionFlags(p.selection)
	if p.selection.Size <= 0 {
		return p.topicCommand("profile", append(flags, "--all")...), nil
	}
	flags = append(flags, "--sample", fmt.Sprint(p.selection.Size))
	if p.selection.Strategy != "" {
		flags = append(flags, "--strategy", string(p.selection.Strategy))
	}
	return p.topicCommand("profile", flags...), nil
}

// fold closes a row. If the row is not open, it moves to its parent instead.
func (p *Profile) fold(row *fieldRow) {
	isOpen := row.children > 0 && !p.tree.isFolded(row)
	if !isOpen && row.parent != nil {
		p.moveTo(row.parent)
		return
	}
	p.tree.setFolded(row, true)
	p.listRows()
}

func (p *Profile) unfold(row *fieldRow) {
	p.tree.setFolded(row, false)
	p.listRows()
}

const noStatistics = "this row has no statistics"

func (p *Profile) togglePane() {
	if !p.detail.hasFocus && len(p.detail.stats) == 0 {
		p.cluster.host.Notify(dim(noStatistics))
		return
	}
	p.detail.hasFocus = !p.detail.hasFocus
}

// openRecords lists the records behind the current statistic of the detail pane.
func (p *Profile) openRecords() {
	stat, ok := p.detail.currentStat()
	if !ok {
		p.cluster.host.Notify(dim(noStatistics))
		return
	}
	selection := p.selection
	selection.Where = filter.And(selection.Where, stat.filter)
	selection.Strategy = model.Latest
	p.openSelection(RecordsTab, selection)
}

// decide confirms or dismisses the first finding of the current row. To dismiss free text is to release it.
func (p *Profile) decide(decision model.Decision) {
	row, ok := p.list.Current()
	isFreeText := ok && row.field != nil && row.field.FreeText != ""
	if isFreeText && decision == model.Dismissed && !row.field.HasPersonalFinding() {
		id := model.FindingID{Topic: p.topic, Path: row.field.Path, Kind: model.FindingFreeText}
		p.cluster.toggleDecision(decision, id)
		return
	}
	if !ok || row.field == nil || len(row.field.Findings) == 0 {
		p.cluster.host.Notify(dim("this row has no finding"))
		return
	}
	id := model.FindingID{Topic: p.topic, Path: row.field.Path, Kind: row.field.Findings[0].Kind}
	p.cluster.toggleDecision(decision, id)
}

// encode returns the profile on screen as JSON.
func (p *Profile) encode() ([]byte, error) {
	if p.dataset == nil {
		return nil, errors.New("no profile yet")
	}
	return json.MarshalIndent(api.NewSavedProfile(p.dataset.Profile), "", "  ")
}

// snapshotTable returns the fields that pass the filter, also those that are folded away.
func (p *Profile) snapshotTable() *table.Table {
	var fields []*model.FieldProfile
	if p.list.filter == "" && p.dataset != nil {
		fields = slices.DeleteFunc(pointersTo(p.dataset.Profile.Fields), (*model.FieldProfile).IsWrapper)
		return table.Fields(fields)
	}
	for _, row := range p.list.Rows() {
		if row.field != nil {
			fields = append(fields, row.field)
		}
	}
	return table.Fields(fields)
}

// failedAtStart reports whether the profile failed before it had read a record.
func (p *Profile) failedAtStart() bool {
	dataset := p.shown.Dataset
	hasRecords := dataset != nil && dataset.Profile.Sample.Read > 0
	return p.shown.Err != nil && !hasRecords
}

// View implements [Page].
func (p *Profile) View() Frame {
	body := widget.Lines{p.statusLine()}
	switch {
	case p.failedAtStart():
		body = append(body, errorNotice(p.shown.Err, p.width)...)
	case p.shown.Dataset != nil && !p.list.isEmpty():
		body = append(body, p.drawTable()...)
		if p.hasRoomForTwoPanes() {
			listWidth := p.listSize().width
			detail := p.detail.draw(p.shown.Dataset, size{p.width - listWidth - widget.SplitGap, p.height})
			return Frame{Body: widget.Split{Left: body, LeftWidth: listWidth, Right: detail}}
		}
		body = body.Fill(profileHeadHeight + p.list.Height())
		body = append(body, p.detail.draw(p.shown.Dataset, size{p.width, p.height - len(body)})...)
	}
	return Frame{Body: body}
}

// statusLine says whether the profile is live, and what it covers.
func (p *Profile) statusLine() widget.Line {
	if p.Loading() {
		return spinning(p.cluster.host, p.samplingProgress())
	}
	dataset := p.shown.Dataset
	if dataset == nil || p.failedAtStart() {
		return p.stateLabel()
	}

	left := dotted(p.stateLabel(), replacedLabel(p.shown.Replaced), accent(p.selection.Where))
	right := p.list.filterLabel()
	if dataset.Profile.Sample.Decoded > 0 {
		right = spaced(right, dim(text.Exactness(dataset.Profile)))
	}

	const separators = 5
	room := p.width - left.Width() - right.Width() - separators
	facts := fitFacts(room, mapSlice(p.sampleFacts(dataset), plain)...)
	return widget.Spread(dotted(left, facts), right, p.width)
}

func (p *Profile) samplingProgress() string {
	if p.shown.Dataset == nil {
		return "sampling…"
	}
	sample := &p.shown.Dataset.Profile.Sample
	wanted := sample.Offsets
	if p.selection.Size > 0 {
		wanted = min(wanted, p.selection.Size)
	}
	return "sampling " + text.Count(sample.Read) + " of " + text.Count(wanted)
}

// stateLabel says whether the topic is being followed. It is empty for a selection that ends in the past.
func (p *Profile) stateLabel() widget.Line {
	shown := p.shown
	switch {
	case shown.Err != nil && !shown.RetryAt.IsZero():
		return bad("○ " + describeOutage(shown.Health, p.cluster.host.Now()))
	case shown.Err != nil:
		return bad("○ stopped")
	case p.paused:
		return warn("‖ paused")
	case shown.CatchingUp:
		return warn("● catching up")
	case p.selection.Until.IsZero():
		return good("● live " + text.Count(int64(math.Round(shown.Rate))) + "/s")
	default:
		return nil
	}
}

// sampleFacts says what the profile covers, or why it covers nothing.
func (p *Profile) sampleFacts(dataset *model.Dataset) []string {
	now := p.cluster.host.Now()
	if dataset.Profile.Sample.Read == 0 {
		return append([]string{text.WhyEmpty(&dataset.Topic, p.selection)}, text.RangeFacts(p.selection, now)...)
	}
	facts := text.SampleFacts(dataset, p.selection, now)
	if fetched := dataset.Profile.Sample.FetchedBytes; fetched >= text.NotableBytes {
		facts = append(facts, "fetched "+text.Transferred(fetched))
	}
	return facts
}

func (p *Profile) drawTable() widget.Lines {
	nameWidth := p.tree.labelWidth
	if p.isFlat {
		nameWidth = p.tree.pathWidth
	}
	nameWidth = max(10, nameWidth)
	pane := p.listSize()

	name := widget.Column{Title: fieldColumnTitle, IsName: true, Width: 2 + min(nameWidth, max(16, pane.width/4))}
	if !p.isNarrow() {
		name.Max = 2 + min(nameWidth, pane.width/3)
	}
	summary := widget.Column{Title: "RANGE OR TOP", Width: 14, Max: 23, Drop: 2}
	shape := widget.Column{Title: "SHAPE", Width: 8, Drop: 3}
	if p.isWide() {
		summary.Width = 23
		summary.Max = 32
		shape.Width = 16
	}
	findings := widget.Column{Width: len(personalFlag)}
	if !p.isNarrow() {
		findings.Width = len("FINDINGS")
		findings.Title = "FINDINGS"
		findings.Max = p.width
	}

	table := widget.NewTable(pane.tableWidth(),
		name,
		widget.Column{Title: "TYPE", Width: len("timestamp?"), Drop: 1},
		widget.Column{Title: "NULL", Width: 9, Right: true},
		widget.Column{Title: "DISTINCT", Width: 9, Right: true},
		summary,
		shape,
		findings,
	)
	return p.list.drawTable(pane.width, !p.detail.hasFocus, table, func(row *fieldRow) widget.Line {
		return p.drawRow(table, row)
	})
}

func (p *Profile) drawRow(table widget.Table, row *fieldRow) widget.Line {
	field := row.field
	if field == nil {
		return warn("! " + row.problem())
	}
	folded := p.tree.isFolded(row) && !p.isFlat

	name := plain(row.id).Indent(2)
	if !p.isFlat {
		name = dim(foldArrow(row.children > 0, folded)).Plus(widget.Plain, row.label).Indent(2 * row.depth)
	}

	summaryText := text.Summary(field, table.Width(summaryColumn), p.cluster.host.Now())
	summary := plain(summaryText)
	switch {
	case summaryText == "" && folded:
		summary = dim(text.Plural(row.children, "field"))
	case field.Withheld:
		summary = dim(summaryText)
	}

	return table.Row(
		name,
		dim(row.typeName),
		missingCell(field),
		plain(text.ShortenCount(text.Distinct(field), 9)),
		summary,
		shapeCell(field, table.Width(shapeColumn)),
		findingsCell(row, folded, table.Width(findingsColumn)),
	)
}

// missingCell shows the share of records in which a field is null or absent.
func missingCell(field *model.FieldProfile) widget.Line {
	const barWidth, shareWidth = 4, 5
	if field.Missing() == 0 {
		return dim(text.Missing(field))
	}
	bar := dim(text.Bar(field.Missing(), field.Count, barWidth))
	return bar.Left(barWidth).Then(plain(text.Missing(field)).Right(shareWidth))
}

func shapeCell(field *model.FieldProfile, width int) widget.Line {
	counts, estimated := text.Shape(field)
	if estimated {
		return accent(text.Sparkline(counts, width-1)).Plus(widget.Dim, "≈")
	}
	return accent(text.Sparkline(counts, width))
}

// findingsCell words a row's findings, and those that its fold hides. In a narrow column it shows only a flag.
func findingsCell(row *fieldRow, folded bool, width int) widget.Line {
	const minWordsWidth = 12
	hiddenFlag := ""
	alerts := row.alerts
	if folded && row.flagBelow != "" {
		hiddenFlag = row.flagBelow
		alerts = append(slices.Clip(alerts), hiddenFlag+" inside")
	}

	flag := problemFlag
	if row.field.Personal() != nil || hiddenFlag == personalFlag {
		flag = personalFlag
	}
	switch {
	case width >= minWordsWidth:
		words := widget.Text(flagStyle(flag), strings.Join(alerts, "; "))
		return widget.Join("; ", words, dim(strings.Join(text.Remarks(row.field), "; ")))
	case len(alerts) == 0:
		return nil
	default:
		return widget.Text(flagStyle(flag), flag)
	}
}

// Close implements [Page].
func (p *Profile) Close() { p.task.Stop() }
