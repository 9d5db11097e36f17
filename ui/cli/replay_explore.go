package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/pflag"

	"topiclens/export/ingest"
	"topiclens/export/replay"
	"topiclens/model/diag"
	"topiclens/model/recipe"
	"topiclens/profile/history"
	"topiclens/ui/config"
	"topiclens/ui/explorer"
	"topiclens/ui/session"
)

// exploreRecordingFlags make the explorer record what it reads, or replay a recording.
type exploreRecordingFlags struct {
	record   string
	replay   string
	password string
}

func (f *exploreRecordingFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.record, "record", "", "keep all that the explorer reads in this encrypted `FILE`")
	flags.StringVar(&f.replay, "replay", "", "explore this `ARCHIVE`, with no network")
	flags.StringVar(&f.password, "password", "", passwordHelp)
}

// openRecording opens a session that is recorded or replayed, and sets the explorer's options to show only that.
// Call finish once the explorer has closed and its screen is gone.
func (a *app) openRecording(
	ctx context.Context, flags *exploreRecordingFlags, given config.Cluster, options *explorer.Options,
) (finish func() error, err error) {
	switch {
	case flags.record != "" && flags.replay != "":
		return nil, usagef("--record does not go with --replay")
	case flags.replay != "":
		finish = func() error { return nil }
		options.Start, err = a.openReplayedSession(ctx, flags, given)
	case flags.record != "":
		options.Start, finish, err = a.openRecordedSession(ctx, flags, given)
	default:
		return nil, usagef("--password is only used with --record or --replay")
	}
	if err != nil {
		return nil, err
	}
	options.Directory = oneCluster{}
	options.Now = options.Start.Engine.Now
	return finish, nil
}

// openReplayedSession opens a session on a recording. It has the recording's clock and seed, and no local store.
func (a *app) openReplayedSession(
	ctx context.Context, flags *exploreRecordingFlags, given config.Cluster,
) (*session.Session, error) {
	recorded, err := a.openReplay(ctx, flags.replay, flags.password)
	if err != nil {
		return nil, err
	}
	var to recipe.Sink
	if given.Sink != "" {
		to = ingest.SinkFor(given.Sink, a.Env)
	}
	if to.REST != nil {
		return nil, usagef("a replay reaches no server, so its --sink is a file")
	}

	from, r := recorded.Browse(to)
	directory := a.directory()
	directory.Options.Source = from
	directory.Options.Now = recorded.Now
	directory.Options.Seed = recorded.Seed
	directory.Options.Store = history.Store{}
	target := &session.Target{Label: "replay of " + filepath.Base(flags.replay), Recipe: r}
	return directory.Explore(ctx, target, given)
}

// openRecordedSession opens a session whose reads are recorded. finish writes the archive, and says where it is.
func (a *app) openRecordedSession(
	ctx context.Context, flags *exploreRecordingFlags, given config.Cluster,
) (opened *session.Session, finish func() error, err error) {
	directory := a.directory()
	request := session.Request{Name: a.target.name(), Flags: given, DemoTraffic: true}
	if !a.target.namesCluster() {
		request.Name = directory.LastCluster()
		if request.Name == "" {
			return nil, nil, errNoCluster
		}
	}
	record := recordFlags{path: flags.record, password: flags.password}
	to, err := a.recordingDestination(record, "--password", recipe.Recording{})
	if err != nil {
		return nil, nil, err
	}
	target, err := directory.Load(ctx, request)
	if err != nil {
		return nil, nil, err
	}
	capture, err := replay.RecordExploration(target.Recipe, to, a.Process.Now, a.Seed, version())
	if err != nil {
		target.Close()
		return nil, nil, err
	}
	closeCapture := func(failure error) error {
		recorded, err := capture.Close(ctx, failure)
		return a.sayRecording(recordingResult{Recorded: recorded, err: err})
	}

	directory.Options.Source.Recording = capture.Session()
	opened, err = directory.Explore(ctx, target, given)
	if err != nil {
		_ = closeCapture(err) // It says its own failure.
		return nil, nil, err
	}
	return opened, func() error { return closeCapture(nil) }, nil
}

// oneCluster is the explorer's directory during a recording. It has no way to another cluster.
type oneCluster struct{}

var errOneCluster error = diag.New(diag.Other, "a recording is of one cluster").
	WithHint("quit, and start topiclens on the other")

func (oneCluster) List() ([]config.Cluster, error) { return nil, nil }

func (oneCluster) Check(context.Context, config.Cluster) (config.Status, error) {
	return config.Status{}, errOneCluster
}

func (oneCluster) Save(context.Context, config.Cluster) error { return errOneCluster }

func (oneCluster) Open(context.Context, string) (*session.Session, error) {
	return nil, errOneCluster
}
