// Package ingest owns a run: it takes a recipe through the engine to a sink. The
// explorer's export goes through the same code.
//
// One topic's failure costs no other topic. The report says what is missing, and
// a run that failed never replaces the output of one that did not.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"topiclens/export/aspect"
	"topiclens/export/sink"
	"topiclens/model"
	"topiclens/model/recipe"
	"topiclens/profile"
)

// Options are what a run takes besides its recipe.
type Options struct {
	// Now is the clock, and Seed decides every random choice.
	Now  func() time.Time
	Seed uint64
	// Progress, if set, is called from several goroutines.
	Progress func(Progress)
}

// Progress is how far a run has come.
type Progress struct {
	Topics, Done int
	Records      int64
}

// Run ingests what the recipe describes. The report says whether it failed.
func Run(ctx context.Context, r *recipe.Recipe, options Options) *Report {
	report := newReport(r, options)
	defer func() { report.Duration = options.Now().Sub(report.Start) }()
	out, err := openSink(r.Sink)
	if err != nil {
		report.Failures.AddError(err, "")
		return report
	}
	err = run(ctx, r, options, out, report)
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	report.Failures.AddError(err, "")
	report.noteDelivery(out.Close(ctx, !report.Failed()))
	return report
}

func openSink(config recipe.Sink) (sink.Sink, error) {
	switch config.Type {
	case recipe.SinkFile:
		return sink.NewFile(*config.File)
	case "":
		return nil, errors.New("no sink; add one to the recipe, or give --sink FILE")
	default:
		return nil, fmt.Errorf("sink %s is not available; give --sink FILE", config.Type)
	}
}

func run(ctx context.Context, r *recipe.Recipe, options Options, out sink.Sink, report *Report) error {
	connection, err := profile.Dial(ctx, r.Source.Connection)
	if err != nil {
		return err
	}
	defer connection.Close()
	for _, warning := range connection.Warnings {
		report.Warnings.Add(warning, "")
	}
	engineOptions := profile.OptionsFor(&r.Source)
	engineOptions.Now, engineOptions.Seed = options.Now, options.Seed
	p := newPipeline(r, connection.Engine(engineOptions), report)
	topics, err := p.selectTopics(ctx)
	if err != nil {
		return err
	}

	var done, records atomic.Int64
	p.progress = func(read int64) {
		if options.Progress != nil {
			options.Progress(Progress{Topics: len(topics), Done: int(done.Load()), Records: records.Add(read)})
		}
	}
	keys := aspect.Keys{}
	err = inOrder(ctx, topics, p.workers(), func(ctx context.Context, topic model.Topic) []aspect.Proposal {
		defer func() { done.Add(1); p.progress(0) }()
		return p.render(p.read(ctx, topic))
	}, func(proposals []aspect.Proposal) error {
		keys.NoteTags(proposals)
		return out.Write(ctx, report.count(proposals))
	})
	if err != nil {
		return err
	}
	return out.Write(ctx, report.count(p.stamp(keys.Proposals())))
}

// selectTopics lists the topics that the recipe's patterns let through, with the details that the run needs.
func (p *pipeline) selectTopics(ctx context.Context) ([]model.Topic, error) {
	topics, err := p.engine.Topics(ctx)
	if err != nil {
		return nil, err
	}
	p.report.TopicsScanned = len(topics)
	topics = slices.DeleteFunc(topics, func(topic model.Topic) bool {
		allowed, err := p.recipe.Source.TopicPatterns.Check(topic.Name)
		if p.report.Failures.AddError(err, topic.Name); !allowed && err == nil {
			p.report.Filtered = append(p.report.Filtered, topic.Name)
		}
		return !allowed
	})
	if len(topics) == 0 {
		p.report.Warnings.Add(fmt.Sprintf("none of the %d topics matches; check topic_patterns, and that the user may describe topics", p.report.TopicsScanned), "")
	}
	details := profile.Configs
	if p.profiling || p.recipe.Source.SchemaResolution.Enabled {
		details |= profile.Spans
	}
	p.engine.Describe(ctx, topics, details)
	return topics, ctx.Err()
}

// inOrder works on several items at once and delivers the results in the order
// of the items. Work runs only a little ahead of delivery, which bounds memory.
func inOrder[T, R any](ctx context.Context, items []T, workers int, work func(context.Context, T) R, deliver func(R) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	const lead = 4
	results := make([]chan R, len(items))
	for i := range results {
		results[i] = make(chan R, 1)
	}
	delivered := make([]chan struct{}, len(items))
	for i := range delivered {
		delivered[i] = make(chan struct{})
	}
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		err := profile.Each(ctx, len(items), workers, func(i int) {
			defer close(results[i])
			if behind := i - lead*workers; behind >= 0 {
				select {
				case <-delivered[behind]:
				case <-ctx.Done():
					return
				}
			}
			results[i] <- work(ctx, items[i])
		})
		if err != nil {
			cancel(err)
		}
	}()
	for i := 0; i < len(items) && ctx.Err() == nil; i++ {
		select {
		case result, ok := <-results[i]:
			if ok && ctx.Err() == nil {
				if err := deliver(result); err != nil {
					cancel(err)
				}
			}
			close(delivered[i])
		case <-ctx.Done():
		}
	}
	<-finished
	return context.Cause(ctx)
}

func newRunID(now time.Time, seed uint64) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyz0123456789"
	random, suffix := rand.New(rand.NewPCG(seed, 0)), make([]byte, 6)
	for i := range suffix {
		suffix[i] = alphabet[random.IntN(len(alphabet))]
	}
	return "kafka-" + now.Format("2006_01_02-15_04_05") + "-" + string(suffix)
}
