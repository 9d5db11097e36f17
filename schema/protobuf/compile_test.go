package protobuf_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"topiclens/model"
	"topiclens/schema/protobuf"
)

func TestSchemasThatShareAMessageNameKeepTheirOwnFields(t *testing.T) {
	clicks := compile(t, proto3+`message Event { string url = 1; }`)
	sales := compile(t, proto3+`message Event { int64 cents = 1; }`)
	equal(t, outline(first(t, clicks).Root()), "url:string")
	equal(t, outline(first(t, sales).Root()), "cents:integer")
}

func TestImportsResolveTransitivelyAtTheirPinnedVersions(t *testing.T) {
	c := reference("c.proto", proto3+`enum Unit { EACH = 0; } message C { Unit unit = 1; }`)
	b1 := reference("b.proto", proto3+`import "c.proto"; message B { C c = 1; }`, c)
	b2 := reference("b.proto", proto3+`message B { bool other = 1; }`)
	const a = proto3 + `import "b.proto"; message A { B b = 1; }`

	pinned := compile(t, a, b1)
	equal(t, outline(first(t, pinned).Root()), "b:record b.c:record b.c.unit:enum")
	equal(t, len(pinned.Warnings()), 0)
	equal(t, outline(first(t, compile(t, a, b2)).Root()), "b:record b.other:boolean")
}

func TestBuiltInImportsNeedNoReference(t *testing.T) {
	var imports strings.Builder
	for path := range strings.FieldsSeq(`confluent/meta confluent/type/decimal google/protobuf/duration google/protobuf/descriptor
		google/type/calendar_period google/type/color google/type/date google/type/datetime google/type/dayofweek
		google/type/decimal google/type/expr google/type/fraction google/type/interval google/type/latlng
		google/type/localized_text google/type/money google/type/month google/type/phone_number
		google/type/postal_address google/type/quaternion google/type/timeofday`) {
		fmt.Fprintf(&imports, `import "%s.proto"; `, path)
	}
	file := compile(t, proto3+imports.String()+`message A { google.type.Money price = 1 [(confluent.field_meta).doc = "Net"]; }`)
	equal(t, outline(first(t, file).Root()), "price:record price.currency_code:string price.units:integer price.nanos:integer")
	equal(t, strings.Join(file.Warnings(), "; "), "")
}

func TestBuiltInsWorkWithoutTheirImports(t *testing.T) {
	file := compile(t, proto3+`message Pay {
		confluent.type.Decimal amount = 1 [(confluent.field_meta) = {doc: "Gross"}];
		.google.protobuf.Timestamp at = 2;
	}`)
	root := first(t, file).Root()
	equal(t, outline(root), "amount:decimal at:timestamp")
	equal(t, root.Children[0].Doc, "Gross")
	equal(t, strings.Join(file.Warnings(), "\n"), strings.Join([]string{
		"schema uses confluent.field_meta without importing confluent/meta.proto",
		"schema uses confluent.type.Decimal without importing confluent/type/decimal.proto",
		"schema uses .google.protobuf.Timestamp without importing google/protobuf/timestamp.proto",
	}, "\n"))
}

func TestOddSchemasKeepTheirFields(t *testing.T) {
	const plain = `message A { int32 id = 1; }`
	money := reference("money.proto", proto3+`message Money { int64 cents = 1; }`)
	for name, c := range map[string]struct {
		text          string
		references    []model.Reference
		want, warning string
	}{
		"an unknown custom option": {
			text: proto3 + `message A { int32 id = 1 [(acme.rules).min = 1]; }`,
			want: "id:integer", warning: "unknown option acme.rules",
		},
		"an unknown plain option": {
			text: proto3 + `option colour = "red"; ` + plain,
			want: "id:integer", warning: "unknown option colour",
		},
		"standard options": {
			text: proto3 + `option java_package = "x"; message A { int32 id = 1 [json_name = "ID"]; }`,
			want: "id:integer",
		},
		"an option that the schema declares": {
			text: proto3 + `import "google/protobuf/descriptor.proto"; message A { int32 id = 1 [(pii) = true]; }
				extend google.protobuf.FieldOptions { bool pii = 50000; }`,
			want: "id:integer",
		},
		"a missing import that no field needs": {
			text: proto3 + `import "validate/validate.proto"; ` + plain,
			want: "id:integer", warning: `import "validate/validate.proto": not among the schema's references`,
		},
		"a broken import that no field needs": {
			text: proto3 + `import "rules.proto"; ` + plain, references: []model.Reference{reference("rules.proto", "{")},
			want: "id:integer", warning: `import "rules.proto": rules.proto:1:1`,
		},
		"an import that imports itself": {
			text:       proto3 + `import "b.proto"; message A { B b = 1; }`,
			references: []model.Reference{reference("b.proto", proto3+`import "b.proto"; message B {}`)},
			want:       "b:record", warning: "imports form a cycle",
		},
		"a type from the import of an import": {
			text:       proto3 + `import "b.proto"; message A { Money m = 1; }`,
			references: []model.Reference{reference("b.proto", proto3+`import "money.proto";`, money)},
			want:       "m:record m.cents:integer", warning: "uses Money without importing money.proto",
		},
		"a public import": {
			text:       proto3 + `import "b.proto"; message A { Money m = 1; }`,
			references: []model.Reference{reference("b.proto", proto3+`import public "money.proto";`, money)},
			want:       "m:record m.cents:integer",
		},
		"two versions of one import": {
			text:       proto3 + `import "money.proto"; message A { Money m = 1; }`,
			references: []model.Reference{reference("b.proto", "", reference("money.proto", proto3+`message Money {}`)), money},
			want:       "m:record m.cents:integer", warning: "money.proto is referenced at two versions",
		},
		"a reference in place of a bundled file": {
			text:       proto3 + `import "google/type/date.proto"; message A { google.type.Date d = 1; }`,
			references: []model.Reference{reference("google/type/date.proto", `package google.type; message Date { optional string iso = 1; }`)},
			want:       "d:record d.iso:string",
		},
		"a reference to one of protoc's files": {
			text:       proto3 + `import "google/protobuf/timestamp.proto"; message A { google.protobuf.Timestamp at = 1; }`,
			references: []model.Reference{reference("google/protobuf/timestamp.proto", "unreadable")},
			want:       "at:timestamp",
		},
		"a well-known name with another layout": {
			text: `syntax = "proto3"; package google.protobuf; message A { Timestamp at = 1; } message Timestamp { string iso = 1; }`,
			want: "at:record at.iso:string",
		},
		"a service with unknown types": {
			text: proto3 + plain + `service S { rpc Get(Nowhere) returns (A); }`,
			want: "id:integer",
		},
		"an enum that does not start at zero": {
			text: proto3 + `message A { E e = 1; } enum E { ONE = 1; }`,
			want: "e:enum", warning: "first value",
		},
		"a map as Confluent's registry prints it": {
			text: proto3 + `message A { repeated NotesEntry notes = 1;
				message NotesEntry { option map_entry = true; string key = 1; int32 value = 2; } }`,
			want: "notes:map notes{}:integer",
		},
		"a map entry without a value": {
			text: proto3 + `message A { repeated E e = 1; message E { option map_entry = true; string key = 1; } }`,
			want: "e:array e[]:record e[].key:string",
		},
		"edition 2024": {
			text: `edition = "2024"; import option "confluent/meta.proto";
				option features.default_symbol_visibility = EXPORT_ALL;
				export message A { local enum E { Z = 0; } E e = 1; }`,
			want: "e:enum",
		},
	} {
		t.Run(name, func(t *testing.T) {
			file := compile(t, c.text, c.references...)
			equal(t, outline(first(t, file).Root()), c.want)
			if got := strings.Join(file.Warnings(), "; "); !strings.Contains(got, c.warning) || c.warning == "" && got != "" {
				t.Errorf("warnings are %q, want %q", got, c.warning)
			}
		})
	}
}

func TestImportsAreNeverReadFromDisk(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "item.proto"), []byte(proto3+`message Item {}`), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	_, err := protobuf.Compile(source(proto3 + `import "item.proto"; message A { Item item = 1; }`))
	if got := fmt.Sprint(err); !strings.Contains(got, "unknown type Item") || !strings.Contains(got, `import "item.proto"`) {
		t.Errorf("the error should name the type and the import: %v", err)
	}
}

func TestASyntaxErrorGivesItsPosition(t *testing.T) {
	_, err := protobuf.Compile(source(proto3 + "\nmessage A { int32 id 1; }"))
	if !strings.HasPrefix(fmt.Sprint(err), "schema:2:22: syntax error") {
		t.Errorf("got %v", err)
	}
}

func TestMessagesAreFoundByName(t *testing.T) {
	file := compile(t, proto3+`message Helper { message Line {} } message Payment { message Line {} map<string, string> m = 1; }`)
	equal(t, file.MessageCount(), 2)
	for name, want := range map[string]string{
		"Payment":       "shop.Payment",
		"shop.Payment":  "shop.Payment",
		".shop.Payment": "shop.Payment",
		"Helper.Line":   "shop.Helper.Line",
		"Line":          `several messages are named "Line": choose from shop.Helper.Line, shop.Payment.Line`,
		"ment":          `no message is named "ment": choose from shop.Helper, shop.Helper.Line, shop.Payment, shop.Payment.Line`,
	} {
		if message, err := file.MessageNamed(name); err != nil {
			equal(t, err.Error(), want)
		} else {
			equal(t, message.Root().TypeName, want)
		}
	}
}

func BenchmarkCompile(b *testing.B) {
	for b.Loop() {
		first(b, compile(b, orderSchema)).Root()
	}
}
