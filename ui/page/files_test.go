package page

import "testing"

func TestAnExtensionAloneKeepsTheSuggestedName(t *testing.T) {
	for typed, want := range map[string]string{
		".parquet":   "orders.v1.parquet",
		"paid.csv":   "paid.csv",
		"./paid.csv": "./paid.csv",
		".paid.csv":  ".paid.csv",
	} {
		if got, err := typedFileName(typed, "orders.v1.jsonl"); got != want || err != nil {
			t.Errorf("%q means %q (%v), want %q", typed, got, err, want)
		}
	}
}
