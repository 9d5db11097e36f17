package stats

import (
	"math"
	"slices"

	"topiclens/model"
)

// reservoirSize gives ranks a standard error under 0.23%, so 1% is over four of them.
const reservoirSize = 1 << 15

// reservoir stands for any number of values with at most reservoirSize. It keeps
// one value, at random, of each run of 2^level; when full it sorts them, drops
// every other one and goes up a level. Unlike a sketch with relative error, it
// serves timestamps and ids as well as it does prices.
type reservoir struct {
	// keys sort as their values do.
	keys  []uint64
	level uint
	// unit is the kind and scale of the keys: those of the first value, until a
	// different one turns them all into floats.
	unit model.Value
	// skip values pass before the next is kept, and rest more before its run ends.
	skip, rest int64
	random     uint64
}

const signBit = 1 << 63

func (r *reservoir) add(v *model.Value, at float64, n int64) {
	for n > r.skip {
		n -= r.skip + 1
		if r.keys = append(r.keys, r.key(v, at)); len(r.keys) >= reservoirSize {
			r.halve()
		}
		run := int64(1) << r.level
		chosen := int64(r.draw()) & (run - 1)
		r.skip, r.rest = r.rest+chosen, run-1-chosen
	}
	r.skip -= n
}

func (r *reservoir) draw() uint64 {
	r.random += golden
	return mix(r.random)
}

func (r *reservoir) key(v *model.Value, at float64) uint64 {
	if r.unit.Kind == model.KindNull {
		r.unit, r.random = model.Value{Kind: v.Kind, Scale: v.Scale, Single: v.Single}, uint64(v.Int)
	}
	if sameUnit(v, &r.unit) {
		return uint64(v.Int) ^ signBit
	}
	r.toFloats()
	r.unit.Single = r.unit.Single && v.Single
	return floatKey(at)
}

func floatKey(f float64) uint64 {
	bits := math.Float64bits(f)
	return bits ^ (uint64(int64(bits)>>63) | signBit)
}

func (r *reservoir) value(key uint64) model.Value {
	v := r.unit
	if v.Int = int64(key ^ signBit); v.Kind == model.KindFloat && v.Int < 0 {
		v.Int = int64(^key)
	}
	return v
}

func (r *reservoir) toFloats() {
	if r.unit.Kind == model.KindFloat {
		return
	}
	for i, key := range r.keys {
		r.keys[i] = floatKey(r.value(key).Approx())
	}
	r.unit = model.Value{Kind: model.KindFloat}
}

func (r *reservoir) halve() {
	sortKeys(r.keys)
	kept := r.keys[:0]
	for i := int(r.draw() & 1); i < len(r.keys); i += 2 {
		kept = append(kept, r.keys[i])
	}
	r.keys = kept
	r.level++
}

func (r *reservoir) merge(other *reservoir) {
	theirs := *other
	theirs.keys = slices.Clone(other.keys)
	if r.unit.Kind == model.KindNull {
		*r = theirs
		return
	}
	if !sameUnit(&r.unit, &theirs.unit) {
		r.toFloats()
		theirs.toFloats()
		r.unit.Single = r.unit.Single && theirs.unit.Single
	}
	for r.level < theirs.level {
		r.halve()
	}
	for theirs.level < r.level {
		theirs.halve()
	}
	for r.keys = append(r.keys, theirs.keys...); len(r.keys) >= reservoirSize; {
		r.halve()
	}
}

// sortKeys is a radix sort. On a full reservoir it is some five times faster
// than slices.Sort, which took a sixth of a large profile's time.
func sortKeys(keys []uint64) {
	if len(keys) == 0 {
		return
	}
	var counts [8][256]int32
	for _, key := range keys {
		for digit := range counts {
			counts[digit][byte(key>>(8*digit))]++
		}
	}
	from, to := keys, make([]uint64, len(keys))
	for digit := range counts {
		next := &counts[digit]
		if int(next[byte(from[0]>>(8*digit))]) == len(keys) {
			continue
		}
		var start int32
		for b, count := range next {
			next[b], start = start, start+count
		}
		for _, key := range from {
			b := byte(key >> (8 * digit))
			to[next[b]] = key
			next[b]++
		}
		from, to = to, from
	}
	copy(keys, from)
}
