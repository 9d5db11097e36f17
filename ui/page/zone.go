package page

import (
	"time"

	"topiclens/model"
	"topiclens/profile/filter"
)

// This file has what pages need to show and read times in the user's zone.
// The values of fields are data, and stay in UTC whatever the zone is.

// zoneOf returns the zone in which times are shown.
func zoneOf(host Host) *time.Location { return host.Now().Location() }

func showsLocalTime(host Host) bool { return zoneOf(host) != time.UTC }

// inUserZone returns a filter that was typed, with the zone's offset on the times that it compares @time with.
// The user means the times on screen. With the offset written out, a command finds the same records.
func inUserZone(host Host, where string) string { return filter.WithOffsets(where, zoneOf(host)) }

// nextRoundTime returns the first time after at that is a multiple of step on the clocks of at's zone.
func nextRoundTime(at time.Time, step time.Duration) time.Time {
	clock := model.WallClockIn(at, time.UTC).Truncate(step)
	for {
		clock = clock.Add(step)
		// When the clocks are put back, a later time on them can be an earlier instant.
		if next := model.WallClockIn(clock, at.Location()); next.After(at) {
			return next
		}
	}
}
