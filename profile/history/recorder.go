package history

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"topiclens/model"
)

// maxClusters is for how many clusters the last state is kept. A test cluster may get a new id every day.
const maxClusters = 32

// recorder is the transaction of one [Log.Record].
type recorder struct {
	allClusters *bolt.Bucket
	cluster     *bolt.Bucket
	topics      *bolt.Bucket
	settings    *bolt.Bucket
	changes     *logWriter
	profiles    *logWriter

	// lastListedAt is the time of the last listing that was recorded before, or zero.
	lastListedAt time.Time
	// newChanges collects what this transaction adds to changes.
	newChanges []model.Event
}

func newRecorder(tx *bolt.Tx, cluster string) (*recorder, error) {
	topics, err := ensureBucket(tx, clustersBucket, cluster, topicsBucket)
	if err != nil {
		return nil, err
	}
	settings, err := ensureBucket(tx, clustersBucket, cluster, settingsBucket)
	if err != nil {
		return nil, err
	}
	changes, err := changeLog.openWriter(tx, cluster)
	if err != nil {
		return nil, err
	}
	profiles, err := profileLog.openWriter(tx, cluster)
	if err != nil {
		return nil, err
	}

	r := &recorder{
		allClusters: findBucket(tx, clustersBucket),
		cluster:     findBucket(tx, clustersBucket, cluster),
		topics:      topics,
		settings:    settings,
		changes:     changes,
		profiles:    profiles,
	}
	if _, err := getJSON(r.cluster, listedAtKey, &r.lastListedAt); err != nil {
		return nil, err
	}
	return r, nil
}

// record stores the observations, enforces the store's limits, and returns the changes that it found.
func (r *recorder) record(byTopic map[string][]*observation, listed listing) ([]model.Event, error) {
	// bbolt inserts many keys much faster if they come in order.
	for _, topic := range slices.Sorted(maps.Keys(byTopic)) {
		if err := r.recordTopic(topic, byTopic[topic]); err != nil {
			return nil, err
		}
	}

	// A listing proves nothing if it is empty, or older than one that another process has recorded.
	if len(listed.topics) > 0 && !listed.at.Before(r.lastListedAt) {
		if err := r.recordListing(listed); err != nil {
			return nil, err
		}
	}

	if err := r.changes.trim(); err != nil {
		return nil, err
	}
	if err := r.profiles.trim(); err != nil {
		return nil, err
	}
	if err := r.trimClusters(); err != nil {
		return nil, err
	}
	return r.newChanges, nil
}

// recordTopic applies a topic's observations, which are in order of time, to its stored state.
func (r *recorder) recordTopic(topic string, observations []*observation) error {
	state, isKnown, err := r.loadState(topic, observations)
	if err != nil {
		return err
	}

	for _, seen := range observations {
		switch {
		case seen.profile != nil:
			err = r.addProfile(seen)
		case isKnown:
			err = r.addChanges(state.apply(seen)...)
		case seen.at.Before(r.lastListedAt):
			// A later listing did not have the topic, so it has been deleted since.
		default:
			isKnown = true
			state.FirstSeen = seen.at
			changes := append(state.apply(seen), r.firstEvent(seen))
			err = r.addChanges(changes...)
		}
		if err != nil {
			return err
		}
	}

	if !isKnown {
		return nil
	}
	return r.saveState(topic, state)
}

// loadState reads a topic's state. It reads the settings only if one of the observations has different ones.
func (r *recorder) loadState(topic string, observations []*observation) (state *topicState, found bool, err error) {
	state = &topicState{}
	found, err = getJSON(r.topics, topic, state)
	if err != nil {
		return nil, false, err
	}

	hasOtherSettings := func(seen *observation) bool {
		return seen.configs.Known && seen.configsSum != state.ConfigsSum
	}
	if slices.ContainsFunc(observations, hasOtherSettings) {
		if _, err := getJSON(r.settings, topic, &state.settings); err != nil {
			return nil, false, err
		}
	}
	return state, found, nil
}

func (r *recorder) saveState(topic string, state *topicState) error {
	if state.settings != nil {
		if err := putJSON(r.settings, topic, state.settings); err != nil {
			return err
		}
	}
	return putJSON(r.topics, topic, state)
}

// firstEvent returns the event for a new topic. Only an earlier listing without the topic shows that it was created.
func (r *recorder) firstEvent(seen *observation) model.Event {
	if r.lastListedAt.IsZero() {
		return model.Event{Topic: seen.topic, Kind: model.EventSeen, At: seen.at}
	}
	return model.Event{Topic: seen.topic, Kind: model.EventCreated, At: seen.at, Since: r.lastListedAt}
}

func (r *recorder) addChanges(events ...model.Event) error {
	for _, event := range events {
		if err := r.changes.add(&event); err != nil {
			return err
		}
		r.newChanges = append(r.newChanges, event)
	}
	return nil
}

// addProfile stores a profile, unless it equals the last one, as that of an idle topic does.
func (r *recorder) addProfile(seen *observation) error {
	last, err := r.profiles.newest(seen.topic)
	if err != nil {
		return err
	}
	if reflect.DeepEqual(last.Profile, seen.profile) {
		return nil
	}
	return r.profiles.add(&model.Event{Topic: seen.topic, Kind: model.EventProfile, At: seen.at, Profile: seen.profile})
}

// recordListing records as deleted the stored topics that a listing does not have.
func (r *recorder) recordListing(listed listing) error {
	for _, key := range listKeys(r.topics, nil) {
		topic := string(key)
		if listed.topics[topic] {
			continue
		}
		if err := r.recordDeletion(topic, listed.at); err != nil {
			return err
		}
	}
	return putJSON(r.cluster, listedAtKey, listed.at)
}

// recordDeletion removes the state of a topic that was missing at some time, unless it has been seen since.
func (r *recorder) recordDeletion(topic string, missingAt time.Time) error {
	var state topicState
	if _, err := getJSON(r.topics, topic, &state); err != nil {
		return err
	}
	if state.At.After(missingAt) {
		return nil
	}

	if err := r.topics.Delete([]byte(topic)); err != nil {
		return err
	}
	if err := r.settings.Delete([]byte(topic)); err != nil {
		return err
	}
	return r.addChanges(model.Event{Topic: topic, Kind: model.EventGone, At: missingAt, Since: state.At})
}

// trimClusters marks this cluster as the most recently used. If there
// are too many clusters, it deletes the state of the least recently used.
func (r *recorder) trimClusters() error {
	sequence, err := r.allClusters.NextSequence()
	if err != nil {
		return err
	}
	if err := r.cluster.SetSequence(sequence); err != nil {
		return err
	}

	ids := listKeys(r.allClusters, nil)
	if len(ids) <= maxClusters {
		return nil
	}
	leastRecent := slices.MinFunc(ids, func(a, b []byte) int {
		return cmp.Compare(r.allClusters.Bucket(a).Sequence(), r.allClusters.Bucket(b).Sequence())
	})
	return r.allClusters.DeleteBucket(leastRecent)
}
