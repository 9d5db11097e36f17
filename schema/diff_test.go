package schema

import (
	"strings"
	"testing"
)

const (
	safe     = "backward and forward compatible"
	backward = "backward compatible only"
	forward  = "forward compatible only"
	neither  = "incompatible"
)

// evolution is two versions, the sign and path of each change, and the verdict.
type evolution struct{ name, older, newer, changes, verdict string }

func checkEvolutions(t *testing.T, file string, wrap func(string) string, tests []evolution) {
	t.Helper()
	for _, test := range tests {
		diff := Diff(compiled(t, file, wrap(test.older)).Schema, compiled(t, file, wrap(test.newer)).Schema)
		var changes []string
		for _, d := range diff {
			if d.Sign != "=" {
				changes = append(changes, d.Sign+d.Path.String())
			}
		}
		if got := strings.Join(changes, " "); got != test.changes || !strings.HasSuffix(Summarize(diff), "· "+test.verdict) {
			t.Errorf("%s: got %q, %s; want %q, %s\n%+v", test.name, got, Summarize(diff), test.changes, test.verdict, diff)
		}
	}
}

func TestAvroEvolution(t *testing.T) {
	enum := func(rest string) string { return `a {"type":"enum","name":"E","symbols":` + rest + `}` }
	logical := func(rest string) string { return `a {"type":"long","logicalType":"` + rest + `"}` }
	decimal := func(scale string) string {
		return `a {"type":"bytes","logicalType":"decimal","precision":9,"scale":` + scale + `}`
	}
	list := func(items string) string { return `a {"type":"array","items":` + items + `}` }
	checkEvolutions(t, "s.avsc", func(fields string) string { return record("R", strings.Split(fields, "; ")...) }, []evolution{
		{"reordered", `a "int"; b "int"`, `b "int"; a "int"`, "", safe},
		{"added with a default", `a "int"`, `a "int"; b ["null","int"],"default":null`, "+b", safe},
		{"added without", `a "int"`, `a "int"; b ["null","int"]`, "+b", forward},
		{"removed with a default", `a "int"; b "int","default":0`, `a "int"`, "-b", safe},
		{"removed without", `a "int"; b "int"`, `a "int"`, "-b", backward},
		{"renamed", `a "int"`, `b "int"`, "+b -a", neither},
		{"renamed with an alias", `a "int"`, `b "int","aliases":["a"]`, "~b", backward},
		{"widened", `a "int"`, `a "long"`, "~a", backward},
		{"narrowed", `a "double"`, `a "float"`, "~a", forward},
		{"retyped", `a "int"`, `a "string"`, "~a", neither},
		{"string as bytes", `a "string"`, `a "bytes"`, "~a", safe},
		{"made nullable", `a "int"`, `a ["null","int"]`, "~a", backward},
		{"made a union", `a "int"`, `a ["int","string"]`, "~a", backward},
		{"branch added", `a ["int","string"]`, `a ["int","string","boolean"]`, "~a +a<boolean>", backward},
		{"branch widened", `a ["int","string"]`, `a ["long","string"]`, "~a +a<long> -a<int>", backward},
		{"symbol added", enum(`["X"]`), enum(`["X","Y"]`), "~a", backward},
		{"symbol dropped", enum(`["X","Y"]`), enum(`["X"]`), "~a", forward},
		{"symbol added, with a fallback", enum(`["X"],"default":"X"`), enum(`["X","Y"],"default":"X"`), "~a", safe},
		{"another unit", logical("timestamp-millis"), logical("timestamp-micros"), "~a", neither},
		{"annotated", `a "long"`, logical("timestamp-millis"), "~a", safe},
		{"another scale", decimal("2"), decimal("3"), "~a", neither},
		{"items widened", list(`"int"`), list(`"long"`), "~a", backward},
		{"nested", list(record("L", `x "int"`)), list(record("L", `x "int"`, `y "int"`)), "+a[].y", forward},
		{"record renamed", "a " + record("L"), "a " + record("M"), "~a", neither},
		{"default and doc", `a "int","default":1`, `a "int","default":2,"doc":"x"`, "~a", safe},
		{"recursive", `a ["null","R"]`, `a ["null","R"]; b "int","default":0`, "+b", safe},
	})
	checkEvolutions(t, "s.avsc", strings.TrimSpace, []evolution{
		{"bare type", `"int"`, `"long"`, "~@value", backward},
		{"items of a bare array", list(enum(`["X"]`)[2:])[2:], list(enum(`["X","Y"]`)[2:])[2:], "~[]", backward},
	})
}

func TestProtobufEvolution(t *testing.T) {
	checkEvolutions(t, "s.proto", func(body string) string { return `syntax = "proto2"; message M {` + body + `}` }, []evolution{
		{"added and removed", `optional int32 a = 1;`, `optional int32 b = 2;`, "+b -a", safe},
		{"renamed", `optional int32 a = 1;`, `optional int32 b = 1;`, "~b", safe},
		{"same encoding", `optional int32 a = 1;`, `optional uint64 a = 1;`, "~a", safe},
		{"another encoding", `optional int32 a = 1;`, `optional sint32 a = 1;`, "~a", neither},
		{"required added", ``, `required int32 a = 1;`, "+a", forward},
		{"no longer required", `required int32 a = 1;`, `optional int32 a = 1;`, "~a", backward},
		{"value added", `enum E { X = 0; } optional E a = 1;`, `enum E { X = 0; Y = 1; } optional E a = 1;`, "~a", safe},
	})
	const helper, payment = `message Helper { int32 a = 1; } `, `message Payment { int32 b = 1; } `
	checkEvolutions(t, "s.proto", func(body string) string { return `syntax = "proto3"; ` + body }, []evolution{
		{"in a later message", helper + payment, helper + `message Payment { string b = 1; }`, "~<Payment>.b", neither},
		{"in the user of the first", helper + `message P { Helper h = 1; }`, helper + `message P { string h = 1; }`, "~<P>.h", neither},
		{"message added in front", payment, helper + payment, "+<Helper>", safe},
		{"user added", helper, helper + `message P { Helper h = 1; }`, "+<P>", safe},
		{"message removed", helper + payment, payment, "-<Helper>", forward},
		{"message put to use", helper + payment, helper + `message Payment { int32 b = 1; Helper h = 2; }`, "+<Payment>.h", safe},
	})
}

func TestJSONSchemaEvolution(t *testing.T) {
	const a, needed = `"a":{"type":"integer"}}`, `,"required":["a"]`
	checkEvolutions(t, "s.json", func(rest string) string { return `{"type":"object","properties":{"id":{},` + rest + `}` }, []evolution{
		{"optional added", a, `"b":{},` + a, "+b", safe},
		{"required added", a, `"b":{},` + a + `,"required":["b"]`, "+b", forward},
		{"now required", a, a + needed, "~a", forward},
		{"no longer required", a + needed, a, "~a", backward},
		{"widened", a, `"a":{"type":"number"}}`, "~a", backward},
		{"made nullable", a, `"a":{"type":["integer","null"]}}`, "~a", backward},
		{"value added", `"a":{"enum":["x"]}}`, `"a":{"enum":["x","y"]}}`, "~a", backward},
	})
}

func TestAnotherFormatIsOneIncompatibleChange(t *testing.T) {
	diff := Diff(compiled(t, "s.avsc", record("R", `a "int"`)).Schema, compiled(t, "s.proto", paymentProto).Schema)
	if got := Summarize(diff); got != "1 changed · incompatible" {
		t.Error(got)
	}
}
