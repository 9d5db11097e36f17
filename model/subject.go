package model

import "strings"

// Subject is a name in the registry with the schemas registered under it.
type Subject struct {
	Name string
	// Deleted marks a soft-deleted subject. Its schemas still decode records.
	Deleted       bool
	Compatibility string
	// Versions are in rising order, and Latest is the schema of the last.
	Versions []int
	Latest   *Schema
	Err      error
}

// SplitSubject separates the context of a subject, such as ":.blue:", from its
// name. The default context is empty.
func SplitSubject(subject string) (context, name string) {
	if rest, qualified := strings.CutPrefix(subject, ":."); qualified {
		if label, name, ok := strings.Cut(rest, ":"); ok && label == "" {
			return "", name
		} else if ok {
			return ":." + label + ":", name
		}
	}
	return "", subject
}
