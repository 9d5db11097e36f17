package text

import (
	"testing"
	"time"
)

func FuzzParseMoment(f *testing.F) {
	for _, written := range []string{"90m", "-7d", "2026-03-02", "2026-03-02t15:04", "2026-03-02 15:04:05.25+01:00"} {
		f.Add(written)
	}
	now := time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, written string) {
		at, err := ParseMoment(written, now)
		if err != nil || at.Year() < 0 || at.Year() > 9999 {
			return
		}
		if again, err := ParseMoment(at.Format(time.RFC3339Nano), now); err != nil || !again.Equal(at) {
			t.Errorf("read as %s, and that as %s, %v", at, again, err)
		}
	})
}
