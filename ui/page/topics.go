package page

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"

	"topiclens/model"
	"topiclens/profile/inventory"
	"topiclens/profile/live"
	"topiclens/ui/table"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// The column of names keeps within these widths.
const minNameWidth, maxNameWidth = 14, 80

// Topics lists a cluster's topics, beside a preview of the current one.
type Topics struct {
	size
	cluster *Cluster
	list    *listView[*live.TopicStatus]
	dataHub *dataHubStates

	// The rows are rebuilt when one of these differs from the cluster's.
	snapshot            *live.ClusterSnapshot
	showInternal        bool
	descriptionsVersion version

	// filter is the last one that had no mistake, and filterErr is the mistake in the one that is typed.
	filter    *inventory.Filter
	filterErr error
	groups    inventory.Groups
	facts     map[*live.TopicStatus]*inventory.Facts
	// overview sums up all rows.
	overview widget.Line
	// longestName is the width of the longest name.
	longestName int
	// usualNameWidth is what the names that pass the filter need, but for a few long ones.
	usualNameWidth int
	// underReplicated counts the rows with a replica that is out of sync.
	underReplicated int
	// isSwitched is set while the user has switched the preview: on where it is off by default, and else off.
	isSwitched bool
}

// NewTopics returns the page.
func NewTopics(c *Cluster) *Topics {
	p := &Topics{cluster: c, dataHub: newDataHubStates(c), filter: &inventory.Filter{}}
	p.list = newListView(c.host, listOptions[*live.TopicStatus]{
		id:           topicName,
		customFilter: p.matching,
		filterHelp:   "text, or: pii, idle > 30d and readers = 0, owner is null",
		filterWords:  inventory.Columns(),
		isMarked:     func(status *live.TopicStatus) bool { return c.marks.has(status.Topic.Name) },
		sortOrders: append([]sortOrder[*live.TopicStatus]{
			{column: "TOPIC"},
			largestFirst("RECORDS", func(status *live.TopicStatus) int64 { return status.Topic.Offsets() }),
			largestFirst("SIZE", func(status *live.TopicStatus) int64 { return status.Topic.Size.Value }),
			largestFirst("LAG", p.worstLag),
			largestFirst("RATE", func(status *live.TopicStatus) float64 {
				rate, _ := status.In.Rate()
				return rate
			}),
		}, p.factOrders()...),
	})
	return p
}

// worstLag returns the lag of the group that is furthest behind on a topic, or -1 if no group reads it.
func (p *Topics) worstLag(status *live.TopicStatus) int64 {
	lags := p.cluster.snapshot.Lags[status.Topic.Name]
	if len(lags) == 0 {
		return -1
	}
	return lags[0].Lag
}

// Sync implements [Page].
func (p *Topics) Sync(width, height int) {
	c := p.cluster
	p.size = size{width, height}
	wasDescribed := p.descriptionsVersion.catchUp(c.versions.descriptions)
	if wasDescribed || p.snapshot != c.snapshot || p.showInternal != c.showInternal {
		p.rebuild()
	}
	p.list.Resize(height - 1)

	visible, _ := p.list.Visible()
	wanted := live.Focus{
		Visible:    mapSlice(visible, topicName),
		AllRows:    p.needsAllProfiles(),
		LastWrites: live.VisibleTopics,
	}
	if p.needsAllLastWrites() {
		wanted.LastWrites = live.AllTopics
	}
	if p.showsPreview() {
		wanted.Current = p.currentName()
	}
	c.monitor.SetFocus(wanted)
	if p.showsDataHub() {
		p.dataHub.request(visible)
	}
}

func (p *Topics) rebuild() {
	p.snapshot = p.cluster.snapshot
	p.showInternal = p.cluster.showInternal

	rows := slices.DeleteFunc(slices.Clone(p.snapshot.Topics), func(status *live.TopicStatus) bool {
		return status.Topic.IsInternal() && !p.showInternal
	})
	p.groups = inventory.NewGroups(p.snapshot.Groups, p.snapshot.Lags)
	p.facts = map[*live.TopicStatus]*inventory.Facts{}
	p.overview = p.drawOverview(rows)

	// While a filter's matches come in, a cursor that was not moved stays at the top.
	staysAtTop := p.filter.HasConditions() && p.list.Cursor() == 0
	isFirstListing := p.list.isEmpty()
	p.list.setRows(rows)
	if staysAtTop {
		p.list.MoveTo(0)
	} else if isFirstListing {
		p.list.MoveTo(slices.Index(mapSlice(p.list.Rows(), topicName), p.cluster.FirstTopic()))
	}

	p.underReplicated = 0
	for _, status := range rows {
		if len(status.Topic.UnderReplicated()) > 0 {
			p.underReplicated++
		}
	}

	p.longestName = widest(rows, minNameWidth, maxNameWidth, topicName)
}

// showsPreview reports whether the preview is beside the list or, on a narrow screen, in its place.
func (p *Topics) showsPreview() bool {
	byDefault := !p.isNarrow() && !p.isAboutFacts()
	return byDefault != p.isSwitched
}

func (p *Topics) showsOnlyPreview() bool { return p.isNarrow() && p.showsPreview() }

func (p *Topics) showsDataHub() bool { return p.isWide() && p.cluster.exports.sink.REST != nil }

// currentName returns the name of the topic under the cursor, or "".
func (p *Topics) currentName() string {
	status, ok := p.list.Current()
	if !ok {
		return ""
	}
	return status.Topic.Name
}

// Loading implements [LoadingPage].
func (p *Topics) Loading() bool {
	c := p.cluster
	switch {
	case c.Exporting():
		return true
	case c.Offline():
		return false
	case !c.snapshot.Listed:
		return true
	}
	if waiting, _ := p.unjudged(); waiting > 0 {
		return true
	}
	current, ok := p.list.Current()
	return ok && p.showsPreview() && isBeingSampled(current)
}

// saveAction returns the key that saves a recipe for the marked topics, or the listed topics as a table.
func (p *Topics) saveAction() Action {
	c := p.cluster
	return saveTableAction(c.host, savedTable{
		what:       "topics",
		suggestion: "recipe.yml",
		snapshot: func() *table.Table {
			result := table.Topics(mapSlice(p.list.Rows(), p.factsOf))
			if slices.ContainsFunc(p.list.Rows(), func(status *live.TopicStatus) bool { return !status.HasLastWrite }) {
				result.Notes = []string{"the last write of some topics was not looked up; sort by it first"}
			}
			return result
		},
		document: document{
			what:       "recipe",
			extensions: []string{".yml", ".yaml", ".json"},
			content:    c.recipeFor(func() []string { return c.marks.orElse(p.currentName()) }),
		},
	})
}

// CommandLine implements [CommandPage].
func (p *Topics) CommandLine() ([]string, error) {
	args := []string{"topics"}
	switch {
	case p.filterErr != nil:
		return nil, p.filterErr
	case p.filter.HasConditions():
		args = append(args, "--where", p.list.filter)
	case p.list.filter != "":
		args = append(args, p.list.filter)
	}
	if p.showInternal {
		args = append(args, "--internal")
	}
	return args, nil
}

// Actions implements [Page].
func (p *Topics) Actions() []Action {
	c := p.cluster
	var actions []Action
	if p.showsOnlyPreview() {
		actions = append(actions, Action{Key: KeyBack, Run: func() { p.isSwitched = false }})
	}
	actions = append(actions,
		Action{Key: KeyEnter, Hint: "open", Run: p.opener(RecordsTab)},
		Action{Key: KeyProfile, Hint: "profile", Run: p.opener(profileTab)},
		Action{Key: KeyHealth, Hint: "health", Run: func() { c.host.Push(NewHealth(c)) }},
		Action{Key: KeyTimeline, Hint: "timeline", Run: p.list.onCurrent(func(status *live.TopicStatus) {
			c.host.Push(NewTimeline(c, status.Topic.Name, ""))
		})},
		Action{Key: KeyGroup, Hint: "group", Run: p.list.onCurrent(func(status *live.TopicStatus) {
			topic := &topicContext{cluster: c, topic: status.Topic.Name}
			topic.askToGroup(model.Selection{}, "")
		})},
		Action{Key: KeyMark, Hint: "mark", Run: p.list.onCurrent(func(status *live.TopicStatus) {
			c.marks.toggle(status.Topic.Name)
		})},
		Action{Key: KeyMarkAll, Hint: "mark all", Run: func() {
			c.marks.toggle(mapSlice(p.list.Rows(), topicName)...)
		}},
		Action{Key: KeyRefresh, Run: p.dataHub.forget},
		Action{Key: KeyDescribe, Hint: describeHint, Run: func() { c.editNotes(c.marks.orElse(p.currentName())) }},
		p.list.copyAction("the name", topicName),
		p.saveAction(),
	)
	for tab, binding := range KeyTabs {
		actions = append(actions, Action{Key: binding, Run: p.opener(Tab(tab))})
	}
	actions = slices.Concat(actions, c.topicActions(p.currentName(), nil), p.list.actions())

	paneHint := "preview"
	switch {
	case p.showsOnlyPreview():
		paneHint = "list"
	case p.showsPreview():
		paneHint = "more columns"
	}
	actions = append(actions, Action{Key: KeyPane, Hint: paneHint, Run: func() { p.isSwitched = !p.isSwitched }})
	return withKeysFirst(actions, p.likeliestKeys()...)
}

// likeliestKeys returns what the user most likely does next. A narrow footer has room for only a few hints.
func (p *Topics) likeliestKeys() []*key.Binding {
	switch {
	case len(p.cluster.marks) > 0:
		return []*key.Binding{KeyExport, KeyCompare, KeyDescribe, KeyMark}
	case p.filter.HasConditions():
		return []*key.Binding{KeyEnter, KeyMarkAll, KeyDescribe, KeyProfile}
	case p.list.filter != "":
		return []*key.Binding{KeyEnter, KeyProfile, KeyTimeline, KeyGroup, KeyMark}
	default:
		return []*key.Binding{KeyEnter, KeyFilter, KeyProfile, KeyHealth}
	}
}

// opener returns a function that opens the current topic at a tab.
func (p *Topics) opener(tab Tab) func() {
	return p.list.onCurrent(func(status *live.TopicStatus) {
		p.cluster.host.Push(NewTopic(p.cluster, status.Topic.Name, tab))
	})
}

// View implements [Page].
func (p *Topics) View() Frame {
	title := p.list.title("topics")
	room := p.width - p.cluster.HeaderPrefix(p.width).Width() - title.Width() - columnGap
	return Frame{Title: title, Status: fitFacts(room, p.statusFacts()...), Body: p.body()}
}

// statusFacts returns what the header says, with the most important first.
func (p *Topics) statusFacts() []widget.Line {
	c := p.cluster
	urgent := dotted(p.replicationStatus(), p.summary())
	facts := []widget.Line{urgent, c.exportStatus()}
	if c.Exporting() {
		facts = []widget.Line{dotted(facts...)}
	}
	if p.list.filter == "" && len(c.marks) == 0 {
		facts = append(facts, p.overview)
	}
	return slices.DeleteFunc(facts, widget.Line.IsEmpty)
}

// replicationStatus counts the topics that lack replicas, most of which may be off the screen.
func (p *Topics) replicationStatus() widget.Line {
	if p.underReplicated == 0 {
		return nil
	}
	return warn(text.Plural(p.underReplicated, "topic") + " under-replicated")
}

func (p *Topics) body() widget.Pane {
	c := p.cluster
	current, _ := p.list.Current()
	switch {
	case !c.snapshot.Listed && c.Offline():
		return errorNotice(c.snapshot.Err, p.width)
	case !c.snapshot.Listed:
		return loadingNotice(c.host, "listing topics…", p.width)
	case len(c.snapshot.Topics) == 0:
		return notice(widget.Dim, "no topics, or none that this user may describe", p.width)
	case p.list.isEmpty():
		return notice(widget.Dim, "only internal topics; :internal shows them", p.width)
	case p.showsOnlyPreview():
		return drawPreview(c, current, p.size)
	case !p.showsPreview():
		return p.drawTable(p.width)
	}
	listWidth := p.listWidth()
	return widget.Split{
		Left:      p.drawTable(listWidth),
		LeftWidth: listWidth,
		Right:     drawPreview(c, current, size{p.width - listWidth - widget.SplitGap, p.height}),
	}
}

// The widths of the columns of facts. Where there is room, a title gets one more cell for the arrow of the order.
const (
	lastWriteWidth = len(lastWriteColumn)
	readersWidth   = len(readersColumn)
	ownerWidth     = 8
)

// listWidth returns how much of the screen the list takes beside the preview.
func (p *Topics) listWidth() int {
	const (
		figuresWidth    = 43
		activityWidth   = 14
		dataHubWidth    = 9
		minPreviewWidth = 38
		columnGap       = 2
	)
	width := p.longestName + figuresWidth
	if p.isWide() {
		width += activityWidth
	}
	if p.showsDataHub() {
		width += dataHubWidth
	}
	width = min(width, p.width-max(minPreviewWidth, p.width/3))

	// The facts may take more than that, each only if it fits whole.
	for _, factWidth := range []int{lastWriteWidth, readersWidth, ownerWidth} {
		if width+columnGap+factWidth > p.width-minPreviewWidth {
			break
		}
		width += columnGap + factWidth
	}
	return width
}

// nameWidth returns how much of the room the names need. They get what the other columns leave of the rest.
func (p *Topics) nameWidth(room int) int { return min(room, p.usualNameWidth) }

func (p *Topics) drawTable(width int) widget.Lines {
	// fixedWidth is what the columns that are never dropped take, besides the name.
	const fixedWidth, recordsWidth, lagWidth = 26, 9, 7
	name := widget.Column{Title: "TOPIC", IsName: true, Max: p.longestName}
	name.Width = p.nameWidth(width - gutter - fixedWidth)
	format := widget.Column{Title: "FORMAT", Width: 6, Drop: 6}
	records := widget.Column{Title: "RECORDS", Width: recordsWidth, Right: true}
	size := widget.Column{Title: "SIZE", Width: 5, Right: true, Drop: 5}
	rate := widget.Column{Title: "RATE", Width: 9, Right: true, Drop: 4, Hidden: !p.isWide()}
	lag := widget.Column{Title: "LAG", Width: lagWidth, Right: true}
	trend := widget.Column{Width: 1, Drop: 4, Hidden: !p.isWide()}
	lastWrite := widget.Column{Title: lastWriteColumn, Width: lastWriteWidth, Right: true, Drop: 3}
	lastWrite.Max = lastWriteWidth + 1
	readers := widget.Column{Title: readersColumn, Width: readersWidth, Right: true, Drop: 2}
	readers.Max = readersWidth + 1
	owner := widget.Column{Title: ownerColumn, Width: ownerWidth, Max: 40, Drop: 1}
	dataHub := widget.Column{Title: "DATAHUB", Width: 7, Drop: 4, Hidden: !p.showsDataHub()}
	if p.isAboutFacts() && p.isNarrow() {
		const factsWidth = 54
		name.Width = p.nameWidth(width - gutter - factsWidth)
		records.Drop = 1
		lag.Drop = 1
		owner.Drop = 2
	}

	now := p.cluster.host.Now()
	flag := widget.Column{Width: 3}
	table := widget.NewTable(width-gutter,
		name, format, records, size, rate, lag, trend, lastWrite, readers, owner, dataHub, flag)
	return p.list.drawTable(width, focused, table, func(status *live.TopicStatus) widget.Line {
		facts := p.factsOf(status)
		topic := &status.Topic
		lag, trend := p.lagCells(topic.Name, lagWidth)
		return table.Row(
			plain(topic.Name),
			formatCell(status),
			resultCell(topic.Ranges, text.ShortenCount(text.Records(status.Dataset), recordsWidth)),
			resultCell(topic.Size, text.TopicSize(topic)),
			rateCell(status),
			lag,
			trend,
			lastWriteCell(status, now),
			readersCell(facts),
			ownerCell(facts),
			p.dataHub.cell(topic.Name),
			flagCell(status),
		)
	})
}

// lagCells returns the lag of the group that is furthest behind on a topic, and which way it is moving.
func (p *Topics) lagCells(topic string, width int) (lag, trend widget.Line) {
	snapshot := p.cluster.snapshot
	lags := snapshot.Lags[topic]
	switch {
	case len(lags) > 0:
		return plain(text.ShortenCount(text.TopicLag(&lags[0]), width)), trendArrow(&lags[0])
	case !snapshot.Groups.Known:
		return unknownCell(snapshot.Groups.Err), nil
	default:
		return dim("-"), nil
	}
}

// resultCell shows the text of a result, or why that is not known.
func resultCell[T any](result model.Result[T], known string) widget.Line {
	if !result.Known {
		return unknownCell(result.Err)
	}
	return plain(known)
}

func rateCell(status *live.TopicStatus) widget.Line {
	rate, known := status.In.Rate()
	switch {
	case !known:
		return unknownCell(status.Topic.Ranges.Err)
	case rate == 0:
		return dim(text.Rate(rate))
	default:
		return plain(text.Rate(rate))
	}
}

func formatCell(status *live.TopicStatus) widget.Line {
	switch {
	case status.Value.Format != "":
		return dim(text.Format(&status.Value))
	case lacksPermission(status.Err):
		return warn("denied")
	case status.Depth == 0 || status.Err != nil:
		return unknownCell(status.Err)
	default:
		return dim("-")
	}
}

// flagCell flags a topic that is offline or under-replicated, and else one that has findings.
func flagCell(status *live.TopicStatus) widget.Line {
	switch {
	case len(status.Topic.Offline()) > 0:
		return bad("off")
	case len(status.Topic.UnderReplicated()) > 0:
		return bad("isr")
	default:
		flag := findingFlag(status)
		return widget.Text(flagStyle(flag), flag)
	}
}

// The flags of a row that has findings: of personal data, or of anything else.
const (
	personalFlag = "pii"
	problemFlag  = "!"
)

func flagStyle(flag string) widget.Style {
	if flag == personalFlag {
		return widget.Personal
	}
	return widget.Warn
}

// findingFlag returns the flag of a topic, or "" if it has no finding that stands and all of its records decode.
func findingFlag(status *live.TopicStatus) string {
	if status.Profile == nil {
		return ""
	}
	flag := ""
	if len(status.Profile.Sample.Failures) > 0 || status.Value.Err != nil {
		flag = problemFlag
	}
	stands := func(finding model.Finding) bool { return finding.Decision != model.Dismissed }
	for i := range status.Profile.Fields {
		field := &status.Profile.Fields[i]
		if field.Personal() != nil {
			return personalFlag
		}
		if slices.ContainsFunc(field.Findings, stands) {
			flag = problemFlag
		}
	}
	return flag
}

// Close implements [Page].
func (p *Topics) Close() { p.dataHub.task.Stop() }
