package stats

import (
	"math"
	"math/big"
	"slices"

	"topiclens/model"
)

// reservoirSize gives ranks a standard error under 0.23%, so an error of 1% is more than four of those.
const reservoirSize = 1 << 15

const signBit = 1 << 63

// reservoir is a sample of at most reservoirSize numbers or times, from which ranks are estimated.
//
// It keeps one value, chosen at random, out of each run of 2^level. When it is full it sorts its values,
// drops every second one and goes up a level. Unlike a sketch with a relative
// error, this works as well for timestamps and ids as it does for prices.
type reservoir struct {
	// keys holds the values, encoded so that they sort as unsigned integers.
	keys  []uint64
	level uint
	// unit has the kind and the scale of the keys. They are those of the
	// first value, until a value in another unit turns all keys into floats.
	unit model.Value
	// base is the first value, if that was wider than 64 bits. The keys are then offsets from it.
	base *big.Int
	// toSkip is how many values pass before the next one is kept, and restOfRun how many follow that one in its run.
	toSkip      int64
	restOfRun   int64
	randomState uint64
}

// add offers a value n times. approx is the float that is nearest to it.
func (r *reservoir) add(v *model.Value, approx float64, n int64) {
	for n > r.toSkip {
		n -= r.toSkip + 1
		r.keys = append(r.keys, r.encode(v, approx))
		if len(r.keys) >= reservoirSize {
			r.halve()
		}

		runLength := int64(1) << r.level
		chosen := int64(r.random()) & (runLength - 1)
		r.toSkip = r.restOfRun + chosen
		r.restOfRun = runLength - 1 - chosen
	}
	r.toSkip -= n
}

// random returns the next number of a SplitMix64 generator, which the first value seeds.
func (r *reservoir) random() uint64 {
	r.randomState += goldenRatio
	return mix(r.randomState)
}

// encode returns the key of a value. If the value does not fit the unit, it first turns all keys into floats.
func (r *reservoir) encode(v *model.Value, approx float64) uint64 {
	if r.unit.Kind == model.KindNull {
		r.unit = model.Value{Kind: v.Kind, Scale: v.Scale, Single: v.Single}
		r.randomState = math.Float64bits(approx)
		if v.Bytes != nil {
			r.base = v.Unscaled()
		}
	}

	if r.base == nil && haveSameUnit(v, &r.unit) {
		return intKey(v.Int)
	}
	if r.base != nil && v.Kind == r.unit.Kind && v.Scale == r.unit.Scale {
		offset := v.Unscaled()
		offset.Sub(offset, r.base)
		if offset.IsInt64() {
			return intKey(offset.Int64())
		}
	}

	r.convertToFloats()
	r.unit.Single = r.unit.Single && v.Single
	return floatKey(approx)
}

func intKey(n int64) uint64 { return uint64(n) ^ signBit }

// floatKey flips the sign bit of a positive float, and all bits of a negative one.
func floatKey(f float64) uint64 {
	bits := math.Float64bits(f)
	onesIfNegative := uint64(int64(bits) >> 63)
	return bits ^ (onesIfNegative | signBit)
}

// value is the inverse of encode.
func (r *reservoir) value(key uint64) model.Value {
	v := r.unit
	v.Int = int64(key ^ signBit)
	if v.Kind == model.KindFloat && v.Int < 0 {
		v.Int = int64(^key)
	}
	if r.base != nil {
		return model.BigNumber(v.Kind, new(big.Int).Add(r.base, big.NewInt(v.Int)), v.Scale)
	}
	return v
}

func (r *reservoir) convertToFloats() {
	if r.unit.Kind == model.KindFloat {
		return
	}
	for i, key := range r.keys {
		r.keys[i] = floatKey(r.value(key).Approx())
	}
	r.unit = model.Value{Kind: model.KindFloat}
	r.base = nil
}

// halve keeps either the even or the odd keys in sorted order, and goes up a level.
func (r *reservoir) halve() {
	sortKeys(r.keys)
	first := int(r.random() & 1)
	kept := r.keys[:0]
	for i := first; i < len(r.keys); i += 2 {
		kept = append(kept, r.keys[i])
	}
	r.keys = kept
	r.level++
}

// merge adds the values of other, and leaves it unchanged.
func (r *reservoir) merge(other *reservoir) {
	theirs := *other
	theirs.keys = slices.Clone(other.keys)
	if r.unit.Kind == model.KindNull {
		*r = theirs
		return
	}

	// A key must stand for equally many values on both sides.
	for r.level < theirs.level {
		r.halve()
	}
	for theirs.level < r.level {
		theirs.halve()
	}

	for _, key := range theirs.keys {
		v := theirs.value(key)
		r.keys = append(r.keys, r.encode(&v, approximate(&v)))
	}
	for len(r.keys) >= reservoirSize {
		r.halve()
	}
}

// sortKeys is a radix sort, one byte at a time. BenchmarkSortKeys compares it with slices.Sort.
func sortKeys(keys []uint64) {
	const minKeysForRadix = 256
	if len(keys) < minKeysForRadix {
		slices.Sort(keys)
		return
	}

	var counts [8][256]int32
	for _, key := range keys {
		for digit := range counts {
			counts[digit][byte(key>>(8*digit))]++
		}
	}

	from := keys
	to := make([]uint64, len(keys))
	for digit := range counts {
		shift := 8 * digit
		buckets := &counts[digit]
		if int(buckets[byte(from[0]>>shift)]) == len(keys) {
			continue // All keys have the same byte here.
		}

		// Turn the size of each bucket into the position of its next key.
		var start int32
		for bucket, size := range buckets {
			buckets[bucket] = start
			start += size
		}
		for _, key := range from {
			bucket := byte(key >> shift)
			to[buckets[bucket]] = key
			buckets[bucket]++
		}
		from, to = to, from
	}
	copy(keys, from)
}
