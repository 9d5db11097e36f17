package connectdata

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-faster/jx"

	"topiclens/model"
	"topiclens/schema/jsondoc"
)

// maxCachedBytes bounds the text of the embedded schemas that one [Envelopes] keeps compiled.
const maxCachedBytes = 4 << 20

// cloudEventData is the member that holds the data of a structured CloudEvent.
const cloudEventData = "data"

// Envelopes opens the records in which JsonConverter embeds a schema: {"schema": …, "payload": …}.
// It is for one side of one topic, whose records mostly repeat one schema.
// The zero value is ready, and it is safe for concurrent use.
type Envelopes struct {
	// last is the Connect schema that was met last. A record that repeats it is only compared with its text.
	last atomic.Pointer[embeddedSchema]

	mu          sync.Mutex
	byText      map[string]*embeddedSchema
	cachedBytes int
}

// embeddedSchema is the value of a record's member "schema".
type embeddedSchema struct {
	text []byte
	// compact is the text without white space.
	compact []byte
	// walker is nil if the text is no Connect schema.
	walker *walker
	// cloudEventWalker is for a record that has the envelope as its member "data".
	cloudEventWalker *walker
}

// Seen reports whether any record was an envelope.
func (e *Envelopes) Seen() bool { return e.last.Load() != nil }

// Open returns the payload of a record that is an envelope. A walk of it reports an object with the
// member "payload" and without "schema". Open reports false for any other record, which costs it very little.
func (e *Envelopes) Open(data []byte) (model.Payload, bool) {
	members, isObject := cutToken(jsondoc.TrimBOM(data), "{")
	if !isObject {
		return model.Payload{}, false
	}

	var schema *embeddedSchema
	var body []byte
	if value, ok := cutName(members, `"schema"`); ok {
		schema, body = e.splitSchemaFirst(value)
	} else if value, ok := cutName(members, `"payload"`); ok && bytes.Contains(value, []byte(`"schema"`)) {
		schema, body = e.splitPayloadFirst(value)
	}
	if schema == nil || schema.walker == nil {
		return model.Payload{}, false
	}

	e.remember(schema)
	return model.Payload{Walker: schema.walker, Body: body, EmbeddedSchema: schema.compact}, true
}

// OpenCloudEvent is [Envelopes.Open] for a CloudEvent whose data is the envelope, as Debezium's
// CloudEventsConverter writes it. It searches the whole record, so it is only for topics that have such records.
func (e *Envelopes) OpenCloudEvent(data []byte) (model.Payload, bool) {
	const dataName = `"` + cloudEventData + `":`
	attributes, value, found := bytes.Cut(data, []byte(dataName+`{"schema":`))
	isOwnMember := found && bytes.Count(attributes, []byte("{")) == 1
	if !isOwnMember || !bytes.Contains(attributes, []byte(`"specversion"`)) {
		return model.Payload{}, false
	}
	schema, rest := e.splitSchemaFirst(value)
	if schema == nil {
		return model.Payload{}, false
	}

	e.remember(schema)
	return model.Payload{
		Walker:         schema.cloudEventWalker,
		Body:           slices.Concat(attributes, []byte(dataName), rest),
		EmbeddedSchema: schema.compact,
		EnvelopeMember: cloudEventData,
	}, true
}

// remember keeps the schema that was met last. It writes only on a change, because all workers read that pointer.
func (e *Envelopes) remember(schema *embeddedSchema) {
	if e.last.Load() != schema {
		e.last.Store(schema)
	}
}

// splitSchemaFirst takes the text from the schema on. It returns the schema and the object without it, or nil.
// The rest is not checked, so a record that is cut off in its payload fails as any other JSON does.
func (e *Envelopes) splitSchemaFirst(text []byte) (schema *embeddedSchema, body []byte) {
	schema = e.last.Load()
	if schema == nil || !bytes.HasPrefix(text, schema.text) {
		schema = e.schemaAt(text)
	}
	if schema == nil || schema.walker == nil {
		return nil, nil
	}

	members, hasMore := cutToken(text[len(schema.text):], ",")
	if _, hasPayload := cutName(members, `"payload"`); !hasMore || !hasPayload {
		return nil, nil
	}
	return schema, slices.Concat([]byte("{"), members)
}

// splitPayloadFirst is splitSchemaFirst for the text from the payload on. Producers that sort their keys write that.
func (e *Envelopes) splitPayloadFirst(text []byte) (schema *embeddedSchema, body []byte) {
	payload, err := jx.DecodeBytes(text).Raw()
	if err != nil {
		return nil, nil
	}
	members, hasMore := cutToken(text[len(payload):], ",")
	value, hasSchema := cutName(members, `"schema"`)
	if !hasMore || !hasSchema {
		return nil, nil
	}

	schema = e.schemaAt(value)
	if schema == nil {
		return nil, nil
	}
	return schema, slices.Concat([]byte(`{"payload":`), payload, value[len(schema.text):])
}

// schemaAt returns the schema that text starts with, or nil if that is neither an object nor null.
func (e *Envelopes) schemaAt(text []byte) *embeddedSchema {
	decoder := jx.DecodeBytes(text)
	if next := decoder.Next(); next != jx.Object && next != jx.Null {
		return nil
	}
	raw, err := decoder.Raw()
	if err != nil {
		return nil
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	if schema := e.byText[string(raw)]; schema != nil {
		return schema
	}
	if e.byText == nil || e.cachedBytes > maxCachedBytes {
		e.byText = map[string]*embeddedSchema{}
		e.cachedBytes = 0
	}
	schema := compileEmbedded(bytes.Clone(raw))
	e.byText[string(raw)] = schema
	e.cachedBytes += len(raw)
	return schema
}

// cutToken returns what follows a token at the start of text. It skips white space on both sides of the token.
func cutToken(text []byte, token string) (rest []byte, ok bool) {
	rest, ok = bytes.CutPrefix(skipSpace(text), []byte(token))
	return skipSpace(rest), ok
}

// cutName returns what follows a member's quoted name and its colon.
func cutName(text []byte, quotedName string) (rest []byte, ok bool) {
	rest, ok = cutToken(text, quotedName)
	if !ok {
		return nil, false
	}
	return cutToken(rest, ":")
}

func skipSpace(text []byte) []byte {
	if len(text) > 0 && text[0] > ' ' {
		return text // Every JSON record comes here several times, and TrimLeft takes long to start.
	}
	return bytes.TrimLeft(text, " \n\t\r")
}

// connectSchema is a schema as JsonConverter writes it.
type connectSchema struct {
	Type       string         `json:"type"`
	Name       string         `json:"name"`
	Parameters map[string]any `json:"parameters"`
	// Field is the name of the member, in a struct's Fields.
	Field  *string          `json:"field"`
	Fields []*connectSchema `json:"fields"`
	Items  *connectSchema   `json:"items"`
	Keys   *connectSchema   `json:"keys"`
	Values *connectSchema   `json:"values"`
}

// compileEmbedded compiles valid JSON. The schema is null for a record that had none in Connect.
func compileEmbedded(text []byte) *embeddedSchema {
	embedded := &embeddedSchema{text: text}
	var schema *connectSchema
	var compact bytes.Buffer
	if json.Unmarshal(text, &schema) != nil || json.Compact(&compact, text) != nil {
		return embedded
	}

	root := &node{}
	if schema != nil {
		if !schema.isValid() {
			return embedded
		}
		root.named = map[string]*node{model.PayloadMember: schema.node()}
	}
	embedded.compact = bytes.ToValidUTF8(compact.Bytes(), []byte("\uFFFD"))
	embedded.walker = &walker{inner: jsondoc.Walker{}, root: root}
	event := &node{named: map[string]*node{cloudEventData: root}}
	embedded.cloudEventWalker = &walker{inner: jsondoc.Walker{}, root: event}
	return embedded
}

// isValid reports whether s is a Connect schema, and not a JSON Schema or anything else in a member of that name.
func (s *connectSchema) isValid() bool {
	if s == nil {
		return false
	}
	switch s.Type {
	case "int8", "int16", "int32", "int64", "float", "double", "boolean", "string", "bytes":
		return true
	case "array":
		return s.Items.isValid()
	case "map":
		return s.Keys.isValid() && s.Values.isValid()
	case "struct":
		isInvalid := func(member *connectSchema) bool { return !member.isValid() || member.Field == nil }
		return s.Fields != nil && !slices.ContainsFunc(s.Fields, isInvalid)
	default:
		return false
	}
}

// node returns the node of a valid schema.
func (s *connectSchema) node() *node {
	n := &node{semantic: lookup(s.Name, s.Parameters)}
	switch {
	case s.Type == "struct":
		n.named = make(map[string]*node, len(s.Fields))
		for _, member := range s.Fields {
			n.named[*member.Field] = member.node()
		}
	case s.Type == "array":
		n.element = s.Items.node()
	case s.Type == "map" && s.Keys.Type == "string":
		n.isMap = true
		n.element = s.Values.node()
	case s.Type == "map":
		n.element = &node{pair: &[2]*node{s.Keys.node(), s.Values.node()}}
	case n.semantic != nil:
	case s.Type == "bytes":
		n.semantic = base64Type
	case s.Type == "float", s.Type == "double":
		n.semantic = floatType
	}
	return n
}
