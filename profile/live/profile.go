package live

import (
	"context"
	"reflect"
	"sync"
	"time"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/model/task"
	"topiclens/profile"
	"topiclens/profile/scan"
)

// StandardSize is how many records a profile reads unless the user asks for another number.
const StandardSize = 10_000

// Profile is a snapshot of a profile that is first sampled and then kept current.
type Profile struct {
	// Dataset is masked. It is nil until the topic has been described.
	Dataset *model.Dataset
	// Sampling is set until the selection has been read. After that, the topic is followed.
	Sampling bool
	// Rate is how many records arrive in a second.
	Rate float64
	// CatchingUp is set while records have arrived faster than they are read. Rate is then out of date.
	CatchingUp bool
	// Replaced is set if the topic was deleted and made again meanwhile. The profile is of the new one alone.
	Replaced bool
	Health

	revealed  *model.Dataset
	selection model.Selection
}

// Revealed returns the dataset with its personal values. It is for when the user has asked for those.
func (p *Profile) Revealed() *model.Dataset { return p.revealed }

// ForExport returns the dataset to export as the topic's profile, with its personal values unless withhold is set.
// It returns nil if the sample is not complete, or if it is of a filter or of some partitions only.
func (p *Profile) ForExport(withhold bool) *model.Dataset {
	isOfSubset := p.selection.Where != "" || p.selection.LastOfKey || len(p.selection.Partitions) > 0
	if !p.isComplete() || isOfSubset {
		return nil
	}
	if withhold {
		return p.Dataset
	}
	return p.revealed
}

func (p *Profile) isComplete() bool { return p.Dataset != nil && !p.Sampling && p.Err == nil }

// Resampling returns what to show while a profile is made anew: the same dataset, marked as being sampled.
func (p *Profile) Resampling() *Profile {
	return &Profile{Dataset: p.Dataset, Sampling: true, revealed: p.revealed}
}

// StartProfile profiles the selected records of a topic and then follows the topic,
// until the context ends. The context must be one of the monitor's scope.
//
// If the selection is nothing but [StandardSize], the first complete profile is added
// to the history. Profiles of other selections would not compare with each other.
func (m *Monitor) StartProfile(ctx context.Context, topic string, selection model.Selection) *Latest[Profile] {
	w := &profileWorker{
		engine:    m.engine,
		topic:     topic,
		selection: selection,
		changed:   newSignal(),
		onPoll:    m.observePoll,
		state:     Profile{Sampling: true, selection: selection},
	}
	wantsSaving := reflect.DeepEqual(selection, model.Selection{Size: StandardSize})
	takeSnapshot := func() *Profile {
		snapshot := w.snapshot(ctx)
		// A read that was cancelled ends early, and can look complete.
		if wantsSaving && snapshot.isComplete() && ctx.Err() == nil {
			m.saveProfile(snapshot.Dataset)
			wantsSaving = false
		}
		return snapshot
	}

	latest := newLatest[Profile]()
	m.scope.Go(func() { latest.publishOn(ctx, w.changed, takeSnapshot) })
	m.scope.Go(func() { retryLoop(ctx, w.attempt, w.reportFailure) })
	return latest
}

type profileWorker struct {
	engine    *profile.Engine
	topic     string
	selection model.Selection
	changed   signal
	onPoll    func(scan.Poll)

	mu       sync.Mutex
	state    Profile
	profiler *profile.Profiler
	// opened is the topic as the latest attempt found it.
	opened model.Topic
	// isStale is set when the profiler has records that the state's dataset lacks.
	isStale bool
	polls   pollTimer
}

func (w *profileWorker) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
	w.changed.raise()
}

func (w *profileWorker) reportFailure(err error, retryIn time.Duration) {
	w.update(func() {
		if retryIn == 0 {
			w.state.Sampling = false
		}
		w.state.observe(err, w.engine.Now(), retryIn)
	})
}

// snapshot returns the state, with a new dataset if records have come. It holds no lock while it builds that.
func (w *profileWorker) snapshot(ctx context.Context) *Profile {
	w.mu.Lock()
	state := w.state
	state.CatchingUp = w.polls.isBehind
	profiler := w.profiler
	isStale := w.isStale
	w.isStale = false
	w.mu.Unlock()
	if !isStale {
		return &state
	}

	err := task.Recover(func() error {
		state.revealed = profiler.Dataset(ctx)
		state.Dataset = state.revealed.Masked()
		return nil
	})
	state.Err = diag.First(err, state.Err)

	w.mu.Lock()
	defer w.mu.Unlock()
	w.state.Dataset = state.Dataset
	w.state.revealed = state.revealed
	return &state
}

func (w *profileWorker) attempt(ctx context.Context) error {
	// The snapshot masks the dataset, and keeps the original so that revealing needs no second read.
	reader, err := w.engine.OpenByName(ctx, w.topic, profile.ReadOptions{Reveal: true})
	if err != nil {
		return err
	}
	profiler := reader.LiveProfiler(func(int64) { w.noteRecords() })
	defer profiler.Close()
	w.update(func() {
		w.state.Replaced = w.state.Replaced || reader.Topic().Replaces(&w.opened)
		w.opened = *reader.Topic()
		w.profiler = profiler
		w.isStale = true
		w.state.Sampling = true
		w.state.Health = Health{}
		w.polls = pollTimer{}
	})

	coverage := profiler.Read(ctx, w.selection)
	w.update(func() {
		w.isStale = true
		w.state.Sampling = false
	})
	if err := diag.First(coverage.Err, coverage.Outage); err != nil {
		return err
	}
	if !w.selection.Until.IsZero() {
		return nil
	}
	return w.follow(ctx, reader, profiler, diag.IsRetriable(coverage.FirstFailure()))
}

// noteRecords is called whenever the profiler has taken some records.
func (w *profileWorker) noteRecords() {
	w.update(func() {
		w.isStale = true
		if !w.state.Sampling {
			w.polls.noteRecords(w.engine.Now())
		}
	})
}

// follow adds new records to the profile. It starts over once something that the sample
// lacked can be read: a schema, or a partition if missedPartition is set.
func (w *profileWorker) follow(
	ctx context.Context, reader *profile.TopicReader, profiler *profile.Profiler, missedPartition bool,
) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	registry := registryWatcher{engine: w.engine, reader: reader}
	var arrivals model.Meter
	lastPartitions := len(reader.Topic().Partitions)
	lastCount := profiler.Arrivals()
	arrivals.Observe(w.engine.Now(), lastCount, 1)

	err := profiler.Follow(ctx, w.selection, func(poll scan.Poll) {
		if missedPartition && poll.Err == nil {
			stop(errStartOver)
			return
		}
		w.onPoll(poll)
		now := w.engine.Now()
		count := profiler.Arrivals()
		arrivals.Observe(now, count, 1)
		w.update(func() {
			w.isStale = w.isStale || count > lastCount || len(poll.Topic.Partitions) > lastPartitions
			w.state.Rate, _ = arrivals.Rate()
			w.polls.endPoll(now)
			w.state.observe(poll.Err, now, poll.Retry)
		})
		lastCount = count
		lastPartitions = len(poll.Topic.Partitions)

		if registry.hasRecovered(ctx) {
			stop(errStartOver)
		}
	})
	if isReplaced(err) {
		w.engine.Refresh()
		w.update(func() { w.state.Replaced = true })
		return errStartOver
	}
	return diag.First(err, context.Cause(ctx))
}
