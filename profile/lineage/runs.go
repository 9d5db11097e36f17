package lineage

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/model/diag"
)

// maxSilence is how long a streaming run may send nothing beside another that does, and still count as running.
// Flink's listener reports once a minute.
const maxSilence = 5 * time.Minute

var errNoStartEvent = diag.New(diag.NotFound, "a job is running, but no event names its datasets").
	WithHint("keep START events for as long as their jobs run")

// readRuns adds the jobs that OpenLineage events and Flink describe. The two are read together
// because they complete each other: an event names a job's topics, and a plan says what the job does with them.
func readRuns(ctx context.Context, in *inputs, found *findings) {
	running, compiled := readFlink(ctx, in, found)
	runsByJob := readEvents(ctx, in, found)
	for _, r := range runsWithoutStart(runsByJob) {
		found.Warnings.AddError(errNoStartEvent, r.job.Name)
	}

	withoutEvents := matchRunningJobs(in, running, runsByJob)
	var runs []*run
	for _, name := range slices.SortedFunc(maps.Keys(runsByJob), qualifiedName.compare) {
		runs = append(runs, runsByJob[name].current()...)
	}
	runs = matchCompiledPlans(in, compiled, append(runs, withoutEvents...))

	for _, r := range runs {
		r.addPlan(found)
		r.addTopicsFromMetrics(in)
	}
	runs = slices.DeleteFunc(runs, func(r *run) bool { return !r.hasDatasets() })
	renameNamesakes(runs)
	for _, r := range runs {
		found.jobs = append(found.jobs, r.job)
		if r.running != nil || r.compiled != nil {
			found.plannedJobs = append(found.plannedJobs, r.job.Vertex)
		}
	}
	claimClients(ctx, in, runs, found)
}

// run is what is known of one run of a job. Each of its events may name only some of the datasets.
type run struct {
	id  string
	job *model.Job

	firstEvent time.Time
	lastEvent  time.Time
	// streaming, started, reportsRunning, ended and failed are set if any event says so.
	streaming      bool
	started        bool
	reportsRunning bool
	ended          bool
	failed         bool

	// The rest is for a Flink job. running and compiled are nil unless the job has such a plan.
	flinkJobID string
	sources    flinkTables
	sinks      flinkTables
	running    *flinkJob
	compiled   *flinkJob
}

func newRun(id string, job *model.Job) *run {
	return &run{id: id, job: job, sources: flinkTables{}, sinks: flinkTables{}}
}

func (r *run) hasDatasets() bool { return len(r.job.Inputs) > 0 || len(r.job.Outputs) > 0 }

// lacksStart reports whether the run goes on, and its datasets are in an event that has not been read.
func (r *run) lacksStart() bool {
	return r.reportsRunning && !r.ended && !r.started && !r.hasDatasets()
}

// runsBeside reports whether a streaming run has gone on since another began, so that the other has not replaced it.
func (r *run) runsBeside(other *run) bool {
	isRecent := other.lastEvent.Sub(r.lastEvent) <= maxSilence
	return r.streaming && !r.ended && isRecent && r.lastEvent.After(other.firstEvent)
}

// compareRuns orders runs by their last events.
func compareRuns(a, b *run) int {
	return cmp.Or(a.lastEvent.Compare(b.lastEvent), cmp.Compare(a.id, b.id))
}

// jobRuns holds the runs of one job by their ids.
type jobRuns map[string]*run

// add adds an event to its run.
func (runs jobRuns) add(in *inputs, e *event) {
	job := jobOfEvent(in, e)
	eventTime := e.time()

	// An event without a run describes the whole job, so it counts as a run of its own.
	id := cmp.Or(e.Run.RunID, e.EventTime)
	r := runs[id]
	if r == nil {
		r = newRun(id, job)
		r.firstEvent = eventTime
		runs[id] = r
	} else {
		// Not every event has the facets that name the engine.
		if r.job.Platform == unknownPlatform {
			r.job.Vertex = job.Vertex
			r.job.Type = job.Type
		}
		r.job.Absorb(job)
		// A streaming job can repeat its datasets at every checkpoint, and they would pile up.
		r.job.Tidy()
	}

	if eventTime.Before(r.firstEvent) {
		r.firstEvent = eventTime
	}
	if eventTime.After(r.lastEvent) {
		r.lastEvent = eventTime
	}
	r.streaming = r.streaming || e.Job.Facets.JobType.ProcessingType == "STREAMING"
	r.started = r.started || e.EventType == "START"
	r.reportsRunning = r.reportsRunning || e.EventType == "RUNNING"
	r.ended = r.ended || e.isEnd()
	r.failed = r.failed || e.isFailure()

	r.flinkJobID = cmp.Or(e.Run.Facets.Flink.JobID, r.flinkJobID)
	r.sources.addFromEvent(in, e.Inputs)
	r.sinks.addFromEvent(in, e.Outputs)
}

// current returns the runs that describe the job now: those that Flink lists, or else the newest,
// and any that run beside that. A run that failed may not have reached all of its datasets,
// so it counts only if all runs failed.
func (runs jobRuns) current() []*run {
	all := slices.SortedFunc(maps.Values(runs), compareRuns)
	all = slices.DeleteFunc(all, func(r *run) bool { return !r.hasDatasets() })
	if len(all) == 0 {
		return nil
	}

	rank := func(r *run) int {
		switch {
		case r.running != nil:
			return 2
		case !r.failed:
			return 1
		default:
			return 0
		}
	}
	newest := slices.MaxFunc(all, func(a, b *run) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), compareRuns(a, b))
	})

	var current []*run
	for _, r := range slices.Backward(all) {
		if r == newest || r.running != nil || r.runsBeside(newest) {
			r.job.Partial = r.failed || len(r.job.Inputs) == 0 || len(r.job.Outputs) == 0
			current = append(current, r)
		}
	}
	return current
}

// runsWithoutStart returns the runs that lack their START events, sorted by id.
func runsWithoutStart(runsByJob map[qualifiedName]jobRuns) []*run {
	var lacking []*run
	for _, runs := range runsByJob {
		for _, r := range runs {
			if r.lacksStart() {
				lacking = append(lacking, r)
			}
		}
	}
	slices.SortFunc(lacking, func(a, b *run) int { return cmp.Compare(a.id, b.id) })
	return lacking
}

// renameNamesakes tells apart the streaming jobs that share a name but write different datasets, as in
// "enrich to totals". Unlike a run's id or the order of starting, what a job writes outlasts a restart.
func renameNamesakes(runs []*run) {
	outputsOf := func(r *run) string {
		var names []string
		for _, output := range r.job.Outputs {
			names = append(names, output.Label())
		}
		return strings.Join(sortedDistinct(names), " and ")
	}

	namesakes := map[model.Vertex][]*run{}
	for _, r := range runs {
		isStreaming := r.streaming || r.running != nil || r.compiled != nil
		if isStreaming && len(r.job.Outputs) > 0 {
			namesakes[r.job.Vertex] = append(namesakes[r.job.Vertex], r)
		}
	}
	for _, group := range namesakes {
		first := outputsOf(group[0])
		if !slices.ContainsFunc(group, func(r *run) bool { return outputsOf(r) != first }) {
			continue
		}
		for _, r := range group {
			r.job.Name += " to " + outputsOf(r)
		}
	}
}
