package reconcile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	// annotation matches the parts of a field path that are not names, such as "[type=int].".
	annotation     = regexp.MustCompile(`\[[^\]]*\]\.?`)
	typeAnnotation = regexp.MustCompile(`\[type=([^\]]*)\]`)
)

// plainName is a field path as people write it, such as "customer.email" or "key.id".
func plainName(path string) string {
	name := strings.Replace(path, "[key=True]", "key", 1)
	return cmp.Or(strings.TrimSuffix(annotation.ReplaceAllString(name, ""), "."), path)
}

func namesakesOf(schemas ...object) map[string][]string {
	namesakes, seen := map[string][]string{}, map[string]bool{}
	for _, schema := range schemas {
		for _, field := range schema.list("fields") {
			if path := asObject(field).text("fieldPath"); !seen[path] {
				name := plainName(path)
				seen[path], namesakes[name] = true, append(namesakes[name], path)
			}
		}
	}
	return namesakes
}

// fieldName adds to a plain name the types that set the field apart from others of that name, as in "id (Refund)".
func (m *merger) fieldName(path string) string {
	name := plainName(path)
	var own []string
	for _, found := range typeAnnotation.FindAllStringSubmatch(path, -1) {
		if slices.ContainsFunc(m.namesakes[name], func(other string) bool { return !strings.Contains(other, found[0]) }) {
			own = append(own, found[1])
		}
	}
	if len(own) == 0 {
		return name
	}
	return name + " (" + strings.Join(own, ", ") + ")"
}
