package profile

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"topiclens/model"
)

func TestReadersCarryTheirRatesAndTrends(t *testing.T) {
	s := newSite(t, "t")
	var readers map[string][]Reader
	look := func(written int, fast, slow int64) {
		s.Send("t", 0, slices.Repeat([]any{"x"}, written)...)
		s.Commit(t.Context(), "fast", "t", fast)
		s.Commit(t.Context(), "slow", "t", slow)
		groups, err := s.engine().Groups(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		readers, s.now = readersOf(groups, s.now, readers), s.now.Add(10*time.Second)
	}
	look(100, 0, 0)
	look(50, 120, 10)
	var got []string
	for _, r := range readers["t"] {
		got = append(got, fmt.Sprint(r.Group.Name, ":", r.Lag, rate(r.Out), rate(r.Trend)))
	}
	if out, _ := (&Asset{Readers: readers["t"]}).Out(); !slices.Equal(got, []string{"slow:140 1 4", "fast:30 12 -7"}) || out != 13 {
		t.Errorf("got %q, and %v out", got, out)
	}
}

func rate(m model.Meter) float64 {
	perSecond, _ := m.Rate()
	return perSecond
}
