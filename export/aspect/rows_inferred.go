package aspect

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"topiclens/model"
)

// inferredTypes maps the kind of an inferred field to DataHub's field type. Any other kind is a String.
var inferredTypes = map[model.Kind]string{
	model.KindBool:      "Boolean",
	model.KindInt:       "Number",
	model.KindFloat:     "Number",
	model.KindDecimal:   "Number",
	model.KindBytes:     "Bytes",
	model.KindDate:      "Date",
	model.KindTime:      "Time",
	model.KindTimestamp: "Time",
	model.KindNull:      "Null",
	model.KindRecord:    "Record",
	model.KindArray:     "Array",
	model.KindMap:       "Map",
	model.KindUnion:     "Union",
}

// inferredRows returns the rows of an inferred schema. They have plain dotted paths,
// as in DataHub's own inference, and the paths of a key start with "key.".
func inferredRows(schema *model.Schema, start origin) []row {
	r := inferredRenderer{isKey: start.isKey}
	root := schema.Root
	switch {
	case start.isKey:
		// A key that is a single value has no rows.
		r.addMembers(root, plainPath("key"), start.profilePath)
	case root.Kind == model.KindRecord:
		r.addMembers(root, inferredPath{}, start.profilePath)
	case root.Kind == model.KindUnion:
		r.addRow(root, plainPath("json_value"), start.profilePath)
		r.addMembers(root, inferredPath{}, start.profilePath)
	case root.Guess != nil && root.Guess.Kind == model.KindRecord:
		// The members have the names that they would have without the encoding.
		r.addRow(root, plainPath(rootValueName(root.Kind, schema.Format)), start.profilePath)
		r.addMembers(root, inferredPath{}, start.profilePath)
	default:
		name := plainPath(rootValueName(root.Kind, schema.Format))
		r.addRow(root, name, start.profilePath)
		r.addMembers(root, name, start.profilePath)
	}
	return r.rows
}

// rootValueName returns DataHub's field name for a record's value that is not an object.
func rootValueName(kind model.Kind, format model.Format) string {
	switch {
	case kind == model.KindBytes:
		return "binary_data"
	case format == model.FormatJSON:
		return "json_value"
	default:
		return "text_value"
	}
}

// inferredPath is the field path of an inferred field, in two spellings.
type inferredPath struct {
	// plain is DataHub's. Two fields can have the same: the member "a.b", and the member b of a.
	plain string
	// quoted has each name in quotes that could be mistaken, so no other field has it.
	quoted string
}

func plainPath(name string) inferredPath { return inferredPath{plain: name, quoted: name} }

// rootNames start the paths of what is not a member of the value.
var rootNames = []string{"key", "json_value", "text_value", "binary_data"}

// member returns the path of a member of the field at p.
func (p inferredPath) member(name string) inferredPath {
	isRoot := p.plain == ""
	plain := cmp.Or(strings.TrimSpace(name), `""`)
	isReserved := isRoot && slices.Contains(rootNames, name)
	quoted := name
	if plain != name || strings.ContainsAny(name, `."`) || isReserved {
		quoted = strconv.Quote(name)
	}
	if isRoot {
		return inferredPath{plain: plain, quoted: quoted}
	}
	return inferredPath{plain: p.plain + "." + plain, quoted: p.quoted + "." + quoted}
}

// quoteClashingPaths gives the quoted path to each inferred row whose plain path is also that of another field.
func quoteClashingPaths(rows []row) {
	firstQuoted := map[string]string{}
	clashes := map[string]bool{}
	for _, r := range rows {
		if first, seen := firstQuoted[r.FieldPath]; !seen {
			firstQuoted[r.FieldPath] = r.quotedPath
		} else if first != r.quotedPath {
			clashes[r.FieldPath] = true
		}
	}
	for i, r := range rows {
		if clashes[r.FieldPath] {
			rows[i].FieldPath = cmp.Or(r.quotedPath, r.FieldPath)
		}
	}
}

type inferredRenderer struct {
	isKey bool
	rows  []row
}

// addMembers adds a row for each member inside f, at any depth. Arrays, maps and unions add no step to the names.
func (r *inferredRenderer) addMembers(f *model.Field, prefix inferredPath, path model.Path) {
	// A field that has both real and guessed containers has the members of both already.
	hasContainers := slices.ContainsFunc(f.Children, func(branch *model.Field) bool { return !branch.Kind.IsScalar() })
	if f.Guess != nil && !hasContainers {
		r.addMembers(f.Guess, prefix, path)
	}

	for _, child := range f.Children {
		switch f.Kind {
		case model.KindRecord:
			name := prefix.member(child.Name)
			childPath := path.Member(child.Name)
			r.addRow(child, name, childPath)
			r.addMembers(child, name, childPath)
		case model.KindUnion:
			r.addMembers(child, prefix, path)
		default:
			r.addMembers(child, prefix, f.ChildPath(path, child))
		}
	}
}

func (r *inferredRenderer) addRow(f *model.Field, name inferredPath, path model.Path) {
	var detail TypeDetail
	nativeType := f.Type
	switch f.Kind {
	case model.KindArray:
		detail.NestedType = []string{f.Children[0].Type}
	case model.KindMap:
		detail.KeyType = "string"
		detail.ValueType = f.Children[0].Type
	case model.KindUnion:
		for _, branch := range f.Children {
			detail.NestedTypes = append(detail.NestedTypes, branch.Type)
		}
		nativeType = strings.Join(detail.NestedTypes, " | ")
	}

	description := "Inferred from message data."
	if f.Optional {
		description += " Absent from some records."
	}
	if f.Guess != nil {
		description += " Guessed encoding: " + strings.Join(f.Encodings, ", then ") + "."
	}

	r.rows = append(r.rows, row{
		SchemaField: SchemaField{
			FieldPath:      name.plain,
			Nullable:       f.Nullable,
			Description:    &description,
			Type:           fieldType(cmp.Or(inferredTypes[f.Kind], "String"), detail),
			NativeDataType: nativeType,
			IsPartOfKey:    r.isKey,
		},
		quotedPath:  name.quoted,
		profilePath: path,
		valuesPath:  innermostElementPath(f, path),
	})
}

// innermostElementPath follows arrays and maps down to their elements: "grid[][]" for an array of arrays.
func innermostElementPath(f *model.Field, path model.Path) model.Path {
	for f.Kind == model.KindArray || f.Kind == model.KindMap {
		element := f.Children[0]
		path = f.ChildPath(path, element)
		f = element
	}
	return path
}
