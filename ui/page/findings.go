package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"topiclens/model"
	"topiclens/profile/audit"
	"topiclens/profile/live"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// scanKind says what a [ClusterScan] lists. Its value is what one row is called.
type scanKind string

const (
	findingsScan scanKind = "finding"
	fieldsScan   scanKind = "field"
)

// ClusterScan lists the findings or the fields of all topics, and fills in as the monitor profiles them.
type ClusterScan struct {
	size
	cluster *Cluster
	kind    scanKind
	list    *listView[*scanRow]

	// The rows are rebuilt when one of these differs from the cluster's, or from the list's.
	snapshot            *live.ClusterSnapshot
	descriptionsVersion version
	filter              string

	// rowCache keeps the rows of each profile, because few profiles change from one snapshot to the next.
	rowCache map[*model.Profile]topicRows
	progress scanProgress
	// topics are those with a row that passes the filter.
	topics []string
	// These are the widths of the widest topic and path so far.
	topicWidth int
	pathWidth  int
}

// scanProgress counts topics. Those that failed count as done too.
type scanProgress struct{ total, done, failed int }

func (p *scanProgress) add(status *live.TopicStatus) {
	p.total++
	if status.Scanned() {
		p.done++
	}
	if status.Err != nil {
		p.failed++
	}
}

// topicRows are the rows of one topic, and those of them that pass the filter.
type topicRows struct{ all, matching []*scanRow }

// scanRow is a field, a finding about a field, or a finding about a whole topic.
type scanRow struct {
	id         string
	searchText string
	topic      string
	// field is nil for a finding about a whole topic.
	field *model.FieldProfile
	// finding is the zero value for a field without one.
	finding model.Finding
	// retention says how long the topic keeps what was found.
	retention string
}

func (r *scanRow) path() string {
	if r.field == nil {
		return "-"
	}
	return r.field.Path.String()
}

func (r *scanRow) isAboutDescription() bool { return r.finding.Kind == model.FindingUndescribed }

// NewFindings returns the page that lists personal data and problems of quality.
func NewFindings(c *Cluster, filter string) *ClusterScan {
	return newClusterScan(c, findingsScan, filter)
}

// NewFields returns the page that finds fields by their name, their type or their kind of value.
func NewFields(c *Cluster, filter string) *ClusterScan { return newClusterScan(c, fieldsScan, filter) }

func newClusterScan(c *Cluster, kind scanKind, filter string) *ClusterScan {
	byPath := func(a, b *scanRow) int { return cmp.Compare(a.path(), b.path()) }
	bySummary := func(a, b *scanRow) int { return cmp.Compare(b.finding.Summary, a.finding.Summary) }

	p := &ClusterScan{cluster: c, kind: kind}
	p.list = newListView(c.host, listOptions[*scanRow]{
		id:           func(row *scanRow) string { return row.id },
		customFilter: matchingScanRows,
		isMarked:     func(row *scanRow) bool { return c.marks.has(row.topic) },
		sortOrders: []sortOrder[*scanRow]{
			{column: "TOPIC"},
			{column: "FIELD", compare: byPath},
			{column: "LOOKS LIKE", compare: bySummary, descending: true},
		},
	})
	p.list.filter = filter
	if kind == findingsScan {
		p.list.filterHelp = "pii for personal data only, or any text"
	}
	return p
}

// matchingScanRows returns the rows that hold every word of a filter.
// The word pii asks for personal data, and not for whatever else a topic with pii in its name has.
func matchingScanRows(rows []*scanRow, filter string) []*scanRow {
	if slices.Contains(strings.Fields(strings.ToLower(filter)), personalFlag) {
		isOther := func(row *scanRow) bool { return row.finding.Kind != model.FindingPersonal }
		rows = slices.DeleteFunc(slices.Clone(rows), isOther)
	}
	return filterRows(rows, filter, func(row *scanRow) string { return row.searchText })
}

// Sync implements [Page].
func (p *ClusterScan) Sync(width, height int) {
	c := p.cluster
	p.size = size{width, height}
	c.monitor.SetFocus(live.Focus{All: true})

	wasDescribed := p.descriptionsVersion.catchUp(c.versions.descriptions)
	if wasDescribed {
		p.rowCache = nil
	}
	if wasDescribed || p.snapshot != c.snapshot || p.filter != p.list.filter {
		p.rebuild()
	}

	listHeight := height - 1
	if p.showsEvidenceBelow() {
		listHeight--
	}
	p.list.Resize(listHeight)
}

// showsEvidenceBelow reports whether the last line has the evidence of the current row, for lack of a column.
func (p *ClusterScan) showsEvidenceBelow() bool { return p.kind == findingsScan && p.isNarrow() }

func (p *ClusterScan) rebuild() {
	filterChanged := p.filter != p.list.filter
	p.snapshot = p.cluster.snapshot
	p.filter = p.list.filter

	wasAtTop := p.list.Cursor() == 0
	p.list.setRows(p.collectRows(filterChanged))

	// While rows come in, a cursor that was not moved stays at the top and does not follow its row.
	staysAtTop := wasAtTop && p.progress.done < p.progress.total
	hasNewFilter := filterChanged && p.filter != ""
	if staysAtTop || hasNewFilter {
		p.list.MoveTo(0)
	}
}

// collectRows returns the rows of all topics that pass the filter. It also updates the cache, progress and topics.
func (p *ClusterScan) collectRows(filterChanged bool) []*scanRow {
	oldCache := p.rowCache
	p.rowCache = make(map[*model.Profile]topicRows, len(oldCache))
	p.progress = scanProgress{}
	p.topics = nil

	// Most topics lack a description, so those rows go last, where they hide nothing else.
	var groups, lastGroups [][]*scanRow
	for _, status := range p.snapshot.Topics {
		if status.Topic.IsInternal() {
			continue
		}
		p.progress.add(status)
		if status.Profile == nil {
			continue
		}

		rows, isCached := oldCache[status.Profile]
		if !isCached {
			rows.all = p.rowsOf(status)
			p.widenFor(rows.all)
		}
		if !isCached || filterChanged {
			rows.matching = p.list.matching(rows.all)
		}
		p.rowCache[status.Profile] = rows
		if len(rows.matching) == 0 {
			continue
		}

		p.topics = append(p.topics, status.Topic.Name)
		end := len(rows.matching)
		if rows.matching[end-1].isAboutDescription() {
			end--
			lastGroups = append(lastGroups, rows.matching[end:])
		}
		groups = append(groups, rows.matching[:end])
	}
	return slices.Concat(append(groups, lastGroups...)...)
}

// widenFor grows the columns for the rows of one topic.
func (p *ClusterScan) widenFor(rows []*scanRow) {
	const minWidth, maxWidth = 12, 60
	topic := func(row *scanRow) string { return row.topic }
	p.topicWidth = widest(firstN(rows, 1), max(minWidth, p.topicWidth), maxWidth, topic)
	p.pathWidth = widest(rows, max(minWidth, p.pathWidth), maxWidth, (*scanRow).path)
}

func (p *ClusterScan) rowsOf(status *live.TopicStatus) []*scanRow {
	if p.kind == findingsScan {
		return p.findingRows(status)
	}
	var rows []*scanRow
	for _, field := range pointersTo(status.Profile.Fields) {
		if field.IsWrapper() {
			continue
		}
		var finding model.Finding
		if personal := field.Personal(); personal != nil {
			finding = *personal
		}
		rows = append(rows, p.newRow(status, field, finding))
	}
	return rows
}

// findingRows returns a topic's records that do not decode, the findings of its fields, and last what it lacks.
func (p *ClusterScan) findingRows(status *live.TopicStatus) []*scanRow {
	var rows []*scanRow
	for _, found := range audit.Findings(status.Dataset, p.cluster.about(status.Dataset)) {
		rows = append(rows, p.newRow(status, found.Field, found.Finding))
	}
	return rows
}

func (p *ClusterScan) newRow(status *live.TopicStatus, field *model.FieldProfile, finding model.Finding) *scanRow {
	row := &scanRow{topic: status.Topic.Name, field: field, finding: finding, retention: text.Retention(&status.Topic)}
	row.id = fmt.Sprint(row.topic, " ", row.path(), " ", finding.Kind)
	if field == nil {
		row.id += " " + finding.Summary
	}

	// The summary is there without hyphens too, so that "email" finds "e-mail".
	words := []string{row.path(), finding.Summary, strings.ReplaceAll(finding.Summary, "-", "")}
	if finding.Kind == model.FindingPersonal {
		words = append(words, personalFlag, "personal data")
	}
	if p.kind == findingsScan {
		words = append(words, row.topic, finding.Evidence, string(finding.Decision))
	} else {
		words = append(words, field.Type)
	}
	// In lower case already, it costs a filter no copy.
	row.searchText = strings.ToLower(strings.Join(words, " "))
	return row
}

func (p *ClusterScan) isComplete() bool {
	return p.snapshot.Listed && p.progress.done == p.progress.total
}

// Loading implements [LoadingPage].
func (p *ClusterScan) Loading() bool { return !p.isComplete() && !p.cluster.Offline() }

// Actions implements [Page].
func (p *ClusterScan) Actions() []Action {
	c := p.cluster
	confirm := Action{Key: KeyConfirm, Run: p.list.onCurrent(func(row *scanRow) { p.decide(row, model.Confirmed) })}
	dismiss := Action{Key: KeyDismiss, Run: p.list.onCurrent(func(row *scanRow) { p.decide(row, model.Dismissed) })}
	if p.kind == findingsScan {
		confirm.Hint = "confirm"
		dismiss.Hint = "dismiss"
	}
	currentTopic := ""
	if row, ok := p.list.Current(); ok {
		currentTopic = row.topic
	}

	actions := []Action{
		{Key: KeyEnter, Hint: "open", Run: p.list.onCurrent(p.open)},
		{Key: KeyProfile, Run: p.list.onCurrent(p.open)},
		p.saveAction().withHint("save"),
		confirm,
		dismiss,
		{Key: KeyMark, Hint: "mark topic", Run: p.list.onCurrent(func(row *scanRow) { c.marks.toggle(row.topic) })},
		{Key: KeyMarkAll, Run: func() { c.marks.toggle(p.topics...) }},
		p.list.copyAction("the path", (*scanRow).path),
	}
	return slices.Concat(p.list.actions(), actions, c.topicActions(currentTopic, nil))
}

// CommandLine implements [CommandPage]. The command cannot search as the filter does, so it may list more.
func (p *ClusterScan) CommandLine() ([]string, error) {
	switch {
	case p.kind == fieldsScan:
		return nil, errNoCommand
	case strings.EqualFold(p.filter, personalFlag):
		return []string{"findings", "--kind", string(model.FindingPersonal)}, nil
	default:
		return []string{"findings"}, nil
	}
}

// open shows a row in its topic: in the profile, or for a missing description in the Config tab.
func (p *ClusterScan) open(row *scanRow) {
	c := p.cluster
	switch {
	case row.isAboutDescription():
		c.host.Push(NewTopic(c, row.topic, configTab))
	case row.field == nil:
		c.host.Push(newTopicAtRow(c, row.topic, row.finding.Summary))
	default:
		c.host.Push(newTopicAtRow(c, row.topic, row.path()))
	}
}

// decide applies a decision to the listed rows that are marked, or to the current row if none is.
func (p *ClusterScan) decide(current *scanRow, decision model.Decision) {
	rows := slices.DeleteFunc(slices.Clone(p.list.Rows()), func(row *scanRow) bool {
		return !p.cluster.marks.has(row.topic)
	})
	if len(rows) == 0 {
		rows = []*scanRow{current}
	}

	var ids []model.FindingID
	for _, row := range rows {
		if row.finding.Kind != "" && row.field != nil {
			ids = append(ids, model.FindingID{Topic: row.topic, Path: row.field.Path, Kind: row.finding.Kind})
		}
	}
	if len(ids) == 0 {
		p.cluster.host.Notify(dim("this row has no finding about a field"))
		return
	}
	p.cluster.toggleDecision(decision, ids...)
}

// name returns "findings" or "fields".
func (p *ClusterScan) name() string { return string(p.kind) + "s" }

// View implements [Page].
func (p *ClusterScan) View() Frame {
	return Frame{Title: spaced(strong(p.name()), p.list.filterLabel()), Status: p.status(), Body: p.body()}
}

func (p *ClusterScan) status() widget.Line {
	var parts []widget.Line
	if !p.isNarrow() {
		found := text.Plural(p.list.Len(), string(p.kind)) + " in " + text.Plural(len(p.topics), "topic")
		parts = append(parts, dim(found))
	}

	progress := p.progress
	scanned := "scanned " + text.Count(progress.done-progress.failed) + " of " + text.Count(progress.total)
	if p.isComplete() {
		parts = append(parts, dim(scanned))
	} else {
		parts = append(parts, spinning(p.cluster.host, scanned))
	}
	if progress.failed > 0 {
		parts = append(parts, warn(text.Count(progress.failed)+" unread"))
	}
	return dotted(parts...)
}

func (p *ClusterScan) body() widget.Lines {
	if p.list.isEmpty() {
		switch {
		case !p.isComplete():
			return notice(widget.Dim, "scanning…", p.width)
		case p.filter != "":
			return notice(widget.Dim, "no match", p.width)
		default:
			return notice(widget.Dim, "no "+p.name(), p.width)
		}
	}
	lines := p.drawTable()
	if row, ok := p.list.Current(); ok && p.showsEvidenceBelow() {
		return append(lines.Fill(p.height-1), evidenceCell(row).Indent(gutter))
	}
	return lines
}

func (p *ClusterScan) drawTable() widget.Lines {
	const looksLikeWidth, lastColumn = 20, 4
	nameRoom := (p.tableWidth() - looksLikeWidth - 4) / 2
	looksLike := widget.Column{Title: "LOOKS LIKE", Width: looksLikeWidth}
	// On a screen of middle width, the last column needs the room more.
	if p.isNarrow() || p.isWide() {
		looksLike.Max = 30
	}
	fourth := widget.Column{Title: "TYPE", Width: 14, Drop: 2}
	last := widget.Column{Title: "RANGE OR TOP", Width: 16, Max: p.width, Drop: 1, Hidden: p.isNarrow()}
	if p.kind == findingsScan {
		fourth.Title = "MATCHED"
		fourth.Right = true
		last.Title = "EVIDENCE"
	}
	table := widget.NewTable(p.tableWidth(),
		widget.Column{Title: "TOPIC", IsName: true, Width: min(p.topicWidth, nameRoom, 30)},
		widget.Column{Title: "FIELD", IsName: true, Width: min(p.pathWidth, nameRoom, 24)},
		looksLike,
		fourth,
		last,
	)

	now := p.cluster.host.Now()
	return p.list.drawTable(p.width, focused, table, func(row *scanRow) widget.Line {
		cells := []widget.Line{plain(row.topic), plain(row.path()), looksLikeCell(&row.finding)}
		if p.kind == findingsScan {
			cells = append(cells, matchedCell(&row.finding), evidenceCell(row))
		} else {
			cells = append(cells, dim(shortType(row.field)), dim(text.Summary(row.field, table.Width(lastColumn), now)))
		}
		return table.Row(cells...)
	})
}

func looksLikeCell(finding *model.Finding) widget.Line {
	if finding.Decision == model.Dismissed {
		return dim("✗ " + finding.Summary)
	}
	summary := finding.Summary
	if finding.Decision == model.Confirmed {
		summary = "✓ " + summary
	}
	if finding.Kind == model.FindingPersonal {
		return personal(summary)
	}
	return plain(summary)
}

func matchedCell(finding *model.Finding) widget.Line {
	if finding.Matched == 0 {
		return plain("-")
	}
	return plain(text.Count(finding.Matched) + " of " + text.Count(finding.Of))
}

// evidenceCell shows the user's decision, the evidence and, for personal data, how long the topic keeps it.
func evidenceCell(row *scanRow) widget.Line {
	finding := &row.finding
	decision := dim(string(finding.Decision))
	if finding.Decision == model.Confirmed {
		decision = good(string(finding.Decision))
	}
	cell := dotted(decision, dim(finding.Evidence))
	switch finding.Kind {
	case model.FindingPersonal:
		return dotted(cell, dim(row.retention))
	case model.FindingUndescribed:
		return dim("d adds what is missing")
	default:
		return cell
	}
}

// Close implements [Page].
func (p *ClusterScan) Close() {}
