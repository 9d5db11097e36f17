package jsonschema

import (
	"cmp"
	"slices"
	"strconv"

	"topiclens/model"
	"topiclens/schema/jsondoc"
)

// branch is one kind of value in a slot. Alternatives that no record could tell
// apart, such as two kinds of string, share a branch.
type branch struct {
	notes
	name         string
	typ          jsonType
	alternatives []ID
	// origin holds the alternatives as the TypeProps of a union's branch.
	origin model.Props

	format string
	// symbols is nil unless every alternative lists its values.
	symbols []*symbolSet
	// allowed is the union of symbols.
	allowed *symbolSet

	// shape is nil for a scalar and for a value of any type.
	shape    *shape
	required map[string]bool
	closed   bool

	route jsondoc.Route
}

// branch describes a reading's values of one type. Its own parts are those that
// other readings of the slot lack.
func (c *compiler) branch(r reading, t jsonType, own []part) *branch {
	b := &branch{notes: c.notes(own), name: string(t), typ: t, alternatives: slices.Clone(r.chosen)}
	for _, p := range r.parts {
		b.format = cmp.Or(b.format, p.format)
	}
	switch t {
	case typeObject:
		b.shape, b.required = c.object(r), map[string]bool{}
		b.name = cmp.Or(b.typeName, c.discriminator(own), b.name)
		for _, p := range r.parts {
			b.closed = b.closed || p.closed
			c.spend(len(p.Required))
			for _, name := range p.Required {
				b.required[name] = true
			}
		}
	case typeArray:
		b.shape = c.array(r)
		b.name = cmp.Or(b.typeName, b.name)
	default:
		if set := r.symbols(t); set != nil {
			b.symbols = []*symbolSet{set}
		}
	}
	return b
}

// discriminator is the value of the first property that is one fixed string. It
// names an untitled branch better than a position, which the next version shifts.
func (c *compiler) discriminator(parts []part) string {
	for _, p := range parts {
		c.spend(len(p.Properties))
		for _, property := range p.Properties {
			if set := c.outline[c.outline.Follow(property.Schema)].symbols[typeString]; set != nil && len(set.list) == 1 {
				return set.list[0]
			}
		}
	}
	return ""
}

// absorb widens b to hold the values of other, keeping only what is true of both.
func (b *branch) absorb(other *branch) {
	b.alternatives = append(b.alternatives, other.alternatives...)
	if b.typeName != other.typeName || b.name != other.name {
		b.typeName, b.name = "", string(b.typ)
	}
	b.notes = notes{typeName: b.typeName}
	if b.format != other.format {
		b.format = ""
	}
	if b.symbols != nil && other.symbols != nil {
		b.symbols = append(b.symbols, other.symbols...)
	} else {
		b.symbols = nil
	}
	b.closed = b.closed && other.closed
	for name := range b.required {
		if !other.required[name] {
			delete(b.required, name)
		}
	}
}

func (c *compiler) unite(sets []*symbolSet) *symbolSet {
	switch len(sets) {
	case 0:
		return nil
	case 1:
		return sets[0]
	}
	all := &symbolSet{}
	for _, set := range sets {
		if c.spend(len(set.list)) {
			all.add(set.list...)
		}
	}
	return all
}

// nameApart numbers the branches whose names repeat: object, object_2.
func nameApart(branches []*branch) {
	uses := map[string]int{}
	for _, b := range branches {
		for base := b.name; uses[b.name] > 0; {
			uses[base]++
			b.name = base + "_" + strconv.Itoa(uses[base])
		}
		uses[b.name] = 1
	}
}
