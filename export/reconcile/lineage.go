package reconcile

import (
	"encoding/json"
	"fmt"
	"slices"

	"topiclens/export/aspect"
	"topiclens/model"
)

const (
	flowAspect  = "dataFlowInfo"
	jobAspect   = "dataJobInfo"
	edgesAspect = "dataJobInputOutput"
)

// FlowAspects and JobAspects name what [Lineage] needs to be given of the catalogue.
var (
	FlowAspects = []string{"status", flowAspect}
	JobAspects  = []string{"status", edgesAspect, jobAspect}
)

// Lineage reconciles the proposals of one flow or job with its stored aspects. The
// job's info holds the mark, so it must come after its edges. An edge that was there
// before topiclens proposed it is never withdrawn.
func Lineage(stored map[string]json.RawMessage, proposals []aspect.Proposal, options Options) Result {
	storedMark := parse(stored[jobAspect]).object("customProperties").text(MarkProperty)
	m := &merger{before: readMark(storedMark), override: options.Override}
	m.before.found = true
	m.hold = options.Incomplete || m.before.newer
	m.replace = options.Override && !options.Incomplete
	result := Result{Proposals: slices.Clone(proposals), Action: model.Keep}
	for i, p := range proposals {
		name := p.Aspect.Name()
		was, merged := parse(stored[name]), parseAspect(p.Aspect)
		switch name {
		case edgesAspect:
			merged = m.edges(was, merged)
		case jobAspect:
			merged = m.jobInfo(was, merged, storedMark)
		case flowAspect:
			if was != nil && !m.replace { // another source may know more of it
				merged = merged.overlaid(was)
			}
		default:
			m.otherAspect(name, was, merged)
		}
		if !m.replace {
			result.Proposals[i].Aspect = merged.aspect(name)
		}
	}
	if result.Changes = m.changes; len(stored) == 0 {
		result.Action = model.Create
	} else if m.edits > 0 {
		result.Action = model.Update
	}
	return result
}

// edges leaves alone the members that DataHub's editor writes, such as inputDatasetEdges.
func (m *merger) edges(stored, derived object) object {
	merged := stored.overlaid(nil)
	for _, l := range []list{{"input", "inputDatasets", ""}, {"output", "outputDatasets", ""}} {
		merged[l.member] = m.entries(l, "", stored, derived)
	}
	const member = "fineGrainedLineages"
	if mappings := m.mappings(stored.list(member), derived.list(member)); len(mappings) > 0 {
		merged[member] = mappings
	} else {
		delete(merged, member)
	}
	return merged
}

// mappings tells entries apart by the fields at their two ends.
func (m *merger) mappings(stored, derived []any) (merged []any) {
	const what = "field lineage"
	identify := func(entry any) (it item, name string) {
		to := asObject(entry).list("downstreams")
		if len(to) > 0 {
			name = fmt.Sprint(to[0])
		}
		return item{what: what, value: fmt.Sprint(asObject(entry).list("upstreams"), to)}, name
	}
	wanted := map[item]any{}
	for _, entry := range derived {
		it, _ := identify(entry)
		wanted[it] = entry
	}
	present := map[item]bool{}
	for _, entry := range stored {
		it, name := identify(entry)
		switch ours := m.before.has(it); {
		case wanted[it] == nil && (m.replace || ours && !m.hold):
			m.note("-", what, name)
			continue
		case ours:
			if m.after.add(it); wanted[it] != nil && asObject(entry).text("transformOperation") != asObject(wanted[it]).text("transformOperation") {
				m.note("~", what, name)
				entry = wanted[it]
			}
		case wanted[it] == nil:
			m.note("=", what, name)
		}
		merged, present[it] = append(merged, entry), true
	}
	for _, entry := range derived {
		if it, name := identify(entry); !present[it] {
			m.note("+", what, name)
			m.after.add(it)
			merged, present[it] = append(merged, entry), true
		}
	}
	return merged
}

func (m *merger) jobInfo(stored, derived object, storedMark string) object {
	merged := derived.overlaid(stored)
	merged.set("description", m.text(slot{what: "description", stored: stored.text("description"), derived: derived.text("description")}))
	was := stored.object("customProperties")
	now := derived.object("customProperties")
	if m.hold { // what is stored may have been made from more
		now = now.overlaid(nil)
		for name := range was {
			delete(now, name)
		}
	}
	custom := m.customProperties(was, now)
	custom.set(MarkProperty, m.nextMark(storedMark))
	merged.set("customProperties", custom)
	return merged
}
