package stats

import (
	"math/rand/v2"
	"testing"

	"topiclens/model"
)

// addSkewed adds ids among which a few values are common, and others come in short bursts. It counts them in truth.
func addSkewed(random *rand.Rand, s *valueStats, truth map[int64]int64) {
	common := rand.NewZipf(random, 1.1, 1, 1e6)
	for range 30_000 {
		v := model.Int(random.Int64())
		repeats := 1
		switch random.IntN(10) {
		case 0:
			repeats += random.IntN(4)
		case 1, 2, 3:
			v = model.Int(int64(common.Uint64()))
		}
		for range repeats {
			s.add(&v, 1, &budget{})
			truth[v.Int]++
		}
	}
}

func TestPrunedCountsStayWithinTheirBounds(t *testing.T) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 0))
		truth := map[int64]int64{}
		merged := newValueStats(model.RoleMember)
		for range 2 {
			part := newValueStats(model.RoleMember)
			addSkewed(random, part, truth)
			merged.merge(part, false, &budget{})
			addSkewed(random, merged, truth)
		}

		counts := &merged.counts
		if limit := merged.count / (maxFrequent / 4); counts.maxDropped > limit {
			t.Errorf("seed %d: a count can be %d too low, want at most %d", seed, counts.maxDropped, limit)
		}
		for number, want := range truth {
			var least int64
			most := counts.maxDropped
			if entry := counts.find(hashValue(new(model.Int(number)))); entry != nil {
				least = entry.count
				most = entry.maxCount()
			}
			if want < least || want > most {
				t.Fatalf("seed %d: %d came %d times, and is counted as %d to %d", seed, number, want, least, most)
			}
		}
	}
}
