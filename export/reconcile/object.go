package reconcile

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"

	"topiclens/export/aspect"
)

// object is a JSON object. Aspects are merged in this form, so that the members which package
// aspect does not know survive. Reading a member that is absent, or of another type, gives a zero value.
type object map[string]any

// parseObject returns nil if text is not a JSON object.
func parseObject(text []byte) object {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()

	var o object
	if err := decoder.Decode(&o); err != nil {
		return nil
	}
	return o
}

// objectFrom returns an aspect, or a part of one, as an object.
func objectFrom(value any) object {
	text, _ := json.Marshal(value) // aspects hold nothing that JSON cannot
	return parseObject(text)
}

// asObject returns a decoded JSON value as an object, or nil if it is something else.
func asObject(value any) object {
	o, _ := value.(map[string]any)
	return o
}

func (o object) toAspect(name string) aspect.Aspect {
	text, _ := aspect.Marshal(o) // it came from JSON
	return &aspect.Raw{AspectName: name, JSON: text}
}

func (o object) object(name string) object { return asObject(o[name]) }

func (o object) text(name string) string {
	text, _ := o[name].(string)
	return text
}

func (o object) list(name string) []any {
	list, _ := o[name].([]any)
	return list
}

// setText sets a member, or removes it if text is empty.
func (o object) setText(name, text string) {
	if text == "" {
		delete(o, name)
		return
	}
	o[name] = text
}

// setObject sets a member, or removes it if value is nil.
func (o object) setObject(name string, value object) {
	if value == nil {
		delete(o, name)
		return
	}
	o[name] = map[string]any(value) // the type that the decoder gives, so that equal objects compare equal
}

// clone returns a shallow copy. It is never nil.
func (o object) clone() object {
	clone := object{}
	maps.Copy(clone, o)
	return clone
}

// with returns a shallow copy of o in which the members of overrides are added or replaced.
func (o object) with(overrides object) object {
	merged := o.clone()
	maps.Copy(merged, overrides)
	return merged
}

// includes reports whether o has every member of part, with the same value.
func (o object) includes(part object) bool {
	for name, value := range part {
		if !reflect.DeepEqual(o[name], value) {
			return false
		}
	}
	return true
}
