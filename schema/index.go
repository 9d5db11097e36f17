package schema

import (
	"cmp"
	"slices"
	"strings"

	"topiclens/model"
	"topiclens/schema/registry"
)

// Index finds live subjects by name, whatever their context.
type Index struct {
	// Capped is set when the registry is likely to have cut its list short.
	Capped bool
	// subjects are sorted by name, and for the same name the default context comes first.
	subjects []indexedSubject
}

type indexedSubject struct {
	scope string
	name  string
}

func newIndex(listing registry.Listing) *Index {
	index := &Index{Capped: listing.Capped}
	for _, subject := range listing.Subjects {
		scope, name := model.SplitSubject(subject)
		index.subjects = append(index.subjects, indexedSubject{scope: scope, name: name})
	}
	slices.SortFunc(index.subjects, func(a, b indexedSubject) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.scope, b.scope))
	})
	return index
}

// Named returns the subjects with exactly this name, the default context's first.
func (ix *Index) Named(name string) []string {
	return ix.collect(name, func(other string) bool { return other == name })
}

// WithPrefix returns the subjects whose names start with prefix.
func (ix *Index) WithPrefix(prefix string) []string {
	return ix.collect(prefix, func(name string) bool { return strings.HasPrefix(name, prefix) })
}

// inDefaultContext returns the subjects of the default context, sorted.
func (ix *Index) inDefaultContext() []string {
	var subjects []string
	for _, subject := range ix.subjects {
		if subject.scope == "" {
			subjects = append(subjects, subject.name)
		}
	}
	return subjects
}

// collect returns the subjects from the name first on, for as long as their names match.
func (ix *Index) collect(first string, matches func(name string) bool) []string {
	start, _ := slices.BinarySearchFunc(ix.subjects, first, func(subject indexedSubject, name string) int {
		return cmp.Compare(subject.name, name)
	})

	var subjects []string
	for _, subject := range ix.subjects[start:] {
		if !matches(subject.name) {
			break
		}
		subjects = append(subjects, subject.scope+subject.name)
	}
	return subjects
}
