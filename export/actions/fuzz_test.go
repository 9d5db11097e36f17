package actions_test

import (
	"bytes"
	"testing"

	"topiclens/export/actions"
)

func FuzzSaved(f *testing.F) {
	for line := range bytes.Lines(actions.Samples) {
		f.Add(append([]byte("[junk\n"), line...))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for e, err := range actions.Saved(data) {
			if err != nil {
				continue
			}
			for again, err := range actions.Saved(e.JSON()) {
				if err != nil || !bytes.Equal(again.JSON(), e.JSON()) {
					t.Errorf("%s does not read back: %v", e.JSON(), err)
				}
			}
		}
	})
}
