package stats

import (
	"cmp"
	"slices"

	"topiclens/model"
)

// usualSamples is how many samples a field has room for from the start.
const usualSamples = 20

// sampleSet keeps the values with the lowest priority numbers. A priority is a hash of the value's place in
// the topic. So the choice is uniform, and depends neither on the order of the records nor on who read them.
type sampleSet struct {
	// kept is in no order.
	kept []sample
	// cutoff is the highest priority number among them.
	cutoff uint64
}

type sample struct {
	model.Example
	priority uint64
	location location
}

// location is where a value is in the topic.
type location struct {
	millis   int64
	position model.Position
	// ordinal counts the values before it in its record.
	ordinal int
}

// wants reports whether a value of this priority would be kept.
func (s *sampleSet) wants(priority uint64, limit int) bool {
	return priority < s.cutoff || len(s.kept) < limit
}

// add keeps a sample that the set wants.
func (s *sampleSet) add(added sample, limit int) {
	if s.kept == nil {
		s.kept = make([]sample, 0, min(limit, usualSamples))
	}
	if len(s.kept) < limit {
		s.kept = append(s.kept, added)
		s.cutoff = max(s.cutoff, added.priority)
		return
	}

	highest := 0
	for s.kept[highest].priority != s.cutoff {
		highest++
	}
	s.kept[highest] = added
	s.cutoff = 0
	for i := range s.kept {
		s.cutoff = max(s.cutoff, s.kept[i].priority)
	}
}

func (s *sampleSet) merge(other *sampleSet, limit int) {
	for _, theirs := range other.kept {
		if s.wants(theirs.priority, limit) {
			s.add(theirs, limit)
		}
	}
}

// examples returns the samples in the order of their records' timestamps.
func (s *sampleSet) examples() []model.Example {
	sorted := make([]*sample, len(s.kept))
	for i := range s.kept {
		sorted[i] = &s.kept[i]
	}
	slices.SortFunc(sorted, func(a, b *sample) int { return compareLocations(a.location, b.location) })

	examples := make([]model.Example, len(sorted))
	for i := range sorted {
		examples[i] = sorted[i].Example
	}
	return examples
}

func compareLocations(a, b location) int {
	return cmp.Or(
		cmp.Compare(a.millis, b.millis),
		comparePositions(a.position, b.position),
		cmp.Compare(a.ordinal, b.ordinal),
	)
}

func comparePositions(a, b model.Position) int {
	return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.Partition, b.Partition))
}

// insertBounded inserts an item at index i, and keeps only the first limit items.
func insertBounded[T any](items []T, i int, item T, limit int) []T {
	if i >= limit {
		return items
	}
	return slices.Insert(items[:min(len(items), limit-1)], i, item)
}
