package stats

import (
	"math"
	"math/big"
	"sort"

	"topiclens/model"
)

const (
	histogramBins = 10
	// shapeBins is the most bins that the finer histogram, which is drawn as a chart, can have.
	shapeBins = 48
	// extraDigits is how many more decimal places than the values an exact mean or boundary gets.
	extraDigits = 6
)

var quantilePercents = [...]int64{5, 25, 50, 75, 95, 99}

// distribution computes the statistics of the values, of which there must be at least one.
func (s *rangeStats) distribution() *model.Distribution {
	builder := distributionBuilder{rangeStats: s}
	if s.sorted != nil {
		builder.ranks = s.sorted.ranking()
	} else {
		builder.ranks = builder.sampledRanking()
	}
	return builder.build()
}

// ranking is values in ascending order, each of which stands for one or more occurrences.
type ranking struct {
	size  int
	value func(i int) model.Value
	// countBefore returns how many occurrences the first i values stand for.
	countBefore func(i int) int64
	isEstimated bool
}

// valueAtRank returns the value at an index of all occurrences, sorted.
func (r ranking) valueAtRank(rank int64) model.Value {
	i := sort.Search(r.size-1, func(i int) bool { return r.countBefore(i+1) > rank })
	return r.value(i).Clone()
}

// countUntil counts the occurrences before the first value for which isReached is true.
func (r ranking) countUntil(isReached func(v model.Value) bool) int64 {
	return r.countBefore(sort.Search(r.size, func(i int) bool { return isReached(r.value(i)) }))
}

// distributionBuilder turns the sums and ranks of a rangeStats into a [model.Distribution].
type distributionBuilder struct {
	*rangeStats
	ranks ranking
}

func (b *distributionBuilder) sampledRanking() ranking {
	sampled := &b.reservoir
	sortKeys(sampled.keys)
	occurrencesPerKey := float64(b.count) / float64(len(sampled.keys))
	wasRounded := sampled.unit.Kind == model.KindFloat && !b.hasFloats

	return ranking{
		size: len(sampled.keys),
		value: func(i int) model.Value {
			v := sampled.value(sampled.keys[i])
			if v.Kind == model.KindFloat && b.origin.value.Kind.IsTemporal() {
				return b.toValue(v.Rat())
			}
			return v
		},
		countBefore: func(i int) int64 { return int64(math.Round(float64(i) * occurrencesPerKey)) },
		isEstimated: sampled.level > 0 || wasRounded,
	}
}

func (b *distributionBuilder) build() *model.Distribution {
	d := &model.Distribution{
		Count:     b.count,
		Min:       b.minimum.value,
		Max:       b.maximum.value,
		Mean:      b.mean(),
		StdDev:    b.standardDeviation(),
		Median:    b.median(),
		Estimated: b.ranks.isEstimated,
	}
	for _, percent := range quantilePercents {
		d.Quantiles = append(d.Quantiles, model.Quantile{Rank: float64(percent) / 100, Value: b.percentile(percent)})
	}
	if model.Compare(d.Min, d.Max) < 0 {
		d.Histogram = b.histogram()
		d.Shape, d.LogShape = b.shape()
	}
	return d
}

func (b *distributionBuilder) percentile(percent int64) model.Value {
	return b.ranks.valueAtRank(b.count * percent / 100)
}

func (b *distributionBuilder) median() model.Value {
	lower := b.ranks.valueAtRank((b.count - 1) / 2)
	upper := b.ranks.valueAtRank(b.count / 2)
	if model.Compare(lower, upper) == 0 {
		return upper
	}

	middle := new(big.Rat).Add(lower.Rat(), upper.Rat())
	middle.Quo(middle, big.NewRat(2, 1))
	return b.toValue(middle)
}

// mean returns the mean, or null if the sum of the floats overflowed.
func (b *distributionBuilder) mean() model.Value {
	sum := b.exactSum()
	if b.hasFloats {
		if !isFinite(b.sumOfFloats) {
			return model.Null()
		}
		sum.Add(sum, new(big.Rat).SetFloat64(b.sumOfFloats))
	}
	return b.toValue(sum.Quo(sum, big.NewRat(b.count, 1)))
}

// standardDeviation returns the sample standard deviation, or null if the squares overflowed.
func (b *distributionBuilder) standardDeviation() model.Value {
	if b.count == 1 {
		return model.Float(0)
	}

	n := float64(b.count)
	squaresAroundMean := b.sumOfSquares - b.sumOfDistances*b.sumOfDistances/n
	if !isFinite(squaresAroundMean) {
		return model.Null()
	}
	return model.Float(math.Sqrt(max(0, squaresAroundMean) / (n - 1)))
}

// histogram returns bins of equal width from the minimum to the maximum. Only the last includes its upper edge.
func (b *distributionBuilder) histogram() []model.Bin {
	minimum := b.minimum.value.Rat()
	width := new(big.Rat).Sub(b.maximum.value.Rat(), minimum)

	bins := make([]model.Bin, 0, histogramBins)
	from := b.minimum.value
	var counted int64
	for i := int64(1); i < histogramBins; i++ {
		edge := big.NewRat(i, histogramBins)
		edge.Mul(edge, width)
		edge.Add(edge, minimum)
		to := b.toValue(edge)

		below := b.ranks.countUntil(func(v model.Value) bool { return model.Compare(v, to) >= 0 })
		count := max(0, below-counted)
		bins = append(bins, model.Bin{From: from, To: to, Count: count})

		counted += count
		from = to
	}
	return append(bins, model.Bin{From: from, To: b.maximum.value, Count: b.count - counted})
}

// shape returns the counts of the bins of a chart, and whether its axis is logarithmic.
func (b *distributionBuilder) shape() (counts []int64, isLogarithmic bool) {
	start := b.distanceFromOrigin(&b.minimum.value, b.minimum.approx)
	width := b.distanceFromOrigin(&b.maximum.value, b.maximum.approx) - start
	areIntegers := b.origin.value.Kind == model.KindInt && !b.hasFloats && b.sumOfOthers == nil

	// Positive numbers get a logarithmic axis if three quarters of them lie in the first eighth of the range.
	arePositive := b.origin.value.Kind.IsNumber() && b.minimum.approx > 0
	areFewIntegers := areIntegers && width < shapeBins
	if arePositive && !areFewIntegers && b.percentile(75).Approx()-b.minimum.approx < width/8 {
		logWidth := math.Log(b.maximum.approx / b.minimum.approx)
		return b.countInBins(shapeBins, func(v model.Value) float64 {
			return math.Log(approximate(&v)/b.minimum.approx) / logWidth
		}), true
	}

	// In a short range each bin covers equally many integers, or the bins that cover one more would stand out.
	bins := shapeBins
	if areIntegers && width < 20*shapeBins {
		integersPerBin := math.Ceil((width + 1) / shapeBins)
		bins = int(math.Ceil((width + 1) / integersPerBin))
		start -= 0.5
		width = integersPerBin * float64(bins)
	}
	return b.countInBins(bins, func(v model.Value) float64 {
		return (b.distanceFromOrigin(&v, approximate(&v)) - start) / width
	}), false
}

// countInBins counts the values in equal parts of an axis. position maps a value to the axis, from 0 to 1.
func (b *distributionBuilder) countInBins(bins int, position func(v model.Value) float64) []int64 {
	counts := make([]int64, bins)
	var counted int64
	for i := range bins - 1 {
		edge := float64(i+1) / float64(bins)
		below := b.ranks.countUntil(func(v model.Value) bool { return position(v) >= edge })
		counts[i] = max(0, below-counted)
		counted += counts[i]
	}
	counts[bins-1] = b.count - counted
	return counts
}

// toValue turns a computed result, such as a mean, into a value like those of the field.
func (b *distributionBuilder) toValue(result *big.Rat) model.Value {
	switch {
	case b.hasFloats:
		nearest, _ := result.Float64()
		return model.Float(nearest)
	case b.origin.value.Kind.IsTemporal():
		return b.toTime(result)
	default:
		return b.toNumber(result)
	}
}

// toTime returns a time that is as precise as the minimum and the maximum, or null if it does not fit.
func (b *distributionBuilder) toTime(seconds *big.Rat) model.Value {
	scale := max(timeScale(b.minimum.value), timeScale(b.maximum.value))
	ticks := roundToScale(seconds, scale)
	if !ticks.IsInt64() {
		return model.Null()
	}

	kind := b.origin.value.Kind
	if kind == model.KindDate {
		kind = model.KindTimestamp // A mean of dates can fall within a day.
	}
	return model.Value{Kind: kind, Scale: scale, Int: ticks.Int64()}
}

// toNumber returns a decimal if it is short or if a float would lose digits, and otherwise a float.
func (b *distributionBuilder) toNumber(result *big.Rat) model.Value {
	valueScale := max(b.minimum.value.Scale, b.maximum.value.Scale)

	digits, isExact := result.FloatPrec()
	if isExact && digits <= int(valueScale)+extraDigits {
		return toDecimal(result, max(valueScale, int16(digits)))
	}

	// A float has about 16 digits, so below this it has room for the extra ones.
	const maxUnscaledForFloat = 1e10
	nearest, _ := result.Float64()
	if math.Abs(nearest)*math.Pow10(int(valueScale)) < maxUnscaledForFloat {
		return model.Float(nearest)
	}
	return toDecimal(result, valueScale+extraDigits)
}

func toDecimal(r *big.Rat, scale int16) model.Value {
	return model.BigNumber(model.KindDecimal, roundToScale(r, scale), scale)
}

// timeScale returns 3 for milliseconds, or 6 or 9 if the time has digits that need a finer unit.
func timeScale(v model.Value) int16 {
	scale := int16(3)
	for scale < v.Scale && v.Int%model.Pow10(v.Scale-scale) != 0 {
		scale += 3
	}
	return scale
}

// roundToScale returns r times 10^scale, rounded half up: (2·numerator·10^scale + denominator) / (2·denominator).
func roundToScale(r *big.Rat, scale int16) *big.Int {
	dividend := new(big.Int).Lsh(r.Num(), 1)
	dividend.Mul(dividend, model.BigPow10(scale))
	dividend.Add(dividend, r.Denom())
	divisor := new(big.Int).Lsh(r.Denom(), 1)
	return dividend.Div(dividend, divisor)
}

func isFinite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }
