package jsonschema

import (
	"encoding/json"

	"topiclens/model"
)

// Outline is a schema as written, with its references resolved. The field tree
// merges allOf, flattens unions and drops null branches, whereas a catalogue's
// field paths spell all of these out; so a tree carries its outline with it.
type Outline []*Declaration

// ID is a declaration's index in its outline. The zero ID stands for a schema
// that is absent, which allows anything.
type ID int

// RootID is the declaration at the top of the schema's own text.
const RootID ID = 1

// Declaration is one subschema.
type Declaration struct {
	// Name is what a $ref calls this declaration: the end of a pointer, an
	// anchor, or the name of a reference.
	Name string `json:"name,omitzero"`
	// Keywords are those of type, title, javaType, description, format, enum,
	// const and default that are written, whatever their values.
	Keywords model.Props `json:"keywords,omitzero"`
	// Props are the keywords that the tree has no other place for.
	Props model.Props `json:"props,omitzero"`
	// Properties is nil only when the keyword is absent.
	Properties []Property `json:"properties,omitzero"`
	Required   []string   `json:"required,omitzero"`
	// Ref is the target of $ref.
	Ref ID `json:"ref,omitzero"`
	// Items is the schema in items. Where that is a list or a boolean, it is
	// one that allows every position of the tuple.
	Items ID `json:"items,omitzero"`
	// Values is the schema in additionalProperties, unless that is a boolean.
	Values ID   `json:"values,omitzero"`
	OneOf  []ID `json:"oneOf,omitzero"`
	AnyOf  []ID `json:"anyOf,omitzero"`
	AllOf  []ID `json:"allOf,omitzero"`

	meaning
}

// meaning is what only compiling needs of a declaration.
type meaning struct {
	// title falls back on javaType.
	title, description, format string
	// types is nil when any type is allowed, and empty when none is.
	types []jsonType
	// symbols are the values of enum or const by type, and symbolTypes those
	// types in the order written.
	symbols     map[jsonType]*symbolSet
	symbolTypes []jsonType
	// item and value allow every item of an array and every value of a map,
	// whichever keywords describe them.
	item, value ID
	// dynamicRef is the target of $dynamicRef or $recursiveRef.
	dynamicRef ID
	// conditional subschemas apply to some values only.
	conditional []ID
	// closed forbids keys that are not declared; nullable is OpenAPI's keyword.
	closed, nullable bool
}

// Property is a member of an object.
type Property struct {
	Name   string `json:"name"`
	Schema ID     `json:"schema"`
}

// Text is the named keyword if it is a string, else empty.
func (d *Declaration) Text(keyword string) string { return unquote(d.Keywords.Get(keyword)) }

// choice lists the alternatives that make d a union.
func (d *Declaration) choice() []ID {
	if len(d.OneOf) > 0 {
		return d.OneOf
	}
	return d.AnyOf
}

// Follow passes along a chain of $ref to its end. A chain that never ends gives
// the zero ID.
func (o Outline) Follow(id ID) ID {
	for range model.MaxDepth {
		if o[id].Ref == 0 {
			return id
		}
		id = o[id].Ref
	}
	return 0
}

// The TypeProps that lead from a tree back to its outline.
const (
	outlineProp      = "$outline"
	alternativesProp = "$alternatives"
)

// OutlineOf recovers the outline from a [Plan.Root]. It is nil for any other field.
func OutlineOf(root *model.Field) Outline { return attached[Outline](root, outlineProp) }

// Alternatives lists the members of oneOf and anyOf, nested ones included,
// whose values a union reports under the given branch.
func Alternatives(branch *model.Field) []ID { return attached[[]ID](branch, alternativesProp) }

func attachment(name string, value any) model.Props {
	raw, _ := json.Marshal(value) // it holds only numbers, text and JSON that has been checked
	return model.Props{{Name: name, Value: raw}}
}

func attached[T any](f *model.Field, name string) (value T) {
	_ = json.Unmarshal(f.TypeProps.Get(name), &value) // an absent annotation leaves the zero value
	return value
}
