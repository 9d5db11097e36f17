package reconcile

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"

	"topiclens/export/aspect"
)

// object is a JSON object. Aspects are merged in this form so that members which
// package aspect does not know survive. Reading what is absent gives a zero value.
type object map[string]any

func parse(text []byte) object {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var o object
	if decoder.Decode(&o) != nil {
		return nil
	}
	return o
}

func parseAspect(a aspect.Aspect) object {
	text, _ := json.Marshal(a) // aspects hold nothing that JSON cannot
	return parse(text)
}

func (o object) aspect(name string) aspect.Aspect {
	text, _ := aspect.Marshal(o) // it came from JSON
	return &aspect.Raw{AspectName: name, JSON: text}
}

func asObject(value any) object {
	o, _ := value.(map[string]any)
	return o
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

// set stores a text or an object, and takes an empty text or a nil object for no member.
func (o object) set(name string, value any) {
	if nested, isObject := value.(object); isObject && nested != nil {
		o[name] = map[string]any(nested)
	} else if isObject || value == "" {
		delete(o, name)
	} else {
		o[name] = value
	}
}

// overlaid is a copy of o with the members of top.
func (o object) overlaid(top object) object {
	both := object{}
	maps.Copy(both, o)
	maps.Copy(both, top)
	return both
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
