package text

import (
	"cmp"
	"fmt"
	"strings"

	"topiclens/schema"
)

// Versions writes rising numbers with runs joined: 1-3, 5.
func Versions(versions []int) string {
	var runs []string
	for i := 0; i < len(versions); i++ {
		first := i
		for i+1 < len(versions) && versions[i+1] == versions[i]+1 {
			i++
		}
		if runs = append(runs, fmt.Sprint(versions[first])); i > first {
			runs[len(runs)-1] += fmt.Sprint("-", versions[i])
		}
	}
	return strings.Join(runs, ", ")
}

// Difference writes a field's declaration, or both if they differ, and what its change means.
func Difference(d *schema.Difference) (declaration, verdict string) {
	if declaration = cmp.Or(d.New, d.Old); d.Old != "" && d.Old != declaration {
		declaration = d.Old + " → " + d.New
	}
	switch {
	case d.Sign == "=":
		return declaration, ""
	case d.Breaks() != "":
		return declaration, "! " + d.Breaks() + ": " + d.Note
	default:
		return declaration, strings.TrimSuffix("safe: "+d.Note, ": ")
	}
}
