// Package filter is the small language that picks records:
//
//	timeout                               text anywhere in the record
//	coupon = VIP and total > 300          comparisons; "and" binds before "or"
//	@key ~ c-1 or @header.app = checkout  the key, a header
//	@error                                records that do not decode
//
// A filter runs on the walk and builds nothing.
package filter

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Filter is a parsed filter. It keeps state while it matches, so one goroutine uses it at a time.
type Filter struct {
	// groups are alternatives, each a list of terms that must all hold.
	groups [][]*term
	terms  []*term
	walk   walk
}

type operator string

const (
	equal    operator = "="
	unequal  operator = "!="
	contains operator = "~"
)

// term is one comparison, or a search for text.
type term struct {
	// written is the path as typed, and empty for a search.
	written string
	path    path
	op      operator
	literal literal
	// seen and hit are the state of one record.
	seen, hit bool
}

const (
	quoted = `"(?:[^"\\]|\\.)*"`
	name   = `(?:` + quoted + `|[^\s.\[\]{}<>=!~"]+)`
)

var (
	// joinPattern also matches quoted text, so that a word inside it is passed over.
	joinPattern       = regexp.MustCompile(quoted + `|\B'[^']*'\B|(?i:\s(and|or)(?:\s|$))`)
	comparisonPattern = regexp.MustCompile(`^((?:\.?` + name + `|\[\]|\{(?:key)?\}|<` + name + `>)+)\s*(!?[=<>~]+)\s*(.*)$`)
	stepPattern       = regexp.MustCompile(`\[\]|\{(?:key)?\}|<` + name + `>|` + name)
	// runOnPattern finds a second condition in a bare value, which would then match nothing.
	runOnPattern = regexp.MustCompile(`^[^"'].*(?:&&|\|\||\s!?[=<>~]+\s)`)
)

// Parse reads a filter. An empty one gives nil, which matches every record.
func Parse(text string) (*Filter, error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil
	}
	f := &Filter{groups: [][]*term{nil}}
	start := 0
	for _, join := range append(joinPattern.FindAllStringSubmatchIndex(text, -1), []int{len(text), len(text), 0, 0}) {
		if join[2] < 0 {
			continue
		}
		t, err := parseTerm(strings.TrimSpace(text[start:join[0]]))
		if err != nil {
			return nil, err
		}
		last := len(f.groups) - 1
		f.terms, f.groups[last], start = append(f.terms, t), append(f.groups[last], t), join[1]
		if strings.EqualFold(text[join[2]:join[3]], "or") {
			f.groups = append(f.groups, nil)
		}
	}
	return f, nil
}

func parseTerm(text string) (*term, error) {
	parts := comparisonPattern.FindStringSubmatch(text)
	switch {
	case text == "":
		return nil, errors.New(`the filter ends in "and" or "or"; add a condition`)
	case text == string(errorRoot):
		parts = []string{"", text, string(contains), `""`}
	case isForeign(text, parts):
		return nil, fmt.Errorf(`cannot read %s; compare with = != < <= > >= or ~, join with "and" or "or" and no brackets, and quote text that holds these`, text)
	case parts == nil:
		lit, err := parseLiteral(text)
		return &term{op: contains, literal: lit}, err
	case parts[3] == "":
		return nil, fmt.Errorf(`%s needs a value after %s; write "" for empty text`, parts[1], parts[2])
	}
	t := &term{written: parts[1], op: operator(strings.Replace(parts[2], "==", "=", 1))}
	var err error
	if t.path, err = parsePath(parts[1]); err != nil {
		return nil, err
	}
	t.literal, err = parseLiteral(parts[3])
	return t, err
}

// isForeign reports whether a term is written as in another language: <>, &&, not, or brackets.
func isForeign(text string, parts []string) bool {
	if parts == nil {
		word, rest, _ := strings.Cut(text, " ")
		return strings.EqualFold(word, "not") && comparisonPattern.MatchString(rest)
	}
	return text[0] == '(' || !slices.Contains(strings.Fields("= == != < <= > >= ~"), parts[2]) || runOnPattern.MatchString(parts[3])
}

func unquote(text string) (string, error) {
	if len(text) >= 2 && text[0] == '\'' && text[len(text)-1] == '\'' {
		return text[1 : len(text)-1], nil
	}
	if !strings.HasPrefix(text, `"`) {
		return text, nil
	}
	plain, err := strconv.Unquote(text)
	if err != nil {
		return "", fmt.Errorf(`%s is not one quoted text; close the quote, and write \" for a quote inside it`, text)
	}
	return plain, nil
}
