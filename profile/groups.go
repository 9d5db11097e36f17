package profile

import (
	"context"
	"errors"
	"slices"

	"topiclens/kafka"
	"topiclens/model"
)

// Groups lists the consumer groups with their lag. It may return some with an error.
func (e *Engine) Groups(ctx context.Context) ([]model.Group, error) {
	groups, err := e.cluster.Groups(ctx)
	var names []string
	for i := range groups {
		names = append(names, groups[i].Topics()...)
	}
	slices.Sort(names)
	// The ends are read after the commits, so that no commit is beyond its end.
	spans := map[string]model.Detail[[]model.Span]{}
	for chunk := range slices.Chunk(slices.Compact(names), 4*describeChunk) {
		topics, listErr := e.cluster.Topics(ctx, chunk...)
		if err == nil {
			err = listErr
		}
		e.Describe(ctx, topics, Spans)
		for i := range topics {
			spans[topics[i].Name] = topics[i].Spans
		}
	}
	for i := range groups {
		for j := range groups[i].Commits {
			commit := &groups[i].Commits[j]
			if commit.Measure(spans[commit.Topic]); errors.Is(commit.Err, kafka.ErrNoTopic) {
				commit.Err = nil // commits outlive their topic
			}
		}
	}
	return groups, err
}

// maxAged is how many partitions of one group Aged looks at.
const maxAged = 256

// Aged returns the commits with the time of the oldest record that each has
// still to read. That takes a fetch each, and is left out where the user may not read.
func (e *Engine) Aged(ctx context.Context, commits []model.Commit) []model.Commit {
	commits = slices.Clone(commits)
	_ = Each(ctx, min(len(commits), maxAged), 8, func(i int) { // an age that is missing shows as such
		c := &commits[i]
		// The first batch may hold nothing but markers or aborted records.
		for offset, tries := c.Offset+c.Lost, 0; c.Lag > 0 && offset < c.End && tries < 4; tries++ {
			want := kafka.Want{Position: model.Position{Partition: c.Partition, Offset: offset}, MaxBytes: 1}
			batch := e.cluster.Fetch(ctx, c.Topic, []kafka.Want{want})[0]
			if len(batch.Records) > 0 && batch.Records[0].Millis > 0 {
				c.Oldest = batch.Records[0].Time()
			}
			if offset = batch.Next; len(batch.Records) > 0 || batch.Err != nil {
				return
			}
		}
	})
	return commits
}
