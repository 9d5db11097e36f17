package stats

import (
	"cmp"
	"slices"

	"topiclens/model"
)

const (
	// maxProbes is how many distinct values of a field get the slower tests for personal data.
	maxProbes = 48
	// maxProbeBytes is how much of each they get.
	maxProbeBytes = 256
)

// probeSet keeps the distinct values with the lowest hashes. So the choice is uniform,
// and depends neither on the order of the records nor on who read them.
type probeSet struct {
	// kept is sorted by hash.
	kept []probe
}

type probe struct {
	hash  uint64
	value model.Value
}

// probesOf returns the probes of counts that are still exact.
func probesOf(counts *valueCounts) probeSet {
	// Hashes are uniform, so about twice the number wanted lie below this one. That saves sorting the others in.
	cutoff := ^uint64(0)
	if n := len(counts.entries); n > 2*maxProbes {
		cutoff = cutoff / uint64(n) * 2 * maxProbes
	}
	candidates := make([]*countEntry, 0, 3*maxProbes)
	for i := range counts.entries {
		if entry := &counts.entries[i]; entry.hash <= cutoff {
			candidates = append(candidates, entry)
		}
	}
	slices.SortFunc(candidates, func(a, b *countEntry) int { return cmp.Compare(a.hash, b.hash) })

	candidates = candidates[:min(len(candidates), maxProbes)]
	set := probeSet{kept: make([]probe, len(candidates))}
	for i, entry := range candidates {
		set.kept[i] = newProbe(entry.hash, counts.value(entry))
	}
	return set
}

func newProbe(hash uint64, v model.Value) probe {
	if v.Kind.IsText() {
		v.Bytes = v.Bytes[:min(len(v.Bytes), maxProbeBytes)]
	}
	return probe{hash: hash, value: v.Clone()}
}

// add keeps a copy of a value, if its hash is low enough and it is not kept yet.
func (s *probeSet) add(hash uint64, v *model.Value) {
	if len(s.kept) == maxProbes && hash >= s.kept[maxProbes-1].hash {
		return
	}
	i, isKept := slices.BinarySearchFunc(s.kept, hash, func(kept probe, hash uint64) int {
		return cmp.Compare(kept.hash, hash)
	})
	if !isKept {
		s.kept = insertBounded(s.kept, i, newProbe(hash, *v), maxProbes)
	}
}

func (s *probeSet) merge(other *probeSet) {
	for i := range other.kept {
		s.add(other.kept[i].hash, &other.kept[i].value)
	}
}

func (s *probeSet) values() []model.Value {
	values := make([]model.Value, len(s.kept))
	for i := range s.kept {
		values[i] = s.kept[i].value
	}
	return values
}
