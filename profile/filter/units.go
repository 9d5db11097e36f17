package filter

import (
	"regexp"
	"strings"
	"time"

	"topiclens/model"
)

// nowPattern captures the sign and the duration of a time such as now-1h. Both are empty for "now" alone.
var nowPattern = regexp.MustCompile(`(?i)^now(?:\(\))?(?:\s*([-+])\s*(.*))?$`)

// parseRelativeTime reads now, now-1h or now+7d.
func parseRelativeTime(text string, now time.Time) (model.Value, bool) {
	match := nowPattern.FindStringSubmatch(text)
	if match == nil {
		return model.Value{}, false
	}

	if sign := match[1]; sign != "" {
		duration, ok := model.ParseDuration(match[2])
		if !ok {
			return model.Value{}, false
		}
		if sign == "-" {
			duration = -duration
		}
		now = now.Add(duration)
	}
	return timestamp(now), true
}

// shortTimeLayouts are the times that people type and that [model.ParseTime] does not read.
var shortTimeLayouts = []string{
	"2006", "2006-01",
	"2006-01-02T15", "2006-01-02T15:04", "2006-01-02T15:04Z07:00",
	"2006-01-02 15", "2006-01-02 15:04", "2006-01-02 15:04Z07:00",
}

// parseShortTime reads a time that leaves out its last parts, as the instant at which it starts.
func parseShortTime(text string) (model.Value, bool) {
	for _, layout := range shortTimeLayouts {
		if at, err := time.Parse(layout, strings.ToUpper(text)); err == nil {
			return timestamp(at), true
		}
	}
	return model.Value{}, false
}

func timestamp(at time.Time) model.Value { return model.Timestamp(at.Unix(), int32(at.Nanosecond())) }
