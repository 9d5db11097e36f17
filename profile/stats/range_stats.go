package stats

import (
	"math"
	"math/big"
	"math/bits"

	"topiclens/model"
)

// valueRanges describes the values of one field that have an order: its numbers and its times.
type valueRanges struct {
	numbers  rangeStats
	times    rangeStats
	nan      int64
	infinite int64
	// isSampled is set if the values are too many to keep, so that ranks come from a reservoir.
	isSampled bool
}

// add counts a value n times. It ignores a value that has no order.
func (r *valueRanges) add(v *model.Value, traits model.Traits, n int64) {
	isFloat := v.Kind == model.KindFloat
	float := math.Float64frombits(uint64(v.Int))

	switch {
	case isFloat && math.IsNaN(float):
		r.nan += n
	case isFloat && math.IsInf(float, 0):
		r.infinite += n
	case v.Kind.IsNumber():
		r.numbers.add(v, n, r.isSampled)
	case v.Kind.IsTemporal():
		r.times.add(v, n, r.isSampled)
	case traits&model.TraitTime != 0:
		if parsed, ok := model.ParseTime(v.Bytes); ok {
			r.times.add(&parsed, n, r.isSampled)
		}
	}
}

// addCounts adds the counted values in ascending order. Exact ranks need that
// order, and it keeps a sum of floats from depending on the order of the records.
func (r *valueRanges) addCounts(counts *valueCounts) {
	numbers := &sortedCounts{counts: counts}
	times := &sortedCounts{counts: counts}
	for position := range counts.entries {
		entry := &counts.entries[position]
		hasOrder := entry.kind.IsNumber() || entry.kind.IsTemporal() || entry.traits&model.TraitTime != 0
		if !hasOrder {
			continue
		}

		var v model.Value
		counts.loadOrdered(entry, &v)
		approx := approximate(&v)
		switch {
		case v.Kind == model.KindFloat && !isFinite(approx):
			r.add(&v, 0, entry.count)
		case v.Kind.IsNumber():
			numbers.add(position, approx)
		case v.Kind.IsTemporal():
			times.add(position, approx)
		}
	}
	r.numbers.addAll(numbers, r.isSampled)
	r.times.addAll(times, r.isSampled)
}

// merge adds other. Both must be sampled.
func (r *valueRanges) merge(other *valueRanges) {
	r.nan += other.nan
	r.infinite += other.infinite
	r.numbers.merge(&other.numbers)
	r.times.merge(&other.times)
}

// rangeStats accumulates finite numbers, or times. The minimum, the maximum
// and the sum of all but floats are exact. The variance is kept in floats.
type rangeStats struct {
	count   int64
	minimum point
	maximum point

	// origin is the first value. The variance is computed from the distances
	// to it and their squares, which keeps its digits when the values are large and close together.
	origin         point
	sumOfDistances float64
	sumOfSquares   float64

	// The sum of the values has three parts. sumInUnit is for those with the kind and scale of the origin,
	// which is the fast and common case. sumOfOthers, which may be nil, is for other exact values.
	sumInUnit   int128
	sumOfFloats float64
	hasFloats   bool
	sumOfOthers *big.Rat

	// Exact ranks come from sorted. If the values are sampled, it is nil, and ranks come from the reservoir.
	sorted    *sortedCounts
	reservoir reservoir
}

// point is a value together with the float that is nearest to it, which is faster to compare.
type point struct {
	value  model.Value
	approx float64
}

// addAll sorts the values, and counts them. Unless they are sampled, they must be all that s gets.
func (s *rangeStats) addAll(values *sortedCounts, isSampled bool) {
	values.sort()
	for i, key := range values.keys {
		entry := values.entryOf(key)
		var v model.Value
		values.counts.loadOrdered(entry, &v)
		s.add(&v, entry.count, isSampled)
		if i == 0 {
			// Otherwise each value would be copied as the new maximum.
			last := values.value(len(values.keys) - 1)
			s.extendTo(&last, approximate(&last))
		}
	}
	if !isSampled {
		s.sorted = values
	}
}

// add counts a value n times.
func (s *rangeStats) add(v *model.Value, n int64, isSampled bool) {
	approx := approximate(v)
	if s.count == 0 {
		s.origin = point{value: v.Clone(), approx: approx}
		s.minimum = s.origin
		s.maximum = s.origin
	}
	s.count += n
	if approx <= s.minimum.approx || approx >= s.maximum.approx {
		s.extendTo(v, approx)
	}

	switch {
	case haveSameUnit(v, &s.origin.value):
		s.sumInUnit.addProduct(v.Int, n)
	case v.Kind == model.KindFloat || s.hasFloats:
		s.sumOfFloats += approx * float64(n)
		s.hasFloats = true
	default:
		product := v.Rat()
		product.Mul(product, big.NewRat(n, 1))
		s.addToOthers(product)
	}

	distance := s.distanceFromOrigin(v, approx)
	s.sumOfDistances += distance * float64(n)
	s.sumOfSquares += distance * distance * float64(n)

	if isSampled {
		s.reservoir.add(v, approx, n)
	}
}

// extendTo moves the minimum or the maximum, if v lies beyond it.
func (s *rangeStats) extendTo(v *model.Value, approx float64) {
	if model.Compare(*v, s.minimum.value) < 0 {
		s.minimum = point{value: v.Clone(), approx: approx}
	}
	if model.Compare(*v, s.maximum.value) > 0 {
		s.maximum = point{value: v.Clone(), approx: approx}
	}
}

// addToOthers adds to sumOfOthers, and takes ownership of its argument.
func (s *rangeStats) addToOthers(addend *big.Rat) {
	if s.sumOfOthers != nil {
		addend.Add(addend, s.sumOfOthers)
	}
	s.sumOfOthers = addend
}

// distanceFromOrigin returns v minus the origin. Where the two are large and
// close together, as ids are, it subtracts exactly, because floats would lose the difference.
func (s *rangeStats) distanceFromOrigin(v *model.Value, approx float64) float64 {
	origin := &s.origin.value
	distance := approx - s.origin.approx

	isFarEnough := math.Abs(distance) > 1e-6*math.Abs(approx)
	if isFarEnough || v.Kind == model.KindFloat || origin.Kind == model.KindFloat {
		return distance
	}
	if haveSameUnit(v, origin) {
		return model.Value{Kind: v.Kind, Scale: v.Scale, Int: v.Int - origin.Int}.Approx()
	}

	exact := v.Rat()
	distance, _ = exact.Sub(exact, origin.Rat()).Float64()
	return distance
}

// exactSum returns the sum of all values but those in sumOfFloats.
func (s *rangeStats) exactSum() *big.Rat {
	sum := new(big.Rat).SetInt(s.sumInUnit.bigInt())
	if sum.Sign() != 0 {
		unit := model.Value{Kind: s.origin.value.Kind, Scale: s.origin.value.Scale, Int: 1}
		sum.Mul(sum, unit.Rat())
	}
	if s.sumOfOthers != nil {
		sum.Add(sum, s.sumOfOthers)
	}
	return sum
}

// merge adds other. Both must be sampled.
func (s *rangeStats) merge(other *rangeStats) {
	if other.count == 0 {
		return
	}
	if s.count == 0 {
		s.origin = other.origin
		s.minimum = other.minimum
		s.maximum = other.maximum
	}
	s.count += other.count
	s.extendTo(&other.minimum.value, other.minimum.approx)
	s.extendTo(&other.maximum.value, other.maximum.approx)

	// Each of their distances d becomes d+shift, and its square d² + 2·shift·d + shift².
	n := float64(other.count)
	shift := s.distanceFromOrigin(&other.origin.value, other.origin.approx)
	s.sumOfSquares += other.sumOfSquares + 2*shift*other.sumOfDistances + n*shift*shift
	s.sumOfDistances += other.sumOfDistances + n*shift

	s.sumOfFloats += other.sumOfFloats
	s.hasFloats = s.hasFloats || other.hasFloats
	s.addToOthers(other.exactSum())
	s.reservoir.merge(&other.reservoir)
}

// haveSameUnit reports whether two values can be compared and added by their Int alone.
func haveSameUnit(a, b *model.Value) bool {
	return a.Kind == b.Kind && a.Scale == b.Scale && a.Kind != model.KindFloat && a.Bytes == nil && b.Bytes == nil
}

// approximate is [model.Value.Approx], without the copy and the division for the most common kinds.
func approximate(v *model.Value) float64 {
	switch {
	case v.Kind == model.KindFloat:
		return math.Float64frombits(uint64(v.Int))
	case v.Kind == model.KindInt && v.Bytes == nil:
		return float64(v.Int)
	default:
		return v.Approx()
	}
}

// int128 is a signed integer in two's complement.
type int128 struct {
	high uint64
	low  uint64
}

// addProduct adds value times count. The count must not be negative.
func (i *int128) addProduct(value, count int64) {
	// Mul64 is unsigned, so it takes a negative value as 2^64 more than it is.
	high, low := bits.Mul64(uint64(value), uint64(count))
	high -= uint64(value >> 63 & count)

	var carry uint64
	i.low, carry = bits.Add64(i.low, low, 0)
	i.high += high + carry
}

func (i *int128) bigInt() *big.Int {
	n := big.NewInt(int64(i.high))
	n.Lsh(n, 64)
	return n.Add(n, new(big.Int).SetUint64(i.low))
}
