package page

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/profile/activity"
	"topiclens/ui/table"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// Groups lists consumer groups, of the cluster or of one topic, with the partitions of the current one below.
type Groups struct {
	size
	cluster *Cluster
	// topic is empty for the groups of the whole cluster.
	topic string

	list      *listView[*groupRow]
	nameWidth int
	// firstGroup points into the snapshot's groups. Most snapshots
	// share those, and the rows are rebuilt only for one that does not.
	firstGroup *model.Group

	partitions          *listView[model.GroupOffset]
	partitionsHaveFocus bool

	ages *lagAges
}

type groupRow struct {
	*model.Group
	// offsets are the group's committed offsets on the page's topic, or all of them.
	offsets []model.GroupOffset
	// lag is their sum, or -1 if none is known.
	lag int64
	// trend is how much the lag grows each second.
	trend    float64
	hasTrend bool
}

func groupName(row *groupRow) string { return row.Name }

// NewGroups returns the page for a topic, or for the whole cluster if topic is empty.
func NewGroups(c *Cluster, topic string) *Groups {
	p := &Groups{cluster: c, topic: topic, ages: newLagAges(c)}
	p.list = newListView(c.host, listOptions[*groupRow]{
		id: groupName,
		searchText: func(row *groupRow) string {
			return row.Name + " " + row.State + " " + text.GroupKind(row.Group) + " " + strings.Join(row.Topics(), " ")
		},
		sortOrders: []sortOrder[*groupRow]{
			{column: "GROUP"},
			largestFirst("LAG", func(row *groupRow) int64 { return row.lag }),
			largestFirst("MEMBERS", func(row *groupRow) int { return len(row.Members) }),
		},
	})
	p.partitions = newListView(c.host, listOptions[model.GroupOffset]{
		id: func(offset model.GroupOffset) string { return fmt.Sprint(offset.Topic, " ", offset.Partition) },
	})
	return p
}

// Sync implements [Page].
func (p *Groups) Sync(width, height int) {
	// frameHeight is the status line, the two headings, and the empty line and the rule between the tables.
	const frameHeight, roomForPartitions = 5, 14
	p.size = size{width, height}

	groups := p.cluster.snapshot.Groups.Value
	if len(groups) == 0 {
		p.list.setRows(nil)
	} else if &groups[0] != p.firstGroup {
		p.firstGroup = &groups[0]
		p.rebuild(groups)
	}
	p.list.Resize(min(p.list.Len(), max(height/2, height-roomForPartitions)))

	if row, ok := p.list.Current(); ok {
		p.partitions.setRows(row.offsets)
		p.partitions.Resize(height - p.list.Height() - frameHeight)
		p.ages.request(p.offsetsToAge(row))
	}
}

func (p *Groups) rebuild(groups []model.Group) {
	isOnTopic := func(offset model.GroupOffset) bool { return offset.Topic == p.topic }
	var rows []*groupRow
	for i := range groups {
		group := &groups[i]
		if p.topic != "" && !slices.ContainsFunc(group.Offsets, isOnTopic) {
			continue
		}
		row := &groupRow{Group: group, offsets: group.On(p.topic), lag: -1}
		if lag, known := model.Lag(row.offsets); known {
			row.lag = lag
		}
		row.trend, row.hasTrend = p.cluster.snapshot.Lags.Trend(group, p.topic)
		rows = append(rows, row)
	}
	p.list.setRows(rows)
	p.nameWidth = widest(rows, 12, 60, groupName)
}

// offsetsToAge returns the offsets whose age is worth a fetch each: those
// of all groups on screen if they are few, and else those of the current group.
func (p *Groups) offsetsToAge(current *groupRow) []model.GroupOffset {
	const maxOnScreen, maxOfCurrent = 32, 256
	var onScreen []model.GroupOffset
	visible, _ := p.list.Visible()
	for _, row := range visible {
		onScreen = append(onScreen, offsetsBehind(row.offsets)...)
		if len(onScreen) > maxOnScreen {
			return firstN(offsetsBehind(current.offsets), maxOfCurrent)
		}
	}
	return onScreen
}

// offsetsBehind returns the offsets that have a lag.
func offsetsBehind(offsets []model.GroupOffset) []model.GroupOffset {
	return slices.DeleteFunc(slices.Clone(offsets), func(offset model.GroupOffset) bool { return offset.Lag <= 0 })
}

// Loading implements [LoadingPage].
func (p *Groups) Loading() bool {
	groups := p.cluster.snapshot.Groups
	return !groups.Known && groups.Err == nil
}

// Actions implements [Page].
func (p *Groups) Actions() []Action {
	if p.list.isEmpty() && !p.partitionsHaveFocus {
		return nil
	}
	paneHint := "partitions"
	if p.partitionsHaveFocus {
		paneHint = "groups"
	}
	actions := []Action{
		{Key: KeyEnter, Hint: "unread records", Run: p.list.onCurrent(p.openCurrent)},
		{Key: KeyPane, Hint: paneHint, Run: p.toggleFocus},
		{Key: KeyRefresh, Run: p.ages.forget},
		p.list.copyAction("the name", groupName),
		saveTableAction(p.cluster.host, savedTable{
			what:       "groups",
			suggestion: "groups.csv",
			snapshot:   p.snapshotTable,
		}),
	}
	if p.partitionsHaveFocus {
		actions = append(actions, Action{Key: KeyBack, Run: p.toggleFocus})
		return append(actions, p.partitions.actions()...)
	}
	return append(actions, p.list.actions()...)
}

// snapshotTable returns the table of the pane that has the focus.
func (p *Groups) snapshotTable() *table.Table {
	narrowed := func(row *groupRow) model.Group {
		group := *row.Group
		group.Offsets = row.offsets
		return group
	}
	if row, ok := p.list.Current(); ok && p.partitionsHaveFocus {
		return table.GroupPartitions([]model.Group{narrowed(row)})
	}
	return table.Groups(mapSlice(p.list.Rows(), narrowed))
}

// CommandLine implements [CommandPage].
func (p *Groups) CommandLine() ([]string, error) {
	args := []string{"groups"}
	if row, ok := p.list.Current(); ok && p.partitionsHaveFocus {
		args = append(args, row.Name)
	}
	if p.topic != "" {
		args = append(args, "--topic", p.topic)
	}
	return args, nil
}

// openCurrent opens the partition under the cursor or, on a group, the one that is furthest behind.
func (p *Groups) openCurrent(row *groupRow) {
	if offset, ok := p.partitions.Current(); ok && p.partitionsHaveFocus {
		p.cluster.openUnread(offset)
		return
	}
	p.cluster.openFurthestBehind(row.offsets)
}

func (p *Groups) toggleFocus() {
	if !p.partitionsHaveFocus && p.partitions.Len() == 0 {
		p.cluster.host.Notify(dim(noCommits))
		return
	}
	p.partitionsHaveFocus = !p.partitionsHaveFocus
}

const noCommits = "this group has committed no offset"

// openFurthestBehind lists the unread records of the partition on which a group has its largest lag.
func (c *Cluster) openFurthestBehind(offsets []model.GroupOffset) {
	if len(offsets) == 0 {
		c.host.Notify(dim(noCommits))
		return
	}
	c.openUnread(slices.MaxFunc(offsets, func(a, b model.GroupOffset) int { return cmp.Compare(a.Lag, b.Lag) }))
}

// openUnread lists the records of a partition from a group's committed offset on.
func (c *Cluster) openUnread(offset model.GroupOffset) {
	topic := &topicContext{cluster: c, topic: offset.Topic}
	topic.openSelection(RecordsTab, model.Selection{
		Strategy:   model.Full,
		Partitions: []int32{offset.Partition},
		Offset:     max(0, offset.Offset),
	})
}

// View implements [Page].
func (p *Groups) View() Frame {
	frame := Frame{Title: p.list.title("groups"), Body: p.body()}
	if groups := p.cluster.snapshot.Groups; groups.Known && groups.Err != nil {
		frame.Status = warn("partial")
	}
	return frame
}

func (p *Groups) body() widget.Lines {
	const orHidden = ", or none that this user may describe"
	groups := p.cluster.snapshot.Groups
	switch {
	case !p.list.isEmpty():
		return slices.Concat(widget.Lines{p.statusLine()}, p.drawGroups(), p.drawPartitions())
	case groups.Err != nil:
		return errorNotice(groups.Err, p.width)
	case p.Loading():
		return loadingNotice(p.cluster.host, "listing groups…", p.width)
	case p.topic == "":
		return notice(widget.Dim, "no groups"+orHidden, p.width)
	default:
		return notice(widget.Dim, "no group has committed an offset on this topic"+orHidden, p.width)
	}
}

// statusLine counts the groups that were read, and those that are behind.
func (p *Groups) statusLine() widget.Line {
	behind := 0
	for _, row := range p.list.all {
		if row.lag > 0 {
			behind++
		}
	}
	facts := dimFacts(text.Plural(len(p.list.all), "group"), text.Count(behind)+" behind")
	// The header of a topic has no room for the filter.
	if p.topic != "" {
		return spaced(facts, p.list.filterLabel())
	}
	return facts
}

func (p *Groups) drawGroups() widget.Lines {
	// figuresWidth is what a long name must leave to the other columns.
	const figuresWidth = 32
	stateWidth := 11
	lagWidth := 11
	if p.isNarrow() {
		stateWidth = 6
		lagWidth = 7
	}
	lastTitle := "BY PARTITION"
	if p.topic == "" {
		lastTitle = "TOPICS"
	}
	table := widget.NewTable(p.tableWidth(),
		widget.Column{Title: "GROUP", IsName: true, Width: min(p.nameWidth, p.tableWidth()-figuresWidth),
			Max: p.nameWidth},
		widget.Column{Title: "STATE", Width: stateWidth, Drop: 2},
		widget.Column{Title: "MEMBERS", Width: 7, Right: true},
		widget.Column{Title: "LAG", Width: lagWidth, Right: true},
		widget.Column{Title: "AGE", Width: 5, Right: true},
		widget.Column{Title: "TREND", Width: 9, Drop: 3},
		widget.Column{Title: lastTitle, IsName: p.topic == "", Width: len(lastTitle), Max: p.width, Drop: 1},
	)
	return p.list.drawTable(p.width, !p.partitionsHaveFocus, table, func(row *groupRow) widget.Line {
		return table.Row(
			plain(row.Name),
			row.stateCell(),
			row.membersCell(),
			plain(text.ShortenCount(text.Lag(row.offsets), lagWidth)),
			p.ages.cell(row.offsets),
			row.trendCell(),
			spaced(lagProblem(row.Err, row.offsets), accent(text.GroupKind(row.Group)), dim(p.breakdown(row))),
		)
	})
}

// breakdown returns a group's topics or, on the page of one topic, its lag on each partition.
func (p *Groups) breakdown(row *groupRow) string {
	const maxPartitions = 60
	if p.topic == "" {
		return strings.Join(row.Topics(), ", ")
	}
	lags := mapSlice(firstN(row.offsets, maxPartitions), func(offset model.GroupOffset) string {
		return text.Lag([]model.GroupOffset{offset})
	})
	return strings.Join(lags, " · ")
}

func (r *groupRow) stateCell() widget.Line {
	if r.State == "Stable" {
		return good(r.State)
	}
	return dim(r.State)
}

func (r *groupRow) membersCell() widget.Line {
	if len(r.Members) == 0 {
		return dim("none")
	}
	return plain(text.Count(len(r.Members)))
}

func (r *groupRow) trendCell() widget.Line {
	if !r.hasTrend {
		return dim(pending)
	}
	return widget.Text(trendStyle(r.trend, r.lag), text.Trend(r.trend, r.lag))
}

// lagProblem shows an error, or else how much of a lag is deleted or held back, if any is.
func lagProblem(err error, offsets []model.GroupOffset) widget.Line {
	if err != nil {
		return warn("! " + text.Cause(err))
	}
	return warn(cmp.Or(text.Lost(offsets), text.HeldBack(offsets)))
}

// drawPartitions draws the pane of the current group, after a line that is mostly empty.
func (p *Groups) drawPartitions() widget.Lines {
	barWidth := p.barWidth()
	row, ok := p.list.Current()
	if !ok {
		return nil
	}
	var worstLag int64
	offsetWidth := len("COMMIT")
	for _, offset := range row.offsets {
		worstLag = max(worstLag, offset.Lag)
		offsetWidth = max(offsetWidth, len(text.Offset(offset.End)))
	}
	topicWidth := widest(row.offsets, 5, p.width/3, func(offset model.GroupOffset) string { return offset.Topic })

	table := widget.NewTable(p.tableWidth(),
		widget.Column{Title: "TOPIC", IsName: true, Width: topicWidth, Hidden: p.topic != ""},
		widget.Column{Title: "PART", Width: 4, Right: true},
		widget.Column{Title: "COMMIT", Width: offsetWidth, Right: true, Drop: 4},
		widget.Column{Title: "END", Width: offsetWidth, Right: true, Drop: 3},
		widget.Column{Title: "LAG", Width: max(7, len(text.Count(worstLag))), Right: true},
		widget.Column{Width: barWidth, Drop: 2},
		widget.Column{Title: "AGE", Width: 6, Right: true},
		widget.Column{Title: "MEMBER", Width: 12, Max: p.width, Drop: 1},
	)
	drawPartition := func(offset model.GroupOffset) widget.Line {
		alone := []model.GroupOffset{offset}
		return table.Row(
			plain(offset.Topic),
			plain(fmt.Sprint(offset.Partition)),
			dim(text.Offset(offset.Offset)),
			dim(text.Offset(offset.End)),
			plain(text.Lag(alone)),
			accent(text.Bar(max(0, offset.Lag), worstLag, barWidth)),
			p.ages.cell(alone),
			spaced(plain(offset.Reader), lagProblem(offset.Err, alone)),
		)
	}

	title := spaced(strong(row.Name), dimFacts(text.GroupKind(row.Group), text.Plural(len(row.offsets), "partition")))
	lines := widget.Lines{p.transactionLine(row), widget.Rule(title, p.width)}
	return append(lines, p.partitions.drawTable(p.width, p.partitionsHaveFocus, table, drawPartition)...)
}

// transactionLine names an open transaction that a group waits for. On a topic's page, that page names it.
func (p *Groups) transactionLine(row *groupRow) widget.Line {
	if p.topic != "" {
		return nil
	}
	for _, offset := range row.offsets {
		if offset.WaitsForTransaction() {
			note := transactionNote([]model.OpenTransaction{*offset.Transaction}, p.cluster.host.Now())
			return warn(offset.Topic + ": " + note)
		}
	}
	return nil
}

// Close implements [Page].
func (p *Groups) Close() { p.ages.task.Stop() }

// trendStyle warns of a lag that grows, and is good for one that shrinks.
func trendStyle(perSecond float64, lag int64) widget.Style {
	switch {
	case perSecond == 0 || lag == 0:
		return widget.Dim
	case perSecond > 0:
		return widget.Warn
	default:
		return widget.Good
	}
}

// trendArrow shows which way a lag moves. It is empty for one that is not known to move.
func trendArrow(lag *activity.GroupLag) widget.Line {
	rate, _ := lag.Trend.Rate()
	switch {
	case rate == 0 || lag.Lag <= 0:
		return nil
	case rate > 0:
		return warn("↑")
	default:
		return good("↓")
	}
}

// lagAges looks up and caches how old the first unread record of a group is.
type lagAges struct {
	cluster *Cluster
	task    *Task
	// times has the time of the first record at or after an offset, or the zero time if that could not be read.
	times map[topicOffset]time.Time
}

type topicOffset struct {
	topic     string
	partition int32
	offset    int64
}

func topicOffsetOf(offset model.GroupOffset) topicOffset {
	return topicOffset{topic: offset.Topic, partition: offset.Partition, offset: offset.Offset}
}

func newLagAges(c *Cluster) *lagAges {
	return &lagAges{cluster: c, task: c.newTask(), times: map[topicOffset]time.Time{}}
}

func (a *lagAges) forget() { clear(a.times) }

// request looks up those of the offsets that are not cached. It does nothing while it is busy.
func (a *lagAges) request(offsets []model.GroupOffset) {
	const maxCached = 10_000
	if a.task.Busy() {
		return
	}
	var wanted []model.GroupOffset
	for _, offset := range offsets {
		if _, isCached := a.times[topicOffsetOf(offset)]; !isCached {
			wanted = append(wanted, offset)
		}
	}
	if len(wanted) == 0 {
		return
	}

	a.task.Run(func(ctx context.Context) func() {
		aged := activity.WithAges(ctx, a.cluster.Engine, wanted)
		return func() {
			if len(a.times) > maxCached {
				a.forget()
			}
			for _, offset := range aged {
				a.times[topicOffsetOf(offset)] = offset.Oldest
			}
		}
	})
}

// cell shows the age of the oldest unread record. It is blank until every partition with a lag has been looked up.
func (a *lagAges) cell(offsets []model.GroupOffset) widget.Line {
	var behind []model.GroupOffset
	for _, offset := range offsets {
		if offset.Lag <= 0 {
			continue
		}
		oldest, isCached := a.times[topicOffsetOf(offset)]
		if !isCached {
			return nil
		}
		offset.Oldest = oldest
		behind = append(behind, offset)
	}

	age := text.LagAge(behind, a.cluster.host.Now())
	if len(behind) == 0 {
		return dim(age)
	}
	return plain(age)
}
