package stats

import (
	"cmp"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"topiclens/model"
)

// A stream draws numbers, which as turns into values without changing their order.
type stream struct {
	name string
	size int
	draw func(r *rand.Rand, n int) int64
	as   func(int64) model.Value
}

var streams = []stream{
	{"just past the limit", 10_500, func(_ *rand.Rand, n int) int64 { return int64(n) }, model.Int},
	{"rising ids beyond a float", 40_000, func(_ *rand.Rand, n int) int64 { return 1<<62 + int64(n) }, model.Int},
	{"a day of falling timestamps", 40_000, func(_ *rand.Rand, n int) int64 { return 1_770_000_000_000 - 1234*int64(n) },
		func(n int64) model.Value { return model.Value{Kind: model.KindTimestamp, Scale: 3, Int: n} }},
	{"a cycle as long as a run", 100_000, func(r *rand.Rand, n int) int64 { return int64(n%4)*1e6 + r.Int64N(1e6) }, model.Int},
	{"floats of both signs with a long tail", 45_000, func(r *rand.Rand, _ int) int64 { return int64(math.Exp(10+2*r.NormFloat64())) - 9000 },
		func(n int64) model.Value { return model.Float(float64(n) / 8) }},
	{"integers among floats", 50_000, func(r *rand.Rand, _ int) int64 { return r.Int64N(40_000) }, func(n int64) model.Value {
		return []model.Value{model.Int(n / 2), model.Float(float64(n) / 2)}[n%2]
	}},
	{"unsigned ids beyond 63 bits", 12_000, func(_ *rand.Rand, n int) int64 { return int64(n) },
		func(n int64) model.Value { return model.Uint(1<<63 + uint64(n)) }},
	{"a favourite that comes late", 60_000, func(r *rand.Rand, n int) int64 {
		if n > 50_000 && n%5 == 0 {
			return 7
		}
		return r.Int64N(1e9)
	}, model.Int},
	{"text with a few favourites", 80_000, func(r *rand.Rand, _ int) int64 { return int64(math.Exp(14 * r.Float64())) },
		func(n int64) model.Value { return model.String(strconv.AppendInt([]byte("item "), n, 10)) }},
}

func TestManyValuesStayWithinTheirBounds(t *testing.T) {
	for seed, s := range streams {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			r, drawn, all := seeded(seed), make([]int64, s.size), make([]model.Value, s.size)
			for n := range all {
				drawn[n] = s.draw(r, n)
				all[n] = s.as(drawn[n])
			}
			slices.Sort(drawn)
			for _, parts := range []int{1, 5} {
				got := measured(parts, all)
				checkCounts(t, got, s, drawn)
				if !all[0].Kind.IsText() {
					checkRanks(t, got.Range, s, drawn)
				}
			}
		})
	}
}

func checkCounts(t *testing.T, got *model.Values, s stream, sorted []int64) {
	t.Helper()
	counts := map[string]int64{}
	for start, end := 0, 0; start < len(sorted); start = end {
		for end < len(sorted) && sorted[end] == sorted[start] {
			end++
		}
		counts[s.as(sorted[start]).String()] = int64(end - start)
	}
	if off := float64(got.Distinct)/float64(len(counts)) - 1; math.Abs(off) > 0.02 || !got.Estimated || got.Count != int64(s.size) {
		t.Errorf("%d distinct of %d, estimated %t; want %d of %d", got.Distinct, got.Count, got.Estimated, len(counts), s.size)
	}
	reported, slack := map[string]int64{}, int64(s.size/200)
	for _, top := range got.Top {
		reported[top.String()] = top.Count
		if truth := counts[top.String()]; top.Count > truth || top.Count < truth-slack {
			t.Errorf("%s is counted %d times, and occurs %d", top, top.Count, truth)
		}
	}
	for value, count := range counts {
		if outranked := len(got.Top) == topCount && got.Top[topCount-1].Count >= count-slack; count > 2*slack && reported[value] == 0 && !outranked {
			t.Errorf("%s occurs %d times, and is not among %v", value, count, got.Top)
		}
	}
}

func checkRanks(t *testing.T, d *model.Distribution, s stream, sorted []int64) {
	t.Helper()
	n := float64(len(sorted))
	// share is that of the values below v, or with tie at -1 up to it.
	share := func(v model.Value, tie int) float64 {
		at, _ := slices.BinarySearchFunc(sorted, v, func(x int64, v model.Value) int { return cmp.Or(model.Compare(s.as(x), v), tie) })
		return float64(at) / n
	}
	for _, q := range append(d.Quantiles, model.Quantile{Rank: 0.5, Value: d.Median}) {
		if from, to := share(q.Value, 1), share(q.Value, -1); q.Rank < from-0.01 || q.Rank > to+0.01 {
			t.Errorf("quantile %v is %s, which has rank %.3f to %.3f", q.Rank, q.Value, from, to)
		} else if !d.Estimated && (q.Rank < from || q.Rank > to) {
			t.Errorf("quantile %v is %s, and not marked as an estimate", q.Rank, q.Value)
		}
	}
	var counted int64
	for _, bin := range d.Histogram[:histogramBins-1] {
		if counted += bin.Count; math.Abs(float64(counted)/n-share(bin.To, 1)) > 0.01 {
			t.Errorf("%d values below %s, want %.0f", counted, bin.To, n*share(bin.To, 1))
		}
	}

	// The ends and the mean are never estimates.
	same(t, "min and max", []model.Value{d.Min, d.Max}, []model.Value{s.as(sorted[0]), s.as(sorted[len(sorted)-1])})
	var sum, squares float64
	for _, x := range sorted {
		sum += float64(x - sorted[0])
	}
	for _, x := range sorted {
		squares += (float64(x-sorted[0]) - sum/n) * (float64(x-sorted[0]) - sum/n)
	}
	unit, _ := new(big.Rat).Sub(s.as(1).Rat(), s.as(0).Rat()).Float64()
	mean, _ := new(big.Rat).Sub(d.Mean.Rat(), d.Min.Rat()).Float64()
	if deviation := unit * math.Sqrt(squares/(n-1)); math.Abs(mean-unit*sum/n) > 1e-7*deviation || math.Abs(d.StdDev.Float()/deviation-1) > 1e-7 {
		t.Errorf("mean %s and deviation %s, want the least plus %v and %v", d.Mean, d.StdDev, unit*sum/n, deviation)
	}
}

func TestMergingLeavesTheOtherCollectorAlone(t *testing.T) {
	fill := func(c *Collector, from, to int) *Collector {
		for n := from; n < to; n++ {
			c.Add(record(model.Payload{Walker: scalar(model.Int(int64(n)))}))
		}
		return c
	}
	watched, unwatched := fill(New(Options{}), 0, 12_345), fill(New(Options{}), 0, 20_000)
	fill(New(Options{}), 0, 11_000).Merge(watched)
	snapshot := New(Options{})
	snapshot.Merge(watched)
	fill(snapshot, -5000, 0).Profile()
	same(t, "profile", fill(watched, 12_345, 20_000).Profile(), unwatched.Profile())
}

func TestSortKeys(t *testing.T) {
	r := seeded(1)
	for _, mask := range []uint64{0, 0xff, 0xff00ff00, math.MaxUint64} {
		keys := make([]uint64, r.IntN(1000))
		for i := range keys {
			keys[i] = r.Uint64() & mask
		}
		want := slices.Sorted(slices.Values(keys))
		if sortKeys(keys); !slices.Equal(keys, want) {
			t.Errorf("keys of mask %x are not sorted", mask)
		}
	}
}
