package model

import (
	"fmt"
	"slices"
	"testing"
)

func TestVisitGivesEveryPathThatAWalkCanReport(t *testing.T) {
	node := func(name string, kind Kind, children ...*Field) *Field {
		return &Field{Name: name, Kind: kind, Children: children}
	}
	root := node("", KindRecord,
		node("lines", KindArray, node("", KindRecord, node("sku", KindString))),
		node("labels", KindMap, node("", KindString)),
		node("event", KindUnion, node("Paid", KindInt)),
		node("method", KindOneOf, node("card", KindString)),
		node("at", KindTimestamp, node("seconds", KindInt)))
	var paths []Path
	root.Visit(ValueRoot, func(path Path, _ *Field) { paths = append(paths, path) })
	if want := []Path{"", "lines", "lines[]", "lines[].sku", "labels", "labels{}", "event", "event<Paid>", "card", "at"}; !slices.Equal(paths, want) {
		t.Errorf("got %q, want %q", paths, want)
	}
	if members := root.Members(); len(members) != 5 || members[3].Name != "card" {
		t.Errorf("the oneof is not flattened: %v", members)
	}
}

func TestAFieldsLabelIsItsMostTellingName(t *testing.T) {
	for want, field := range map[string]Field{
		"uuid":    {Kind: KindString, Type: "string", Logical: "uuid"},
		"Address": {Kind: KindRecord, Type: "record", TypeName: "shop.Address"},
		"enum":    {Kind: KindEnum, Type: "shop.State", TypeName: "shop.State"},
		"long":    {Kind: KindInt, Type: "long"},
		"integer": {Kind: KindInt},
	} {
		if got := field.Label(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOverlaidPropsKeepTheirOrderAndReadAsTexts(t *testing.T) {
	base := Props{{"tags", []byte(`["old"]`)}, {"owner", []byte(`"ann"`)}}
	merged := base.Overlay(Props{{"size", []byte(`3`)}, {"tags", []byte(`["a", 1, "", "b"]`)}})
	got := fmt.Sprint(merged[2].Name, merged.Strings("tags"), merged.Strings("owner"), merged.Strings("size"), merged.Strings("none"), base.Strings("tags"))
	if want := "size[a b] [ann] [] [] [old]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
