package history

import (
	"encoding/json"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"topiclens/model"
	"topiclens/model/diag"
)

// Log is one cluster's part of a store. The zero Log is empty, and discards what it is given.
type Log struct {
	store   Store
	cluster string
}

// Timeline is a topic's history.
type Timeline struct {
	// FirstSeen is zero for a topic that was deleted or was never seen.
	FirstSeen time.Time
	// Events holds the changes and the saved profiles, the newest first.
	Events []model.Event
}

// Cluster returns the id of the log's cluster.
func (l Log) Cluster() string { return l.cluster }

// Enabled reports whether there is a store behind the log.
func (l Log) Enabled() bool { return l.store.Path != "" }

// Timeline returns a topic's history. If part of it cannot be decoded, it returns the rest with the error.
func (l Log) Timeline(topic string) (Timeline, error) {
	var timeline Timeline
	err := l.store.view(func(tx *bolt.Tx) error {
		var state topicState
		_, stateErr := getJSON(findBucket(tx, clustersBucket, l.cluster, topicsBucket), topic, &state)
		changes, changesErr := changeLog.read(tx, l.cluster, topic)
		profiles, profilesErr := profileLog.read(tx, l.cluster, topic)

		timeline = Timeline{FirstSeen: state.FirstSeen, Events: append(changes, profiles...)}
		return diag.First(stateErr, changesErr, profilesErr)
	})

	// Of events with the same time, the one that was stored last comes first.
	slices.Reverse(timeline.Events)
	slices.SortStableFunc(timeline.Events, func(a, b model.Event) int { return b.At.Compare(a.At) })
	return timeline, err
}

// LatestProfiles returns the newest saved profile of each of the topics that has one.
// If one cannot be decoded, it returns the others with the error.
func (l Log) LatestProfiles(topics []string) (map[string]*model.SavedProfile, error) {
	profiles := map[string]*model.SavedProfile{}
	err := l.store.view(func(tx *bolt.Tx) error {
		var firstErr error
		events := findBucket(tx, profileLog.bucket, eventsBucket)
		for _, topic := range topics {
			event, err := newestEvent(events, l.cluster, topic)
			firstErr = diag.First(firstErr, err)
			if err == nil && event.Profile != nil {
				profiles[topic] = event.Profile
			}
		}
		return firstErr
	})
	return profiles, err
}

// Record stores what was observed in one transaction, and returns the changes that it found.
// It empties the Batch, even if it fails.
func (l Log) Record(observed *Batch) ([]model.Event, error) {
	byTopic, listed := observed.take()
	if !l.Enabled() || len(byTopic) == 0 {
		return nil, nil
	}

	const bytesPerTopic = 4 << 10
	var changes []model.Event
	err := l.store.updateLarge(bytesPerTopic*len(byTopic), func(tx *bolt.Tx) error {
		recorder, err := newRecorder(tx, l.cluster)
		if err != nil {
			return err
		}
		changes, err = recorder.record(byTopic, listed)
		return err
	})
	if err != nil {
		return nil, err
	}
	return changes, nil
}

// Amend stores changes that [Log.Record] returned again, after the caller
// has added details to them. It skips those that were dropped meanwhile.
func (l Log) Amend(events []model.Event) error {
	if len(events) == 0 {
		return nil
	}
	return l.store.update(func(tx *bolt.Tx) error {
		changes, err := changeLog.openWriter(tx, l.cluster)
		if err != nil {
			return err
		}
		for i := range events {
			if err := changes.replace(&events[i]); err != nil {
				return err
			}
		}
		return changes.trim()
	})
}

// Notes returns the user's notes on the cluster's topics, by topic.
// If one cannot be decoded, it returns the others with the error.
func (l Log) Notes() (map[string]model.Note, error) {
	notes := map[string]model.Note{}
	err := l.store.view(func(tx *bolt.Tx) error {
		var firstErr error
		bucket := findBucket(tx, notesBucket, l.cluster)
		for _, topic := range listKeys(bucket, nil) {
			var note model.Note
			err := json.Unmarshal(bucket.Get(topic), &note)
			firstErr = diag.First(firstErr, err)
			notes[string(topic)] = note
		}
		return firstErr
	})
	return notes, err
}

// SetNotes stores the user's notes, by topic. An empty note is stored too, because it withdraws one that was exported.
func (l Log) SetNotes(notes map[string]model.Note) error {
	if !l.Enabled() {
		return nil
	}
	return l.store.update(func(tx *bolt.Tx) error {
		bucket, err := ensureBucket(tx, notesBucket, l.cluster)
		if err != nil {
			return err
		}
		for topic, note := range notes {
			if err := putJSON(bucket, topic, note); err != nil {
				return err
			}
		}
		return nil
	})
}
