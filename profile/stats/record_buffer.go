package stats

import (
	"cmp"
	"slices"

	"topiclens/model"
	"topiclens/profile/finding"
)

// recordBuffer is the [model.Visitor] that pairs each value of one record with its column.
// It counts nothing itself, because a record that fails halfway must change no statistic.
type recordBuffer struct {
	budget   *budget
	maxDepth int
	// slot is the index of the schema that is being walked.
	slot int

	values []bufferedValue
	open   []openContainer
	// guesses has an element for each scalar with a guess, and encodings has the names for all of them.
	guesses   []bufferedGuess
	encodings []string
	// byFieldNumber is [model.Payload.ByFieldNumber] of the payload that is being walked.
	byFieldNumber bool

	// nextIsKnown is set at the root, and after Member or Branch. The next value then
	// belongs to the column next, or is skipped if that is nil. Any other value is an item.
	next        *column
	nextIsKnown bool
	// skipDepth counts the open containers inside a value that is being skipped.
	skipDepth int
	// lastContainerID numbers the containers of all records.
	lastContainerID uint64
	// grown lists the columns to which this record added a member, once for each member.
	grown []*column
}

// bufferedValue is a scalar, or a container with its size in value.Int.
type bufferedValue struct {
	column *column
	value  model.Value
	// caps is valid only for a container.
	caps capSet
}

// unknownSize is the size of a container that was not entered.
const unknownSize = -1

// openContainer is a record, an array or a map that has begun and not yet ended.
type openContainer struct {
	column *column
	kind   model.Kind
	// index is its position in recordBuffer.values.
	index int
	// size counts its children.
	size int
	// expectedMember is the position, among the column's members, of the one most likely to come next.
	expectedMember int
	id             uint64
	caps           capSet
}

// reset prepares the buffer for the walk of a key, a value or the headers.
func (b *recordBuffer) reset(root *column, slot int) {
	b.slot = slot
	b.skipDepth = 0
	b.byFieldNumber = false
	b.values = b.values[:0]
	b.open = b.open[:0]
	b.guesses = b.guesses[:0]
	b.encodings = b.encodings[:0]
	b.grown = b.grown[:0]
	b.setNext(root)
}

// removeNewMembers removes the columns of the members that first appeared in a record that failed.
func (b *recordBuffer) removeNewMembers() {
	for _, parent := range slices.Backward(b.grown) {
		parent.members.removeLast().release(b.budget)
	}
}

// Scalar implements [model.Visitor].
func (b *recordBuffer) Scalar(v model.Value) {
	if b.skipDepth > 0 {
		return
	}
	col := b.takeColumn()
	if col == nil {
		return
	}

	// Copying the whole struct would read narrow stores back as wide ones, which stalls the CPU.
	buffered := b.appendScalar(col)
	buffered.Kind = v.Kind
	buffered.Scale = v.Scale
	buffered.Single = v.Single
	buffered.Int = v.Int
	// Storing a pointer is slow while the garbage collector runs, and most numbers replace a number.
	if buffered.Bytes != nil || v.Bytes != nil {
		buffered.Bytes = v.Bytes
	}
}

// Branch implements [model.Visitor].
func (b *recordBuffer) Branch(name []byte) {
	if b.skipDepth > 0 {
		return
	}
	union := b.takeColumn()
	b.setNext(nil)
	if union == nil {
		return
	}

	b.values = append(b.values, bufferedValue{column: union, value: model.Value{Kind: model.KindUnion}})
	union = cmp.Or(union.host, union)
	if !b.enter(union) {
		return
	}
	branch := union.branches.byName[string(name)]
	if branch == nil {
		// A guess can hold a union that the topic's schemas do not declare.
		branch = union.ensureChild(model.RoleBranch, string(name), b.budget)
	}
	b.setNext(branch)
}

// Begin implements [model.Visitor].
func (b *recordBuffer) Begin(kind model.Kind) {
	var col *column
	if b.skipDepth == 0 {
		col = b.takeColumn()
	}
	if col == nil {
		b.skipDepth++
		return
	}

	index := len(b.values)
	b.values = append(b.values, bufferedValue{column: col, value: model.Value{Kind: kind, Int: unknownSize}})

	isTooDeep := kind == model.KindRecord && col.depth >= b.maxDepth
	if isTooDeep || len(b.open) >= maxNesting {
		b.values[index].caps = capDepth
		b.skipDepth++
		return
	}
	if col.host != nil {
		col = col.host
	}
	if !b.enter(col) {
		b.skipDepth++
		return
	}

	b.lastContainerID++
	b.open = append(b.open, openContainer{column: col, kind: kind, index: index, id: b.lastContainerID})
}

// End implements [model.Visitor].
func (b *recordBuffer) End() {
	if b.skipDepth > 0 {
		b.skipDepth--
		return
	}

	container := b.innermost()
	buffered := &b.values[container.index]
	buffered.value.Int = int64(container.size)
	buffered.caps = container.caps
	b.open = b.open[:len(b.open)-1]
}

// Member implements [model.Visitor].
func (b *recordBuffer) Member(name []byte) {
	if b.skipDepth > 0 {
		return
	}
	parent := b.innermost()
	parent.size++

	var member *column
	if parent.kind == model.KindRecord {
		member = parent.column.members.find(name, parent.expectedMember)
	}

	switch {
	case len(b.values) >= MaxRecordValues:
		parent.caps |= capRecordValues
		member = nil
	case member == nil:
		member = b.addUnknownMember(parent, name)
	case member.lastParentID == parent.id:
		member = nil // Of a repeated key, only the first value counts.
	default:
		member.lastParentID = parent.id
		parent.expectedMember = member.position + 1
	}
	b.setNext(member)
}

// isDataKey reports whether the name of a member is data, such as an id, and not the name of a field.
func (b *recordBuffer) isDataKey(name []byte) bool {
	return finding.IsData(name) && !b.isFieldNumber(name)
}

// addUnknownMember returns the column for the value of a map's entry or of a new member, or nil past
// MaxFields. A key that is data, above all an e-mail address, never becomes the name of a field.
func (b *recordBuffer) addUnknownMember(parent *openContainer, name []byte) *column {
	isMap := parent.kind == model.KindMap || parent.column.isFolded
	if isMap || b.isDataKey(name) {
		if keys := parent.column.ensureChild(model.RoleKeys, "", b.budget); keys != nil {
			*b.appendScalar(keys) = model.String(name)
		}
		return parent.column.ensureChild(model.RoleValues, "", b.budget)
	}

	member := parent.column.ensureChild(model.RoleMember, string(name), b.budget)
	if member != nil {
		member.lastParentID = parent.id
		b.grown = append(b.grown, parent.column)
	}
	return member
}

func (b *recordBuffer) innermost() *openContainer { return &b.open[len(b.open)-1] }

// setNext sets the column of the next value. With nil, that value is skipped.
func (b *recordBuffer) setNext(col *column) {
	b.next = col
	b.nextIsKnown = true
}

// takeColumn returns the column of the value that starts now, or nil to skip the value.
func (b *recordBuffer) takeColumn() *column {
	if b.nextIsKnown {
		b.nextIsKnown = false
		return b.next
	}
	return b.addItem()
}

// addItem counts an item of the innermost array, and returns its column, or nil if a limit is reached.
func (b *recordBuffer) addItem() *column {
	array := b.innermost()
	array.size++
	if len(b.values) >= MaxRecordValues {
		array.caps |= capRecordValues
		return nil
	}
	return array.column.ensureChild(model.RoleItems, "", b.budget)
}

// appendScalar makes room for a scalar. The result holds an old value, which the caller must overwrite.
func (b *recordBuffer) appendScalar(col *column) *model.Value {
	index := len(b.values)
	if index < cap(b.values) {
		b.values = b.values[:index+1]
	} else {
		b.values = append(b.values, bufferedValue{})
	}

	// Storing a pointer is slow while the garbage collector runs, and most records have their columns in one order.
	buffered := &b.values[index]
	if buffered.column != col {
		buffered.column = col
	}
	return &buffered.value
}

// enter prepares the children of the container or union that was appended last. It reports
// false if they are not profiled, because the schema is recursive or was cut off there.
func (b *recordBuffer) enter(col *column) bool {
	presence := col.inSchema(b.slot)
	if !presence.isExpanded {
		col.expand(b.slot, b.budget)
	}

	field := presence.field
	if field == nil {
		return true
	}
	if field.Cut {
		b.values[len(b.values)-1].caps = capFields
		return false
	}
	return !field.Recursive
}
