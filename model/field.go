package model

import (
	"encoding/json"
	"slices"
	"strings"
)

// MaxFields caps a field tree. Types are expanded at every use, so a short
// schema can describe an enormous tree; past the cap, fields are marked Cut.
const MaxFields = 50_000

// Field is a node of the one tree that Avro, Protobuf, JSON Schema and
// inference all produce.
type Field struct {
	// Name is a member's name or a branch's label. It is empty for a root, an
	// array's item and a map's value.
	Name string
	Kind Kind
	// Type is the schema's own word for the type: long, sfixed32, integer, record.
	Type string
	// TypeName is the full name of a named type: shop.Address.
	TypeName string
	// Logical refines Type: an Avro logical type or a JSON Schema format.
	Logical string
	// Nullable says that null is allowed. Null is never a branch of a union.
	Nullable bool
	// Optional marks a JSON member that a record may lack, and Required a Protobuf one that it may not.
	Optional, Required bool
	// Number is what names a Protobuf member on the wire.
	Number int
	// Doc documents the member and TypeDoc its type.
	Doc, TypeDoc string
	// Default is nil when the schema gives none.
	Default json.RawMessage
	// Props annotate the member and TypeProps its type.
	Props, TypeProps Props
	// Symbols are an enum's values.
	Symbols []string
	// Recursive marks a type that recurs on the path from the root, and Cut a
	// field beyond MaxFields. Neither has children, though a walk enters both.
	Recursive, Cut bool
	// Children are a record's members, a union's branches, an array's item or
	// a map's value.
	Children []*Field
}

// ShortName is TypeName without its namespace.
func (f *Field) ShortName() string { return f.TypeName[strings.LastIndexByte(f.TypeName, '.')+1:] }

// Label names the type for a reader: the logical type, else the type's name,
// else the schema's word for it.
func (f *Field) Label() string {
	switch {
	case f.Logical != "":
		return f.Logical
	case f.TypeName != "" && f.Kind == KindRecord:
		return f.ShortName()
	case f.Kind == KindEnum || f.Type == "":
		return f.Kind.String()
	default:
		return f.Type
	}
}

// Description is the member's documentation, else its type's.
func (f *Field) Description() string {
	if f.Doc != "" {
		return f.Doc
	}
	return f.TypeDoc
}

// Members lists a record's members with every oneof flattened.
func (f *Field) Members() []*Field {
	var members []*Field
	for _, child := range f.Children {
		if child.Kind == KindOneOf {
			members = append(members, child.Members()...)
		} else {
			members = append(members, child)
		}
	}
	return members
}

// ChildPath is the path of one of f's children, given the path of f.
func (f *Field) ChildPath(path Path, child *Field) Path {
	switch {
	case child.Kind == KindOneOf:
		return path
	case f.Kind == KindArray:
		return path.Items()
	case f.Kind == KindMap:
		return path.Values()
	case f.Kind == KindUnion:
		return path.Branch(child.Name)
	default:
		return path.Member(child.Name)
	}
}

// Visit calls fn for f, at path, and then for everything that a walk can report below it.
func (f *Field) Visit(path Path, fn func(Path, *Field)) {
	if f.Kind != KindOneOf {
		fn(path, f)
	}
	// A scalar can have children: Protobuf's Timestamp is a message read as one value.
	if f.Kind.IsScalar() || f.Kind == KindAny {
		return
	}
	for _, child := range f.Children {
		child.Visit(f.ChildPath(path, child), fn)
	}
}

// Prop is one annotation of a schema.
type Prop struct {
	Name  string
	Value json.RawMessage
}

// Props are annotations in the order written.
type Props []Prop

// Get returns the named annotation, or nil.
func (p Props) Get(name string) json.RawMessage {
	for _, prop := range p {
		if prop.Name == name {
			return prop.Value
		}
	}
	return nil
}

// Overlay returns p with the annotations of top replacing or following its own.
func (p Props) Overlay(top Props) Props {
	merged := slices.Clone(p)
	for _, prop := range top {
		if i := slices.IndexFunc(merged, func(q Prop) bool { return q.Name == prop.Name }); i >= 0 {
			merged[i] = prop
		} else {
			merged = append(merged, prop)
		}
	}
	return merged
}

// Strings reads the named annotation as a list of texts. A lone text is a list of one.
func (p Props) Strings(name string) []string {
	var value any
	if json.Unmarshal(p.Get(name), &value) != nil {
		return nil
	}
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	var texts []string
	for _, item := range items {
		if text, ok := item.(string); ok && text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}
