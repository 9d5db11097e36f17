package aspect

import (
	"cmp"
	"slices"
	"strings"

	"topiclens/model"
)

// protobufScalars gives a scalar's token in a field path, and its type.
var protobufScalars = map[string]struct{ token, class string }{
	"bool":     {"bool", "Boolean"},
	"bytes":    {"bytes", "Bytes"},
	"string":   {"string", "String"},
	"enum":     {"enum", "Enum"},
	"float":    {"float", "Number"},
	"double":   {"double", "Number"},
	"int32":    {"int", "Number"},
	"sint32":   {"int", "Number"},
	"uint32":   {"int", "Number"},
	"int64":    {"long", "Number"},
	"sint64":   {"long", "Number"},
	"uint64":   {"long", "Number"},
	"fixed32":  {"int", "Fixed"},
	"sfixed32": {"int", "Fixed"},
	"fixed64":  {"long", "Fixed"},
	"sfixed64": {"long", "Fixed"},
}

// protobufRows lists the fields of every message that DataHub takes for a root,
// and of the message that the records use, sorted by path.
func protobufRows(schema *model.Schema, at origin) []row {
	messages := slices.Clone(schema.Messages)
	// Only DataHub's own roots decide this, or the records would move their paths.
	several := len(messages) > 1
	if root := schema.Root; root != nil {
		if i := slices.IndexFunc(messages, func(m *model.Field) bool { return m.TypeName == root.TypeName }); i >= 0 {
			messages[i] = root
		} else {
			messages = append(messages, root)
		}
	}
	var table protobufTable
	for _, message := range messages {
		here := protobufPlace{prefix: at.prefix + protobufToken(message), path: at.root, unprofiled: message != schema.Root}
		if several {
			here.prefix += "." + message.ShortName()
			table.addRoot(message, here)
		}
		table.addMembers(message, here)
	}
	slices.SortStableFunc(table, func(a, b row) int { return strings.Compare(a.FieldPath, b.FieldPath) })
	return table
}

// protobufPlace is a field's path in the catalogue and in a profile.
type protobufPlace struct {
	prefix     string
	path       model.Path
	unprofiled bool
}

type protobufTable []row

func (t *protobufTable) addRoot(message *model.Field, at protobufPlace) {
	r := protobufRow(message, message, at)
	r.Nullable, r.NativeDataType = false, "message"
	*t = append(*t, r)
}

func (t *protobufTable) addMembers(parent *model.Field, at protobufPlace) {
	// A profile has a Timestamp or a Decimal as one value, and nothing on its parts.
	at.unprofiled = at.unprofiled || parent.Kind.IsScalar()
	for _, member := range parent.Children {
		here := at
		here.path = parent.ChildPath(at.path, member)
		switch member.Kind {
		case model.KindArray:
			t.addRepeated(member, here)
		case model.KindMap:
			t.addMap(member, here)
		default:
			t.addSingle(member.Name, member, here)
		}
	}
}

func (t *protobufTable) addSingle(name string, field *model.Field, at protobufPlace) {
	at.prefix += protobufToken(field) + "." + name
	*t = append(*t, protobufRow(field, field, at))
	t.addMembers(field, at)
}

func (t *protobufTable) addRepeated(field *model.Field, at protobufPlace) {
	item := field.Children[0]
	at = t.addArrayRow(field, item, at, at.path.Items())
	at.path = at.path.Items()
	t.addMembers(item, at)
}

// addMap shows a map as it is on the wire: a repeated message with a key and a value.
func (t *protobufTable) addMap(field *model.Field, at protobufPlace) {
	entry := &model.Field{Kind: model.KindRecord, TypeName: field.TypeName}
	at = t.addArrayRow(field, entry, at, at.path.Values())
	keys, values := at, at
	keys.path, values.path = at.path.Keys(), at.path.Values()
	t.addSingle("key", &model.Field{Type: pythonStr(field.TypeProps.Get("keyType"))}, keys)
	t.addSingle("value", field.Children[0], values)
}

func (t *protobufTable) addArrayRow(field, item *model.Field, at protobufPlace, values model.Path) protobufPlace {
	at.prefix += ".[type=array]" + protobufToken(item) + "." + field.Name
	r := protobufRow(field, item, at)
	r.Type = fieldType("Array", TypeDetail{NestedType: []string{r.NativeDataType}})
	if !r.unprofiled {
		r.values = values
	}
	*t = append(*t, r)
	return at
}

// protobufRow describes a field whose values have the type of value. As in
// DataHub, a key's rows are told by their paths and not by IsPartOfKey.
func protobufRow(field, value *model.Field, at protobufPlace) row {
	class := cmp.Or(protobufScalars[value.Type].class, "Record")
	if value.Kind == model.KindOneOf {
		class = "Union"
	}
	r := row{
		SchemaField: SchemaField{
			FieldPath:      at.prefix,
			Nullable:       true,
			Type:           fieldType(class, TypeDetail{}),
			NativeDataType: cmp.Or(value.TypeName, value.Type),
			Recursive:      value.Recursive,
		},
		props:      value.TypeProps.Overlay(field.Props),
		unprofiled: at.unprofiled || value.Kind == model.KindOneOf,
	}
	if !r.unprofiled {
		r.place, r.values = at.path, at.path
	}
	if description := cmp.Or(field.Doc, value.TypeDoc); description != "" {
		r.Description = &description
	}
	if len(r.props) > 0 {
		r.JSONProps = pythonJSON(r.props)
	}
	return r
}

func protobufToken(value *model.Field) string {
	token := cmp.Or(protobufScalars[value.Type].token, strings.ReplaceAll(value.TypeName, ".", "_"))
	if value.Kind == model.KindOneOf {
		token = "union"
	}
	return ".[type=" + token + "]"
}
