package model

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestKindsFallIntoTheirClassesAndEncodeByName(t *testing.T) {
	for want, is := range map[string]func(Kind) bool{
		`["integer","float","decimal"]`:                  Kind.IsNumber,
		`["string","bytes","enum"]`:                      Kind.IsText,
		`["date","time","timestamp"]`:                    Kind.IsTemporal,
		`["record","array","map","union","oneof","any"]`: func(k Kind) bool { return !k.IsScalar() },
	} {
		var kinds []Kind
		for kind := range KindCount {
			kinds = append(kinds, kind)
		}
		if got, _ := json.Marshal(slices.DeleteFunc(kinds, func(k Kind) bool { return !is(k) })); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
