package avro_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"topiclens/model"
	"topiclens/schema/avro"
	"topiclens/schema/walktest"
)

var fuzzSchemas = []string{
	everyType,
	linkedList,
	array(array(`"null"`)),
	`{"type":"map","values":["null","double",` + mapOfInt + `,` + array(record("Empty")) + `]}`,
	record("Times", "day", `"int","logicalType":"date"`, "at", `["long","null"],"logicalType":"timestamp-nanos"`,
		"sum", `{"type":"fixed","name":"F","size":9,"logicalType":"decimal","precision":20,"scale":20}`),
	"[" + doubling(4, `["null","boolean"]`) + `,"string",` + enumAB + "]",
}

func FuzzWalk(f *testing.F) {
	var plans []*avro.Plan
	for i, schema := range fuzzSchemas {
		plans = append(plans, compile(f, schema))
		f.Add(uint8(i), everyValue)
		f.Add(uint8(i), body(1, 1, 0, 0))
		f.Add(uint8(i), body(-1, 3, "k", 0, 0))
	}
	f.Fuzz(func(t *testing.T, choice uint8, data []byte) {
		checkAnyWalk(t, plans[int(choice)%len(plans)], data)
	})
}

func FuzzCompile(f *testing.F) {
	for _, schema := range fuzzSchemas {
		f.Add(schema, everyValue)
	}
	f.Add("/* a */ "+record("a-b.R", "f", `"enum","symbols":["A"],"default":"A"`, "g", `{"type":"Shared"}`), body(0, 1))
	shared := reference("Shared", record("Shared", "n", `"int"`))
	f.Fuzz(func(t *testing.T, schema string, data []byte) {
		if plan, err := avro.Compile(source(schema, shared)); err == nil {
			checkAnyWalk(t, plan, data)
		}
	})
}

var causes = []error{
	avro.ErrTruncated, avro.ErrLength, avro.ErrInteger, avro.ErrBoolean, avro.ErrSymbol, avro.ErrBranch, avro.ErrTooMany,
	model.ErrTooDeep, model.ErrTrailing,
}

// checkAnyWalk holds for all data: a walk gives a known cause, or a value that fits the tree.
func checkAnyWalk(t *testing.T, plan *avro.Plan, data []byte) {
	value, err := walktest.Build(plan, data)
	if err == nil {
		err = conforms(plan.Root(), value)
	}
	if err != nil && !slices.Contains(causes, err) {
		t.Fatal(err)
	}
}

// conforms checks that a built value has the paths and kinds that f promises.
func conforms(f *model.Field, value any) error {
	if f.Recursive || f.Cut {
		return nil
	}
	var fits bool
	var faults []error
	switch value := value.(type) {
	case model.Value:
		fits = value.Kind == f.Kind || value.Kind == model.KindNull && f.Nullable ||
			f.Kind == model.KindDecimal && value.Kind == model.KindBytes && len(value.Bytes) > model.MaxNumberBytes
	case walktest.Branch:
		if i := slices.IndexFunc(f.Children, func(c *model.Field) bool { return c.Name == value.Name }); i >= 0 && f.Kind == model.KindUnion {
			return conforms(f.Children[i], value.Value)
		}
	case []any:
		fits = f.Kind == model.KindArray
		for _, item := range value {
			faults = append(faults, conforms(f.Children[0], item))
		}
	case map[string]any:
		fits = f.Kind == model.KindMap || f.Kind == model.KindRecord && len(value) == len(f.Children)
		faults = membersConform(f, value)
	}
	if !fits {
		return fmt.Errorf("the %s %q holds %v", f.Kind, f.Name, value)
	}
	return errors.Join(faults...)
}

func membersConform(f *model.Field, members map[string]any) (faults []error) {
	if f.Kind == model.KindMap {
		for _, item := range members {
			faults = append(faults, conforms(f.Children[0], item))
		}
		return faults
	}
	for _, child := range f.Children {
		faults = append(faults, conforms(child, members[child.Name]))
	}
	return faults
}
