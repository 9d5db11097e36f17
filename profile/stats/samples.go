package stats

import (
	"cmp"
	"slices"

	"topiclens/model"
)

// samples keeps the values that drew the lowest tickets. A ticket is a hash of
// the value's place in the topic, so the choice is uniform, merges exactly, and
// does not depend on the order in which records arrive.
type samples struct {
	// kept is sorted by ticket, and last is the highest.
	kept []sample
	last uint64
}

type sample struct {
	model.Example
	ticket uint64
	at     place
}

// place orders values: by record time, by position, then within the record.
type place struct {
	millis   int64
	position model.Position
	ordinal  int
}

func (s *samples) wants(ticket uint64, limit int) bool { return ticket < s.last || len(s.kept) < limit }

// put keeps a sample that is wanted.
func (s *samples) put(added sample, limit int) {
	at, _ := slices.BinarySearchFunc(s.kept, added.ticket, func(k sample, ticket uint64) int { return cmp.Compare(k.ticket, ticket) })
	s.kept = slices.Insert(s.kept[:min(len(s.kept), limit-1)], at, added)
	s.last = s.kept[len(s.kept)-1].ticket
}

func (s *samples) merge(other *samples, limit int) {
	for _, theirs := range other.kept {
		if s.wants(theirs.ticket, limit) {
			s.put(theirs, limit)
		}
	}
}

func (s *samples) inOrder() []model.Example {
	sorted := slices.SortedFunc(slices.Values(s.kept), func(a, b sample) int {
		return cmp.Or(cmp.Compare(a.at.millis, b.at.millis), comparePositions(a.at.position, b.at.position), a.at.ordinal-b.at.ordinal)
	})
	examples := make([]model.Example, len(sorted))
	for i := range sorted {
		examples[i] = sorted[i].Example
	}
	return examples
}

func comparePositions(a, b model.Position) int {
	return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.Partition, b.Partition))
}
