package stats

import (
	"slices"

	"topiclens/model"
)

// column gathers what the records hold at one path. The columns of a record type form a tree.
type column struct {
	name string
	role model.Role
	// depth is the number of members on the path.
	depth int
	// position is the index of a member or a branch among its siblings.
	position int

	// bySchema is indexed by schemaSlot.index. Use inSchema, which grows it.
	bySchema []schemaPresence
	kinds    [model.KindCount]int64
	// values describes the scalars, and sizes the lengths of the arrays and maps. Each is nil until it is needed.
	values *valueStats
	sizes  *valueStats
	// empty counts the containers that had no children, and the empty texts that values does not have.
	empty int64
	caps  capSet

	members   namedColumns
	branches  namedColumns
	items     *column
	mapKeys   *column
	mapValues *column

	// guess describes what the scalars were guessed to hold, and is nil until one has a guess.
	// Only such a column has a host, which is the one that it belongs to, and stacks.
	guess  *column
	host   *column
	stacks []encodingStack

	// isFolded is set once the members have turned out to be the keys of a map.
	isFolded bool
	// membersAtLastCheck is how many members there were when that was last checked.
	membersAtLastCheck int
	// lastParentID is the openContainer.id of the last object that had this member. It reveals a repeated key.
	lastParentID uint64
}

// schemaPresence counts a column's values in the records of one schema.
type schemaPresence struct {
	// field is nil if the schema does not declare the column.
	field *model.Field
	// seen counts the values, nulls included, and objects counts those that were records.
	seen    int64
	objects int64
	// isExpanded is set once the children of field have their columns.
	isExpanded bool
}

func (c *column) inSchema(slot int) *schemaPresence {
	for slot >= len(c.bySchema) {
		c.bySchema = append(c.bySchema, schemaPresence{})
	}
	return &c.bySchema[slot]
}

// seen returns the number of values in the records of all schemas, nulls included.
func (c *column) seen() int64 {
	var total int64
	for i := range c.bySchema {
		total += c.bySchema[i].seen
	}
	return total
}

// declared returns the column's field in the first schema that declares it, or nil.
func (c *column) declared() *model.Field {
	for i := range c.bySchema {
		if field := c.bySchema[i].field; field != nil {
			return field
		}
	}
	return nil
}

// children returns the children in the order in which a profile lists them.
func (c *column) children() []*column {
	all := slices.Concat(c.branches.list, c.members.list, []*column{c.items, c.mapKeys, c.mapValues})
	return slices.DeleteFunc(all, func(child *column) bool { return child == nil })
}

// child returns a child, or nil. Only members and branches have names.
func (c *column) child(role model.Role, name string) *column {
	switch role {
	case model.RoleItems:
		return c.items
	case model.RoleKeys:
		return c.mapKeys
	case model.RoleValues:
		return c.mapValues
	case model.RoleMember:
		return c.members.byName[name]
	default:
		return c.branches.byName[name]
	}
}

// ensureChild returns a child, and adds it if it is new. Past MaxFields it adds none, and returns nil.
func (c *column) ensureChild(role model.Role, name string, b *budget) *column {
	if child := c.child(role, name); child != nil {
		return child
	}
	if b.columns >= MaxFields {
		c.caps |= capFields
		return nil
	}
	b.columns++

	child := &column{role: role, depth: c.depth}
	switch role {
	case model.RoleItems:
		c.items = child
	case model.RoleKeys:
		c.mapKeys = child
	case model.RoleValues:
		c.mapValues = child
	case model.RoleMember:
		child.name = name
		child.depth++
		c.members.add(child)
	default:
		child.name = name
		c.branches.add(child)
	}
	return child
}

// ensureValues creates c.values if it is nil. It reports false if MaxMeasured does not allow that.
func (c *column) ensureValues(b *budget) bool {
	if c.values == nil {
		c.values = c.allocateStats(b)
	}
	return c.values != nil
}

// addUnmeasured counts a scalar of a column that has no statistics of its values.
func (c *column) addUnmeasured(v *model.Value) {
	if v.Kind.IsText() && len(v.Bytes) == 0 {
		c.empty++
	}
}

// ensureSizes creates c.sizes if it is nil. It reports false if MaxMeasured does not allow that.
func (c *column) ensureSizes(b *budget) bool {
	if c.sizes == nil {
		c.sizes = c.allocateStats(b)
	}
	return c.sizes != nil
}

func (c *column) allocateStats(b *budget) *valueStats {
	if b.measured >= MaxMeasured {
		c.caps |= capMeasured
		return nil
	}
	b.measured++
	return newValueStats(c.role)
}

// expand adds a column for each child that one schema declares. It is not called
// until a record enters the field, because a schema can declare far more than records fill.
func (c *column) expand(slot int, b *budget) {
	presence := c.inSchema(slot)
	presence.isExpanded = true

	field := presence.field
	if field == nil || field.Kind.IsScalar() || field.Kind == model.KindAny {
		return
	}
	role, children := declaredChildren(field)
	for _, declared := range children {
		if child := c.ensureChild(role, declared.Name, b); child != nil {
			child.inSchema(slot).field = declared
		}
	}
}

func declaredChildren(field *model.Field) (model.Role, []*model.Field) {
	switch field.Kind {
	case model.KindArray:
		return model.RoleItems, field.Children
	case model.KindMap:
		return model.RoleValues, field.Children
	case model.KindUnion:
		return model.RoleBranch, field.Children
	default:
		return model.RoleMember, field.Members()
	}
}

// expandAll expands the column in every schema that declares it.
func (c *column) expandAll(b *budget) {
	for slot := range c.bySchema {
		if !c.bySchema[slot].isExpanded && c.bySchema[slot].field != nil {
			c.expand(slot, b)
		}
	}
}

// mergeOptions say how one tree of columns is added to another.
type mergeOptions struct {
	// ourSlots maps the other columns' slots to ours, and is nil if they are the same.
	ourSlots []int
	// absorb is set if the other columns are not used again, so that their memory may be taken over.
	absorb bool
}

// merge adds another column and its children. Unless it absorbs them, it leaves them unchanged.
func (c *column) merge(other *column, options mergeOptions, b *budget) {
	// Our own schemas are expanded first, so that they decide the order of the fields.
	theirChildren := other.children()
	if len(theirChildren) > 0 {
		c.expandAll(b)
	}

	for slot, theirs := range other.bySchema {
		if options.ourSlots != nil {
			slot = options.ourSlots[slot]
		}
		c.inSchema(slot).merge(theirs)
	}
	for kind, n := range other.kinds {
		c.kinds[kind] += n
	}
	c.empty += other.empty
	c.caps |= other.caps
	c.isFolded = c.isFolded || other.isFolded

	if other.values != nil && c.ensureValues(b) {
		c.values.merge(other.values, options.absorb, b)
	} else if other.values != nil {
		c.empty += other.values.empty
	}
	if other.sizes != nil && c.ensureSizes(b) {
		c.sizes.merge(other.sizes, options.absorb, b)
	}

	if other.guess != nil {
		c.ensureGuess().merge(other.guess, options, b)
	}
	for _, stack := range other.stacks {
		c.addStack(stack.names, stack.count)
	}

	for _, theirs := range theirChildren {
		if ours := c.ensureChild(theirs.role, theirs.name, b); ours != nil {
			ours.merge(theirs, options, b)
		}
	}
	if c.isFolded {
		c.foldIntoMap(b)
	}
}

func (p *schemaPresence) merge(other schemaPresence) {
	p.seen += other.seen
	p.objects += other.objects
	p.isExpanded = p.isExpanded || other.isExpanded
	if p.field == nil {
		p.field = other.field
	}
}

// How many members it takes to conclude that an object's keys are data. While records are
// still arriving it takes more, because a wrong conclusion cannot be undone.
const (
	minKeysToFoldAtEnd = 16
	minKeysToFoldEarly = 256
)

// keysAreData reports whether the column's objects are really maps. They are if they
// have many undeclared members, each of them is rare, and their values are all of one kind.
func (c *column) keysAreData(minKeys int) bool {
	if c.role == model.RoleRoot {
		minKeys = minKeysToFoldEarly
	}
	objects := c.objects()
	members := c.members.list
	if len(members) < minKeys || objects < 2 {
		return false
	}

	var values int64
	kinds := map[model.Kind]bool{}
	for _, member := range members {
		if member.declared() != nil {
			return false
		}
		values += member.seen()
		for kind := range model.KindCount {
			if member.kinds[kind] == 0 || kind == model.KindNull {
				continue
			}
			if kind.IsNumber() {
				kind = model.KindInt
			}
			kinds[kind] = true
		}
	}
	return len(kinds) <= 1 && keysAreRare(len(members), objects, values)
}

// keysAreRare reports whether so many objects, with so many values under so many different keys, seldom share a key.
func keysAreRare(keys int, objects, values int64) bool {
	const (
		minObjects = 8
		// maxKeyShare is the largest share of all keys that an average object may have.
		maxKeyShare = 0.15
		// Large maps would use up MaxMeasured before minObjects have come. So from
		// manyKeys on, it is enough that the average key came at most maxRepeats times.
		manyKeys   = MaxMeasured / 4
		maxRepeats = 1.2
	)
	repeats := float64(values) / float64(keys)
	if objects >= minObjects {
		return repeats <= maxKeyShare*float64(objects)
	}
	return keys >= manyKeys && repeats <= maxRepeats
}

// foldIntoMap turns the members into the entries of a map: their names become its keys.
func (c *column) foldIntoMap(b *budget) {
	members := c.members.list
	c.members = namedColumns{}
	c.isFolded = true
	for _, member := range members {
		member.release(b)
	}

	for _, member := range members {
		keys := c.ensureChild(model.RoleKeys, "", b)
		values := c.ensureChild(model.RoleValues, "", b)
		if keys == nil || values == nil {
			return
		}
		values.merge(member, mergeOptions{}, b)
		keys.addNameOf(member, b)
	}
}

// addNameOf counts the name of a member as a string, once for each of the member's values.
func (c *column) addNameOf(member *column, b *budget) {
	for slot := range member.bySchema {
		c.inSchema(slot).seen += member.bySchema[slot].seen
	}

	count := member.seen()
	c.kinds[model.KindString] += count
	if count > 0 && c.ensureValues(b) {
		name := model.String([]byte(member.name))
		c.values.add(&name, count, b)
	}
}

// release returns to the budget what the column and its children have used.
func (c *column) release(b *budget) {
	if c.host == nil {
		b.columns--
	}
	if c.guess != nil {
		c.guess.release(b)
	}
	for _, stats := range []*valueStats{c.values, c.sizes} {
		if stats != nil {
			b.measured--
			b.textBytes -= len(stats.counts.text)
		}
	}
	for _, child := range c.children() {
		child.release(b)
	}
}

func (c *column) memoryBytes() int {
	total := c.values.memoryBytes() + c.sizes.memoryBytes()
	if c.guess != nil {
		total += c.guess.memoryBytes()
	}
	for _, child := range c.children() {
		total += child.memoryBytes()
	}
	return total
}

// namedColumns holds columns by name, and in the order in which they were added.
type namedColumns struct {
	list   []*column
	byName map[string]*column
}

func (n *namedColumns) add(col *column) {
	if n.byName == nil {
		n.byName = map[string]*column{}
	}
	col.position = len(n.list)
	n.list = append(n.list, col)
	n.byName[col.name] = col
}

func (n *namedColumns) removeLast() *column {
	last := n.list[len(n.list)-1]
	n.list = n.list[:len(n.list)-1]
	delete(n.byName, last.name)
	return last
}

// find returns the column of that name, or nil. It tries the expected
// position first, because most records have their members in the same order.
func (n *namedColumns) find(name []byte, expected int) *column {
	if expected < len(n.list) && n.list[expected].name == string(name) {
		return n.list[expected]
	}
	return n.byName[string(name)]
}
