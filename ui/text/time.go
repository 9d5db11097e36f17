package text

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/model/diag"
)

// A function that takes the time now writes and reads times in the zone of now.
// That is UTC for commands, and the zone that the user chose for the explorer.

const (
	day  = 24 * time.Hour
	year = 365 * day
)

// durationUnits come largest first.
var durationUnits = []struct {
	size time.Duration
	name string
}{
	{size: day, name: "d"},
	{size: time.Hour, name: "h"},
	{size: time.Minute, name: "m"},
	{size: time.Second, name: "s"},
}

// Duration writes a duration in its largest unit. Below ten of those, it adds the next smaller unit: 14d, 1h30m, 12s.
func Duration(d time.Duration) string {
	for i, unit := range durationUnits {
		if d < unit.size {
			continue
		}
		written := fmt.Sprintf("%d%s", int64(d/unit.size), unit.name)
		if i == len(durationUnits)-1 || d >= 10*unit.size {
			return written
		}
		smaller := durationUnits[i+1]
		if rest := int64(d % unit.size / smaller.size); rest > 0 {
			written += fmt.Sprintf("%d%s", rest, smaller.name)
		}
		return written
	}
	return "0s"
}

// ExactDuration writes a duration so that [model.ParseDuration] reads it back: 7d, 90m, 1.5s.
func ExactDuration(d time.Duration) string {
	for _, unit := range durationUnits {
		if d%unit.size == 0 {
			return fmt.Sprintf("%d%s", int64(d/unit.size), unit.name)
		}
	}
	return d.String()
}

// isRecent reports whether a period lies so close to now that its times need no date.
// It allows an hour into the future, for a producer whose clock is ahead.
func isRecent(from, to, now time.Time) bool {
	return now.Sub(from) < day && to.Sub(now) < time.Hour
}

// Time writes an instant. It leaves the date out if the instant is within the last day.
func Time(at, now time.Time) string {
	at = at.In(now.Location())
	if isRecent(at, at, now) {
		return at.Format(time.TimeOnly)
	}
	return at.Format(time.DateTime)
}

// TimeWithWeekday writes an instant with its weekday, which helps people to recall it: Tue 2026-02-24 14:05.
func TimeWithWeekday(at, now time.Time) string {
	return at.In(now.Location()).Format("Mon 2006-01-02 15:04")
}

// Zone names the zone that an instant is written in: UTC, CEST, or +0530 for one without a short name.
func Zone(at, now time.Time) string { return at.In(now.Location()).Format("MST") }

// timeWithZone is [Time] followed by [Zone].
func timeWithZone(at, now time.Time) string { return Time(at, now) + " " + Zone(at, now) }

// momentWithAge writes an instant with its age: 2026-03-02 09:00:00 UTC (2d6h ago).
func momentWithAge(at, now time.Time) string {
	if at.After(now.Add(time.Minute)) {
		return timeWithZone(at, now) + " (in the future)"
	}
	return fmt.Sprintf("%s (%s ago)", timeWithZone(at, now), Duration(now.Sub(at)))
}

// periodEnds writes the two ends of a period. A recent period is written as times in
// clockLayout, one within a single day as a date with times, and any other as dates.
func periodEnds(from, to, now time.Time, clockLayout string) (start, end string) {
	from = from.In(now.Location())
	to = to.In(now.Location())
	isOneDay := from.Format(time.DateOnly) == to.Format(time.DateOnly)
	// Without dates, a period of nearly 24 hours would read as one of minutes: 10:45–10:44.
	isClearWithoutDates := isOneDay || to.Sub(from) < day-2*time.Hour
	switch {
	case isRecent(from, to, now) && isClearWithoutDates:
		return from.Format(clockLayout), to.Format(clockLayout)
	case isOneDay:
		return from.Format("2006-01-02 15:04"), to.Format("15:04")
	default:
		return from.Format(time.DateOnly), to.Format(time.DateOnly)
	}
}

// Window writes the times that a selection is limited to, in little room: "Dec 29 11:55 – Dec 30 11:55".
// Either end may be zero, and then it is open.
func Window(since, until, now time.Time) string {
	layout := "Jan 2 15:04"
	if start := cmp.Or(since, until); start.In(now.Location()).Year() != now.Year() {
		layout = "2006-01-02 15:04"
	}
	start := since.In(now.Location()).Format(layout)
	end := until.In(now.Location()).Format(layout)
	switch {
	case since.IsZero() && until.IsZero():
		return ""
	case since.IsZero():
		return "until " + end
	case until.IsZero():
		return "since " + start
	default:
		return start + " – " + end
	}
}

// agePrefix matches what may stand before an age.
var agePrefix = regexp.MustCompile(`^(now)?-`)

// ParseTime reads a date, a date with a time, or an age such as 90m or 7d.
// "today" and "yesterday" are dates too, and so stand for the start of that day.
func ParseTime(written string, now time.Time) (time.Time, error) {
	switch strings.ToLower(written) {
	case "today":
		written = now.Format(time.DateOnly)
	case "yesterday":
		written = now.AddDate(0, 0, -1).Format(time.DateOnly)
	}
	// The second form lets the seconds be left out.
	for _, form := range []string{written, written + ":00"} {
		parsed, ok := model.ParseTime([]byte(strings.ToUpper(form)))
		if !ok {
			continue
		}
		if model.HasZone(written) {
			return parsed.Time(), nil
		}
		return model.WallClockIn(parsed.Time(), now.Location()).UTC(), nil
	}
	// An age may also be written as -2h, or as in a filter: now-2h.
	if age, ok := model.ParseDuration(agePrefix.ReplaceAllString(written, "")); ok {
		return now.Add(-age), nil
	}
	return time.Time{}, diag.Errorf(diag.Usage, "%q is not a time", written).
		WithHint("write an age such as 90m or 7d, or a date such as 2026-03-02T15:04:05Z")
}
