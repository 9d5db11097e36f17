package jsonschema_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"topiclens/model"
	"topiclens/schema/jsondoc"
	"topiclens/schema/walktest"
)

// ladder defines n types, each written with NEXT for a reference to the one after
// it. The root has the first of them and then a plain field.
func ladder(n int, rung string) string {
	var defs strings.Builder
	for i := range n {
		fmt.Fprintf(&defs, `"%d":%s,`, i, strings.ReplaceAll(rung, "NEXT", fmt.Sprintf(`{"$ref":"#/$defs/%d"}`, i+1)))
	}
	return fmt.Sprintf(`{"properties":{"deep":{"$ref":"#/$defs/0"},"last":{"type":"string"}},"$defs":{%s"%d":{"type":"integer"}}}`, &defs, n)
}

func census(f *model.Field) (fields, cut int) {
	f.Visit(model.ValueRoot, func(_ model.Path, f *model.Field) {
		if fields++; f.Cut {
			cut++
		}
	})
	return fields, cut
}

func TestEnormousSchemasAreCutWithAWarning(t *testing.T) {
	tests := []treeCase{
		{"records that double", ladder(60, `{"properties":{"l":NEXT,"r":NEXT}}`), "more than 50000 fields"},
		{"unions that double", ladder(60, `{"oneOf":[NEXT,NEXT]}`), "too many ways"},
		{"a long chain", ladder(1000, `{"items":NEXT}`), "deeper than 256 levels"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			plan := compile(t, tt.schema)
			fields, cut := census(plan.Root())
			if fields > model.MaxFields || cut == 0 || len(plan.Warnings()) != 1 || !strings.Contains(plan.Warnings()[0], tt.want) {
				t.Errorf("%d fields, %d cut, warnings %q", fields, cut, plan.Warnings())
			}
			if last := plan.Root().Children[1]; last.Kind != model.KindString {
				t.Errorf("the field after the enormous one is %s", sketch(last))
			}
		})
	}
}

func TestAWalkIsGuidedBeyondTheCut(t *testing.T) {
	plan := compile(t, ladder(60, `{"properties":{"l":NEXT,"r":NEXT,"v":{"type":["string","integer"]}}}`))
	got, err := walktest.Text(plan, []byte(`{"deep":`+strings.Repeat(`{"r":`, 40)+`{"v":1}`+strings.Repeat("}", 41)))
	if err != nil || !strings.Contains(got, "{v:<integer>1}") {
		t.Error(got, err)
	}
}

func TestARecursiveUnionStopsAtTheDepthLimit(t *testing.T) {
	plan := compile(t, `{"oneOf":[{"properties":{"a":{"$ref":"#"}}},{"properties":{"b":{"$ref":"#"}}}]}`)
	record := strings.Repeat(`{"b":`, 1000) + "{}" + strings.Repeat("}", 1000)
	if err := plan.Walk([]byte(record), walktest.Discard{}); !errors.Is(err, model.ErrTooDeep) {
		t.Error(err)
	}
}

func TestAFaultIsNotReadAgainByEveryUnionAboveIt(t *testing.T) {
	plan := compile(t, `{"oneOf":[{"properties":{"a":{"$ref":"#"}}},{"properties":{"b":{"$ref":"#"}}}]}`)
	var trace pathTrace
	if err := plan.Walk([]byte(`{"b":{"b":{"b":`), &trace); !errors.Is(err, jsondoc.ErrCutOff) || trace.String() != "@value b b.b" {
		t.Error(&trace, err)
	}
}

func TestWarningsAreCapped(t *testing.T) {
	plan := compile(t, strings.ReplaceAll(ladder(100, `{"items":NEXT}`), "#/$defs", "#/gone"))
	if got := plan.Warnings(); len(got) != 21 || got[20] != "further warnings are left out" {
		t.Errorf("%q", got)
	}
}
