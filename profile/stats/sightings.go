package stats

// sightings is a Bloom filter, with one hash, of the values that have an entry in the counts or have
// come since those were last pruned. It can mistake a new value for a known one, but never a known one for new.
//
// In a field of ids, nearly every value would get an entry only to lose it at the next
// prune. Giving entries only to those that come twice saves a tenth of a profile's time.
type sightings struct {
	// There are 32 bits for each of maxFrequent values, so few values share one.
	bits  [maxFrequent / 2]uint64
	count int
}

// add notes a value, and reports whether it is certainly new.
func (s *sightings) add(hash uint64) (isNew bool) {
	position := hash % (64 * uint64(len(s.bits)))
	word := &s.bits[position/64]
	bit := uint64(1) << (position % 64)
	if *word&bit != 0 {
		return false
	}
	*word |= bit
	s.count++
	return true
}
