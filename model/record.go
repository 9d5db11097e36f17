package model

import (
	"fmt"
	"time"
)

// Record is one committed record. A record whose Value is nil is a tombstone.
type Record struct {
	Position
	// Millis is the timestamp in milliseconds since the epoch, or negative if there is none.
	Millis  int64
	Key     []byte
	Value   []byte
	Headers []Header
}

// Time returns the record's timestamp in UTC.
func (r *Record) Time() time.Time { return time.UnixMilli(r.Millis).UTC() }

// Size returns the number of bytes in the key, the value and the headers.
func (r *Record) Size() int {
	size := len(r.Key) + len(r.Value)
	for _, header := range r.Headers {
		size += len(header.Name) + len(header.Value)
	}
	return size
}

// MemoryBytes estimates the memory that the record keeps alive.
func (r *Record) MemoryBytes() int64 {
	const overhead = 100
	return int64(r.Size()) + overhead
}

// WalkHeaders reports the headers to v as one record, whose members are text, bytes or null.
func (r *Record) WalkHeaders(v Visitor) {
	v.Begin(KindRecord)
	for _, header := range r.Headers {
		v.Member([]byte(header.Name))
		v.Scalar(TextOrBytes(header.Value))
	}
	v.End()
}

// Position locates a record in its topic.
type Position struct {
	Partition int32 `json:"partition"`
	Offset    int64 `json:"offset"`
}

// String returns the partition and the offset, such as "2:7".
func (p Position) String() string { return fmt.Sprintf("%d:%d", p.Partition, p.Offset) }

// Header is a record's header. Names can repeat, and a value can be nil.
type Header struct {
	Name  string
	Value []byte
}

// Side is either the key or the value of a record.
type Side uint8

// The two sides. They can index an array of two.
const (
	ValueSide Side = iota
	KeySide
)

// String returns "key" or "value", as the names of subjects spell it.
func (s Side) String() string {
	if s == KeySide {
		return "key"
	}
	return "value"
}

// Flag returns the flag that sets an option for the side, such as "--key-format" for "format".
func (s Side) Flag(option string) string {
	if s == KeySide {
		return "--key-" + option
	}
	return "--" + option
}

// Root returns the path at which the side's fields start.
func (s Side) Root() Path {
	if s == KeySide {
		return KeyRoot
	}
	return ValueRoot
}

// Of returns the bytes of that side of a record.
func (s Side) Of(r *Record) []byte {
	if s == KeySide {
		return r.Key
	}
	return r.Value
}

// Payload is a key or a value without its wire header, ready to be walked.
// The zero Payload is a null key or a tombstone.
type Payload struct {
	// Schema is the writer's schema, or nil for JSON, text and bytes.
	Schema *Schema
	Walker Walker
	Body   []byte
	// EmbeddedSchema is the JSON of the member "schema" of an [EnvelopeConnect], which a walk leaves out.
	EmbeddedSchema []byte
	// EnvelopeMember is the member that holds that envelope, or "" if the whole payload is one.
	EnvelopeMember string
	// Wrapping names what was taken off to reach Body, if that was recognised and not declared, such as
	// "avro-container". A [View] then shows the value as a guess, beside the bytes that were written.
	Wrapping string
	// ByFieldNumber is set if the user declared Protobuf and there is no schema, so that numbers name the members.
	ByFieldNumber bool
	// Err says why the payload cannot be walked.
	Err error
	// Misfit says why a payload that can be walked does not fit its topic, such as raw JSON among Avro records.
	Misfit error
	// Unchecked says why a payload that can be walked cannot be checked for personal data, so that
	// all of it is withheld. It does not count if the payload is one scalar that a guess can read.
	Unchecked error
	// Guesses is nil unless the topic's sample gave a guess for this side.
	Guesses Guesses
}

// IsNull reports whether the payload is a null key or a tombstone. One that failed is neither.
func (p *Payload) IsNull() bool { return p.Walker == nil && p.Err == nil }

// Walk reports the payload's value to v, without guesses. The value of the zero Payload is null.
func (p *Payload) Walk(v Visitor) error {
	switch {
	case p.Err != nil:
		return p.Err
	case p.Walker == nil:
		v.Scalar(Null())
		return nil
	default:
		return p.Walker.Walk(p.Body, v)
	}
}

// DecodableRecord is a record whose key and value are ready to be walked.
type DecodableRecord struct {
	*Record
	// Topic is the name of the topic that the record is from.
	Topic        string
	KeyPayload   Payload
	ValuePayload Payload
	// HeaderGuesses is nil unless the topic's sample gave a guess for a header.
	HeaderGuesses Guesses
}

// Build decodes the whole record, with its guesses. It masks nothing.
func (r *DecodableRecord) Build() *View {
	view := &View{Record: r.Record, Schema: r.ValuePayload.Schema, KeySchema: r.KeyPayload.Schema}
	view.Value, view.Err = buildTree(&r.ValuePayload, r.Value)
	view.Key, view.KeyErr = buildTree(&r.KeyPayload, r.Key)
	if view.Err == nil {
		view.Misfit = r.ValuePayload.Misfit
	}

	var headers treeBuilder
	r.WalkGuessedHeaders(&headers)
	view.Headers = headers.root
	return view
}
