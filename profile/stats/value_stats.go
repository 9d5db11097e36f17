package stats

import (
	"math"
	"unicode/utf8"
	"unsafe"

	"topiclens/model"
	"topiclens/profile/finding"
)

// valueStats describes the scalars of one field. Up to ExactLimit distinct
// values it only counts them, and computes the statistics from the counts on demand.
type valueStats struct {
	count int64
	// empty counts the empty texts.
	empty int64
	// minLength and maxLength are those of the texts. Until there is one, minLength is the greater.
	minLength int
	maxLength int
	traits    model.TraitCounts
	counts    valueCounts
	// sketch is nil while the counts are exact.
	sketch  *sketch
	samples sampleSet
	// areMapKeys is set for the keys of a map. A key such as "password" makes the map's values personal.
	areMapKeys bool
}

func newValueStats(role model.Role) *valueStats {
	return &valueStats{minLength: math.MaxInt, counts: newValueCounts(), areMapKeys: role == model.RoleKeys}
}

// add counts a value n times, and returns its traits.
func (s *valueStats) add(v *model.Value, n int64, b *budget) model.Traits {
	isText := v.Kind.IsText()
	hash := hashValue(v)

	var traits model.Traits
	if n == 1 && s.counts.markIfUnseen(hash) {
		traits = s.addNew(hash, v, b)
	} else {
		entry := s.counts.find(hash)
		if entry == nil {
			traits = s.addNew(hash, v, b)
			entry = s.counts.insert(hash, v, b)
			entry.traits = traits
		}
		entry.count += n
		traits = entry.traits
	}

	s.count += n
	s.traits.Add(traits, n)
	if isText && len(v.Bytes) == 0 {
		s.empty += n
	}

	isPlainText := isText && traits&model.TraitTime == 0
	if s.sketch != nil && !isPlainText {
		s.sketch.ranges.add(v, traits, n)
	}
	return traits
}

// addNew adds a value that has no entry to the sketch and the lengths, and returns its traits. It does not count it.
func (s *valueStats) addNew(hash uint64, v *model.Value, b *budget) model.Traits {
	s.prepareFor(hash, v, b)
	if v.Kind.IsText() {
		s.addLength(v)
	}

	traits := finding.Classify(v)
	if s.areMapKeys {
		traits |= finding.ClassifyKey(v.Bytes)
	}
	return traits
}

// addLength takes in the length of a text: in characters, or in bytes for binary data.
func (s *valueStats) addLength(v *model.Value) {
	// Counting characters is slow, and is skipped if no result could move a bound.
	length := len(v.Bytes)
	mayMoveBound := length > s.maxLength || length/utf8.UTFMax < s.minLength
	if mayMoveBound && v.Kind != model.KindBytes {
		length = utf8.RuneCount(v.Bytes)
	}
	s.minLength = min(s.minLength, length)
	s.maxLength = max(s.maxLength, length)
}

// prepareFor makes room for a value that has no entry. Past ExactLimit, it also adds the value to the sketch.
func (s *valueStats) prepareFor(hash uint64, v *model.Value, b *budget) {
	if s.sketch == nil {
		if len(s.counts.entries) < ExactLimit {
			return
		}
		s.sketch = newSketch(&s.counts)
	}

	s.sketch.addHash(hash)
	s.sketch.probes.add(hash, v)
	if s.counts.needsPruning() {
		s.counts.prune(b)
	}
}

// merge adds the values of other. Unless it may absorb other, it leaves that unchanged.
func (s *valueStats) merge(other *valueStats, absorb bool, b *budget) {
	wasEmpty := s.count == 0
	if wasEmpty && absorb && other.sketch == nil {
		*s = *other
		b.textBytes += len(s.counts.text)
		return
	}

	s.count += other.count
	s.empty += other.empty
	s.minLength = min(s.minLength, other.minLength)
	s.maxLength = max(s.maxLength, other.maxLength)
	for i, n := range other.traits {
		s.traits[i] += n
	}
	s.samples.merge(&other.samples, b.samplesPerField)

	if other.sketch != nil {
		if s.sketch == nil {
			s.sketch = newSketch(&s.counts)
		}
		s.sketch.merge(other.sketch)
	}

	if wasEmpty {
		s.counts = other.counts.clone()
		b.textBytes += len(s.counts.text)
	} else {
		s.mergeCounts(other, b)
	}
}

func (s *valueStats) mergeCounts(other *valueStats, b *budget) {
	s.counts.widenError(other.counts.maxDropped)

	for i := range other.counts.entries {
		theirs := &other.counts.entries[i]
		v := other.counts.value(theirs)

		ours := s.counts.find(theirs.hash)
		if ours == nil {
			s.prepareFor(theirs.hash, &v, b)
			ours = s.counts.insert(theirs.hash, &v, b)
			ours.traits = theirs.traits
			ours.isCut = ours.isCut || theirs.isCut
		}
		ours.count += theirs.count

		// If other has a sketch, this value came with it.
		if s.sketch != nil && other.sketch == nil {
			s.sketch.ranges.add(&v, theirs.traits, theirs.count)
		}
	}
}

func (s *valueStats) summary() *model.Values {
	summary := &model.Values{
		Count:   s.count,
		Traits:  s.traits,
		Top:     s.counts.top(),
		Samples: s.samples.examples(),
	}
	if s.minLength <= s.maxLength {
		summary.Length = &model.Bounds{Min: s.minLength, Max: s.maxLength}
	}

	ranges := &valueRanges{}
	if s.sketch == nil {
		summary.Distinct = int64(len(s.counts.entries))
		ranges.addCounts(&s.counts)
		probes := probesOf(&s.counts)
		summary.Probes = probes.values()
	} else {
		summary.Probes = s.sketch.probes.values()
		summary.Estimated = true
		summary.Distinct = min(max(s.sketch.estimateDistinct(), ExactLimit+1), s.count)
		ranges = &s.sketch.ranges
	}

	summary.NaN = ranges.nan
	summary.Infinite = ranges.infinite
	// A few numbers or dates among other text, such as the film titles 1941 and 300, do not give the field a range.
	half := (s.count - s.empty - ranges.nan - ranges.infinite) / 2
	if ranges.numbers.count > half {
		summary.Range = ranges.numbers.distribution()
	} else if ranges.times.count > half {
		summary.Range = ranges.times.distribution()
	}
	return summary
}

// countPersonalLabels counts the values that name personal data, as "password" does in a name/value pair.
func (s *valueStats) countPersonalLabels(traits *model.TraitCounts) {
	for i := range s.counts.entries {
		entry := &s.counts.entries[i]
		if entry.kind == model.KindString {
			traits.Add(finding.ClassifyKey(s.counts.value(entry).Bytes), entry.count)
		}
	}
}

// unusedSymbols returns the symbols of an enum that certainly never occurred.
func (s *valueStats) unusedSymbols(symbols []string) []string {
	if s.sketch != nil {
		return nil // A symbol may have been pruned.
	}

	var unused []string
	for _, symbol := range symbols {
		if s.counts.contains(model.String([]byte(symbol))) {
			continue
		}
		// An enum in JSON Schema can hold numbers too.
		if number, isNumber := model.ParseNumber([]byte(symbol)); isNumber && s.counts.contains(number) {
			continue
		}
		unused = append(unused, symbol)
	}
	return unused
}

// memoryBytes returns about how many bytes s holds, and zero if it is nil.
func (s *valueStats) memoryBytes() int {
	if s == nil {
		return 0
	}

	total := sliceBytes(s.counts.entries) + sliceBytes(s.counts.index) + sliceBytes(s.counts.text)
	if s.counts.seen != nil {
		total += sliceBytes(s.counts.seen.bits[:])
	}
	total += sliceBytes(s.samples.kept)
	for i := range s.samples.kept {
		total += len(s.samples.kept[i].Value.Bytes)
	}
	if s.sketch != nil {
		total += len(s.sketch.distinct)
		total += sliceBytes(s.sketch.ranges.numbers.reservoir.keys)
		total += sliceBytes(s.sketch.ranges.times.reservoir.keys)
	}
	return total
}

// sliceBytes returns the size of the array behind a slice.
func sliceBytes[T any](items []T) int {
	var item T
	return cap(items) * int(unsafe.Sizeof(item))
}

// sketch estimates what pruned counts cannot tell: the number of distinct values, and their ranks.
type sketch struct {
	distinct *HyperLogLog
	// pending holds hashes that are not yet in distinct. A batch is cheaper than one at a time among other work.
	pending []uint64
	ranges  valueRanges
	probes  probeSet
}

// newSketch returns a sketch of the values in counts, which must still be exact.
func newSketch(counts *valueCounts) *sketch {
	s := &sketch{distinct: new(HyperLogLog), ranges: valueRanges{isSampled: true}, probes: probesOf(counts)}
	s.ranges.addCounts(counts)
	for i := range counts.entries {
		s.addHash(counts.entries[i].hash)
	}
	return s
}

func (s *sketch) addHash(hash uint64) {
	const batchSize = 128
	s.pending = append(s.pending, hash)
	if len(s.pending) == batchSize {
		s.flush()
	}
}

func (s *sketch) flush() {
	for _, hash := range s.pending {
		s.distinct.Add(hash)
	}
	s.pending = s.pending[:0]
}

func (s *sketch) estimateDistinct() int64 {
	s.flush()
	return s.distinct.Estimate()
}

func (s *sketch) merge(other *sketch) {
	s.distinct.merge(other.distinct)
	for _, hash := range other.pending {
		s.addHash(hash)
	}
	s.ranges.merge(&other.ranges)
	s.probes.merge(&other.probes)
}
