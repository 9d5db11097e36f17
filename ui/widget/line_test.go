package widget

import "testing"

func TestALineEndsInAnEllipsisOnlyIfTextIsLost(t *testing.T) {
	for want, spans := range map[string][]string{
		"ab   ": {"ab"}, "abcde": {"abc", "de"}, "abcd…": {"abc", "def"}, "1234…": {"12345", "6"}, "1; 2…": {"1", "; ", "23", "", "4"},
		"xyz  ": {"xyz      ", "  "}, "vwxyz": {"vwxyz  "}, "東京…": {"東京都"}, "a東… ": {"a東京都", "x"},
	} {
		var line Line
		for _, span := range spans {
			line = line.Plus(Plain, span)
		}
		if got := line.Left(5).String(); got != want {
			t.Errorf("%q became %q, want %q", spans, got, want)
		}
	}
}
