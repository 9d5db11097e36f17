package schema

import (
	"fmt"
	"sync"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/schema/avro"
	"topiclens/schema/payload"
)

const containerEncoding = "avro-container"

// maxContainerSchemas is how many different schemas the container files of one topic may have.
const maxContainerSchemas = 256

var (
	errContainerSchema  = diag.New(diag.Malformed, "the schema in an Avro container file does not parse")
	errContainerSchemas = diag.Errorf(diag.Malformed,
		"Avro container file not read, after %d different schemas", maxContainerSchemas)
)

// containerReader reads Avro's object container files, each of which holds its own schema.
// The zero containerReader is ready, and it is safe for concurrent use.
type containerReader struct {
	mu sync.Mutex
	// schemas holds the schemas by their text. One that does not parse has no walker.
	schemas map[string]*Compiled
}

// open returns the value in a container file, or an array of its values if it has not exactly one.
func (r *containerReader) open(data []byte) model.Payload {
	container, err := avro.ReadContainer(data)
	if err != nil {
		return model.Payload{Err: err}
	}
	text := string(container.Schema)
	body := container.Values
	if container.Count != 1 {
		text = fmt.Sprintf(`{"type":"array","items":%s}`, text)
		body = container.AsArray()
	}

	compiled, err := r.compile(text)
	if err != nil {
		return model.Payload{Err: err}
	}
	content := compiled.payload(body)
	content.Wrapping = containerEncoding
	return content
}

func (r *containerReader) compile(text string) (*Compiled, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	compiled, isKnown := r.schemas[text]
	if !isKnown {
		if len(r.schemas) == maxContainerSchemas {
			return nil, errContainerSchemas
		}
		// The cause would quote the record, so it is dropped.
		compiled, _ = compile(&model.SchemaSource{Format: model.FormatAvro, Text: text})
		if r.schemas == nil {
			r.schemas = map[string]*Compiled{}
		}
		r.schemas[text] = compiled
	}
	if compiled.walker == nil {
		return nil, errContainerSchema
	}
	return compiled, nil
}

// encoding returns the guess that a scalar inside a record is a container file. One that unpacks is evidence enough.
func (r *containerReader) encoding() *payload.Encoding {
	return &payload.Encoding{
		Name: containerEncoding,
		Read: func(written model.Value, v model.Visitor) error {
			if written.Kind != model.KindBytes || !avro.IsContainer(written.Bytes) {
				return payload.ErrMismatch
			}
			content := r.open(written.Bytes)
			return content.Walk(v)
		},
		Fits: payload.AlwaysFits,
	}
}
