package page

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/profile/activity"
	"topiclens/profile/live"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// factLabelWidth is the room for the label of a fact, with the margin before it.
const factLabelWidth = 17

// Config shows what a topic is for, who owns it and how busy it is.
// Below that are its partitions, and its settings with the overrides first.
type Config struct {
	textView
	*topicContext
	// The lines are rebuilt when one of these changes.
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

// activityRequest says when a topic's activity was requested, and what the topic was like then.
type activityRequest struct {
	at time.Time
	// endOffsets is the sum of the partitions' end offsets.
	endOffsets int64
	method     model.Method
}

func newConfig(topic *topicContext) *Config {
	c := topic.cluster
	return &Config{textView: newTextView(c.host), topicContext: topic, activityTask: c.newTask()}
}

// Sync implements [Page].
func (p *Config) Sync(width, height int) {
	c := p.cluster
	widthChanged := p.resize(width, height)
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
	p.setLines(slices.Concat(
		p.drawAbout(status),
		p.drawFigures(status),
		p.drawPartitions(&status.Topic),
		p.drawSettings(&status.Topic),
	))
	p.requestActivity(status)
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
	return append(p.actions(),
		Action{Key: KeyDescribe, Hint: "describe", Run: func() { p.cluster.editNotes([]string{p.topic}) }},
		Action{Key: KeyRefresh, Run: func() { p.lastRequest = activityRequest{} }},
	)
}

// View implements [Page].
func (p *Config) View() Frame {
	switch {
	case p.Loading():
		return Frame{Body: loadingNotice(p.cluster.host, "listing topics…", p.width)}
	case p.list.isEmpty():
		return Frame{Body: notice(widget.Dim, "the cluster has no such topic", p.width)}
	default:
		return Frame{Status: p.list.filterLabel(), Body: p.body()}
	}
}

// labelled puts a label before the first of some values, and indents the others to match.
func labelled(label string, values ...widget.Line) widget.Lines {
	if len(values) == 0 {
		return nil
	}
	return widget.Lines{dim("  " + label)}.Beside(factLabelWidth, values)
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
		room := p.width - factLabelWidth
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

// drawFigures draws the basic facts beside those about activity, or above them unless the screen is wide.
func (p *Config) drawFigures(status *live.TopicStatus) widget.Lines {
	const leftWidth = 58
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

	left := drawFacts(basicFacts)
	right := slices.Concat(drawFacts(activityFacts), labelled("lag", drawLags(details)...))
	if p.isWide() {
		return left.Beside(leftWidth, right)
	}
	return slices.Concat(left, right)
}

func drawFacts(facts []text.Fact) widget.Lines {
	var lines widget.Lines
	for _, fact := range facts {
		value := plain(fact.Value)
		if fact.Value == pending {
			value = dim(pending)
		}
		lines = append(lines, labelled(fact.Label, value)...)
	}
	return lines
}

// drawLags draws the groups that are furthest behind, each with its trend and what it has lost.
func drawLags(details *activity.TopicDetails) widget.Lines {
	const maxGroups = 5
	var lines widget.Lines
	for _, lag := range firstN(details.Groups, maxGroups) {
		line := plain(lag.Group.Name + " " + text.TopicLag(&lag))
		if rate, known := lag.Trend.Rate(); known {
			line = spaced(line, plain(text.Trend(rate, lag.Lag)))
		}
		offsets := lag.Group.On(details.Topic.Name)
		lines = append(lines, spaced(line, dim(text.GroupKind(lag.Group)), lagProblem(nil, offsets)))
	}
	if hidden := len(details.Groups) - maxGroups; hidden > 0 {
		lines = append(lines, dim("and "+text.Count(hidden)+" more, in tab 4"))
	}
	return lines
}

// drawPartitions draws the table of partitions, after an empty line.
func (p *Config) drawPartitions(topic *model.Topic) widget.Lines {
	const margin, barWidth = 2, 12
	ranges := map[int32]model.OffsetRange{}
	var largest int64
	offsetWidth := len("FIRST")
	for _, offsets := range topic.Ranges.Value {
		ranges[offsets.Partition] = offsets
		largest = max(largest, offsets.Len())
		offsetWidth = max(offsetWidth, len(text.Offset(offsets.End)))
	}
	table := widget.NewTable(p.width-margin,
		widget.Column{Title: "PARTITION", Width: 9, Right: true},
		widget.Column{Title: "LEADER", Width: 6, Right: true},
		widget.Column{Title: "REPLICAS", Width: max(8, 3*topic.ReplicationFactor()), Drop: 2},
		widget.Column{Title: "FIRST", Width: offsetWidth, Right: true, Drop: 3},
		widget.Column{Title: "END", Width: offsetWidth, Right: true},
		widget.Column{Title: "OFFSETS", Width: max(7, len(text.Count(largest))), Right: true},
		widget.Column{Width: barWidth, Drop: 1},
		widget.Column{Width: 3, Max: p.width},
	)

	lines := widget.Lines{nil}
	for _, problem := range text.ReplicationProblems(topic) {
		lines = append(lines, warn(problem))
	}
	lines = append(lines, table.Heading())
	for _, partition := range topic.Partitions {
		offsets, known := ranges[partition.ID]
		offsetCell := func(figure string) widget.Line {
			if !known || offsets.Err != nil {
				return unknownCell(diag.First(offsets.Err, topic.Ranges.Err))
			}
			return plain(figure)
		}
		lines = append(lines, table.Row(
			plain(fmt.Sprint(partition.ID)),
			plain(text.Offset(int64(partition.Leader))),
			dim(joinIDs(partition.Replicas)),
			offsetCell(text.Offset(offsets.Start)),
			offsetCell(text.Offset(offsets.End)),
			offsetCell(text.Count(offsets.Len())),
			accent(text.Bar(offsets.Len(), largest, barWidth)),
			partitionProblem(partition, offsets.Err),
		))
	}
	return lines.Indent(margin)
}

// partitionProblem says what is wrong with a partition, if anything. offsetsErr is why its offsets are not known.
func partitionProblem(partition model.Partition, offsetsErr error) widget.Line {
	outOfSync := len(partition.OutOfSync())
	switch {
	case partition.Leader < 0:
		return warn("! no leader")
	case outOfSync > 0:
		return warn("! " + text.Plural(outOfSync, "replica") + " out of sync")
	case offsetsErr != nil:
		return warn("! " + text.Cause(offsetsErr))
	default:
		return nil
	}
}

// drawSettings draws the topic's settings, after an empty line.
func (p *Config) drawSettings(topic *model.Topic) widget.Lines {
	switch {
	case topic.Configs.Err != nil:
		return errorNotice(topic.Configs.Err, p.width)
	case !topic.Configs.Known:
		return notice(widget.Dim, "reading the settings…", p.width)
	}
	settings := text.OverridesFirst(topic.Configs.Value)
	nameWidth := 2 + widest(settings, 10, p.width/2, func(setting model.Config) string { return setting.Name })

	lines := widget.Lines{nil, dim("SETTING").Left(nameWidth).Then(dim("VALUE"))}
	for _, setting := range settings {
		name := plain(setting.Name)
		value := spaced(plain(setting.Value), dimFacts(text.Setting(setting)))
		if setting.Override {
			name = strong(setting.Name)
			value = spaced(accent(setting.Value), dimFacts(text.Setting(setting), "override"))
		}
		lines = append(lines, name.Left(nameWidth).Then(value))
	}
	return lines.Indent(2)
}

// Close implements [Page].
func (p *Config) Close() { p.activityTask.Stop() }
