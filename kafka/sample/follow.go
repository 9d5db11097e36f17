package sample

import (
	"context"
	"errors"
	"fmt"
	"time"

	"topiclens/kafka"
	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/model/task"
)

// Following polls and does not long-poll. A broker serves one request of a
// connection at a time, so a fetch that waits would hold up every other read.
//
// A poll makes requests to each of the topic's leaders, so the time between two grows with their number.
const (
	// pollInterval is that time for one leader while records arrive. It doubles up to idleInterval while none do.
	pollInterval        = 250 * time.Millisecond
	longestPollInterval = time.Second
	idleInterval        = 700 * time.Millisecond
	longestIdleInterval = 5 * time.Second

	longestRetryDelay = 4 * time.Second
	// An idle topic is described every describeInterval, to find new partitions and whether it was
	// replaced. The starts of its partitions are read every refreshInterval.
	describeInterval = 3 * time.Second
	refreshInterval  = 30 * time.Second
)

// ReplacedError ends the following of a topic whose name now belongs to another.
type ReplacedError struct {
	// Topic is the new topic, with its offset ranges. Nothing has been read of it.
	Topic model.Topic
}

func (e *ReplacedError) Error() string {
	return fmt.Sprintf("topic %s was replaced: it was deleted and recreated", e.Topic.Name)
}

// unknownOffset stands for the next offset of a partition whose end has not been learned yet.
const unknownOffset = -1

// Status is the state of [Follow] after a poll.
type Status struct {
	// Topic has the offset ranges that the poll saw.
	Topic model.Topic
	// Err says why the poll missed a batch, a partition or the whole topic.
	Err error
	// Retry is the time until the next poll.
	Retry time.Duration
}

// Follow calls emit with the records that arrive after the request's offset ranges, until the context ends.
// It goes on through outages, and calls report after every poll. Its only error is a [ReplacedError].
func Follow(
	ctx context.Context, cluster kafka.Cluster, request Request, emit func([]model.Record), report func(Status),
) error {
	f := newFollower(cluster, request, emit)
	backOff := task.NewBackOff(2*pollInterval, longestRetryDelay)
	status := Status{Retry: pollInterval}
	for {
		if err := task.Sleep(ctx, status.Retry); err != nil {
			return nil //nolint:nilerr // This is how following ends.
		}

		err := f.poll(ctx)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // This is how following ends.
		}
		if _, isReplaced := errors.AsType[*ReplacedError](err); isReplaced {
			return err
		}

		delay := f.nextInterval(status.Retry)
		if err != nil {
			delay = backOff.NextBackOff()
			f.isIdle = false
		} else {
			backOff.Reset()
		}
		status = Status{Topic: f.request.Topic, Err: err, Retry: delay}
		report(status)
	}
}

type follower struct {
	cluster kafka.Cluster
	// request has the topic as it was last seen.
	request Request
	emit    func([]model.Record)
	// next holds each partition's first unread offset. A partition that
	// is added to the topic later has no entry, and is thus read from its start.
	next map[int32]int64

	// isIdle is set if the last poll succeeded and found nothing new.
	isIdle      bool
	describedAt time.Time
	refreshedAt time.Time
	// wasMissing is set if the brokers have not known the topic since it was last seen.
	wasMissing bool
}

func newFollower(cluster kafka.Cluster, request Request, emit func([]model.Record)) *follower {
	next := map[int32]int64{}
	for _, p := range request.Topic.Partitions {
		next[p.ID] = unknownOffset
	}
	for _, offsets := range request.Topic.Ranges.Value {
		if offsets.Err == nil {
			next[offsets.Partition] = offsets.End
		}
	}
	return &follower{cluster: cluster, request: request, emit: emit, next: next}
}

// nextInterval returns the time until the poll that follows a successful one.
func (f *follower) nextInterval(last time.Duration) time.Duration {
	leaders := time.Duration(max(1, f.request.Topic.Leaders()))
	if f.isIdle {
		return min(2*last, leaders*idleInterval, longestIdleInterval)
	}
	return min(leaders*pollInterval, longestPollInterval)
}

// poll reads what has arrived since the last poll, and returns the first error that it met.
func (f *follower) poll(ctx context.Context) error {
	if f.isIdle && time.Since(f.refreshedAt) < refreshInterval && f.isUnchanged(ctx) {
		return nil
	}
	if err := f.refreshTopic(ctx); err != nil {
		return err
	}

	var first error
	r := &reader{
		cluster:   f.cluster,
		topic:     f.request.Topic,
		filter:    f.request.filter(),
		fetchWith: f.request.Fetch,
		emit:      f.emit,
	}
	for _, offsets := range r.topic.Ranges.Value {
		if !isSelected(f.request.Selection, offsets.Partition) {
			continue
		}
		if offsets.Err != nil {
			first = diag.First(first, fmt.Errorf("partition %d not read: %w", offsets.Partition, offsets.Err))
			continue
		}
		cursors := []*cursor{f.cursorFor(offsets)}
		r.partitions = append(r.partitions, &partition{OffsetRange: offsets, cursors: cursors})
	}
	r.scanAhead(ctx, r.take)
	f.isIdle = r.scanned == 0

	for _, p := range r.partitions {
		f.next[p.Partition] = min(p.cursors[0].next, p.End)
		first = diag.First(first, p.Err)
	}
	return diag.First(first, r.skipErr)
}

// isUnchanged reports whether the topic has the same partitions, and each ends
// where it did. That takes a request to each leader, and now and then one more.
func (f *follower) isUnchanged(ctx context.Context) bool {
	if time.Since(f.describedAt) >= describeInterval {
		known := &f.request.Topic
		described, err := f.cluster.Topics(ctx, known.Name)
		if err != nil || described[0].ID != known.ID || len(described[0].Partitions) != len(known.Partitions) {
			return false
		}
		known.Partitions = described[0].Partitions // Their leaders and replicas may have changed.
		f.describedAt = time.Now()
	}

	ends := f.cluster.EndOffsets(ctx, f.request.Topic)
	for _, offsets := range f.request.Topic.Ranges.Value {
		end, isKnown := ends[offsets.Partition]
		hasChanged := !isKnown || end != offsets.End
		if hasChanged && isSelected(f.request.Selection, offsets.Partition) {
			return false
		}
	}
	return true
}

// refreshTopic updates the topic's partitions and offset ranges, or returns a [ReplacedError].
// That must come before any fetch, because a fetch names its topic and would read on in the new one.
func (f *follower) refreshTopic(ctx context.Context) error {
	described, err := f.cluster.Topics(ctx, f.request.Topic.Name)
	if err != nil {
		return err
	}
	if err := described[0].Err; err != nil {
		f.wasMissing = f.wasMissing || errors.Is(err, kafka.ErrNoTopic)
		return err
	}

	topic := f.request.Topic
	topic.ID = described[0].ID
	topic.Partitions = described[0].Partitions
	topic.Ranges = f.cluster.OffsetRanges(ctx, []model.Topic{topic})[0]
	if topic.Ranges.Err != nil {
		return topic.Ranges.Err
	}

	if isReplacement(&f.request.Topic, &topic, f.wasMissing) {
		return &ReplacedError{Topic: topic}
	}
	f.wasMissing = false
	f.request.Topic = topic
	f.refreshedAt = time.Now()
	f.describedAt = f.refreshedAt
	return nil
}

// isReplacement reports whether a topic was deleted and made again between two descriptions.
//
// Brokers before Kafka 2.8 give topics no id, and then the offsets must tell. A truncated log moves the end of some
// partitions back, and a new topic that of all. A broker that is starting can miss a topic for a moment, but if the
// topic then lacks the same old records as before, it is the same.
func isReplacement(before, after *model.Topic, wasMissing bool) bool {
	if before.ID != "" && after.ID != "" {
		return after.Replaces(before)
	}

	current := map[int32]model.OffsetRange{}
	for _, offsets := range after.Ranges.Value {
		current[offsets.Partition] = offsets
	}
	var used, movedBack int
	for _, old := range before.Ranges.Value {
		now, exists := current[old.Partition]
		switch {
		case !exists:
			return true // A topic never loses a partition.
		case old.Err != nil || old.End == 0:
			continue
		case now.Err == nil && now.End < old.End:
			movedBack++
		}
		used++
	}
	allMovedBack := used > 0 && movedBack == used
	return after.Deleted() == 0 && (allMovedBack || wasMissing)
}

// cursorFor returns a cursor over the offsets of a partition that have not been read.
func (f *follower) cursorFor(offsets model.OffsetRange) *cursor {
	next := f.next[offsets.Partition]
	wasTruncated := next > offsets.End
	if next == unknownOffset || wasTruncated {
		next = offsets.End
	}
	return &cursor{
		next: max(next, offsets.Start, f.request.Selection.Offset),
		end:  offsets.End,
		want: offsets.End - next,
	}
}
