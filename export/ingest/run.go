// Package ingest owns a run: it takes a recipe through the engine to a sink. The
// explorer's export goes through the same code.
//
// One topic's failure costs no other topic. The report says what is missing, and
// a run that failed never replaces the output of one that did not.
package ingest

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"topiclens/export/aspect"
	"topiclens/export/reconcile"
	"topiclens/export/sink"
	"topiclens/export/state"
	"topiclens/kafka/recording"
	"topiclens/model/recipe"
	"topiclens/profile"
	"topiclens/profile/history"
	"topiclens/schema"
)

// Options are what a run takes besides its recipe. Only Now is required.
type Options struct {
	// Now is the clock, and Seed decides every random choice.
	Now  func() time.Time
	Seed uint64
	// Version is that of topiclens, for reports.
	Version string
	// Stdout is where the console sink writes.
	Stdout io.Writer
	// Log hears of each step, at the debug level.
	Log *slog.Logger
	// Progress is called from several goroutines.
	Progress func(Progress)
	// History, if it has a path, gets what the run observes, unless the run is dry.
	History history.Store

	// DryRun writes no proposal, summary or state.
	DryRun bool
	// Preview stops the run after that many proposals, and leaves the state alone.
	Preview int
	// ReportTo adds a reporter to the recipe's: [ReportToDataHub], or the name of a file, which a dry run writes too.
	ReportTo string

	// tape is set in a run that is recorded or replayed, and start is then the recording's. output stands in for the recipe's sink.
	tape   recording.Tape
	start  time.Time
	output recipe.Sink
	// shard is set by [AsShard], and in a replay.
	shard state.Shard
	// turn is set in a run of a [Watcher].
	turn *turn
}

// Progress is how far a run has come.
type Progress struct {
	Topics, Done int
	Records      int64
}

// Run ingests what the recipe describes. The report says whether it failed.
func Run(ctx context.Context, r *recipe.Recipe, options Options) *Report {
	return execute(ctx, r, options, nil)
}

// PlanRun works out what [Run] would do, and writes nothing. Its entries hold neither datasets nor proposals.
func PlanRun(ctx context.Context, r *recipe.Recipe, options Options) (*Plan, *Report) {
	options.DryRun, options.ReportTo = true, ""
	plan := &Plan{Sink: r.Sink}
	report := execute(ctx, r, options, plan)
	plan.Notices = append(report.Failures.List(), report.Warnings.List()...)
	return plan, report
}

// run is the state of one run.
type run struct {
	*pipeline
	options Options
	// out is nil in a dry run, store without stateful ingestion, and plan unless one is being made.
	out   sink.Sink
	store *state.Store
	plan  *Plan

	keys aspect.Keys
	sent int
	// previous are the datasets of the last checkpoint, and next those of the one to save, if decided.
	previous, next []string
	decided        bool
}

var (
	errInterrupted = errors.New("interrupted; run again")
	errPreviewed   = errors.New("the preview is complete")
)

func execute(ctx context.Context, r *recipe.Recipe, options Options, plan *Plan) *Report {
	report := newReport(r, options)
	reporters := newReporters(r, report, options)
	defer reporters.finish(ctx)
	p, err := newPipeline(r, report, options)
	if err != nil {
		report.Failures.AddError(err, "")
		return report
	}
	defer p.close()

	u := &run{pipeline: p, options: options, plan: plan, keys: aspect.Keys{}}
	if err = u.openTargets(ctx); err == nil && u.turn == nil {
		err = reporters.start(ctx)
	}
	if err == nil {
		err = u.openSource(ctx)
	}
	if err == nil {
		err = u.export(ctx)
	}
	if ctx.Err() != nil {
		err = errInterrupted
	}
	if !errors.Is(err, errPreviewed) {
		report.Failures.AddError(err, "")
	}
	u.noteLacks()
	var remembering sync.WaitGroup
	remembering.Go(func() { u.record(ctx) })
	u.finish(ctx)
	remembering.Wait()
	u.turn.end(ctx, reporters, err)
	return report
}

// openTargets comes first, so that a wrong sink or state fails before the cluster is read.
func (u *run) openTargets(ctx context.Context) (err error) {
	if err := u.connect(u.recipe.Sink, u.plan != nil); err != nil {
		return err
	}
	if !u.options.DryRun {
		if u.out, err = u.openSink(ctx); err != nil {
			return err
		}
		u.log.Debug("opened the sink", "type", u.output().Type, "reconciling", u.live != nil)
	}
	if u.turn.isUpdate() {
		return nil
	}
	return u.loadState(ctx)
}

func (u *run) openSink(ctx context.Context) (sink.Sink, error) {
	if u.turn != nil {
		return u.turn.openSink(ctx, u)
	}
	return sink.Open(ctx, u.output(), u.options.Stdout)
}

func (u *run) openSource(ctx context.Context) error {
	if err := u.prepare(ctx); err != nil {
		return err
	}
	if u.turn != nil {
		return u.turn.openSource(ctx, u)
	}
	connection, err := u.dial(ctx)
	if err == nil {
		u.closers = append(u.closers, connection.Close)
	}
	return err
}

// dial connects, and gives the run an engine.
func (u *run) dial(ctx context.Context) (*profile.Connection, error) {
	connection, err := profile.Dial(ctx, u.recipe.Source.Connection)
	if err != nil {
		return nil, err
	}
	u.report.warn(connection.Warnings...)
	u.log.Debug("connected", "bootstrap", u.recipe.Source.Connection.Bootstrap, "security", connection.Security)
	// The address may be meant for the plug-in alone.
	if u.plugin != nil && connection.Catalog.HasRegistry() && connection.Catalog.Ping(ctx) != nil {
		connection.Catalog = schema.NewCatalog(nil, u.options.Now)
		u.report.Infos.Add("schema_registry_url does not answer as a Confluent registry, so only schema_registry_class is asked", "")
	}
	options := profile.OptionsFor(&u.recipe.Source)
	options.Now, options.Seed = u.options.Now, u.options.Seed
	if !u.options.DryRun {
		options.History = u.options.History.Of(connection.Client.ID())
	}
	u.engine = connection.Engine(options)
	return connection, nil
}

func (u *run) export(ctx context.Context) error {
	chosen, err := u.choose(ctx)
	if err != nil {
		return err
	}
	items := chosen.items
	if u.turn != nil {
		items = u.turn.narrow(ctx, u.pipeline, items)
	}
	if u.options.Preview > 0 {
		const leastAspects = 5 // of any dataset
		items = items[:min(len(items), (u.options.Preview+leastAspects-1)/leastAspects)]
	}
	var done, records atomic.Int64
	u.progress = func(read int64) {
		if u.options.Progress != nil {
			u.options.Progress(Progress{Topics: len(items), Done: int(done.Load()), Records: records.Add(read)})
		}
	}
	var batch []Entry
	err = inOrder(ctx, items, u.workers(), func(ctx context.Context, it item) Entry {
		defer func() { done.Add(1); u.progress(0) }()
		if it.isSubject {
			return u.entry(ctx, it, u.readSubject(ctx, it.Name))
		}
		return u.readTopic(ctx, it)
	}, func(e Entry) (err error) {
		if batch = append(batch, e); len(batch) == reconcileBatch || u.live == nil && len(u.chain.Merged) == 0 {
			batch, err = nil, u.deliver(ctx, batch)
		}
		return err
	})
	if err == nil && len(batch) > 0 {
		err = u.deliver(ctx, batch)
	}
	if err == nil && !u.turn.isUpdate() {
		err = u.exportLineage(ctx)
	}
	if err == nil {
		err = u.write(ctx, u.keys.Proposals())
	}
	if err != nil {
		return err
	}
	return u.removeStale(ctx, chosen)
}

func (u *run) deliver(ctx context.Context, entries []Entry) error {
	sending, err := u.reconcile(ctx, entries)
	for i := 0; i < len(entries) && err == nil; i++ {
		e := entries[i]
		if u.plan != nil && u.live == nil {
			e.Changes = reconcile.Dataset(nil, e.Proposals, reconcile.Options{}).Changes
		}
		u.note(e)
		u.turn.learn(e)
		maps.Copy(u.keys, e.keys)
		err = u.write(ctx, sending[i])
	}
	return err
}

func (u *run) note(e Entry) {
	if e.Err == nil {
		u.report.Datasets[e.Action]++
	}
	if u.plan != nil {
		e.Dataset, e.Proposals, e.keys = nil, nil, nil
		u.plan.Entries = append(u.plan.Entries, e)
	}
}

// write gives errPreviewed once a preview has had its proposals.
func (u *run) write(ctx context.Context, proposals []aspect.Proposal) error {
	// A reconciled dataset goes whole: one of its aspects says what is ours in the others.
	if u.options.Preview > 0 && u.live == nil {
		proposals = proposals[:min(len(proposals), u.options.Preview-u.sent)]
	}
	u.report.count(proposals)
	if u.out != nil {
		if err := u.out.Write(ctx, u.stamp(proposals)); err != nil {
			return err
		}
	}
	if u.sent += len(proposals); u.options.Preview > 0 && u.sent >= u.options.Preview {
		return errPreviewed
	}
	return nil
}

// finish closes the sink, and saves the state only if the sink has all that the state speaks of.
func (u *run) finish(ctx context.Context) {
	if u.out == nil {
		return
	}
	complete := !u.report.Failed()
	outcome := u.out.Close(ctx, complete)
	u.report.noteDelivery(outcome)
	u.log.Debug("closed the sink", "written", outcome.Written, "failed", len(outcome.Failures))
	if len(outcome.Failures) > 0 && u.recipe.FailureLog.Enabled {
		u.logFailures(ctx, outcome.Failures)
	}
	delivered := outcome.Err == nil && len(outcome.Failures) == 0 && (complete || u.recipe.Sink.File == nil)
	if u.decided && delivered && !u.keepsState() && !recording.Replaying(ctx) {
		u.report.Failures.AddError(u.store.Save(ctx, u.next, u.report.RunID, u.options.Now()), "")
	}
}

const defaultFailureLog = "failed_events.json"

// logFailures keeps the undelivered proposals in a file, from which they can be sent again.
func (u *run) logFailures(ctx context.Context, failures []sink.Failure) {
	config := recipe.FileSink{Filename: defaultFailureLog}
	if u.recipe.FailureLog.File != nil {
		config = *u.recipe.FailureLog.File
	}
	file, err := sink.NewFile(config)
	if err == nil {
		for _, failure := range failures {
			_ = file.Write(ctx, []aspect.Proposal{failure.Proposal}) // the outcome has it
		}
		err = file.Close(ctx, true).Err
	}
	if u.report.Failures.AddError(err, "failure_log"); err == nil {
		u.report.Infos.Add("the undelivered proposals are in "+config.Filename, "")
	}
}
