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

	"topiclens/model"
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
	joinPattern       = regexp.MustCompile(quoted + `|(?i:\s(and|or)(?:\s|$))`)
	comparisonPattern = regexp.MustCompile(`^((?:\.?` + name + `|\[\]|\{(?:key)?\}|<` + name + `>)+)\s*(==|!=|<=|>=|[=<>~])\s*(.*)$`)
	stepPattern       = regexp.MustCompile(`\[\]|\{(?:key)?\}|<` + name + `>|` + name)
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

// The roots that are facts about a record, not places in it.
const (
	errorRoot     model.Path = "@error"
	partitionRoot model.Path = "@partition"
	offsetRoot    model.Path = "@offset"
	timeRoot      model.Path = "@time"
	schemaRoot    model.Path = "@schema"
)

var roots = []string{"@value", "@key", "@header", "@error", "@partition", "@offset", "@time", "@schema"}

// path is a place in a record. Arrays take no step: a condition holds if it does for any item.
type path struct {
	root  model.Path
	steps []step
}

type step struct {
	role model.Role
	name string
}

func parsePath(text string) (p path, err error) {
	for i, token := range stepPattern.FindAllString(text, -1) {
		s := step{role: model.RoleMember, name: token}
		switch {
		case i == 0 && token[0] == '@':
			if near := model.Nearest(token, roots); near != token {
				return p, fmt.Errorf("no %s in a record; use %s, or quote a field of that name", token, strings.Join(roots, ", "))
			} else if token != "@value" {
				p.root = model.Path(token)
			}
			continue
		case token == "[]":
			continue
		case token == "{}":
			s = step{role: model.RoleValues}
		case token == "{key}":
			s = step{role: model.RoleKeys}
		case token[0] == '<':
			s = step{role: model.RoleBranch, name: token[1 : len(token)-1]}
		}
		if s.name, err = unquote(s.name); err != nil {
			return p, err
		}
		p.steps = append(p.steps, s)
	}
	return p, nil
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

// matches reports whether the path names the place that actual leads to. A
// branch that it does not mention is passed over, and a name also fits a map's key.
func (p path) matches(actual []step) bool {
	steps := p.steps
	for _, a := range actual {
		switch {
		case len(steps) > 0 && steps[0].fits(a):
			steps = steps[1:]
		case a.role != model.RoleBranch:
			return false
		}
	}
	return len(steps) == 0
}

func (s step) fits(actual step) bool {
	switch s.role {
	case model.RoleValues:
		return actual.role == model.RoleValues || actual.role == model.RoleMember
	case model.RoleMember:
		return actual.role == model.RoleMember && s.name == actual.name || actual.role == model.RoleValues
	default:
		return s == actual
	}
}

// Check reports the first path that names no field of the profile, with the
// nearest one that does. A quoted path is not checked, since a sample can miss a rare field.
func (f *Filter) Check(profile *model.Profile) error {
	if f == nil || len(profile.Fields) == 0 {
		return nil
	}
	var known []path
	var names []string
	for i := range profile.Fields {
		field := &profile.Fields[i]
		if p, err := parsePath(string(field.Path)); err == nil {
			known, names = append(known, p), append(names, string(field.Path))
		}
	}
	for _, t := range f.terms {
		if len(t.path.steps) == 0 || strings.Contains(t.written, `"`) || t.path.root == model.HeaderRoot || t.path.isAmong(known) {
			continue
		}
		if near := model.Nearest(t.written, names); near != "" {
			return fmt.Errorf("no field %s; did you mean %s?", t.written, near)
		}
		return fmt.Errorf("no field %s; quote its name if it is too rare to be in a sample, or quote the whole text to search for it", t.written)
	}
	return nil
}

func (p path) isAmong(known []path) bool {
	for _, k := range known {
		if k.root == p.root && p.matches(k.steps) {
			return true
		}
	}
	return false
}

// Compares reports whether the filter has a condition on a field.
func (f *Filter) Compares(field model.Path) bool {
	p, err := parsePath(string(field))
	return f != nil && err == nil && slices.ContainsFunc(f.terms, func(t *term) bool { return t.written != "" && t.path.isAmong([]path{p}) })
}
