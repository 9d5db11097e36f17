package jsonschema

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"topiclens/model"
	"topiclens/schema/jsondoc"
)

// element is a JSON value in a schema's text. Unlike a decoded map, it keeps
// the order of keys and the digits of numbers.
type element struct {
	kind jx.Type
	raw  json.RawMessage
	// keys name the children of an object. A repeated key keeps its first
	// position and its last value.
	keys     []string
	children []*element
	index    map[string]int
	// id is set once the element has been read as a schema.
	id ID
}

func parseElement(text string) (*element, error) {
	data := jsondoc.TrimBOM([]byte(text))
	if err := (jsondoc.Walker{}).Walk(data, syntaxCheck{}); err != nil {
		return nil, err
	}
	return readElement(jx.DecodeBytes(data)), nil
}

// readElement ignores errors: the syntax and the depth have been checked.
func readElement(d *jx.Decoder) *element {
	e := &element{kind: d.Next()}
	raw, _ := d.Raw()
	e.raw = json.RawMessage(raw)
	switch e.kind {
	case jx.Object:
		e.index = map[string]int{}
		_ = jx.DecodeBytes(raw).Obj(func(d *jx.Decoder, key string) error {
			e.set(key, readElement(d))
			return nil
		})
	case jx.Array:
		_ = jx.DecodeBytes(raw).Arr(func(d *jx.Decoder) error {
			e.children = append(e.children, readElement(d))
			return nil
		})
	}
	return e
}

func (e *element) set(key string, value *element) {
	if i, repeated := e.index[key]; repeated {
		e.children[i] = value
		return
	}
	e.index[key] = len(e.keys)
	e.keys = append(e.keys, key)
	e.children = append(e.children, value)
}

// get returns an object's member, or nil.
func (e *element) get(key string) *element {
	if i, ok := e.index[key]; ok {
		return e.children[i]
	}
	return nil
}

// text is the content of a string, and empty for any other value or for nil.
func (e *element) text() string {
	if e == nil {
		return ""
	}
	return unquote(e.raw)
}

func unquote(raw json.RawMessage) string {
	if jx.Raw(raw).Type() != jx.String {
		return ""
	}
	text, _ := jx.DecodeBytes(raw).Str()
	return text
}

// list gives an array's items, and any other value as a list of one.
func (e *element) list() []*element {
	if e.kind == jx.Array {
		return e.children
	}
	return []*element{e}
}

func (e *element) is(literal string) bool { return string(e.raw) == literal }

func (e *element) isSchema() bool { return e.kind == jx.Object || e.kind == jx.Bool }

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// step follows one token of a JSON pointer, or returns nil.
func (e *element) step(token string) *element {
	if e.kind != jx.Array {
		return e.get(pointerEscapes.Replace(token))
	}
	if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(e.children) {
		return e.children[i]
	}
	return nil
}

// syntaxCheck is the visitor of a walk that is made only for its error.
type syntaxCheck struct{}

func (syntaxCheck) Scalar(model.Value) {}
func (syntaxCheck) Begin(model.Kind)   {}
func (syntaxCheck) Member([]byte)      {}
func (syntaxCheck) Branch([]byte)      {}
func (syntaxCheck) End()               {}
