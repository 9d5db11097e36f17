package text

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/profile/history"
)

// Event describes an entry of a topic's history in one line.
func Event(event *model.Event) string {
	switch event.Kind {
	case model.EventSeen:
		return "first seen; it may be older"
	case model.EventCreated:
		return "appeared"
	case model.EventGone:
		return "no longer listed"
	case model.EventReplaced:
		return "deleted and recreated"
	case model.EventConfig:
		return settingChange(event)
	case model.EventSchema:
		if event.Old == "" {
			return event.Name + " v" + event.New
		}
		versions := fmt.Sprintf("%s v%s → v%s", event.Name, event.Old, event.New)
		return Join(": ", versions, event.Summary)
	case model.EventProfile:
		fields := len(event.Profile.Fields) + event.Profile.Omitted
		return fmt.Sprintf("#%d: %s, %s", event.ID, Plural(event.Profile.Records, "record"), Plural(fields, "field"))
	default:
		return strings.TrimSpace(event.Name + " " + event.Old + " → " + event.New)
	}
}

// settingChange describes a change of a setting: retention.ms 604800000 (7d) → 3600000 (1h).
func settingChange(event *model.Event) string {
	change := event.Name + " " + settingValue(event.Name, event.Old) + " → " + settingValue(event.Name, event.New)
	if event.Default {
		change += ", the default"
	}
	return change
}

func settingValue(name, value string) string {
	if readable := Setting(model.Config{Name: name, Value: value}); readable != "" {
		return value + " (" + readable + ")"
	}
	return cmp.Or(value, `""`)
}

// BreakingChange says how an event can lose data or break readers. It returns "" for a harmless one.
func BreakingChange(event *model.Event) string {
	switch event.Kind {
	case model.EventConfig:
		return breakingSetting(event)
	case model.EventReplaced:
		return "its earlier records are gone"
	case model.EventPartitions:
		return "keys move to other partitions"
	}
	for _, field := range event.Fields {
		if field.Breaks != "" {
			return field.Breaks
		}
	}
	return ""
}

func breakingSetting(event *model.Event) string {
	isRetention := event.Name == "retention.ms" || event.Name == "retention.bytes"
	gainsPolicy := func(policy string) bool {
		return event.Name == "cleanup.policy" &&
			strings.Contains(event.New, policy) &&
			!strings.Contains(event.Old, policy)
	}
	switch {
	case isRetention && isLowerLimit(event.New, event.Old):
		return "records are deleted sooner"
	case gainsPolicy("delete"):
		return "old records are now deleted"
	case gainsPolicy("compact"):
		return "only a key's last record is kept"
	default:
		return ""
	}
}

// isLowerLimit reports whether one setting is a lower limit than another. A negative value means no limit.
func isLowerLimit(setting, other string) bool {
	limit, err := strconv.ParseInt(setting, 10, 64)
	if err != nil || limit < 0 {
		return false
	}
	otherLimit, err := strconv.ParseInt(other, 10, 64)
	if err != nil {
		return false
	}
	return otherLimit < 0 || limit < otherLimit
}

// Between writes the period in which an event must have happened, or "" if its start is not known.
func Between(event *model.Event, now time.Time) string {
	if event.Since.IsZero() {
		return ""
	}
	return fmt.Sprintf("between %s and %s %s",
		TimeWithWeekday(event.Since, now), TimeWithWeekday(event.At, now), Zone(event.At, now))
}

// FieldChange describes what a new version of a schema did to one field.
func FieldChange(change model.FieldChange) string {
	note := change.Note
	if change.Breaks != "" {
		note = Join(": ", "! "+change.Breaks, note)
	}
	declaration := declarationChange(change.Old, change.New)
	return strings.TrimSpace(fmt.Sprintf("%s %s  %s  %s", change.Sign, change.Path, declaration, note))
}

// Shifts describes how a field drifted between two profiles: null 0% → 12% · median 4 → 9.
func Shifts(drift *history.Drift) string {
	parts := make([]string, len(drift.Shifts))
	for i, shift := range drift.Shifts {
		change := shift.Old + " → " + shift.New
		switch {
		case shift.Measure == "share":
			parts[i] = strconv.Quote(shift.Value) + " " + change
		case shift.Measure == "field" && shift.Old == "absent":
			parts[i] = "added: " + shift.New
		case shift.Measure == "field" && shift.New == "absent":
			parts[i] = "removed: " + shift.Old
		default:
			parts[i] = shift.Measure + " " + change
		}
	}
	return strings.Join(parts, " · ")
}
