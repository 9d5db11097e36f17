package page

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/profile/activity"
	"topiclens/profile/live"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

const (
	// factLabelWidth is the room for the label of a fact.
	factLabelWidth = 15
	// From settingsBesideWidth on, the settings stand beside the other rows, which then have configPaneWidth.
	settingsBesideWidth = 150
	configPaneWidth     = 72
)

// Config shows what a topic is for, who owns it and how busy it is.
// Below that are its partitions, and below or beside them its settings with the overrides first.
type Config struct {
	*topicContext
	size
	// main has all rows, unless the settings stand beside it.
	main              *listView[configRow]
	settings          *listView[configRow]
	settingsHaveFocus bool

	// The rows are rebuilt when one of these changes.
	zone                *time.Location
	snapshot            *live.ClusterSnapshot
	descriptionsVersion version

	// activity has the times of the oldest and the newest record. It is nil until it has been read.
	activity *model.Dataset
	// firstSeen is when the topic entered the history, or zero if that is not known.
	firstSeen    time.Time
	activityTask *Task
	lastRequest  activityRequest
}

// configRow is a line of the page.
type configRow struct {
	number int
	line   widget.Line
	// open shows the records behind the row's figure. It is nil if there are none.
	open func()
	// isPartition is set for a row of the table of partitions.
	isPartition bool
}

func (r configRow) text() string { return r.line.String() }

// plainRows returns rows that open nothing.
func plainRows(lines ...widget.Line) []configRow {
	return mapSlice(lines, func(line widget.Line) configRow { return configRow{line: line} })
}

// numbered gives each row its place as its ID, so that the cursor stays where it is when the figures change.
func numbered(rows []configRow) []configRow {
	for i := range rows {
		rows[i].number = i
	}
	return rows
}

// activityRequest says when a topic's activity was requested, and what the topic was like then.
type activityRequest struct {
	at time.Time
	// endOffsets is the sum of the partitions' end offsets.
	endOffsets int64
	method     model.Method
}

func newConfig(topic *topicContext) *Config {
	c := topic.cluster
	options := listOptions[configRow]{
		id:         func(row configRow) string { return strconv.Itoa(row.number) },
		searchText: configRow.text,
	}
	return &Config{
		topicContext: topic,
		main:         newListView(c.host, options),
		settings:     newListView(c.host, options),
		activityTask: c.newTask(),
	}
}

// Sync implements [Page].
func (p *Config) Sync(width, height int) {
	c := p.cluster
	widthChanged := width != p.width
	p.size = size{width, height}
	p.settingsHaveFocus = p.settingsHaveFocus && p.hasSettingsBeside()
	p.main.Resize(height)
	p.settings.Resize(height)

	status := c.snapshot.Find(p.topic)
	if status == nil {
		return
	}
	wasDescribed := p.descriptionsVersion.catchUp(c.versions.descriptions)
	if !widthChanged && !wasDescribed && p.snapshot == c.snapshot && p.zone == zoneOf(c.host) {
		return
	}

	p.zone = zoneOf(c.host)
	p.snapshot = c.snapshot
	rows := slices.Concat(plainRows(p.drawAbout(status)...), p.factRows(status), p.partitionRows(&status.Topic))
	settings := plainRows(p.drawSettings(&status.Topic)...)
	if !p.hasSettingsBeside() {
		rows = slices.Concat(rows, plainRows(nil), settings)
		settings = nil
	}
	p.main.setRows(numbered(rows))
	p.settings.setRows(numbered(settings))
	p.requestActivity(status)
}

func (p *Config) hasSettingsBeside() bool { return p.width >= settingsBesideWidth }

// paneSizes returns the room of the main rows and of the settings.
func (p *Config) paneSizes() (main, settings size) {
	if !p.hasSettingsBeside() {
		return p.size, p.size
	}
	left := max(configPaneWidth, p.width*2/5)
	return size{left, p.height}, size{p.width - left - widget.SplitGap, p.height}
}

// requestActivity reads the times of the topic's oldest and newest record, and when it was first seen, if they are due.
func (p *Config) requestActivity(status *live.TopicStatus) {
	c := p.cluster
	endOffsets, _ := status.Topic.Ends()
	request := activityRequest{at: c.host.Now(), endOffsets: endOffsets, method: status.Value.Method}
	if p.activityTask.Busy() || status.Depth == 0 || !request.isDueAfter(p.lastRequest) {
		return
	}
	p.lastRequest = request

	firstSeen := p.firstSeen
	p.activityTask.Run(func(ctx context.Context) func() {
		dataset := activity.With(ctx, c.Engine, status.Dataset, activity.LastWriteAndOldest)
		if firstSeen.IsZero() {
			c.monitor.Flush(ctx)
			timeline, err := c.Engine.History().Timeline(p.topic)
			c.Log.AddError(err, "")
			firstSeen = timeline.FirstSeen
		}
		return func() {
			p.activity = dataset
			p.firstSeen = firstSeen
			// This makes the next Sync rebuild the lines.
			p.snapshot = nil
		}
	})
}

// isDueAfter reports whether the request is worth making, given the last one. Each costs
// some fetches, so there is a pause between two even while records arrive.
func (r activityRequest) isDueAfter(last activityRequest) bool {
	const minInterval = 5 * time.Second
	if last.at.IsZero() || r.method != last.method {
		return true
	}
	return r.endOffsets != last.endOffsets && r.at.Sub(last.at) >= minInterval
}

// Loading implements [LoadingPage].
func (p *Config) Loading() bool { return !p.cluster.snapshot.Listed }

// Actions implements [Page].
func (p *Config) Actions() []Action {
	host := p.cluster.host
	list := p.main
	paneHint := "settings"
	if p.settingsHaveFocus {
		list = p.settings
		paneHint = "figures"
	}
	current, _ := list.Current()

	open := Action{Key: KeyEnter, Hint: "these records", Run: current.open}
	if current.open == nil {
		explain := func() { host.Notify(dim("no records are behind this row; try a partition, a count or a lag")) }
		open = Action{Key: KeyEnter, Run: explain}
	}
	actions := slices.Concat(
		[]Action{open},
		moveActions(p.height, list.Move),
		filterActions(host, p.main.filter, p.setFilter),
	)
	if p.hasSettingsBeside() {
		switchPane := func() { p.settingsHaveFocus = !p.settingsHaveFocus }
		actions = append(actions, Action{Key: KeyPane, Hint: paneHint, Run: switchPane})
	}
	return append(actions,
		Action{Key: KeyDescribe, Hint: "describe", Run: func() { p.cluster.editNotes([]string{p.topic}) }},
		Action{Key: KeyRefresh, Run: func() { p.lastRequest = activityRequest{} }},
		list.copyAction("the row", func(row configRow) string { return oneLine(row.text()) }),
		p.saveAction(current),
	)
}

func (p *Config) setFilter(filter string) {
	p.main.setFilter(filter)
	p.settings.setFilter(filter)
}

// CommandLine implements [CommandPage].
func (p *Config) CommandLine() ([]string, error) { return []string{"describe", p.topic}, nil }

// View implements [Page].
func (p *Config) View() Frame {
	switch {
	case p.Loading():
		return Frame{Body: loadingNotice(p.cluster.host, "listing topics…", p.width)}
	case p.main.isEmpty():
		return Frame{Body: notice(widget.Dim, "the cluster has no such topic", p.width)}
	}

	lineOf := func(row configRow) widget.Line { return row.line }
	left, right := p.paneSizes()
	main := p.main.drawRows(left.width, !p.settingsHaveFocus, lineOf)
	frame := Frame{Status: p.main.filterLabel(), Body: main}
	if p.hasSettingsBeside() {
		settings := p.settings.drawRows(right.width, p.settingsHaveFocus, lineOf)
		frame.Body = widget.Split{Left: main, LeftWidth: left.width, Right: settings}
	}
	return frame
}

// labelled puts a label before the first of some values, and indents the others to match.
func labelled(label string, values ...widget.Line) widget.Lines {
	if len(values) == 0 {
		return nil
	}
	return widget.Lines{dim(label)}.Beside(factLabelWidth, values)
}

// drawAbout draws the description, the owners and the tags, and an empty line.
func (p *Config) drawAbout(status *live.TopicStatus) widget.Lines {
	about := p.cluster.about(status.Dataset)
	missing := spaced(warn("! none"), dim("d adds one"))
	// The schema may yet turn out to have them.
	if status.Depth == 0 {
		missing = dim(pending)
	}

	description := widget.Lines{missing}
	if about.Description != "" {
		pane, _ := p.paneSizes()
		room := pane.tableWidth() - factLabelWidth
		description = widget.Wrap(widget.Strong, about.Description, room)
		last := len(description) - 1
		withSource := description[last].Plus(widget.Dim, "  from the "+string(about.DescriptionFrom))
		if withSource.Width() <= room {
			description[last] = withSource
		}
	}
	owners := missing
	if len(about.Owners) > 0 {
		owners = accent(strings.Join(about.Owners, ", "))
	}
	lines := slices.Concat(labelled("description", description...), labelled("owners", owners))
	if len(about.Tags) > 0 {
		lines = append(lines, labelled("tags", plain(strings.Join(about.Tags, ", ")))...)
	}
	return append(lines, nil)
}

// factRows returns the basic facts, and then those about activity.
func (p *Config) factRows(status *live.TopicStatus) []configRow {
	snapshot := p.cluster.snapshot
	details := snapshot.Details(status)
	if p.activity != nil {
		details.Activity = p.activity.Activity
		details.Gaps = details.Gaps || p.activity.Gaps
	}

	basicFacts, activityFacts := text.Facts(details, p.firstSeen, p.cluster.host.Now(), pending)
	// The last fact is the rate of reading, which would say that there is no group before they have been listed.
	if !snapshot.Groups.Known && snapshot.Groups.Err == nil {
		activityFacts[len(activityFacts)-1].Value = pending
	}

	return append(mapSlice(slices.Concat(basicFacts, activityFacts), p.factRow), p.lagRows(details)...)
}

// factStrategies says which records enter lists for a fact, by the fact's label.
var factStrategies = map[string]model.Strategy{
	"oldest record": model.Full,
	"records":       model.Latest,
	"size":          model.Latest,
	"last write":    model.Latest,
	"in":            model.Latest,
}

func (p *Config) factRow(fact text.Fact) configRow {
	value := plain(fact.Value)
	if fact.Value == pending {
		value = dim(pending)
	}
	row := configRow{line: dim(fact.Label).Left(factLabelWidth).Then(value)}
	if strategy, hasRecords := factStrategies[fact.Label]; hasRecords {
		row.open = func() { p.openSelection(RecordsTab, model.Selection{Strategy: strategy}) }
	}
	return row
}

// lagRows returns the groups that are furthest behind, each with its trend and what it has lost.
func (p *Config) lagRows(details *activity.TopicDetails) []configRow {
	const maxGroups = 5
	pane, _ := p.paneSizes()
	var rows []configRow
	label := "lag"
	for _, lag := range firstN(details.Groups, maxGroups) {
		line := plain(lag.Group.Name).TruncateMiddle(pane.width/2).Plus(widget.Plain, " "+text.TopicLag(&lag))
		if rate, known := lag.Trend.Rate(); known {
			line = spaced(line, plain(text.Trend(rate, lag.Lag)))
		}
		offsets := lag.Group.On(details.Topic.Name)
		line = spaced(line, dim(text.GroupKind(lag.Group)), lagProblem(nil, offsets))
		rows = append(rows, configRow{
			line: dim(label).Left(factLabelWidth).Then(line),
			open: func() { p.cluster.openFurthestBehind(offsets) },
		})
		label = ""
	}
	if hidden := len(details.Groups) - maxGroups; hidden > 0 {
		more := dim("and " + text.Count(hidden) + " more, in tab 4")
		rows = append(rows, configRow{line: more.Indent(factLabelWidth)})
	}
	return rows
}

// partitionRows returns the table of partitions, after an empty row.
func (p *Config) partitionRows(topic *model.Topic) []configRow {
	pane, _ := p.paneSizes()
	barWidth := pane.barWidth()
	ranges := map[int32]model.OffsetRange{}
	var largest int64
	offsetWidth := len("FIRST")
	for _, offsets := range topic.Ranges.Value {
		ranges[offsets.Partition] = offsets
		largest = max(largest, offsets.Len())
		offsetWidth = max(offsetWidth, len(text.Offset(offsets.End)))
	}
	table := widget.NewTable(pane.tableWidth(),
		widget.Column{Title: "PARTITION", Width: 9, Right: true},
		widget.Column{Title: "LEADER", Width: 6, Right: true},
		widget.Column{Title: "REPLICAS", Width: max(8, 3*topic.ReplicationFactor()), Drop: 2},
		widget.Column{Title: "FIRST", Width: offsetWidth, Right: true, Drop: 3},
		widget.Column{Title: "END", Width: offsetWidth, Right: true},
		widget.Column{Title: "OFFSETS", Width: max(7, len(text.Count(largest))), Right: true},
		widget.Column{Width: barWidth, Drop: 1},
		widget.Column{Width: 3, Max: p.width},
	)

	rows := plainRows(nil)
	for _, problem := range text.ReplicationProblems(topic) {
		rows = append(rows, plainRows(widget.Wrap(widget.Warn, problem, pane.tableWidth())...)...)
	}
	rows = append(rows, configRow{line: table.Heading(), isPartition: true})
	for _, partition := range topic.Partitions {
		offsets, known := ranges[partition.ID]
		offsetCell := func(figure string) widget.Line {
			if !known || offsets.Err != nil {
				return unknownCell(diag.First(offsets.Err, topic.Ranges.Err))
			}
			return plain(figure)
		}
		line := table.Row(
			plain(fmt.Sprint(partition.ID)),
			plain(text.Offset(int64(partition.Leader))),
			dim(joinIDs(partition.Replicas)),
			offsetCell(text.Offset(offsets.Start)),
			offsetCell(text.Offset(offsets.End)),
			offsetCell(text.Count(offsets.Len())),
			accent(text.Bar(offsets.Len(), largest, barWidth)),
			partitionProblem(partition, offsets.Err),
		)
		selection := model.Selection{Strategy: model.Latest, Partitions: []int32{partition.ID}}
		open := func() { p.openSelection(RecordsTab, selection) }
		rows = append(rows, configRow{line: line, open: open, isPartition: true})
	}
	return rows
}

// partitionProblem says what is wrong with a partition, if anything. offsetsErr is why its offsets are not known.
func partitionProblem(partition model.Partition, offsetsErr error) widget.Line {
	outOfSync := len(partition.OutOfSync())
	switch {
	case partition.Leader < 0:
		return bad("✗ no leader")
	case outOfSync > 0:
		return warn("! " + text.Plural(outOfSync, "replica") + " out of sync")
	case offsetsErr != nil:
		return warn("! " + text.Cause(offsetsErr))
	default:
		return nil
	}
}

// drawSettings draws the topic's settings.
func (p *Config) drawSettings(topic *model.Topic) widget.Lines {
	_, pane := p.paneSizes()
	switch {
	case topic.Configs.Err != nil:
		return errorNotice(topic.Configs.Err, pane.tableWidth())
	case !topic.Configs.Known:
		return widget.Lines{dim("reading the settings…")}
	}
	settings := text.OverridesFirst(topic.Configs.Value)
	nameWidth := widest(settings, 10, pane.width*3/5, func(setting model.Config) string { return setting.Name })

	lines := widget.Lines{spaced(dim("SETTING").Left(nameWidth), dim("VALUE"))}
	for _, setting := range settings {
		name := plain(setting.Name)
		value := spaced(plain(setting.Value), dimFacts(text.Setting(setting)))
		if setting.Override {
			name = strong(setting.Name)
			value = spaced(accent(setting.Value), dimFacts(text.Setting(setting), "override"))
		}
		lines = append(lines, spaced(name.TruncateMiddle(nameWidth).Left(nameWidth), value))
	}
	return lines
}

// Close implements [Page].
func (p *Config) Close() { p.activityTask.Stop() }
