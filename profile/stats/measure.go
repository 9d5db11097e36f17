package stats

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"slices"

	"topiclens/model"
)

// ordered measures the numbers and the times of one field.
type ordered struct {
	numbers, times measure
	nan, infinite  int64
	// sampled is set when the values are too many to keep, so ranks come from a reservoir.
	sampled bool
}

// add takes any value, and ignores those without an order.
func (o *ordered) add(v *model.Value, traits model.Traits, n int64) {
	switch f := math.Float64frombits(uint64(v.Int)); {
	case v.Kind == model.KindFloat && math.IsNaN(f):
		o.nan += n
	case v.Kind == model.KindFloat && math.IsInf(f, 0):
		o.infinite += n
	case v.Kind.IsNumber():
		o.numbers.add(v, n, o.sampled)
	case v.Kind.IsTemporal():
		o.times.add(v, n, o.sampled)
	case traits&model.TraitTime != 0:
		if at, ok := model.ParseTime(v.Bytes); ok {
			o.times.add(&at, n, o.sampled)
		}
	}
}

// addTally adds a tally's values in order of size, so that sums of floats do
// not depend on the order in which they came.
func (o *ordered) addTally(t *tally) {
	type ranked struct {
		size  float64
		entry *entry
	}
	var sorted []ranked
	value := func(e *entry) model.Value {
		v := t.value(e)
		if v.Kind.IsText() {
			v, _ = model.ParseTime(v.Bytes)
		}
		return v
	}
	for i := range t.entries {
		if e := &t.entries[i]; e.kind.IsNumber() || e.kind.IsTemporal() || e.traits&model.TraitTime != 0 {
			sorted = append(slices.Grow(sorted, len(t.entries)-i), ranked{value(e).Approx(), e})
		}
	}
	slices.SortFunc(sorted, func(a, b ranked) int {
		if math.Abs(a.size-b.size) > 1e-14*math.Abs(a.size) || a.entry.kind == model.KindFloat && b.entry.kind == model.KindFloat {
			return cmp.Compare(a.size, b.size)
		}
		return model.Compare(value(a.entry), value(b.entry))
	})
	for _, r := range sorted {
		v := value(r.entry)
		o.add(&v, 0, r.entry.count)
	}
}

func (o *ordered) merge(other *ordered) {
	o.nan, o.infinite = o.nan+other.nan, o.infinite+other.infinite
	o.numbers.merge(&other.numbers)
	o.times.merge(&other.times)
}

// measure keeps the extremes and the sum exactly, and the spread as floats.
type measure struct {
	count           int64
	least, most     model.Value
	leastAt, mostAt float64
	// origin is the first value. Deviations are summed from it, which keeps their
	// digits when values are large and close, and its kind and scale are the unit of sum.
	origin            model.Value
	originAt          float64
	moved, movedTwice float64

	// The total is sum, in 128 bits, plus floats, plus others: exact values in another unit.
	sumHigh, sumLow uint64
	floats          float64
	hasFloats       bool
	others          *big.Rat

	// Ranks come from all, sorted and with running counts, or else from the reservoir.
	all       []model.Value
	running   []int64
	reservoir reservoir
}

// sameUnit reports whether a and b can be compared and added by their Int alone.
func sameUnit(a, b *model.Value) bool {
	return a.Kind == b.Kind && a.Scale == b.Scale && a.Kind != model.KindFloat && a.Bytes == nil && b.Bytes == nil
}

// approx is [model.Value.Approx] without the copy and the division, for the commonest kinds.
func approx(v *model.Value) float64 {
	switch {
	case v.Kind == model.KindFloat:
		return math.Float64frombits(uint64(v.Int))
	case v.Kind == model.KindInt && v.Bytes == nil:
		return float64(v.Int)
	default:
		return v.Approx()
	}
}

func (m *measure) add(v *model.Value, n int64, sampled bool) {
	at := approx(v)
	if m.count == 0 {
		m.origin, m.originAt = v.Clone(), at
		m.least, m.most, m.leastAt, m.mostAt = m.origin, m.origin, at, at
	}
	m.count += n
	if at <= m.leastAt || at >= m.mostAt {
		m.stretch(v, at)
	}
	switch {
	case sameUnit(v, &m.origin):
		high, low := bits.Mul64(uint64(v.Int), uint64(n))
		m.addToSum(high-uint64(v.Int>>63&n), low)
	case v.Kind == model.KindFloat || m.hasFloats:
		m.floats, m.hasFloats = m.floats+at*float64(n), true
	default:
		exact := v.Rat()
		m.addToOthers(exact.Mul(exact, big.NewRat(n, 1)))
	}
	moved := m.distance(v, at)
	m.moved += moved * float64(n)
	m.movedTwice += moved * moved * float64(n)
	if sampled {
		m.reservoir.add(v, at, n)
	} else {
		m.all, m.running = append(m.all, *v), append(m.running, m.count)
	}
}

func (m *measure) stretch(v *model.Value, at float64) {
	if model.Compare(*v, m.least) < 0 {
		m.least, m.leastAt = v.Clone(), at
	}
	if model.Compare(*v, m.most) > 0 {
		m.most, m.mostAt = v.Clone(), at
	}
}

func (m *measure) addToSum(high, low uint64) {
	var carry uint64
	m.sumLow, carry = bits.Add64(m.sumLow, low, 0)
	m.sumHigh += high + carry
}

func (m *measure) addToOthers(r *big.Rat) {
	if m.others != nil {
		r.Add(r, m.others)
	}
	m.others = r
}

// distance is v minus the origin. Floats would lose it where the two are large and close.
func (m *measure) distance(v *model.Value, at float64) float64 {
	rough := at - m.originAt
	switch {
	case math.Abs(rough) > 1e-6*math.Abs(at), v.Kind == model.KindFloat, m.origin.Kind == model.KindFloat:
		return rough
	case sameUnit(v, &m.origin):
		return model.Value{Kind: v.Kind, Scale: v.Scale, Int: v.Int - m.origin.Int}.Approx()
	default:
		exact := v.Rat()
		rough, _ = exact.Sub(exact, m.origin.Rat()).Float64()
		return rough
	}
}

// exactSum is the total of everything but the floats.
func (m *measure) exactSum() *big.Rat {
	sum := big.NewInt(int64(m.sumHigh))
	sum.Lsh(sum, 64).Add(sum, new(big.Int).SetUint64(m.sumLow))
	total := new(big.Rat).SetInt(sum)
	if sum.Sign() != 0 {
		total.Mul(total, model.Value{Kind: m.origin.Kind, Scale: m.origin.Scale, Int: 1}.Rat())
	}
	if m.others != nil {
		total.Add(total, m.others)
	}
	return total
}

// merge adds another sampled measure.
func (m *measure) merge(other *measure) {
	if other.count == 0 {
		return
	}
	if m.count == 0 {
		m.origin, m.originAt = other.origin, other.originAt
		m.least, m.most, m.leastAt, m.mostAt = other.least, other.most, other.leastAt, other.mostAt
	}
	m.stretch(&other.least, other.leastAt)
	m.stretch(&other.most, other.mostAt)
	n, apart := float64(other.count), m.distance(&other.origin, other.originAt)
	m.movedTwice += other.movedTwice + 2*apart*other.moved + n*apart*apart
	m.moved += other.moved + n*apart
	m.count += other.count
	m.floats, m.hasFloats = m.floats+other.floats, m.hasFloats || other.hasFloats
	m.addToOthers(other.exactSum())
	m.reservoir.merge(&other.reservoir)
}
