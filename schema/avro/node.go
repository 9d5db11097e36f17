package avro

import (
	"bytes"
	"slices"

	"topiclens/model"
)

// wire is how a value is laid out, whatever it means.
type wire uint8

const (
	wireNull wire = iota
	wireBoolean
	wireInt
	wireLong
	wireFloat
	wireDouble
	wireBytes // strings too
	wireFixed
	wireEnum
	wireRecord
	wireArray
	wireMap
	wireUnion
)

// node is one type of a plan. A named type is one node however often it is
// used, so the nodes of a recursive schema form a loop.
type node struct {
	wire wire
	kind model.Kind
	// scale is that of a decimal, time or timestamp.
	scale int16
	// empty marks a type whose values take no bytes.
	empty bool
	// size is the length of a boolean, float, double or fixed.
	size int64
	// members are a record's fields, a union's branches, or the one item of an array or map.
	members []member
	symbols [][]byte

	// The rest describes the type, and no walk reads it.

	word, name, logical, doc string
	props                    model.Props
	symbolNames              []string
	// width is the number of tree fields below the type, short of entering another record.
	width int
}

// member is one use of a type inside another.
type member struct {
	// label is name, ready for a visitor. It is nil for what a path does not
	// name: an item, a null branch, and the other branch of an optional.
	label []byte
	typ   *node

	name, doc    string
	defaultValue []byte
	props        model.Props
}

var primitives = map[string]*node{
	"null":    {word: "null", wire: wireNull, kind: model.KindNull, empty: true},
	"boolean": {word: "boolean", wire: wireBoolean, kind: model.KindBool, size: 1},
	"int":     {word: "int", wire: wireInt, kind: model.KindInt},
	"long":    {word: "long", wire: wireLong, kind: model.KindInt},
	"float":   {word: "float", wire: wireFloat, kind: model.KindFloat, size: 4},
	"double":  {word: "double", wire: wireDouble, kind: model.KindFloat, size: 8},
	"bytes":   {word: "bytes", wire: wireBytes, kind: model.KindBytes},
	"string":  {word: "string", wire: wireBytes, kind: model.KindString},
}

func (m member) isNull() bool { return m.typ.wire == wireNull }

// optional returns the index of T in a union of null and T, and -1 for any other type.
func (n *node) optional() int {
	if n.wire != wireUnion || len(n.members) != 2 || n.members[0].isNull() == n.members[1].isNull() {
		return -1
	}
	if n.members[0].isNull() {
		return 1
	}
	return 0
}

// footprint is the number of tree fields that one use of n makes, short of entering a record.
func (n *node) footprint() int {
	switch {
	case n.wire == wireRecord:
		return 1
	case n.optional() >= 0:
		return n.width
	default:
		return 1 + n.width
	}
}

// setMembers completes a container.
func (n *node) setMembers(members []member) {
	empty := n.wire == wireRecord
	for _, m := range members {
		empty = empty && m.typ.empty
		if n.wire != wireUnion || !m.isNull() {
			n.width += m.typ.footprint()
		}
	}
	n.members, n.empty = members, empty
}

// sameLayout reports whether two definitions read the same bytes as the same
// values. Named types inside them count by name: each is compared where it is defined.
func sameLayout(a, b *node) bool {
	return a.wire == b.wire && a.kind == b.kind && a.scale == b.scale && a.size == b.size &&
		slices.Equal(a.symbolNames, b.symbolNames) &&
		slices.EqualFunc(a.members, b.members, func(x, y member) bool {
			return bytes.Equal(x.label, y.label) && x.typ.name == y.typ.name && (x.typ.name != "" || sameLayout(x.typ, y.typ))
		})
}
