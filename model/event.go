package model

import "time"

// EventKind classes an event.
type EventKind string

// A topic is "seen" if it may be older than the history, and "created" if an earlier listing lacked it.
const (
	EventSeen          EventKind = "seen"
	EventCreated       EventKind = "created"
	EventGone          EventKind = "gone"
	EventConfig        EventKind = "config"
	EventPartitions    EventKind = "partitions"
	EventReplication   EventKind = "replication"
	EventSchema        EventKind = "schema"
	EventCompatibility EventKind = "compatibility"
	EventProfile       EventKind = "profile"
)

// Event is one entry of a topic's history.
type Event struct {
	// ID tells a profile from other profiles, and a change from other changes.
	ID    uint64    `json:"id"`
	Topic string    `json:"topic"`
	Kind  EventKind `json:"kind"`
	// At is when it was observed. Kafka does not say when it happened, only that it had not by Since.
	At    time.Time `json:"at"`
	Since time.Time `json:"since,omitzero"`
	// Name is the setting or the subject.
	Name string `json:"name,omitempty"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
	// Default says that a setting's new value is the brokers', and not the topic's own.
	Default bool `json:"default,omitempty"`
	// Summary and Fields say what a schema's version changed, if the registry still had both.
	Summary string        `json:"summary,omitempty"`
	Fields  []FieldChange `json:"fields,omitempty"`
	Profile *SavedProfile `json:"profile,omitempty"`
}

// FieldChange is a field that a version added ("+"), removed ("-") or changed ("~").
type FieldChange struct {
	Sign string `json:"sign"`
	Path string `json:"path"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
	// Note says what the change means, and Breaks whom it breaks, if anyone.
	Note   string `json:"note,omitempty"`
	Breaks string `json:"breaks,omitempty"`
}

// SavedProfile is as much of a profile as it takes to compare it with another. It holds no personal value.
type SavedProfile struct {
	Records int64 `json:"records"`
	// To is the newest timestamp in the sample.
	To     time.Time    `json:"to,omitzero"`
	Fields []SavedField `json:"fields"`
	// Omitted counts the fields beyond those that are kept.
	Omitted int `json:"omitted,omitempty"`
}

// SavedField is one field of a [SavedProfile].
type SavedField struct {
	Path     string `json:"path"`
	Type     string `json:"type"`
	Count    int64  `json:"count"`
	Missing  int64  `json:"missing,omitempty"`
	Values   int64  `json:"values,omitempty"`
	Distinct int64  `json:"distinct,omitempty"`
	// Common counts the frequent values of a field that has few.
	Common map[string]int64 `json:"common,omitempty"`
	// Quantiles are pairs of a rank and a number, both rising.
	Quantiles [][2]float64 `json:"quantiles,omitempty"`
	Personal  bool         `json:"personal,omitempty"`
}
