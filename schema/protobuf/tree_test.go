package protobuf_test

import (
	"fmt"
	"strings"
	"testing"

	"topiclens/model"
)

func TestRecursionIsCutAndStructsAreFreeForm(t *testing.T) {
	root := first(t, compile(t, proto3+`import "google/protobuf/struct.proto";
		message Rule {
			oneof body { Rule not = 1; string match = 2; }
			google.protobuf.Struct extra = 3;
			repeated Rule all = 4;
			map<string, google.protobuf.Value> vars = 5;
		}`)).Root()
	equal(t, outline(root), "not:recursive match:string extra:any all:array all[]:recursive vars:map vars{}:any")
	equal(t, root.Children[0].Kind, model.KindOneOf)
}

func TestATypeIsExpandedAtEveryUse(t *testing.T) {
	root := first(t, compile(t, proto3+`message Order { Address billing = 1; Address shipping = 2; }
		message Address { string city = 1; }`)).Root()
	equal(t, outline(root), "billing:record billing.city:string shipping:record shipping.city:string")
}

func TestRootsAreTheMessagesThatNoFieldUses(t *testing.T) {
	for schema, want := range map[string]string{
		`message Helper {} message Payment { Helper h = 1; }`:                    "Payment",
		`message Helper {} message Payment {}`:                                   "Helper Payment",
		`message A { message Spare {} map<string, B> m = 1; } message B {}`:      "A Spare",
		`message Node { Node next = 1; }`:                                        "Node",
		`message A { B b = 1; } message B { A a = 1; }`:                          "A",
		`message Leaf { Leaf l = 1; } message Tree { Tree t = 1; Leaf l = 2; }`:  "Tree",
		`message Node { Node next = 1; } message List { Node head = 1; }`:        "List",
		`message Node { Node next = 1; } message Other { bool unconnected = 1;}`: "Other Node",
	} {
		var names []string
		for _, root := range compile(t, proto3+schema).Roots() {
			names = append(names, root.ShortName())
		}
		equal(t, strings.Join(names, " "), want)
	}
}

func TestCommentsAndOptionsAnnotateFields(t *testing.T) {
	root := first(t, compile(t, proto2+`import "confluent/meta.proto";
		// Not about the customer.

		/**
		 * A customer.
		 * One per account.
		 */
		message Customer {
			option (confluent.message_meta) = { tags: "gold" };
			// Loses to the option.
			optional string email = 1 [(confluent.field_meta) = {
				doc: "Where to write", tags: ["PII", "contact"], params: [{key: "owner", value: "crm"}]
			}];
			required int32 age = 2 [deprecated = true, default = -1]; // In years.
			/// The first is preferred.
			repeated Tier tiers = 3 [(confluent.field_meta).tags = "a", (confluent.field_meta).tags = "b"];
			optional Tier tier = 4 [default = PAID];
		}
		// How much is paid.
		enum Tier { FREE = 0; PAID = 1; }`)).Root()

	equal(t, root.TypeDoc, "A customer.\nOne per account.")
	equal(t, fmt.Sprintf("%s", root.TypeProps), `[{tags ["gold"]}]`)
	for i, want := range []string{
		`Where to write | [{owner "crm"} {tags ["PII","contact"]}] |  | true`,
		`In years. | [{deprecated true}] | -1 | false`,
		`The first is preferred. | [{tags ["a","b"]}] |  | false`,
		`How much is paid. | [] | "PAID" | true`,
	} {
		f := root.Children[i]
		equal(t, fmt.Sprintf("%s | %s | %s | %t", f.Description(), f.Props, f.Default, f.Nullable), want)
	}
	equal(t, strings.Join(root.Children[3].Symbols, " "), "FREE PAID")
}

// measure counts the fields of trees and those that are cut, and finds the greatest depth.
func measure(fields []*model.Field) (count, cut, depth int) {
	for _, f := range fields {
		below, cutBelow, depthBelow := measure(f.Children)
		count, cut, depth = count+1+below, cut+cutBelow, max(depth, depthBelow+1)
		if f.Cut {
			cut++
		}
	}
	return count, cut, depth
}

func TestExponentialTreesAreCappedAtTheirDeepestFields(t *testing.T) {
	var schema strings.Builder
	schema.WriteString(proto3 + `message A { M0 big = 1; Small small = 2; } message B { M0 big = 1; }
		message Small { int32 n = 1; } message M60 {}`)
	for i := range 60 {
		fmt.Fprintf(&schema, `message M%d { M%d left = 1; repeated M%[2]d right = 2; }`, i, i+1)
	}
	file := compile(t, schema.String())
	root := first(t, file).Root()
	for _, trees := range [][]*model.Field{{root}, file.Roots()} {
		if count, cut, _ := measure(trees); count > model.MaxFields || count < model.MaxFields-10 || cut == 0 {
			t.Errorf("%d fields, of which %d are cut", count, cut)
		}
	}
	equal(t, outline(root.Children[1]), "n:integer")
}

func TestALongChainOfTypesIsCut(t *testing.T) {
	var schema strings.Builder
	for i := range 300 {
		fmt.Fprintf(&schema, `message M%d { M%d next = 1; }`, i, i+1)
	}
	_, cut, depth := measure(compile(t, proto3+schema.String()+`message M300 {}`).Roots())
	equal(t, cut, 1)
	equal(t, depth, model.MaxDepth)
}
