package model

import (
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Nearest picks the candidate that a misspelt name most likely means. It
// returns "" when none is close.
func Nearest(name string, candidates []string) string {
	name = strings.ToLower(name)
	// Something of the name must be left after the edits.
	length := utf8.RuneCountInString(name)
	best, least := "", min(length/2+2, max(length, 2))
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(name, lower)
		if strings.HasSuffix(lower, "."+name) {
			distance = 1
		}
		if distance < least {
			best, least = candidate, distance
		}
	}
	return best
}
