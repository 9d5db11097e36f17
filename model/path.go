package model

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Path names a place in a record:
//
//	billing.city      a member
//	lines[].sku       the items of an array
//	labels{}          the values of a map; labels{key} are its keys
//	payload<Paid>.id  a branch of a union, or one of a topic's record types
//	@key.id           in the record's key
//	@header.trace     a header
//
// A name that holds punctuation of this grammar, or anything unprintable, is quoted.
type Path string

// The three roots of a record.
const (
	ValueRoot  Path = ""
	KeyRoot    Path = "@key"
	HeaderRoot Path = "@header"
)

// Schemaless labels the records that have no schema, on a topic where others have one.
const Schemaless = "schemaless"

// Member is the path of a record's member.
func (p Path) Member(name string) Path {
	if p == ValueRoot {
		return Path(quoteName(name))
	}
	return p + "." + Path(quoteName(name))
}

// Items is the path of an array's items.
func (p Path) Items() Path { return p + "[]" }

// Values is the path of a map's values.
func (p Path) Values() Path { return p + "{}" }

// Keys is the path of a map's keys.
func (p Path) Keys() Path { return p + "{key}" }

// Branch is the path of one branch of a union.
func (p Path) Branch(name string) Path { return p + "<" + Path(quoteName(name)) + ">" }

// Within reports whether p is root or lies below it.
func (p Path) Within(root Path) bool {
	if root == ValueRoot {
		return !strings.HasPrefix(string(p), "@")
	}
	rest, ok := strings.CutPrefix(string(p), string(root))
	return ok && (rest == "" || strings.ContainsRune(".[{<", rune(rest[0])))
}

// Root is the root under which p lies.
func (p Path) Root() Path {
	for _, root := range []Path{KeyRoot, HeaderRoot} {
		if p.Within(root) {
			return root
		}
	}
	return ValueRoot
}

// String gives the value's root, whose path is empty, a name.
func (p Path) String() string {
	if p == ValueRoot {
		return "@value"
	}
	return string(p)
}

func quoteName(name string) string {
	unseen := func(r rune) bool { return !strconv.IsPrint(r) || r == utf8.RuneError }
	if name == "" || name[0] == '@' || strings.ContainsAny(name, `.[]{}<>=!~()"' `) || strings.ContainsFunc(name, unseen) {
		return strconv.Quote(name)
	}
	return name
}
