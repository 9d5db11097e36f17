// Package session opens a cluster. It is the one place that does, for commands, the explorer, ingestion and tests.
//
// A [Loader] turns a saved cluster, a recipe and the flags into a [Target]. [Open] connects to a target
// and returns a [Session], which holds the engine and owns all background work on it.
//
// Only a cluster that cannot be reached fails Open. A problem that leaves
// the session usable, such as a locked local store, goes to its log.
package session

import (
	"context"
	"sync"
	"time"

	"topiclens/export/ingest"
	"topiclens/kafka"
	"topiclens/model/diag"
	"topiclens/model/task"
	"topiclens/profile"
	"topiclens/profile/finding"
	"topiclens/profile/history"
	"topiclens/profile/lineage"
	"topiclens/profile/live"
	"topiclens/profile/source"
	"topiclens/schema"
)

// Options are what a session takes besides its target. Only Now is required.
type Options struct {
	// Source says whether reads are live, recorded or replayed.
	Source source.Source
	// Now is the clock, and Seed decides every random choice.
	Now  func() time.Time
	Seed uint64
	// Version is that of topiclens, for exports.
	Version string

	// Store is the local store, which holds the user's decisions on findings. The zero Store keeps nothing.
	Store history.Store
	// KeepHistory lets the session read and write the cluster's history in the store.
	KeepHistory bool
	// Unattended is for a run, whose result must follow from its recipe alone. Records are then read
	// to find a schema only if the recipe says so, and the user's decisions on findings do not apply.
	Unattended bool
	// Log, if set, is used as the session's log.
	Log *diag.Log
}

// Session is an open cluster.
type Session struct {
	*Target
	Source source.Source
	// Connection describes the connection, with the warnings about its settings.
	Connection source.Info
	Engine     *profile.Engine
	// Exporter sends the topics that a person picks.
	Exporter *ingest.Exporter
	// Decisions are the user's decisions on findings. The engine applies a change at once.
	Decisions *finding.Decisions
	// Log collects what goes wrong while the session opens, and later in the background.
	Log *diag.Log
	// Throttles tells the explorer when a broker asks for a pause. It is nil in other sessions.
	Throttles <-chan kafka.Throttle
	// Scope owns the session's background work.
	Scope *task.Scope

	store      history.Store
	connection *source.Connection
	columns    chosenColumns
	// storing keeps the writes of decisions and of columns in order.
	storing sync.Mutex
	// monitor is nil until it is started.
	monitor *live.Monitor
	// demoDir holds the demo's history, and is empty for any other cluster.
	demoDir string
}

// Open connects to a target. The session takes the target over: it closes the target
// when it is closed itself, or at once if it fails to open. ctx bounds only the opening.
func Open(ctx context.Context, target *Target, options Options) (*Session, error) {
	connection, err := options.Source.Dial(ctx, target.Recipe.Source.Connection)
	if err != nil {
		target.Close()
		return nil, err
	}
	s := &Session{
		Target:     target,
		Source:     options.Source,
		Connection: connection.Info,
		Decisions:  new(finding.Decisions),
		Log:        options.Log,
		store:      options.Store,
		connection: connection,
	}
	if s.Log == nil {
		s.Log = new(diag.Log)
	}
	s.Scope = task.NewScope(context.WithoutCancel(ctx), s.Log)

	engineOptions := profile.OptionsFor(&target.Recipe.Source)
	engineOptions.Rules = target.Rules
	engineOptions.Now = options.Now
	engineOptions.Seed = options.Seed
	engineOptions.Workers = connection.Workers
	if !options.Unattended {
		engineOptions = engineOptions.Exploring()
		engineOptions.Personal.Decisions = s.Decisions
		s.loadDecisions(ctx)
	}
	if options.KeepHistory {
		engineOptions.History = s.openHistory()
	}
	schemas := connection.Schemas
	if options.Unattended && isRegistryForPluginOnly(ctx, target.Recipe, schemas) {
		schemas = schema.NewCache(nil, options.Now)
	}
	s.Engine = profile.New(connection.Cluster, schemas, engineOptions)
	if s.demoDir != "" {
		s.Log.AddError(writeDemoHistory(ctx, s.Engine), "")
	}

	s.Exporter = ingest.NewExporter(target.Recipe, s.Engine, ingest.Options{
		Source:  options.Source,
		Now:     options.Now,
		Seed:    options.Seed,
		Version: options.Version,
	})
	return s, nil
}

// StartMonitor starts to keep a snapshot of the cluster current. Call it at most once.
func (s *Session) StartMonitor() *live.Monitor {
	s.monitor = live.StartMonitor(s.Scope, s.Engine, s.Log)
	return s.monitor
}

// Lineage reads the graph that a person is shown. Unlike a run's,
// it includes the consumer groups unless the recipe turns them off.
func (s *Session) Lineage(ctx context.Context) (*lineage.Graph, error) {
	settings := s.Recipe.Source
	if settings.Lineage.ConsumerGroups == nil {
		settings.Lineage.ConsumerGroups = new(true)
	}
	graph, err := lineage.Read(ctx, s.Source.AuthEnv(), s.Engine.Cluster(), &settings, s.Source.ReadFile)
	if err != nil {
		return nil, err
	}
	return graph, graph.MapColumns(ctx, s.Engine, func(string) bool { return true })
}

// Close cancels the session's work and waits for it. It then writes
// the last observations to the history, and closes the connections.
func (s *Session) Close() {
	s.Scope.Close()
	if s.monitor != nil {
		s.monitor.Flush(s.Scope.Context())
	}
	s.connection.Close()
	s.removeDemoHistory()
	s.Target.Close()
}
