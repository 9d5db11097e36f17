package compare

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Entity is a URN about which two outputs differ.
type Entity struct {
	URN string
	// Added and Removed say that only the actual output, or only the expected one, has it.
	Added, Removed bool
	Differences    []Difference
}

// Difference is one value. Each side is JSON, or empty where there is none.
type Difference struct {
	// Path starts with the aspect. An item of a list is named by its identity, as in fields[id].
	Path             string
	Actual, Expected string
}

// Diff lists the entities that differ, sorted.
func Diff(actual, expected Output) (entities []Entity) {
	for _, urn := range keys(actual, expected) {
		e := Entity{URN: urn, Added: expected[urn] == nil, Removed: actual[urn] == nil}
		for _, name := range keys(actual[urn], expected[urn]) {
			e.lists(name, actual[urn][name], expected[urn][name], func(any) string { return "" })
		}
		if len(e.Differences) > 0 {
			entities = append(entities, e)
		}
	}
	return entities
}

func keys[V any](a, b map[string]V) []string {
	all := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(all)
	return slices.Compact(all)
}

func (e *Entity) values(path string, actual, expected any) {
	a, isObject := actual.(object)
	if b, ok := expected.(object); ok && isObject {
		for _, key := range keys(a, b) {
			e.values(path+"."+key, a[key], b[key])
		}
		return
	}
	x, isList := actual.([]any)
	if y, ok := expected.([]any); ok && isList {
		e.lists(path, x, y, identity)
	} else if a, b := text(actual), text(expected); a != b {
		e.Differences = append(e.Differences, Difference{path, a, b})
	}
}

// lists takes equal items out of both, and pairs those that are left by their names.
func (e *Entity) lists(path string, actual, expected []any, name func(any) string) {
	surplus := map[string]int{}
	for _, item := range actual {
		surplus[text(item)]++
	}
	for _, item := range expected {
		surplus[text(item)]--
	}
	left := func(items []any, sign int) map[string][]any {
		named := map[string][]any{}
		for _, item := range items {
			if key := text(item); surplus[key]*sign > 0 {
				surplus[key] -= sign
				named[name(item)] = append(named[name(item)], item)
			}
		}
		return named
	}
	a, b := left(actual, 1), left(expected, -1)
	for _, key := range keys(a, b) {
		for i := range max(len(a[key]), len(b[key])) {
			e.values(path+key, item(a[key], i), item(b[key], i))
		}
	}
}

func item(items []any, i int) any {
	if i < len(items) {
		return items[i]
	}
	return nil
}

// identities are the members by which DataHub's aspects tell the items of a list apart.
var identities = []string{"fieldPath", "urn", "tag", "owner", "dataset", "destinationUrn", "quantile", "value", "id", "name", "path"}

func identity(item any) string {
	for _, key := range identities {
		if id, ok := member(item, key).(string); ok {
			return "[" + id + "]"
		}
	}
	return "[]"
}

// text is JSON with sorted keys.
func text(value any) string {
	if value == nil {
		return ""
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// normal gives values of the same meaning the same text: lists are sorted, 1.0 is 1, and null is nothing.
func normal(value any) any {
	switch value := value.(type) {
	case object:
		if stamp, ok := value["auditStamp"].(object); ok {
			delete(stamp, "time")
		}
		for key := range value {
			if value[key] = normal(value[key]); value[key] == nil {
				delete(value, key)
			}
		}
	case []any:
		sortItems(value)
	case json.Number:
		if number, err := value.Float64(); err == nil && strings.ContainsAny(value.String(), ".eE") {
			form := byte('g')
			if number == math.Trunc(number) {
				form = 'f'
			}
			return json.Number(strconv.FormatFloat(number, form, -1, 64))
		}
	}
	return value
}

func sortItems(items []any) {
	type keyed struct {
		key  string
		item any
	}
	sorted := make([]keyed, len(items))
	for i := range items {
		item := normal(items[i])
		sorted[i] = keyed{text(item), item}
	}
	slices.SortFunc(sorted, func(a, b keyed) int { return cmp.Compare(a.key, b.key) })
	for i := range sorted {
		items[i] = sorted[i].item
	}
}
