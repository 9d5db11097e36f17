package stats

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"

	"topiclens/model"
)

const (
	// ExactLimit is how many distinct values a field counts exactly.
	ExactLimit = 10_000
	// Past ExactLimit, a tally holds frequentLimit values, and on filling up drops the rarer half.
	frequentLimit = 1024

	// MaxTextLength is how many characters of a value are kept.
	MaxTextLength = 1000
	// Once a collector keeps textBudget bytes of text, it keeps shortText characters of each new value.
	textBudget = 32 << 20
	shortText  = 32
)

// tally counts distinct values. It is exact until told to prune; from then on
// it keeps the frequent ones, in the manner of Misra and Gries, and its counts
// are lower bounds.
//
// It is an open-addressed table over flat slices, which hold no pointers for
// the garbage collector to trace and are pruned in place.
type tally struct {
	entries []entry
	// index has a power of two of slots. Each holds a position in entries, plus
	// one, below the top bits of that entry's key: a miss need not load the entry.
	index []uint32
	text  []byte
	// floor is the most that a dropped value can have been counted.
	floor int64
}

type entry struct {
	key   uint64
	count int64
	// credit is the floor when the value came in: the most that count can lack.
	credit int64
	// bits is Value.Int, or else where the value's bytes are in text: start<<32 | size.
	bits   int64
	traits model.Traits
	scale  int16
	kind   model.Kind
	single bool
	inText bool
	cut    bool
}

// identify hashes a value. Equal numbers get one key however they are written:
// 1, 1.0 and 1.00. Two of 10,000 values share a key once in 10^11 fields.
func identify(v *model.Value) uint64 {
	class, n, scale := v.Kind, v.Int, v.Scale
	switch {
	case class.IsText():
		return xxhash.Sum64(v.Bytes)
	case v.Bytes != nil:
		return xxhash.Sum64(v.Bytes) ^ mix(uint64(scale))
	case class == model.KindFloat:
		if f := math.Float64frombits(uint64(n)); math.Abs(f) < 1<<63 && f == float64(int64(f)) {
			class, n = model.KindInt, int64(f)
		} else if f != f {
			n = -1
		}
	case scale > 0 || class == model.KindDecimal:
		for ; scale > 0 && n%10 == 0; scale-- {
			n /= 10
		}
		if class == model.KindDecimal {
			class = model.KindInt
		}
	}
	return mix(uint64(n) + (uint64(class)<<16|uint64(scale))*golden)
}

const golden = 0x9e3779b97f4a7c15

// mix is the SplitMix64 finaliser: a bijection whose bits all look random.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// find returns a key's entry, or nil.
func (t *tally) find(key uint64) *entry {
	mask := uint64(len(t.index) - 1)
	for slot := key & mask; len(t.index) > 0 && t.index[slot] != 0; slot = (slot + 1) & mask {
		if held := t.index[slot]; held>>16 == uint32(key>>48) && t.entries[uint16(held)-1].key == key {
			return &t.entries[uint16(held)-1]
		}
	}
	return nil
}

// admit adds an entry, counted zero times, for a key that has none.
func (t *tally) admit(key uint64, v *model.Value, b *budget) *entry {
	if 3*len(t.entries) >= len(t.index) {
		t.reindex(max(8, 2*len(t.index)))
	}
	t.entries = append(t.entries, entry{})
	e := &t.entries[len(t.entries)-1]
	e.key, e.credit, e.bits, e.scale, e.kind, e.single = key, t.floor, v.Int, v.Scale, v.Kind, v.Single
	t.place(key, len(t.entries)-1)
	if v.Kind.IsText() || v.Bytes != nil {
		kept := b.shorten(v)
		e.inText, e.cut, e.bits = true, len(kept) < len(v.Bytes), int64(len(t.text))<<32|int64(len(kept))
		t.text = append(t.text, kept...)
		b.text += len(kept)
	}
	return e
}

func (t *tally) place(key uint64, position int) {
	mask := uint64(len(t.index) - 1)
	slot := key & mask
	for t.index[slot] != 0 {
		slot = (slot + 1) & mask
	}
	t.index[slot] = uint32(key>>48)<<16 | uint32(position+1)
}

func (t *tally) reindex(slots int) {
	if slots == len(t.index) {
		clear(t.index)
	} else {
		t.index = make([]uint32, slots)
	}
	for position := range t.entries {
		t.place(t.entries[position].key, position)
	}
}

// value returns an entry's value, which shares the tally's memory.
func (t *tally) value(e *entry) model.Value {
	v := model.Value{Kind: e.kind, Scale: e.scale, Single: e.single, Int: e.bits}
	if e.inText {
		start := e.bits >> 32
		v.Int, v.Bytes = 0, t.text[start:start+e.bits&math.MaxUint32]
	}
	return v
}

// prune raises the floor until at most half of frequentLimit values stand above it, and drops the rest.
func (t *tally) prune(b *budget) {
	var room [frequentLimit]int64
	above := room[:0]
	t.floor++
	for i := range t.entries {
		if most := t.entries[i].count + t.entries[i].credit; most > t.floor {
			above = append(above, most)
		}
	}
	if len(above) > frequentLimit/2 {
		slices.Sort(above)
		t.floor = above[len(above)-frequentLimit/2-1]
	}
	entries, text := t.entries[:0], t.text[:0]
	if cap(entries) > 2*frequentLimit { // the first pruning frees the exact table
		entries, text = make([]entry, 0, frequentLimit), nil
	}
	for i := range t.entries {
		e := &t.entries[i]
		if e.count+e.credit <= t.floor {
			continue
		}
		if e.inText {
			kept := t.value(e).Bytes
			e.bits, text = int64(len(text))<<32|int64(len(kept)), append(text, kept...)
		}
		entries = append(entries, *e)
	}
	b.text -= len(t.text) - len(text)
	t.entries, t.text = entries, text
	t.reindex(4 * frequentLimit)
}

func (t *tally) clone() tally {
	return tally{entries: slices.Clone(t.entries), index: slices.Clone(t.index), text: slices.Clone(t.text), floor: t.floor}
}

// budget is what all the fields of one collector have taken.
type budget struct {
	text, columns, measured int
	// samples is how many sample values each field may keep.
	samples int
}

// shorten returns as much of a value's bytes as is kept. A number is kept whole.
func (b *budget) shorten(v *model.Value) []byte {
	limit := MaxTextLength
	if b.text > textBudget {
		limit = shortText
	}
	switch {
	case v.Kind == model.KindBytes: // shown as two hex digits each, after "0x"
		return v.Bytes[:min(len(v.Bytes), limit/2-1)]
	case len(v.Bytes) <= limit || !v.Kind.IsText():
		return v.Bytes
	}
	size := 0
	for ; limit > 0 && size < len(v.Bytes); limit-- {
		_, width := utf8.DecodeRune(v.Bytes[size:])
		size += width
	}
	return v.Bytes[:size]
}
