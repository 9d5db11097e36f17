package jsonschema

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/go-faster/jx"

	"topiclens/model"
	"topiclens/schema/jsondoc"
)

// slot is what one place in a record may hold. With several branches it is a
// union; with none it holds null, or nothing at all.
type slot struct {
	notes
	nullable bool
	// cut marks a slot that the compiler's budget did not reach.
	cut      bool
	branches []*branch
	// byToken lists the branches that a value can fit, given how it starts.
	byToken [jx.Object + 1][]*branch
}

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

// budget bounds a compilation, in steps that each touch one declaration or
// property. Merging allOf can otherwise take exponential time.
const budget = 40 * model.MaxFields

// compiler turns an outline into slots. It works breadth first, so that what
// the budget leaves out lies deepest.
type compiler struct {
	outline Outline
	slots   map[string]*slot
	shapes  map[string]*shape
	queue   []pendingSlot
	spent   int
}

type pendingSlot struct {
	*slot
	ids []ID
}

func compile(outline Outline, problems *warnings) *slot {
	c := &compiler{outline: outline, slots: map[string]*slot{}, shapes: map[string]*shape{}}
	root := c.slot(RootID)
	for i := 0; i < len(c.queue); i++ {
		next := c.queue[i]
		if c.fill(next.slot, next.ids); c.exhausted() {
			*next.slot = slot{notes: next.notes, cut: true}
		}
	}
	if c.exhausted() {
		problems.addf("the schema's allOf and unions combine in too many ways: some fields are cut")
	}
	for _, shape := range c.shapes {
		shape.link()
	}
	for _, done := range c.queue {
		done.link()
	}
	return root
}

// spend reports whether the budget covers the steps.
func (c *compiler) spend(steps int) bool {
	c.spent += steps
	return !c.exhausted()
}

func (c *compiler) exhausted() bool { return c.spent > budget }

// slot returns the slot whose values satisfy all of the declarations. It is
// filled later, which is what lets a type contain itself.
func (c *compiler) slot(ids ...ID) *slot {
	key := idKey(ids)
	s := c.slots[key]
	if s == nil {
		s = &slot{}
		c.slots[key] = s
		c.queue = append(c.queue, pendingSlot{s, ids})
	}
	return s
}

func idKey(ids []ID) string {
	var key []byte
	for _, id := range ids {
		key = binary.AppendUvarint(key, uint64(id))
	}
	return string(key)
}

func (c *compiler) fill(s *slot, ids []ID) {
	common := c.gather(nil, ids...)
	s.notes = c.notes(common)
	type identity struct {
		jsonType
		*shape
	}
	known := map[identity]*branch{}
	c.expand(reading{parts: common}, 0, func(r reading) {
		s.nullable = s.nullable || slices.ContainsFunc(r.parts, func(p part) bool { return p.nullable })
		for _, t := range r.types() {
			s.nullable = s.nullable || t == typeNull || t == typeAny
			if t == typeNull {
				continue
			}
			b := c.branch(r, t, r.parts[len(common):])
			if first := known[identity{t, b.shape}]; first != nil {
				first.absorb(b)
				continue
			}
			known[identity{t, b.shape}] = b
			s.branches = append(s.branches, b)
		}
	})
	for _, b := range s.branches {
		b.allowed = c.unite(b.symbols)
		if len(s.branches) > 1 && len(b.alternatives) > 0 {
			b.origin = attachment(alternativesProp, b.alternatives)
		}
	}
	nameApart(s.branches)
	if len(s.branches) == 1 {
		s.notes = c.overlay(s.notes, s.branches[0].notes)
	}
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
