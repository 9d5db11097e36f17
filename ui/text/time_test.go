package text

import (
	"errors"
	"testing"
	"time"

	"topiclens/model/diag"
)

var noon = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)

func TestSpanAddsASecondUnitWhileItMatters(t *testing.T) {
	cases := []struct {
		duration time.Duration
		want     string
	}{
		{duration: 500 * time.Millisecond, want: "0s"},
		{duration: 1500 * time.Millisecond, want: "1s"},
		{duration: 90 * time.Minute, want: "1h30m"},
		{duration: 7*day + time.Minute, want: "7d"},
		{duration: 14*day + 5*time.Hour, want: "14d"},
	}
	for _, c := range cases {
		if got := Duration(c.duration); got != c.want {
			t.Errorf("Duration(%s) = %q, want %q", c.duration, got, c.want)
		}
	}
}

func TestParseMomentReadsAgesAndDates(t *testing.T) {
	cases := []struct {
		written string
		want    time.Time
	}{
		{written: "90m", want: noon.Add(-90 * time.Minute)},
		{written: "2w", want: noon.AddDate(0, 0, -14)},
		{written: "now-1d12h", want: noon.Add(-36 * time.Hour)},
		{written: "-1.5d", want: noon.Add(-36 * time.Hour)},
		{written: "2026-03-02t12:00", want: noon},
	}
	for _, c := range cases {
		got, err := ParseTime(c.written, noon)
		if err != nil || !got.Equal(c.want) {
			t.Errorf("ParseTime(%q) = %s, %v, want %s", c.written, got, err, c.want)
		}
	}

	for _, written := range []string{"soon", "d", "999999d"} {
		if _, err := ParseTime(written, noon); !errors.Is(err, diag.Usage) {
			t.Errorf("ParseTime(%q) gave %v, want a usage error", written, err)
		}
	}
}

// FuzzParseMoment checks that a time, once read, can be written and read again.
func FuzzParseMoment(f *testing.F) {
	for _, written := range []string{"90m", "-7d", "2026-03-02", "2026-03-02t15:04", "2026-03-02 15:04:05.25+01:00"} {
		f.Add(written)
	}
	f.Fuzz(func(t *testing.T, written string) {
		at, err := ParseTime(written, noon)
		if err != nil || at.Year() < 0 || at.Year() > 9999 {
			return
		}
		again, err := ParseTime(at.Format(time.RFC3339Nano), noon)
		if err != nil || !again.Equal(at) {
			t.Errorf("read as %s, and that as %s, %v", at, again, err)
		}
	})
}

func TestAPeriodOfNearlyADayHasItsDates(t *testing.T) {
	now := time.Date(2026, 3, 2, 10, 45, 30, 0, time.UTC)
	for length, want := range map[time.Duration]string{
		12 * time.Hour:             "22:45–10:45",
		24*time.Hour - time.Second: "2026-03-01–2026-03-02",
	} {
		start, end := periodEnds(now.Add(-length), now, now, "15:04")
		if got := start + "–" + end; got != want {
			t.Errorf("%s gave %s, want %s", length, got, want)
		}
	}
}
