package reconcile

import (
	"maps"
	"slices"

	"topiclens/export/aspect"
)

// settings are the custom properties that every topic has. One that is not
// derived could not be read, so it is never withdrawn and needs no mark.
var settings = []string{
	"Partitions", "Replication Factor", "min.insync.replicas", "retention.bytes", "retention.ms",
	"cleanup.policy", "max.message.bytes", "unclean.leader.election.enable",
}

// facts are the custom properties that only the registry can decide.
var facts = []string{"Schema Name", aspect.VersionProperty, aspect.CompatibilityProperty}

// slot is a place for one text, which topiclens or a person may fill.
type slot struct {
	what, name, field string
	stored, derived   string
	// yields says that the derived text replaces the stored one even if the mark lacks that.
	yields bool
}

func (s slot) item(text string) item { return item{s.what, s.field, s.name + "=" + text} }

// text gives what a slot is to hold, or "" for nothing.
func (m *merger) text(s slot) string {
	if s.stored == "" && s.derived == "" {
		return ""
	}
	ours := s.stored != "" && m.before.has(s.item(s.stored))
	name := s.name + m.fieldName(s.field)
	switch {
	case s.stored == "":
		m.note("+", s.what, name)
	case s.stored == s.derived:
		if !ours && m.before.whole() {
			return s.stored
		}
	case s.derived == "" && (m.replace || ours && !m.hold):
		m.note("-", s.what, name)
		return ""
	case s.derived == "" && ours:
		s.derived = s.stored
	case s.derived != "" && (m.replace || ours || s.yields):
		m.note("~", s.what, name)
	default:
		m.note("=", s.what, name)
		return s.stored
	}
	m.after.add(s.item(s.derived))
	return s.derived
}

// properties merges datasetProperties and puts the mark in. It gives nil if nothing is to be sent.
func (m *merger) properties(stored, derived object) object {
	merged := stored.overlaid(derived)
	if m.replace {
		merged = derived.overlaid(nil)
	} else if len(stored.list("tags")) > 0 {
		merged["tags"] = stored["tags"]
	}
	if stored != nil && merged.text("name") != stored.text("name") {
		m.note("~", "name", merged.text("name"))
	}
	merged.set("description", m.description(stored.text("description"), derived.text("description")))
	merged.set("externalUrl", m.text(slot{
		what: "link", stored: stored.text("externalUrl"), derived: derived.text("externalUrl"), yields: !m.before.whole(),
	}))
	custom := m.customProperties(stored.object("customProperties"), derived.object("customProperties"))
	custom.set(MarkProperty, m.nextMark(stored.object("customProperties").text(MarkProperty)))
	merged.set("customProperties", custom)
	if derived == nil && custom.text(MarkProperty) == stored.object("customProperties").text(MarkProperty) {
		return nil
	}
	return merged
}

// description gives what the dataset's description is to be.
func (m *merger) description(stored, derived string) string {
	s := slot{what: "description", stored: stored, derived: derived, yields: stored == m.storedDoc}
	wasTyped := stored != "" && m.before.has(s.item(stored).typed()) && !m.replace
	switch {
	case m.typing() && m.told.Description != "" && derived != "":
		// A person saw the topic and said this, so it replaces whatever is there.
		if stored != derived {
			m.note(map[bool]string{true: "+", false: "~"}[stored == ""], s.what, "")
		}
		m.after.add(s.item(derived).typed())
		return derived
	case !wasTyped:
	case m.typing() && m.told.Description == "" && derived == "":
		m.note("-", s.what, "")
		return ""
	case derived != "" && (m.typing() || m.told.Description != ""):
		s.yields = true
	default:
		m.note("=", s.what, "")
		m.after.add(s.item(stored).typed())
		return stored
	}
	return m.text(s)
}

func (m *merger) customProperties(stored, derived object) object {
	merged := stored.overlaid(derived)
	for _, name := range slices.Sorted(maps.Keys(merged)) {
		was, now := stored.text(name), derived.text(name)
		switch {
		case name == MarkProperty, was == "" && now == "":
		case !slices.Contains(settings, name):
			yields := slices.Contains(facts, name) || !m.before.whole()
			merged.set(name, m.text(slot{what: "property", name: name, stored: was, derived: now, yields: yields}))
		case was == "":
			m.note("+", "property", name)
		case now != "" && now != was:
			m.note("~", "property", name)
		}
	}
	return merged
}

// nextMark leaves an unmarked dataset unmarked while something cannot be derived.
// A mark would disown whatever DataHub's source added and this run did not see.
func (m *merger) nextMark(stored string) string {
	switch {
	case m.replace:
		return ""
	case m.before.newer, !m.before.found && (m.hold || m.override):
		return stored
	case m.hold:
		m.after.inherit(&m.before)
	}
	return m.after.String()
}
