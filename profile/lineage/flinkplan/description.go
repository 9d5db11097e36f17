package flinkplan

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	scanKind   = "TableSourceScan"
	sinkKind   = "Sink"
	lookupKind = "LookupJoin"
)

// description is the parsed form of a text such as "Calc(select=[a, b], where=[(a > 1)])".
type description struct {
	kind string
	// attributes holds the text between each attribute's brackets.
	attributes map[string]string
	// table is set for a scan, a lookup join and a sink.
	table string
}

var leadingWord = regexp.MustCompile(`^\w*`)

// parseDescription parses as much of the text as has that form.
func parseDescription(text string) description {
	text = withPlainLiterals(text)
	d := description{kind: leadingWord.FindString(text), attributes: map[string]string{}}
	for _, item := range splitList(unwrap(text[len(d.kind):]), nil) {
		if key, value, found := strings.Cut(item, "=["); found {
			d.attributes[key] = strings.TrimSuffix(value, "]")
		}
	}

	switch d.kind {
	case sinkKind, lookupKind:
		d.table = d.attributes["table"]
	case scanKind:
		parts := d.scanParts()
		d.table = strings.Join(parts[:min(len(parts), 3)], ".")
	}
	return d
}

// scanParts returns a scan's catalog, database and table, followed by what the planner has pushed into the source.
func (d *description) scanParts() []string { return splitList(unwrap(d.attributes["table"]), nil) }

// pushedDown returns the text of a part such as "filter=[...]" of a scan, or "".
func (d *description) pushedDown(key string) string {
	for _, part := range d.scanParts() {
		if value, found := strings.CutPrefix(part, key+"="); found {
			return unwrap(value)
		}
	}
	return ""
}

// splitList splits text at the commas that are outside brackets and quotes.
// Flink does not quote the names of columns, so names lists those that must stay whole.
func splitList(text string, names []string) []string {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	var items []string
	start := 0
	for i := 0; i < len(text); {
		if name := nameAt(text, i, names); name != "" {
			i += len(name)
			continue
		}
		if text[i] == ',' {
			items = append(items, strings.TrimSpace(text[start:i]))
			start = i + 1
		}
		i += groupLength(text[i:])
	}
	return append(items, strings.TrimSpace(text[start:]))
}

// groupLength returns the length of the quoted or bracketed text at the start of text, or 1 if there is none.
// Any bracket closes any other, since a range is written as [1..5).
func groupLength(text string) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\'':
			i += quotedLength(text[i:]) - 1
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
		if depth <= 0 {
			return i + 1
		}
	}
	return len(text)
}

// unwrap removes one pair of brackets that encloses all of text.
func unwrap(text string) string {
	startsWithBracket := len(text) >= 2 && strings.ContainsRune("([{", rune(text[0]))
	if startsWithBracket && groupLength(text) == len(text) {
		return text[1 : len(text)-1]
	}
	return text
}

// cutAlias splits "EXPRESSION AS NAME". Without an alias, the item is its own name.
func cutAlias(item string, names []string) (expression, name string) {
	const separator = " AS "
	for i := 0; i < len(item); {
		if name := nameAt(item, i, names); name != "" {
			i += len(name)
			continue
		}
		if strings.HasPrefix(item[i:], separator) {
			return item[:i], item[i+len(separator):]
		}
		i += groupLength(item[i:])
	}
	return item, item
}

// nameAt returns the longest of the names that stands at an index of text as a whole word, or "".
// A word before a parenthesis is a function, even if a column has the same name.
func nameAt(text string, index int, names []string) string {
	if index > 0 && isWordByte(text[index-1]) {
		return ""
	}
	longest := ""
	for _, name := range names {
		if len(name) <= len(longest) {
			continue
		}
		rest, found := strings.CutPrefix(text[index:], name)
		goesOn := rest != "" && (isWordByte(rest[0]) || rest[0] == '(')
		if found && !goesOn {
			longest = name
		}
	}
	return longest
}

// isWordByte counts every byte of a character outside ASCII as part of a word.
func isWordByte(b byte) bool {
	return b >= utf8.RuneSelf || b == '_' || b == '$' || unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b))
}
