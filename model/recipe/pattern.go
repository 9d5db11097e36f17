package recipe

import (
	"topiclens/model/recipe/document"
)

// internalTopics is denied unless the recipe gives topic_patterns.
var internalTopics, _ = CompileRegexp(`^_.*`, true)

// Pattern selects names: those that match, from their start, some Allow and no
// Deny. The zero value selects nothing.
type Pattern struct {
	Allow, Deny []*Regexp
	IgnoreCase  bool // how Allow and Deny were compiled
}

// DecodeNode implements [document.Decoder].
func (p *Pattern) DecodeNode(r *document.Reader, n *document.Node) {
	var block struct {
		Allow      []*document.Node `key:"allow" default:".*"`
		Deny       []*document.Node `key:"deny"`
		IgnoreCase bool             `key:"ignoreCase" default:"true"`
	}
	r.Fields(n, &block)
	compile := func(items []*document.Node) (list []*Regexp) {
		for _, item := range items {
			var expr string
			r.Decode(item, &expr)
			list = append(list, compileAt(r, item, expr, block.IgnoreCase))
		}
		return list
	}
	*p = Pattern{Allow: compile(block.Allow), Deny: compile(block.Deny), IgnoreCase: block.IgnoreCase}
	for _, item := range block.Deny {
		if item.Text() == "" {
			r.Warnf(item, "is empty, so it denies every name")
		}
	}
}

// Match reports whether name is selected. A name that cannot be decided in time
// is not; use [Pattern.Check] where leaving a name out has consequences.
func (p Pattern) Match(name string) bool {
	selected, _ := p.Check(name)
	return selected
}

// Check is [Pattern.Match], but tells a name that is left out from one that
// could not be decided. The error wraps [ErrMatchTimeout].
func (p Pattern) Check(name string) (bool, error) {
	if denied, err := matchAny(p.Deny, name); denied || err != nil {
		return false, err
	}
	return matchAny(p.Allow, name)
}

func matchAny(list []*Regexp, name string) (bool, error) {
	for _, re := range list {
		if matched, err := re.Matches(name); matched || err != nil {
			return matched, err
		}
	}
	return false, nil
}
