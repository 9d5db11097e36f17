package ingest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topiclens/export/datahub/datahubtest"
	"topiclens/kafka/recording/archive"
	"topiclens/model/recipe"
	"topiclens/profile/history"
)

// taped is a recorded run.
type taped struct {
	t       *testing.T
	report  *Report
	archive *archive.Reader
	// file has the proposals of the last replay.
	file string
}

// tape records a run of the world, and then ends its cluster and registry.
func tape(ctx context.Context, t *testing.T, w *world) *taped {
	t.Helper()
	w.options.Seed = 42
	report, recorded, err := Record(ctx, w.recipe(), w.options, Destination{Password: "p", Path: t.TempDir()})
	opened, openErr := archive.Open(recorded.Where, "p")
	if err := cmp.Or(err, openErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(opened.Close)
	w.Outage()
	w.Registry.Close()
	return &taped{t, report, opened, filepath.Join(t.TempDir(), "replayed.json")}
}

// replay runs on another day with another seed, after change has had the recipe.
func (r *taped) replay(to recipe.Sink, change func(*recipe.Recipe)) *Report {
	r.t.Helper()
	replay, err := OpenReplay(r.archive)
	if err != nil {
		r.t.Fatal(err)
	}
	if change != nil {
		change(replay.Recipe)
	}
	store := history.Store{Path: filepath.Join(r.t.TempDir(), "state.db")}
	report, err := replay.Run(r.t.Context(), to, Options{Now: time.Now, Seed: 7, History: store})
	if _, noStore := os.Stat(store.Path); err != nil || noStore == nil {
		r.t.Fatalf("it failed, or wrote to the history: %v", err)
	}
	return report
}

func (r *taped) toFile(change func(*recipe.Recipe)) *Report {
	r.t.Helper()
	return r.replay(recipe.NewFileSink(r.file), change)
}

func (r *taped) members() string {
	var all strings.Builder
	for _, name := range r.archive.Names() {
		data, _ := r.archive.Read(name)
		all.Write(data)
	}
	return all.String()
}

func putFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAReplayGivesTheSameBytesWithAnyNumberOfWorkers(t *testing.T) {
	w := newWorld(t, nil)
	// Whether this schema is fetched by its id or by its subject depends on which topic comes first.
	encode := w.Avro("a-value", `{"type":"record","name":"R","fields":[{"name":"password","type":"long"}]}`)
	for _, topic := range []string{"a", "b", "c"} {
		w.Topic(topic, 3)
		w.Fill(topic, 3, 600, func(n int) any { return encode(map[string]any{"password": n}) })
	}
	described := putFile(t, "topics.yml", "topics: {a: {description: 'password: the hash'}}")
	declared := putFile(t, "jobs.yml", "jobs: [{name: copy, inputs: [a], outputs: [b]}]")
	w.config = fmt.Sprintf(`profiling: {enabled: true, sampling_strategy: random, sample_size: 50, max_workers: 1}, schema_resolution: {enabled: true},
		runtime: {enabled: true}, descriptions: {file: %q}, lineage: {consumer_groups: true, declared: %q}, external_url_base: 'http://x/\${a}', platform_instance: 1.10`, described, declared)
	r := tape(t.Context(), t, w)
	same(t, said(&r.report.Failures), "[]")
	same(t, cmp.Or(os.Remove(described), os.Remove(declared)), nil)
	contains(t, readFile(t, w.file), "password: the hash", "dataJob", "datasetProfile", "${a}", "1.10.a")

	for _, workers := range []int{1, 8} {
		same(t, said(&r.toFile(func(r *recipe.Recipe) { r.Source.Profiling.MaxWorkers = workers }).Failures), "[]")
		same(t, readFile(t, r.file), readFile(t, w.file))
	}
	report := r.toFile(func(r *recipe.Recipe) { r.Source.TopicPatterns.Deny = []*recipe.Regexp{regexpOf(t, "a$")} })
	same(t, said(&report.Failures), "[]")

	report = r.toFile(func(r *recipe.Recipe) {
		r.Source.Descriptions.File = "other.yml"
	})
	contains(t, said(&report.Failures), "the recording lacks the file for other.yml")
}

func TestARecordingHasNoSecretOfAConnectorAndGivesTheSameLineage(t *testing.T) {
	const secrets = `"database.password": "hunter2", "aws.secret.access.key": "hunter2", "db.pass": "hunter2",
		"sasl.jaas.config": "PlainLoginModule required password=\"hunter2\";", "connect.cosmos.master.key": "hunter2",
		"headers": "X-Key: hunter2", "transforms.sign.key": "hunter2", "topics": "pay", "connector.class": "JdbcSinkConnector"`
	var connectors []string
	for i, address := range []string{
		"jdbc:postgresql://me:hunter2@db/shop", "jdbc:mysql://db/shop?user=me&password=hunter2",
		"jdbc:sqlserver://db;password={a;hunter2};databaseName=shop", "jdbc:oracle:thin:me/hunter2@db:1521/shop",
	} {
		connectors = append(connectors, fmt.Sprintf(`"c%d": {"info": {"type": "sink", "config": {"connection.url": %q, "connection.user": "me", %s}}}`, i, address, secrets))
	}
	worker := httptest.NewServer(http.HandlerFunc(func(to http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(to, "{"+strings.Join(connectors, ",")+"}")
	}))
	defer worker.Close()
	w := newWorld(t, []string{"pay"})
	w.config = fmt.Sprintf("lineage: {connect: [{url: %q}]}", worker.URL)
	r := tape(t.Context(), t, w)
	worker.Close()
	lacks(t, r.members(), "hunter2")
	contains(t, readFile(t, w.file), "postgres,shop.public.pay", "mysql,shop.pay", "mssql,shop.dbo.pay", "oracle,me.pay")
	same(t, said(&r.toFile(nil).Failures), "[]")
	same(t, readFile(t, r.file), readFile(t, w.file))
}

func regexpOf(t *testing.T, expression string) *recipe.Regexp {
	re, err := recipe.CompileRegexp(expression, false)
	if err != nil {
		t.Fatal(err)
	}
	return re
}

func TestAReplayFailsAsItsRunDid(t *testing.T) {
	for says, spoil := range map[string]func(*world){
		"cannot reach Kafka":       func(w *world) { w.Outage() },
		"cannot read the registry": func(w *world) { w.Registry.Close(); w.connection += ", schema_registry_config: {max.retries: 0}" },
		"the broker answered":      func(w *world) { w.Refuse(kmsg.DescribeConfigs, kerr.InvalidRequest, "pay") },
		"create the folder":        func(w *world) { w.sink = strings.Replace(w.sink, "out.json", "none/out.json", 1) },
	} {
		w := newWorld(t, []string{"pay", "ship"})
		spoil(w)
		_, recorded, _ := Record(t.Context(), w.recipe(), w.options, Destination{Password: "p", Path: t.TempDir()})
		opened, err := archive.Open(recorded.Where, "p")
		if err != nil {
			t.Fatal(err)
		}
		r := &taped{t: t, archive: opened, file: w.file}
		contains(t, opened.Manifest.Exception.Message, says)
		same(t, wording(r.toFile(nil).Failures.List()), opened.Manifest.Exception.Message)
		opened.Close()
	}
}

func TestAnInterruptedRunIsStillRecorded(t *testing.T) {
	w := newWorld(t, []string{"pay"})
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	w.watch(kmsg.DescribeConfigs, interrupt)
	r := tape(ctx, t, w)
	same(t, r.archive.Manifest.Exception.Type, "Interrupted")
	contains(t, said(&r.toFile(nil).Failures), "the recorded run was interrupted")
}

func TestAReplayRunsNoProgramAndWritesOnlyItsOutput(t *testing.T) {
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	dir := t.TempDir()
	program := filepath.Join(dir, "registry")
	same(t, os.Symlink(os.Args[0], program), nil)
	w := newWorld(t, []string{"pay", "plain", "old"})
	w.config = fmt.Sprintf(`schema_registry_class: "exec:%s %s", ingest_schemas_as_entities: true,
		stateful_ingestion: {enabled: true, state_provider: {type: file, config: {filename: %s/state.json}}}`, program, pluginArgument, dir)
	w.top = fmt.Sprintf("pipeline_name: p, run_id: ../../run, reporting: [{type: file, config: {filename: %s/report.json}}]", dir)
	w.run()
	w.delete("old")
	r := tape(t.Context(), t, w)
	want := readFile(t, w.file)
	contains(t, want, `"removed": true`, "cents")
	for _, name := range []string{program, dir + "/state.json", dir + "/report.json", w.file} {
		same(t, os.Remove(name), nil)
	}

	same(t, said(&r.toFile(nil).Failures), "[]")
	same(t, readFile(t, r.file), want)
	for _, folder := range []string{dir, filepath.Dir(w.file)} {
		written, _ := os.ReadDir(folder)
		same(t, len(written), 0)
	}
	replay, _ := OpenReplay(r.archive)
	same(t, replay.DefaultOutput().File.Filename, filepath.Join(os.TempDir(), "datahub_replay_.._.._run.json"))
}

func TestAReplayReachesOnlyTheServerThatItIsGiven(t *testing.T) {
	w := live(t, "pay", "ship")
	w.run()
	w.annotate("pay", `"doc":"Newer."`)
	w.sink = strings.Replace(w.sink, "retry_max_times", "token: hunter2-hunter2, retry_max_times", 1)
	w.connection += `, schema_registry_config: {basic.auth.user.info: "me:hunter2"}, consumer_config: {security.protocol: PLAINTEXT, sasl.jaas.config: 'PlainLoginModule required username="me" password="hunter2";'}`
	r := tape(t.Context(), t, w)
	same(t, said(&r.report.Failures), "[]")
	lacks(t, r.members(), "hunter2")
	requests := len(w.server.Requests())

	// A file gets what the run sent, reconciled with the catalogue as it was.
	report := r.toFile(nil)
	same(t, fmt.Sprint(said(&report.Failures), report.Datasets), fmt.Sprint("[]", r.report.Datasets))
	same(t, readOutput(t, r.file)["pay"]["datasetProperties"], w.stored("pay", "datasetProperties"))

	other := datahubtest.New(t)
	same(t, said(&r.replay(other.Sink(), nil).Failures), "[]")
	contains(t, other.Get(urn("ship"), "datasetProperties"), "About ship.")
	same(t, len(w.server.Requests()), requests)
}
