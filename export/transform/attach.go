package transform

import (
	"strings"

	"topiclens/export/aspect"
	"topiclens/model/recipe"
	"topiclens/model/recipe/document"
)

// This file has the transformers that attach tags, terms, owners and domains. A "simple" one gives
// the same values to every dataset, and a "pattern" one chooses them by the dataset's URN.

// listAspect is a pointer to an aspect that lists tags, terms, owners or domains.
type listAspect interface {
	aspect.Aspect
	comparable
}

// adder adds values to an aspect and returns it. The aspect may be nil, and stays nil if there are no values.
type adder[A listAspect, T any] func(d *Dataset, to A, values []T) A

// attachToDataset is attach for values that are picked by the dataset's URN.
func attachToDataset[A listAspect](b builder, s semantics, pick picker, add adder[A, string]) step {
	return attach(b, s, func(d *Dataset) ([]string, error) { return pick(d.URN) }, add)
}

// attach returns the step that adds the picked values to one of a dataset's aspects.
func attach[A listAspect, T any](b builder, s semantics, pick func(*Dataset) ([]T, error), add adder[A, T]) step {
	var none A
	b.mergeIfPatch(s, none.Name())

	return func(d *Dataset) error {
		values, err := pick(d)
		if err != nil {
			return err
		}

		existing := find[A](d)
		if s.Replace {
			existing = none
		}
		if result := add(d, existing, values); result != none {
			d.set(result)
		} else {
			d.clear(none.Name())
		}
		return nil
	}
}

// attachToFields returns the step that adds the picked values to each field of a dataset. listOf says where a field
// keeps them. A field for which nothing is picked stays as it is, even with replace_existing.
func attachToFields[A listAspect](
	b builder, s semantics, pick picker, add adder[A, string], listOf func(*aspect.SchemaField) *A,
) step {
	b.mergeIfPatch(s, new(aspect.SchemaMetadata).Name())

	return func(d *Dataset) error {
		schema := find[*aspect.SchemaMetadata](d)
		if schema == nil {
			return nil
		}
		for i := range schema.Fields {
			field := &schema.Fields[i]
			values, err := pick(field.FieldPath)
			if err != nil {
				return err
			}
			if len(values) == 0 {
				continue
			}

			list := listOf(field)
			if s.Replace {
				var none A
				*list = none
			}
			*list = add(d, *list, values)
		}
		return nil
	}
}

func addTags(d *Dataset, to *aspect.GlobalTags, tags []string) *aspect.GlobalTags {
	for _, tag := range tags {
		d.AddedTags = append(d.AddedTags, aspect.TagURN(tag))
	}
	return aspect.WithTags(to, tags...)
}

func simpleTags(b builder) step {
	var config struct {
		semantics
		Tags *document.Node `key:"tag_urns,required"`
	}
	b.Decode(b.config, &config)
	return attachToDataset(b, config.semantics, b.readList(config.Tags, tagValues), addTags)
}

type tagPatternConfig struct {
	semantics
	Rules *document.Node `key:"tag_pattern"`
}

func patternTags(b builder) step {
	var config tagPatternConfig
	b.Decode(b.config, &config)
	return attachToDataset(b, config.semantics, b.readRules(config.Rules, tagValues), addTags)
}

func fieldTags(b builder) step {
	var config tagPatternConfig
	b.Decode(b.config, &config)
	tagsOf := func(field *aspect.SchemaField) **aspect.GlobalTags { return &field.GlobalTags }
	return attachToFields(b, config.semantics, b.readRules(config.Rules, tagValues), addTags, tagsOf)
}

// extractTags tags a dataset with a part of its name: the pattern's first group, or else the whole match.
func extractTags(b builder) step {
	var config struct {
		semantics
		From    string        `key:"extract_tags_from" default:"urn" oneof:"urn"`
		Pattern recipe.Regexp `key:"extract_tags_regex,required"`
	}
	b.Decode(b.config, &config)

	pick := func(urn string) ([]string, error) {
		match, err := config.Pattern.Search(aspect.DatasetName(urn))
		if match == nil {
			return nil, err
		}
		tag := match.Groups[0]
		if len(match.Groups) > 1 {
			tag = match.Groups[1]
		}
		if tag == "" {
			return nil, nil
		}
		return []string{tag}, nil
	}
	return attachToDataset(b, config.semantics, pick, addTags)
}

func addTerms(d *Dataset, to *aspect.GlossaryTerms, terms []string) *aspect.GlossaryTerms {
	return aspect.WithTerms(to, d.Now, terms...)
}

func simpleTerms(b builder) step {
	var config struct {
		semantics
		Terms *document.Node `key:"term_urns,required"`
	}
	b.Decode(b.config, &config)
	return attachToDataset(b, config.semantics, b.readList(config.Terms, termValues), addTerms)
}

type termPatternConfig struct {
	semantics
	Rules *document.Node `key:"term_pattern"`
}

func patternTerms(b builder) step {
	var config termPatternConfig
	b.Decode(b.config, &config)
	return attachToDataset(b, config.semantics, b.readRules(config.Rules, termValues), addTerms)
}

func fieldTerms(b builder) step {
	var config termPatternConfig
	b.Decode(b.config, &config)
	termsOf := func(field *aspect.SchemaField) **aspect.GlossaryTerms { return &field.GlossaryTerms }
	return attachToFields(b, config.semantics, b.readRules(config.Rules, termValues), addTerms, termsOf)
}

// ownerConfig holds the keys that simpleOwners and patternOwners share.
type ownerConfig struct {
	semantics
	scope
	Role string `key:"ownership_type" default:"DATAOWNER"`
}

func simpleOwners(b builder) step {
	var config struct {
		ownerConfig
		Owners *document.Node `key:"owner_urns,required"`
	}
	b.Decode(b.config, &config)
	return attachOwners(b, config.ownerConfig, b.readList(config.Owners, ownerValues))
}

func patternOwners(b builder) step {
	var config struct {
		ownerConfig
		Rules *document.Node `key:"owner_pattern"`
	}
	b.Decode(b.config, &config)
	return attachOwners(b, config.ownerConfig, b.readRules(config.Rules, ownerValues))
}

// attachOwners returns the step that adds the picked owners, all in the configured role.
func attachOwners(b builder, config ownerConfig, pick picker) step {
	roleType, roleURN, err := recipe.OwnershipType(config.Role)
	if err != nil {
		b.Fail(b.config.Get("ownership_type"), err)
	}

	addOwners := func(_ *Dataset, to *aspect.Ownership, urns []string) *aspect.Ownership {
		for _, urn := range urns {
			to = aspect.WithOwners(to, aspect.Owner{Owner: urn, Type: roleType, TypeURN: roleURN})
		}
		return to
	}
	return b.limitToScope(config.scope, attachToDataset(b, config.semantics, pick, addOwners))
}

func removeOwners(b builder) step {
	b.Decode(b.config, &struct{}{}) // It takes no keys, so this reports any that are given.
	return func(d *Dataset) error {
		d.clear(new(aspect.Ownership).Name())
		return nil
	}
}

// cleanUpOwners replaces a dataset's owners by those on the server, with the patterns cut out of their names.
func cleanUpOwners(b builder) step {
	var config struct {
		Patterns []recipe.Regexp `key:"pattern_for_cleanup,required"`
	}
	b.Decode(b.config, &config)

	return func(d *Dataset) error {
		var stored aspect.Ownership
		if err := d.readStored(stored.Name(), &stored); err != nil {
			return err
		}
		var owners []aspect.Owner
		for _, owner := range stored.Owners {
			urn, err := cleanOwnerURN(owner.Owner, config.Patterns)
			if err != nil {
				return err
			}
			owners = append(owners, aspect.Owner{Owner: urn, Type: "TECHNICAL_OWNER"})
		}
		d.replaceOwners(owners)
		d.RewritesOwners = true
		return nil
	}
}

// cleanOwnerURN cuts the patterns out of the name of a user or a group, unless that leaves nothing.
func cleanOwnerURN(urn string, patterns []recipe.Regexp) (string, error) {
	for _, prefix := range ownerValues.urnPrefixes {
		name, found := strings.CutPrefix(urn, prefix)
		if !found {
			continue
		}
		for i := range patterns {
			var err error
			if name, err = patterns[i].Replace(name, ""); err != nil {
				return "", err
			}
		}
		if name != "" {
			return prefix + name, nil
		}
	}
	return urn, nil
}

func addDomains(d *Dataset, to *aspect.Domains, names []string) *aspect.Domains {
	for _, name := range names {
		to = aspect.WithDomains(to, d.DomainURNs[name])
	}
	return to
}

// domainConfig holds the keys that simpleDomains and callbackDomains share.
type domainConfig struct {
	semantics
	scope
	// OnConflict is DO_NOTHING to leave a dataset alone if it already has a domain on the server.
	OnConflict string `key:"on_conflict" default:"DO_UPDATE" oneof:"DO_UPDATE DO_NOTHING"`
}

// limit returns a step that adds domains with add, as far as the scope and on_conflict allow.
func (c domainConfig) limit(b builder, add step) step {
	return b.limitToScope(c.scope, func(d *Dataset) error {
		if err := add(d); err != nil {
			return err
		}
		proposal := d.proposal(new(aspect.Domains).Name())
		if proposal != nil && c.OnConflict == "DO_NOTHING" {
			proposal.Change = aspect.Create
		}
		return nil
	})
}

func simpleDomains(b builder) step {
	var config struct {
		domainConfig
		Domains *document.Node `key:"domains,required"`
	}
	b.Decode(b.config, &config)
	return config.limit(b, attachToDataset(b, config.semantics, b.readList(config.Domains, domainValues), addDomains))
}

func patternDomains(b builder) step {
	var config struct {
		semantics
		scope
		Rules *document.Node `key:"domain_pattern"`
	}
	b.Decode(b.config, &config)
	add := attachToDataset(b, config.semantics, b.readRules(config.Rules, domainValues), addDomains)
	return b.limitToScope(config.scope, add)
}
