package compare

import (
	"reflect"
	"strings"
	"testing"
)

func FuzzRead(f *testing.F) {
	f.Add(`[{"entityUrn":"u","aspectName":"a","changeType":"UPSERT","aspect":{"value":"{\"x\":[1]}"}}]`, `root[*]['aspect']`)
	f.Add(`[{"proposedSnapshot":{"S":{"urn":"u","aspects":[{"com.linkedin.Status":{"removed":false}}]}}}]`, "time")
	f.Fuzz(func(t *testing.T, text, path string) {
		var ignored []*Ignored
		if one, err := Ignore(path); err == nil {
			ignored = append(ignored, one)
		}
		first, _ := Read(strings.NewReader(text), ignored)
		if second, _ := Read(strings.NewReader(text), ignored); !reflect.DeepEqual(first, second) {
			t.Errorf("read as %v, then as %v", first, second)
		}
	})
}
