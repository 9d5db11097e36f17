package jsonschema

import (
	"slices"

	"topiclens/model"
	"topiclens/schema/jsondoc"
)

// shape is the inside of an object or an array. Every use of a type has the same
// shape, whatever is noted beside its $ref, so recursion is a shape met twice.
type shape struct {
	// kind is KindRecord, KindMap, KindArray, or KindAny for a free-form object.
	kind model.Kind
	// names lists a record's members in the order written.
	names    []string
	members  map[string]*slot
	required map[string]bool
	// element holds an array's items or a map's values.
	element *slot

	route jsondoc.Route
}

// shape returns the shape that the declarations make, and whether it is yet to be filled.
func (c *compiler) shape(kind model.Kind, ids []ID) (s *shape, fresh bool) {
	key := kind.String() + " " + idKey(ids)
	if s = c.shapes[key]; s != nil {
		return s, false
	}
	s = &shape{kind: kind}
	c.shapes[key] = s
	return s, true
}

func (c *compiler) array(r reading) *shape {
	var items []ID
	for _, p := range r.parts {
		if p.item != 0 {
			items = append(items, p.item)
		}
	}
	return c.collection(model.KindArray, items)
}

func (c *compiler) collection(kind model.Kind, elements []ID) *shape {
	s, _ := c.shape(kind, elements)
	s.element = c.slot(elements...)
	return s
}

// object gives a record if any property is named, else a map if the values are
// described, else a free-form object.
func (c *compiler) object(r reading) *shape {
	var certain, values []ID
	closed := false
	for _, p := range r.parts {
		if len(p.Properties) > 0 {
			certain = append(certain, p.id)
		}
		if p.value != 0 {
			values = append(values, p.value)
		}
		closed = closed || p.closed
	}
	if len(certain) == 0 && len(values) > 0 {
		return c.collection(model.KindMap, values)
	}
	conditional := c.conditionals(r)
	if len(certain)+len(conditional) == 0 && !closed {
		s, _ := c.shape(model.KindAny, nil)
		return s
	}
	s, fresh := c.shape(model.KindRecord, slices.Concat(certain, []ID{0}, conditional))
	if fresh {
		c.addMembers(s, certain, conditional)
	}
	return s
}

// addMembers gives a record the properties of its declarations. A member has to
// satisfy every certain one. Conditional ones only add members, which are
// free-form when conditions disagree on them.
func (c *compiler) addMembers(s *shape, certain, conditional []ID) {
	schemas := map[string][]ID{}
	s.required = map[string]bool{}
	for _, id := range certain {
		c.spend(len(c.outline[id].Properties) + len(c.outline[id].Required))
		for _, name := range c.outline[id].Required {
			s.required[name] = true
		}
		for _, property := range c.outline[id].Properties {
			if schemas[property.Name] == nil {
				s.names = append(s.names, property.Name)
			}
			schemas[property.Name] = append(schemas[property.Name], property.Schema)
		}
	}
	added := map[string]ID{}
	for _, id := range conditional {
		c.spend(len(c.outline[id].Properties))
		for _, property := range c.outline[id].Properties {
			target := c.outline.Follow(property.Schema)
			switch first, repeated := added[property.Name]; {
			case repeated && first != target:
				schemas[property.Name] = nil
			case !repeated && schemas[property.Name] == nil:
				s.names = append(s.names, property.Name)
				schemas[property.Name], added[property.Name] = []ID{property.Schema}, target
			}
		}
	}
	s.members = make(map[string]*slot, len(s.names))
	for _, name := range s.names {
		s.members[name] = c.slot(schemas[name]...)
	}
}
