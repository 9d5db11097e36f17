package page

import (
	"fmt"
	"slices"
	"time"

	"topiclens/model"
	"topiclens/profile/filter"
	"topiclens/profile/live"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// Tab is one of the tabs of a topic.
type Tab int

// The tabs, in the order of their keys.
const (
	RecordsTab Tab = iota
	profileTab
	schemaTab
	groupsTab
	configTab
	lineageTab
	historyTab
	checksTab

	tabCount = len(KeyTabs)
)

var tabNames = [tabCount]string{"Records", "Profile", "Schema", "Groups", "Config", "Lineage", "History", "Checks"}

// shortTabNames stand for tabNames in a header that has no room for those.
var shortTabNames = [tabCount]string{"Rec", "Pro", "Sch", "Grp", "Cfg", "Lin", "His", "Chk"}

// topicContext is what the tabs of a topic share with each other, and with the pages that are opened from them.
// Each time that the user opens a topic there is a new one, so personal data starts out masked again.
type topicContext struct {
	cluster *Cluster
	topic   string
	// revealed is set while the user wants to see personal data.
	revealed bool
}

func (t *topicContext) revealAction() Action {
	hint := "reveal"
	if t.revealed {
		hint = "mask"
	}
	return Action{Key: KeyReveal, Hint: hint, Run: func() { t.revealed = !t.revealed }}
}

// revealedLabel returns the header's warning that personal data is on screen, or nil.
func (t *topicContext) revealedLabel() widget.Line {
	if !t.revealed {
		return nil
	}
	return personal("revealed")
}

// replacedLabel returns the warning that a followed topic was deleted and made again, or nil.
func replacedLabel(wasReplaced bool) widget.Line {
	if !wasReplaced {
		return nil
	}
	return warn("topic replaced")
}

// openSelection opens a tab on some of the topic's records, above the current page.
func (t *topicContext) openSelection(tab Tab, selection model.Selection) {
	t.cluster.host.Push(&Topic{topicContext: t, current: tab, selection: selection})
}

// Topic is the tabs of one topic.
type Topic struct {
	*topicContext
	size
	// selection is what the records and the profile start with.
	selection model.Selection
	// tabs are nil until they are first shown.
	tabs    [tabCount]Page
	current Tab
	// notes are the lines below the tab.
	notes widget.Lines
}

// NewTopic returns the page, open at a tab.
func NewTopic(c *Cluster, topic string, tab Tab) *Topic {
	return &Topic{topicContext: &topicContext{cluster: c, topic: topic}, current: tab}
}

// NewFilteredTopic returns the page, open at the records that pass a filter. It fails if the filter does not parse.
func NewFilteredTopic(c *Cluster, topic, where string) (*Topic, error) {
	if _, err := filter.Parse(where); err != nil {
		return nil, err
	}
	p := NewTopic(c, topic, RecordsTab)
	p.selection.Where = inUserZone(c.host, where)
	return p, nil
}

// newTopicAtRow returns the page, open at the profile, with the cursor on the row with that ID. See [fieldRow].
func newTopicAtRow(c *Cluster, topic, rowID string) *Topic {
	p := NewTopic(c, topic, profileTab)
	profile := newProfile(p.topicContext, p.selection)
	profile.wantedRow = rowID
	p.tabs[profileTab] = profile
	return p
}

// currentPage returns the page of the current tab, which it starts if need be.
func (p *Topic) currentPage() Page {
	if p.tabs[p.current] == nil {
		p.tabs[p.current] = p.newTab(p.current)
	}
	return p.tabs[p.current]
}

func (p *Topic) newTab(tab Tab) Page {
	switch tab {
	case profileTab:
		return newProfile(p.topicContext, p.selection)
	case schemaTab:
		return newTopicVersions(p.topicContext)
	case groupsTab:
		return NewGroups(p.cluster, p.topic)
	case configTab:
		return newConfig(p.topicContext)
	case lineageTab:
		return newLineage(p.cluster, model.TopicVertex(p.topic), nil)
	case historyTab:
		return newHistory(p.topicContext)
	case checksTab:
		return newChecks(p.topicContext)
	default:
		return newRecords(p.topicContext, p.selection)
	}
}

// Sync implements [Page].
func (p *Topic) Sync(width, height int) {
	p.size = size{width, height}
	p.cluster.monitor.SetFocus(live.Focus{Visible: []string{p.topic}})
	p.notes = p.drawNotes()
	p.currentPage().Sync(width, height-len(p.notes))
}

// drawNotes names the topic's oldest open transaction, since that bears on what every tab shows.
func (p *Topic) drawNotes() widget.Lines {
	const maxLines = 2
	status := p.cluster.snapshot.Find(p.topic)
	if status == nil {
		return nil
	}
	note := transactionNote(status.Topic.OpenTransactions(), p.cluster.host.Now())
	return widget.Wrap(widget.Warn, note, p.width).First(maxLines)
}

// transactionNote names the oldest of some open transactions and counts the others. It is "" if there is none.
func transactionNote(open []model.OpenTransaction, now time.Time) string {
	if len(open) == 0 {
		return ""
	}
	note := text.OpenTransactions(open, now)[0]
	if len(open) > 1 {
		note += "; and in " + text.Plural(len(open)-1, "more partition")
	}
	return note
}

// Loading implements [LoadingPage].
func (p *Topic) Loading() bool { return IsLoading(p.currentPage()) }

// Actions implements [Page].
func (p *Topic) Actions() []Action {
	var onScreen *model.Dataset
	if profile, ok := p.tabs[profileTab].(*Profile); ok {
		onScreen = profile.forExport()
	}
	// Marks on other topics cannot be seen here, so they do not count.
	describe := Action{Key: KeyDescribe, Run: func() { p.cluster.editNotes([]string{p.topic}) }}
	actions := slices.Concat(p.currentPage().Actions(), []Action{describe}, p.cluster.topicActions(p.topic, onScreen))
	actions = append(actions,
		Action{Key: KeyProfile, Run: func() { p.current = profileTab }},
		p.timelineAction(p.selection, func() string { return "" }).withHint(""),
		Action{Key: KeyGroup, Run: func() { p.askToGroup(p.selection, "") }},
		Action{Key: KeyMark, Run: func() { p.cluster.marks.toggle(p.topic) }},
	)
	for tab, binding := range KeyTabs {
		actions = append(actions, Action{Key: binding, Run: func() { p.current = Tab(tab) }})
	}
	return actions
}

// View implements [Page]. It replaces the title of the tab's own frame.
func (p *Topic) View() Frame {
	frame := p.currentPage().View()
	snapshot := p.cluster.snapshot
	if snapshot.Listed && snapshot.Find(p.topic) == nil {
		frame.Status = bad("no longer listed")
	}
	if len(p.notes) > 0 {
		frame.Body = widget.WithNotes{Pane: frame.Body, Notes: p.notes}
	}
	frame.Status = dotted(frame.Status, p.revealedLabel())
	frame.Title = p.title(p.titleRoom(frame.Status))
	return frame
}

// titleRoom returns what is left of the header between the cluster's name and the status.
func (p *Topic) titleRoom(status widget.Line) int {
	room := p.width - p.cluster.HeaderPrefix(p.width).Width()
	if right := dotted(status, p.cluster.Alarm()); !right.IsEmpty() {
		room -= right.Width() + 2
	}
	return room
}

// title returns the topic's name and the tabs. To fit, it first shortens the names of the other
// tabs, and then the name of the topic. Only if that is not enough are the tabs left as bare numbers.
func (p *Topic) title(room int) widget.Line {
	const minNameWidth = 12
	name := strong(p.topic)
	if p.cluster.marks.has(p.topic) {
		name = name.Plus(widget.Accent, " ●")
	}
	labels := []func(tab int) string{
		func(tab int) string { return fmt.Sprintf("  %d %s ", tab+1, tabNames[tab]) },
		func(tab int) string { return fmt.Sprintf(" %d %s", tab+1, tabNames[tab]) },
		func(tab int) string { return fmt.Sprintf(" %d %s", tab+1, shortTabNames[tab]) },
	}
	for _, label := range labels {
		if title := name.Then(p.tabBar(label)); title.Width() <= room {
			return title
		}
	}

	tabs := p.tabBar(func(tab int) string { return fmt.Sprintf(" %d%s", tab+1, shortTabNames[tab]) })
	if min(name.Width(), minNameWidth)+tabs.Width() > room {
		tabs = p.tabBar(func(tab int) string { return fmt.Sprintf(" %d", tab+1) })
	}
	return name.TruncateMiddle(max(minNameWidth, room-tabs.Width())).Then(tabs)
}

// tabBar names the current tab, and shows each of the others as otherLabel says.
func (p *Topic) tabBar(otherLabel func(tab int) string) widget.Line {
	bar := plain(" ")
	for tab, name := range tabNames {
		if Tab(tab) == p.current {
			bar = bar.Plus(widget.Title, fmt.Sprintf(" [%d %s]", tab+1, name))
		} else {
			bar = bar.Plus(widget.Dim, otherLabel(tab))
		}
	}
	return bar
}

// Close implements [Page].
func (p *Topic) Close() {
	for _, tab := range p.tabs {
		if tab != nil {
			tab.Close()
		}
	}
}
