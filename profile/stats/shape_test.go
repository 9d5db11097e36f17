package stats

import (
	"fmt"
	"slices"
	"testing"
)

func TestEvenlySpreadIntegersHaveAFlatShape(t *testing.T) {
	for _, count := range []int{5, 60, 100, 500} {
		c := New(Options{})
		for n := range count {
			c.Add(record(jsonPayload(fmt.Sprintf(`{"n":%d}`, n))))
		}
		shape := c.Profile().Field("n").Values.Range.Shape
		if whole := shape[:len(shape)-1]; slices.Min(whole) != slices.Max(whole) || shape[len(shape)-1] > shape[0] {
			t.Errorf("0 to %d has the shape %v", count-1, shape)
		}
	}
}
