package aspect

import (
	"encoding/json"
	"strings"

	"topiclens/model"
)

// The parts that start a field path in DataHub.
const (
	versionToken = "[version=2.0]"
	keyToken     = "[key=True]"
)

// SchemaField is one field of a schemaMetadata aspect.
type SchemaField struct {
	FieldPath      string         `json:"fieldPath"`
	Nullable       bool           `json:"nullable"`
	Description    *string        `json:"description,omitempty"`
	Type           FieldType      `json:"type"`
	NativeDataType string         `json:"nativeDataType"`
	Recursive      bool           `json:"recursive"`
	GlobalTags     *GlobalTags    `json:"globalTags,omitempty"`
	GlossaryTerms  *GlossaryTerms `json:"glossaryTerms,omitempty"`
	IsPartOfKey    bool           `json:"isPartOfKey"`
	JSONProps      string         `json:"jsonProps,omitempty"`
}

// FieldType is DataHub's union of field types.
type FieldType struct {
	Type map[string]TypeDetail `json:"type"`
}

// TypeDetail says what an array, a map or a union holds.
type TypeDetail struct {
	NestedType  []string `json:"nestedType,omitempty"`
	NestedTypes []string `json:"nestedTypes,omitempty"`
	KeyType     string   `json:"keyType,omitempty"`
	ValueType   string   `json:"valueType,omitempty"`
}

// fieldType returns one of DataHub's field types. For example, the name "Array" gives ArrayType.
func fieldType(name string, detail TypeDetail) FieldType {
	return FieldType{Type: map[string]TypeDetail{"com.linkedin.schema." + name + "Type": detail}}
}

// typeToken returns the part of a field path that names a type, with the dot before it: ".[type=string]".
func typeToken(name string) string { return ".[type=" + name + "]" }

// row is one row of the schema table that DataHub shows, with its links to the field tree and to a profile.
type row struct {
	SchemaField
	// props are the annotations that schema tags and field_meta_mapping read.
	props model.Props
	// quotedPath replaces the field path of an inferred field if another field has that too.
	quotedPath string
	// profilePath is the path of the field in a profile. The row's null count comes from there.
	profilePath model.Path
	// valuesPath is the path that the row's other statistics come from. It differs from profilePath
	// if the row stands for an array or a map together with its elements: "tags[]" for "tags".
	valuesPath model.Path
	// unprofiled is true for a row that no profile describes, such as a Protobuf oneof.
	unprofiled bool
}

// origin says where the rows of one schema start.
type origin struct {
	// isKey is true for the schema of the records' keys.
	isKey bool
	// profilePath is the path of the schema's root in a profile.
	profilePath model.Path
}

// prefix returns the start of every field path.
func (o origin) prefix() string {
	if o.isKey {
		return versionToken + "." + keyToken
	}
	return versionToken
}

// datasetRows returns the rows of the key and then those of the value. If several record
// types have the same field path, the first row that a profile describes is kept.
func datasetRows(d *model.Dataset) []row {
	var all []row
	for _, side := range []model.Side{model.KeySide, model.ValueSide} {
		encoding := d.Side(side)
		for _, schema := range activeSchemas(encoding) {
			start := origin{isKey: side == model.KeySide, profilePath: encoding.RootOf(side, schema)}
			all = append(all, schemaRows(schema, start)...)
		}
	}
	quoteClashingPaths(all)

	rows := make([]row, 0, len(all))
	positions := make(map[string]int, len(all))
	for _, next := range all {
		i, repeated := positions[next.FieldPath]
		switch {
		case !repeated:
			positions[next.FieldPath] = len(rows)
			rows = append(rows, next)
		case rows[i].unprofiled:
			rows[i] = next
		}
	}
	return rows
}

// schemaRows returns the rows of one schema. DataHub has different rules for the paths of each format.
// A schema that did not parse has no rows.
func schemaRows(schema *model.Schema, start origin) []row {
	switch {
	case schema.Root == nil:
		return nil
	case schema.Inferred():
		return inferredRows(schema, start)
	case schema.Format == model.FormatProtobuf:
		return protobufRows(schema, start)
	case schema.Format == model.FormatJSONSchema:
		return jsonSchemaRows(schema, start)
	default:
		return avroRows(schema, start)
	}
}

// describeDefault returns the line that DataHub appends to the description of a field with a default value.
// It returns "" if there is no default, or if it is null.
func describeDefault(value json.RawMessage) string {
	if value == nil || string(value) == "null" {
		return ""
	}
	return "\nField default value: " + pythonStr(value)
}

// afterLastDot returns a name without its namespace.
func afterLastDot(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
