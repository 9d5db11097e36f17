package avro_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"topiclens/model"
	"topiclens/schema/avro"
)

func source(text string, references ...model.Reference) *model.SchemaSource {
	return &model.SchemaSource{Format: model.FormatAvro, Text: text, References: references}
}

func reference(name, text string, references ...model.Reference) model.Reference {
	return model.Reference{Name: name, Source: source(text, references...)}
}

func compile(t testing.TB, text string, references ...model.Reference) *avro.Plan {
	t.Helper()
	plan, err := avro.Compile(source(text, references...))
	if err != nil {
		t.Fatalf("Compile: %v", err)
	}
	return plan
}

// record writes a record from pairs of a field's name and its type. A type may
// be followed by more of the field's keys.
func record(name string, pairs ...string) string {
	var fields []string
	for pair := range slices.Chunk(pairs, 2) {
		fields = append(fields, fmt.Sprintf(`{"name":%q,"type":%s}`, pair[0], pair[1]))
	}
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(fields, ","))
}

func array(items string) string { return `{"type":"array","items":` + items + `}` }

// doubling writes a record that holds 2^levels uses of leaf.
func doubling(levels int, leaf string) string {
	text := record("L0", "v", leaf)
	for i := 1; i <= levels; i++ {
		text = record(fmt.Sprint("L", i), "a", text, "b", fmt.Sprintf(`"L%d"`, i-1))
	}
	return text
}

// checkTree compares a plan's tree with lines of "path kind", to which nullable
// and recursive fields add a mark.
func checkTree(t *testing.T, plan *avro.Plan, want ...string) {
	t.Helper()
	var got []string
	plan.Root().Visit(model.ValueRoot, func(path model.Path, f *model.Field) {
		line := path.String() + " " + f.Kind.String()
		if f.Nullable {
			line += "?"
		}
		if f.Recursive {
			line += " recursive"
		}
		got = append(got, line)
	})
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("tree (-want +got):\n%s", diff)
	}
}

func checkWarnings(t *testing.T, plan *avro.Plan, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, plan.Warnings()); diff != "" {
		t.Errorf("warnings (-want +got):\n%s", diff)
	}
}
