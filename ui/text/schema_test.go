package text

import "testing"

func TestVersionsJoinRuns(t *testing.T) {
	for want, versions := range map[string][]int{"": nil, "4": {4}, "1-3, 5, 7-8": {1, 2, 3, 5, 7, 8}} {
		if got := Versions(versions); got != want {
			t.Errorf("%v: got %q, want %q", versions, got, want)
		}
	}
}
