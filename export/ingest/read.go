package ingest

import (
	"context"
	"errors"
	"slices"
	"time"

	"topiclens/export/aspect"
	"topiclens/kafka"
	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/model/recipe"
	"topiclens/profile"
	"topiclens/profile/activity"
	"topiclens/profile/history"
	"topiclens/schema"
	"topiclens/schema/registry"
)

// lookupWorkers is how many topics are worked on at once if that takes only the registry.
const lookupWorkers = 32

// reader reads topics and subjects through the engine, as a recipe asks, and reports what goes wrong.
// Once the topics are listed, it is safe for concurrent use.
type reader struct {
	engine   *profile.Engine
	settings *recipe.Source
	report   *Report
	// plugin is nil unless the recipe has a schema_registry_class.
	plugin    *registryPlugin
	profiling bool
	// withVolume gives picked topics their row count and size, even without the recipe's runtime block.
	withVolume bool

	// observation is what the history is to get.
	observation history.Batch
	// listedAt is when the topics and their settings were requested.
	listedAt time.Time
}

func newReader(engine *profile.Engine, settings *recipe.Source, report *Report, plugin *registryPlugin) *reader {
	return &reader{
		engine:    engine,
		settings:  settings,
		report:    report,
		plugin:    plugin,
		profiling: isProfilingDue(settings, report.Start),
	}
}

func isProfilingDue(settings *recipe.Source, now time.Time) bool {
	return settings.Profiling.Enabled && settings.Profiling.OperationConfig.Due(now)
}

// samplesRecords reports whether records are read for a profile or a schema.
func (r *reader) samplesRecords() bool { return r.profiling || r.settings.SchemaResolution.Enabled }

// workers returns how many topics to read at once.
func (r *reader) workers() int {
	if r.samplesRecords() || r.settings.Runtime.Enabled {
		return r.settings.Profiling.MaxWorkers
	}
	return lookupWorkers
}

// listTopics returns all topics of the cluster, without details.
func (r *reader) listTopics(ctx context.Context) ([]model.Topic, error) {
	r.listedAt = r.engine.Now()
	topics, err := r.engine.Topics(ctx)
	if err != nil {
		return nil, err
	}
	r.observation.List(r.listedAt, topics)
	return topics, nil
}

// listSubjects returns the sorted subjects of the plug-in or else of the registry, and whether there may be more.
func (r *reader) listSubjects(ctx context.Context) (subjects []string, truncated bool) {
	if r.plugin != nil {
		subjects, err := r.plugin.subjects(ctx)
		r.report.addRegistryFailure(err, "")
		slices.Sort(subjects)
		return subjects, false
	}

	if !r.engine.Schemas().HasRegistry() {
		r.report.warn("ingest_schemas_as_entities has no effect without a registry; give schema_registry_url")
	}
	index, err := r.engine.Schemas().Index(ctx)
	if err != nil {
		r.report.addRegistryFailure(err, "")
		return nil, false
	}
	return index.WithPrefix(""), index.Capped
}

// describe fills in the details that the recipe needs of each topic, and has
// their schemas fetched in batches. The topics must come before the subjects.
func (r *reader) describe(ctx context.Context, items []Item) {
	details := profile.Configs
	if r.samplesRecords() {
		details |= profile.Ranges
	}
	if r.profiling {
		details |= profile.Transactions
	}
	if r.settings.Runtime.Enabled {
		details |= profile.Ranges | profile.Sizes
	}

	var topics []model.Topic
	for _, item := range items {
		if !item.IsSubject {
			topics = append(topics, item.Topic)
		}
	}
	r.engine.Describe(ctx, topics, details)
	for i, topic := range topics {
		items[i].Topic = topic
	}
	r.engine.Schemas().Expect(ctx, likelySubjects(items))
}

// likelySubjects returns the names that the subjects of the items would have by the usual naming strategy.
func likelySubjects(items []Item) []string {
	var subjects []string
	for _, item := range items {
		if item.IsSubject {
			subjects = append(subjects, item.Name)
		} else {
			subjects = append(subjects, item.Name+"-value", item.Name+"-key")
		}
	}
	return subjects
}

var errNotRead error = diag.New(diag.Other, "it could not be read").WithHint("the warnings say why")

// read returns the dataset of an item, or why there is nothing to export, which is then in the report.
// It keeps what it saw of a topic for the history. onRecords gets the size of each batch of records.
func (r *reader) read(ctx context.Context, item Item, onRecords func(count int64)) (aspect.Dataset, error) {
	if item.IsSubject {
		return r.complete(ctx, item, r.readSubject(ctx, item.Name))
	}
	dataset := r.withActivity(ctx, r.sampleTopic(ctx, item.Topic, onRecords))
	if dataset != nil && r.engine.History().Enabled() {
		r.observation.Add(r.listedAt, dataset)
		r.observation.Save(r.engine.Now(), dataset)
	}
	return r.complete(ctx, item, dataset)
}

// samplePick returns the dataset of a topic that a person picked, and samples the topic unless that has been done.
func (r *reader) samplePick(ctx context.Context, pick Pick) (*model.Dataset, error) {
	if pick.Dataset != nil {
		return pick.Dataset, nil
	}
	topic, err := r.engine.Topic(ctx, pick.Topic)
	if err != nil {
		return nil, err
	}
	dataset := r.sampleTopic(ctx, topic, func(int64) {})
	if dataset == nil {
		return nil, diag.First(ctx.Err(), errNotRead)
	}
	return dataset, nil
}

// readSampled is read for a topic that was sampled a while ago. It keeps nothing for the history.
func (r *reader) readSampled(ctx context.Context, sampled *model.Dataset) (aspect.Dataset, error) {
	current := sampled
	if r.withVolume || r.settings.Runtime.Enabled {
		current = r.withCurrentSize(ctx, sampled)
	}
	dataset, err := r.complete(ctx, Item{Topic: sampled.Topic}, r.withActivity(ctx, current))
	dataset.WithVolume = r.withVolume
	return dataset, err
}

// complete gives what the engine read of an item the plug-in's schema, and adds it to the report. read may be nil.
func (r *reader) complete(ctx context.Context, item Item, read *model.Dataset) (aspect.Dataset, error) {
	if read == nil {
		return aspect.Dataset{}, diag.First(item.Err, ctx.Err(), errNotRead)
	}
	dataset := aspect.Dataset{Dataset: read, IsSubject: item.IsSubject}
	if r.plugin != nil {
		dataset = r.plugin.resolve(ctx, dataset)
		if ctx.Err() != nil {
			return aspect.Dataset{}, ctx.Err()
		}
		// A subject is nothing but its schema.
		if item.IsSubject && dataset.Schema == nil {
			r.report.Failures.AddError(dataset.Value.Err, item.Name)
			return aspect.Dataset{}, errNotRead
		}
	}

	r.reportSchemas(dataset.Dataset)
	if !item.IsSubject {
		r.reportTopic(dataset.Dataset)
	}
	return dataset, nil
}

// sampleTopic resolves a topic's schemas and, if the recipe asks, profiles it.
// It returns nil if the topic is not there to export or the context has ended.
func (r *reader) sampleTopic(ctx context.Context, topic model.Topic, onRecords func(count int64)) *model.Dataset {
	if topic.Err != nil {
		r.report.addReadError(topic.Err, topic.Name)
		return nil
	}
	dataset, err := r.resolveOrProfile(ctx, topic, onRecords)
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		r.report.addReadError(err, topic.Name)
		return afterFailedRead(*dataset, err)
	}
	r.report.addReadError(diag.First(dataset.Value.Unread, dataset.Key.Unread), topic.Name)
	return dataset
}

func (r *reader) resolveOrProfile(
	ctx context.Context, topic model.Topic, onRecords func(count int64),
) (*model.Dataset, error) {
	topicReader := r.engine.Open(ctx, topic, profile.ReadOptions{Reveal: !r.settings.PersonalData.Withhold})
	// A profile is attached to fields, so it is of no use for a topic that will have none.
	mayHaveFields := topicReader.HasSubject() || r.settings.SchemaResolution.Enabled
	if !r.profiling || !mayHaveFields {
		return topicReader.Resolve(ctx)
	}

	sample := model.Selection{
		Strategy: r.settings.Profiling.SamplingStrategy,
		Size:     int64(r.settings.Profiling.SampleSize),
		Timeout:  r.settings.Profiling.MaxSampleTime,
	}
	var counted int64
	return topicReader.Profile(ctx, sample, func(total int64) {
		onRecords(total - counted)
		counted = total
	})
}

// afterFailedRead returns what can be exported of a topic whose records could not all be read.
func afterFailedRead(dataset model.Dataset, err error) *model.Dataset {
	if dataset.Profile != nil && dataset.Profile.Sample.Read == 0 {
		dataset.Profile = nil // It would only repeat the error.
	}
	// The engine does not count denied records as unread. Here they are: an earlier run may have inferred fields.
	if !dataset.Value.Registered() {
		dataset.Value.Unread = diag.First(dataset.Value.Unread, err)
	}
	return &dataset
}

// readSubject returns a dataset of a subject's newest schema, or nil if there is none.
// As in DataHub, the schema stands for both the key and the value.
func (r *reader) readSubject(ctx context.Context, subject string) *model.Dataset {
	dataset := &model.Dataset{Topic: model.Topic{Name: subject}}
	if r.plugin != nil {
		return dataset
	}

	latest, err := r.engine.Schemas().Latest(ctx, subject)
	switch {
	case ctx.Err() != nil:
		return nil
	case errors.Is(err, registry.ErrNotFound):
		r.report.Warnings.Add(deletedDuringRun, subject)
		return nil
	case latest == nil:
		r.report.addRegistryFailure(err, subject)
		return nil
	}
	schemas := []*model.Schema{latest.Schema}
	dataset.Value = model.Encoding{Format: latest.Schema.Format, Method: model.ByTopicName, Schemas: schemas, Err: err}
	dataset.Key = model.Encoding{Schemas: schemas}
	return dataset
}

// withActivity returns a dataset with the figures that the recipe's runtime block asks for.
// It returns nil if the dataset is nil or the context has ended.
func (r *reader) withActivity(ctx context.Context, dataset *model.Dataset) *model.Dataset {
	if dataset == nil || !r.settings.Runtime.Enabled {
		return dataset
	}
	dataset = activity.With(ctx, r.engine, dataset, activity.LastWrite)
	if ctx.Err() != nil {
		return nil
	}

	name := dataset.Topic.Name
	r.report.addReadError(dataset.Activity.Err, name)
	// Hosted services often refuse to give sizes and compatibility levels, and no run would do better.
	if err := dataset.Topic.Size.Err; errors.Is(err, kafka.ErrUnreachable) {
		r.report.addReadError(err, name)
	} else {
		r.report.Warnings.AddError(err, name)
	}
	r.report.Warnings.AddError(dataset.Activity.Compatibility.Err, name)
	return dataset
}

// withCurrentSize returns a dataset that was read a while ago with the offsets and the size that its topic has now.
func (r *reader) withCurrentSize(ctx context.Context, dataset *model.Dataset) *model.Dataset {
	topics := []model.Topic{dataset.Topic}
	r.engine.Describe(ctx, topics, profile.Ranges|profile.Sizes)
	current := *dataset
	current.Topic = topics[0]
	return &current
}

// readFieldPaths returns the paths of a topic's fields, or nil if they may be incomplete.
// It reports nothing, because the topic's own export meets the same failures.
func (r *reader) readFieldPaths(ctx context.Context, topic string) aspect.FieldPaths {
	topicReader, err := r.engine.OpenByName(ctx, topic, profile.ReadOptions{})
	if err != nil {
		return nil
	}
	dataset, err := topicReader.Resolve(ctx)
	if err != nil && !dataset.Value.Registered() {
		return nil
	}
	if dataset.Value.Err != nil || dataset.Key.Err != nil {
		return nil
	}
	return aspect.PathsOf(dataset)
}

// reportSchemas reports what is wrong with the schemas that a dataset is exported with.
func (r *reader) reportSchemas(dataset *model.Dataset) {
	name := dataset.Topic.Name
	for _, side := range []model.Side{model.ValueSide, model.KeySide} {
		encoding := dataset.Side(side)
		for _, warning := range encoding.Warnings {
			r.report.Warnings.Add(warning, name)
		}
		if encoding.Err == nil {
			continue
		}

		switch {
		case errors.Is(encoding.Err, schema.ErrUnparsable) && r.settings.IgnoreWarningsOnSchemaType:
		case diag.IsWarning(encoding.Err):
			r.report.Warnings.AddError(encoding.Err, name)
		case side == model.KeySide && dataset.Value.Err != nil: // One outage counts once for a topic.
		default:
			r.report.addRegistryFailure(encoding.Err, name)
		}
		if encoding.Method == model.ByInference {
			r.report.Warnings.Add(
				"fields were inferred in place of a registered schema; they do not replace one in the catalogue", name)
		}
	}
	if r.lacksSubject(&dataset.Value) {
		r.report.Warnings.Add(
			"no subject for the values; map one in topic_subject_map, or enable schema_resolution", name)
	}
}

// lacksSubject reports whether values have no schema only because no subject is named after their topic.
func (r *reader) lacksSubject(value *model.Encoding) bool {
	if len(value.Schemas) > 0 || value.Err != nil || value.Unread != nil {
		return false
	}
	if r.settings.SchemaResolution.Enabled || r.plugin != nil {
		return false
	}
	return r.engine.Schemas().HasRegistry() || r.profiling
}

// reportTopic counts a topic and its profile in the report.
func (r *reader) reportTopic(dataset *model.Dataset) {
	r.report.addTopic(dataset)
	hasSchema := len(dataset.Value.Schemas) > 0 || len(dataset.Key.Schemas) > 0
	if hasSchema && dataset.Profile != nil && dataset.Profile.Sample.Decoded > 0 {
		r.report.countProfile(dataset.Profile)
		return
	}
	if !r.profiling {
		return
	}

	r.report.countDroppedProfile()
	if !r.settings.Profiling.ReportDroppedProfiles {
		return
	}
	reason := "no record with fields could be read"
	if dataset.Profile != nil && dataset.Profile.Sample.Offsets == 0 {
		reason = "the topic is empty"
	} else if !hasSchema && !r.settings.SchemaResolution.Enabled {
		reason = "no schema found (enable schema_resolution)"
	}
	r.report.Infos.Add("not profiled: "+reason, dataset.Topic.Name)
}

// saveHistory writes what was observed to the history, and returns what had changed.
func (r *reader) saveHistory(ctx context.Context) ([]model.Event, error) {
	return r.engine.SaveHistory(ctx, &r.observation)
}
