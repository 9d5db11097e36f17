package ingest

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"topiclens/export/aspect"
	"topiclens/model"
	"topiclens/model/recipe"
	"topiclens/profile"
)

// ExportSample is how many records an export profiles, unless a recipe's profiling block says.
const ExportSample = 10_000

// Exporter sends topics that a person picked. It never removes a dataset and
// never touches a pipeline's state. It is safe for concurrent use.
type Exporter struct {
	recipe  recipe.Recipe
	engine  *profile.Engine
	options Options

	mu sync.Mutex
	// files holds, by file name and topic, what was written. A file is replaced
	// whole, so each export writes the earlier ones again.
	files map[string]map[string][]aspect.Proposal
}

// NewExporter makes an exporter with the recipe's settings. It always profiles.
func NewExporter(r *recipe.Recipe, engine *profile.Engine, options Options) *Exporter {
	x := &Exporter{recipe: *r, engine: engine, options: options, files: map[string]map[string][]aspect.Proposal{}}
	x.recipe.Warnings = nil
	x.recipe.Source.SchemaResolution.Enabled = true
	settings := &x.recipe.Source.Profiling
	if !settings.Enabled {
		settings.Enabled, settings.SampleSize = true, ExportSample
		settings.IncludeQuantiles, settings.IncludeHistogram, settings.IncludeDistinctValueFrequencies = true, true, true
	}
	settings.OperationConfig = recipe.OperationConfig{}
	return x
}

// Pick is a topic to export. With a Dataset, that is what is sent; without, the topic is sampled first.
type Pick struct {
	Topic   string
	Dataset *model.Dataset
}

// Plan is what an export would send. Making one only reads.
type Plan struct {
	Sink    recipe.Sink
	Entries []Entry
	// Notices are the warnings and failures met on the way.
	Notices []model.Notice

	pipeline *pipeline
}

// Entry is one dataset of a plan.
type Entry struct {
	Topic, URN string
	Action     model.Action
	// Changes say what differs from the catalogue, down to field and tag.
	Changes []model.Change
	// Dataset and Proposals are nil if Err kept the topic from being read.
	Dataset   *model.Dataset
	Proposals []aspect.Proposal
	// Withheld are the fields whose values stay out of the proposals.
	Withheld []model.Path
	Err      error
}

// Plan reads the picked topics and works out their proposals.
func (x *Exporter) Plan(ctx context.Context, to recipe.Sink, picks []Pick) (*Plan, error) {
	report := newReport(&x.recipe, x.options)
	p := newPipeline(&x.recipe, x.engine, report)
	plan := &Plan{Sink: to, Entries: make([]Entry, len(picks)), pipeline: p}
	err := profile.Each(ctx, len(picks), p.workers(), func(i int) { plan.Entries[i] = p.entry(ctx, picks[i]) })
	plan.Notices = append(report.Failures.List(), report.Warnings.List()...)
	return plan, err
}

func (p *pipeline) entry(ctx context.Context, pick Pick) Entry {
	e := Entry{Topic: pick.Topic, URN: aspect.DatasetURN(&p.recipe.Source, pick.Topic), Action: model.Write, Dataset: pick.Dataset}
	if e.Dataset == nil {
		var topic model.Topic
		if topic, e.Err = p.engine.Topic(ctx, pick.Topic); e.Err != nil {
			return e
		}
		if e.Dataset = p.read(ctx, topic); e.Dataset == nil {
			e.Err = ctx.Err()
			return e
		}
	}
	e.Proposals = p.render(e.Dataset)
	for i := 0; p.recipe.Source.PersonalData.Withhold && e.Dataset.Profile != nil && i < len(e.Dataset.Profile.Fields); i++ {
		if f := &e.Dataset.Profile.Fields[i]; f.Personal() != nil {
			e.Withheld = append(e.Withheld, f.Path)
		}
	}
	return e
}

// Delivery says what became of a plan.
type Delivery struct {
	// Where names the file or server. Failed has the topics that did not get there, and why.
	Where  string
	Failed map[string]error
	// Earlier counts the topics that a file holds from earlier exports.
	Earlier int
}

// Apply sends a plan's entries.
func (x *Exporter) Apply(ctx context.Context, plan *Plan) (Delivery, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	delivery, sending := Delivery{Failed: map[string]error{}}, map[string][]aspect.Proposal{}
	for _, e := range plan.Entries {
		if e.Err != nil {
			delivery.Failed[e.Topic] = e.Err
		} else {
			sending[e.Topic] = e.Proposals
		}
	}
	if len(sending) == 0 {
		return delivery, nil
	}
	if file := plan.Sink.File; file != nil {
		for topic, proposals := range x.files[file.Filename] {
			if sending[topic] == nil {
				sending[topic] = proposals
				delivery.Earlier++
			}
		}
	}
	out, err := openSink(plan.Sink)
	if err != nil {
		return delivery, err
	}
	keys := aspect.Keys{}
	var all []aspect.Proposal
	for _, topic := range slices.Sorted(maps.Keys(sending)) {
		all = append(all, sending[topic]...)
	}
	keys.NoteTags(all)
	err = out.Write(ctx, append(all, plan.pipeline.stamp(keys.Proposals())...))
	outcome := out.Close(ctx, err == nil)
	delivery.Where = outcome.Where
	for _, failure := range outcome.Failures {
		if i := slices.IndexFunc(plan.Entries, func(e Entry) bool { return e.URN == failure.URN }); i >= 0 {
			delivery.Failed[plan.Entries[i].Topic] = failure.Err
		}
	}
	if err = cmp.Or(err, outcome.Err); err == nil && plan.Sink.File != nil {
		x.files[plan.Sink.File.Filename] = sending
	}
	return delivery, err
}
