package ingest

import (
	"context"
	"errors"

	"topiclens/export/aspect"
	"topiclens/model"
	"topiclens/model/recipe"
	"topiclens/profile"
	"topiclens/schema"
)

// lookupWorkers is how many topics are worked on at once when that only takes the registry.
const lookupWorkers = 32

// pipeline takes one topic at a time from the cluster to its proposals.
type pipeline struct {
	recipe    *recipe.Recipe
	engine    *profile.Engine
	renderer  *aspect.Renderer
	report    *Report
	profiling bool
	// progress, if set, hears of each further batch of records.
	progress func(records int64)
}

func newPipeline(r *recipe.Recipe, engine *profile.Engine, report *Report) *pipeline {
	settings := &r.Source.Profiling
	p := &pipeline{
		recipe: r, engine: engine, report: report, renderer: &aspect.Renderer{Source: &r.Source, Now: report.Start, Warnings: &report.Warnings},
		profiling: settings.Enabled && settings.OperationConfig.Due(report.Start),
	}
	if settings.Enabled && !p.profiling {
		report.Infos.Add("profiling is not due today, by profiling.operation_config", "")
	}
	return p
}

func (p *pipeline) workers() int {
	if p.profiling || p.recipe.Source.SchemaResolution.Enabled {
		return p.recipe.Source.Profiling.MaxWorkers
	}
	return lookupWorkers
}

// read resolves a topic and, if the recipe asks, profiles it. It returns nil for a topic that is not there to export.
func (p *pipeline) read(ctx context.Context, topic model.Topic) *model.Dataset {
	if topic.Err != nil {
		p.report.noteRead(topic.Err, topic.Name)
		return nil
	}
	source, lens := &p.recipe.Source, p.engine.Open(ctx, topic)
	var d *model.Dataset
	var err error
	// A profile's sample also resolves the topic. Without fields there is nothing to attach one to.
	if p.profiling && (lens.HasSubject() || source.SchemaResolution.Enabled) {
		var counted int64
		d, err = lens.Profile(ctx, model.Window{
			Strategy: source.Profiling.SamplingStrategy, Size: int64(source.Profiling.SampleSize), Timeout: source.Profiling.MaxSampleTime,
		}, func(read int64) {
			if p.progress != nil {
				p.progress(read - counted)
			}
			counted = read
		})
	} else {
		d, err = lens.Resolve(ctx)
	}
	if ctx.Err() != nil {
		return nil
	}
	if p.report.noteRead(err, topic.Name); err != nil && !d.Value.Registered() {
		// What the records would have shown is missing, so what there is must not replace it.
		d.Value.Err = errors.Join(d.Value.Err, errUnread)
	}
	return d
}

var errUnread = errors.New("its records could not be read")

// render reports on a dataset and gives its proposals.
func (p *pipeline) render(d *model.Dataset) []aspect.Proposal {
	if d == nil {
		return nil
	}
	p.noteSchemas(d)
	p.report.noteDataset(d, p.profiling, p.recipe.Source.Profiling.ReportDroppedProfiles)
	return p.stamp(p.renderer.Render(aspect.Dataset{Dataset: d}))
}

func (p *pipeline) noteSchemas(d *model.Dataset) {
	source, report, name := &p.recipe.Source, p.report, d.Topic.Name
	for _, side := range []model.Side{model.ValueSide, model.KeySide} {
		enc := d.Side(side)
		for _, warning := range enc.Warnings {
			report.Warnings.Add(warning, name)
		}
		switch {
		case enc.Err == nil, errors.Is(enc.Err, errUnread):
		case errors.Is(enc.Err, schema.ErrUnparsable) && source.IgnoreWarningsOnSchemaType:
		case errors.Is(enc.Err, schema.ErrUnparsable):
			report.Warnings.AddError(enc.Err, name)
		case side == model.ValueSide || d.Value.Err == nil:
			report.noteRegistryFailure(enc.Err, name)
		}
		if enc.Err != nil && enc.Method == model.ByInference {
			report.Warnings.Add("fields were inferred in place of a registered schema; they do not replace one in the catalogue", name)
		}
	}
	if len(d.Value.Schemas) == 0 && d.Value.Err == nil && !source.SchemaResolution.Enabled && (p.engine.Catalog().HasRegistry() || p.profiling) {
		report.Warnings.Add("no subject for the values; map one in topic_subject_map, or enable schema_resolution", name)
	}
}

func (p *pipeline) stamp(proposals []aspect.Proposal) []aspect.Proposal {
	if !p.recipe.Flags.SetSystemMetadata {
		return proposals
	}
	system := &aspect.SystemMetadata{LastObserved: p.report.Start.UnixMilli(), RunID: p.report.RunID, LastRunID: "no-run-id-provided"}
	if p.recipe.Flags.SetSystemMetadataPipelineName {
		system.PipelineName = p.recipe.PipelineName
	}
	for i := range proposals {
		proposals[i].System = system
	}
	return proposals
}
