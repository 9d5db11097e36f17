package ingest

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"time"

	"topiclens/export/aspect"
	"topiclens/export/reconcile"
	"topiclens/export/sink"
	"topiclens/export/state"
	"topiclens/kafka/transport"
	"topiclens/model/recipe"
	"topiclens/profile"
	"topiclens/profile/history"
	"topiclens/profile/source"
)

// Options are what a run takes besides its recipe. Now is required, and so is Open except for an [Exporter].
type Options struct {
	// Open opens the recipe's cluster. The run calls it once the sink and the state are known to work.
	Open OpenFunc
	// Source says where reads go.
	Source source.Source
	// Now is the clock.
	Now func() time.Time
	// Seed decides every random choice.
	Seed uint64
	// Version is that of topiclens, for reports.
	Version string
	// Stdout is where the console sink writes.
	Stdout io.Writer
	// Log gets each step, at the debug level.
	Log *slog.Logger
	// Progress is called from several goroutines.
	Progress func(Progress)
	// History, if it has a path, gets what the run observes, unless the run is dry.
	History history.Store

	// Start is the time of the run, which its proposals carry. The default is Now.
	Start time.Time
	// Shard is the run's share of the topics. [ForShard] also gives the shard its own files.
	Shard state.Shard
	// DryRun writes no proposal, summary or state.
	DryRun bool
	// Preview stops the run after that many proposals, and leaves the state alone.
	Preview int
	// Only, if set, is asked about each topic and subject that the recipe selects, and the run reads just
	// those that it accepts. Such a run sends no lineage and no report, and leaves the state alone.
	Only func(Item) bool
	// ReportTo adds a reporter to the recipe's: [ReportToDataHub], or the name of a file, which a dry run writes too.
	ReportTo string
	// SkipEmptySummary holds DataHub's summary back until the run
	// has ended, and sends none if the run neither wrote nor failed.
	SkipEmptySummary bool

	Hooks Hooks
}

// Hooks let a caller take part in the delivery of a run. All are optional, and the run calls one at a time.
type Hooks struct {
	// OpenSink opens the sink that gets the proposals, in place of the recipe's.
	// The recipe's sink still decides which server they are reconciled with.
	OpenSink func(context.Context) (sink.Sink, error)
	// Filter returns those of an entity's reconciled proposals that are to be sent.
	// stored has the entity's aspects on the server. A run that reads no server does not call it.
	Filter func(stored map[string]json.RawMessage, result reconcile.Result) []aspect.Proposal
	// OnEntry gets each topic and subject before its proposals are written, even one that could not be read.
	OnEntry func(Entry)
	// BeforeClose is called before the sink is closed. A failure
	// that it adds to the report keeps the run from replacing a file.
	BeforeClose func(*Report)
	// SkipCheckpoint reports whether to leave the state as it is. It gets
	// the datasets of the stored checkpoint, and those of the one to save.
	SkipCheckpoint func(previous, next []string) bool
}

// OpenFunc opens the cluster of a recipe, for a run with these options.
type OpenFunc func(context.Context, *recipe.Recipe, Options) (*Cluster, error)

// Cluster is an open cluster, as a run needs it.
type Cluster struct {
	Engine *profile.Engine
	// Warnings name the connection's settings that have no effect.
	Warnings []string
	// RegistryIgnored is set if the engine has no registry, because the recipe's
	// did not respond and the recipe has a schema_registry_class to ask instead.
	RegistryIgnored bool
	// Close is called when the run ends.
	Close func()
}

// Progress is how far a run has come.
type Progress struct {
	// Topics is how many topics and subjects the run is to read.
	Topics int
	// Done is how many of them it has read.
	Done int
	// Records is how many records it has read.
	Records int64
}

// withDefaults returns the options with a start time, a log and one throttle for all requests to DataHub.
func (o Options) withDefaults() Options {
	if o.Start.IsZero() {
		o.Start = o.Now()
	}
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	if o.Source.ServerThrottle == nil {
		o.Source.ServerThrottle = new(transport.Throttle)
	}
	return o
}

// isPartial reports whether the run may leave out topics that the recipe selects.
func (o Options) isPartial() bool { return o.Only != nil }
