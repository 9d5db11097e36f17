package ingest

import (
	"context"
	"slices"

	"topiclens/export/aspect"
	"topiclens/export/transform"
	"topiclens/model"
	"topiclens/model/recipe"
)

// Entry is one dataset, flow or job on its way to the sink.
type Entry struct {
	// Topic is a subject's name for a subject, and the name in the URN for a dataset that is removed.
	Topic  string
	URN    string
	Action model.Action
	// Changes say what differs from the catalogue, down to field and tag.
	Changes []model.Change
	// Dataset is nil if Err kept the topic from being read.
	Dataset *model.Dataset
	// Proposals are as derived from the cluster. What the catalogue holds is merged in when they are sent.
	Proposals []aspect.Proposal
	// Withheld are the fields whose values stay out of the proposals.
	Withheld []model.Path
	// Lineage has the jobs that write or read a picked topic, and their flows. A run leaves it empty.
	Lineage []Entry
	Err     error

	// keys are the tags and terms that must be made to exist for the proposals.
	keys aspect.Keys
	// products are the URNs of the data products that the dataset is added to.
	products []string
	// attribution is nil unless the tags, terms and owners are sent in the name of a source.
	attribution *transform.Attribution
	// rewritesOwners is [transform.Dataset.RewritesOwners].
	rewritesOwners bool
	// incomplete is set if the proposals may lack something, so that nothing is to be withdrawn.
	incomplete bool
	// valueUnknown is set if the values may have a schema that the proposals lack, with a description and owners.
	valueUnknown bool
	// dismissed are the tags of the findings that a person dismissed.
	dismissed  []aspect.FieldTag
	annotation model.Annotation
}

// addChange lists a change that is made outside of the entry's own aspects.
func (e *Entry) addChange(change model.Change) {
	e.Changes = append(e.Changes, change)
	if e.Action == model.Keep {
		e.Action = model.Update
	}
}

// builder turns a dataset into an entry with its proposals. It adds what the services
// around the cluster know of the dataset. Once it is loaded, it is safe for concurrent use.
type builder struct {
	recipe       *recipe.Recipe
	options      Options
	report       *Report
	renderer     *aspect.Renderer
	transformers *transformers
	descriptions *Descriptions

	// These are set by load.

	// reconciling is set if the proposals will be merged with what the catalogue holds.
	reconciling bool
	// domainURNs has the URN of each domain that the recipe names.
	domainURNs    map[string]string
	streamCatalog streamCatalog
}

func newBuilder(
	r *recipe.Recipe, options Options, report *Report, chain *transform.Chain, descriptions *Descriptions,
) *builder {
	return &builder{
		recipe:       r,
		options:      options,
		report:       report,
		transformers: &transformers{chain: chain, now: options.Now},
		descriptions: descriptions,
		renderer: &aspect.Renderer{
			Source:   &r.Source,
			Now:      report.Start,
			Warnings: &report.Warnings,
			BarePath: !r.Flags.GenerateBrowsePathV2 || r.Flags.GenerateBrowsePathV2DryRun,
		},
	}
}

// load reads what concerns all topics: the descriptions, the domains and
// the Stream Catalog. It also starts the transformers, so close must follow it.
func (b *builder) load(ctx context.Context, catalog *catalog) error {
	b.reconciling = catalog.reconciles()

	fileErr, storeErr := b.descriptions.Load()
	b.report.Warnings.AddError(storeErr, "")
	if fileErr != nil {
		return fileErr
	}

	if err := b.transformers.open(ctx, b.options.Source, catalog); err != nil {
		return err
	}

	domains := slices.Clone(b.transformers.chain.Domains)
	for _, domain := range b.recipe.Source.Domain {
		domains = append(domains, domain.Key)
	}
	var err error
	b.domainURNs, err = catalog.findDomains(ctx, domains)
	if err != nil {
		return err
	}
	b.streamCatalog = readStreamCatalog(ctx, b.options.Source, &b.recipe.Source, b.report)
	return ctx.Err()
}

func (b *builder) close() { b.transformers.close() }

// failed returns the entry of a topic or a subject that could not be read.
func (b *builder) failed(name string, err error) Entry {
	return Entry{Topic: name, URN: aspect.DatasetURN(&b.recipe.Source, name), Action: model.Write, Err: err}
}

// build returns the entry of a dataset.
func (b *builder) build(ctx context.Context, dataset aspect.Dataset) Entry {
	name := dataset.Topic.Name
	entry := Entry{Topic: name, URN: aspect.DatasetURN(&b.recipe.Source, name), Action: model.Write}
	if !dataset.IsSubject {
		b.streamCatalog.addTo(&dataset)
		dataset.Annotation = b.descriptions.Annotation(name)
		entry.annotation = dataset.Annotation
		entry.incomplete = b.markUnread(&dataset)
	}
	entry.valueUnknown = dataset.Value.Err != nil || dataset.ValuesUnread
	if dataset.Profile != nil && b.recipe.Source.PersonalData.Withhold {
		exported := *dataset.Dataset
		exported.Profile = dataset.Profile.ForExport()
		dataset.Dataset = &exported
	}

	if err := b.addProposals(ctx, &entry, dataset); err != nil {
		b.report.Failures.AddError(err, name)
		return b.failed(name, err)
	}
	entry.Dataset = dataset.Dataset
	entry.Withheld = b.withheldFields(dataset.Profile)
	b.options.Log.Debug("read", "name", name,
		"resolved", dataset.Value.Method, "format", dataset.Value.Format, "proposals", len(entry.Proposals))
	return entry
}

// markUnread keeps what could not be read of a topic from costing the catalogue what it holds.
//
// A run that reconciles can add to an aspect and withdraw nothing, and markUnread reports whether it must.
// A user who is denied the records for good thus still gets all but the schema updated.
// Any other run can only hold back whole aspects, and markUnread tells the renderer which.
func (b *builder) markUnread(dataset *aspect.Dataset) (withdrawNothing bool) {
	valuesUnread := dataset.Value.Unread != nil
	dataset.FieldsUnread = valuesUnread || dataset.Key.Unread != nil
	if !b.reconciling {
		dataset.ValuesUnread = valuesUnread
		dataset.CatalogUnread = b.streamCatalog.incomplete
	}

	activityUnread := false
	if activity := dataset.Activity; activity != nil {
		activityUnread = activity.Err != nil || activity.Compatibility.Err != nil
	}
	return valuesUnread || activityUnread || b.streamCatalog.incomplete
}

// addProposals renders a dataset, transforms the result, and puts it in the entry.
func (b *builder) addProposals(ctx context.Context, entry *Entry, dataset aspect.Dataset) error {
	var err error
	dataset.Domain, err = b.domainOf(dataset.Topic.Name)
	if err != nil {
		return err
	}
	transformed := transform.Dataset{
		URN:        entry.URN,
		Proposals:  b.renderer.Render(dataset),
		Now:        b.report.Start,
		DomainURNs: b.domainURNs,
		Incomplete: dataset.Incomplete(),
	}

	entry.keys = aspect.Keys{}
	entry.keys.AddTerms(transformed.Proposals)
	entry.keys.AddTags(transformed.Proposals)
	if err := b.transformers.apply(ctx, &transformed); err != nil {
		return err
	}
	// As in DataHub, a transformer makes its tags exist but not its terms, which belong in a glossary.
	for _, tag := range transformed.AddedTags {
		entry.keys.AddTag(tag)
	}

	entry.Proposals = transformed.Proposals
	entry.products = transformed.Products
	entry.attribution = transformed.Attribution
	entry.rewritesOwners = transformed.RewritesOwners
	return nil
}

// domainOf returns the URN of the last of the recipe's domains that matches a name, or "".
func (b *builder) domainOf(name string) (string, error) {
	urn := ""
	for _, domain := range b.recipe.Source.Domain {
		matches, err := domain.Value.Check(name)
		if err != nil {
			return "", err
		}
		if matches {
			urn = b.domainURNs[domain.Key]
		}
	}
	return urn, nil
}

// withheldFields returns the fields of a profile that are personal or free text. The profile may be nil.
func (b *builder) withheldFields(profile *model.Profile) []model.Path {
	if profile == nil || !b.recipe.Source.PersonalData.Withhold {
		return nil
	}
	var paths []model.Path
	for i := range profile.Fields {
		field := &profile.Fields[i]
		if field.Personal() != nil || field.FreeText == model.FreeTextWithheld {
			paths = append(paths, field.Path)
		}
	}
	return paths
}
