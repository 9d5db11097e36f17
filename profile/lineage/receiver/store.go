package receiver

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"topiclens/model/diag"
	"topiclens/model/disk"
)

const (
	// maxOpenRunsOfJob bounds the runs that never report their end, as when a job is killed again and again.
	maxOpenRunsOfJob = 20
	// heartbeatSaveInterval is how often the file is written for events that only say that a job is still running.
	heartbeatSaveInterval = 30 * time.Second
)

var errFull = errors.New("the events of running jobs fill the 16 MiB that are kept")

type jobName struct{ Namespace, Name string }

// event is the text of an event, with what decides whether it is kept.
type event struct {
	EventType string
	Job       jobName
	Run       struct{ RunID string }
	Inputs    []dataset
	Outputs   []dataset
	// Dataset is set, in place of the rest, in an event about a dataset.
	Dataset dataset

	line []byte
	// datasets is a digest of Inputs and Outputs. It leaves out their statistics, which change with every event.
	datasets [sha256.Size]byte
}

type dataset struct {
	Namespace string
	Name      string
	Facets    struct{ ColumnLineage, Schema, Symlinks json.RawMessage }
}

func parseEvent(data []byte) (*event, bool) {
	if !json.Valid(data) {
		return nil, false
	}
	line, err := withMaskedSQL(data)
	if err != nil {
		return nil, false
	}
	e := event{line: line}
	if json.Unmarshal(line, &e) != nil {
		return nil, false
	}
	e.datasets = sha256.Sum256(fmt.Appendf(nil, "%q %q", e.Inputs, e.Outputs))
	return &e, e.Job.Name != "" || e.Dataset.Name != ""
}

func (e *event) hasDatasets() bool { return len(e.Inputs) > 0 || len(e.Outputs) > 0 }

// runState says how a run has ended, if it has.
type runState int

const (
	open runState = iota
	completed
	failed
)

// run holds the events that are kept of one run. It is not changed once it is in a store.
type run struct {
	job    jobName
	id     string
	state  runState
	events []*event
}

// with returns the run with one more event.
// It keeps the first event, the first with each set of datasets, and the last.
func (r run) with(e *event) run {
	r.events = slices.Clone(r.events)
	if last := len(r.events) - 1; last > 0 && !addsDatasets(r.events[:last], r.events[last]) && r.state == open {
		r.events = r.events[:last]
	}
	if r.state != open && !addsDatasets(r.events, e) {
		return r // The event that ended the run stays its last.
	}
	r.events = append(r.events, e)

	switch {
	case e.EventType == "FAIL" || e.EventType == "ABORT":
		r.state = failed
	case e.EventType == "COMPLETE" || r.id == "": // An event without a run describes the whole job.
		r.state = completed
	}
	return r
}

func addsDatasets(earlier []*event, e *event) bool {
	hasSameDatasets := func(other *event) bool { return other.datasets == e.datasets }
	return e.hasDatasets() && !slices.ContainsFunc(earlier, hasSameDatasets)
}

func (r run) size() int {
	size := 0
	for _, e := range r.events {
		size += len(e.line)
	}
	return size
}

// store keeps events in a file. It is safe for concurrent use.
type store struct {
	file string
	now  func() time.Time

	mu sync.Mutex
	// runs are in the order of their last events.
	runs    []run
	savedAt time.Time
}

// openStore reads the file, or creates it. It refuses a file that holds anything else, since it will replace it.
func openStore(file string, now func() time.Time) (*store, error) {
	s := &store{file: file, now: now}
	if _, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) {
		_ = os.MkdirAll(filepath.Dir(file), 0o700) // If it fails, writing the file says why.
		return s, s.save(nil)
	}

	data, err := disk.Read(file)
	if err != nil {
		return nil, err
	}
	for line := range bytes.Lines(bytes.TrimSpace(data)) {
		e, isEvent := parseEvent(line)
		if !isEvent {
			return nil, diag.Errorf(diag.Invalid, "%s has a line that is not an OpenLineage event", file).
				WithHint("give a file that only topiclens writes")
		}
		s.runs = withEvent(s.runs, e)
	}
	return s, s.save(s.runs)
}

// add keeps an event. If it fails, the store is as it was.
func (s *store) add(e *event) error {
	if e.Job.Name == "" {
		return nil // An event about a dataset has no lineage.
	}
	s.mu.Lock()
	defer s.mu.Unlock()

	runs, err := fitToFile(withEvent(s.runs, e))
	if err != nil {
		return err
	}
	isHeartbeat := e.EventType == "RUNNING" && !e.hasDatasets()
	if !isHeartbeat || s.now().Sub(s.savedAt) >= heartbeatSaveInterval {
		if err := s.save(runs); err != nil {
			return err
		}
	}
	s.runs = runs
	return nil
}

func (s *store) save(runs []run) error {
	var data []byte
	for _, r := range runs {
		for _, e := range r.events {
			data = append(data, e.line...)
		}
	}
	// Facets can hold a job's settings.
	if err := disk.Write(s.file, data, disk.Private); err != nil {
		return err
	}
	s.savedAt = s.now()
	return nil
}

// withEvent returns a copy of the runs with an event added. Of the runs of
// its job that have ended, only the last that completed and the last that failed stay.
func withEvent(runs []run, e *event) []run {
	runs = slices.Clone(runs)
	current := run{job: e.Job, id: e.Run.RunID}
	isCurrent := func(r run) bool { return r.job == e.Job && r.id == e.Run.RunID && r.id != "" }
	if index := slices.IndexFunc(runs, isCurrent); index >= 0 {
		current = runs[index]
		runs = slices.Delete(runs, index, index+1)
	}
	current = current.with(e)

	// A run without datasets says nothing, and must not push out one that has some.
	if current.state != open && !slices.ContainsFunc(current.events, (*event).hasDatasets) {
		return runs
	}

	limit := 1
	if current.state == open {
		limit = maxOpenRunsOfJob
	}
	isAlike := func(r run) bool { return r.job == current.job && r.state == current.state }
	alike := 0
	for _, r := range runs {
		if isAlike(r) {
			alike++
		}
	}
	if alike >= limit {
		oldest := slices.IndexFunc(runs, isAlike)
		runs = slices.Delete(runs, oldest, oldest+1)
	}
	return append(runs, current)
}

// fitToFile drops the oldest runs that have ended until the rest fit in a file that can be read.
func fitToFile(runs []run) ([]run, error) {
	size := 0
	for _, r := range runs {
		size += r.size()
	}
	for size > disk.MaxBytes {
		oldest := slices.IndexFunc(runs, func(r run) bool { return r.state != open })
		if oldest < 0 {
			return nil, errFull
		}
		size -= runs[oldest].size()
		runs = slices.Delete(runs, oldest, oldest+1)
	}
	return runs, nil
}
