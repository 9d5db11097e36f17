package stats

import (
	"slices"

	"topiclens/model"
	"topiclens/profile/finding"
)

// stage is the visitor that matches each value of a record with its column. It
// counts nothing: a record that fails halfway must change no statistic.
type stage struct {
	budget   *budget
	maxDepth int
	// slot is that of the schema being walked.
	slot int

	staged []staged
	frames []frame
	// next is the column of the coming value if named is set; nil skips the value.
	next  *column
	named bool
	// skipping counts the open containers inside a value that is skipped.
	skipping int
	objects  uint64
	// grown lists, once per new member, the columns that got one.
	grown []*column
}

// staged is a scalar, or a container with its size in Int.
type staged struct {
	column *column
	value  model.Value
	caps   caps
}

// frame is an open container.
type frame struct {
	column *column
	kind   model.Kind
	// at is its index in staged.
	at int
	// size counts all its children, and loose those that no schema names.
	size, loose int
	// expected is the member that came next the last time.
	expected int
	stamp    uint64
	caps     caps
}

// walk stages one value under a root. On failure it leaves no trace.
func (s *stage) walk(root *column, slot int, value interface{ Walk(model.Visitor) error }) error {
	s.slot, s.next, s.named, s.skipping = slot, root, true, 0
	s.staged, s.frames, s.grown = s.staged[:0], s.frames[:0], s.grown[:0]
	err := value.Walk(s)
	if err != nil {
		for _, grown := range slices.Backward(s.grown) {
			members := &grown.members
			last := len(members.list) - 1
			delete(members.byName, members.list[last].name)
			members.list[last].release(s.budget)
			members.list = members.list[:last]
		}
	}
	return err
}

// take returns the column of the value that starts now, or nil to skip it.
func (s *stage) take() *column {
	if s.named {
		s.named = false
		return s.next
	}
	f := &s.frames[len(s.frames)-1]
	if f.size++; f.size > MaxItems {
		f.caps |= capItems
		return nil
	}
	if s.full(f) {
		return nil
	}
	return f.column.child(model.RoleItems, "", s.budget)
}

func (s *stage) full(f *frame) bool {
	if len(s.staged) >= MaxRecordValues {
		f.caps |= capRecord
	}
	return len(s.staged) >= MaxRecordValues
}

// enter reports whether the column's children are profiled.
func (s *stage) enter(c *column) bool {
	here := c.in(s.slot)
	if !here.expanded {
		c.expand(s.slot, s.budget)
	}
	if here.field != nil && here.field.Cut {
		s.staged[len(s.staged)-1].caps = capFields // the container or union that is being entered
	}
	return here.field == nil || !here.field.Recursive && !here.field.Cut
}

func (s *stage) Scalar(v model.Value) {
	if s.skipping > 0 {
		return
	}
	if c := s.take(); c != nil {
		// Field by field: a copy of the whole reads back narrow stores as wide ones, which stalls.
		to := s.push(c)
		to.Kind, to.Scale, to.Single, to.Int, to.Bytes = v.Kind, v.Scale, v.Single, v.Int, v.Bytes
	}
}

// push makes room for a scalar, and returns it for the caller to overwrite.
func (s *stage) push(c *column) *model.Value {
	at := len(s.staged)
	s.staged = slices.Grow(s.staged, 1)[:at+1]
	s.staged[at].column = c
	return &s.staged[at].value
}

func (s *stage) Branch(name []byte) {
	if s.skipping > 0 {
		return
	}
	c := s.take()
	if s.next, s.named = nil, true; c != nil {
		s.staged = append(s.staged, staged{column: c, value: model.Value{Kind: model.KindUnion}})
		if s.enter(c) {
			s.next = c.branches.byName[string(name)]
		}
	}
}

func (s *stage) Begin(kind model.Kind) {
	var c *column
	if s.skipping == 0 {
		c = s.take()
	}
	if c == nil {
		s.skipping++
		return
	}
	s.staged = append(s.staged, staged{column: c, value: model.Value{Kind: kind, Int: -1}})
	switch {
	case kind == model.KindRecord && c.depth >= s.maxDepth, len(s.frames) >= maxNesting:
		s.staged[len(s.staged)-1].caps = capDepth
		s.skipping++
	case !s.enter(c):
		s.skipping++
	default:
		s.objects++
		s.frames = append(s.frames, frame{column: c, kind: kind, at: len(s.staged) - 1, stamp: s.objects})
	}
}

func (s *stage) End() {
	if s.skipping > 0 {
		s.skipping--
		return
	}
	f := &s.frames[len(s.frames)-1]
	s.staged[f.at].value.Int, s.staged[f.at].caps = int64(f.size), f.caps
	s.frames = s.frames[:len(s.frames)-1]
}

func (s *stage) Member(name []byte) {
	if s.skipping > 0 {
		return
	}
	f := &s.frames[len(s.frames)-1]
	f.size++
	s.next, s.named = nil, true
	var member *column
	if f.kind == model.KindRecord {
		member = f.column.members.find(name, f.expected)
	}
	if member == nil || member.in(s.slot).field == nil {
		if f.loose++; f.loose > MaxKeys {
			f.caps |= capKeys
			return
		}
	}
	switch {
	case s.full(f):
	case member == nil:
		s.next = s.unknownMember(f, name)
	case member.stamp != f.stamp:
		member.stamp, f.expected, s.next = f.stamp, member.position+1, member
	}
}

// unknownMember returns the column for a map's value or a new member. A key
// that is data, an e-mail address above all, never becomes the name of a field.
func (s *stage) unknownMember(f *frame, name []byte) *column {
	if f.kind == model.KindMap || f.column.folded || finding.IsData(name) {
		if keys := f.column.child(model.RoleKeys, "", s.budget); keys != nil {
			*s.push(keys) = model.String(name)
		}
		return f.column.child(model.RoleValues, "", s.budget)
	}
	member := f.column.child(model.RoleMember, string(name), s.budget)
	if member != nil {
		member.stamp = f.stamp
		s.grown = append(s.grown, f.column)
	}
	return member
}
