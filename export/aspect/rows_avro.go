package aspect

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"topiclens/model"
)

// avroRows lists an Avro schema's rows in the order declared.
//
// A field's type is followed through arrays, maps and unions, each adding a
// token to the path. Every union and every type that ends the descent gets a
// row, and all of those rows describe the field as a whole.
func avroRows(schema *model.Schema, at origin) []row {
	if schema.Root == nil {
		return nil
	}
	table := avroTable{key: at.key}
	start := avroPosition{path: at.prefix, token: "[version=2.0]", place: at.root, values: at.root}
	if at.key {
		start.token = "[key=True]"
	}
	table.addType(schema.Root, nil, start)
	return table.rows
}

type avroTable struct {
	key  bool
	rows []row
}

// avroPosition is how far a descent has come.
type avroPosition struct {
	// path is DataHub's field path so far, and token the last type in it.
	path, token   string
	place, values model.Path
}

// addType adds the rows of typ, a part of field's type. Above the outermost
// records there is no field, and a row describes typ itself.
func (t *avroTable) addType(typ, field *model.Field, outer avroPosition) {
	at := outer
	at.token = avroToken(typ)
	at.path += ".[type=" + at.token + "]"

	switch {
	case typ.Kind == model.KindArray, typ.Kind == model.KindMap:
	case field != nil:
		name := avroName(field.Name)
		t.addRow(field, at.path+"."+name, avroNativeType(field, name, at.token), typ.Recursive, at)
		if typ.Kind == model.KindRecord {
			at.path += "." + name
		}
	case typ.Kind != model.KindRecord:
		t.addRow(typ, at.path, avroNativeType(typ, at.token, outer.token), false, at)
	}

	for _, child := range typ.Children {
		inner := at
		inner.values = typ.ChildPath(at.values, child)
		switch typ.Kind {
		case model.KindRecord:
			inner.place = inner.values
			t.addType(child, child, inner)
		case model.KindUnion:
			inner.place = inner.values
			t.addType(child, field, inner)
		default:
			t.addType(child, field, inner)
		}
	}
}

func (t *avroTable) addRow(f *model.Field, path, nativeType string, recursive bool, at avroPosition) {
	props := avroProps(f)
	t.rows = append(t.rows, row{
		SchemaField: SchemaField{
			FieldPath:      path,
			Nullable:       avroNullable(f),
			Description:    avroDescription(f, props),
			Type:           avroFieldType(f),
			NativeDataType: nativeType,
			Recursive:      recursive,
			IsPartOfKey:    t.key,
			JSONProps:      avroJSONProps(props),
		},
		props: props, place: at.place, values: at.values,
	})
}

func avroToken(typ *model.Field) string {
	if typ.Kind == model.KindRecord && typ.TypeName != "" {
		return avroName(typ.TypeName)
	}
	return typ.Type
}

// avroName is a record's or a field's name in a path. DataHub drops everything
// up to a dot from both, and shortens the names that it generates for Hive's structs.
func avroName(name string) string {
	name = name[strings.LastIndexByte(name, '.')+1:]
	if strings.HasPrefix(name, "__struct_") {
		return "struct"
	}
	if rest, ok := strings.CutPrefix(name, "__structn_"); ok {
		ordinal, _, _ := strings.Cut(rest, "_")
		return "struct" + ordinal
	}
	return name
}

// avroNativeType follows DataHub in taking the last step of the row's path or,
// where the schema wrote a union, the step before it.
func avroNativeType(f *model.Field, last, previous string) string {
	if override := f.TypeProps.Get("native_data_type"); override != nil {
		return pythonStr(override)
	}
	if avroIsUnion(f) {
		return previous
	}
	return last
}

// avroIsUnion counts a union of null and one type, which the tree shows as that type.
func avroIsUnion(f *model.Field) bool {
	return f.Kind == model.KindUnion || f.Nullable && f.Kind != model.KindNull
}

func avroNullable(f *model.Field) bool {
	return f.Nullable || string(f.TypeProps.Get("_nullable")) == "true" ||
		f.Kind == model.KindUnion && slices.ContainsFunc(f.Children, avroNullable)
}

var avroTypeNames = map[string]string{
	"null": "Null", "boolean": "Boolean", "int": "Number", "long": "Number", "float": "Number", "double": "Number",
	"bytes": "Bytes", "string": "String", "enum": "Enum", "fixed": "Fixed",
	"record": "Record", "error": "Record", "array": "Array", "map": "Map", "union": "Union",
}

// avroLogicalTypeNames are the logical types that DataHub knows. It takes them
// at their word, even on a type to which they do not apply.
var avroLogicalTypeNames = map[string]string{
	"date": "Date", "decimal": "Number", "uuid": "String",
	"time-millis": "Time", "time-micros": "Time", "timestamp-millis": "Time", "timestamp-micros": "Time",
}

func avroFieldType(f *model.Field) FieldType {
	logical := cmp.Or(avroLogicalType(f.TypeProps), avroLogicalType(f.Props), f.Logical)
	name := cmp.Or(avroLogicalTypeNames[logical], avroTypeNames[f.Type])
	switch name {
	case "Array":
		return fieldType(name, TypeDetail{NestedType: []string{avroItemType(f.Children[0])}})
	case "Map":
		return fieldType(name, TypeDetail{KeyType: "string", ValueType: avroItemType(f.Children[0])})
	default:
		return fieldType(name, TypeDetail{})
	}
}

func avroItemType(item *model.Field) string {
	if avroIsUnion(item) {
		return "union"
	}
	return cmp.Or(avroLogicalType(item.TypeProps), item.Type)
}

// avroLogicalType is the logical type as written, known or not.
func avroLogicalType(props model.Props) string {
	var name string
	if raw := props.Get("logicalType"); raw != nil && json.Unmarshal(raw, &name) != nil {
		return ""
	}
	return name
}

func avroProps(f *model.Field) model.Props {
	props := f.Props.Overlay(f.TypeProps)
	// Python's parser writes out the scale that a decimal type leaves implied.
	if f.Kind == model.KindDecimal && avroLogicalType(f.TypeProps) == "decimal" && f.TypeProps.Get("scale") == nil {
		return props.Overlay(model.Props{{Name: "scale", Value: json.RawMessage("0")}})
	}
	return props
}

func avroJSONProps(props model.Props) string {
	shown := slices.DeleteFunc(slices.Clone(props), func(p model.Prop) bool {
		return p.Name == "_nullable" || p.Name == "native_data_type"
	})
	if len(shown) == 0 {
		return ""
	}
	return pythonJSON(shown)
}

// avroDescription keeps two habits of DataHub: only records and enums lend their
// doc to a field, and a deprecated field with nothing to say gets an empty text.
func avroDescription(f *model.Field, props model.Props) *string {
	text := f.Doc
	if f.Kind == model.KindRecord || f.Kind == model.KindEnum {
		text = f.Description()
	}
	if f.Default != nil && string(f.Default) != "null" {
		text += "\nField default value: " + pythonStr(f.Default)
	}
	switch deprecated := props.Get("deprecated"); {
	case deprecated == nil && text == "":
		return nil
	case deprecated != nil && text != "":
		text = `<span style="color:red">DEPRECATED: ` + pythonStr(deprecated) + "</span>\n" + text
	}
	return &text
}
