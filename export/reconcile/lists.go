package reconcile

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"topiclens/export/aspect"
)

// listSpec describes a list to which people add entries too, such as a dataset's tags.
type listSpec struct {
	// kind is the kind of its entries, such as "tag".
	kind string
	// member is the name of the list in its aspect.
	member string
	// urnMember is the member of an entry that holds its URN. It is empty if the entry is the URN itself.
	urnMember string
}

// listAspects has the aspects that are such lists, by name.
var listAspects = map[string]listSpec{
	"globalTags":    {kind: "tag", member: "tags", urnMember: "tag"},
	"glossaryTerms": {kind: "term", member: "terms", urnMember: "urn"},
	"ownership":     {kind: "owner", member: "owners", urnMember: "owner"},
	"domains":       {kind: "domain", member: "domains"},
}

// identify returns the ID that tells an entry from the others, and its name in a list of changes.
// Both include an owner's role, because the same owner can be listed once in each role.
func (l listSpec) identify(entry any) (id, name string) {
	members := asObject(entry)
	if l.urnMember == "" {
		id, _ = entry.(string)
	} else {
		id = members.text(l.urnMember)
	}

	// The name of urn:li:tag:pii is "pii".
	name = id
	if parts := strings.SplitN(id, ":", 4); len(parts) == 4 {
		name = parts[3]
	}

	role := members.text("type")
	if role == "CUSTOM" || role == "NONE" {
		role = cmp.Or(members.text("typeUrn"), role)
	}
	if role == "" {
		return id, name
	}
	return id + " " + role, name + " (" + role + ")"
}

// names returns the sorted names of entries.
func (l listSpec) names(entries []any) []string {
	names := make([]string, len(entries))
	for i, entry := range entries {
		_, names[i] = l.identify(entry)
	}
	slices.Sort(names)
	return names
}

// rewriteList is mergeList for a list that a transformer made from the stored one, which it replaces.
// Its entries are still those of people, so the provenance does not list them.
func (m *merger) rewriteList(list listSpec, stored, derived object) object {
	rewriter := &merger{replaceAll: true}
	merged := rewriter.mergeList(list, stored, derived)
	m.changes = append(m.changes, rewriter.changes...)
	m.edits += rewriter.edits
	return merged
}

// mergeList merges an aspect that is a list. It returns nil if the list does not change.
func (m *merger) mergeList(list listSpec, stored, derived object) object {
	editsBefore := m.edits
	entries := m.mergeEntries(list, "", stored, derived)
	if m.edits == editsBefore {
		return nil
	}
	if m.replaceAll {
		return derived
	}

	merged := stored.with(derived)
	merged[list.member] = entries

	// ownerTypes and domainAssociations repeat the list in another form, and must not contradict it.
	if _, found := merged["ownerTypes"]; found {
		merged["ownerTypes"] = map[string]any{} // the server fills it in
	}
	if associations := merged.list("domainAssociations"); associations != nil {
		merged["domainAssociations"] = slices.DeleteFunc(associations, func(association any) bool {
			return !slices.Contains(entries, any(asObject(association).text("domain")))
		})
	}
	return merged
}

// mergeEntries merges a list of one field, or of the dataset if field is "".
// The stored entries that stay come first, in their order, and then the new ones.
func (m *merger) mergeEntries(list listSpec, field string, stored, derived object) []any {
	derivedByID := map[string]any{}
	for _, entry := range derived.list(list.member) {
		id, _ := list.identify(entry)
		derivedByID[id] = entry
	}

	merged := []any{}
	present := map[string]bool{}
	for _, entry := range stored.list(list.member) {
		id, name := list.identify(entry)
		it := item{kind: list.kind, field: field, value: id}
		if next, stays := m.mergeStoredEntry(it, name, entry, derivedByID[id]); stays {
			merged = append(merged, next)
			present[id] = true
		}
	}

	for _, entry := range derived.list(list.member) {
		id, name := list.identify(entry)
		if !present[id] {
			m.recordNewEntry(item{kind: list.kind, field: field, value: id}, name, entry)
			merged = append(merged, entry)
			present[id] = true
		}
	}
	return merged
}

// mergeStoredEntry returns what becomes of a stored entry, or false if it is withdrawn.
// derived is this run's entry with the same ID, or nil.
func (m *merger) mergeStoredEntry(it item, name string, stored, derived any) (next any, stays bool) {
	ours := m.isOurEntry(it, stored, derived)
	typedInExplorer := m.before.has(it.asTypedInExplorer())

	if derived == nil {
		tag := aspect.FieldTag{Field: it.field, Tag: it.value}
		dismissed := isConfirmedFinding(stored) && slices.Contains(m.dismissed, tag)
		removedInExplorer := typedInExplorer && m.fromExplorer()
		if m.mayWithdraw(ours) || dismissed || removedInExplorer {
			m.addEntryChange(withdrawn, it, name)
			return nil, false
		}
	}

	switch {
	case ours && isConfirmedFinding(derived):
		m.addEntryChange(changed, it, name)
		return derived, true
	case typedInExplorer:
		m.after.add(it.asTypedInExplorer())
	case ours:
		m.after.add(it)
	case derived == nil:
		m.addEntryChange(kept, it, name)
	}
	return stored, true
}

// isOurEntry reports whether a run may change or withdraw a stored entry.
func (m *merger) isOurEntry(it item, stored, derived any) bool {
	// A confirmed finding is a person's decision, whoever added the tag first. Only a person takes it back.
	if isConfirmedFinding(stored) {
		return false
	}
	// Another source may attach the same tag under its own attribution. Ours has none.
	if m.before.has(it) && asObject(stored)["attribution"] == nil {
		return true
	}
	// Where the provenance cannot tell, as on the first run, an entry that equals the derived one
	// most likely comes from DataHub's source. We adopt it.
	return !m.before.isComplete() && reflect.DeepEqual(stored, derived)
}

// recordNewEntry adds a new entry to the changes and, unless it is a confirmed finding, to the provenance.
func (m *merger) recordNewEntry(it item, name string, entry any) {
	m.addEntryChange(added, it, name)

	if m.isTypedInExplorer(it, entry) {
		m.after.add(it.asTypedInExplorer())
	} else if !isConfirmedFinding(entry) {
		m.after.add(it)
	}
}

// isTypedInExplorer reports whether an entry is an owner or a tag of the dataset that a person typed into the explorer.
func (m *merger) isTypedInExplorer(it item, entry any) bool {
	if !m.fromExplorer() {
		return false
	}
	if it.kind == "tag" && it.field == "" {
		return slices.ContainsFunc(m.annotation.Tags, func(tag string) bool { return aspect.TagURN(tag) == it.value })
	}
	return asObject(entry).object("source").text("type") == aspect.ExplorerOwnerSource
}

// addEntryChange adds a change that names an entry with the field that it is on, if any: "pii on email".
func (m *merger) addEntryChange(sign string, it item, name string) {
	if it.field != "" {
		name += " on " + m.fieldNames.display(it.field)
	}
	m.addChange(sign, it.kind, name)
}

// isConfirmedFinding reports whether an entry is the tag of a finding that a person has confirmed.
func isConfirmedFinding(entry any) bool {
	return asObject(entry).text("context") == aspect.ConfirmedContext
}
