package page

import (
	"slices"
	"strings"
	"time"

	"topiclens/profile/health"
	"topiclens/profile/inventory"
	"topiclens/profile/live"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// This file has the facts of the list of topics: their columns, the filter over them, and their totals.

// The titles of the columns that a narrow list leaves out.
const (
	lastWriteColumn = "LAST WRITE"
	readersColumn   = "READERS"
	ownerColumn     = "OWNER"
)

// factsOf returns what is known of a topic. It keeps that until the next rebuild, because sorting asks often.
func (p *Topics) factsOf(status *live.TopicStatus) *inventory.Facts {
	if facts, ok := p.facts[status]; ok {
		return facts
	}
	facts := &inventory.Facts{
		Dataset:   status.Dataset,
		About:     p.cluster.about(status.Dataset),
		LastWrite: status.LastWrite,
		Personal:  inventory.HasPersonalData(status.Profile),
	}
	facts.Rate.Value, facts.Rate.Known = status.In.Rate()
	facts.SetGroups(p.groups)
	p.facts[status] = facts
	return facts
}

// matching returns the topics that pass a filter. While the filter has a mistake,
// as it does while it is being typed, the last one that had none stays in force.
func (p *Topics) matching(rows []*live.TopicStatus, typed string) []*live.TopicStatus {
	parsed, err := inventory.ParseFilter(typed, p.cluster.host.Now())
	p.filterErr = err
	if err == nil {
		p.filter = parsed
	}
	rows = slices.DeleteFunc(slices.Clone(rows), func(status *live.TopicStatus) bool {
		if !p.filter.HasConditions() {
			return !p.filter.MatchName(status.Topic.Name)
		}
		return !p.filter.Match(p.factsOf(status))
	})
	p.usualNameWidth = usualNameWidth(rows)
	return rows
}

// usualNameWidth returns a width that nine in ten names fit in. A few longer ones must not cost every row its facts.
func usualNameWidth(rows []*live.TopicStatus) int {
	const neverCut = 32
	if len(rows) == 0 {
		return neverCut
	}
	widths := mapSlice(rows, func(status *live.TopicStatus) int { return len(status.Topic.Name) })
	slices.Sort(widths)
	longest := widths[len(widths)-1]
	return max(minNameWidth, widths[(len(widths)-1)*9/10], min(longest, neverCut))
}

func (p *Topics) factOrders() []sortOrder[*live.TopicStatus] {
	return []sortOrder[*live.TopicStatus]{
		largestFirst(lastWriteColumn, func(status *live.TopicStatus) time.Duration {
			if status.LastWrite.IsZero() {
				return -1
			}
			return p.cluster.host.Now().Sub(status.LastWrite)
		}),
		largestFirst(readersColumn, func(status *live.TopicStatus) int { return len(p.factsOf(status).Readers.Value) }),
		{column: ownerColumn, compare: func(a, b *live.TopicStatus) int {
			return slices.Compare(p.factsOf(a).About.Owners, p.factsOf(b).About.Owners)
		}},
	}
}

// isAboutFacts reports whether the user filters or sorts by the facts. Their columns then come before the preview.
func (p *Topics) isAboutFacts() bool {
	sortedBy := p.list.sortOrders[p.list.sortIndex].column
	return p.filter.HasConditions() || slices.Contains([]string{lastWriteColumn, readersColumn, ownerColumn}, sortedBy)
}

// needsAllLastWrites reports whether the order or the filter depends on topics that are not on screen.
func (p *Topics) needsAllLastWrites() bool {
	return p.filter.NeedsLastWrite() || p.list.sortOrders[p.list.sortIndex].column == lastWriteColumn
}

// needsAllProfiles reports whether the filter asks for something that only a look at a topic's records gives.
func (p *Topics) needsAllProfiles() bool { return p.filter.NeedsPersonal() || p.filter.NeedsSchemas() }

// unjudged counts the topics that the filter cannot judge: for now, and for good because a look-up failed.
func (p *Topics) unjudged() (waiting, failed int) {
	needsLastWrite := p.filter.NeedsLastWrite()
	needsProfile := p.needsAllProfiles()
	if !needsLastWrite && !needsProfile {
		return 0, 0
	}
	for _, status := range p.list.all {
		topic := &status.Topic
		wasNotTold := status.HasLastWrite && p.factsOf(status).LacksLastWrite()
		hasFailedLookUp := wasNotTold || topic.Ranges.Err != nil
		switch {
		case needsLastWrite && hasFailedLookUp, needsProfile && status.Err != nil:
			failed++
		case needsLastWrite && !status.HasLastWrite, needsProfile && status.Depth == 0 && !topic.IsInternal():
			waiting++
		}
	}
	return waiting, failed
}

// summary adds up the marked topics, or else those that pass the filter. Without marks or a filter, it is empty.
func (p *Topics) summary() widget.Line {
	if p.filterErr != nil {
		return warn("! " + p.filterErr.Error())
	}

	var parts []widget.Line
	waiting, failed := p.unjudged()
	if waiting > 0 {
		parts = append(parts, spinning(p.cluster.host, text.Count(waiting)+" to check"))
	}
	if failed > 0 {
		parts = append(parts, warn(text.Count(failed)+" unknown"))
	}

	marked := slices.DeleteFunc(slices.Clone(p.list.all), func(status *live.TopicStatus) bool {
		return !p.cluster.marks.has(status.Topic.Name)
	})
	switch {
	case len(p.cluster.marks) > 0:
		parts = append(parts, accent(text.Count(len(p.cluster.marks))+" marked"), p.totalsLabel(marked))
	case p.list.filter != "":
		parts = append(parts, p.totalsLabel(p.list.Rows()))
	}
	return dotted(parts...)
}

func (p *Topics) totalsLabel(topics []*live.TopicStatus) widget.Line {
	if len(topics) == 0 {
		return nil
	}
	sum := sumUp(topics)
	if p.isNarrow() {
		return dim(text.TotalSize(sum.size))
	}
	return dimFacts(sum.recordsText(), text.TotalSize(sum.size), sum.rateText())
}

// drawOverview sums up all topics of the list, and counts those that are idle.
func (p *Topics) drawOverview(topics []*live.TopicStatus) widget.Line {
	if len(topics) == 0 {
		return nil
	}
	now := p.cluster.host.Now()
	idle := 0
	for _, status := range topics {
		if !status.LastWrite.IsZero() && now.Sub(status.LastWrite) >= health.DefaultIdleAfter {
			idle++
		}
	}
	sum := sumUp(topics)
	overview := dimFacts(text.Plural(len(sum.brokers), "broker"), text.TotalSize(sum.size), sum.rateText())
	if idle == 0 {
		return overview
	}
	count := text.Count(idle)
	if slices.ContainsFunc(topics, func(status *live.TopicStatus) bool { return !status.HasLastWrite }) {
		count = "≥" + count
	}
	return dotted(overview, warn(count+" idle"))
}

func lastWriteCell(status *live.TopicStatus, now time.Time) widget.Line {
	age := now.Sub(status.LastWrite)
	switch {
	case !status.HasLastWrite:
		return unknownCell(status.Topic.Ranges.Err)
	case status.LastWrite.IsZero() && status.Topic.Offsets() == 0 && !status.Topic.HasUnread():
		return dim("-")
	case status.LastWrite.IsZero():
		return dim("?")
	case age < -time.Hour:
		return warn("future")
	case age < time.Minute:
		return plain("now")
	case age >= health.DefaultIdleAfter:
		return warn(text.Duration(age) + " ago")
	default:
		return plain(text.Duration(age) + " ago")
	}
}

func readersCell(facts *inventory.Facts) widget.Line {
	count := len(facts.Readers.Value)
	switch {
	case facts.Readers.Known && count == 0:
		return dim("0")
	case facts.Readers.Known:
		return plain(text.Count(count))
	case count > 0:
		return plain(text.Count(count) + "+?")
	default:
		return unknownCell(facts.Readers.Err)
	}
}

func ownerCell(facts *inventory.Facts) widget.Line {
	if len(facts.About.Owners) == 0 {
		return dim("-")
	}
	return plain(strings.Join(facts.About.Owners, ", "))
}
