package page

import (
	"slices"
	"testing"
	"time"
	_ "time/tzdata"
)

func oslo(t *testing.T) *time.Location {
	zone, err := time.LoadLocation("Europe/Oslo")
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func TestAFilterGetsTheOffsetOfEachTime(t *testing.T) {
	for typed, want := range map[string]string{
		`@time > 2026-01-05T10:00`:           `@time > 2026-01-05T10:00:00+01:00`,
		`(@time<="2026-07-05 10") and n = 1`: `(@time<=2026-07-05T10:00:00+02:00) and n = 1`,
		`@time >= 2026-01-05`:                `@time >= 2026-01-05T00:00:00+01:00`,
		`@time = 2026-01-05T10:00:00.25`:     `@time = 2026-01-05T10:00:00.25+01:00`,
		`@time > 2026-01-05T10:00Z`:          `@time > 2026-01-05T10:00Z`,
		`@time > 1767607200000`:              `@time > 1767607200000`,
		`@time > now-1h or day = 2026-01-05`: `@time > now-1h or day = 2026-01-05`,
	} {
		if got := withOffsets(typed, oslo(t)); got != want {
			t.Errorf("%s became %s, want %s", typed, got, want)
		}
	}
}

func TestRoundTimesFollowTheClocksWhenThoseChange(t *testing.T) {
	at := time.Date(2026, time.October, 24, 20, 10, 0, 0, oslo(t))
	var got []string
	for range 3 {
		at = nextRoundTime(at, 6*time.Hour)
		got = append(got, at.Format("15:04 MST"))
	}
	if want := []string{"00:00 CEST", "06:00 CET", "12:00 CET"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
