package aspect

import (
	"cmp"
	"strings"

	"topiclens/model"
)

var inferredTypes = map[model.Kind]string{
	model.KindBool: "Boolean", model.KindInt: "Number", model.KindFloat: "Number", model.KindDecimal: "Number",
	model.KindBytes: "Bytes", model.KindDate: "Date", model.KindTimestamp: "Time", model.KindNull: "Null",
	model.KindRecord: "Record", model.KindArray: "Array", model.KindMap: "Map", model.KindUnion: "Union",
}

// inferredRows gives plain dotted paths, as DataHub does for what it infers.
// A key's are below "key", and a key that is one bare value has none.
func inferredRows(schema *model.Schema, at origin) []row {
	w := inferredWalk{key: at.key}
	switch root := schema.Root; {
	case at.key && root.Kind.IsScalar():
	case at.key:
		w.below(root, "key.", at.root)
	case root.Kind == model.KindRecord:
		w.below(root, "", at.root)
	case root.Kind == model.KindUnion:
		w.row(root, "json_value", at.root)
		w.below(root, "", at.root)
	default:
		name := bareName(root.Kind, schema.Format)
		w.row(root, name, at.root)
		w.below(root, name+".", at.root)
	}
	return w.rows
}

// bareName is what DataHub calls a value that is no object.
func bareName(kind model.Kind, format model.Format) string {
	switch {
	case kind == model.KindBytes:
		return "binary_data"
	case format == model.FormatJSON:
		return "json_value"
	default:
		return "text_value"
	}
}

type inferredWalk struct {
	key  bool
	rows []row
}

// below adds the members inside a field. Arrays, maps and mixed types add no step to their names.
func (w *inferredWalk) below(f *model.Field, prefix string, path model.Path) {
	for _, child := range f.Children {
		switch f.Kind {
		case model.KindRecord:
			name := prefix + cmp.Or(strings.TrimSpace(child.Name), `""`)
			w.row(child, name, path.Member(child.Name))
			w.below(child, name+".", path.Member(child.Name))
		case model.KindUnion:
			w.below(child, prefix, path)
		default:
			w.below(child, prefix, f.ChildPath(path, child))
		}
	}
}

func (w *inferredWalk) row(f *model.Field, name string, path model.Path) {
	var detail TypeDetail
	native, description := f.Type, "Inferred from message data."
	switch f.Kind {
	case model.KindArray:
		detail.NestedType = []string{f.Children[0].Type}
	case model.KindMap:
		detail.KeyType, detail.ValueType = "string", f.Children[0].Type
	case model.KindUnion:
		for _, branch := range f.Children {
			detail.NestedTypes = append(detail.NestedTypes, branch.Type)
		}
		native = strings.Join(detail.NestedTypes, " | ")
	}
	if f.Optional {
		description += " Absent from some records."
	}
	values := path
	for item := f; item.Kind == model.KindArray || item.Kind == model.KindMap; item = item.Children[0] {
		values = item.ChildPath(values, item.Children[0])
	}
	w.rows = append(w.rows, row{
		SchemaField: SchemaField{
			FieldPath: name, Nullable: f.Nullable, Description: &description, IsPartOfKey: w.key,
			Type: fieldType(cmp.Or(inferredTypes[f.Kind], "String"), detail), NativeDataType: native,
		},
		place: path, values: values,
	})
}
