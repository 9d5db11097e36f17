package stats

import (
	"math"
	"slices"

	"topiclens/model"
)

// column gathers what is found at one path.
type column struct {
	name string
	role model.Role
	// depth is the number of members on the path, and position the column's place among its siblings.
	depth, position int
	// bySchema is indexed by a collector's slots.
	bySchema []presence
	kinds    [model.KindCount]int64
	values   *values
	// sizes are the lengths of arrays and maps.
	sizes *values
	empty int64
	caps  caps

	members, branches    columns
	items, keys, entries *column
	// folded is set once the members have proved to be the keys of a map.
	folded bool
	// stamp names the last object that had this member, to catch a repeated key.
	stamp uint64
}

// presence is a column's part in the records of one schema.
type presence struct {
	// field is nil where the schema does not declare the column.
	field *model.Field
	// seen counts values, nulls included, and objects those that were records.
	seen, objects int64
	// expanded is set once the field's children have their columns.
	expanded bool
}

// caps is the set of limits that kept something out of a column.
type caps uint8

const (
	capItems caps = 1 << iota
	capKeys
	capDepth
	capFields
	capMeasured
	capRecord
)

// columns are named children, in the order in which they appeared.
type columns struct {
	list   []*column
	byName map[string]*column
}

func (c *columns) add(child *column) *column {
	if c.byName == nil {
		c.byName = map[string]*column{}
	}
	child.position = len(c.list)
	c.list, c.byName[child.name] = append(c.list, child), child
	return child
}

// find tries the expected position first, as members mostly come in one order.
func (c *columns) find(name []byte, expected int) *column {
	if expected < len(c.list) && c.list[expected].name == string(name) {
		return c.list[expected]
	}
	return c.byName[string(name)]
}

func (c *column) in(slot int) *presence {
	for slot >= len(c.bySchema) {
		c.bySchema = append(c.bySchema, presence{})
	}
	return &c.bySchema[slot]
}

func (c *column) seen() (total int64) {
	for i := range c.bySchema {
		total += c.bySchema[i].seen
	}
	return total
}

// declared is the column's field in the first schema that has it.
func (c *column) declared() *model.Field {
	for i := range c.bySchema {
		if field := c.bySchema[i].field; field != nil {
			return field
		}
	}
	return nil
}

// child finds or makes a child. Past MaxFields it makes none, and returns nil.
func (c *column) child(role model.Role, name string, b *budget) *column {
	var single **column
	named, depth := &c.branches, c.depth
	switch role {
	case model.RoleItems:
		single = &c.items
	case model.RoleKeys:
		single = &c.keys
	case model.RoleValues:
		single = &c.entries
	case model.RoleMember:
		named, depth = &c.members, depth+1
	}
	if single != nil && *single != nil {
		return *single
	}
	if found := named.byName[name]; single == nil && found != nil {
		return found
	}
	if b.columns >= MaxFields {
		c.caps |= capFields
		return nil
	}
	if b.columns++; single != nil {
		*single = &column{role: role, depth: depth}
		return *single
	}
	return named.add(&column{name: name, role: role, depth: depth})
}

func (c *column) children() []*column {
	all := slices.Concat(c.branches.list, c.members.list, []*column{c.items, c.keys, c.entries})
	return slices.DeleteFunc(all, func(child *column) bool { return child == nil })
}

// expand gives the children of a schema's field their columns. It waits until a
// record enters the field, since a schema can declare far more than records fill.
func (c *column) expand(slot int, b *budget) {
	here := c.in(slot)
	field := here.field
	if here.expanded = true; field == nil || field.Kind.IsScalar() || field.Kind == model.KindAny {
		return
	}
	role, children := model.RoleMember, field.Children
	switch field.Kind {
	case model.KindArray:
		role = model.RoleItems
	case model.KindMap:
		role = model.RoleValues
	case model.KindUnion:
		role = model.RoleBranch
	default:
		children = field.Members()
	}
	for _, declared := range children {
		if child := c.child(role, declared.Name, b); child != nil {
			child.in(slot).field = declared
		}
	}
}

func (c *column) expandAll(b *budget) {
	for slot := range c.bySchema {
		if !c.bySchema[slot].expanded && c.bySchema[slot].field != nil {
			c.expand(slot, b)
		}
	}
}

// measure returns the column's values or sizes, or nil past MaxMeasured.
func (c *column) measure(which **values, b *budget) *values {
	if *which == nil && b.measured < MaxMeasured {
		b.measured++
		*which = &values{shortest: math.MaxInt, areKeys: c.role == model.RoleKeys}
	}
	if *which == nil {
		c.caps |= capMeasured
	}
	return *which
}

// merge adds another column's findings. slots maps that collector's slots to ours.
func (c *column) merge(other *column, slots []int, b *budget) {
	// Our own schemas go first, so that they decide the order of the fields.
	if len(other.children()) > 0 {
		c.expandAll(b)
	}
	for slot, theirs := range other.bySchema {
		if slots != nil {
			slot = slots[slot]
		}
		ours := c.in(slot)
		ours.seen, ours.objects = ours.seen+theirs.seen, ours.objects+theirs.objects
		if ours.expanded = ours.expanded || theirs.expanded; ours.field == nil {
			ours.field = theirs.field
		}
	}
	for kind, n := range other.kinds {
		c.kinds[kind] += n
	}
	c.empty, c.caps, c.folded = c.empty+other.empty, c.caps|other.caps, c.folded || other.folded
	if other.values != nil && c.measure(&c.values, b) != nil {
		c.values.merge(other.values, b)
	}
	if other.sizes != nil && c.measure(&c.sizes, b) != nil {
		c.sizes.merge(other.sizes, b)
	}
	for _, theirs := range other.children() {
		if ours := c.child(theirs.role, theirs.name, b); ours != nil {
			ours.merge(theirs, slots, b)
		}
	}
	if c.folded {
		c.fold(b)
	}
}

// An object's keys are data when there are many, each is rare and their values
// are all of one kind. While records arrive, it takes more keys to be sure.
const (
	keysToFoldAtEnd   = 16
	keysToFoldEarly   = 256
	objectsToFold     = 8
	mostKeysPerObject = 0.15
)

func (c *column) keysAreData(minKeys int) bool {
	objects, members := c.kinds[model.KindRecord], c.members.list
	if c.role == model.RoleRoot {
		minKeys = keysToFoldEarly
	}
	if len(members) < minKeys || objects < objectsToFold {
		return false
	}
	var seen int64
	shapes := map[model.Kind]bool{}
	for _, member := range members {
		if member.declared() != nil {
			return false
		}
		seen += member.seen()
		for kind, n := range member.kinds {
			if shape := model.Kind(kind); n > 0 && shape.IsNumber() {
				shapes[model.KindInt] = true
			} else if n > 0 && shape != model.KindNull {
				shapes[shape] = true
			}
		}
	}
	return len(shapes) <= 1 && float64(seen) <= mostKeysPerObject*float64(objects)*float64(len(members))
}

// fold turns the members into the entries of a map.
func (c *column) fold(b *budget) {
	members := c.members.list
	c.folded, c.members = true, columns{}
	for _, member := range members {
		member.release(b)
	}
	for _, member := range members {
		keys, entries := c.child(model.RoleKeys, "", b), c.child(model.RoleValues, "", b)
		if keys == nil || entries == nil {
			return
		}
		entries.merge(member, nil, b)
		name := model.String([]byte(member.name))
		for slot := range member.bySchema {
			keys.in(slot).seen += member.bySchema[slot].seen
		}
		keys.kinds[model.KindString] += member.seen()
		if member.seen() > 0 && keys.measure(&keys.values, b) != nil {
			keys.values.add(&name, member.seen(), b)
		}
	}
}

// release gives back to the budget what a column and all below it took.
func (c *column) release(b *budget) {
	b.columns--
	for _, taken := range []*values{c.values, c.sizes} {
		if taken != nil {
			b.measured--
			b.text -= len(taken.tally.text)
		}
	}
	for _, child := range c.children() {
		child.release(b)
	}
}
