package history

import (
	"cmp"
	"hash/fnv"
	"io"
	"slices"
	"sync"
	"time"

	"topiclens/model"
	"topiclens/model/diag"
)

// Batch collects what was seen of a cluster, so that [Log.Record] can store it in one
// transaction. It keeps only a small part of each dataset, and is safe for concurrent use.
//
// The time that each method takes is when the request was sent, and not when its response arrived.
// Otherwise a slow response could undo a newer one.
type Batch struct {
	mu           sync.Mutex
	observations []*observation
	lastListing  listing
}

// observation is one topic at one time. It has either a profile, or those of the other parts that could be read.
type observation struct {
	at    time.Time
	topic string
	// id is empty if it is not known. isReplacement is set if the observer saw the topic replace another.
	id            string
	isReplacement bool
	// partitions and replication are zero if they are not known.
	partitions  int
	replication int
	configs     model.Result[[]model.Config]
	configsSum  uint64
	// subjects are sorted by name. They are nil unless the topic's schemas were resolved without a failure.
	subjects []seenSubject
	profile  *model.SavedProfile
}

// seenSubject is the latest version of a subject, and its compatibility level if that is known.
type seenSubject struct {
	name    string
	version int
	level   string
}

// listing is the names of all the topics that a cluster had at one time.
type listing struct {
	at     time.Time
	topics map[string]bool
}

// List adds all the topics of a cluster. Any other topic in the store is then recorded as deleted.
func (o *Batch) List(at time.Time, topics []model.Topic) {
	o.mu.Lock()
	defer o.mu.Unlock()

	o.lastListing = listing{at: at.UTC(), topics: make(map[string]bool, len(topics))}
	for i := range topics {
		topic := &topics[i]
		o.lastListing.topics[topic.Name] = true
		if topic.Err == nil {
			o.observations = append(o.observations, observeTopic(at, topic))
		}
	}
}

// Add adds a topic's partitions and settings, and its schemas if they were resolved.
func (o *Batch) Add(at time.Time, dataset *model.Dataset) {
	if dataset.Topic.Err != nil {
		return
	}
	seen := observeTopic(at, &dataset.Topic)
	seen.subjects = observeSubjects(dataset)
	o.add(seen)
}

// Replace adds a topic that was seen to replace another of its name. [Batch.Add]
// finds that out only if the brokers give ids, and the store has the earlier one.
func (o *Batch) Replace(at time.Time, topic *model.Topic) {
	seen := observeTopic(at, topic)
	seen.isReplacement = true
	o.add(seen)
}

// Save adds a dataset's profile, unless it is empty, filtered or partial.
func (o *Batch) Save(at time.Time, dataset *model.Dataset) {
	if dataset.Profile == nil {
		return
	}
	sample := &dataset.Profile.Sample
	if sample.Decoded == 0 || sample.Where != "" || len(sample.Partial) > 0 {
		return
	}
	o.add(&observation{at: at.UTC(), topic: dataset.Topic.Name, profile: Summarize(dataset.Profile)})
}

func (o *Batch) add(seen *observation) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.observations = append(o.observations, seen)
}

// take removes and returns all that was collected. Each topic's observations are in order of time.
func (o *Batch) take() (byTopic map[string][]*observation, listed listing) {
	o.mu.Lock()
	defer o.mu.Unlock()

	slices.SortStableFunc(o.observations, func(a, b *observation) int { return a.at.Compare(b.at) })
	byTopic = map[string][]*observation{}
	for _, seen := range o.observations {
		byTopic[seen.topic] = append(byTopic[seen.topic], seen)
	}
	listed = o.lastListing

	o.observations = nil
	o.lastListing = listing{}
	return byTopic, listed
}

func observeTopic(at time.Time, topic *model.Topic) *observation {
	return &observation{
		at:          at.UTC(),
		topic:       topic.Name,
		id:          topic.ID,
		partitions:  len(topic.Partitions),
		replication: settledReplication(topic),
		configs:     topic.Configs,
		configsSum:  checksum(topic.Configs.Value),
	}
}

// settledReplication returns the replication factor, or zero if a partition may be
// moving. A moving partition lists its old and its new replicas, which is no change of the factor.
func settledReplication(topic *model.Topic) int {
	if len(topic.Partitions) == 0 {
		return 0
	}
	replicas := len(topic.Partitions[0].Replicas)
	for _, partition := range topic.Partitions {
		if len(partition.Replicas) != replicas || len(partition.InSync) != replicas {
			return 0
		}
	}
	return topic.ReplicationFactor()
}

// checksum hashes a topic's settings. The result is stored, so the way it is computed must not change.
func checksum(configs []model.Config) uint64 {
	hash := fnv.New64a()
	for _, config := range configs {
		_, _ = io.WriteString(hash, config.Name+"\x00"+config.Value+"\x00") // Writing to a hash cannot fail.
	}
	return hash.Sum64()
}

// observeSubjects returns the latest version of each of a topic's subjects, or nil if they were not all resolved.
func observeSubjects(dataset *model.Dataset) []seenSubject {
	failure := diag.First(dataset.Value.Err, dataset.Key.Err, dataset.Value.Unread, dataset.Key.Unread)
	if dataset.Value.Method == "" || failure != nil {
		return nil
	}

	subjects := []seenSubject{}
	for _, schema := range slices.Concat(dataset.Value.Schemas, dataset.Key.Schemas) {
		if schema.Subject == "" || schema.Deleted || schema.Version <= 0 {
			continue
		}
		subject := seenSubject{name: schema.Subject, version: schema.Version}
		if dataset.Activity != nil && schema == dataset.Subject() {
			subject.level = dataset.Activity.Compatibility.Value
		}
		subjects = append(subjects, subject)
	}

	slices.SortStableFunc(subjects, func(a, b seenSubject) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(b.version, a.version))
	})
	return slices.CompactFunc(subjects, func(a, b seenSubject) bool { return a.name == b.name })
}
