package model

import "testing"

func TestByteRatesAreReadAsPeopleWriteThem(t *testing.T) {
	rates := map[string]ByteRate{
		"5MB/s":     5_000_000,
		"5mb/s":     5_000_000,
		"5MIB/S":    5 << 20,
		"1.5 GB/s":  1_500_000_000,
		"512KiB/s":  512 << 10,
		"200kB":     200_000,
		" 2000B/s ": 2000,
		"0":         0,
	}
	for text, want := range rates {
		if got, err := ParseByteRate(text); got != want || err != nil {
			t.Errorf("%q gives %d and %v, want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "5", "5000", "fast", "-1MB/s", "5Mb/s", "5MB/h", "0.1kB/s", "0MB/s", "1e9B/s"} {
		if got, err := ParseByteRate(text); err == nil {
			t.Errorf("%q gives %d, want an error", text, got)
		}
	}
}
