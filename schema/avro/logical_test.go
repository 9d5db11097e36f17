package avro_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"topiclens/model"
)

func TestALogicalTypeWorksInEveryPosition(t *testing.T) {
	for _, tc := range []struct {
		base, logical, extra string
		kind                 model.Kind
		written              any
		want                 string
	}{
		{"int", "date", "", model.KindDate, -1, `"1969-12-31"`},
		{"int", "time-millis", "", model.KindTime, 1500, `"00:00:01.5"`},
		{"long", "time-micros", "", model.KindTime, 1500, `"00:00:00.0015"`},
		{"long", "time-nanos", "", model.KindTime, 1500, `"00:00:00.0000015"`},
		{"long", "timestamp-millis", "", model.KindTimestamp, 1, `"1970-01-01T00:00:00.001Z"`},
		{"long", "timestamp-micros", "", model.KindTimestamp, 1, `"1970-01-01T00:00:00.000001Z"`},
		{"long", "timestamp-nanos", "", model.KindTimestamp, 1, `"1970-01-01T00:00:00.000000001Z"`},
		{"long", "local-timestamp-millis", "", model.KindTimestamp, 1, `"1970-01-01T00:00:00.001Z"`},
		{"long", "local-timestamp-micros", "", model.KindTimestamp, 1, `"1970-01-01T00:00:00.000001Z"`},
		{"long", "local-timestamp-nanos", "", model.KindTimestamp, 1, `"1970-01-01T00:00:00.000000001Z"`},
		{"bytes", "decimal", `,"precision":4,"scale":1`, model.KindDecimal, "\x7b", `12.3`},
		{"bytes", "decimal", `,"precision":4`, model.KindDecimal, "\x7b", `123`},
		{"string", "uuid", "", model.KindString, "0-0", `"0-0"`},
	} {
		t.Run(tc.logical, func(t *testing.T) {
			keys := fmt.Sprintf(`"logicalType":%q%s`, tc.logical, tc.extra)
			typ := fmt.Sprintf(`{"type":%q,%s}`, tc.base, keys)
			plan := compile(t, record("R",
				"type", typ,
				"field", fmt.Sprintf(`%q,%s`, tc.base, keys),
				"branch", `["null",`+typ+`]`,
				"optional", fmt.Sprintf(`["null",%q],%s`, tc.base, keys)))
			checkWarnings(t, plan)
			for _, f := range plan.Root().Children {
				if f.Kind != tc.kind || f.Type != tc.base || f.Logical != tc.logical {
					t.Errorf("%s is %s, %s, %s", f.Name, f.Kind, f.Type, f.Logical)
				}
			}
			checkWalk(t, plan, body(tc.written, tc.written, 1, tc.written, 1, tc.written),
				fmt.Sprintf("{type:%[1]s field:%[1]s branch:%[1]s optional:%[1]s}", tc.want))
		})
	}
}

func TestAnUnusableLogicalTypeFallsBackToItsBase(t *testing.T) {
	const decimal = `"logicalType":"decimal"`
	for _, tc := range []struct {
		keys   string
		kind   model.Kind
		reason string
	}{
		{`"type":"long","logicalType":"furlongs"`, model.KindInt, "it is unknown"},
		{`"type":"string","logicalType":"date"`, model.KindString, "does not apply"},
		{`"type":"int","logicalType":"timestamp-millis"`, model.KindInt, "does not apply"},
		{`"type":"fixed","name":"F","size":8,"logicalType":"uuid"`, model.KindBytes, "does not apply"},
		{`"type":"string","precision":4,` + decimal, model.KindString, "does not apply"},
		{`"type":"bytes",` + decimal, model.KindBytes, "no valid precision"},
		{`"type":"bytes","precision":2,"scale":3,` + decimal, model.KindBytes, "between 0 and 2"},
		{`"type":"bytes","precision":2,"scale":-1,` + decimal, model.KindBytes, "between 0 and 2"},
		{`"type":"bytes","precision":99999,"scale":65538,` + decimal, model.KindBytes, "between 0 and 1000"},
		{`"type":"fixed","name":"F","size":2,"precision":5,` + decimal, model.KindBytes, "5 digits do not fit 2 bytes"},
	} {
		plan := compile(t, "{"+tc.keys+"}")
		if f := plan.Root(); f.Kind != tc.kind || f.Logical != "" || !strings.Contains(fmt.Sprint(plan.Warnings()), tc.reason) {
			t.Errorf("{%s} is %s %q, with warnings %q", tc.keys, f.Kind, f.Logical, plan.Warnings())
		}
	}
}

func TestALogicalTypeOnOneFieldLeavesASharedTypeAlone(t *testing.T) {
	plan := compile(t, record("R",
		"a", `{"type":"fixed","name":"Two","size":2},"logicalType":"decimal","precision":4`, "b", `"Two"`))
	checkTree(t, plan, "@value record", "a decimal", "b bytes")
}

func TestANullableDecimalIsExactAsBytesAndAsFixed(t *testing.T) {
	const decimal = `"logicalType":"decimal","precision":9,"scale":2`
	plan := compile(t, record("R",
		"b", `["null",{"type":"bytes",`+decimal+`}]`, "f", `["null",{"type":"fixed","name":"F","size":4,`+decimal+`}]`))
	checkTree(t, plan, "@value record", "b decimal?", "f decimal?")
	checkWalk(t, plan, body(1, "\xfb\x2e", 1, []byte{0xff, 0xff, 0xfb, 0x2e}), `{b:-12.34 f:-12.34}`)
}

func TestADecimalTooLongToComputeWithStaysBytes(t *testing.T) {
	plan := compile(t, record("R", "n", `{"type":"bytes","logicalType":"decimal","precision":9999}`))
	long := bytes.Repeat([]byte{1}, model.MaxNumberBytes+1)
	checkWalk(t, plan, body(len(long), long), fmt.Sprintf(`{n:"0x%x"}`, long))
	checkWalk(t, plan, body(1001, make([]byte, 1000), []byte{5}), `{n:5}`)
}
