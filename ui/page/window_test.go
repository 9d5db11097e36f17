package page

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"topiclens/model"
)

var noon = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)

var validWindows = map[string]model.Selection{
	"1,000, random":       {Size: 1000, Strategy: model.Random},
	"partition 0,1":       {Partitions: []int32{0, 1}},
	"1:12,000":            {Partitions: []int32{1}, Offset: 12_000, Strategy: model.Full},
	"yesterday":           {Since: noon.Add(-36 * time.Hour), Until: noon.Add(-12 * time.Hour)},
	"until Today":         {Until: noon.Add(-12 * time.Hour)},
	"since 1.5d":          {Since: noon.Add(-36 * time.Hour)},
	"2026-03-02T11:00 5,": {Size: 5, Since: noon.Add(-time.Hour)},
}

var invalidWindows = []string{"1,5", "since 1h2", "partition", "-5", "partition 2147483648"}

func TestAWindowIsReadAsTyped(t *testing.T) {
	for typed, want := range validWindows {
		got, err := parseWindow(typed, model.Selection{}, noon)
		if err != nil {
			t.Errorf("%s: %v", typed, err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", typed, diff)
		}
	}
}

func TestAWrongWindowIsRefused(t *testing.T) {
	for _, typed := range invalidWindows {
		if got, err := parseWindow(typed, model.Selection{}, noon); err == nil {
			t.Errorf("%s was read as %+v", typed, got)
		}
	}
}

func FuzzWindow(f *testing.F) {
	for typed := range validWindows {
		f.Add(typed)
	}
	for _, typed := range invalidWindows {
		f.Add(typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		got, err := parseWindow(typed, model.Selection{}, noon)
		if err != nil {
			return
		}
		hasNegativePartition := slices.ContainsFunc(got.Partitions, func(id int32) bool { return id < 0 })
		if got.Size < 0 || got.Offset < 0 || hasNegativePartition {
			t.Errorf("read as %+v, or %v", got, windowFacts(got, noon))
		}
	})
}
