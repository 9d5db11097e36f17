package text

import (
	"fmt"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/profile/query"
	"topiclens/profile/scan"
)

// This file words the result of a query.

// QueryCell writes a label or an aggregate for a person. A label keeps every digit, since it may be an id.
// A period is written in the zone, unless it is of whole days, which start at midnight in UTC.
func QueryCell(cell query.Cell, column query.Column, zone *time.Location) string {
	switch {
	case cell.Kind == model.KindNull:
		return "null"
	case cell.Masked:
		return model.Mask
	case column.Every > 0 && column.Every%day == 0:
		return cell.Time().Format(time.DateOnly)
	case column.Every > 0:
		return cell.Time().In(zone).Format(periodLayout(column.Every))
	case cell.Kind == model.KindString:
		return unmistakable(cell.String())
	case column.IsLabel, cell.Kind.IsTemporal():
		return cell.String()
	case cell.Estimated:
		return "≈" + Number(cell.Value)
	default:
		return Number(cell.Value)
	}
}

// unmistakable quotes text that would pass for null, or whose blanks would not show.
func unmistakable(s string) string {
	if s == "" || s == "null" || strings.TrimSpace(s) != s {
		return `"` + s + `"`
	}
	return s
}

// periodLayout returns the shortest layout that tells periods of that length apart.
func periodLayout(every time.Duration) string {
	switch {
	case every%time.Minute == 0:
		return "2006-01-02 15:04"
	case every%time.Second == 0:
		return time.DateTime
	default:
		return "2006-01-02 15:04:05.000"
	}
}

// QueryFacts says what the result of a query that has ended is true of. The most important fact comes first.
func QueryFacts(result *query.Result) []string {
	coverage := &result.Coverage
	facts := []string{querySize(coverage)}
	if result.IsExact() {
		facts = append(facts, "exact")
	}
	if len(coverage.OpenTransactions) > 0 {
		facts = append(facts, heldBackFact)
	}
	if len(result.Estimated) > 0 {
		facts = append(facts, "≈ "+strings.Join(result.Estimated, ", "))
	}
	if count := coverage.NotDecoded(); count > 0 {
		facts = append(facts, Count(count)+" not decoded")
	}
	if coverage.Tombstones > 0 {
		facts = append(facts, Plural(coverage.Tombstones, "tombstone")+" left out")
	}
	if keys := coverage.Keys; keys != nil && keys.Deleted > 0 {
		facts = append(facts, Plural(keys.Deleted, "key")+" deleted")
	}
	return facts
}

// querySize words how much a query read: "whole topic, 30 records", or "whole window, 8 keys in 30 records".
func querySize(coverage *query.Coverage) string {
	noun := "record"
	switch {
	case coverage.Selection.Where != "":
		noun = "match"
	case coverage.Selection.LastOfKey:
		noun = "key"
	}
	size := Plural(coverage.Records, noun)

	scope := coverage.Scope()
	switch {
	case scope == model.ScopeSample:
		return "partial, " + size
	case coverage.Keys != nil:
		size += " in " + Plural(coverage.Keys.Read, "record")
	}
	return fmt.Sprintf("whole %s, %s", scope, size)
}

// QueryWarnings says which values and records a query could not use, apart from those that do not decode.
func QueryWarnings(coverage *query.Coverage) []string {
	var warnings []string
	for _, ignored := range coverage.Ignored {
		warnings = append(warnings,
			fmt.Sprintf("%s: %s of the values are %s", ignored.Column, Count(ignored.Count), ignored.Reason))
	}
	for _, path := range coverage.Missing {
		warnings = append(warnings, "none of the records has "+path)
	}
	return append(warnings, KeyWarnings(coverage.Keys)...)
}

// KeyWarnings says which records a read of the last record of each key had no use for. keys may be nil.
func KeyWarnings(keys *scan.KeyCounts) []string {
	if keys == nil || keys.Keyless == 0 {
		return nil
	}
	return []string{Plural(keys.Keyless, "record") + " without a key left out"}
}

// GroupCount words how many groups a result shows: "4 groups", or "first 50 of 1,200 groups".
func GroupCount(result *query.Result) string {
	if result.Len() < result.Groups {
		return fmt.Sprintf("first %s of %s", Count(result.Len()), Plural(result.Groups, "group"))
	}
	return Plural(result.Groups, "group")
}
