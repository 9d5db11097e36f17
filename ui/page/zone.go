package page

import (
	"regexp"
	"strings"
	"time"

	"topiclens/ui/text"
)

// This file has what pages need to show and read times in the user's zone.
// The values of fields are data, and stay in UTC whatever the zone is.

// zoneOf returns the zone in which times are shown.
func zoneOf(host Host) *time.Location { return host.Now().Location() }

func showsLocalTime(host Host) bool { return zoneOf(host) != time.UTC }

// timeComparison matches a comparison of @time with a date. Its groups are what comes before the date, and the date.
var timeComparison = regexp.MustCompile(`(@time\s*(?:[<>]=?|[!=]?=)\s*)(\d{4}[^\s)]*|"\d{4}[^"]*"|'\d{4}[^']*')`)

// wallClockLayouts are the ways in which a filter takes a time without a zone. Seconds may have a fraction.
var wallClockLayouts = []string{
	"2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02T15", "2006-01-02", "2006-01", "2006",
}

// withOffsets adds the zone's offset to each time that a filter compares @time with, unless it has one.
// A filter takes a bare time for UTC, but the user means the time on screen. With the offset
// written out, the filter also finds the same records in a command and in another zone.
func withOffsets(where string, zone *time.Location) string {
	if zone == time.UTC {
		return where
	}
	return timeComparison.ReplaceAllStringFunc(where, func(comparison string) string {
		parts := timeComparison.FindStringSubmatch(comparison)
		written := strings.ToUpper(strings.Trim(parts[2], `"'`))
		written = strings.Replace(written, " ", "T", 1)
		for _, layout := range wallClockLayouts {
			if at, err := time.ParseInLocation(layout, written, zone); err == nil {
				return parts[1] + at.Format(time.RFC3339Nano)
			}
		}
		return comparison
	})
}

// nextRoundTime returns the first time after at that is a multiple of step on the clocks of at's zone.
func nextRoundTime(at time.Time, step time.Duration) time.Time {
	clock := text.WallClockIn(at, time.UTC).Truncate(step)
	for {
		clock = clock.Add(step)
		// When the clocks are put back, a later time on them can be an earlier instant.
		if next := text.WallClockIn(clock, at.Location()); next.After(at) {
			return next
		}
	}
}
