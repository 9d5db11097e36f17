package avro_test

import (
	"fmt"
	"strings"
	"testing"

	"topiclens/model"
	"topiclens/schema/avro"
)

const enumAB = `{"type":"enum","name":"E","symbols":["A","B"]}`

func TestAnIllTypedDefaultIsOnlyAWarning(t *testing.T) {
	plan := compile(t, record("R",
		"tags", `["null",`+array(`"string"`)+`],"default":"null"`,
		"total", `{"type":"bytes","logicalType":"decimal","precision":9},"default":"AA=="`))
	checkWarnings(t, plan,
		`field "R.tags": the default does not fit the type`, `field "R.total": the default does not fit the type`)
	checkWalk(t, plan, body(0, "\x01"), `{tags:null total:1}`)
}

func TestDefaultsAreCheckedAgainstTheirType(t *testing.T) {
	for _, tc := range []struct{ typ, good, bad string }{
		{`"null"`, `null`, `0`},
		{`"boolean"`, `false`, `"false"`},
		{`"int"`, `-1`, `2147483648`},
		{`"long"`, `2147483648`, `1.5`},
		{`"double"`, `1e3`, `"1"`},
		{`"float"`, `"NaN"`, `null`},
		{`"string"`, `"AA=="`, `null`},
		{`{"type":"bytes","logicalType":"decimal","precision":2}`, `"\u0000"`, `0`},
		{`{"type":"fixed","name":"F","size":1}`, `"\u00ff"`, `"ab"`},
		{enumAB, `"B"`, `"C"`},
		{array(`"int"`), `[]`, `{}`},
		{record("Inner"), `{}`, `[]`},
		{`["null","int"]`, `1`, `"1"`},
	} {
		checkWarnings(t, compile(t, record("R", "f", tc.typ+`,"default":`+tc.good)))
		checkWarnings(t, compile(t, record("R", "f", tc.typ+`,"default":`+tc.bad)), `field "R.f": the default does not fit the type`)
	}
}

func TestAHyphenatedNamespaceIsAccepted(t *testing.T) {
	plan := compile(t, record("shop-db.public.orders.Envelope",
		"before", `["null",`+record("Value", "id", `"int"`)+`]`, "after", `["null","shop-db.public.orders.Value"]`))
	checkTree(t, plan, "@value record", "before record?", "before.id integer", "after record?", "after.id integer")
	checkWalk(t, plan, body(0, 1, 9), `{before:null after:{id:9}}`)
	if len(plan.Warnings()) == 0 {
		t.Error("no warning")
	}
}

func TestWhatProducersAcceptIsReadWithAWarning(t *testing.T) {
	for _, tc := range []struct {
		name, schema  string
		data          []byte
		want, warning string
	}{
		{
			"a hyphen in a field", record("R", "a-b", `"int"`), body(1), `{a-b:1}`,
			`record "R": the field name "a-b" is not a valid Avro name`,
		},
		{
			"a space in a symbol", `{"type":"enum","name":"E","symbols":["on hold"]}`, body(0), `"on hold"`,
			`the symbol "on hold" is not a valid Avro name`,
		},
		{
			"an enum without a name", record("R", "f", `{"type":"enum","symbols":["A"]}`), body(0), `{f:"A"}`,
			`field "R.f": the enum has no name`,
		},
		{
			"a type defined twice alike", record("R", "a", enumAB, "b", enumAB), body(0, 1), `{a:"A" b:"B"}`,
			`field "R.b": type "E" is defined more than once`,
		},
		{
			"a field that is its own type", record("R", "f", `"array","items":"int"`), body(1, 5, 0), `{f:[5]}`,
			`field "R.f": the array is written on the field and not as its type`,
		},
		{
			"a repeated branch", `["int","int"]`, body(1, 5), `<int#2>5`,
			`the union holds "int" more than once`,
		},
		{
			"comments", "/* \" */ {\"type\": // why\n" + `"enum", "name": "E", "doc": "\"//", "symbols": ["A"]} // end`, body(0), `"A"`,
			"the JSON has comments",
		},
		{"a bare primitive", " string\n", body("a"), `"a"`, "the type name string is not in quotes"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			plan := compile(t, tc.schema)
			checkWalk(t, plan, tc.data, tc.want)
			checkWarnings(t, plan, tc.warning)
		})
	}
}

func TestATypeMayBeWrappedInAnObject(t *testing.T) {
	plan := compile(t, "\ufeff"+record("R", "a", `{"type":`+enumAB+`}`, "b", `{"type":"E"}`))
	checkTree(t, plan, "@value record", "a enum", "b enum")
}

func TestWarningsAreCapped(t *testing.T) {
	var pairs []string
	for i := range 100 {
		pairs = append(pairs, fmt.Sprint("f-", i), `"int"`)
	}
	warnings := compile(t, record("R", pairs...)).Warnings()
	if len(warnings) != 21 || warnings[20] != "further warnings are left out" {
		t.Errorf("warnings: %q", warnings)
	}
}

func TestASchemaThatLeavesTheLayoutInDoubtIsRefused(t *testing.T) {
	tooDeep := strings.Repeat(`{"type":"array","items":`, model.MaxDepth) + array(`"int"`) + strings.Repeat("}", model.MaxDepth)
	for _, tc := range []struct{ schema, want string }{
		{"", "not valid JSON: line 1"},
		{"{\n/* a\nb */ \"type\" \"int\"}", "not valid JSON: line 3"},
		{`"int" /* open`, "not valid JSON"},
		{`42`, "42 is not a type"},
		{`{"type":"array"}`, "a type is missing"},
		{record("a.R", "f", `"Nope"`), `field "a.R.f": unknown type "Nope"`},
		{record("R", "f", `"int"`, "f", `"int"`), `field "R.f": the name is used twice`},
		{record("R", "f", `"int"`, "", `"int"`), `record "R": a field has no name`},
		{record("R", "a", enumAB, "b", record("E")), `type "E" is defined again, differently`},
		{record("R", "a", record("S", "x", array(`"int"`)), "b", record("S", "x", array(`"long"`))), "defined again, differently"},
		{record(strings.Repeat("n", 2000)), "longer than 1024 bytes"},
		{`{"type":"record","name":"R"}`, "the list of fields is missing"},
		{`{"type":"enum","name":"E"}`, "no list of symbols"},
		{`{"type":"enum","name":"E","symbols":[1]}`, "the symbol 1 is not a string"},
		{`{"type":"fixed","name":"F","size":-1}`, "no valid size"},
		{`["int",["long"]]`, "a union cannot hold another union"},
		{tooDeep, model.ErrTooDeep.Error()},
	} {
		if _, err := avro.Compile(source(tc.schema)); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("Compile(%.80s) = %v, want %q", tc.schema, err, tc.want)
		}
	}
}
