package stats

import (
	"slices"

	"topiclens/model"
)

// positionBits is how many of a sort key's low bits hold the position of an entry. ExactLimit fits in them.
const positionBits = 16

// sortedCounts lists the numbers, or the times, among a field's counted values in ascending order.
//
// Each value is a sort key: the leading bits of its nearest float, and then the position of its entry.
// Keys sort several times faster than values do, and leave only close neighbours to be compared exactly.
type sortedCounts struct {
	counts *valueCounts
	keys   []uint64
}

// add lists the entry at a position. approx is the float that is nearest to its value.
func (s *sortedCounts) add(position int, approx float64) {
	if s.keys == nil {
		s.keys = make([]uint64, 0, len(s.counts.entries)-position)
	}
	leadingBits := floatKey(approx) >> positionBits
	s.keys = append(s.keys, leadingBits<<positionBits|uint64(position))
}

// sort puts the values in order, once all have been added.
func (s *sortedCounts) sort() {
	sortKeys(s.keys)

	// Only runs of close neighbours can be in the wrong order.
	start := 0
	for end := 1; end <= len(s.keys); end++ {
		if end < len(s.keys) && areClose(s.keys[end-1], s.keys[end]) {
			continue
		}
		if end-start > 1 {
			s.sortExactly(s.keys[start:end])
		}
		start = end
	}
}

// areClose reports whether the leading bits of two keys differ by at most one, as far as rounding can move a value.
func areClose(lower, higher uint64) bool { return (higher>>positionBits)-(lower>>positionBits) <= 1 }

// sortExactly sorts keys by their values.
func (s *sortedCounts) sortExactly(keys []uint64) {
	type keyedValue struct {
		key   uint64
		value model.Value
	}
	values := make([]keyedValue, len(keys))
	for i, key := range keys {
		values[i].key = key
		s.counts.loadOrdered(s.entryOf(key), &values[i].value)
	}
	slices.SortFunc(values, func(a, b keyedValue) int { return model.Compare(a.value, b.value) })
	for i := range values {
		keys[i] = values[i].key
	}
}

func (s *sortedCounts) entryOf(key uint64) *countEntry { return &s.counts.entries[uint16(key)] }

// value returns the value at an index of the list.
func (s *sortedCounts) value(i int) (v model.Value) {
	s.counts.loadOrdered(s.entryOf(s.keys[i]), &v)
	return v
}

// ranking returns the exact ranks of the values.
func (s *sortedCounts) ranking() ranking {
	before := make([]int64, len(s.keys)+1)
	for i, key := range s.keys {
		before[i+1] = before[i] + s.entryOf(key).count
	}
	return ranking{size: len(s.keys), value: s.value, countBefore: func(i int) int64 { return before[i] }}
}

// loadOrdered sets v to the value of an entry that has an order. For text, that is the time which it spells.
// It sets the fields one by one, because copying a whole value would take most of its time.
func (c *valueCounts) loadOrdered(entry *countEntry, v *model.Value) {
	switch {
	case entry.kind.IsText():
		*v, _ = model.ParseTime(c.value(entry).Bytes)
	case entry.hasText:
		*v = c.value(entry)
	default:
		v.Kind = entry.kind
		v.Scale = entry.scale
		v.Single = entry.single
		v.Int = entry.data
		v.Bytes = nil
	}
}
