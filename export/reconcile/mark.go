package reconcile

import (
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
)

// MarkProperty is the custom property that says which of a dataset's tags, terms,
// owners, domains, texts and properties topiclens put there. Its value is the
// format's version, a colon, and the sorted digests of those items.
const MarkProperty = "topiclens.added"

const (
	markVersion = 1
	digestChars = 8
	// maxDigests keeps the property well below the 32 kB that the search index takes for a term.
	maxDigests = 2000
)

// item is something that either topiclens or a person may have put on a dataset.
type item struct {
	// what is its sort, and field the path of the field that it is on, if any.
	what, field string
	// value tells it from others of its sort: a URN, a text, or "name=value".
	value string
}

// typed is the item as one that a person typed.
func (i item) typed() item { return item{"typed " + i.what, i.field, i.value} }

func (i item) digest() string {
	sum := sha256.Sum256([]byte(i.what + "\x00" + i.field + "\x00" + i.value))
	return base64.RawURLEncoding.EncodeToString(sum[:])[:digestChars]
}

// mark is a set of items.
type mark struct {
	// found is false for a dataset that topiclens has not written before, and
	// newer is true for one whose mark it is too old to read.
	found, newer bool
	// digests is sorted in a mark that was read, and in order of arrival in one being built.
	digests []string
}

func readMark(value string) mark {
	prefix, digests, found := strings.Cut(value, ":")
	version, _ := strconv.Atoi(prefix)
	if found && version > markVersion {
		return mark{found: true, newer: true}
	}
	if !found || version != markVersion || len(digests)%digestChars != 0 {
		return mark{}
	}
	m := mark{found: true}
	for i := 0; i < len(digests); i += digestChars {
		m.digests = append(m.digests, digests[i:i+digestChars])
	}
	slices.Sort(m.digests)
	return m
}

func (m *mark) has(i item) bool {
	_, found := slices.BinarySearch(m.digests, i.digest())
	return found
}

// whole reports whether an item that the mark lacks is surely somebody else's.
func (m *mark) whole() bool { return m.found && len(m.digests) < maxDigests }

func (m *mark) add(i item) { m.digests = append(m.digests, i.digest()) }

// inherit adds the items of an earlier mark, as the first to go if there are too many.
func (m *mark) inherit(earlier *mark) {
	missing := slices.DeleteFunc(slices.Clone(earlier.digests), func(digest string) bool { return slices.Contains(m.digests, digest) })
	m.digests = append(missing, m.digests...)
}

// String keeps the last items if there are too many, since the fields' come first.
func (m *mark) String() string {
	kept := m.digests[max(0, len(m.digests)-maxDigests):]
	return strconv.Itoa(markVersion) + ":" + strings.Join(slices.Sorted(slices.Values(kept)), "")
}
