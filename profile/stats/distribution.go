package stats

import (
	"math"
	"math/big"
	"sort"

	"topiclens/model"
)

const (
	histogramBins = 10
	shapeBins     = 48
	// extraDigits is how much finer than its values an exact mean or boundary is given.
	extraDigits = 6
)

var quantileRanks = [...]float64{0.05, 0.25, 0.5, 0.75, 0.95, 0.99}

// ranking is a measure's values in order, each with a weight.
type ranking struct {
	size  int
	value func(i int) model.Value
	// before is the total weight of the first i values.
	before func(i int) int64
}

func (m *measure) ranking() ranking {
	if m.all != nil {
		return ranking{len(m.all), func(i int) model.Value { return m.all[i] }, func(i int) int64 {
			if i == 0 {
				return 0
			}
			return m.running[i-1]
		}}
	}
	r := &m.reservoir
	sortKeys(r.keys)
	value := func(i int) model.Value {
		v := r.value(r.keys[i])
		if v.Kind == model.KindFloat && m.origin.Kind.IsTemporal() {
			return m.express(v.Rat())
		}
		return v
	}
	share := float64(m.count) / float64(len(r.keys))
	return ranking{len(r.keys), value, func(i int) int64 { return int64(math.Round(float64(i) * share)) }}
}

// at is the value at a position of all the values sorted, repeats included.
func (r ranking) at(position int64) model.Value {
	return r.value(sort.Search(r.size-1, func(i int) bool { return r.before(i+1) > position }))
}

// below counts the values less than limit.
func (r ranking) below(limit model.Value) int64 {
	return r.before(sort.Search(r.size, func(i int) bool { return model.Compare(r.value(i), limit) >= 0 }))
}

func (m *measure) distribution() *model.Distribution {
	ranks := m.ranking()
	d := &model.Distribution{
		Count: m.count, Min: m.least, Max: m.most, Mean: m.mean(), StdDev: m.deviation(),
		Estimated: m.all == nil && (m.reservoir.level > 0 || m.reservoir.unit.Kind == model.KindFloat && !m.hasFloats),
	}
	d.Median = ranks.at(m.count / 2).Clone()
	if lower := ranks.at((m.count - 1) / 2); model.Compare(lower, d.Median) != 0 {
		middle := lower.Rat()
		d.Median = m.express(middle.Add(middle, d.Median.Rat()).Mul(middle, big.NewRat(1, 2)))
	}
	for _, rank := range quantileRanks {
		position := m.count * int64(math.Round(rank*100)) / 100
		d.Quantiles = append(d.Quantiles, model.Quantile{Rank: rank, Value: ranks.at(position).Clone()})
	}
	if model.Compare(m.least, m.most) < 0 {
		d.Histogram = m.histogram(ranks)
		d.Shape, d.LogShape = m.shape(ranks, d)
	}
	return d
}

func (m *measure) mean() model.Value {
	total := m.exactSum()
	if m.hasFloats {
		if math.IsInf(m.floats, 0) || math.IsNaN(m.floats) {
			return model.Null()
		}
		total.Add(total, new(big.Rat).SetFloat64(m.floats))
	}
	return m.express(total.Quo(total, big.NewRat(m.count, 1)))
}

func (m *measure) deviation() model.Value {
	if m.count == 1 {
		return model.Float(0)
	}
	n := float64(m.count)
	squares := m.movedTwice - m.moved*m.moved/n
	if math.IsNaN(squares) || math.IsInf(squares, 0) {
		return model.Null()
	}
	return model.Float(math.Sqrt(max(0, squares) / (n - 1)))
}

// express turns a computed magnitude into a value of the measure's sort. For
// integers and decimals it stays a decimal wherever a float would lose digits.
func (m *measure) express(r *big.Rat) model.Value {
	nearest, _ := r.Float64()
	if m.hasFloats {
		return model.Float(nearest)
	}
	if kind := m.origin.Kind; kind.IsTemporal() {
		scale := max(tickScale(m.least), tickScale(m.most))
		ticks := round(r, scale)
		if kind == model.KindDate {
			kind = model.KindTimestamp
		}
		if !ticks.IsInt64() {
			return model.Null()
		}
		return model.Value{Kind: kind, Scale: scale, Int: ticks.Int64()}
	}
	least := max(m.least.Scale, m.most.Scale)
	digits, exact := r.FloatPrec()
	switch {
	case exact && digits <= int(least)+extraDigits:
		scale := max(least, int16(digits))
		return model.BigNumber(model.KindDecimal, round(r, scale), scale)
	case math.Abs(nearest)*math.Pow10(int(least)) < 1e10:
		return model.Float(nearest)
	default:
		return model.BigNumber(model.KindDecimal, round(r, least+extraDigits), least+extraDigits)
	}
}

// tickScale is that of milliseconds, or of the finer unit that a time makes use of.
func tickScale(v model.Value) int16 {
	scale := int16(3)
	for scale < v.Scale && v.Int%model.Pow10(v.Scale-scale) != 0 {
		scale += 3
	}
	return scale
}

// round is r times 10^scale, to the nearest integer.
func round(r *big.Rat, scale int16) *big.Int {
	twice := new(big.Int).Lsh(r.Num(), 1)
	twice.Mul(twice, model.BigPow10(scale)).Add(twice, r.Denom())
	return twice.Div(twice, new(big.Int).Lsh(r.Denom(), 1))
}

func (m *measure) histogram(ranks ranking) []model.Bin {
	least, width := m.least.Rat(), m.most.Rat()
	width.Sub(width, least)
	bins := make([]model.Bin, histogramBins)
	from, counted := m.least, int64(0)
	for i := range bins {
		to, upTo := m.most, m.count
		if i < histogramBins-1 {
			edge := big.NewRat(int64(i+1), histogramBins)
			to = m.express(edge.Mul(edge, width).Add(edge, least))
			upTo = max(counted, ranks.below(to))
		}
		bins[i] = model.Bin{From: from, To: to, Count: upTo - counted}
		from, counted = to, upTo
	}
	return bins
}

// shape bins the values for drawing. Positive values that crowd the low end get a logarithmic axis.
// Integers with a short range get equally many to a bin, or those bins that held one more would stand out.
func (m *measure) shape(ranks ranking, d *model.Distribution) (shape []int64, log bool) {
	start := m.distance(&m.least, m.leastAt)
	width := m.distance(&m.most, m.mostAt) - start
	bins := shapeBins
	integers := !m.hasFloats && m.others == nil && m.origin.Kind == model.KindInt
	log = m.origin.Kind.IsNumber() && m.leastAt > 0 && d.At(0.75).Approx()-m.leastAt < width/8 && (!integers || width >= shapeBins)
	if integers && !log && width < 20*shapeBins {
		each := math.Ceil((width + 1) / shapeBins)
		bins = int(math.Ceil((width + 1) / each))
		start, width = start-0.5, each*float64(bins)
	}
	position := func(i int) float64 {
		v := ranks.value(i)
		if log {
			return math.Log(v.Approx()/m.leastAt) / math.Log(m.mostAt/m.leastAt)
		}
		return (m.distance(&v, v.Approx()) - start) / width
	}
	shape = make([]int64, bins)
	var counted int64
	for i := range shape {
		upTo := m.count
		if edge := float64(i+1) / float64(bins); i < bins-1 {
			upTo = max(counted, ranks.before(sort.Search(ranks.size, func(j int) bool { return position(j) >= edge })))
		}
		shape[i], counted = upTo-counted, upTo
	}
	return shape, log
}
