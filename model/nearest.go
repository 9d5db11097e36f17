package model

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest picks the candidate that a misspelt name most likely means. It
// returns "" when none is close.
func Nearest(name string, candidates []string) string {
	name = strings.ToLower(name)
	best, least := "", len(name)/2+2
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
