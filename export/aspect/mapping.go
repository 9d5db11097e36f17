package aspect

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"topiclens/model"
	"topiclens/model/recipe"
	"topiclens/model/recipe/document"
)

// derived is what the annotations of a schema or a field attach to it.
type derived struct {
	tags, terms []string
	owners      []Owner
}

// derive reads the schema's own tags and then, sorted, what the datahub property and the rules give.
func (r *Renderer) derive(props model.Props, rules recipe.MetaMapping, topic string) (found derived) {
	if len(props) == 0 {
		return found
	}
	if r.Source.EnableMetaMapping {
		r.Warnings.AddError(found.addDeclared(props.Get("datahub")), topic)
		for i := range rules {
			match, err := matchRule(&rules[i], property(props, rules[i].Property))
			if r.Warnings.AddError(err, topic); match != nil {
				found.addMapped(r.Source, &rules[i], match)
			}
		}
		slices.Sort(found.tags)
		slices.Sort(found.terms)
		slices.SortStableFunc(found.owners, func(a, b Owner) int { return cmp.Compare(a.Owner, b.Owner) })
	}
	own := props.Strings(r.Source.SchemaTagsField)
	for i := range own {
		own[i] = r.Source.TagPrefix + own[i]
	}
	found.tags = append(own, found.tags...)
	return found
}

var errDeclared = errors.New("a schema's datahub property is ignored; give its tags, terms and owners as lists, and a known owner_type")

// addDeclared reads the datahub property, which needs no rule.
func (d *derived) addDeclared(raw json.RawMessage) error {
	if raw == nil {
		return nil
	}
	var declared struct {
		Tags, Terms []string
		Owners      []json.RawMessage
	}
	if json.Unmarshal(raw, &declared) != nil {
		return errDeclared
	}
	var all derived
	for _, entry := range declared.Owners {
		owner := struct {
			Owner string `json:"owner"`
			Type  string `json:"owner_type"`
		}{Type: "DATAOWNER"}
		if json.Unmarshal(entry, &owner.Owner) != nil && json.Unmarshal(entry, &owner) != nil || !all.addOwner(owner.Owner, false, owner.Type) {
			return errDeclared
		}
	}
	d.owners = all.owners
	d.addTags(declared.Tags...)
	d.addTerms(declared.Terms...)
	return nil
}

var matchPlaceholder = regexp.MustCompile(`{{\s*\$match\s*}}`)

func (d *derived) addMapped(source *recipe.Source, rule *recipe.MetaRule, match *recipe.Match) {
	switch config := &rule.Config; rule.Operation {
	case recipe.AddTag:
		if tag := matchPlaceholder.ReplaceAllLiteralString(config.Tag, bestGroup(match, "tag")); tag != "" {
			d.addTags(source.TagPrefix + tag)
		}
	case recipe.AddTerm:
		d.addTerms(matchPlaceholder.ReplaceAllLiteralString(config.Term, bestGroup(match, "term")))
	case recipe.AddTerms:
		for term := range strings.SplitSeq(match.Groups[0], config.Separator) {
			d.addTerms(strings.TrimSpace(term))
		}
	case recipe.AddOwner:
		for name := range strings.SplitSeq(bestGroup(match, "owner"), ",") {
			if source.StripUserIDsFromEmail {
				name, _, _ = strings.Cut(name, "@")
			}
			d.addOwner(strings.TrimSpace(name), config.OwnerType == "group", config.OwnerCategory)
		}
	}
}

// An empty name makes no valid URN, so the three functions below pass over it.

func (d *derived) addTags(names ...string) {
	for _, name := range names {
		if name != "" {
			d.tags = append(d.tags, name)
		}
	}
}

func (d *derived) addTerms(names ...string) {
	for _, name := range names {
		if name != "" {
			d.terms = append(d.terms, TermURN(name))
		}
	}
}

func (d *derived) addOwner(name string, isGroup bool, role string) bool {
	kind, urn, err := recipe.OwnershipType(role)
	if err != nil || name == "" {
		return false
	}
	d.owners = append(d.owners, Owner{Owner: OwnerURN(name, isGroup), Type: kind, TypeURN: urn, Source: OwnerSource{Type: "SERVICE"}})
	return true
}

// bestGroup is the group of that name, else the first group, else the whole match.
func bestGroup(match *recipe.Match, name string) string {
	if text, ok := match.Named(name); ok {
		return text
	}
	return match.Groups[min(1, len(match.Groups)-1)]
}

// property finds an annotation by its whole name, else by descending at its dots.
func property(props model.Props, name string) json.RawMessage {
	if raw := props.Get(name); raw != nil {
		return raw
	}
	steps := strings.Split(name, ".")
	raw := props.Get(steps[0])
	for _, step := range steps[1:] {
		var members map[string]json.RawMessage
		if json.Unmarshal(raw, &members) != nil {
			return nil
		}
		raw = members[step]
	}
	return raw
}

// matchRule gives nil for no match. Of a list, the items that match are joined by commas.
func matchRule(rule *recipe.MetaRule, raw json.RawMessage) (*recipe.Match, error) {
	var items []json.RawMessage
	if !bytes.HasPrefix(raw, []byte("[")) || json.Unmarshal(raw, &items) != nil {
		if scalarKind(raw) != rule.MatchKind {
			return nil, nil
		}
		return rule.Match.Match(pythonStr(raw))
	}
	var matching []string
	for _, item := range items {
		if scalarKind(item) != rule.MatchKind {
			continue
		}
		if matches, err := rule.Match.Matches(pythonStr(item)); err != nil {
			return nil, err
		} else if matches {
			matching = append(matching, pythonStr(item))
		}
	}
	if len(matching) == 0 {
		return nil, nil
	}
	return &recipe.Match{Groups: []string{strings.Join(matching, ",")}}, nil
}

// scalarKind is Null for anything but a text, a boolean or a number.
func scalarKind(raw json.RawMessage) document.Kind {
	switch {
	case len(raw) == 0 || strings.ContainsRune("[{n", rune(raw[0])):
		return document.Null
	case raw[0] == '"':
		return document.String
	case raw[0] == 't' || raw[0] == 'f':
		return document.Bool
	case bytes.ContainsAny(raw, ".eE"):
		return document.Float
	default:
		return document.Int
	}
}
