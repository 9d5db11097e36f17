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
	limit int
	// kept is sorted by ticket.
	kept []sample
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

func (s *samples) wants(ticket uint64) bool {
	return len(s.kept) < s.limit || len(s.kept) > 0 && ticket < s.kept[len(s.kept)-1].ticket
}

// put keeps a sample that is wanted.
func (s *samples) put(added sample) {
	at, _ := slices.BinarySearchFunc(s.kept, added.ticket, func(k sample, ticket uint64) int { return cmp.Compare(k.ticket, ticket) })
	s.kept = slices.Insert(s.kept[:min(len(s.kept), s.limit-1)], at, added)
}

func (s *samples) merge(other *samples) {
	s.limit = other.limit
	for _, theirs := range other.kept {
		if s.wants(theirs.ticket) {
			s.put(theirs)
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
