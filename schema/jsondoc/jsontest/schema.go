package jsontest

import (
	"strings"

	"pgregory.net/rapid"
)

// Schema generates JSON Schemas that mix keywords freely, with cycles and
// contradictions. Their properties are named by [Keys].
func Schema() *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		return `{"$defs":{"A":` + schema(t, 2) + `,"B":` + schema(t, 2) + `},` + keywords(t, 3) + "}"
	})
}

var leafKeywords = []string{
	`"type":"string"`, `"type":"integer"`, `"type":"number"`, `"type":"boolean"`, `"type":"null"`,
	`"type":["string","null"]`, `"type":["integer","object","array"]`, `"const":"a"`, `"enum":["a","b",1,null]`,
	`"$ref":"#"`, `"$ref":"#/$defs/A"`, `"$ref":"#/$defs/B"`, `"required":["a"]`, `"title":"T"`, `"format":"date"`,
}

func schema(t *rapid.T, depth int) string { return "{" + keywords(t, depth) + "}" }

func keywords(t *rapid.T, depth int) string {
	list := make([]string, rapid.IntRange(1, 2).Draw(t, "keywords"))
	for i := range list {
		list[i] = keyword(t, depth)
	}
	return strings.Join(list, ",")
}

func keyword(t *rapid.T, depth int) string {
	names := []string{"properties", "", "oneOf", "items", "allOf", "additionalProperties", "anyOf", "prefixItems", "then", ""}
	if depth == 0 {
		names = []string{""}
	}
	inner := func() string { return schema(t, depth-1) }
	switch name := rapid.SampledFrom(names).Draw(t, "keyword"); name {
	case "":
		return rapid.SampledFrom(leafKeywords).Draw(t, "leaf")
	case "properties":
		return `"properties":{` + several(t, func() string { return quote(rapid.SampledFrom(Keys).Draw(t, "key")) + ":" + inner() }) + "}"
	case "items", "additionalProperties", "then":
		return quote(name) + ":" + inner()
	default:
		return quote(name) + ":[" + several(t, inner) + "]"
	}
}
