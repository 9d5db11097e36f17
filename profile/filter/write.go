package filter

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"topiclens/model"
)

// And joins two filters into one that holds where both do.
func And(a, b string) string {
	if strings.TrimSpace(a) == "" || strings.TrimSpace(b) == "" {
		return strings.TrimSpace(a + b)
	}
	var alternatives []string
	for _, left := range splitOr(a) {
		for _, right := range splitOr(b) {
			alternatives = append(alternatives, left+" and "+right)
		}
	}
	return strings.Join(alternatives, " or ")
}

func splitOr(text string) (alternatives []string) {
	start := 0
	for _, join := range joinPattern.FindAllStringSubmatchIndex(text, -1) {
		if join[2] >= 0 && strings.EqualFold(text[join[2]:join[3]], "or") {
			alternatives, start = append(alternatives, text[start:join[0]]), join[1]
		}
	}
	return append(alternatives, text[start:])
}

// Literal writes a value so that a filter reads it back.
func Literal(v model.Value) string {
	text := v.String()
	_, isNumber := model.ParseNumber(v.Bytes)
	if v.Kind == model.KindBytes || !v.Kind.IsText() || wordPattern.MatchString(text) && !isNumber && !slices.Contains(keywords, strings.ToLower(text)) {
		return text
	}
	return strconv.Quote(text)
}

var (
	wordPattern = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`)
	keywords    = []string{"and", "or", "null", "absent"}
)
