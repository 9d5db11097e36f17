package profile

import (
	"context"
	"errors"
	"slices"
	"sync"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/profile/scan"
	"topiclens/profile/stats"
	"topiclens/schema/resolve"
)

// Profiler builds a profile of one topic from one or more reads.
// One goroutine reads, and any other may ask for the dataset meanwhile.
type Profiler struct {
	// arrivals are the records that came while the topic was followed.
	arrivals *arrivals

	reader  *TopicReader
	options stats.Options
	scan    *scan.Scan[*stats.Collector]
	// peekBytes, if set, makes each read a peek with that budget.
	peekBytes int64

	mu sync.Mutex
	// topic has the offsets of the latest poll.
	topic model.Topic
	// coverage is that of the latest read, except that its Gaps are those of any.
	coverage scan.Coverage
	// failure is the first error that cost any read some or all of its partitions.
	failure error
}

// LiveProfiler returns a profiler that can follow the topic. The caller must close it.
// progress is told how many records have been read.
func (r *TopicReader) LiveProfiler(progress func(records int64)) *Profiler {
	return r.newProfiler(r.engine.options.Samples, progress, true)
}

func (r *TopicReader) newProfiler(samples int, progress func(records int64), live bool) *Profiler {
	options := stats.Options{Samples: samples, Seed: r.engine.options.Seed, Depth: r.engine.options.Depth}
	config := scan.Config[*stats.Collector]{
		NewConsumer: func() *stats.Collector { return stats.New(options) },
		Progress:    progress,
		Live:        live,
	}
	return &Profiler{
		arrivals: newArrivals(options.Seed),
		reader:   r,
		options:  options,
		scan:     scan.New(r.engine.scanner, config),
		topic:    r.topic,
	}
}

// Read adds the selected records to the profile.
func (p *Profiler) Read(ctx context.Context, selection model.Selection) scan.Coverage {
	request, err := p.reader.Request(ctx, selection)
	if err != nil {
		return scan.Coverage{Topic: request.Topic.Name, Selection: selection, Err: err}
	}
	request.Progress = p.arrivals.noteProgress
	p.mu.Lock()
	p.coverage.Selection = selection
	p.mu.Unlock()

	request.PeekBytes = p.peekBytes
	coverage := p.scan.Read(ctx, request)

	p.mu.Lock()
	defer p.mu.Unlock()
	coverage.Gaps = coverage.Gaps || p.coverage.Gaps
	p.coverage = coverage
	p.arrivals.matchSample(&coverage)
	p.failure = diag.First(p.failure, coverage.FirstFailure())
	return coverage
}

// Follow adds the records that arrive, until the context ends. It calls report after every poll.
func (p *Profiler) Follow(ctx context.Context, selection model.Selection, report func(scan.Poll)) error {
	request, err := p.reader.Request(ctx, selection)
	if err != nil {
		return err
	}
	request.Downsample = p.arrivals.downsample
	return p.scan.Follow(ctx, request, func(poll scan.Poll) {
		p.mu.Lock()
		p.coverAddedPartitions(&poll.Topic)
		p.topic = poll.Topic
		p.mu.Unlock()
		report(poll)
	})
}

// coverAddedPartitions adds to the coverage the partitions that a followed topic has gained. The caller holds the lock.
func (p *Profiler) coverAddedPartitions(current *model.Topic) {
	if p.coverage.Ranges == nil || len(p.coverage.Selection.Partitions) > 0 {
		return
	}
	for id := len(p.coverage.Ranges); id < len(current.Partitions); id++ {
		p.coverage.Ranges = append(slices.Clip(p.coverage.Ranges), model.OffsetRange{Partition: int32(id)})
	}
}

// Arrivals returns how many records have come while the topic was followed. The profile may hold only some.
func (p *Profiler) Arrivals() int64 { return p.arrivals.count.Load() }

// Dataset returns the topic with a profile of all that has been read so far.
func (p *Profiler) Dataset(ctx context.Context) *model.Dataset {
	dataset, merged := p.prepareMerge(ctx)
	p.scan.MergeInto(merged)
	p.addProfile(ctx, dataset, merged)
	return p.reader.mask(dataset)
}

// Close ends the profiler's goroutines. [Profiler.Dataset] still works after it.
func (p *Profiler) Close() { p.scan.Close() }

// finish closes the profiler for good, and returns its dataset, which is not masked yet.
func (p *Profiler) finish(ctx context.Context) *model.Dataset {
	dataset, _ := p.finishWithCollector(ctx)
	return dataset
}

// finishWithCollector is [Profiler.finish], and also returns what the profile was made from.
func (p *Profiler) finishWithCollector(ctx context.Context) (*model.Dataset, *stats.Collector) {
	dataset, merged := func() (*model.Dataset, *stats.Collector) {
		// Closing frees the workers' memory before the profile takes its own.
		defer p.scan.Close()
		dataset, merged := p.prepareMerge(ctx)
		p.scan.Inspect(merged.Absorb)
		return dataset, merged
	}()
	p.addProfile(ctx, dataset, merged)
	return dataset, merged
}

// prepareMerge returns the topic with its schemas, and an empty collector for what all workers have.
func (p *Profiler) prepareMerge(ctx context.Context) (*model.Dataset, *stats.Collector) {
	dataset := &model.Dataset{}
	options := p.options
	for _, side := range []model.Side{model.ValueSide, model.KeySide} {
		var seen []*model.Schema
		p.scan.Inspect(func(collector *stats.Collector) {
			seen = append(seen, collector.Schemas(side)...)
		})
		encoding := p.reader.schemas.Encoding(ctx, side, seen)
		*dataset.Side(side) = encoding
		options.Schemas[side] = encoding.Schemas
	}
	return dataset, stats.New(options)
}

// addProfile completes a dataset with the profile, its findings, and the fields that no schema declares.
func (p *Profiler) addProfile(ctx context.Context, dataset *model.Dataset, merged *stats.Collector) {
	p.mu.Lock()
	dataset.Topic = p.topic
	coverage := p.coverage
	failure := p.failure
	p.mu.Unlock()

	options := &p.reader.engine.options
	dataset.Gaps = coverage.Gaps
	dataset.Profile = merged.Profile()
	for _, side := range []model.Side{model.ValueSide, model.KeySide} {
		if slices.Contains(dataset.Side(side).Envelopes, model.EnvelopeConnect) {
			dataset.Profile.Enveloped = append(dataset.Profile.Enveloped, side.Root())
		}
	}
	options.Personal.Annotate(dataset.Topic.Name, dataset.Profile)
	dataset.Profile.TagsUnknown = dataset.Value.Err != nil
	p.reader.markRawSides(ctx, dataset.Profile)
	if options.Probe != nil {
		resolve.Infer(&dataset.Value, model.ValueSide, dataset.Profile)
		resolve.Infer(&dataset.Key, model.KeySide, dataset.Profile)
		p.markUnread(dataset, failure)
	}

	if coverage.Ranges == nil {
		coverage.Ranges = dataset.Topic.Ranges.Value
	}
	if coverage.Selection.Until.IsZero() {
		coverage.Ranges = withCurrentEnds(coverage.Ranges, &dataset.Topic)
	}
	// A live profile can reach the memory limit after its read, while it follows the topic.
	if reason := p.scan.StopReason(); reason != "" && !slices.Contains(coverage.Partial, reason) {
		coverage.Partial = append(slices.Clip(coverage.Partial), reason)
	}
	coverage.Describe(&dataset.Profile.Sample)
	dataset.Profile.Sample.OpenTransactions = dataset.Topic.OpenTransactions(coverage.Selection.Partitions...)
}

// markUnread marks the sides whose fields depend on records that a failure kept back.
// A missing permission is no such failure, because the next read would find no more.
func (p *Profiler) markUnread(dataset *model.Dataset, failure error) {
	if errors.Is(failure, diag.Denied) {
		return
	}
	schemas := p.reader.schemas
	if !schemas.IsSettled(model.ValueSide) {
		dataset.Value.Unread = failure
	}
	hasNoKeys := dataset.Profile.Sample.Read > 0 && len(dataset.Key.Schemas) == 0
	if !hasNoKeys && !schemas.IsSettled(model.KeySide) {
		dataset.Key.Unread = failure
	}
}
