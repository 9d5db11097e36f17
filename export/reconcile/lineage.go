package reconcile

import (
	"encoding/json"
	"fmt"
	"slices"

	"topiclens/export/aspect"
)

const (
	flowAspect  = "dataFlowInfo"
	jobAspect   = "dataJobInfo"
	edgesAspect = "dataJobInputOutput"
)

// FlowAspects and JobAspects name the stored aspects that [Lineage] needs for a flow and for a job.
var (
	FlowAspects = []string{statusAspect, flowAspect}
	JobAspects  = []string{statusAspect, edgesAspect, jobAspect}
)

// edgeLists are the lists of datasets in a job's edges.
var edgeLists = []listSpec{
	{kind: "input", member: "inputDatasets"},
	{kind: "output", member: "outputDatasets"},
}

// Lineage reconciles the proposals of one flow or job with its stored aspects. An edge that was
// there before topiclens proposed it is never withdrawn.
//
// Among the proposals, a job's info must come after its edges, because it stores their provenance.
func Lineage(stored map[string]json.RawMessage, proposals []aspect.Proposal, options Options) Result {
	m := &merger{
		before:     parseProvenance(storedProvenance(parseObject(stored[jobAspect]))),
		override:   options.Override,
		replaceAll: options.Override && !options.Incomplete,
	}
	m.before.found = true // so that no stored edge is adopted
	m.keepAll = options.Incomplete || m.before.tooNew

	toSend := slices.Clone(proposals)
	for i, p := range proposals {
		name := p.Aspect.Name()
		merged := m.mergeLineageAspect(name, parseObject(stored[name]), objectFrom(p.Aspect))
		if !m.replaceAll {
			toSend[i].Aspect = merged.toAspect(name)
		}
	}
	return m.result(toSend, len(stored) == 0)
}

func (m *merger) mergeLineageAspect(name string, stored, derived object) object {
	switch name {
	case edgesAspect:
		return m.mergeEdges(stored, derived)
	case jobAspect:
		return m.mergeJobInfo(stored, derived)
	case flowAspect:
		return derived.with(stored) // the stored members win, since another source may know more about the flow
	default:
		return m.mergeAspect(name, stored, derived)
	}
}

// mergeEdges merges a job's inputs, outputs and field lineage.
// It leaves alone the members that DataHub's editor writes, such as inputDatasetEdges.
func (m *merger) mergeEdges(stored, derived object) object {
	merged := stored.clone()
	for _, list := range edgeLists {
		merged[list.member] = m.mergeEntries(list, "", stored, derived)
	}

	const member = "fineGrainedLineages"
	mappings := m.mergeFieldLineage(stored.list(member), derived.list(member))
	if len(mappings) > 0 {
		merged[member] = mappings
	} else {
		delete(merged, member)
	}
	return merged
}

// mergeFieldLineage merges a job's mappings from upstream fields to downstream fields.
func (m *merger) mergeFieldLineage(stored, derived []any) []any {
	derivedByItem := map[item]any{}
	for _, mapping := range derived {
		it, _ := identifyMapping(mapping)
		derivedByItem[it] = mapping
	}

	var merged []any
	present := map[item]bool{}
	for _, mapping := range stored {
		it, name := identifyMapping(mapping)
		ours := m.before.has(it)
		derivedMapping := derivedByItem[it]

		switch {
		case derivedMapping == nil && m.mayWithdraw(ours):
			m.addChange(withdrawn, it.kind, name)
			continue
		case ours:
			m.after.add(it)
			if derivedMapping != nil && operationOf(derivedMapping) != operationOf(mapping) {
				m.addChange(changed, it.kind, name)
				mapping = derivedMapping
			}
		case derivedMapping == nil:
			m.addChange(kept, it.kind, name)
		}
		merged = append(merged, mapping)
		present[it] = true
	}

	for _, mapping := range derived {
		it, name := identifyMapping(mapping)
		if !present[it] {
			m.addChange(added, it.kind, name)
			m.after.add(it)
			merged = append(merged, mapping)
			present[it] = true
		}
	}
	return merged
}

// mergeJobInfo merges dataJobInfo, and stores the provenance in it.
func (m *merger) mergeJobInfo(stored, derived object) object {
	merged := derived.with(stored)
	merged.setText("description", m.mergeText(textMember{
		kind:    "description",
		stored:  stored.text("description"),
		derived: derived.text("description"),
	}))

	storedCustom := stored.object("customProperties")
	derivedCustom := derived.object("customProperties").clone()
	if m.keepAll {
		// The stored values may come from a run that saw more than this one.
		for name := range storedCustom {
			delete(derivedCustom, name)
		}
	}

	custom := m.mergeCustomProperties(storedCustom, derivedCustom)
	custom.setText(ProvenanceProperty, m.nextProvenance(storedProvenance(stored)))
	merged.setObject("customProperties", custom)
	return merged
}

// identifyMapping returns the item for a mapping, which is identified by the
// fields at its two ends, and its name in a list of changes, which is its first downstream field.
func identifyMapping(mapping any) (it item, name string) {
	upstreams := asObject(mapping).list("upstreams")
	downstreams := asObject(mapping).list("downstreams")
	if len(downstreams) > 0 {
		name = fmt.Sprint(downstreams[0])
	}
	return item{kind: "field lineage", value: fmt.Sprint(upstreams, downstreams)}, name
}

func operationOf(mapping any) string { return asObject(mapping).text("transformOperation") }
