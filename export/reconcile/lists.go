package reconcile

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"topiclens/export/aspect"
)

// list describes an aspect that is a list to which people add too.
type list struct {
	// what is the sort of its entries, and member the list's name in the aspect.
	what, member string
	// urnMember holds an entry's URN. It is empty if the entry is the URN.
	urnMember string
}

var lists = map[string]list{
	"globalTags":    {"tag", "tags", "tag"},
	"glossaryTerms": {"term", "terms", "urn"},
	"ownership":     {"owner", "owners", "owner"},
	"domains":       {"domain", "domains", ""},
}

// identify gives what tells an entry from the others, and its name in a plan. The
// same owner can be there once in each role.
func (l list) identify(entry any) (id, name string) {
	if id, _ = entry.(string); l.urnMember != "" {
		id = asObject(entry).text(l.urnMember)
	}
	name = id
	if parts := strings.SplitN(id, ":", 4); len(parts) == 4 {
		name = parts[3]
	}
	role := asObject(entry).text("type")
	if role == "CUSTOM" || role == "NONE" {
		role = cmp.Or(asObject(entry).text("typeUrn"), role)
	}
	if role != "" {
		id, name = id+" "+role, name+" ("+role+")"
	}
	return id, name
}

// listAspect gives nil if the list does not change. frozen says that it may not.
func (m *merger) listAspect(l list, stored, derived object, frozen bool) object {
	if frozen {
		m.carry(func(quiet *merger) { quiet.entries(l, "", stored, nil) })
		return nil
	}
	edits := m.edits
	entries := m.entries(l, "", stored, derived)
	if m.edits == edits {
		return nil
	}
	if m.replace {
		return derived
	}
	merged := stored.overlaid(derived)
	merged[l.member] = entries
	// These two repeat the list in another form.
	if _, found := merged["ownerTypes"]; found {
		merged["ownerTypes"] = map[string]any{} // the server fills it in
	}
	if associations := merged.list("domainAssociations"); associations != nil {
		merged["domainAssociations"] = slices.DeleteFunc(associations, func(a any) bool {
			return !slices.Contains(entries, any(asObject(a).text("domain")))
		})
	}
	return merged
}

// entries merges a list of the dataset, or of one field: stored entries first, as they are.
func (m *merger) entries(l list, field string, stored, derived object) []any {
	wanted, present := map[string]any{}, map[string]bool{}
	for _, entry := range derived.list(l.member) {
		id, _ := l.identify(entry)
		wanted[id] = entry
	}
	merged := []any{}
	for _, entry := range stored.list(l.member) {
		id, name := l.identify(entry)
		it := item{l.what, field, id}
		// Another source may attach the same tag under its own attribution; ours has none.
		ours := m.before.has(it) && asObject(entry)["attribution"] == nil
		// Before the first mark, an entry exactly like ours was put there by DataHub's source.
		ours = ours || !m.before.whole() && reflect.DeepEqual(entry, wanted[id])
		// A confirmed finding is a person's word, whoever tagged it first, and only a person takes it back.
		ours = ours && !isConfirmed(entry)
		dismissed := isConfirmed(entry) && slices.Contains(m.dismissed, aspect.FieldTag{Field: field, Tag: id})
		typed := m.before.has(it.typed())
		switch {
		case wanted[id] == nil && (m.replace || dismissed || typed && m.typing() || ours && !m.hold):
			m.note("-", l.what, m.on(name, field))
			continue
		case ours && isConfirmed(wanted[id]):
			m.note("~", l.what, m.on(name, field))
			entry = wanted[id]
		case typed:
			m.after.add(it.typed())
		case ours:
			m.after.add(it)
		case wanted[id] == nil:
			m.note("=", l.what, m.on(name, field))
		}
		merged, present[id] = append(merged, entry), true
	}
	for _, entry := range derived.list(l.member) {
		if id, name := l.identify(entry); !present[id] {
			merged, present[id] = append(merged, entry), true
			m.note("+", l.what, m.on(name, field))
			m.markNew(item{l.what, field, id}, entry)
		}
	}
	return merged
}

func (m *merger) markNew(it item, entry any) {
	if m.typing() && asObject(entry).object("source").text("type") == aspect.TypedSource {
		m.after.add(it.typed())
	} else if !isConfirmed(entry) {
		m.after.add(it)
	}
}

func isConfirmed(entry any) bool { return asObject(entry).text("context") == aspect.ConfirmedContext }

// carry keeps in the mark what walk finds to be ours, for an aspect that is left as it is.
func (m *merger) carry(walk func(quiet *merger)) {
	quiet := &merger{before: m.before, after: m.after, hold: true}
	walk(quiet)
	m.after = quiet.after
}

// on names something together with the field that it is on, if any.
func (m *merger) on(name, field string) string {
	if field == "" {
		return name
	}
	return name + " on " + m.fieldName(field)
}
