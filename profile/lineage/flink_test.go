package lineage_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"topiclens/kafka/flink"
	"topiclens/model"
	"topiclens/profile/lineage"
	"topiclens/profile/lineage/flinkplan"
)

// flinkData has what Flink 2.2.1 gave for the jobs of jobs.sql, without the members that nothing reads.
const flinkData = "../../testdata/flink"

func readFlinkData(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(flinkData, name))
	check(t, err)
	return string(data)
}

// flinkFixture is a cluster with some of the jobs' topics, and a server that answers as Flink did.
type flinkFixture struct {
	*fixture
	// responses are keyed by path.
	responses map[string]json.RawMessage
	// url, events and allPlans are keys for a lineage block.
	url, events, allPlans string
}

func newFlinkFixture(t *testing.T) *flinkFixture {
	f := &flinkFixture{fixture: newFixture(t, "fl.orders", "fl.totals", "fl.notes")}
	check(t, json.Unmarshal([]byte(readFlinkData(t, "rest.json")), &f.responses))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		response, found := f.responses[r.URL.Path]
		if !found {
			http.Error(w, secret, http.StatusNotFound)
			return
		}
		_, _ = w.Write(response)
	}))
	t.Cleanup(server.Close)
	f.url = "flink: [{url: '" + server.URL + "'}]"

	f.files["events"] = readFlinkData(t, "events.jsonl")
	f.events = "openlineage: [{path: events}]"

	f.allPlans = f.addPlans("plans")
	return f
}

// addPlans adds the compiled plans in a folder of flinkData, and returns the key of a lineage block that names them.
func (f *fixture) addPlans(folder string) string {
	plans, err := os.ReadDir(filepath.Join(flinkData, folder))
	check(f.t, err)
	var entries []string
	for _, plan := range plans {
		f.files[plan.Name()] = readFlinkData(f.t, folder+"/"+plan.Name())
		entries = append(entries, "{plan: "+plan.Name()+"}")
	}
	return "flink: [" + strings.Join(entries, ", ") + "]"
}

// mappingLines returns the mappings of fields, in the form of mappings.txt.
func mappingLines(graph *lineage.Graph) []string {
	name := func(column model.Column) string { return strings.TrimPrefix(column.Of.Name, "fl.") + ":" + column.Name }
	var lines []string
	for _, job := range graph.Jobs {
		for _, mapping := range job.Mappings {
			var from []string
			for _, column := range mapping.From {
				from = append(from, name(column))
			}
			prefix := job.Name + ": " + name(mapping.To)
			switch {
			case mapping.Unknown != "" && mapping.To.Name == "":
				lines = append(lines, prefix+"(all) unknown: "+mapping.Unknown)
			case mapping.Unknown != "":
				lines = append(lines, prefix+" unknown: "+mapping.Unknown)
			case mapping.To.Name != "":
				lines = append(lines, prefix+" = "+mapping.Transform+" from ["+strings.Join(from, ", ")+"]")
			}
		}
	}
	return lines
}

func jobNamed(t *testing.T, graph *lineage.Graph, name string) *model.Job {
	t.Helper()
	index := slices.IndexFunc(graph.Jobs, func(job *model.Job) bool { return job.Name == name })
	if index < 0 {
		t.Fatalf("no job %s in %q", name, jobLines(graph))
	}
	return graph.Jobs[index]
}

func hasJob(graph *lineage.Graph, name string) bool {
	return slices.ContainsFunc(graph.Jobs, func(job *model.Job) bool { return job.Name == name })
}

func TestRunningAndCompiledPlansGiveTheMappingsOfTheSQL(t *testing.T) {
	t.Parallel()
	f := newFlinkFixture(t)
	want := strings.Split(strings.TrimSpace(readFlinkData(t, "mappings.txt")), "\n")

	compiled := f.read(f.allPlans)
	running := f.read(f.url + ", " + f.events)
	for _, graph := range []*lineage.Graph{compiled, running, f.read(f.allPlans + ", " + f.events)} {
		equal(t, mappingLines(graph), want)
		wantNoEntries(t, graph.Failures)
		wantEntry(t, graph.Warnings, "not traced through the operator Match")
	}

	for _, job := range compiled.Jobs {
		equal(t, jobNamed(t, running, job.Name).Filter, job.Filter)
		equal(t, jobNamed(t, running, job.Name).Aggregation, job.Aggregation)
	}
	totals := jobNamed(t, running, "order-totals")
	equal(t, totals.Filter, "(status = 'PAID') AND (amount > 5)")
	equal(t, totals.Aggregation, "COUNT(*), SUM(amount) by customer_id in TUMBLE(placed_at, size 1 min)")
	equal(t, jobNamed(t, running, "statement-set").Filter, "for notes: amount > 100")
}

func TestRowsKeysOddNamesAndRarerOperatorsGiveTheMappingsOfTheSQL(t *testing.T) {
	t.Parallel()
	f := newFixture(t)

	graph := f.read(f.addPlans("more/plans"))

	lines := mappingLines(graph)
	for _, job := range graph.Jobs {
		if job.Filter != "" {
			lines = append(lines, job.Name+" filter: "+job.Filter)
		}
	}
	equal(t, strings.Join(lines, "\n")+"\n", readFlinkData(t, "more/mappings.txt"))
	wantEntry(t, graph.Warnings, "looks rows up in is left out")
}

func TestALiteralInARunningPlanCanHoldALineBreak(t *testing.T) {
	t.Parallel()
	vertex := flink.Vertex{Description: "[1]:TableSourceScan(table=[[c, d, a]], fields=[x])<br/>" +
		"+- [2]:Calc(select=[REPLACE(x, '<br/>', ' ') AS y])<br/>   +- out[3]: Writer<br/>"}

	outputs := flinkplan.FromVertices([]flink.Vertex{vertex}).Trace(flinkplan.Schemas{
		Sources: tableFields{"c.d.a": fieldsNamed("x")},
		Sinks:   tableFields{"out": fieldsNamed("y")},
	})

	equal(t, outputs[0].Fields[0].Expression, "REPLACE(x, '\n', ' ')")
}

func TestACascadingPlanGivesNoMappingsAndSaysWhy(t *testing.T) {
	t.Parallel()
	f := newFlinkFixture(t)
	branch := regexp.MustCompile(`<br/>[ :]*[+:]- `)
	f.editPlans(func(vertices []flink.Vertex) {
		for i := range vertices {
			oneLine := branch.ReplaceAllString(vertices[i].Description, " -&gt; ")
			vertices[i].Description = strings.TrimSuffix(oneLine, "<br/>")
		}
	})

	graph := f.read(f.url + ", " + f.events)

	equal(t, mappingLines(graph), nil)
	equal(t, linkNames(jobNamed(t, graph, "order-totals").Outputs), "fl.totals")
	wantEntry(t, graph.Warnings, "set pipeline.vertex-description-mode to TREE")
}

func TestLiteralsInEventsAreMasked(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.files["events"] = `{"eventType": "START", "run": {"runId": "r"},
		"job": {"name": "SELECT id FROM a WHERE password = 'hunter2'"},
		"outputs": [{"namespace": "kafka://b", "name": "b", "facets": {"columnLineage": {
			"fields": {"token": {"transformationDescription": "hmac(id, 'hunter2')",
				"inputFields": [{"namespace": "kafka://b", "name": "a", "field": "id"}]}},
			"dataset": [{"namespace": "kafka://b", "name": "a", "field": "to", "transformations": [
				{"subtype": "FILTER", "description": "to <> 'kim@mail.example' AND status = 'PAID'"}]}]}}}]}`

	job := jobNamed(t, f.read("openlineage: [{path: events}]"), "SELECT id FROM a WHERE password = '••••'")

	equal(t, job.Filter, "to <> '••••' AND status = 'PAID'")
	equal(t, job.Mappings[0].Transform, job.Filter)
	equal(t, job.Mappings[1].Transform, "hmac(id, '••••')")
}

// editPlans changes the vertices of every running job.
func (f *flinkFixture) editPlans(edit func(vertices []flink.Vertex)) {
	for path, response := range f.responses {
		var parsed struct {
			Plan struct{ Nodes []flink.Vertex }
		}
		if strings.HasSuffix(path, "/plan") {
			check(f.t, json.Unmarshal(response, &parsed))
			edit(parsed.Plan.Nodes)
			edited, err := json.Marshal(parsed)
			check(f.t, err)
			f.responses[path] = edited
		}
	}
}

func TestTheOrderOfARunningJobsInputsDoesNotMatter(t *testing.T) {
	t.Parallel()
	f := newFlinkFixture(t)
	want := mappingLines(f.read(f.allPlans))

	f.editPlans(func(vertices []flink.Vertex) {
		slices.Reverse(vertices)
		for _, vertex := range vertices {
			slices.Reverse(vertex.Inputs)
		}
	})
	equal(t, mappingLines(f.read(f.url+", "+f.events)), want)
}

type tableFields = map[string][]flinkplan.Field

func fieldsNamed(names ...string) []flinkplan.Field {
	fields := make([]flinkplan.Field, len(names))
	for i, name := range names {
		fields[i].Name = name
	}
	return fields
}

func TestDamagedDescriptionsNeverPanic(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	newFlinkFixture(t).editPlans(func(vertices []flink.Vertex) {
		for range 20 {
			damaged := slices.Clone(vertices)
			text := &damaged[random.IntN(len(damaged))].Description
			at := random.IntN(len(*text))
			*text = (*text)[:at] + (*text)[min(at+random.IntN(30), len(*text)):]

			plan := flinkplan.FromVertices(damaged)
			schemas := flinkplan.Schemas{Sources: tableFields{}, Sinks: tableFields{}}
			for _, table := range plan.Sources() {
				schemas.Sources[table] = fieldsNamed("id", "email", "amount", "status")
			}
			for _, table := range plan.Sinks() {
				schemas.Sinks[table] = fieldsNamed("a", "b")
			}
			for _, output := range plan.Trace(schemas) {
				equal(t, len(output.Fields), 2)
			}
		}
	})
}

func TestAJoinWhoseSidesCannotBeToldApartIsNotGuessed(t *testing.T) {
	t.Parallel()
	// The table a feeds two vertices, so it may have been built for the other one, and be either side of the join.
	var vertices []flink.Vertex
	check(t, json.Unmarshal([]byte(`[
		{"id": "a", "description": "[1]:TableSourceScan(table=[[c, d, a]], fields=[x])"},
		{"id": "copy", "description": "copy[2]: Writer", "inputs": [{"id": "a"}]},
		{"id": "b", "description": "[4]:TableSourceScan(table=[[c, d, b]], fields=[x])"},
		{"id": "join", "inputs": [{"id": "a"}, {"id": "b"}], "description":
			"[7]:Join(joinType=[InnerJoin], where=[true], select=[x, x0])<br/>+- [8]:Calc(select=[x, 1 AS y])"},
		{"id": "out", "description": "out[9]: Writer", "inputs": [{"id": "join"}]}
	]`), &vertices))

	outputs := flinkplan.FromVertices(vertices).Trace(flinkplan.Schemas{
		Sources: tableFields{"c.d.a": fieldsNamed("x"), "c.d.b": fieldsNamed("x")},
		Sinks:   tableFields{"out": fieldsNamed("x", "y")},
	})

	const reason = "the running job's plan does not say which operator feeds which; give its compiled plan"
	equal(t, outputs[0].Fields, []flinkplan.Written{
		{Name: "x", Value: flinkplan.Value{Unknown: reason}},
		{Name: "y", Value: flinkplan.Value{Expression: "1"}},
	})
}

func TestAFlinkJobItsGroupAndItsProducerAreOneNode(t *testing.T) {
	t.Parallel()
	f := newFlinkFixture(t)
	f.Fill("fl.orders", 1, 20, func(n int) any { return n })
	f.Commit(t.Context(), "fl-orders-reader", "fl.orders", 20)
	f.Commit(t.Context(), "behind", "fl.orders", 3)
	f.Commit(t.Context(), "stopped-streams", "fl.orders", 20)
	f.Topic("stopped-streams-counts-changelog", 1)
	beginTransaction(t, f.Bootstrap(), "fl-totals-writer-0-7", "fl.totals")

	for _, sources := range []string{f.allPlans, f.url + ", " + f.events} {
		graph := f.read("consumer_groups: true, " + sources)
		totals := jobNamed(t, graph, "order-totals")
		equal(t, slices.Contains(totals.Inputs[0].Evidence, "consumer group fl-orders-reader"), true)
		equal(t, slices.Contains(totals.Outputs[0].Evidence, "transactions of fl-totals-writer"), true)
		equal(t, hasJob(graph, "fl-orders-reader") || hasJob(graph, "fl-totals-writer"), false)
		equal(t, hasJob(graph, "behind"), true)
	}

	// Metrics cannot tell two groups or two producers apart, so neither is taken.
	f.Commit(t.Context(), "behind", "fl.orders", 20)
	beginTransaction(t, f.Bootstrap(), "other-0-1", "fl.totals")
	graph := f.read("consumer_groups: true, " + f.url + ", " + f.events)
	for _, client := range []string{"fl-orders-reader", "behind", "fl-totals-writer", "other"} {
		jobNamed(t, graph, client)
	}
}

func TestWithoutEventsMetricsNameOnlyTheTopicsThatAreRead(t *testing.T) {
	t.Parallel()
	f := newFlinkFixture(t)

	graph := f.read(f.url)

	totals := jobNamed(t, graph, "order-totals")
	equal(t, linkNames(totals.Inputs), "fl.orders")
	equal(t, totals.Inputs[0].Evidence, []string{"Flink's metrics"})
	equal(t, len(totals.Outputs), 0)
	equal(t, totals.Partial, true)
	wantEntry(t, graph.Warnings, "names only the topics that a job reads")
}

func TestOneSourceOfFlinkThatFailsCostsOnlyItself(t *testing.T) {
	t.Parallel()
	f := newFlinkFixture(t)
	f.files["cut.json"] = `{"flinkVersion": "2.2", "password": "` + secret
	f.files["other.json"] = `{"plan": {}}`
	f.files["saved.json"] = "\ufeff" + strings.ReplaceAll(f.files["order-totals.json"], "\n", "\r\n")

	graph := f.read("flink: [{plan: cut.json}, {plan: other.json}, {plan: saved.json, name: totals}]")
	wantJobs(t, graph, "fl.orders -> totals -> fl.totals")
	wantEntry(t, graph.Failures, "cut.json: its JSON is broken")
	wantEntry(t, graph.Failures, "other.json: it is not a compiled plan")

	delete(f.responses, "/jobs/overview")
	graph = f.read(f.url + ", " + f.events)
	wantEntry(t, graph.Failures, "it answers 404")
	jobNamed(t, graph, "order-totals")
}

// streamingEvent returns an event of a run of the job "enrich" at a minute.
// A START writes the topic named like the run.
func streamingEvent(eventType, run string, minute int) string {
	datasets := ""
	if eventType == "START" {
		datasets = `, "inputs": [{"namespace": "kafka://b", "name": "in"}],` +
			`"outputs": [{"namespace": "kafka://b", "name": "` + run + `"}]`
	}
	at := time.Date(2026, 3, 2, 15, minute, 0, 0, time.UTC).Format(time.RFC3339)
	const job = `{"name": "enrich", "facets": {"jobType": {"integration": "FLINK", "processingType": "STREAMING"}}}`
	return fmt.Sprintf(`{"eventType": %q, "eventTime": %q, "run": {"runId": %q}, "job": %s%s}`,
		eventType, at, run, job, datasets)
}

func TestTwoRunningJobsWithOneNameAreBothShown(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.files["events"] = streamingEvent("START", "a", 0) + streamingEvent("START", "b", 1)
	wantJobs(t, f.read("openlineage: [{path: events}]"), "in -> enrich -> b")

	f.files["events"] += streamingEvent("RUNNING", "a", 2) + streamingEvent("RUNNING", "b", 3)
	wantJobs(t, f.read("openlineage: [{path: events}]"), "in -> enrich to a -> a", "in -> enrich to b -> b")

	f.files["events"] += streamingEvent("RUNNING", "a", 30)
	wantJobs(t, f.read("openlineage: [{path: events}]"), "in -> enrich -> a")
}

func TestAStartEventIsFoundBehindMaxEvents(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "events")
	f.Send("events", 0, streamingEvent("START", "old", 0), streamingEvent("START", "out", 1))
	f.Fill("events", 1, 20, func(n int) any { return streamingEvent("RUNNING", "out", 2+n) })

	graph := f.read("openlineage: [{topic: events, max_events: 5}]")
	wantJobs(t, graph, "in -> enrich -> out")
	wantNoEntries(t, graph.Warnings)

	f.Send("events", 0, streamingEvent("RUNNING", "lost", 30))
	wantEntry(t, f.read("openlineage: [{topic: events, max_events: 5}]").Warnings, "no event names its datasets")
}
