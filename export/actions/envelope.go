package actions

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"

	"topiclens/model"
)

// The types of the events that DataHub publishes.
const (
	changeLog          = "MetadataChangeLogEvent_v1"
	entityChange       = "EntityChangeEvent_v1"
	relationshipChange = "RelationshipChangeEvent_v1"
)

// Envelope is an event on its way through a pipeline. A step that changes it
// returns a new one, since a retry starts again from the original.
type Envelope struct {
	Type string `json:"event_type"`
	// Event and Meta are JSON objects.
	Event json.RawMessage `json:"event"`
	Meta  json.RawMessage `json:"meta"`
}

// JSON gives the envelope on one line, with its members in their order.
func (e *Envelope) JSON() []byte {
	out := bytes.NewBuffer(model.AppendQuoted([]byte(`{"event_type":`), []byte(e.Type)))
	out.WriteString(`,"event":`)
	_ = json.Compact(out, e.Event) // both were checked on their way in
	out.WriteString(`,"meta":`)
	_ = json.Compact(out, e.Meta)
	return append(out.Bytes(), '}')
}

// parseEnvelope reads an envelope that a file or a plug-in gave.
func parseEnvelope(data []byte) (*Envelope, error) {
	var e Envelope
	err := json.Unmarshal(data, &e)
	if e.Meta == nil || string(e.Meta) == "null" {
		e.Meta = []byte("{}")
	}
	if err != nil || e.Type == "" || !bytes.HasPrefix(e.Event, []byte("{")) || e.Meta[0] != '{' {
		return nil, errors.New("not an envelope; give a JSON object with the text event_type and the objects event and meta")
	}
	return &e, nil
}

// sameJSON reports whether two envelopes differ in nothing but spelling and the order of members.
func sameJSON(a, b *Envelope) bool {
	var values [2]any
	for i, e := range []*Envelope{a, b} {
		decoder := json.NewDecoder(bytes.NewReader(e.JSON()))
		decoder.UseNumber()
		_ = decoder.Decode(&values[i]) // an envelope is valid JSON
	}
	return reflect.DeepEqual(values[0], values[1])
}
