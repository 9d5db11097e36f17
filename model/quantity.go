package model

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// maxDuration is the longest that [ParseDuration] returns. A [time.Duration] overflows at 292 years.
const maxDuration = 200 * 365 * 24 * time.Hour

// quantityPart captures the number and the unit at the start of a text such as 1h30m or 1.5 GB.
var quantityPart = regexp.MustCompile(`^(\d+\.?\d*|\.\d+) ?(\pL+)`)

var nanosecondsIn = map[string]float64{
	"ns": 1,
	"us": 1e3,
	"µs": 1e3, // With the micro sign.
	"μs": 1e3, // With the Greek letter.
	"ms": 1e6,
	"s":  float64(time.Second),
	"m":  float64(time.Minute),
	"h":  float64(time.Hour),
	"d":  float64(24 * time.Hour),
	"w":  float64(7 * 24 * time.Hour),
}

var bytesIn = map[string]float64{
	"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
}

// ParseDuration reads a length of time as flags, prompts and filters take it: 90m, 1.5d, 1d12h or 2w.
func ParseDuration(text string) (time.Duration, bool) {
	nanoseconds, ok := parseQuantity(text, nanosecondsIn)
	if !ok || nanoseconds > float64(maxDuration) {
		return 0, false
	}
	return time.Duration(math.Round(nanoseconds)), true
}

// ParseSeconds is [ParseDuration] for a comparison, which may be with a time of any length.
func ParseSeconds(text string) (float64, bool) {
	nanoseconds, ok := parseQuantity(text, nanosecondsIn)
	return nanoseconds / float64(time.Second), ok
}

// ParseSize reads a number of bytes, such as 4096, 20GB or 1.5 KiB. The unit may be in any letter case.
func ParseSize(text string) (bytes float64, ok bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	if bytes, err := strconv.ParseInt(text, 10, 64); err == nil {
		return float64(bytes), bytes >= 0
	}
	return parseQuantity(text, bytesIn)
}

// parseQuantity adds up a text of numbers with units, such as 1h30m. Zero needs no unit.
func parseQuantity(text string, units map[string]float64) (total float64, ok bool) {
	text = strings.TrimPrefix(text, "+")
	if text == "0" {
		return 0, true
	}
	for rest := text; rest != ""; {
		match := quantityPart.FindStringSubmatch(rest)
		if match == nil || units[match[2]] == 0 {
			return 0, false
		}
		number, _ := strconv.ParseFloat(match[1], 64) // A number that is too large gives infinity.
		total += number * units[match[2]]
		rest = rest[len(match[0]):]
	}
	return total, text != ""
}
