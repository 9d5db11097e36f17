package model

import (
	"testing"
	"time"
)

func TestDurationsAreReadAsPeopleWriteThem(t *testing.T) {
	const day = 24 * time.Hour
	durations := map[string]time.Duration{
		"0":      0,
		"90m":    90 * time.Minute,
		"1.5d":   36 * time.Hour,
		"1d12h":  36 * time.Hour,
		"2w":     14 * day,
		"30 d":   30 * day,
		".5h":    30 * time.Minute,
		"+1.h":   time.Hour,
		"0.1s":   100 * time.Millisecond,
		"1µs5ns": 1005,
		"73000d": 73000 * day,
	}
	for text, want := range durations {
		if got, ok := ParseDuration(text); got != want || !ok {
			t.Errorf("%q gives %s and %t, want %s", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "+", "5", "d", ".h", "-1h", "1M", "1h30", "1e3s", "999999d"} {
		if got, ok := ParseDuration(text); ok {
			t.Errorf("%q gives %s, want it refused", text, got)
		}
	}
	if got, ok := ParseSeconds("999999d"); got != 999999*day.Seconds() || !ok {
		t.Errorf("999999d gives %f seconds and %t", got, ok)
	}
}

func TestSizesAreReadAsPeopleWriteThem(t *testing.T) {
	sizes := map[string]float64{
		"0":        0,
		"4096":     4096,
		"640 B":    640,
		"20GB":     20e9,
		"2tb":      2e12,
		"1.5 KiB":  1536,
		"1GB500MB": 1.5e9,
	}
	for text, want := range sizes {
		if got, ok := ParseSize(text); got != want || !ok {
			t.Errorf("%q gives %f and %t, want %f", text, got, ok, want)
		}
	}
	for _, text := range []string{"", "MB", "-1", "5m", "5MB/s", "1e9B"} {
		if got, ok := ParseSize(text); ok {
			t.Errorf("%q gives %f, want it refused", text, got)
		}
	}
}
