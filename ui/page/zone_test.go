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
