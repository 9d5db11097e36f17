// Package transform runs a recipe's transformers, under DataHub's names and
// keys, over the proposals of one dataset at a time. It does no I/O.
//
// A chain is usable whole or not at all: a transformer that is unknown or badly
// configured is refused, by name and line, when the chain is made.
package transform

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"topiclens/export/aspect"
	"topiclens/model"
	"topiclens/model/recipe"
	"topiclens/model/recipe/document"
)

// Chain is a recipe's transformers, in order. It is safe for concurrent use.
type Chain struct {
	// Merged names the aspects that semantics: PATCH wants merged with the server's. That is left to the caller.
	Merged []string
	// Domains are those that the transformers name, as written.
	Domains []string
	// Warnings name the keys that have no effect.
	Warnings []string

	steps []step
}

type step func(*Dataset) error

// Dataset is what a chain works on.
type Dataset struct {
	URN       string
	Proposals []aspect.Proposal
	// Now is the time of the run.
	Now time.Time
	// DomainURNs has the URN of each of the chain's Domains.
	DomainURNs map[string]string
	// Incomplete names the aspects that a failure may have kept from the
	// proposals. One that a transformer brings in is then only created.
	Incomplete []string
}

// builder reads one transformer's config.
type builder struct {
	*document.Reader
	config *document.Node
	chain  *Chain
}

var builders = map[string]func(builder) step{
	"simple_add_dataset_tags":          simpleTags,
	"pattern_add_dataset_tags":         patternTags,
	"extract_dataset_tags":             extractTags,
	"simple_add_dataset_terms":         simpleTerms,
	"pattern_add_dataset_terms":        patternTerms,
	"pattern_add_dataset_schema_tags":  fieldTags,
	"pattern_add_dataset_schema_terms": fieldTerms,
	"simple_add_ownership":             simpleOwners,
	"simple_add_dataset_ownership":     simpleOwners,
	"pattern_add_ownership":            patternOwners,
	"pattern_add_dataset_ownership":    patternOwners,
	"simple_remove_dataset_ownership":  removeOwners,
	"simple_add_domain":                simpleDomains,
	"simple_add_dataset_domain":        simpleDomains,
	"pattern_add_domain":               patternDomains,
	"pattern_add_dataset_domain":       patternDomains,
	"simple_add_dataset_properties":    addProperties,
	"replace_external_url":             replaceURL,
	"set_browse_path":                  setBrowsePath,
	"mark_dataset_status":              markStatus,
}

// New checks the transformers and makes their chain.
func New(transformers []recipe.Transformer) (*Chain, error) {
	chain, reader := &Chain{}, document.NewReader(nil)
	var refused []error
	for _, t := range transformers {
		if build, known := builders[t.Type]; known {
			chain.steps = append(chain.steps, build(builder{reader, t.Config, chain}))
		} else {
			refused = append(refused, t.Errorf("transformer %.80q is not available; %s", t.Type, alternative(t.Type)))
		}
	}
	if err := errors.Join(append(refused, reader.Err())...); err != nil {
		return nil, err
	}
	chain.Warnings = reader.Warnings()
	return chain, nil
}

func alternative(name string) string {
	if near := model.Nearest(name, slices.Sorted(maps.Keys(builders))); near != "" && !strings.Contains(name, "dataproduct") {
		return "remove it, or use the nearest that is, " + near
	}
	return "remove it, or use one that docs/ingest.md lists"
}

// Apply runs the chain. It fails only when a pattern takes too long to match.
func (c *Chain) Apply(d *Dataset) error {
	for _, step := range c.steps {
		if err := step(d); err != nil {
			return err
		}
	}
	return nil
}

// find returns the dataset's aspect of a type, or nil.
func find[A aspect.Aspect](d *Dataset) (found A) {
	if i := d.index(found.Name()); i >= 0 {
		return d.Proposals[i].Aspect.(A)
	}
	return found
}

func (d *Dataset) index(name string) int {
	return slices.IndexFunc(d.Proposals, func(p aspect.Proposal) bool { return p.Aspect.Name() == name })
}

// put sets the dataset's aspect of a type. A nil aspect is never added, but one
// that was there is replaced by the empty one, which clears it in the catalogue.
func put[A interface {
	aspect.Aspect
	comparable
}](d *Dataset, value, empty A) {
	var none A
	switch i := d.index(value.Name()); {
	case i >= 0 && value == none:
		d.Proposals[i].Aspect = empty
	case i >= 0:
		d.Proposals[i].Aspect = value
	case value != none && slices.Contains(d.Incomplete, value.Name()):
		d.Proposals = append(d.Proposals, aspect.Proposal{URN: d.URN, Change: aspect.Create, Aspect: value})
	case value != none:
		d.Proposals = append(d.Proposals, aspect.Proposal{URN: d.URN, Change: aspect.Upsert, Aspect: value})
	}
}
