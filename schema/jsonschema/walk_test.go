package jsonschema_test

import (
	"encoding/json"
	"strings"
	"testing"

	"topiclens/schema/jsondoc/jsontest"
	"topiclens/schema/walktest"
)

const events = `{"oneOf":[
	{"title":"Paid","required":["kind","sum"],"properties":{"kind":{"const":"paid"},"sum":{"type":"number"}}},
	{"title":"Sent","required":["kind"],"properties":{"kind":{"enum":["sent","resent"]},"sum":{},"to":{"type":["string","integer"]}}}]}`

func TestBranchesAreChosenByWhatTheValueHolds(t *testing.T) {
	const keyed = `{"anyOf":[
		{"title":"Card","required":["pan"],"properties":{"pan":{"type":"string"},"name":{}}},
		{"title":"Bank","required":["iban"],"properties":{"iban":{},"name":{}}},
		{"title":"Token","properties":{"pan":{"type":"integer"}},"additionalProperties":false}]}`
	const lists = `{"oneOf":[{"title":"Names","items":{"type":"string"}},
		{"title":"As","items":{"properties":{"a":{}}}},{"title":"Bs","items":{"properties":{"b":{}}}}]}`
	tests := []struct{ name, schema, record, want string }{
		{"by type", `{"items":{"type":["string","number","integer","null"]}}`, `["a",1,1.5,null]`, `[<string>"a" <integer>1 <number>1.5 null]`},
		{"not at all for another type", `{"items":{"type":["string","integer"]}}`, `[true,{"a":1}]`, `[true {a:1}]`},
		{"a free-form branch takes the rest", `{"items":{"anyOf":[{},{"type":"string"}]}}`, `["a",[1]]`, `[<string>"a" <any>[1]]`},
		{"by const, wherever it stands", events, `{"sum":1,"kind":"paid"}`, `<Paid>{sum:1 kind:"paid"}`},
		{"by enum, through escapes", events, `{"kind":"\u0073ent","to":7}`, `<Sent>{kind:"sent" to:<integer>7}`},
		{"a discriminator outweighs a missing member", events, `{"kind":"paid"}`, `<Paid>{kind:"paid"}`},
		{"not at all for an unknown discriminator", events, `{"kind":"lost","to":7}`, `{kind:"lost" to:7}`},
		{"not at all without a key in common", events, `{"x":1}`, `{x:1}`},
		{"by required keys", keyed, `{"name":1,"iban":2}`, `<Bank>{name:1 iban:2}`},
		{"by a member's type", keyed, `{"pan":4}`, `<Token>{pan:4}`},
		{"a closed object refuses other keys", keyed, `{"name":1}`, `<Card>{name:1}`},
		{"by declared keys", `{"anyOf":[{"properties":{"a":{}}},{"properties":{"a":{},"b":{}}}]}`, `{"a":1,"b":2}`, `<object_2>{a:1 b:2}`},
		{"an array by the type of its first item", lists, `["x"]`, `<Names>["x"]`},
		{"an array by the keys of its first item", lists, `[{"b":1}]`, `<Bs>[{b:1}]`},
		{"never under allOf", `{"allOf":[{"properties":{"a":{}}},{"properties":{"b":{}}}]}`, `{"a":1,"b":2}`, `{a:1 b:2}`},
		{"never for an optional value", `{"oneOf":[{"type":"null"},{"type":"string"}]}`, `"a"`, `"a"`},
		{"inside a cycle", `{"properties":{"v":{"type":["string","integer"]},"up":{"$ref":"#"}}}`, `{"up":{"up":{"v":1}}}`, `{up:{up:{v:<integer>1}}}`},
		{"undeclared keys and other types are reported as they are",
			`{"properties":{"n":{"type":"integer"}},"additionalProperties":false}`, `{"n":"one","x":[1]}`, `{n:"one" x:[1]}`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if got, err := walktest.Text(compile(t, tt.schema), []byte(tt.record)); err != nil || got != tt.want {
				t.Errorf("got %s, %v; want %s", got, err, tt.want)
			}
		})
	}
}

func TestOnlyDeclaredMapsAreMaps(t *testing.T) {
	plan := compile(t, `{"properties":{"m":{"additionalProperties":{"type":["string","integer"]}}}}`)
	for record, want := range map[string]string{
		`{"m":{"k":1},"x":{"k":1}}`: `@value m m{} m{}<integer> x x.k`,
		`{"m":[1]}`:                 `@value m m[]`,
	} {
		var trace pathTrace
		if err := plan.Walk([]byte(record), &trace); err != nil || trace.String() != want {
			t.Errorf("%s: got %s, %v; want %s", record, &trace, err, want)
		}
	}
}

// flatSchema declares every field of the benchmark's record.
func flatSchema(t testing.TB) string {
	var record map[string]any
	if err := json.Unmarshal([]byte(jsontest.FlatRecord), &record); err != nil {
		t.Fatal(err)
	}
	types := map[string]string{
		"long": `"integer"`, "double": `"number"`, "string": `"string"`, "boolean": `"boolean"`, "optional": `["null","string"]`,
	}
	var properties []string
	for name := range record {
		kind, _, _ := strings.Cut(name, "_")
		properties = append(properties, `"`+name+`":{"type":`+types[kind]+`}`)
	}
	return `{"properties":{` + strings.Join(properties, ",") + `}}`
}

func TestWalkDoesNotAllocate(t *testing.T) {
	jsontest.WalksWithoutAllocating(t, compile(t, flatSchema(t)), jsontest.FlatRecord)
	jsontest.WalksWithoutAllocating(t, compile(t, `{"anyOf":[{"items":{"type":"string"}},{"items":{"$ref":"e"}}]}`, reference("e", events)),
		`[{"sum":1.5,"kind":"paid"},{"kind":"sent","to":"x","more":{"a":[1]}}]`)
}

func BenchmarkWalk(b *testing.B) {
	jsontest.Benchmark(b, compile(b, flatSchema(b)), jsontest.FlatRecord)
}

func BenchmarkWalkUnionOfRecords(b *testing.B) {
	jsontest.Benchmark(b, compile(b, `{"oneOf":[`+events+`,`+flatSchema(b)+`]}`), jsontest.FlatRecord)
}
