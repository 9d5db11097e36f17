package protobuf

import (
	"errors"
	"math"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"

	"topiclens/model"
)

// maxPooledSpans keeps one huge record from pinning its scratch memory for good.
const maxPooledSpans = 1 << 16

// maxSpans bounds that memory, which is several times the record's size where items are tiny.
// A record within a broker's default size cannot reach it.
const maxSpans = 1 << 20

// ErrTooMany is the failure of a record past maxSpans.
var ErrTooMany = errors.New("more than 1,048,576 items in lists and maps")

// walker is the state of reading one record.
type walker struct {
	data    []byte
	visitor model.Visitor
	depth   int

	// These are stacks. They move as they grow, so frames refer to them by position.
	slots   []slot
	spans   []span
	entries []entry

	// spare is the unused end of a block, from which made-up texts are cut.
	spare []byte
}

var walkers = sync.Pool{New: func() any { return new(walker) }}

// Walk implements [model.Walker] for a record's body, which follows all headers
// and the message index. Members come in the order declared, and a map's
// entries in the order of their keys.
func (m *Message) Walk(data []byte, v model.Visitor) error {
	if len(data) > math.MaxInt32 {
		return ErrTooLarge
	}
	w := walkers.Get().(*walker)
	w.data, w.visitor, w.depth = data, v, 0
	w.slots, w.entries = w.slots[:0], w.entries[:0]
	w.spans = append(w.spans[:0], span{}, span{end: uint32(len(data))})

	err := w.message(m, 1, 0)

	w.data, w.visitor = nil, nil
	if max(cap(w.spans), cap(w.slots)) <= maxPooledSpans {
		walkers.Put(w)
	}
	return err
}

func (w *walker) begin(kind model.Kind) error {
	if w.depth++; w.depth > model.MaxDepth {
		return model.ErrTooDeep
	}
	w.visitor.Begin(kind)
	return nil
}

func (w *walker) end() {
	w.depth--
	w.visitor.End()
}

// message reports the merger of a list's spans, from at up to but without stop.
func (w *walker) message(m *Message, at, stop uint32) error {
	fr := w.push(m)
	for ; at != stop; at = w.spans[at].next {
		if err := w.scan(m, fr, at); err != nil {
			return err
		}
	}
	var err error
	switch m.shape {
	case shapeRecord:
		err = w.record(m, fr)
	case shapeTimestamp:
		w.timestamp(m, fr)
	case shapeDecimal:
		err = w.decimal(m, fr)
	case shapeStruct:
		err = w.mapOf(m.members[0].message, w.first(fr, 0), model.KindRecord)
	case shapeList:
		err = w.list(&m.members[0], w.first(fr, 0))
	case shapeValue:
		err = w.jsonValue(m, fr)
	}
	w.pop(fr)
	return err
}

func (w *walker) record(m *Message, fr frame) error {
	if err := w.begin(model.KindRecord); err != nil {
		return err
	}
	for i := range m.members {
		f, at := &m.members[i], w.first(fr, i)
		if at == 0 && !f.always {
			continue
		}
		w.visitor.Member(f.label)
		if err := w.member(f, at); err != nil {
			return err
		}
	}
	w.end()
	return nil
}

func (w *walker) member(f *member, at uint32) error {
	switch {
	case !f.accumulates:
		w.visitor.Scalar(w.scalar(f, at))
		return nil
	case !f.repeated:
		return w.message(f.message, at, 0)
	case f.message != nil && f.message.entry:
		return w.mapOf(f.message, at, model.KindMap)
	default:
		return w.list(f, at)
	}
}

func (w *walker) list(f *member, at uint32) error {
	if err := w.begin(model.KindArray); err != nil {
		return err
	}
	for ; at != 0; at = w.spans[at].next {
		var err error
		switch {
		case f.message != nil:
			err = w.message(f.message, at, w.spans[at].next)
		case f.wire == protowire.BytesType:
			w.visitor.Scalar(w.scalar(f, at))
		default:
			err = w.packed(f, at)
		}
		if err != nil {
			return err
		}
	}
	w.end()
	return nil
}

// packed also reads an item that was not packed, which looks like a pack of one.
func (w *walker) packed(f *member, at uint32) error {
	for c := w.cursor(at); c.more(); {
		bits, err := c.number(f.wire)
		if err != nil {
			return err
		}
		w.visitor.Scalar(w.number(f, bits))
	}
	return nil
}
