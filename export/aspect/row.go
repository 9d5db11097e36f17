package aspect

import "topiclens/model"

// SchemaField is one row of a schemaMetadata aspect.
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

// TypeDetail says what an array, map or union holds.
type TypeDetail struct {
	NestedType  []string `json:"nestedType,omitempty"`
	NestedTypes []string `json:"nestedTypes,omitempty"`
	KeyType     string   `json:"keyType,omitempty"`
	ValueType   string   `json:"valueType,omitempty"`
}

// fieldType makes the type that DataHub calls <name>Type.
func fieldType(name string, detail TypeDetail) FieldType {
	return FieldType{Type: map[string]TypeDetail{"com.linkedin.schema." + name + "Type": detail}}
}

// row is a SchemaField with its origin in the field tree.
type row struct {
	SchemaField
	// props are the annotations that schema tags and field mappings read.
	props model.Props
	// place is where a profile has this row's nulls, and values where it has its
	// statistics: the same path, unless the row stands for an array or map and its items.
	place, values model.Path
	// unprofiled marks a row that no profile describes, such as a oneof.
	unprofiled bool
}

// origin is where the rows of one schema start.
type origin struct {
	// prefix is "[version=2.0]", followed by ".[key=True]" for a key.
	prefix string
	key    bool
	// root is the profile's path of the schema's root.
	root model.Path
}
