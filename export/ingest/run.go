// Package ingest takes topics from a cluster to a sink, as a DataHub recipe describes.
//
// [Run] makes one run. It selects topics, reads them, builds their proposals, reconciles those with
// what DataHub stores, and writes them. An [Exporter] takes the same steps for topics that a person picked.
//
// One topic's failure costs no other topic. The [Report] says what is missing,
// and a run that failed never replaces the output of one that did not.
package ingest

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"

	"topiclens/export/aspect"
	"topiclens/export/reconcile"
	"topiclens/export/sink"
	"topiclens/export/transform"
	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/model/recipe"
	"topiclens/model/task"
	"topiclens/profile/history"
)

// Run ingests what the recipe describes. The report says whether it failed.
func Run(ctx context.Context, r *recipe.Recipe, options Options) *Report {
	return newRun(r, options).execute(ctx)
}

// PlanRun works out what [Run] would do, and writes nothing. Its entries hold neither datasets nor proposals.
func PlanRun(ctx context.Context, r *recipe.Recipe, options Options) (*Plan, *Report) {
	options.DryRun = true
	options.ReportTo = ""
	run := newRun(r, options)
	run.plan = &Plan{Sink: r.Sink}
	report := run.execute(ctx)
	run.plan.Notices = report.problems()
	return run.plan, report
}

// Check returns the fault in a recipe's transformers or DataHub servers
// that would fail every run of it, or nil if it finds none. It uses no network.
func Check(r *recipe.Recipe, options Options) error {
	run := newRun(r, options)
	defer run.close()
	return run.configure()
}

// Abort ends a run before it has begun. It returns a report with these failures, and writes the report's files.
func Abort(ctx context.Context, r *recipe.Recipe, options Options, failures []string) *Report {
	run := newRun(r, options)
	for _, failure := range failures {
		run.report.Failures.Add(failure, "")
	}
	run.reporters.finish(ctx)
	return run.report
}

var errInterrupted error = diag.New(diag.Other, "interrupted").WithHint("run again")

// run puts the steps of one run in order. Each step is the job of one of its parts.
type run struct {
	recipe    *recipe.Recipe
	options   Options
	report    *Report
	reporters *reporters
	// plan is nil unless one is being made.
	plan *Plan

	// These are set in this order as the run starts.
	chain      *transform.Chain
	catalog    *catalog
	statistics *statisticsKeeper
	writer     *writer
	// checkpoint stays nil unless the run keeps state.
	checkpoint *checkpoint
	builder    *builder
	reader     *reader

	// keys are the tags and terms that the proposals so far refer to.
	keys aspect.Keys
	// assets are the datasets so far that go into data products.
	assets transform.Assets
	// closers release what has been opened.
	closers []func()
}

func newRun(r *recipe.Recipe, options Options) *run {
	options = options.withDefaults()
	report := newReport(r, options)
	return &run{
		recipe:    r,
		options:   options,
		report:    report,
		reporters: newReporters(r, report, options),
		writer:    &writer{recipe: r, report: report},
		keys:      aspect.Keys{},
		assets:    transform.Assets{},
	}
}

func (r *run) execute(ctx context.Context) *Report {
	defer r.reporters.finish(ctx)
	defer r.close()

	err := r.start(ctx)
	if err == nil {
		err = r.export(ctx)
	}
	if ctx.Err() != nil {
		err = errInterrupted
	}
	if !errors.Is(err, errPreviewComplete) {
		r.report.Err = err
		r.report.Failures.AddError(err, "")
	}
	r.finish(ctx)
	return r.report
}

// start opens all that the run needs. The cluster comes last, so that a wrong sink or state fails before it is read.
func (r *run) start(ctx context.Context) error {
	if err := r.configure(); err != nil {
		return err
	}
	if err := r.openSink(ctx); err != nil {
		return err
	}
	if err := r.loadCheckpoint(ctx); err != nil {
		return err
	}
	if !r.options.SkipEmptySummary {
		if err := r.reporters.start(ctx); err != nil {
			return err
		}
	}
	if err := r.openBuilder(ctx); err != nil {
		return err
	}
	return r.openReader(ctx)
}

// configure makes the transformers and the clients of DataHub. It uses no network.
func (r *run) configure() error {
	var err error
	r.chain, err = transform.New(r.recipe.Transformers)
	if err != nil {
		return err
	}
	r.report.warn(r.chain.Warnings...)
	if r.recipe.Source.Profiling.Enabled && !isProfilingDue(&r.recipe.Source, r.report.Start) {
		r.report.Infos.Add("profiling is not due today, by profiling.operation_config", "")
	}

	r.catalog, err = openCatalog(catalogConfig{
		recipe:   r.recipe,
		sink:     r.recipe.Sink,
		env:      r.options.Source.AuthEnv(),
		patched:  r.chain.PatchedAspects,
		planning: r.plan != nil,
		filter:   r.options.Hooks.Filter,
	})
	if err != nil {
		return err
	}
	r.onClose(r.catalog.close)
	r.report.warn(r.catalog.warnings...)
	r.statistics = &statisticsKeeper{server: r.catalog.destination(), report: r.report}
	return nil
}

func (r *run) openSink(ctx context.Context) error {
	r.writer.limit = r.options.Preview
	r.writer.keepWhole = r.catalog.reconciles()
	if r.options.DryRun {
		return nil
	}

	var out sink.Sink
	var err error
	if open := r.options.Hooks.OpenSink; open != nil {
		out, err = open(ctx)
	} else {
		out, err = sink.Open(ctx, r.options.Source.AuthEnv(), r.recipe.Sink, r.options.Stdout)
	}
	if err != nil {
		return err
	}
	r.writer.sink = out
	r.options.Log.Debug("opened the sink", "type", r.recipe.Sink.Type, "reconciling", r.catalog.reconciles())
	return nil
}

func (r *run) loadCheckpoint(ctx context.Context) error {
	if !r.recipe.Source.StatefulIngestion.Enabled || r.options.Preview > 0 || r.options.isPartial() {
		return nil
	}
	var err error
	r.checkpoint, err = openCheckpoint(r.recipe, r.options, r.catalog.recipeAPI)
	if err != nil {
		return err
	}
	r.onClose(r.checkpoint.store.Close)
	r.report.warn(r.checkpoint.store.Warnings...)

	err = r.checkpoint.load(ctx)
	r.options.Log.Debug("loaded the state", "datasets", len(r.checkpoint.previous))
	return err
}

func (r *run) openBuilder(ctx context.Context) error {
	// A run's output follows from its recipe, so what was typed on this machine, which the history has, stays out.
	descriptions := NewDescriptions(&r.recipe.Source, history.Log{}, r.options.Source)
	r.builder = newBuilder(r.recipe, r.options, r.report, r.chain, descriptions)
	r.onClose(r.builder.close)
	return r.builder.load(ctx, r.catalog)
}

// openReader opens the plug-in and the cluster.
func (r *run) openReader(ctx context.Context) error {
	plugin, err := openPlugin(r.options.Source, r.recipe, r.options.Now)
	if err != nil {
		return err
	}
	if plugin != nil {
		r.onClose(plugin.close)
	}

	cluster, err := r.options.Open(ctx, r.recipe, r.options)
	if err != nil {
		return err
	}
	r.onClose(cluster.Close)
	r.report.warn(cluster.Warnings...)
	if cluster.RegistryIgnored {
		r.report.Infos.Add(
			"schema_registry_url does not answer as a Confluent registry, so only schema_registry_class is asked", "")
	}
	r.reader = newReader(cluster.Engine, &r.recipe.Source, r.report, plugin)
	return nil
}

// export writes the datasets, their contracts, the lineage, the tags and terms, and last the removals.
func (r *run) export(ctx context.Context) error {
	selected, err := r.selectItems(ctx)
	if err != nil {
		return err
	}
	if err := r.exportDatasets(ctx, selected.items); err != nil {
		return err
	}
	if err := r.exportChecks(ctx, selected); err != nil {
		return err
	}
	if err := r.exportLineage(ctx); err != nil {
		return err
	}
	if err := r.writer.write(ctx, append(r.keys.Proposals(), r.assets.Proposals()...)); err != nil {
		return err
	}
	return r.removeStale(ctx, selected)
}

// selectItems returns what the run is to export, with the details that it needs of each topic.
func (r *run) selectItems(ctx context.Context) (*selection, error) {
	topics, err := r.reader.listTopics(ctx)
	if err != nil {
		return nil, err
	}
	r.builder.descriptions.reportUnlisted(topics, r.report)

	selected := selectTopics(&r.recipe.Source, r.report, topics)
	if r.recipe.Source.IngestSchemasAsEntities {
		selected.addSubjects(r.reader.listSubjects(ctx))
	}
	selected.dropRepeatedURNs()
	r.options.Log.Debug("listed", "topics", len(topics), "datasets", len(selected.items))

	if r.options.isPartial() {
		selected.items = slices.DeleteFunc(selected.items, func(item Item) bool { return !r.options.Only(item) })
	}
	r.reader.describe(ctx, selected.items)
	return selected, ctx.Err()
}

// minAspects is how many proposals any dataset has at least.
const minAspects = 5

// exportDatasets reads several items at once, and writes their proposals in the order of the items.
func (r *run) exportDatasets(ctx context.Context, items []Item) error {
	if r.options.Preview > 0 {
		enough := (r.options.Preview + minAspects - 1) / minAspects
		items = items[:min(len(items), enough)]
	}
	progress := &progressCounter{total: len(items), notify: r.options.Progress}
	read := func(ctx context.Context, item Item) Entry {
		defer progress.addDone()
		return r.readEntry(ctx, item, progress)
	}

	var batch []Entry
	collect := func(entry Entry) error {
		batch = append(batch, entry)
		if len(batch) < r.catalog.batchSize() {
			return nil
		}
		full := batch
		batch = nil
		return r.deliver(ctx, full)
	}
	if err := mapInOrder(ctx, items, r.reader.workers(), read, collect); err != nil {
		return err
	}
	if len(batch) == 0 {
		return nil
	}
	return r.deliver(ctx, batch)
}

// readEntry reads an item and builds its proposals. It is called from several goroutines.
func (r *run) readEntry(ctx context.Context, item Item, progress *progressCounter) Entry {
	dataset, err := r.reader.read(ctx, item, progress.addRecords)
	if err != nil {
		return r.builder.failed(item.Name, err)
	}
	entry := r.builder.build(ctx, dataset)
	if !item.IsSubject {
		r.builder.descriptions.reportMissing(entry, r.report)
	}
	return entry
}

// deliver reconciles a batch of entries, and writes their proposals.
func (r *run) deliver(ctx context.Context, entries []Entry) error {
	proposals, err := r.catalog.reconcileDatasets(ctx, entries)
	if err != nil {
		return err
	}
	if !r.options.DryRun {
		if err := r.statistics.apply(ctx, proposals); err != nil {
			return err
		}
	}
	for i, entry := range entries {
		if r.plan != nil && !r.catalog.reconciles() {
			// With no server to compare with, the plan lists everything as added.
			all := reconcile.Dataset(nil, entry.Proposals, reconcile.Options{})
			entry.Changes = append(all.Changes, entry.Changes...)
		}
		r.countDataset(entry)
		if r.options.Hooks.OnEntry != nil {
			r.options.Hooks.OnEntry(entry)
		}
		maps.Copy(r.keys, entry.keys)
		r.assets.Add(entry.URN, entry.products)
		if err := r.writer.write(ctx, proposals[i]); err != nil {
			return err
		}
	}
	return nil
}

// countDataset adds a dataset to the report and to the plan.
func (r *run) countDataset(entry Entry) {
	if entry.Err == nil {
		r.report.Datasets[entry.Action]++
	}
	r.addToPlan(entry)
}

func (r *run) addToPlan(entry Entry) {
	if r.plan == nil {
		return
	}
	// A plan covers the whole cluster, and would otherwise hold every profile in memory.
	entry.Dataset = nil
	entry.Proposals = nil
	entry.keys = nil
	r.plan.Entries = append(r.plan.Entries, entry)
}

// exportLineage writes the shard's jobs, after their flows. A job that is no longer found is left as it is.
func (r *run) exportLineage(ctx context.Context) error {
	if !r.recipe.Source.Lineage.Enabled() || r.options.isPartial() {
		return nil
	}
	graph, err := readLineage(ctx, r.options.Source, r.reader, &r.recipe.Source)
	if err != nil {
		return err
	}
	if err := graph.MapColumns(ctx, r.reader.engine, r.recipe.Source.TopicPatterns.Match); err != nil {
		return err
	}
	selected := selectJobs(graph, r.reader, nil)
	flows, jobs, err := buildLineage(ctx, graph, selected, r.reader, r.builder.renderer)
	if err != nil {
		return err
	}
	r.options.Log.Debug("read the lineage", "flows", len(flows), "jobs", len(jobs))
	if err := r.deliverLineage(ctx, flows, reconcile.FlowAspects); err != nil {
		return err
	}
	if err := r.deliverLineage(ctx, jobs, reconcile.JobAspects); err != nil {
		return err
	}
	return r.retireFormerJobs(ctx, graph, selected)
}

// deliverLineage reconciles flows or jobs with the stored aspects of these names, and writes their proposals.
func (r *run) deliverLineage(ctx context.Context, entries []Entry, aspects []string) error {
	for batch := range slices.Chunk(entries, reconcileBatchSize) {
		proposals, err := r.catalog.reconcileLineage(ctx, batch, aspects)
		if err != nil {
			return err
		}
		for i, entry := range batch {
			r.addToPlan(entry)
			if err := r.writer.write(ctx, proposals[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// removeStale soft-deletes the datasets of the last run that no shard selects any more.
// A dataset that was selected and could not be read stays.
func (r *run) removeStale(ctx context.Context, selected *selection) error {
	if r.checkpoint == nil {
		return nil
	}
	delivered := r.writer.flush(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}

	failed := r.report.Failed() || selected.truncated || !delivered
	stale, err := r.checkpoint.advance(selected.allURNs(), failed)
	r.report.Failures.AddError(err, "")

	removals, err := r.catalog.removals(ctx, stale)
	if err != nil {
		r.checkpoint = nil // It no longer lists the stale datasets, so saving it would leave them for good.
		return err
	}
	r.report.Removed = stale
	for _, urn := range stale {
		r.countDataset(Entry{Topic: aspect.DatasetName(urn), URN: urn, Action: model.Remove})
	}
	return r.writer.write(ctx, removals)
}

// finish closes the sink and saves the state and the history, even if the run failed.
func (r *run) finish(ctx context.Context) {
	if r.options.Hooks.BeforeClose != nil {
		r.options.Hooks.BeforeClose(r.report)
	}

	// The local store may be locked by another process, and the sink need not wait for that.
	var background task.Group
	if r.reader != nil {
		background.Go(func() error {
			var err error
			r.report.Changes, err = r.reader.saveHistory(ctx)
			return err
		})
	}
	r.closeSink(ctx)
	r.report.HistoryErr = background.Wait()

	if r.options.SkipEmptySummary && ctx.Err() == nil && r.report.hasNews() {
		r.report.Failures.AddError(r.reporters.start(ctx), "")
	}
}

// closeSink closes the sink. It saves the checkpoint only if the sink has every dataset that the checkpoint lists.
func (r *run) closeSink(ctx context.Context) {
	if r.writer.sink == nil {
		return
	}
	delivered := r.writer.close(ctx)
	r.options.Log.Debug("closed the sink", "written", r.report.Sink.Written, "failed", len(r.report.Sink.Failures))
	if !delivered || r.checkpoint == nil {
		return
	}
	saved, err := r.checkpoint.save(ctx, r.report.RunID)
	r.report.CheckpointSaved = saved
	r.report.Failures.AddError(err, "")
}

func (r *run) onClose(closer func()) { r.closers = append(r.closers, closer) }

func (r *run) close() {
	for _, closer := range slices.Backward(r.closers) {
		closer()
	}
}

// progressCounter adds up the progress of a run's workers. It is safe for concurrent use.
type progressCounter struct {
	total int
	// notify may be nil.
	notify func(Progress)

	done    atomic.Int64
	records atomic.Int64
}

func (c *progressCounter) addDone() {
	c.done.Add(1)
	c.addRecords(0)
}

func (c *progressCounter) addRecords(count int64) {
	records := c.records.Add(count)
	if c.notify != nil {
		c.notify(Progress{Topics: c.total, Done: int(c.done.Load()), Records: records})
	}
}
