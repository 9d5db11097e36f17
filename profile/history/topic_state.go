package history

import (
	"cmp"
	"strconv"
	"time"

	"topiclens/model"
)

// registryCacheLag is how long another process may go on seeing an older version of a subject, because of a cache.
const registryCacheLag = 2 * time.Minute

// topicState is a topic as it was last seen. Each part has its own time, because an observation
// may lack a part, and because one that is older than what another process stored must change nothing.
type topicState struct {
	FirstSeen time.Time `json:"firstSeen"`

	At          time.Time `json:"at"`
	ID          string    `json:"id,omitempty"`
	Partitions  int       `json:"partitions"`
	Replication int       `json:"replication"`

	ConfigsAt  time.Time `json:"configsAt,omitzero"`
	ConfigsSum uint64    `json:"configsSum,omitempty"`

	SubjectsAt time.Time               `json:"subjectsAt,omitzero"`
	Subjects   map[string]subjectState `json:"subjects,omitempty"`

	// settings are large and seldom change, so they have their own bucket, and are read only if ConfigsSum differs.
	settings map[string]string
}

// subjectState is the latest version of a subject and its compatibility level, each with the time it was last seen.
type subjectState struct {
	Version   int       `json:"version"`
	VersionAt time.Time `json:"versionAt"`
	Level     string    `json:"level,omitempty"`
	LevelAt   time.Time `json:"levelAt,omitzero"`
}

// apply updates the state with an observation, and returns the changes.
func (s *topicState) apply(seen *observation) []model.Event {
	events := s.applyID(seen)
	events = append(events, s.applyPartitions(seen)...)
	events = append(events, s.applyConfigs(seen)...)
	events = append(events, s.applySubjects(seen)...)
	for i := range events {
		events[i].Topic = seen.topic
		events[i].At = seen.at
	}
	return events
}

func (s *topicState) applyID(seen *observation) []model.Event {
	isStored := seen.id != "" && seen.id == s.ID
	if isStored || seen.at.Before(s.At) {
		return nil
	}
	hasOtherID := seen.id != "" && s.ID != ""
	event := model.Event{Kind: model.EventReplaced, Since: s.At, Old: s.ID, New: seen.id}
	s.ID = cmp.Or(seen.id, s.ID)
	if !hasOtherID && !seen.isReplacement {
		return nil
	}
	return []model.Event{event}
}

func (s *topicState) applyPartitions(seen *observation) []model.Event {
	if seen.at.Before(s.At) {
		return nil
	}
	if seen.partitions == 0 && !s.At.IsZero() {
		return nil
	}

	var events []model.Event
	update := func(kind model.EventKind, stored *int, observed int) {
		if observed == 0 {
			return
		}
		if *stored > 0 && *stored != observed {
			events = append(events, model.Event{
				Kind:  kind,
				Since: s.At,
				Old:   strconv.Itoa(*stored),
				New:   strconv.Itoa(observed),
			})
		}
		*stored = observed
	}
	update(model.EventPartitions, &s.Partitions, seen.partitions)
	update(model.EventReplication, &s.Replication, seen.replication)

	s.At = seen.at
	return events
}

func (s *topicState) applyConfigs(seen *observation) []model.Event {
	if !seen.configs.Known || seen.at.Before(s.ConfigsAt) {
		return nil
	}
	if seen.configsSum == s.ConfigsSum {
		s.ConfigsAt = seen.at
		return nil
	}

	var events []model.Event
	settings := make(map[string]string, len(seen.configs.Value))
	for _, config := range seen.configs.Value {
		settings[config.Name] = config.Value
		if s.isChanged(config) {
			events = append(events, model.Event{
				Kind:    model.EventConfig,
				Since:   s.ConfigsAt,
				Name:    config.Name,
				Old:     s.settings[config.Name],
				New:     config.Value,
				Default: !config.Override,
			})
		}
	}

	s.settings = settings
	s.ConfigsSum = seen.configsSum
	s.ConfigsAt = seen.at
	return events
}

// isChanged reports whether a setting differs from the stored one. A new setting
// that has its default is no change, because it came with an upgrade of the brokers.
func (s *topicState) isChanged(config model.Config) bool {
	stored, wasStored := s.settings[config.Name]
	if s.settings == nil || stored == config.Value {
		return false
	}
	return wasStored || config.Override
}

// applySubjects never removes a subject, because which ones a topic is found to use can depend on its sample.
func (s *topicState) applySubjects(seen *observation) []model.Event {
	if seen.subjects == nil || seen.at.Before(s.SubjectsAt) {
		return nil
	}
	if s.Subjects == nil {
		s.Subjects = map[string]subjectState{}
	}

	var events []model.Event
	for _, subject := range seen.subjects {
		events = append(events, s.applySubject(subject, seen.at)...)
	}
	s.SubjectsAt = seen.at
	return events
}

func (s *topicState) applySubject(observed seenSubject, at time.Time) []model.Event {
	name := observed.name
	stored := s.Subjects[name]
	if observed.version < stored.Version && at.Sub(stored.VersionAt) < registryCacheLag {
		return nil
	}

	// The subjects that a topic has when they are first resolved are not changes.
	var events []model.Event
	if stored.Version == 0 && !s.SubjectsAt.IsZero() {
		events = append(events, model.Event{Kind: model.EventSchema, Name: name, New: strconv.Itoa(observed.version)})
	}
	if stored.Version != 0 && stored.Version != observed.version {
		events = append(events, model.Event{
			Kind:  model.EventSchema,
			Since: stored.VersionAt,
			Name:  name,
			Old:   strconv.Itoa(stored.Version),
			New:   strconv.Itoa(observed.version),
		})
	}
	stored.Version = observed.version
	stored.VersionAt = at

	if observed.level != "" {
		if stored.Level != "" && stored.Level != observed.level {
			events = append(events, model.Event{
				Kind:  model.EventCompatibility,
				Since: stored.LevelAt,
				Name:  name,
				Old:   stored.Level,
				New:   observed.level,
			})
		}
		stored.Level = observed.level
		stored.LevelAt = at
	}

	s.Subjects[name] = stored
	return events
}
