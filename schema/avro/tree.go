package avro

import (
	"slices"

	"topiclens/model"
)

// expansion is one use of a record in the tree.
type expansion struct {
	field  *model.Field
	record *node
	// outer is the nearest record above this one.
	outer *expansion
	depth int
}

func (e *expansion) recurs() bool {
	for outer := e.outer; outer != nil; outer = outer.outer {
		if outer.record == e.record {
			return true
		}
	}
	return false
}

// expander holds the records whose fields are not yet in the tree.
type expander struct {
	queue []*expansion
}

// expand unfolds a plan into a field tree, and reports whether any of it was
// cut. It goes breadth first, so that one enormous field costs its own deepest
// levels and not the fields after it.
func expand(root *node) (tree *model.Field, cut bool) {
	var x expander
	tree = new(model.Field)
	x.describe(tree, root, nil, 1)
	room := model.MaxFields - root.footprint()
	for len(x.queue) > 0 {
		e := x.queue[0]
		x.queue = x.queue[1:]
		switch {
		case e.recurs():
			e.field.Recursive = true
		case e.record.width > room || e.depth > model.MaxDepth:
			e.field.Cut, cut = true, true
		default:
			room -= e.record.width
			e.field.Children = x.children(e.record, e, e.depth)
		}
	}
	return tree, cut
}

// describe gives f the type n, down to the next records, which it queues.
func (x *expander) describe(f *model.Field, n *node, outer *expansion, depth int) {
	f.Nullable = n.wire == wireNull || n.wire == wireUnion && slices.ContainsFunc(n.members, member.isNull)
	if i := n.optional(); i >= 0 {
		n = n.members[i].typ
	}
	f.Kind, f.Type, f.TypeName, f.Logical = n.kind, n.word, n.name, n.logical
	f.TypeDoc, f.TypeProps, f.Symbols = n.doc, n.props, n.symbolNames
	if n.wire == wireRecord {
		x.queue = append(x.queue, &expansion{field: f, record: n, outer: outer, depth: depth})
	} else {
		f.Children = x.children(n, outer, depth)
	}
}

func (x *expander) children(n *node, outer *expansion, depth int) []*model.Field {
	if len(n.members) == 0 {
		return nil
	}
	fields := make([]model.Field, len(n.members))
	children := make([]*model.Field, 0, len(n.members))
	for i, m := range n.members {
		if n.wire == wireUnion && m.isNull() {
			continue
		}
		f := &fields[i]
		f.Name, f.Doc, f.Default, f.Props = m.name, m.doc, m.defaultValue, m.props
		x.describe(f, m.typ, outer, depth+1)
		children = append(children, f)
	}
	return children
}
