package stats

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"sort"
	"strconv"
	"testing"

	"topiclens/model"
)

// stream is a field with more than ExactLimit distinct values.
type stream struct {
	name string
	size int
	// draw returns the integer behind the nth value.
	draw func(random *rand.Rand, n int64) int64
	// toValue is linear, except for text, so that the tests can compute what they expect from the integers.
	toValue func(int64) model.Value
}

var streams = []stream{
	{
		name:    "just past the limit",
		size:    10_500,
		draw:    func(_ *rand.Rand, n int64) int64 { return n },
		toValue: model.Int,
	},
	{
		name:    "rising ids beyond a float",
		size:    40_000,
		draw:    func(_ *rand.Rand, n int64) int64 { return 1<<62 + n },
		toValue: model.Int,
	},
	{
		name:    "a day of falling timestamps",
		size:    40_000,
		draw:    func(_ *rand.Rand, n int64) int64 { return 1_770_000_000_000 - 1234*n },
		toValue: func(millis int64) model.Value { return timestamp(millis, 3) },
	},
	{
		name:    "a cycle as long as a run of the reservoir",
		size:    100_000,
		draw:    func(random *rand.Rand, n int64) int64 { return n%4*1e6 + random.Int64N(1e6) },
		toValue: model.Int,
	},
	{
		name:    "floats of both signs with a long tail",
		size:    45_000,
		draw:    func(random *rand.Rand, _ int64) int64 { return int64(math.Exp(10+2*random.NormFloat64())) - 9000 },
		toValue: func(eighths int64) model.Value { return model.Float(float64(eighths) / 8) },
	},
	{
		name: "integers among floats",
		size: 50_000,
		draw: func(random *rand.Rand, _ int64) int64 { return random.Int64N(40_000) },
		toValue: func(halves int64) model.Value {
			if halves%2 == 0 {
				return model.Int(halves / 2)
			}
			return model.Float(float64(halves) / 2)
		},
	},
	{
		name:    "unsigned ids beyond 63 bits",
		size:    12_000,
		draw:    func(_ *rand.Rand, n int64) int64 { return n },
		toValue: func(n int64) model.Value { return model.Uint(1<<63 + uint64(n)) },
	},
	{
		name: "a frequent value that comes late",
		size: 60_000,
		draw: func(random *rand.Rand, n int64) int64 {
			if n > 50_000 && n%5 == 0 {
				return 7
			}
			return random.Int64N(1e9)
		},
		toValue: model.Int,
	},
	{
		name:    "text with a few frequent values",
		size:    80_000,
		draw:    func(random *rand.Rand, _ int64) int64 { return int64(math.Exp(14 * random.Float64())) },
		toValue: func(n int64) model.Value { return model.String(strconv.AppendInt([]byte("item "), n, 10)) },
	},
}

// drawnStream is the values of a stream, and the integers behind them in ascending order.
type drawnStream struct {
	stream
	values []model.Value
	sorted []int64
}

func drawStream(s stream, seed int) drawnStream {
	random := newRandom(seed)
	drawn := drawnStream{stream: s}
	for n := range int64(s.size) {
		integer := s.draw(random, n)
		drawn.values = append(drawn.values, s.toValue(integer))
		drawn.sorted = append(drawn.sorted, integer)
	}
	slices.Sort(drawn.sorted)
	return drawn
}

// shareBelow returns the share of the values that are less than v.
func (d drawnStream) shareBelow(v model.Value) float64 {
	count := sort.Search(d.size, func(i int) bool { return model.Compare(d.toValue(d.sorted[i]), v) >= 0 })
	return float64(count) / float64(d.size)
}

// shareUpTo returns the share of the values that are less than or equal to v.
func (d drawnStream) shareUpTo(v model.Value) float64 {
	count := sort.Search(d.size, func(i int) bool { return model.Compare(d.toValue(d.sorted[i]), v) > 0 })
	return float64(count) / float64(d.size)
}

func TestManyValuesStayWithinTheirBounds(t *testing.T) {
	for seed, s := range streams {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			drawn := drawStream(s, seed)

			for _, workers := range []int{1, 5} {
				got := profileValues(workers, drawn.values)

				expectEstimatedCounts(t, got, drawn)
				if !drawn.values[0].Kind.IsText() {
					expectEstimatedRanks(t, got.Range, drawn)
					expectExactMoments(t, got.Range, drawn)
				}
			}
		})
	}
}

func expectEstimatedCounts(t *testing.T, got *model.Values, drawn drawnStream) {
	t.Helper()
	counts := map[string]int64{}
	for _, v := range drawn.values {
		counts[v.String()]++
	}

	expectEqual(t, "count", got.Count, int64(drawn.size))
	expectEqual(t, "estimated", got.Estimated, true)
	if math.Abs(float64(got.Distinct)/float64(len(counts))-1) > 0.02 {
		t.Errorf("%d distinct values are estimated as %d", len(counts), got.Distinct)
	}

	// A count is never too high, and is too low by at most 0.5% of all values.
	maxError := int64(drawn.size / 200)
	isReported := map[string]bool{}
	for _, top := range got.Top {
		isReported[top.String()] = true
		if want := counts[top.String()]; top.Count > want || top.Count < want-maxError {
			t.Errorf("%s is counted %d times, and occurs %d times", top, top.Count, want)
		}
	}

	for value, count := range counts {
		isFrequent := count > 2*maxError
		isOutranked := len(got.Top) == topCount && got.Top[topCount-1].Count >= count-maxError
		if isFrequent && !isOutranked && !isReported[value] {
			t.Errorf("%s occurs %d times, and is not among %v", value, count, got.Top)
		}
	}
}

func expectEstimatedRanks(t *testing.T, got *model.Distribution, drawn drawnStream) {
	t.Helper()
	const maxRankError = 0.01

	for _, quantile := range append(got.Quantiles, model.Quantile{Rank: 0.5, Value: got.Median}) {
		lowest := drawn.shareBelow(quantile.Value)
		highest := drawn.shareUpTo(quantile.Value)
		rankError := max(0, lowest-quantile.Rank, quantile.Rank-highest)
		if rankError > maxRankError {
			t.Errorf("quantile %v is %s, whose rank is %.3f to %.3f", quantile.Rank, quantile.Value, lowest, highest)
		} else if rankError > 0 && !got.Estimated {
			t.Errorf("quantile %v is %s, and is not marked as an estimate", quantile.Rank, quantile.Value)
		}
	}

	var counted int64
	for _, bin := range got.Histogram[:histogramBins-1] {
		counted += bin.Count
		share := float64(counted) / float64(drawn.size)
		if want := drawn.shareBelow(bin.To); math.Abs(share-want) > maxRankError {
			t.Errorf("the share of values below %s is %.3f, want %.3f", bin.To, share, want)
		}
	}
}

// expectExactMoments checks the minimum, the maximum, the mean and the standard deviation, which are never estimates.
func expectExactMoments(t *testing.T, got *model.Distribution, drawn drawnStream) {
	t.Helper()
	lowest := drawn.sorted[0]
	highest := drawn.sorted[drawn.size-1]
	expectJSON(t, "minimum", got.Min, toJSON(t, drawn.toValue(lowest)))
	expectJSON(t, "maximum", got.Max, toJSON(t, drawn.toValue(highest)))

	// The sums are of distances from the lowest integer, which fit a float.
	n := float64(drawn.size)
	var sum, squares float64
	for _, integer := range drawn.sorted {
		sum += float64(integer - lowest)
	}
	for _, integer := range drawn.sorted {
		fromMean := float64(integer-lowest) - sum/n
		squares += fromMean * fromMean
	}
	unit, _ := new(big.Rat).Sub(drawn.toValue(1).Rat(), drawn.toValue(0).Rat()).Float64()
	deviation := unit * math.Sqrt(squares/(n-1))

	mean := new(big.Rat).SetFloat64(unit * sum / n)
	mean.Add(mean, got.Min.Rat())
	expectNear(t, "mean", got.Mean, mean, 1e-7*deviation)
	expectNear(t, "standard deviation", got.StdDev, new(big.Rat).SetFloat64(deviation), 1e-7*deviation)
}

func addIntegers(collector *Collector, from, to int64) {
	for n := from; n < to; n++ {
		collector.Add(scalarRecord(model.Int(n)))
	}
}

func TestMergingLeavesTheOtherCollectorAlone(t *testing.T) {
	source := New(Options{})
	addIntegers(source, 0, 12_345)

	// Merge it into a collector that has a sketch already.
	filled := New(Options{})
	addIntegers(filled, 0, 11_000)
	filled.Merge(source)

	// Merge it into an empty one, and go on using that.
	snapshot := New(Options{})
	snapshot.Merge(source)
	addIntegers(snapshot, -5000, 0)
	snapshot.Profile()

	addIntegers(source, 12_345, 20_000)
	neverMerged := New(Options{})
	addIntegers(neverMerged, 0, 20_000)
	expectJSON(t, "profile", source.Profile(), toJSON(t, neverMerged.Profile()))
}

func TestAbsorbingGivesTheSameProfileAsMerging(t *testing.T) {
	for name, draw := range generators {
		random := newRandom(1)
		pool := newWorkerPool(3, Options{Samples: 5})
		for i := range 400 {
			pool.add(i%3, scalarRecord(draw(random)))
		}
		want := toJSON(t, pool.profile())

		absorbing := New(pool.options)
		for _, collector := range pool.collectors {
			absorbing.Absorb(collector)
		}

		expectJSON(t, name, absorbing.Profile(), want)
	}
}

func TestSortKeys(t *testing.T) {
	random := newRandom(1)
	// The sort skips the bytes in which all keys agree.
	for _, mask := range []uint64{0, 0xff, 0xff00ff00, math.MaxUint64} {
		keys := make([]uint64, random.IntN(1000))
		for i := range keys {
			keys[i] = random.Uint64() & mask
		}
		want := slices.Sorted(slices.Values(keys))

		sortKeys(keys)

		if !slices.Equal(keys, want) {
			t.Errorf("keys with the mask %x are not sorted", mask)
		}
	}
}
