package transform

import (
	"encoding/json"
	"fmt"
	"strings"

	"topiclens/export/aspect"
	"topiclens/kafka/plugin"
	"topiclens/model/recipe/document"
)

// This file has the transformers that ask the user's code what to add to a dataset.

// Callback is the user's code that a transformer calls with the URN of each dataset.
type Callback struct {
	// Key is the transformer's key that names the code, such as get_tags_to_add.
	Key string
	// Spec is "module:name" or "exec:COMMAND".
	Spec string
}

// readCallback reads the name of a callback, and returns the function that calls it and decodes its result.
func readCallback[T any](b builder, name *document.Node) func(*Dataset) (T, error) {
	var callback Callback
	if name != nil {
		callback.Key = name.Key()
		b.Decode(name, &callback.Spec)
		if !plugin.IsSpec(callback.Spec) {
			b.Failf(name, "must be like module:name or exec:COMMAND")
		}
	}
	b.chain.Callbacks = append(b.chain.Callbacks, callback)

	return func(d *Dataset) (result T, err error) {
		response, err := d.Call(callback)
		if err != nil {
			return result, fmt.Errorf("%s: %w", callback.Key, err)
		}
		if json.Unmarshal(response, &result) != nil {
			return result, fmt.Errorf("%s returned something of the wrong type", callback.Key)
		}
		return result, nil
	}
}

// checkReturned refuses a value from a callback that a recipe could not have given either.
func checkReturned(typ valueType, value string) error {
	if typ.hasValidPrefix(value) {
		return nil
	}
	return fmt.Errorf("a transformer's callback returned %.80q, which is not like %sNAME",
		value, strings.Join(typ.urnPrefixes, "NAME or "))
}

// attachReturned returns the step that adds a callback's items to one of a dataset's aspects.
// urnOf returns an item's URN, which must be of the type typ.
func attachReturned[A listAspect, T any](
	b builder, s semantics, name *document.Node, typ valueType, urnOf func(T) string, add adder[A, T],
) step {
	call := readCallback[[]T](b, name)
	pick := func(d *Dataset) ([]T, error) {
		items, err := call(d)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			if err := checkReturned(typ, urnOf(item)); err != nil {
				return nil, err
			}
		}
		return items, nil
	}
	return attach(b, s, pick, add)
}

func callbackTags(b builder) step {
	var config struct {
		semantics
		Callback *document.Node `key:"get_tags_to_add,required"`
	}
	b.Decode(b.config, &config)

	urnOf := func(tag aspect.TagAssociation) string { return tag.Tag }
	add := func(d *Dataset, to *aspect.GlobalTags, tags []aspect.TagAssociation) *aspect.GlobalTags {
		for _, tag := range tags {
			to = addTags(d, to, []string{tag.Tag})
			for i := range to.Tags {
				if to.Tags[i].Tag == tag.Tag {
					to.Tags[i] = tag // It may have a context.
				}
			}
		}
		return to
	}
	return attachReturned(b, config.semantics, config.Callback, tagValues, urnOf, add)
}

func callbackTerms(b builder) step {
	var config struct {
		semantics
		Callback *document.Node `key:"get_terms_to_add,required"`
	}
	b.Decode(b.config, &config)

	urnOf := func(term aspect.TermAssociation) string { return term.URN }
	add := func(d *Dataset, to *aspect.GlossaryTerms, terms []aspect.TermAssociation) *aspect.GlossaryTerms {
		for _, term := range terms {
			to = aspect.WithTerms(to, d.Now, term.URN)
		}
		return to
	}
	return attachReturned(b, config.semantics, config.Callback, termValues, urnOf, add)
}

func callbackOwners(b builder) step {
	var config struct {
		semantics
		scope
		Callback *document.Node `key:"get_owners_to_add,required"`
	}
	b.Decode(b.config, &config)

	urnOf := func(owner aspect.Owner) string { return owner.Owner }
	add := func(_ *Dataset, to *aspect.Ownership, owners []aspect.Owner) *aspect.Ownership {
		return aspect.WithOwners(to, owners...)
	}
	return b.limitToScope(config.scope, attachReturned(b, config.semantics, config.Callback, ownerValues, urnOf, add))
}

func callbackDomains(b builder) step {
	var config struct {
		domainConfig
		Callback *document.Node `key:"get_domains_to_add,required"`
	}
	b.Decode(b.config, &config)

	call := readCallback[aspect.Domains](b, config.Callback)
	pick := func(d *Dataset) ([]string, error) {
		result, err := call(d)
		return result.Domains, err
	}
	add := func(_ *Dataset, to *aspect.Domains, urns []string) *aspect.Domains {
		return aspect.WithDomains(to, urns...)
	}
	return config.limit(b, attach(b, config.semantics, pick, add))
}

func callbackProperties(b builder) step {
	var config struct {
		semantics
		Callback *document.Node `key:"add_properties_resolver_class,required"`
	}
	b.Decode(b.config, &config)
	return attachProperties(b, config.semantics, readCallback[map[string]string](b, config.Callback))
}
