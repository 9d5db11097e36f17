package stats

import (
	"math"
	"math/big"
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
	// base is what the keys count from, if the first value was wider than 64 bits.
	base *big.Int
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
		r.unit, r.random = model.Value{Kind: v.Kind, Scale: v.Scale, Single: v.Single}, math.Float64bits(at)
		if v.Bytes != nil {
			r.base = v.Unscaled()
		}
	}
	if r.base == nil && sameUnit(v, &r.unit) {
		return uint64(v.Int) ^ signBit
	}
	if r.base != nil && v.Kind == r.unit.Kind && v.Scale == r.unit.Scale {
		if offset := v.Unscaled(); offset.Sub(offset, r.base).IsInt64() {
			return uint64(offset.Int64()) ^ signBit
		}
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
	if r.base != nil {
		return model.BigNumber(v.Kind, new(big.Int).Add(r.base, big.NewInt(v.Int)), v.Scale)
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
	r.unit, r.base = model.Value{Kind: model.KindFloat}, nil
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
	for r.level < theirs.level {
		r.halve()
	}
	for theirs.level < r.level {
		theirs.halve()
	}
	for _, key := range theirs.keys {
		v := theirs.value(key)
		r.keys = append(r.keys, r.key(&v, approx(&v)))
	}
	for len(r.keys) >= reservoirSize {
		r.halve()
	}
}

// sortKeys is a radix sort. BenchmarkSortKeys sets it against slices.Sort.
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
