package filter

import (
	"fmt"
	"slices"
	"strings"

	"topiclens/model"
)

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
	// The profile does not say what lies below an open field.
	var known, open []path
	var names []string
	for i := range profile.Fields {
		field := &profile.Fields[i]
		if p, err := parsePath(string(field.Path)); err == nil {
			// A record's type can be left out, and mostly is.
			bare := string(field.Path)
			if len(p.steps) > 1 && p.root == model.ValueRoot && p.steps[0].role == model.RoleBranch {
				_, bare, _ = strings.Cut(bare, ">.")
			}
			known, names = append(known, p), append(names, bare, string(field.Path))
			if len(field.Caps) > 0 && !field.Kind.IsScalar() || field.Declared != nil && field.Declared.Recursive {
				open = append(open, p)
			}
		}
	}
	for _, t := range f.terms {
		if len(t.path.steps) == 0 || strings.Contains(t.written, `"`) || t.path.root == model.HeaderRoot || t.path.isAmong(known) || t.path.isBelow(open) {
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

func (p path) isBelow(open []path) bool {
	for n := range p.steps {
		if (path{p.root, p.steps[:n]}).isAmong(open) {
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
