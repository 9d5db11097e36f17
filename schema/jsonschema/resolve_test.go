package jsonschema_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"topiclens/model"
)

func reference(name, text string, references ...model.Reference) model.Reference {
	return model.Reference{Name: name, Source: source(text, references...)}
}

func TestLocalReferences(t *testing.T) {
	checkTrees(t, []treeCase{
		{"a pointer with escapes", `{"$ref":"#/definitions/a~1b%20c~0","definitions":{"a/b c~":{"type":"string"}}}`, `string`},
		{"a pointer into a list", `{"$ref":"#/$defs/u/anyOf/1","$defs":{"u":{"anyOf":[{},{"type":"boolean"}]}}}`, `boolean`},
		{"a pointer under an unknown keyword",
			`{"$ref":"#/components/a","components":{"a":{"items":{"$ref":"#/components/b"}},"b":{"type":"integer"}}}`, `[integer]`},
		{"an anchor", `{"$ref":"#n","$defs":{"a":{"$anchor":"n","type":"number"}}}`, `float`},
		{"draft 4's anchor", `{"$ref":"#n","definitions":{"a":{"id":"#n","type":"number"}}}`, `float`},
		{"the schema's own address",
			`{"$id":"urn:shop:order","items":{"$ref":"urn:shop:order#/$defs/a"},"$defs":{"a":{"type":"string"}}}`, `[string]`},
		{"a bundled schema has its own pointers",
			`{"$id":"https://shop.example/a/order","$ref":"../line","$defs":{"n":{"type":"string"},
				"l":{"$id":"/line","items":{"$ref":"#/$defs/n"},"$defs":{"n":{"type":"integer"}}}}}`, `[integer]`},
		{"generated ids do not hide the top's definitions",
			`{"properties":{"a":{"id":"a","items":{"$ref":"#/definitions/n"}}},"definitions":{"n":{"type":"string"}}}`, `{a:[string]}`},
		{"keywords beside a reference apply",
			`{"$ref":"#/$defs/a","properties":{"b":{}},"$defs":{"a":{"properties":{"a":{}}}}}`, `{b:any a:any}`},
	})
}

func TestRegistryReferences(t *testing.T) {
	const integer, text = `{"type":"integer"}`, `{"type":"string"}`
	tests := []struct {
		name, schema string
		references   []model.Reference
		want         string
	}{
		{"a top-level oneOf resolves from the reference list alone",
			`{"oneOf":[{"$ref":"item.json"},{"$ref":"refund.json"}]}`,
			[]model.Reference{reference("item.json", `{"title":"Item","properties":{"sku":{}}}`), reference("refund.json", `{"properties":{"sum":{}}}`)},
			`<Item:{sku:any} refund:{sum:any}>`},
		{"a chain resolves transitively, each name at the version that its referrer pins",
			`{"properties":{"b":{"$ref":"b.json"},"c":{"$ref":"c.json"}}}`,
			[]model.Reference{reference("b.json", `{"items":{"$ref":"c.json"}}`, reference("c.json", integer)), reference("c.json", text)},
			`{b:[integer] c:string}`},
		{"pointers in a reference stay in it",
			`{"$ref":"types.json#/$defs/list","$defs":{"n":` + text + `}}`,
			[]model.Reference{reference("types.json", `{"$defs":{"list":{"items":{"$ref":"#/$defs/n"}},"n":`+integer+`}}`)},
			`[integer]`},
		{"a relative $ref finds an absolute name",
			`{"$id":"https://shop.example/v1/order.json","$ref":"./n.json"}`,
			[]model.Reference{reference("https://shop.example/v1/n.json", integer)}, `integer`},
		{"a reference is known by its $id",
			`{"$ref":"https://shop.example/n"}`,
			[]model.Reference{reference("n-value", `{"$id":"https://shop.example/n","type":"integer"}`)}, `integer`},
		{"a name need not be a URL", `{"$ref":"100% n"}`, []model.Reference{reference("100% n", integer)}, `integer`},
		{"a reference's reference is within reach",
			`{"$ref":"sub/n.json"}`, []model.Reference{reference("sub/b.json", `{}`, reference("n.json", integer))}, `integer`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			plan := compile(t, tt.schema, tt.references...)
			if got := sketch(plan.Root()); got != tt.want || len(plan.Warnings()) > 0 {
				t.Errorf("got  %s %q\nwant %s", got, plan.Warnings(), tt.want)
			}
		})
	}
}

func TestReferencesThatFormACycleEnd(t *testing.T) {
	a := reference("a.json", `{"properties":{"b":{"$ref":"b.json"}}}`)
	a.Source.References = []model.Reference{reference("b.json", `{"properties":{"a":{"$ref":"a.json"}}}`, a)}
	if got := sketch(compile(t, `{"$ref":"a.json"}`, a).Root()); got != `{b:{a:^record}}` {
		t.Error(got)
	}
}

func TestABrokenReferenceCostsOnlyItsField(t *testing.T) {
	plan := compile(t, `{"properties":{"a":{"$ref":"a.json"},"b":{"type":"string"}}}`, reference("a.json", `{"type":`))
	if got := sketch(plan.Root()); got != `{a:any b:string}` || !strings.Contains(plan.Warnings()[0], `"a.json" cannot be read: cut-off JSON`) {
		t.Error(got, plan.Warnings())
	}
}

func TestFilesAndURLsAreNeverOpened(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Error("fetched", r.URL) }))
	defer server.Close()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("item.json", []byte(`{"type":"string"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	file, _ := filepath.Abs("item.json")
	for _, ref := range []string{"item.json", "file://" + filepath.ToSlash(file), server.URL + "/item.json", "#/$defs/gone", "#gone"} {
		plan := compile(t, fmt.Sprintf(`{"$schema":%q,"properties":{"a":{"$ref":%q}}}`, server.URL, ref))
		want := fmt.Sprintf("unresolved $ref %q allows any value", ref)
		if got := sketch(plan.Root()); got != `{a:any}` || len(plan.Warnings()) != 1 || plan.Warnings()[0] != want {
			t.Error(ref, got, plan.Warnings())
		}
	}
}
