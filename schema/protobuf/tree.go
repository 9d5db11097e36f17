package protobuf

import (
	"google.golang.org/protobuf/reflect/protoreflect"

	"topiclens/model"
)

// bud is a field whose message type is yet to be expanded.
type bud struct {
	field   *model.Field
	message *Message
	parent  *bud
	depth   int
}

func (b *bud) within(m *Message) bool {
	for ; b != nil; b = b.parent {
		if b.message == m {
			return true
		}
	}
	return false
}

// grower expands messages breadth first, so that the cap on a tree costs its
// deepest fields and not the last members of its root.
type grower struct {
	queue []*bud
	room  int
}

func growTrees(roots []*Message) []*model.Field {
	g := grower{room: model.MaxFields - len(roots)}
	trees := make([]*model.Field, len(roots))
	for i, root := range roots {
		trees[i] = g.message(root, nil, 0)
	}
	for len(g.queue) > 0 {
		next := g.queue[0]
		g.queue = g.queue[1:]
		g.expand(next)
	}
	return trees
}

func (g *grower) expand(b *bud) {
	m := b.message
	size := m.treeSize(g.room)
	if size > g.room || b.depth >= model.MaxDepth-1 {
		b.field.Cut = true
		return
	}
	g.room -= size
	oneofs := make([]*model.Field, len(m.oneofs))
	for i := range m.members {
		f, parent := &m.members[i], b.field
		if f.oneof >= 0 {
			if oneofs[f.oneof] == nil {
				o := m.oneofs[f.oneof]
				oneofs[f.oneof] = &model.Field{Name: o.name, Kind: model.KindOneOf, Type: "oneof", Doc: o.doc, Props: o.props}
				parent.Children = append(parent.Children, oneofs[f.oneof])
			}
			parent = oneofs[f.oneof]
		}
		parent.Children = append(parent.Children, g.member(f, b))
	}
}

// treeSize counts the fields that expanding m adds, and stops once they exceed limit.
func (m *Message) treeSize(limit int) int {
	size := len(m.members) + len(m.oneofs)
	for i := 0; i < len(m.members) && size <= limit; i++ {
		if m.members[i].repeated {
			size++
		}
	}
	return size
}

func (g *grower) member(f *member, parent *bud) *model.Field {
	var field *model.Field
	switch {
	case f.isMap():
		key, value := &f.message.members[0], &f.message.members[1]
		field = &model.Field{
			Kind:      model.KindMap,
			Type:      "map",
			TypeName:  f.message.name,
			TypeProps: model.Props{{Name: "keyType", Value: quote(key.kind.String())}},
			Children:  []*model.Field{g.value(value, parent, parent.depth+2)},
		}
	case f.repeated:
		item := g.value(f, parent, parent.depth+2)
		field = &model.Field{Kind: model.KindArray, Type: "repeated", Children: []*model.Field{item}}
	default:
		field = g.value(f, parent, parent.depth+1)
		field.Nullable = !f.always && !f.required
	}
	field.Name, field.Doc, field.Props, field.Default = f.name, f.doc, f.props, f.fallback
	field.Number, field.Required = int(f.number), f.required
	return field
}

// value is the unnamed field for one value of f.
func (g *grower) value(f *member, parent *bud, depth int) *model.Field {
	if f.message != nil {
		return g.message(f.message, parent, depth)
	}
	field := &model.Field{Kind: scalarKind(f.kind), Type: f.kind.String()}
	if e := f.enum; e != nil {
		field.TypeName, field.TypeDoc, field.TypeProps, field.Symbols = e.name, e.doc, e.props, e.symbols
	}
	return field
}

func (g *grower) message(m *Message, parent *bud, depth int) *model.Field {
	field := &model.Field{Kind: model.KindRecord, Type: "message", TypeName: m.name, TypeDoc: m.doc, TypeProps: m.props}
	switch {
	case m.shape.freeForm():
		field.Kind, field.Logical = model.KindAny, "json"
		return field
	case m.shape == shapeTimestamp:
		field.Kind, field.Logical = model.KindTimestamp, "timestamp"
	case m.shape == shapeDecimal:
		field.Kind, field.Logical = model.KindDecimal, "decimal"
	case parent.within(m):
		field.Recursive = true
		return field
	}
	g.queue = append(g.queue, &bud{field: field, message: m, parent: parent, depth: depth})
	return field
}

func scalarKind(kind protoreflect.Kind) model.Kind {
	switch kind {
	case protoreflect.BoolKind:
		return model.KindBool
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		return model.KindFloat
	case protoreflect.StringKind:
		return model.KindString
	case protoreflect.BytesKind:
		return model.KindBytes
	case protoreflect.EnumKind:
		return model.KindEnum
	default:
		return model.KindInt
	}
}
