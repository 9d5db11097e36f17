package model_test

import (
	"testing"

	"topiclens/model"
)

func TestPathsQuoteWhatWouldMislead(t *testing.T) {
	root := model.ValueRoot
	for want, path := range map[string]model.Path{
		"@value": root, "lines[].sku": root.Member("lines").Items().Member("sku"), "<Paid>.größe{key}": root.Branch("Paid").Member("größe").Keys(),
		`"a.b".""`: root.Member("a.b").Member(""), `"@key"`: root.Member("@key"), `@header."x\x1b"`: model.HeaderRoot.Member("x\x1b"),
	} {
		if path.String() != want {
			t.Errorf("got %s, want %s", path, want)
		}
	}
}

func TestWithin(t *testing.T) {
	for _, c := range []struct {
		path, root model.Path
		want       bool
	}{
		{"a", "a", true}, {"a.b", "a", true}, {"a[]", "a", true}, {"a<int>", "a", true}, {"ab", "a", false},
		{`"@key"`, model.ValueRoot, true}, {"@key.id", model.ValueRoot, false}, {"@key.id", model.KeyRoot, true},
	} {
		if c.path.Within(c.root) != c.want {
			t.Errorf("%s within %s is %t", c.path, c.root, !c.want)
		}
	}
}
