package jsonschema_test

import (
	"slices"
	"strings"
	"testing"

	"topiclens/model"
	"topiclens/schema/jsonschema"
)

func source(text string, references ...model.Reference) *model.SchemaSource {
	return &model.SchemaSource{Format: model.FormatJSONSchema, Text: text, References: references}
}

func compile(t testing.TB, text string, references ...model.Reference) *jsonschema.Plan {
	t.Helper()
	plan, err := jsonschema.Compile(source(text, references...))
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

// sketch writes a tree on one line, such as {id:integer? tags:[string] v:<a:… b:…>}.
// A question mark stands for nullable and a caret for recursive.
func sketch(f *model.Field) string {
	var children []string
	for _, child := range f.Children {
		if f.Kind == model.KindRecord || f.Kind == model.KindUnion {
			children = append(children, child.Name+":"+sketch(child))
		} else {
			children = append(children, sketch(child))
		}
	}
	inner, text := strings.Join(children, " "), f.Kind.String()
	switch {
	case f.Recursive:
		text = "^" + text
	case f.Kind == model.KindAny:
		return text
	case f.Kind == model.KindRecord:
		text = "{" + inner + "}"
	case f.Kind == model.KindUnion:
		text = "<" + inner + ">"
	case f.Kind == model.KindArray:
		text = "[" + inner + "]"
	case f.Kind == model.KindMap:
		text = "map[" + inner + "]"
	case f.Symbols != nil:
		text += "(" + strings.Join(f.Symbols, ",") + ")"
	}
	if f.Logical != "" {
		text += "/" + f.Logical
	}
	if f.Nullable {
		text += "?"
	}
	return text
}

type treeCase struct{ name, schema, want string }

func checkTrees(t *testing.T, cases []treeCase) {
	t.Helper()
	for _, tt := range cases {
		t.Run(tt.name, func(t *testing.T) {
			plan := compile(t, tt.schema)
			if got := sketch(plan.Root()); got != tt.want || len(plan.Warnings()) > 0 {
				t.Errorf("got  %s %q\nwant %s", got, plan.Warnings(), tt.want)
			}
		})
	}
}

func TestTypes(t *testing.T) {
	checkTrees(t, []treeCase{
		{"integer or null is a nullable number, and string or integer a union",
			`{"properties":{"a":{"type":["integer","null"]},"b":{"type":["string","integer"]}}}`,
			`{a:integer? b:<string:string integer:integer>}`},
		{"a format leaves a string a string", `{"type":"string","format":"date-time"}`, `string/date-time`},
		{"an enum needs no type", `{"enum":["a","b",null]}`, `enum(a,b)?`},
		{"an enum of numbers stays a number", `{"enum":[1,2.5]}`, `float(1,2.5)`},
		{"a mixed enum is a union", `{"enum":["off",1,true]}`, `<string:enum(off) integer:integer(1) boolean:boolean(true)>`},
		{"const is an enum of one", `{"const":"a","enum":["a","b"]}`, `enum(a)`},
		{"boolean schemas are free-form", `{"properties":{"yes":true,"no":false}}`, `{yes:any no:any}`},
		{"null alone", `{"type":"null"}`, `null?`},
		{"OpenAPI's nullable", `{"type":"number","nullable":true}`, `float?`},
		{"an object that names nothing is free-form", `{"type":"object"}`, `any`},
		{"unless it is closed", `{"type":"object","additionalProperties":false}`, `{}`},
		{"additionalProperties makes a map", `{"additionalProperties":{"type":"integer"}}`, `map[integer]`},
		{"patterns make a map of all their types",
			`{"patternProperties":{"^s":{"type":"string"},"^n":{"type":"number"}},"additionalProperties":false}`,
			`map[<string:string number:float>]`},
		{"named properties win over a map", `{"properties":{"a":{}},"additionalProperties":{"type":"string"}}`, `{a:any}`},
		{"an array without items holds anything", `{"type":"array"}`, `[any]`},
		{"a tuple holds any of its positions",
			`{"items":[{"type":"string"},{"type":"integer"}],"additionalItems":{"type":"boolean"}}`,
			`[<string:string integer:integer boolean:boolean>]`},
		{"like positions share a type", `{"prefixItems":[{"type":"number"},{"type":"number"}],"items":false}`, `[float]`},
		{"properties may be named like keywords",
			`{"properties":{"$ref":{"type":"string"},"id":{"type":"string"},"":{"type":"boolean"}}}`,
			`{$ref:string id:string :boolean}`},
		{"a repeated key keeps its place and its last value",
			`{"properties":{"a":{"type":"string"},"b":{},"a":{"type":"integer"}}}`, `{a:integer b:any}`},
	})
}

func TestCombinations(t *testing.T) {
	const a, b = `{"properties":{"a":{"type":"string"}}}`, `{"properties":{"b":{"type":"integer"}}}`
	checkTrees(t, []treeCase{
		{"null is never a branch", `{"oneOf":[{"type":"null"},` + a + `]}`, `{a:string}?`},
		{"nested unions are flattened",
			`{"anyOf":[{"type":"boolean"},{"oneOf":[{"type":["string","null"]},` + a + `]}]}`,
			`<boolean:boolean string:string object:{a:string}>?`},
		{"branches are named by title, else by discriminator, and never alike",
			`{"oneOf":[{"title":"T","properties":{"a":{}}},{"title":"T","properties":{"b":{}}},
				{"properties":{"kind":{"const":"paid"}}},` + a + `,` + b + `]}`,
			`<T:{a:any} T_2:{b:any} paid:{kind:enum(paid)} object:{a:string} object_2:{b:integer}>`},
		{"constants with titles are one enum", `{"oneOf":[{"const":"a","title":"A"},{"const":"b","title":"B"}]}`, `enum(a,b)`},
		{"strings that differ in format are one string",
			`{"anyOf":[{"type":"string","format":"date"},{"type":"string","format":"email"},{"const":"now"}]}`, `string`},
		{"alternatives that only constrain make no union",
			`{"properties":{"a":{},"b":{}},"oneOf":[{"required":["a"]},{"required":["b"]}]}`, `{a:any b:any}`},
		{"branches have the properties beside the union",
			`{"properties":{"id":{}},"oneOf":[` + a + `,` + b + `]}`, `<object:{id:any a:string} object_2:{id:any b:integer}>`},
		{"allOf is one record", `{"allOf":[` + a + `,` + b + `]}`, `{a:string b:integer}`},
		{"a member of several parts satisfies them all",
			`{"allOf":[{"properties":{"n":{"type":["number","null"]},"o":` + a + `}},{"properties":{"n":{"type":"integer"},"o":` + b + `}}]}`,
			`{n:integer o:{a:string b:integer}}`},
		{"a union in allOf shares the other parts",
			`{"allOf":[{"properties":{"id":{}}},{"oneOf":[` + a + `,` + b + `]}]}`, `<object:{id:any a:string} object_2:{id:any b:integer}>`},
		{"conditions add members, free-form where they disagree",
			`{"properties":{"a":{"type":"string"}},"if":{"properties":{"a":{"const":"x"}}},
				"then":{"properties":{"b":{"type":"integer"},"c":{"type":"string"}}},"else":{"properties":{"c":{"type":"number"}}}}`,
			`{a:string b:integer c:any}`},
	})
}

func TestRecursion(t *testing.T) {
	checkTrees(t, []treeCase{
		{"a cycle in an array's items is cut and marked, and other fields are kept",
			`{"type":"array","items":{"$ref":"#/$defs/rule"},
				"$defs":{"rule":{"properties":{"name":{"type":"string"},"next":{"$ref":"#/$defs/rule"},"on":{"type":"boolean"}}}}}`,
			`[{name:string next:^record on:boolean}]`},
		{"a type used twice is no cycle",
			`{"properties":{"a":{"$ref":"#/$defs/p"},"b":{"$ref":"#/$defs/p"}},"$defs":{"p":{"properties":{"x":{}}}}}`, `{a:{x:any} b:{x:any}}`},
		{"through an optional, described reference",
			`{"properties":{"next":{"description":"d","oneOf":[{"type":"null"},{"$ref":"#"}]}}}`, `{next:^record?}`},
		{"through containers alone",
			`{"anyOf":[{"type":"string"},{"items":{"$ref":"#"}}]}`, `<string:string array:[<string:string array:^array>]>`},
		{"subtypes that extend the union of themselves",
			`{"properties":{"id":{}},"oneOf":[{"$ref":"#/$defs/Cat"},{"$ref":"#/$defs/Dog"}],"$defs":{
				"Cat":{"allOf":[{"$ref":"#"},{"properties":{"lives":{}}}]},"Dog":{"allOf":[{"$ref":"#"},{"properties":{"bark":{}}}]}}}`,
			`<Cat:{id:any lives:any} Dog:{id:any bark:any}>`},
		{"a dynamic reference", `{"$dynamicAnchor":"node","properties":{"up":{"$dynamicRef":"#node"}}}`, `{up:^record}`},
	})
}

func TestAnnotationsReachTheField(t *testing.T) {
	root := compile(t, `{"title":"Order","javaType":"shop.OrderV2","description":"An order.","properties":{
		"total":{"$ref":"#/$defs/money","description":"With tax.","default":1.50,"confluent:tags":["PII"],"unit":"EUR"},
		"box":{"javaType":"shop.Box","properties":{"w":{}}}},
		"$defs":{"money":{"type":"number","description":"An amount.","unit":"any","x-owner":"billing"}}}`).Root()
	total, box := root.Children[0], root.Children[1]
	got := []string{
		root.TypeName, root.Doc, box.TypeName, total.Type, total.Doc, total.TypeDoc, string(total.Default),
		string(total.Props.Get("tags")), string(total.Props.Get("unit")), string(total.Props.Get("x-owner")),
	}
	want := []string{"Order", "An order.", "shop.Box", "number", "With tax.", "An amount.", "1.50", `["PII"]`, `"EUR"`, `"billing"`}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestFlawedSchemasCompileWithAWarning(t *testing.T) {
	tests := []struct{ schema, want, warning string }{
		{`{"properties":{"a":{"type":"uuid"},"b":{"type":"string","required":true}}}`, `{a:any b:string}`, `unknown type "uuid"`},
		{`{"type":"long"}`, `integer`, `"long" is read as "integer"`},
		{`{"properties":{"a":"string"}}`, `{a:any}`, `"string" stands where a schema belongs`},
		{`{"type":"object","properties":[]}`, `any`, `properties is not an object`},
		{`{"properties":{"a":{"$ref":"#/properties/a"}}}`, `{a:any}`, `leads only to other references`},
	}
	for _, tt := range tests {
		plan := compile(t, tt.schema)
		if got := sketch(plan.Root()); got != tt.want || len(plan.Warnings()) != 1 || !strings.Contains(plan.Warnings()[0], tt.warning) {
			t.Errorf("%s: got %s %q", tt.schema, got, plan.Warnings())
		}
	}
}

func TestTextThatIsNoSchemaIsRefused(t *testing.T) {
	for _, text := range []string{``, `{"type":`, `"string"`, `[]`, `{} {}`, strings.Repeat(`{"items":`, 10_000)} {
		if _, err := jsonschema.Compile(source(text)); err == nil {
			t.Errorf("%.40q compiled", text)
		}
	}
}
