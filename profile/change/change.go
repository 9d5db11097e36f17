// Package change finds the moments at which a topic's records changed, and what sets the affected records apart.
//
// [Find] reads the records into a table in order of time (collector.go, table.go). Each field gives several
// conditions, such as "is null" or "is above 100" (measure.go). A change is a step in the share of the records that
// meet a condition (steps.go), unless healthy topics have such steps too (healthy.go). Its cause is the group of
// records in which the step is concentrated (explain.go).
//
// If the read fails or is cancelled, the error comes with the changes in what was read.
package change

import (
	"regexp"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/profile/filter"
)

// Kind says what changed.
type Kind string

// The kinds of changes.
const (
	Null         Kind = "null"
	Absent       Kind = "absent"
	Empty        Kind = "empty"
	Type         Kind = "type"
	Format       Kind = "format"
	Scale        Kind = "scale"
	Sign         Kind = "sign"
	Distribution Kind = "distribution"
	Appeared     Kind = "appeared"
	Vanished     Kind = "vanished"
	Undecodable  Kind = "undecodable"
	Volume       Kind = "volume"
)

// isFault reports whether the kind is about values that are missing or unreadable, and not about what they are.
func (k Kind) isFault() bool {
	return k == Null || k == Absent || k == Empty || k == Type || k == Undecodable
}

// Unit says what the figures of a change are.
type Unit string

// The units.
const (
	Share          Unit = "share" // From 0 to 1.
	Median         Unit = "median"
	RecordsPerHour Unit = "records per hour"
)

// The paths of a record's metadata, as filters spell them.
const (
	PartitionPath model.Path = "@partition"
	SchemaPath    model.Path = "@schema"
	ErrorPath     model.Path = "@error"
	// VolumePath is the path of a change in the volume of the whole topic.
	VolumePath model.Path = "@time"
)

// Change is one moment at which the records changed.
type Change struct {
	Path model.Path
	Kind Kind
	// Subject says what was measured, such as "null", "= REFUNDED" or "median".
	Subject string
	// At is the time of the First record that is affected. Until is set if the records changed again later.
	At    time.Time
	Until time.Time
	First model.Position
	// IsApproximate is set if First is only the first in a sample.
	IsApproximate bool
	// Before and After are the figures of the periods on either side.
	Unit   Unit
	Before float64
	After  float64
	// IsRecovery is set if the change undoes the one before it. Its causes are then those of that one.
	IsRecovery bool
	// Filter matches the records that were counted. It is empty if no filter can tell them from the others.
	Filter string
	// Causes come best first.
	Causes []Cause
}

// HasMatchesAfter reports whether Filter matches any record after the change. It does not if a share fell
// to zero, as when a value vanished. The records to show are then the last ones before the change.
func (c *Change) HasMatchesAfter() bool {
	fellToZero := c.Unit == Share && c.After == 0
	return c.Filter == "" || !fellToZero
}

// Cause is a group of records that holds the affected ones.
type Cause struct {
	// The records of the group have one of the Values at Path. No value is personal.
	Path   model.Path
	Values []model.Value
	// Share is the group's share among the affected records, and Baseline that among the others of the same
	// period. If the whole period is in the group, Baseline is its share in the period before.
	Share    float64
	Baseline float64
}

// Filter returns the filter that matches the records of the group.
func (c *Cause) Filter() string {
	if len(c.Values) == 1 {
		return PathText(c.Path) + " " + equals(c.Path, c.Values[0])
	}
	return PathText(c.Path) + " " + isOneOf(c.Values)
}

// isOneOf returns the comparison with several values, without a path.
func isOneOf(values []model.Value) string {
	literals := make([]string, len(values))
	for i, value := range values {
		literals[i] = filter.Literal(value)
	}
	return "in (" + strings.Join(literals, ", ") + ")"
}

// equals returns the comparison with a value at a path, without the path.
func equals(path model.Path, value model.Value) string {
	return strings.TrimPrefix(filter.Equals(path, value), path.String()+" ")
}

// dottedHeader matches the path of a header whose name is quoted only because of its dots.
var dottedHeader = regexp.MustCompile(`^@header\."(\w[\w-]*(?:\.\w[\w-]*)+)"$`)

// PathText returns a path as a person would type it in a filter, where @header.app.version needs no quotes.
func PathText(path model.Path) string {
	return dottedHeader.ReplaceAllString(path.String(), "@header.$1")
}
