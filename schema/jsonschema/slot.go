package jsonschema

import (
	"encoding/binary"
	"slices"

	"github.com/go-faster/jx"

	"topiclens/model"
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

// budget bounds a compilation, in steps that each touch one declaration or
// property. Merging allOf can otherwise take exponential time. One slot gets
// only a share, so that it cannot starve the others.
const (
	budget     = 40 * model.MaxFields
	slotBudget = budget / 8
)

// compiler turns an outline into slots. It works breadth first, so that what
// the budget leaves out lies deepest.
type compiler struct {
	outline Outline
	slots   map[string]*slot
	shapes  map[string]*shape
	queue   []pendingSlot
	// limit is how far spent may go while the current slot is filled.
	spent, limit int
}

type pendingSlot struct {
	*slot
	ids []ID
}

func compile(outline Outline, problems *warnings) *slot {
	c := &compiler{outline: outline, slots: map[string]*slot{}, shapes: map[string]*shape{}}
	root := c.slot(RootID)
	for len(c.queue) > 0 {
		next := c.queue[0]
		c.queue = c.queue[1:]
		c.limit = min(budget, c.spent+slotBudget)
		if c.fill(next.slot, next.ids); c.exhausted() {
			*next.slot = slot{notes: next.notes, cut: true}
			problems.addf("the schema's allOf and unions combine in too many ways: some fields are cut")
		}
	}
	for _, shape := range c.shapes {
		shape.link()
	}
	for _, slot := range c.slots {
		slot.link()
	}
	return root
}

// spend reports whether the budget covers the steps.
func (c *compiler) spend(steps int) bool {
	c.spent += steps
	return !c.exhausted()
}

func (c *compiler) exhausted() bool { return c.spent > c.limit }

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
