package page

import (
	"context"
	"slices"

	"topiclens/kafka"
	"topiclens/model"
	"topiclens/profile/live"
	"topiclens/ui/session"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// Cluster is the open cluster as its pages share it: the session, the latest snapshot, and what the user
// has done that outlives a page. Only the UI's goroutine may use it, except for the session.
type Cluster struct {
	*session.Session
	host Host

	monitor *live.Monitor
	// snapshot is replaced and never changed, so a page can tell by the pointer whether it is new.
	snapshot *live.ClusterSnapshot

	// throttled is the latest pause that a broker asked for, while the header shows it.
	throttled *kafka.Throttle

	marks    marks
	exports  exports
	versions versions

	// savedContracts are the files of the drafts that the user has saved.
	savedContracts []string

	// showInternal says whether the list of topics includes those that start with an underscore.
	showInternal bool
	// seenLogEntries is how many entries the log had when the user last looked at it.
	seenLogEntries int
}

// version goes up whenever something changes that pages keep a copy of.
type version int

// catchUp sets a page's copy of a version to the current one, and reports whether it was behind.
func (v *version) catchUp(current version) bool {
	wasBehind := *v != current
	*v = current
	return wasBehind
}

// versions tell a page, in its Sync, that what it shows was changed from another page.
type versions struct {
	// decisions goes up when the user confirms or dismisses a finding.
	decisions version
	// descriptions goes up when descriptions and owners are loaded or edited.
	descriptions version
	// exports goes up when an export finishes.
	exports version
}

// Open starts the background work on a session.
func Open(host Host, s *session.Session) *Cluster {
	c := &Cluster{
		Session:  s,
		host:     host,
		monitor:  s.StartMonitor(),
		snapshot: &live.ClusterSnapshot{},
		marks:    marks{},
		exports:  exports{sink: s.Recipe.Sink, askBeforeReplacing: s.SharedFile},
	}
	snapshots := func(context.Context) *live.Latest[live.ClusterSnapshot] { return c.monitor.Latest }
	subscribe(c.newTask(), snapshots, func(snapshot *live.ClusterSnapshot) { c.snapshot = snapshot })
	c.watchThrottles(c.newTask(), c.newTask())
	c.loadDescriptions()
	return c
}

func (c *Cluster) newTask() *Task { return NewTask(c.Scope, c.host) }

// Refresh asks for the cluster's topics, schemas, groups and descriptions again.
func (c *Cluster) Refresh() {
	c.monitor.Refresh()
	c.loadDescriptions()
}

// ToggleInternal shows or hides the topics that start with an underscore, and reports whether they show.
func (c *Cluster) ToggleInternal() bool {
	c.showInternal = !c.showInternal
	return c.showInternal
}

// TopicNames returns the names of all topics.
func (c *Cluster) TopicNames() []string { return mapSlice(c.snapshot.Topics, topicName) }

func topicName(status *live.TopicStatus) string { return status.Topic.Name }

// IsListed reports whether the topics have been listed.
func (c *Cluster) IsListed() bool { return c.snapshot.Listed }

// Offline reports whether the brokers have stopped responding.
func (c *Cluster) Offline() bool { return c.snapshot.Err != nil }

// HasOutage reports whether the brokers or the registry have stopped responding.
func (c *Cluster) HasOutage() bool { return c.Offline() || c.snapshot.Registry.Err != nil }

// HeaderPrefix returns what every header starts with: the cluster's name, in at most a quarter of the screen.
func (c *Cluster) HeaderPrefix(screenWidth int) widget.Line {
	name := widget.Text(widget.ClusterStyle(c.Colour), c.Title())
	return name.TruncateMiddle(screenWidth/4).Plus(widget.Dim, " › ")
}

// Alarm returns what every header says about outages, throttling and unread errors. It is empty if there are none.
func (c *Cluster) Alarm() widget.Line {
	now := c.host.Now()
	registry := c.snapshot.Registry

	var outage widget.Line
	switch {
	case c.Offline():
		outage = bad("✗ " + describeOutage(c.snapshot.Health, now))
	case registry.Err != nil:
		outage = bad("✗ registry offline " + text.Duration(now.Sub(registry.Since)))
	case c.throttled != nil:
		outage = throttleAlarm(c.throttled)
	}

	unread := c.Log.Len() - c.seenLogEntries
	if unread <= 0 {
		return outage
	}
	return dotted(outage, widget.Textf(widget.Warn, "! %d in :log", unread))
}

// topicActions returns the keys of any page that has a current topic.
// onScreen is the profile that the page shows of it, or nil.
func (c *Cluster) topicActions(topic string, onScreen *model.Dataset) []Action {
	hint := "export"
	if len(c.marks) > 0 {
		hint += " " + text.Count(len(c.marks))
	}
	return []Action{
		{Key: KeyExport, Hint: hint, Run: func() {
			c.startExport(exportRequest{topics: c.marks.orElse(topic), onScreen: onScreen, review: true})
		}},
		{Key: KeyExportNow, Run: func() {
			c.startExport(exportRequest{topics: c.marks.orElse(topic), onScreen: onScreen})
		}},
		{Key: KeyOpen, Run: func() { c.openInDataHub(topic) }},
		{Key: KeyDescribe, Run: func() { c.editNotes(c.marks.orElse(topic)) }},
		c.compareAction(topic),
	}
}

// toggleDecision records a decision on some findings, or takes it back if they all have that decision already.
func (c *Cluster) toggleDecision(decision model.Decision, ids ...model.FindingID) {
	differs := func(id model.FindingID) bool { return c.Decisions.Of(id) != decision }
	if !slices.ContainsFunc(ids, differs) {
		decision = model.Undecided
	}
	var topics []string
	for _, id := range ids {
		topics = append(topics, id.Topic)
	}
	c.Decide(decision, ids...)
	c.versions.decisions++
	for _, topic := range slices.Compact(topics) {
		c.monitor.Reprofile(topic)
	}

	subject := ids[0].Path.String()
	if len(ids) > 1 {
		subject = text.Plural(len(ids), "finding")
	}
	isPersonal := func(id model.FindingID) bool { return id.Kind == model.FindingPersonal }
	var outcome string
	switch {
	case decision == model.Confirmed:
		outcome = "confirmed; the next export adds a tag"
	case ids[0].Kind == model.FindingFreeText && decision == model.Dismissed:
		outcome = "released; exports get its values"
	case decision == model.Dismissed && slices.ContainsFunc(ids, isPersonal):
		outcome = "dismissed; the values are no longer withheld"
	case decision == model.Dismissed:
		outcome = "dismissed"
	default:
		outcome = "undecided again"
	}
	c.host.Notify(widget.Textf(widget.Good, "%s %s", subject, outcome))
}
