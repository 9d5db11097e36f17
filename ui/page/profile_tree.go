package page

import (
	"cmp"
	"fmt"
	"strings"

	"topiclens/model"
	"topiclens/ui/text"
)

// fieldRow is a row of the profile: a field, or above the fields something that went wrong.
type fieldRow struct {
	id string
	// A row has one of these three.
	field   *model.FieldProfile
	failure *model.Failure
	partial string

	label, typeName string
	alerts          []string
	parent          *fieldRow
	depth, children int
	// inside is "pii" or "!" if a field below has such a finding.
	inside string
}

func (r *fieldRow) trouble() string {
	if r.failure == nil {
		return "partial: " + r.partial
	}
	return fmt.Sprintf("%s: %s", text.Plural(r.failure.Count, "record"), r.failure.Cause)
}

var fieldOrders = []order[*fieldRow]{
	{column: "  FIELD"},
	{"NULL", func(a, b *fieldRow) int { return cmp.Compare(a.missingShare(), b.missingShare()) }, true},
	{"DISTINCT", func(a, b *fieldRow) int { return cmp.Compare(a.distinct(), b.distinct()) }, true},
}

func (r *fieldRow) missingShare() float64 {
	if r.field == nil {
		return 2 // above every field
	}
	return float64(r.field.Missing()) / float64(max(1, r.field.Count))
}

func (r *fieldRow) distinct() int64 {
	if r.field == nil || r.field.Values == nil {
		return -1
	}
	return r.field.Values.Distinct
}

// fieldTree turns a profile into rows, and remembers which are folded.
type fieldTree struct {
	profile *model.Profile
	rows    []*fieldRow
	// folded has the user's choices. Other rows are folded if the first profile did not fit.
	folded  map[string]bool
	crowded bool
	// nameWidth is that of labels in the tree, and of whole paths. It only grows.
	nameWidth [2]int
}

func (t *fieldTree) build(p *model.Profile, room int) {
	first := t.profile == nil || t.profile.Sample.Read == 0
	t.profile, t.rows = p, nil
	for _, reason := range p.Sample.Partial {
		t.rows = append(t.rows, &fieldRow{id: reason, partial: reason})
	}
	for i := range p.Sample.Failures {
		t.rows = append(t.rows, &fieldRow{id: p.Sample.Failures[i].Cause, failure: &p.Sample.Failures[i]})
	}
	// holders has each field's row, or for a wrapper that of its nearest ancestor.
	holders := make([]*fieldRow, len(p.Fields))
	for i := range p.Fields {
		f := &p.Fields[i]
		if f.Parent >= 0 {
			holders[i] = holders[f.Parent]
		}
		if !f.IsWrapper() {
			holders[i] = t.add(f, holders[i])
		} else if holders[i] != nil && f.Declared != nil && f.Declared.TypeName != "" {
			holders[i].typeName = f.Type
		}
	}
	if first {
		t.crowded = len(t.rows) > room
	}
	if t.folded == nil {
		t.folded = map[string]bool{}
	}
}

func (t *fieldTree) add(f *model.FieldProfile, parent *fieldRow) *fieldRow {
	r := &fieldRow{id: f.Path.String(), field: f, parent: parent, typeName: shortType(f), alerts: text.Alerts(f)}
	switch {
	case parent == nil:
		r.label = r.id
	case f.Role == model.RoleMember:
		r.label = f.Name
	case f.Role == model.RoleBranch:
		r.label = "<" + f.Name + ">"
	default:
		r.label = string(f.Role)
	}
	if r.label += map[model.Kind]string{model.KindArray: "[]", model.KindMap: "{}"}[f.Kind]; parent != nil {
		r.depth = parent.depth + 1
		parent.children++
	}
	for above := parent; above != nil && len(r.alerts) > 0; above = above.parent {
		above.inside = when(f.Personal() != nil || above.inside == "pii", "pii", "!")
	}
	t.nameWidth[0] = max(t.nameWidth[0], 2*r.depth+text.Width(text.Fit(r.label, 60)))
	t.nameWidth[1] = max(t.nameWidth[1], t.nameWidth[0], text.Width(text.Fit(r.id, 60)))
	t.rows = append(t.rows, r)
	return r
}

// shortType leaves a time's precision to the detail pane.
func shortType(f *model.FieldProfile) string {
	if f.Kind.IsTemporal() {
		return f.Kind.String()
	}
	return strings.Replace(f.Type, "repeated", "array", 1)
}

func (t *fieldTree) isFolded(r *fieldRow) bool {
	folded, chosen := t.folded[r.id]
	return r.children > 0 && when(chosen, folded, t.crowded && r.field.Role != model.RoleRoot)
}

// unfoldTo opens the folds above a row, and returns it if there is one.
func (t *fieldTree) unfoldTo(id string) *fieldRow {
	for _, r := range t.rows {
		if r.id == id && id != "" {
			for above := r.parent; above != nil; above = above.parent {
				t.folded[above.id] = false
			}
			return r
		}
	}
	return nil
}

// visible lists the rows that no fold hides, or with flat all of them.
func (t *fieldTree) visible(flat bool) (rows []*fieldRow) {
	for _, r := range t.rows {
		hidden := false
		for above := r.parent; above != nil && !flat; above = above.parent {
			hidden = hidden || t.isFolded(above)
		}
		if !hidden {
			rows = append(rows, r)
		}
	}
	return rows
}
