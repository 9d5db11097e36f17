package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"topiclens/model"
)

// Difference is what became of one field between two versions of a schema.
type Difference struct {
	Path model.Path `json:"path"`
	// Sign is "+" for added, "-" for removed, "~" for changed and "=" for unchanged.
	Sign string `json:"sign"`
	// Old and New are the field's declarations, and Note says what the change means.
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
	Note string `json:"note,omitempty"`
	// BreaksBackward means that readers of the newer version fail on older records,
	// and BreaksForward that readers of the older version fail on newer ones.
	BreaksBackward bool `json:"breaksBackward"`
	BreaksForward  bool `json:"breaksForward"`
}

// Breaks says whom the change breaks, or nothing.
func (d *Difference) Breaks() string {
	switch {
	case d.BreaksBackward && d.BreaksForward:
		return "breaks old and new readers"
	case d.BreaksBackward:
		return "breaks new readers of old records"
	case d.BreaksForward:
		return "breaks old readers of new records"
	default:
		return ""
	}
}

// Diff compares two versions field by field, in the order of the newer. Its
// verdicts follow each format's rules for reading, and are not the registry's own.
func Diff(older, newer *model.Schema) []Difference {
	if older.Root == nil || newer.Root == nil {
		return nil
	}
	d := differ{format: newer.Format}
	if older.Format != newer.Format {
		return []Difference{{Path: model.ValueRoot, Sign: "~", Old: string(older.Format), New: string(newer.Format), Note: "another format", BreaksBackward: true, BreaksForward: true}}
	}
	olds, news := roots(older), roots(newer)
	// A lone message is paired with the other whatever its name, unless one now holds the other.
	nested := d.format == model.FormatProtobuf && olds[0].TypeName != news[0].TypeName &&
		(findType(news, olds[0].TypeName) != nil || findType(olds, news[0].TypeName) != nil)
	if len(olds) > 1 || len(news) > 1 || nested {
		d.compareMessages(olds, news)
	} else {
		d.compare(model.ValueRoot, olds[0], news[0])
	}
	return d.list
}

// roots are the types that records may have: any of a Protobuf file's messages.
func roots(s *model.Schema) []*model.Field {
	if len(s.Messages) > 0 {
		return s.Messages
	}
	return []*model.Field{s.Root}
}

// Summarize counts the changes and gives their verdict.
func Summarize(differences []Difference) string {
	counts := map[string]int{}
	var backward, forward bool
	for _, d := range differences {
		counts[d.Sign]++
		backward, forward = backward || d.BreaksBackward, forward || d.BreaksForward
	}
	var parts []string
	for _, change := range [][2]string{{"+", "added"}, {"-", "removed"}, {"~", "changed"}} {
		if counts[change[0]] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[change[0]], change[1]))
		}
	}
	verdict := map[[2]bool]string{
		{false, false}: "backward and forward compatible", {false, true}: "backward compatible only",
		{true, false}: "forward compatible only", {true, true}: "incompatible",
	}[[2]bool{backward, forward}]
	return cmp.Or(strings.Join(parts, ", "), "no field changed") + " · " + verdict
}

// Declaration writes a field's type and default: null | string = null.
func Declaration(f *model.Field) string {
	text := typeText(f)
	if f.Default != nil {
		text += " = " + string(f.Default)
	}
	return text
}

func typeText(f *model.Field) string {
	text := f.Label()
	switch {
	case f.Kind == model.KindEnum && f.TypeName != "":
		text += " " + f.ShortName()
	case f.Kind == model.KindDecimal && f.Number == 0:
		props := f.Props.Overlay(f.TypeProps)
		text += fmt.Sprintf("(%s,%s)", props.Get("precision"), cmp.Or(string(props.Get("scale")), "0"))
	case (f.Kind == model.KindArray || f.Kind == model.KindMap) && len(f.Children) == 1:
		text = f.Kind.String() + " of " + typeText(f.Children[0])
	case f.Kind == model.KindUnion && len(f.Children) > 0:
		branches := make([]string, len(f.Children))
		for i, branch := range f.Children {
			branches[i] = branch.Label()
		}
		text = strings.Join(branches, " | ")
	}
	switch {
	case f.Nullable && f.Number > 0:
		return "optional " + text
	case f.Nullable && f.Kind != model.KindNull:
		return "null | " + text
	default:
		return text
	}
}

type differ struct {
	format model.Format
	list   []Difference
}

// compareMessages pairs the messages of two Protobuf files by name.
func (d *differ) compareMessages(older, newer []*model.Field) {
	for _, message := range newer {
		path := model.ValueRoot.Branch(message.ShortName())
		if old := findType(older, message.TypeName); old != nil {
			d.compareChildren(path, old, message)
		} else {
			d.list = append(d.list, Difference{Path: path, Sign: "+", New: message.Label(), Note: "a message"})
		}
	}
	for _, message := range older {
		if findType(newer, message.TypeName) == nil {
			path := model.ValueRoot.Branch(message.ShortName())
			d.list = append(d.list, Difference{Path: path, Sign: "-", Old: message.Label(), Note: "a message", BreaksBackward: true})
		}
	}
}

// findType looks at every depth, since a message is no longer a root once a field uses it.
func findType(fields []*model.Field, name string) *model.Field {
	for _, f := range fields {
		if f.TypeName == name && !f.Recursive && !f.Cut {
			return f
		}
		if found := findType(f.Children, name); found != nil {
			return found
		}
	}
	return nil
}

func (d *differ) compare(path model.Path, older, newer *model.Field) {
	diff := Difference{Path: path, Sign: "=", Old: Declaration(older), New: Declaration(newer)}
	if d.judge(&diff, older, newer); diff.Note != "" || diff.Old != diff.New {
		diff.Sign = "~"
	}
	if newer.Name != "" || diff.Sign == "~" && (path == model.ValueRoot || len(d.list) == 0) {
		d.list = append(d.list, diff)
	} else if diff.Sign == "~" { // an item or a map's value speaks through its holder
		h := &d.list[len(d.list)-1]
		h.Sign, h.Note = "~", cmp.Or(h.Note, diff.Note)
		h.BreaksBackward, h.BreaksForward = h.BreaksBackward || diff.BreaksBackward, h.BreaksForward || diff.BreaksForward
	}
	if older.Kind == newer.Kind && !newer.Kind.IsScalar() && newer.Kind != model.KindAny && !older.Recursive && !newer.Recursive && !older.Cut && !newer.Cut {
		d.compareChildren(path, older, newer)
	}
}

func (d *differ) compareChildren(path model.Path, older, newer *model.Field) {
	gone := older.Members()
	for _, child := range newer.Members() {
		if i := slices.IndexFunc(gone, func(old *model.Field) bool { return isSameField(old, child) }); i >= 0 {
			d.compare(newer.ChildPath(path, child), gone[i], child)
			gone = slices.Delete(gone, i, i+1)
		} else {
			d.list = append(d.list, d.oneSided(newer, older, path, child, "+"))
		}
	}
	for _, child := range gone {
		d.list = append(d.list, d.oneSided(older, newer, path, child, "-"))
	}
}

// isSameField goes by what identifies a field on the wire.
func isSameField(older, newer *model.Field) bool {
	if newer.Number > 0 && older.Number > 0 {
		return older.Number == newer.Number
	}
	return older.Name == newer.Name || slices.Contains(newer.Props.Strings("aliases"), older.Name)
}
