package reconcile

import (
	"slices"
	"testing"
)

func FuzzMark(f *testing.F) {
	f.Add("1:CsRhw4S4owk-ddWm")
	f.Fuzz(func(t *testing.T, value string) {
		if m := readMark(value); m.whole() && !slices.Equal(readMark(m.String()).digests, m.digests) {
			t.Errorf("%v does not read back from %s", m.digests, m.String())
		}
	})
}
