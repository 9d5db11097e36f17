package model

import (
	"strings"
	"time"
)

// HasZone reports whether a time in ISO 8601 ends with a Z or an offset. A date alone has neither.
func HasZone(written string) bool {
	afterDate := written[min(len(written), len(time.DateOnly)):]
	return strings.ContainsAny(afterDate, "Zz+-")
}

// WallClockIn returns the instant at which the clocks of a zone show the same date and time as at does.
func WallClockIn(at time.Time, zone *time.Location) time.Time {
	return time.Date(at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), at.Second(), at.Nanosecond(), zone)
}
