package jsonschema

import "topiclens/model"

// growth is a field whose children are yet to be made.
type growth struct {
	field *model.Field
	// Either union or shape is set.
	union  *slot
	shape  *shape
	parent *growth
	depth  int
}

// unroller expands slots into fields. It works breadth first, so that a tree
// which reaches the cap loses its deepest fields and not its last.
type unroller struct {
	queue  []*growth
	fields int
}

func unroll(s *slot, problems *warnings) *model.Field {
	u := &unroller{}
	root := u.slot("", s, nil)
	for len(u.queue) > 0 {
		g := u.queue[0]
		u.queue = u.queue[1:]
		switch {
		case g.recurs():
			g.field.Recursive = true
		case g.depth >= model.MaxDepth:
			g.field.Cut = true
			problems.addf("fields deeper than %d levels are cut", model.MaxDepth)
		case u.fields+g.size() > model.MaxFields:
			g.field.Cut = true
			problems.addf("the schema expands to more than %d fields: the deepest are cut", model.MaxFields)
		default:
			u.grow(g)
		}
	}
	return root
}

// recurs reports whether g's shape lies on the path from the root. An array or a
// map is cut only when no record lies between, since a record names the cycle better.
func (g *growth) recurs() bool {
	if g.shape == nil {
		return false
	}
	for above := g.parent; above != nil; above = above.parent {
		if above.shape == g.shape {
			return true
		}
		if g.shape.kind != model.KindRecord && above.field.Kind == model.KindRecord {
			return false
		}
	}
	return false
}

func (g *growth) size() int {
	switch {
	case g.union != nil:
		return len(g.union.branches)
	case g.shape.element != nil:
		return 1
	default:
		return len(g.shape.names)
	}
}

func (u *unroller) grow(g *growth) {
	f := g.field
	switch {
	case g.union != nil:
		for _, b := range g.union.branches {
			child := u.field(b.name, b.notes)
			u.describe(child, b, g)
			child.TypeProps = b.origin
			f.Children = append(f.Children, child)
		}
	case g.shape.element != nil:
		f.Children = []*model.Field{u.slot("", g.shape.element, g)}
	default:
		for _, name := range g.shape.names {
			member := u.slot(name, g.shape.members[name], g)
			member.Optional = !g.shape.required[name]
			f.Children = append(f.Children, member)
		}
	}
}

func (u *unroller) field(name string, n notes) *model.Field {
	u.fields++
	return &model.Field{Name: name, TypeName: n.typeName, Doc: n.doc, TypeDoc: n.typeDoc, Default: n.defaultValue, Props: n.props}
}

func (u *unroller) slot(name string, s *slot, parent *growth) *model.Field {
	f := u.field(name, s.notes)
	f.Nullable, f.Cut = s.nullable || s.cut, s.cut
	switch {
	case len(s.branches) > 1:
		f.Kind = model.KindUnion
		u.enqueue(&growth{field: f, union: s, parent: parent})
	case len(s.branches) == 1:
		u.describe(f, s.branches[0], parent)
	case s.nullable:
		f.Kind, f.Type = model.KindNull, string(typeNull)
	default:
		f.Kind = model.KindAny
	}
	return f
}

// describe gives f the type of b.
func (u *unroller) describe(f *model.Field, b *branch, parent *growth) {
	f.Type, f.Logical = string(b.typ), b.format
	switch {
	case b.typ == typeAny:
		f.Kind = model.KindAny
	case b.shape != nil:
		if f.Kind = b.shape.kind; f.Kind != model.KindAny {
			u.enqueue(&growth{field: f, shape: b.shape, parent: parent})
		}
	default:
		f.Kind = scalarKinds[b.typ]
		if b.allowed != nil {
			f.Symbols = b.allowed.list
			if b.typ == typeString {
				f.Kind = model.KindEnum
			}
		}
	}
}

func (u *unroller) enqueue(g *growth) {
	if g.parent != nil {
		g.depth = g.parent.depth + 1
	}
	u.queue = append(u.queue, g)
}
