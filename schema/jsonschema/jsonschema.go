// Package jsonschema turns a JSON Schema, of draft 4 to 2020-12, into a field
// tree and a walker whose events follow that tree. It does not validate.
//
// A schema passes through three forms. Parsing gives an [Outline]: every
// subschema as written, with references resolved. Compiling gives a graph of
// slots, which says what each place in a record holds once allOf is merged and
// nested unions are flattened. The field tree is that graph, unrolled.
//
// Only text that is not a schema at all fails to compile. Anything else that is
// wrong becomes a warning and leaves its field free-form. No file or URL is
// ever opened.
package jsonschema

import (
	"fmt"
	"slices"

	"topiclens/model"
	"topiclens/schema/jsondoc"
)

// Plan is a compiled schema. It is safe for concurrent use.
type Plan struct {
	root     *model.Field
	guide    *slot
	warnings []string
}

// Compile reads a schema, taking other documents from its references alone.
func Compile(source *model.SchemaSource) (*Plan, error) {
	var problems warnings
	outline, err := parse(source, &problems)
	if err != nil {
		return nil, fmt.Errorf("invalid JSON Schema: %w", err)
	}
	guide := compile(outline, &problems)
	root := unroll(guide, &problems)
	root.TypeProps = attachment(outlineProp, outline)
	return &Plan{root: root, guide: guide, warnings: problems}, nil
}

// Root is the type of the records.
func (p *Plan) Root() *model.Field { return p.root }

// Warnings name what is wrong with the schema.
func (p *Plan) Warnings() []string { return p.warnings }

// Walk implements [model.Walker] for the JSON that follows any wire header. It
// reports what a [jsondoc.Walker] would, except that a declared map is a map
// and that a union's value follows the name of the branch it fits, if any.
func (p *Plan) Walk(data []byte, v model.Visitor) error { return jsondoc.Walk(data, p.guide, v) }

// maxWarnings keeps a report readable when a generator repeats one mistake.
const maxWarnings = 20

type warnings []string

func (w *warnings) addf(format string, args ...any) {
	if len(*w) > maxWarnings {
		return
	}
	text := fmt.Sprintf(format, args...)
	switch {
	case slices.Contains(*w, text):
	case len(*w) == maxWarnings:
		*w = append(*w, "further warnings are left out")
	default:
		*w = append(*w, text)
	}
}
