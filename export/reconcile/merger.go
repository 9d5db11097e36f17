package reconcile

import (
	"reflect"

	"topiclens/export/aspect"
	"topiclens/model"
)

// The signs of a [model.Change].
const (
	added     = "+"
	withdrawn = "-"
	changed   = "~"
	// kept is for something that stays although this run did not derive it.
	kept = "="
)

// merger decides, item by item, what one dataset or job is to hold. This file has what all aspects
// share. The rules for lists, properties, schemas and lineage are in the files of those names.
type merger struct {
	// before is the stored provenance.
	before provenance
	// after is the provenance to store. It grows as the aspects are merged.
	after provenance

	// override is [Options.Override]. It is true even if the run is too incomplete for replaceAll.
	override bool
	// replaceAll is true if anything that is stored may be withdrawn, whoever added it.
	replaceAll bool
	// keepAll is true if not even our own items may be withdrawn.
	keepAll        bool
	rewritesOwners bool
	dismissed      []aspect.FieldTag
	annotation     model.Annotation

	// storedSchemaDoc is the doc of the stored schema. It is set when the schema is merged.
	storedSchemaDoc string
	// fieldNames is also set when the schema is merged.
	fieldNames fieldNames

	changes []model.Change
	// edits counts the changes that add, withdraw or change something.
	edits int
}

// mergeProposal returns the proposal to send for one aspect of a dataset, or false if there is none.
// p.Aspect is nil if the run did not propose that aspect.
func (m *merger) mergeProposal(name string, stored object, p aspect.Proposal) (aspect.Proposal, bool) {
	// A Create has no effect on a stored aspect, so it derives nothing.
	ineffectiveCreate := p.Aspect != nil && p.Change == aspect.Create && stored != nil
	var derived object
	if p.Aspect != nil && !ineffectiveCreate {
		derived = objectFrom(p.Aspect)
	}
	nothingToWithdraw := stored == nil || m.replaceAll
	if derived == nil && nothingToWithdraw {
		return p, false
	}

	var merged object
	list, isList := listAspects[name]
	switch {
	case !isList:
		merged = m.mergeAspect(name, stored, derived)
	case p.Aspect != nil && derived == nil: // the proposal is an ineffective Create, so the stored list stays
		m.keepProvenance(func(dryRun *merger) { dryRun.mergeEntries(list, "", stored, nil) })
	case name == "ownership" && m.rewritesOwners && derived != nil:
		merged = m.rewriteList(list, stored, derived)
	default:
		merged = m.mergeList(list, stored, derived)
	}
	if merged == nil {
		return p, false
	}

	if derived == nil {
		p.Change = aspect.Upsert
	}
	if !reflect.DeepEqual(merged, derived) {
		p.Aspect = merged.toAspect(name)
	}
	return p, true
}

// mergeAspect merges an aspect that is not a list. It returns nil if nothing is to be sent.
func (m *merger) mergeAspect(name string, stored, derived object) object {
	switch {
	case name == propertiesAspect:
		return m.mergeProperties(stored, derived)
	case name == schemaAspect:
		return m.mergeSchema(stored, derived)
	case stored == nil:
		m.addChange(added, "aspect", name)
	case name == browsePathAspect && m.keepAll:
		return nil // the stored path may have levels that this run could not derive
	case !stored.includes(derived):
		m.addChange(changed, "aspect", name)
	}
	if name == statusAspect && derived != nil && !m.replaceAll {
		return stored.with(derived) // the stored one may have a lifecycle stage
	}
	return derived
}

// mayWithdraw reports whether a stored item that this run does not derive is to be removed.
func (m *merger) mayWithdraw(ours bool) bool {
	if m.replaceAll {
		return true
	}
	return ours && !m.keepAll
}

// fromExplorer reports whether a person typed this run's annotation into the explorer.
func (m *merger) fromExplorer() bool {
	return m.annotation.Source == model.FromExplorer
}

// keepProvenance copies our items to the next provenance, for a list or a field that this run leaves as it is.
// It finds them by a dry run of merge, which withdraws nothing and whose changes are discarded.
func (m *merger) keepProvenance(merge func(dryRun *merger)) {
	dryRun := &merger{before: m.before, after: m.after, keepAll: true}
	merge(dryRun)
	m.after = dryRun.after
}

// nextProvenance returns the value of [ProvenanceProperty] to store, given the stored one. "" means no property.
func (m *merger) nextProvenance(stored string) string {
	if m.replaceAll {
		return ""
	}
	if m.before.tooNew {
		return stored
	}
	// Only a complete run may store a dataset's first provenance. An incomplete one would miss some
	// of the items that DataHub's source added, and every later run would take those for a person's.
	mayStoreFirst := !m.keepAll && !m.override
	if !m.before.found && !mayStoreFirst {
		return stored
	}

	if m.keepAll {
		m.after.inherit(&m.before)
	}
	return m.after.String()
}

func (m *merger) addChange(sign, kind, name string) {
	m.changes = append(m.changes, model.Change{Sign: sign, What: kind, Name: name})
	if sign != kept {
		m.edits++
	}
}

func (m *merger) result(proposals []aspect.Proposal, isNew bool) Result {
	action := model.Keep
	if isNew {
		action = model.Create
	} else if m.edits > 0 {
		action = model.Update
	}
	return Result{Proposals: proposals, Action: action, Changes: m.changes}
}
