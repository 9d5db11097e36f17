package protobuf

import "slices"

// Fields arrive in any order and any number of times, yet a visitor must see
// each once. So a message is read in two passes: the first notes where each
// field lies, and the second reports them in the order declared.

// span is where one occurrence of a field lies in the record. Spans are linked
// by their positions in walker.spans, where position 0 is an empty span that
// ends every list and reads as any type's zero value.
type span struct {
	start, end uint32
	next       uint32
}

// slot lists the occurrences of one member that count.
type slot struct {
	first, last uint32
}

// frame is the part of the walk's stacks that one message uses. It has a slot
// for each member, and then one for each oneof, whose first is the position of
// the member that is set, plus one.
type frame struct {
	slots, spans int
}

func (w *walker) push(m *Message) frame {
	fr := frame{slots: len(w.slots), spans: len(w.spans)}
	size := len(m.members) + len(m.oneofs)
	w.slots = slices.Grow(w.slots, size)[:fr.slots+size]
	clear(w.slots[fr.slots:])
	return fr
}

func (w *walker) pop(fr frame) {
	w.slots, w.spans = w.slots[:fr.slots], w.spans[:fr.spans]
}

// first is the first occurrence of the member at a position, or 0.
func (w *walker) first(fr frame, position int) uint32 { return w.slots[fr.slots+position].first }

func (w *walker) cursor(at uint32) cursor {
	s := w.spans[at]
	return cursor{data: w.data[:s.end], pos: int(s.start)}
}

// scan adds the fields in one span to a frame. Scanning several into one frame
// merges them, as Protobuf asks for a message that occurs twice.
func (w *walker) scan(m *Message, fr frame, at uint32) error {
	slots := w.slots[fr.slots:]
	for c := w.cursor(at); c.more(); {
		number, wire, err := c.tag()
		if err != nil {
			return err
		}
		start, end, err := c.payload(number, wire, w.depth)
		if err != nil {
			return err
		}
		position := m.position(number)
		// Protobuf treats a field of the wrong wire type as an unknown one.
		if position < 0 || !m.members[position].accepts(wire) {
			continue
		}
		f := &m.members[position]
		if f.oneof >= 0 {
			set := &slots[len(m.members)+f.oneof].first
			if *set != 0 && *set != uint32(position+1) {
				slots[*set-1] = slot{}
			}
			*set = uint32(position + 1)
		}
		if len(w.spans) == maxSpans {
			return ErrTooMany
		}
		w.note(&slots[position], span{start: uint32(start), end: uint32(end)}, f.accumulates)
	}
	return nil
}

func (w *walker) note(list *slot, s span, accumulates bool) {
	if list.first != 0 && !accumulates {
		w.spans[list.first] = s
		return
	}
	at := uint32(len(w.spans))
	w.spans = appendDoubling(w.spans, s)
	if list.first == 0 {
		list.first = at
	} else {
		w.spans[list.last].next = at
	}
	list.last = at
}

// appendDoubling leaves less garbage on the way to a large size than append,
// which grows large slices by a quarter at a time.
func appendDoubling[T any](items []T, item T) []T {
	if len(items) == cap(items) {
		items = append(make([]T, 0, max(2*len(items), 32)), items...)
	}
	return append(items, item)
}
