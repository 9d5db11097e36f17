package protobuf

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"google.golang.org/protobuf/reflect/protoreflect"

	"topiclens/model"
)

// entry is one occurrence of a map field.
type entry struct {
	// key is an integer or a boolean. For a text it is the start and the end in
	// the record, in 32 bits each.
	key uint64
	at  uint32
}

// mapOf reports the entries that start at a span. A key may occur twice, and
// then its last value counts. Sorting finds such keys without allocating.
func (w *walker) mapOf(m *Message, at uint32, kind model.Kind) error {
	if err := w.begin(kind); err != nil {
		return err
	}
	key, base := &m.members[0], len(w.entries)
	for ; at != 0; at = w.spans[at].next {
		if err := w.addEntry(m, at); err != nil {
			return err
		}
	}
	// Maps further down only append to the stack, so this view stays right even if it moves.
	entries := w.entries[base:]
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(w.compareKeys(key, a.key, b.key), cmp.Compare(a.at, b.at))
	})
	for i, e := range entries {
		if i+1 < len(entries) && w.compareKeys(key, e.key, entries[i+1].key) == 0 {
			continue
		}
		w.visitor.Member(w.keyText(key, e.key))
		if err := w.entryValue(m, e.at); err != nil {
			return err
		}
	}
	w.entries = w.entries[:base]
	w.end()
	return nil
}

func (w *walker) addEntry(m *Message, at uint32) error {
	fr := w.push(m)
	if err := w.scan(m, fr, at); err != nil {
		return err
	}
	e := entry{at: at}
	if key, keyAt := &m.members[0], w.first(fr, 0); key.kind == protoreflect.StringKind {
		e.key = uint64(w.spans[keyAt].start)<<32 | uint64(w.spans[keyAt].end)
	} else {
		e.key = uint64(integer(key.kind, w.bits(key, keyAt)))
	}
	w.entries = appendDoubling(w.entries, e)
	w.pop(fr)
	return nil
}

// entryValue reports a zero value or an empty message if the entry has none.
func (w *walker) entryValue(m *Message, at uint32) error {
	fr := w.push(m)
	err := w.scan(m, fr, at)
	if err == nil {
		err = w.member(&m.members[1], w.first(fr, 1))
	}
	w.pop(fr)
	return err
}

func (w *walker) compareKeys(f *member, a, b uint64) int {
	switch {
	case f.kind == protoreflect.StringKind:
		return bytes.Compare(w.keyText(f, a), w.keyText(f, b))
	case isUint64(f.kind):
		return cmp.Compare(a, b)
	default:
		return cmp.Compare(int64(a), int64(b))
	}
}

func (w *walker) keyText(f *member, key uint64) []byte {
	var text [20]byte
	switch {
	case f.kind == protoreflect.StringKind:
		return w.data[key>>32 : uint32(key) : uint32(key)]
	case f.kind == protoreflect.BoolKind:
		return w.keep(strconv.AppendBool(text[:0], key != 0))
	case isUint64(f.kind):
		return w.keep(strconv.AppendUint(text[:0], key, 10))
	default:
		return w.keep(strconv.AppendInt(text[:0], int64(key), 10))
	}
}
