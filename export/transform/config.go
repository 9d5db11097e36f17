package transform

import (
	"slices"
	"strings"

	"topiclens/export/aspect"
	"topiclens/model/recipe"
	"topiclens/model/recipe/document"
)

// Semantics are the two keys that most transformers share.
type Semantics struct {
	Mode string `key:"semantics" default:"OVERWRITE" oneof:"OVERWRITE PATCH"`
	// Replace discards what the source and earlier transformers gave.
	Replace bool `key:"replace_existing"`
}

// Scope is the keys that choose among kinds of entity, of which Kafka has only datasets.
type Scope struct {
	EntityTypes []string `key:"entity_types"`

	_ struct{} `unused:"is_container default_actor"`
}

// changes notes which aspect the transformer is about.
func (b builder) changes(a aspect.Aspect, s Semantics) {
	if s.Mode == "PATCH" && !slices.Contains(b.chain.Merged, a.Name()) {
		b.chain.Merged = append(b.chain.Merged, a.Name())
	}
}

// within gives the step, or one that does nothing if the scope leaves datasets out.
func (b builder) within(s Scope, run step) step {
	if len(s.EntityTypes) == 0 || slices.Contains(s.EntityTypes, "dataset") {
		return run
	}
	b.Warnf(b.config.Get("entity_types"), "lacks dataset, so the transformer has no effect")
	return func(*Dataset) error { return nil }
}

// picker gives the values that a transformer adds for a URN or a field path.
type picker func(subject string) ([]string, error)

// list reads a key that holds values for every dataset. With prefixes, each must be such a URN.
func (b builder) list(n *document.Node, prefixes ...string) picker {
	values := b.values(n, prefixes)
	return func(string) ([]string, error) { return values, nil }
}

func (b builder) values(n *document.Node, prefixes []string) (values []string) {
	for _, item := range n.Items() {
		var value string
		b.Decode(item, &value)
		isURN := func(prefix string) bool { return strings.HasPrefix(value, prefix) && value != prefix }
		switch {
		case len(prefixes) > 0 && !slices.ContainsFunc(prefixes, isURN):
			b.Failf(item, "must be like %sNAME", strings.Join(prefixes, "NAME or "))
		case value == "":
			b.Failf(item, "must not be empty")
		case len(prefixes) == 0:
			b.chain.Domains = append(b.chain.Domains, value) // only domains may be given by name
		}
		values = append(values, value)
	}
	return values
}

// rules reads a key that holds values by pattern. A pattern matches from the start, in the case written.
func (b builder) rules(n *document.Node, prefixes ...string) picker {
	var block struct {
		Rules     *document.Node `key:"rules"`
		FirstOnly bool           `key:"first_match_only" default:"true"`
	}
	b.Decode(n, &block)
	type rule struct {
		pattern *recipe.Regexp
		values  []string
	}
	var rules []rule
	for _, member := range b.Members(block.Rules) {
		pattern, err := recipe.CompileRegexp(member.Key(), false)
		if err != nil {
			b.Failf(member, "is not a valid regular expression: %v", err)
		}
		rules = append(rules, rule{pattern, b.values(member, prefixes)})
	}
	return func(subject string) (values []string, err error) {
		for _, rule := range rules {
			if matched, err := rule.pattern.Matches(subject); err != nil {
				return nil, err
			} else if matched {
				if values = append(values, rule.values...); block.FirstOnly {
					break
				}
			}
		}
		return values, nil
	}
}
