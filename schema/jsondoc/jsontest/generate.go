package jsontest

import (
	"encoding/json"
	"strings"

	"pgregory.net/rapid"
)

// Keys are few, so that generated documents and schemas have some in common.
var Keys = []string{"a", "b", "kind", "", "é.x"}

var (
	numbers = rapid.StringMatching(`-?(0|[1-9][0-9]{0,24})(\.[0-9]{1,24})?([eE][+-]?[0-9]{1,3})?`)
	escaped = rapid.StringMatching(`"([a-c ]|\\["\\/bfnrt]|\\u[0-9a-cA-C][0-9a-f]{3}|\\ud83d\\ude00){0,12}"`)
	spaces  = rapid.SampledFrom([]string{"", "", " ", "\r\n\t"})
)

// Document generates valid JSON text, with numbers, escapes and spacing that no
// one encoder would write.
func Document() *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string { return value(t, 4) })
}

func value(t *rapid.T, depth int) string {
	forms := []string{"object", "array", "number", "escaped", "text", "literal"}
	if depth == 0 {
		forms = forms[2:]
	}
	var text string
	switch rapid.SampledFrom(forms).Draw(t, "form") {
	case "object":
		text = "{" + several(t, func() string {
			return quote(rapid.SampledFrom(Keys).Draw(t, "key")) + spaces.Draw(t, "space") + ":" + value(t, depth-1)
		}) + "}"
	case "array":
		text = "[" + several(t, func() string { return value(t, depth-1) }) + "]"
	case "number":
		text = numbers.Draw(t, "number")
	case "escaped":
		text = escaped.Draw(t, "escaped")
	case "text":
		text = quote(rapid.String().Draw(t, "text"))
	default:
		text = rapid.SampledFrom([]string{"null", "true", "false", "1", `"a"`}).Draw(t, "literal")
	}
	return spaces.Draw(t, "space") + text + spaces.Draw(t, "space")
}

func several(t *rapid.T, next func() string) string {
	items := make([]string, rapid.IntRange(0, 4).Draw(t, "count"))
	for i := range items {
		items[i] = next()
	}
	return strings.Join(items, ",")
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}

// Mutate replaces a few bytes of text with something that matters to a parser.
func Mutate(t *rapid.T, text string) string {
	from := rapid.IntRange(0, len(text)).Draw(t, "from")
	to := min(len(text), from+rapid.IntRange(0, 3).Draw(t, "length"))
	patches := []string{"", `"`, `\`, ",", ":", "{", "}", "[", "]", "0", "-", ".", "e", "n", " ", "\x00", "\n", "\xff"}
	return text[:from] + rapid.SampledFrom(patches).Draw(t, "patch") + text[to:]
}
