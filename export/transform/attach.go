package transform

import (
	"topiclens/export/aspect"
	"topiclens/model/recipe"
	"topiclens/model/recipe/document"
)

const (
	tagURN   = "urn:li:tag:"
	termURN  = "urn:li:glossaryTerm:"
	userURN  = "urn:li:corpuser:"
	groupURN = "urn:li:corpGroup:"
)

// kept is what a transformer adds to: what is there, or nothing if it replaces that.
func kept[T any](s Semantics, existing *T) *T {
	if s.Replace {
		return nil
	}
	return existing
}

func simpleTags(b builder) step {
	var c struct {
		Semantics
		Tags *document.Node `key:"tag_urns,required"`
	}
	b.Decode(b.config, &c)
	return b.addTags(c.Semantics, b.list(c.Tags, tagURN))
}

type tagRules struct {
	Semantics
	Rules *document.Node `key:"tag_pattern"`
}

func patternTags(b builder) step {
	var c tagRules
	b.Decode(b.config, &c)
	return b.addTags(c.Semantics, b.rules(c.Rules, tagURN))
}

func extractTags(b builder) step {
	var c struct {
		Semantics
		From    string        `key:"extract_tags_from" default:"urn" oneof:"urn"`
		Pattern recipe.Regexp `key:"extract_tags_regex,required"`
	}
	b.Decode(b.config, &c)
	return b.addTags(c.Semantics, func(urn string) ([]string, error) {
		match, err := c.Pattern.Search(aspect.DatasetName(urn))
		if match == nil {
			return nil, err
		}
		if tag := match.Groups[min(1, len(match.Groups)-1)]; tag != "" {
			return []string{tag}, nil
		}
		return nil, nil
	})
}

func (b builder) addTags(s Semantics, pick picker) step {
	b.changes(&aspect.GlobalTags{}, s)
	return func(d *Dataset) error {
		tags, err := pick(d.URN)
		put(d, aspect.WithTags(kept(s, find[*aspect.GlobalTags](d)), tags...), &aspect.GlobalTags{Tags: []aspect.TagAssociation{}})
		return err
	}
}

func simpleTerms(b builder) step {
	var c struct {
		Semantics
		Terms *document.Node `key:"term_urns,required"`
	}
	b.Decode(b.config, &c)
	return b.addTerms(c.Semantics, b.list(c.Terms, termURN))
}

type termRules struct {
	Semantics
	Rules *document.Node `key:"term_pattern"`
}

func patternTerms(b builder) step {
	var c termRules
	b.Decode(b.config, &c)
	return b.addTerms(c.Semantics, b.rules(c.Rules, termURN))
}

func (b builder) addTerms(s Semantics, pick picker) step {
	b.changes(&aspect.GlossaryTerms{}, s)
	return func(d *Dataset) error {
		terms, err := pick(d.URN)
		existing, empty := find[*aspect.GlossaryTerms](d), &aspect.GlossaryTerms{Terms: []aspect.TermAssociation{}}
		if existing != nil {
			empty.AuditStamp = existing.AuditStamp
		}
		put(d, aspect.WithTerms(kept(s, existing), d.Now, terms...), empty)
		return err
	}
}

func fieldTags(b builder) step {
	var c tagRules
	b.Decode(b.config, &c)
	return b.addToFields(c.Semantics, b.rules(c.Rules, tagURN), func(_ *Dataset, f *aspect.SchemaField, tags []string) {
		f.GlobalTags = aspect.WithTags(kept(c.Semantics, f.GlobalTags), tags...)
	})
}

func fieldTerms(b builder) step {
	var c termRules
	b.Decode(b.config, &c)
	return b.addToFields(c.Semantics, b.rules(c.Rules, termURN), func(d *Dataset, f *aspect.SchemaField, terms []string) {
		f.GlossaryTerms = aspect.WithTerms(kept(c.Semantics, f.GlossaryTerms), d.Now, terms...)
	})
}

// addToFields leaves a field that no rule matches as it is, even when it replaces.
func (b builder) addToFields(s Semantics, pick picker, add func(*Dataset, *aspect.SchemaField, []string)) step {
	b.changes(&aspect.SchemaMetadata{}, s)
	return func(d *Dataset) error {
		schema := find[*aspect.SchemaMetadata](d)
		for i := 0; schema != nil && i < len(schema.Fields); i++ {
			if values, err := pick(schema.Fields[i].FieldPath); err != nil {
				return err
			} else if len(values) > 0 {
				add(d, &schema.Fields[i], values)
			}
		}
		return nil
	}
}

// Role is the keys that both transformers of owners have.
type Role struct {
	Semantics
	Scope
	Type string `key:"ownership_type" default:"DATAOWNER"`
}

func simpleOwners(b builder) step {
	var c struct {
		Role
		Owners *document.Node `key:"owner_urns,required"`
	}
	b.Decode(b.config, &c)
	return b.addOwners(c.Role, b.list(c.Owners, userURN, groupURN))
}

func patternOwners(b builder) step {
	var c struct {
		Role
		Rules *document.Node `key:"owner_pattern"`
	}
	b.Decode(b.config, &c)
	return b.addOwners(c.Role, b.rules(c.Rules, userURN, groupURN))
}

func (b builder) addOwners(role Role, pick picker) step {
	b.changes(&aspect.Ownership{}, role.Semantics)
	kind, kindURN, err := recipe.OwnershipType(role.Type)
	if err != nil {
		b.Failf(b.config.Get("ownership_type"), "%v", err)
	}
	return b.within(role.Scope, func(d *Dataset) error {
		urns, err := pick(d.URN)
		owners := kept(role.Semantics, find[*aspect.Ownership](d))
		for _, urn := range urns {
			owners = aspect.WithOwners(owners, aspect.Owner{Owner: urn, Type: kind, TypeURN: kindURN})
		}
		put(d, owners, noOwners(d))
		return err
	})
}

func removeOwners(b builder) step {
	b.Decode(b.config, &struct{}{})
	return func(d *Dataset) error {
		put(d, nil, noOwners(d))
		return nil
	}
}

func noOwners(d *Dataset) *aspect.Ownership {
	empty := &aspect.Ownership{Owners: []aspect.Owner{}}
	if existing := find[*aspect.Ownership](d); existing != nil {
		empty.LastModified = existing.LastModified
	}
	return empty
}

func simpleDomains(b builder) step {
	var c struct {
		Semantics
		Scope
		Domains    *document.Node `key:"domains,required"`
		OnConflict string         `key:"on_conflict" default:"DO_UPDATE" oneof:"DO_UPDATE DO_NOTHING"`
	}
	b.Decode(b.config, &c)
	add := b.addDomains(c.Semantics, b.list(c.Domains))
	return b.within(c.Scope, func(d *Dataset) error {
		err := add(d)
		if i := d.index((&aspect.Domains{}).Name()); i >= 0 && c.OnConflict == "DO_NOTHING" {
			d.Proposals[i].Change = aspect.Create
		}
		return err
	})
}

func patternDomains(b builder) step {
	var c struct {
		Semantics
		Scope
		Rules *document.Node `key:"domain_pattern"`
	}
	b.Decode(b.config, &c)
	return b.within(c.Scope, b.addDomains(c.Semantics, b.rules(c.Rules)))
}

func (b builder) addDomains(s Semantics, pick picker) step {
	b.changes(&aspect.Domains{}, s)
	return func(d *Dataset) error {
		names, err := pick(d.URN)
		domains := kept(s, find[*aspect.Domains](d))
		for _, name := range names {
			domains = aspect.WithDomains(domains, d.DomainURNs[name])
		}
		put(d, domains, &aspect.Domains{Domains: []string{}})
		return err
	}
}
