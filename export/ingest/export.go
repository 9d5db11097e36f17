package ingest

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"topiclens/export/aspect"
	"topiclens/export/sink"
	"topiclens/export/transform"
	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/model/recipe"
	"topiclens/model/task"
	"topiclens/profile"
	"topiclens/profile/live"
)

// ExportSample is how many records an export profiles, unless the recipe turns profiling on itself.
// It is the size of the profile on screen, so that an export can take that in place of reading its own.
const ExportSample = live.StandardSize

// Pick is a topic to export.
type Pick struct {
	Topic string
	// Dataset, if set, is what is sent. Without it, the topic is sampled first.
	Dataset *model.Dataset
}

// Plan is what an export or a run would send. Making one only reads.
type Plan struct {
	Sink    recipe.Sink
	Entries []Entry
	// Notices are the failures and the warnings that were met on the way.
	Notices []diag.Entry
}

// Delivery says what became of a plan.
type Delivery struct {
	// Where names the file or the server.
	Where string
	// Failed has the topics that did not get there, and why.
	Failed map[string]error
	// Earlier counts the topics that a file holds from earlier exports.
	Earlier int
	// Warnings name the sink's settings that have no effect, and the schemas that were cut to fit.
	Warnings []string
}

// Exporter sends topics that a person picked. It never removes a dataset, touches
// a pipeline's state or withdraws what a pipeline derived. It is safe for concurrent use.
type Exporter struct {
	recipe       *recipe.Recipe
	engine       *profile.Engine
	options      Options
	descriptions *Descriptions

	mu sync.Mutex
	// files holds what was written, by file name and URN. A file is
	// replaced whole, so each export writes the earlier ones again.
	files map[string]map[string]Entry
}

// NewExporter returns an exporter with the recipe's settings, except that it always resolves and profiles.
func NewExporter(r *recipe.Recipe, engine *profile.Engine, options Options) *Exporter {
	r = exportRecipe(*r)
	return &Exporter{
		recipe:       r,
		engine:       engine,
		options:      options,
		descriptions: NewDescriptions(&r.Source, engine.History(), options.Source),
		files:        map[string]map[string]Entry{},
	}
}

// exportRecipe returns a recipe as an export applies it.
func exportRecipe(r recipe.Recipe) *recipe.Recipe {
	r.Warnings = nil // The session has shown them.
	r.Transformers = slices.DeleteFunc(slices.Clone(r.Transformers), func(t recipe.Transformer) bool {
		return t.Type == "mark_dataset_status" // It could remove the dataset.
	})
	r.Source.SchemaResolution.Enabled = true

	profiling := &r.Source.Profiling
	profiling.OperationConfig = recipe.OperationConfig{}
	if !profiling.Enabled {
		profiling.Enabled = true
		profiling.SampleSize = ExportSample
		profiling.IncludeQuantiles = true
		profiling.IncludeHistogram = true
		profiling.IncludeDistinctValueFrequencies = true
	}
	return &r
}

// Descriptions returns those that go out with an export. Each plan loads them again.
func (e *Exporter) Descriptions() *Descriptions { return e.descriptions }

// planScope says how much of an export a plan covers.
type planScope int

const (
	wholeExport planScope = iota
	datasetsOnly
)

// Plan reads the picked topics and their lineage, and works out what sending them would change.
func (e *Exporter) Plan(ctx context.Context, to recipe.Sink, picks []Pick) (*Plan, error) {
	return e.plan(ctx, to, picks, wholeExport)
}

// Compare is a cheaper [Exporter.Plan] that is not meant to be sent. It reads neither sizes nor lineage.
func (e *Exporter) Compare(ctx context.Context, to recipe.Sink, picks []Pick) (*Plan, error) {
	return e.plan(ctx, to, picks, datasetsOnly)
}

func (e *Exporter) plan(ctx context.Context, to recipe.Sink, picks []Pick, scope planScope) (*Plan, error) {
	options := e.options.withDefaults()
	report := newReport(e.recipe, options)
	chain, catalog, err := e.configure(to)
	if err != nil {
		return nil, err
	}
	defer catalog.close()
	report.warn(chain.Warnings...)
	report.warn(catalog.warnings...)

	builder := newBuilder(e.recipe, options, report, chain, e.descriptions)
	defer builder.close()
	if err := builder.load(ctx, catalog); err != nil {
		return nil, err
	}
	plugin, err := openPlugin(options.Source, e.recipe, options.Now)
	if err != nil {
		return nil, err
	}
	if plugin != nil {
		defer plugin.close()
	}
	reader := newReader(e.engine, &e.recipe.Source, report, plugin)
	reader.withVolume = scope == wholeExport

	entries := make([]Entry, len(picks))
	err = task.ForEach(ctx, len(picks), reader.workers(), func(i int) {
		entries[i] = planPick(ctx, reader, builder, picks[i])
	})
	if err != nil {
		return nil, err
	}
	refuseRepeatedURNs(entries)
	if _, err := catalog.reconcileDatasets(ctx, entries); err != nil {
		return nil, err
	}
	if scope == wholeExport {
		// Lineage that cannot be read does not cost the topics their export.
		report.Failures.AddError(planLineage(ctx, reader, builder, catalog, entries), "lineage")
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return &Plan{Sink: to, Entries: entries, Notices: report.problems()}, nil
}

// configure makes the transformers and the clients of DataHub for an export to a sink. It uses no network.
func (e *Exporter) configure(to recipe.Sink) (*transform.Chain, *catalog, error) {
	if to.Type == recipe.SinkConsole && e.options.Stdout == nil {
		return nil, nil, diag.New(diag.Invalid, "the console sink cannot be used here").
			WithHint("export to a file or a DataHub URL")
	}
	chain, err := transform.New(e.recipe.Transformers)
	if err != nil {
		return nil, nil, err
	}
	catalog, err := openCatalog(catalogConfig{
		recipe:   e.recipe,
		sink:     to,
		env:      e.options.Source.AuthEnv(),
		patched:  chain.PatchedAspects,
		planning: true,
	})
	return chain, catalog, err
}

// planPick returns the entry of one picked topic.
func planPick(ctx context.Context, reader *reader, builder *builder, pick Pick) Entry {
	sampled, err := reader.samplePick(ctx, pick)
	if err != nil {
		return builder.failed(pick.Topic, err)
	}
	dataset, err := reader.readSampled(ctx, sampled)
	if err != nil {
		return builder.failed(pick.Topic, err)
	}
	entry := builder.build(ctx, dataset)
	// A pipeline may write this dataset too, from a recipe that derives more.
	entry.incomplete = true
	entry.dismissed = aspect.Dismissed(sampled)
	return entry
}

var errRepeatedURN error = diag.New(diag.Invalid, "another topic has the same URN").
	WithHint("turn convert_urns_to_lowercase off, or export only one of them")

// refuseRepeatedURNs fails each entry whose URN an earlier one has.
func refuseRepeatedURNs(entries []Entry) {
	taken := map[string]bool{}
	for i, entry := range entries {
		if taken[entry.URN] {
			entries[i] = Entry{Topic: entry.Topic, URN: entry.URN, Action: entry.Action, Err: errRepeatedURN}
		}
		taken[entry.URN] = true
	}
}

// Apply sends the entries that the plan has now. It reads the catalogue again,
// so an edit that was made while a person looked at the plan survives too.
func (e *Exporter) Apply(ctx context.Context, plan *Plan) (Delivery, error) {
	e.mu.Lock()
	defer e.mu.Unlock()

	delivery := Delivery{Failed: map[string]error{}}
	byURN := map[string]Entry{}
	for _, entry := range plan.Entries {
		if entry.Err != nil {
			delivery.Failed[entry.Topic] = entry.Err
		} else {
			byURN[entry.URN] = entry
		}
	}
	if len(byURN) == 0 {
		return delivery, nil
	}
	file := plan.Sink.File
	if file != nil {
		delivery.Earlier = addMissing(byURN, e.files[file.Filename])
	}

	entries := slices.SortedFunc(maps.Values(byURN), func(a, b Entry) int { return cmp.Compare(a.URN, b.URN) })
	outcome, err := e.send(ctx, plan.Sink, entries)
	delivery.Where = outcome.Where
	delivery.Warnings = outcome.Warnings
	for _, failure := range outcome.Failures {
		if entry, isDataset := byURN[failure.URN]; isDataset {
			delivery.Failed[entry.Topic] = failure.Err
		} else {
			err = diag.First(err, failure.Err)
		}
	}
	if file != nil && err == nil && len(outcome.Failures) == 0 {
		e.files[file.Filename] = byURN
	}
	return delivery, err
}

// addMissing adds the earlier entries whose URNs are not among the entries, and returns how many those are.
func addMissing(entries, earlier map[string]Entry) int {
	added := 0
	for urn, entry := range earlier {
		if _, replaced := entries[urn]; !replaced {
			entries[urn] = entry
			added++
		}
	}
	return added
}

// send reconciles the entries, and writes their proposals, their lineage and then their tags and terms.
func (e *Exporter) send(ctx context.Context, to recipe.Sink, entries []Entry) (sink.Outcome, error) {
	report := newReport(e.recipe, e.options.withDefaults())
	_, catalog, err := e.configure(to)
	if err != nil {
		return sink.Outcome{}, err
	}
	defer catalog.close()
	reconciled, err := catalog.reconcileDatasets(ctx, entries)
	if err != nil {
		return sink.Outcome{}, err
	}
	statistics := statisticsKeeper{server: catalog.destination(), report: report}
	if err := statistics.apply(ctx, reconciled); err != nil {
		return sink.Outcome{}, err
	}
	lineage, err := reconcilePickedLineage(ctx, catalog, entries)
	if err != nil {
		return sink.Outcome{}, err
	}
	keys := aspect.Keys{}
	assets := transform.Assets{}
	for _, entry := range entries {
		maps.Copy(keys, entry.keys)
		assets.Add(entry.URN, entry.products)
	}
	proposals := slices.Concat(slices.Concat(reconciled...), lineage, keys.Proposals(), assets.Proposals())

	out, err := sink.Open(ctx, e.options.Source.AuthEnv(), to, e.options.Stdout)
	if err != nil {
		return sink.Outcome{}, err
	}
	writer := &writer{recipe: e.recipe, report: report, sink: out}
	err = writer.write(ctx, proposals)
	outcome := out.Close(ctx, err == nil)
	for _, warning := range report.Warnings.List() {
		outcome.Warnings = append(outcome.Warnings, warning.String())
	}
	return outcome, diag.First(err, outcome.Err)
}
