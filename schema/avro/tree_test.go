package avro_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"topiclens/model"
)

func TestRecursionIsCutWhereATypeRecursButAWalkGoesOn(t *testing.T) {
	plan := compile(t, record("Comment", "id", `"long"`, "parent", `["null","Comment"]`, "replies", array(`"Comment"`)))
	checkTree(t, plan, "@value record", "id integer", "parent record? recursive", "replies array", "replies[] record recursive")
	checkWalk(t, plan, body(1, 1, 2, 0, 0, 0), `{id:1 parent:{id:2 parent:null replies:[]} replies:[]}`)
}

func TestRecursionThroughAnotherRecordIsCut(t *testing.T) {
	plan := compile(t, record("Team", "lead", record("Person", "team", `["null","Team"]`)))
	checkTree(t, plan, "@value record", "lead record", "lead.team record? recursive")
}

func TestEveryUseOfATypeIsExpanded(t *testing.T) {
	plan := compile(t, record("Order",
		"billing", record("Address", "city", `"string"`), "shipping", `"Address"`, "pickup", `["null","Address"]`))
	checkTree(t, plan, "@value record", "billing record", "billing.city string",
		"shipping record", "shipping.city string", "pickup record?", "pickup.city string")
}

func TestAnExponentialTreeIsCappedAndSparesTheOtherFields(t *testing.T) {
	plan := compile(t, record("Top", "huge", doubling(60, `"int"`), "address", record("Address", "lines", array(`["null","string"]`))))
	fields, cut := 0, 0
	plan.Root().Visit(model.ValueRoot, func(_ model.Path, f *model.Field) {
		if fields++; f.Cut {
			cut++
		}
	})
	if fields > model.MaxFields || fields < model.MaxFields-1 || cut == 0 {
		t.Errorf("%d fields of which %d are cut, want the cap of %d to be reached", fields, cut, model.MaxFields)
	}
	if address := plan.Root().Children[1]; address.Cut || len(address.Children) != 1 {
		t.Errorf("the field after the huge one was cut: %+v", address)
	}
	checkWarnings(t, plan, "the schema expands beyond 50000 fields or 256 levels; the deepest fields are not listed")
}

func TestAChainOfNamesIsCutAtTheDepthLimit(t *testing.T) {
	ref := reference("R0", record("R0"))
	for i := 1; i < 2*model.MaxDepth; i++ {
		name := fmt.Sprint("R", i)
		ref = reference(name, record(name, "next", `"`+ref.Name+`"`), ref)
	}
	f, depth := compile(t, `"`+ref.Name+`"`, ref).Root(), 0
	for ; len(f.Children) > 0; f = f.Children[0] {
		depth++
	}
	if !f.Cut || depth != model.MaxDepth {
		t.Errorf("the tree ends at depth %d with Cut=%t", depth, f.Cut)
	}
}

func TestBranchesOfARootUnionHaveDistinctPaths(t *testing.T) {
	plan := compile(t, "["+record("shop.Paid", "id", `"long"`)+","+record("shop.Refunded", "id", `"string"`)+"]")
	checkTree(t, plan, "@value union", "<Paid> record", "<Paid>.id integer", "<Refunded> record", "<Refunded>.id string")
	checkWalk(t, plan, body(0, 7), `<Paid>{id:7}`)
	checkWalk(t, plan, body(1, "r"), `<Refunded>{id:"r"}`)
}

func TestUnionShapes(t *testing.T) {
	for schema, want := range map[string][]string{
		`"null"`:                     {"@value null?"},
		`["null"]`:                   {"@value union?"},
		`[]`:                         {"@value union"},
		`["string"]`:                 {"@value union", "<string> string"},
		`["string","null"]`:          {"@value string?"},
		`[{"type":"null"},"string"]`: {"@value string?"},
		`["int","null",{"type":"map","values":"int"}]`: {
			"@value union?", "<int> integer", "<map> map", "<map>{} integer",
		},
		"[" + record("a.Id") + "," + record("b.Id") + "," + record("b.Other") + "]": {
			"@value union", `<"a.Id"> record`, `<"b.Id"> record`, "<Other> record",
		},
		`["int",{"type":"int","logicalType":"date"}]`: {"@value union", "<int> integer", "<int#2> date"},
	} {
		t.Run(schema, func(t *testing.T) { checkTree(t, compile(t, schema), want...) })
	}
}

func TestDocsDefaultsAndAnnotationsReachTheTree(t *testing.T) {
	got := compile(t, `{"fields": [
		{"name": "state", "doc": "Now.", "order": "ignore", "default": "NEW", "pii": 0, "aliases": ["s"], "pii": false,
		 "type": {"type": "enum", "name": "State", "doc": "Stages.", "symbols": ["NEW"], "default": "NEW"}}],
		"type": "record", "name": "Order", "namespace": "shop", "doc": "An order.", "tags": ["gold"]}`).Root()
	raw := func(text string) json.RawMessage { return json.RawMessage(text) }
	want := &model.Field{
		Kind: model.KindRecord, Type: "record", TypeName: "shop.Order", TypeDoc: "An order.",
		TypeProps: model.Props{{Name: "tags", Value: raw(`["gold"]`)}},
		Children: []*model.Field{{
			Name: "state", Kind: model.KindEnum, Type: "enum", TypeName: "shop.State", Doc: "Now.", TypeDoc: "Stages.",
			Default: raw(`"NEW"`), Symbols: []string{"NEW"},
			Props:     model.Props{{Name: "pii", Value: raw("false")}, {Name: "aliases", Value: raw(`["s"]`)}},
			TypeProps: model.Props{{Name: "default", Value: raw(`"NEW"`)}},
		}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
