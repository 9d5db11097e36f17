package jsonschema

import (
	"cmp"
	"encoding/json"
	"slices"

	"topiclens/model"
)

// part is a declaration that a value has to satisfy.
type part struct {
	*Declaration
	id ID
	// referenced marks a part reached through a $ref: it describes a type, where
	// the others describe one use of it.
	referenced bool
	// mixin marks one of several parts of an allOf, none of which names the whole.
	mixin bool
	// decided marks the union of which a reading has taken one alternative.
	decided bool
}

// reading is one way to satisfy a schema: all of its parts at once.
type reading struct {
	parts []part
	// chosen are the alternatives that were taken, outermost first.
	chosen []ID
}

// gather extends parts with the given declarations and with all that they
// include through $ref and allOf, each once.
func (c *compiler) gather(parts []part, ids ...ID) []part {
	c.spend(len(parts))
	parts = slices.Clone(parts)
	seen := map[ID]bool{0: true}
	for _, p := range parts {
		seen[p.id] = true
	}
	var include func(p part, depth int)
	include = func(p part, depth int) {
		if p.id == 0 || !c.spend(1) || seen[p.id] || depth > model.MaxDepth {
			return
		}
		seen[p.id] = true
		p.Declaration = c.outline[p.id]
		parts = append(parts, p)
		include(part{id: cmp.Or(p.Ref, p.dynamicRef), referenced: true, mixin: p.mixin}, depth+1)
		for _, id := range p.AllOf {
			include(part{id: id, referenced: p.referenced, mixin: p.mixin || len(p.AllOf) > 1}, depth+1)
		}
	}
	for _, id := range ids {
		include(part{id: id}, 0)
	}
	return parts
}

// expand calls fn for each alternative of the first union in r.parts[from:],
// with nested unions flattened, or for r itself if there is none. Unions side by
// side would multiply, so all but the first count as conditional.
func (c *compiler) expand(r reading, from int, fn func(reading)) {
	i := slices.IndexFunc(r.parts[from:], func(p part) bool { return len(p.choice()) > 0 })
	if i < 0 {
		fn(r)
		return
	}
	union := &r.parts[from+i]
	union.decided = true
	for _, id := range union.choice() {
		if c.exhausted() {
			return
		}
		next := reading{parts: c.gather(r.parts, id), chosen: append(slices.Clip(r.chosen), id)}
		c.expand(next, len(r.parts), fn)
	}
}

// types lists what a reading allows. Where no part names a type, the other
// keywords show what the author had in mind.
func (r reading) types() []jsonType {
	var named, enumerated, implied []jsonType
	for _, p := range r.parts {
		named = intersect(named, p.types)
		enumerated = intersect(enumerated, p.symbolTypes)
		if p.Properties != nil || p.value != 0 {
			implied = appendNew(implied, typeObject)
		}
		if p.item != 0 {
			implied = appendNew(implied, typeArray)
		}
	}
	for _, types := range [...][]jsonType{named, enumerated, implied} {
		if types != nil {
			return types
		}
	}
	return []jsonType{typeAny}
}

// symbols is the shortest list of values that any part allows for a type, or nil.
func (r reading) symbols(t jsonType) *symbolSet {
	var shortest *symbolSet
	for _, p := range r.parts {
		if set := p.symbols[t]; set != nil && (shortest == nil || len(set.list) < len(shortest.list)) {
			shortest = set
		}
	}
	return shortest
}

// conditionals lists the declarations with properties that apply to only some
// of a reading's values: then, else, dependent schemas and undecided unions.
func (c *compiler) conditionals(r reading) []ID {
	var queue, found []ID
	seen := map[ID]bool{0: true}
	for _, p := range r.parts {
		seen[p.id] = true
		queue = append(queue, p.conditional...)
		if !p.decided {
			queue = append(queue, p.OneOf...)
		}
		if !p.decided || len(p.OneOf) > 0 {
			queue = append(queue, p.AnyOf...)
		}
	}
	for i := 0; i < len(queue) && c.spend(1); i++ {
		id := queue[i]
		if seen[id] {
			continue
		}
		seen[id] = true
		d := c.outline[id]
		if len(d.Properties) > 0 {
			found = append(found, id)
		}
		queue = append(queue, slices.Concat([]ID{d.Ref}, d.AllOf, d.OneOf, d.AnyOf, d.conditional)...)
	}
	return found
}

// notes are what parts say about a value without constraining it. The outermost
// part to say a thing wins.
type notes struct {
	typeName, doc, typeDoc string
	defaultValue           json.RawMessage
	props                  model.Props
}

func (c *compiler) notes(parts []part) notes {
	var n notes
	for _, p := range parts {
		own := notes{doc: p.description, defaultValue: p.Keywords.Get("default"), props: p.Props}
		if p.referenced {
			own.doc, own.typeDoc = "", own.doc
		}
		if !p.mixin {
			own.typeName = cmp.Or(p.title, p.Name)
		}
		n = c.overlay(n, own)
	}
	return n
}

// overlay fills the gaps in top from below.
func (c *compiler) overlay(top, below notes) notes {
	top.typeName = cmp.Or(top.typeName, below.typeName)
	top.doc = cmp.Or(top.doc, below.doc)
	top.typeDoc = cmp.Or(top.typeDoc, below.typeDoc)
	if top.defaultValue == nil {
		top.defaultValue = below.defaultValue
	}
	switch {
	case len(top.props) == 0:
		top.props = below.props
	case len(below.props) > 0 && c.spend(len(top.props)*len(below.props)):
		top.props = below.props.Overlay(top.props)
	}
	return top
}
