package stats

import (
	"math"
	"testing"
)

func TestDistinctCountsAreWithinTwoPercentAtEverySize(t *testing.T) {
	var whole distinct
	var halves [2]distinct
	next := uint64(ExactLimit)
	for n := range uint64(3_000_000) {
		whole.see(mix(n))
		if halves[n%2].see(mix(n)); n < next {
			continue
		}
		merged := halves[0]
		merged.merge(&halves[1])
		if got := whole.estimate(); math.Abs(float64(got)/float64(n+1)-1) > 0.02 || merged != whole {
			t.Errorf("%d values are estimated as %d, and merged as %d", n+1, got, merged.estimate())
		}
		next += next / 4
	}
}
