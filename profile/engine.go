// Package profile is the engine behind the explorer and every command. An [Engine] lists and
// describes the topics of one cluster. A [TopicReader] resolves the schemas of one topic, measures
// its fields and lists its records.
//
// Values leave this package masked, unless the topic was opened with [ReadOptions.Reveal].
//
// A failure belongs to one record, topic or service, and is returned beside whatever could be read without it.
package profile

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"topiclens/kafka"
	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/model/task"
	"topiclens/profile/scan"
	"topiclens/schema"
	"topiclens/schema/resolve"
)

// Engine works on one cluster. It is safe for concurrent use.
type Engine struct {
	cluster  kafka.Cluster
	resolver *resolve.Resolver
	scanner  *scan.Scanner
	options  Options

	// names are the sorted topic names of the last full listing.
	names    atomic.Pointer[[]string]
	inferred inferenceCache
}

// New returns an engine on a cluster and its registry.
func New(cluster kafka.Cluster, schemas *schema.Cache, options Options) *Engine {
	if options.Now == nil {
		options.Now = time.Now
	}
	e := &Engine{
		cluster: cluster,
		scanner: scan.NewScanner(cluster, scan.Options{Seed: options.Seed, Workers: options.Workers}),
		options: options,
	}
	e.resolver = &resolve.Resolver{
		Schemas:            schemas,
		SubjectMap:         options.SubjectMap,
		NoTopicRecordNames: options.NoTopicRecordNames,
		TopicNames:         e.topicNames,
		Rules:              options.Rules,
	}
	return e
}

// Cluster returns the brokers.
func (e *Engine) Cluster() kafka.Cluster { return e.cluster }

// Schemas returns the engine's view of the registry.
func (e *Engine) Schemas() *schema.Cache { return e.resolver.Schemas }

// Now returns the time by the engine's clock, which in a replay is that of the recording.
func (e *Engine) Now() time.Time { return e.options.Now() }

// Refresh forgets the schemas that were fetched or inferred, and the records that peeks have fetched.
func (e *Engine) Refresh() {
	e.scanner.Refresh()
	e.Schemas().Refresh()
	e.inferred.keepOnly(nil)
}

// Topics lists all topics, sorted by name, with their partitions and no other details.
func (e *Engine) Topics(ctx context.Context) ([]model.Topic, error) {
	topics, err := e.cluster.Topics(ctx)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(topics))
	for i := range topics {
		names[i] = topics[i].Name
	}
	e.names.Store(&names)
	// A new topic with the name of a deleted one may hold something else.
	e.inferred.keepOnly(names)
	return topics, nil
}

// Topic returns one topic with its settings, offset ranges and open transactions.
func (e *Engine) Topic(ctx context.Context, name string) (model.Topic, error) {
	topic, err := e.Find(ctx, name)
	if err != nil {
		return topic, err
	}
	topics := []model.Topic{topic}
	e.Describe(ctx, topics, Configs|Ranges|Transactions)
	return topics[0], nil
}

// Find returns one topic with only its partitions. If there is no such topic, the error suggests the nearest name.
func (e *Engine) Find(ctx context.Context, name string) (model.Topic, error) {
	topics, err := e.cluster.Topics(ctx, name)
	if err != nil {
		return model.Topic{}, err
	}
	if errors.Is(topics[0].Err, kafka.ErrNoTopic) {
		return model.Topic{}, e.noSuchTopic(ctx, name)
	}
	return topics[0], topics[0].Err
}

func (e *Engine) noSuchTopic(ctx context.Context, name string) error {
	err := diag.Errorf(diag.NotFound, "%w: %s", kafka.ErrNoTopic, name)
	nearest := model.Nearest(name, e.topicNames(ctx))
	if nearest != "" && nearest != name {
		return err.WithHintf("did you mean %s?", nearest)
	}
	return err.WithHint("`topiclens topics` lists them")
}

// topicNames returns the sorted names of all topics, or nil if they cannot be listed.
func (e *Engine) topicNames(ctx context.Context) []string {
	if e.names.Load() == nil {
		_, _ = e.Topics(ctx) // The names only refine a result, so callers can do without them.
	}
	if names := e.names.Load(); names != nil {
		return *names
	}
	return nil
}

// Details choose what [Engine.Describe] asks for. They can be combined with |.
type Details uint8

// Each detail takes one kind of request.
const (
	Configs Details = 1 << iota
	Ranges
	Sizes
	// Transactions needs the ranges, from the same call or an earlier one.
	Transactions
)

const (
	// topicsPerRequest keeps admin requests small enough not to trouble a broker.
	topicsPerRequest = 250
	requestsAtOnce   = 4
	// DescribeBatch is how many topics [Engine.Describe] works on at once.
	DescribeBatch = requestsAtOnce * topicsPerRequest
)

// Describe fills in details of the topics. Each detail holds its own error.
func (e *Engine) Describe(ctx context.Context, topics []model.Topic, details Details) {
	var group task.Group
	group.SetLimit(requestsAtOnce)
	for chunk := range slices.Chunk(topics, topicsPerRequest) {
		// The requests read a copy, because the others write to the chunk meanwhile.
		asked := slices.Clone(chunk)
		if details&Configs != 0 {
			fill(&group, len(chunk),
				func() []model.Result[[]model.Config] { return shareEqualConfigs(e.cluster.Configs(ctx, asked)) },
				func(i int) *model.Result[[]model.Config] { return &chunk[i].Configs })
		}
		if details&Ranges != 0 {
			fill(&group, len(chunk),
				func() []model.Result[[]model.OffsetRange] { return e.cluster.OffsetRanges(ctx, asked) },
				func(i int) *model.Result[[]model.OffsetRange] { return &chunk[i].Ranges })
		}
		if details&Sizes != 0 {
			fill(&group, len(chunk),
				func() []model.Result[int64] { return e.cluster.Sizes(ctx, asked) },
				func(i int) *model.Result[int64] { return &chunk[i].Size })
		}
	}
	_ = group.Wait() // fill returns no error.
	if details&Transactions != 0 {
		e.findTransactions(ctx, topics)
	}
}

// shareEqualConfigs lets topics with the same settings share one slice. A topic
// has dozens, which take more memory than the rest of it, and most are defaults.
func shareEqualConfigs(results []model.Result[[]model.Config]) []model.Result[[]model.Config] {
	var distinct [][]model.Config
	for i := range results {
		configs := results[i].Value
		if len(configs) == 0 {
			continue
		}
		same := slices.IndexFunc(distinct, func(other []model.Config) bool { return slices.Equal(other, configs) })
		if same >= 0 {
			results[i].Value = distinct[same]
		} else {
			distinct = append(distinct, configs)
		}
	}
	return results
}

// findTransactions fills in the open transactions of topics that have their offset ranges.
func (e *Engine) findTransactions(ctx context.Context, topics []model.Topic) {
	type result = model.Result[[]model.OpenTransaction]
	var group task.Group
	group.SetLimit(requestsAtOnce)
	for chunk := range slices.Chunk(topics, topicsPerRequest) {
		fill(&group, len(chunk),
			func() []result { return e.cluster.OpenTransactions(ctx, chunk) },
			func(i int) *result { return &chunk[i].Transactions })
	}
	_ = group.Wait() // fill returns no error.
}

// fill makes a request about count topics in a goroutine of the group, and stores the result for each.
func fill[T any](group *task.Group, count int, request func() []model.Result[T], target func(int) *model.Result[T]) {
	group.Go(func() error {
		var results []model.Result[T]
		err := task.Recover(func() error {
			results = request()
			return nil
		})
		for i := range count {
			if err != nil {
				*target(i) = model.Result[T]{Err: err}
			} else {
				*target(i) = results[i]
			}
		}
		return nil
	})
}
