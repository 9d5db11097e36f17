package replay

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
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
	"topiclens/export/ingest"
	"topiclens/export/ingest/ingesttest"
	"topiclens/export/state"
	"topiclens/kafka/recording/archive"
	"topiclens/model/recipe"
	"topiclens/profile/history"
)

func TestMain(m *testing.M) { ingesttest.Main(m) }

type fixture = ingesttest.Fixture

var (
	must     = ingesttest.Must
	contains = ingesttest.Contains
	lacks    = ingesttest.Lacks
	messages = ingesttest.Messages
)

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	ingesttest.Equal(t, got, want)
}

// recordedRun is the archive of a run.
type recordedRun struct {
	t       *testing.T
	report  *ingest.Report
	archive *archive.Reader
	open    ingest.OpenFunc
	// file has the proposals of the last replay to a file.
	file string
}

// recordRun records a run of the fixture, which may fail, and then takes its cluster and registry away.
func recordRun(ctx context.Context, t *testing.T, f *fixture) *recordedRun {
	t.Helper()
	f.Options.Seed = 42
	report, recorded, err := Record(ctx, f.Recipe(), f.Options, Destination{Password: "p", Path: t.TempDir()})
	if !report.Failed() {
		must(t, err)
	}
	opened, err := archive.Open(recorded.Where, "p")
	must(t, err)
	t.Cleanup(opened.Close)

	f.Outage()
	f.Registry.Close()
	return &recordedRun{
		t:       t,
		report:  report,
		archive: opened,
		open:    f.Options.Open,
		file:    filepath.Join(t.TempDir(), "replayed.json"),
	}
}

// replayTo replays on another day and with another seed. change, if set, edits the recipe first.
func (r *recordedRun) replayTo(to recipe.Sink, change func(*recipe.Recipe)) *ingest.Report {
	r.t.Helper()
	replay, err := Open(r.archive)
	must(r.t, err)
	if change != nil {
		change(replay.Recipe)
	}

	store := history.Store{Path: filepath.Join(r.t.TempDir(), "state.db")}
	report, err := replay.Run(r.t.Context(), to, ingest.Options{Open: r.open, Now: time.Now, Seed: 7, History: store})
	must(r.t, err)
	if _, err := os.Stat(store.Path); !errors.Is(err, fs.ErrNotExist) {
		r.t.Error("the replay wrote to the history")
	}
	return report
}

func (r *recordedRun) replayToFile(change func(*recipe.Recipe)) *ingest.Report {
	r.t.Helper()
	return r.replayTo(recipe.NewFileSink(r.file), change)
}

// expectReplayToWrite replays to a file, and expects no failure and exactly this output.
func (r *recordedRun) expectReplayToWrite(want string) *ingest.Report {
	r.t.Helper()
	report := r.replayToFile(nil)
	equal(r.t, messages(&report.Failures), "")
	equal(r.t, ingesttest.ReadFile(r.t, r.file), want)
	return report
}

// content returns all members of the archive, decrypted.
func (r *recordedRun) content() string {
	var all strings.Builder
	for _, name := range r.archive.Names() {
		data, err := r.archive.Read(name)
		must(r.t, err)
		all.Write(data)
	}
	return all.String()
}

func TestAReplayGivesTheSameBytesWithAnyNumberOfWorkers(t *testing.T) {
	f := ingesttest.WithFileSink(t)
	// Whether this schema is fetched by its id or by its subject depends on which topic comes first.
	encode := f.Avro("a-value", `{"type":"record","name":"R","fields":[{"name":"password","type":"long"}]}`)
	for _, topic := range []string{"a", "b", "c"} {
		f.Topic(topic, 3)
		f.Fill(topic, 3, 600, func(n int) any { return encode(map[string]any{"password": n}) })
	}
	descriptions := ingesttest.TempFile(t, "topics.yml", "topics: {a: {description: 'password: the hash'}}")
	jobs := ingesttest.TempFile(t, "jobs.yml", "jobs: [{name: copy, inputs: [a], outputs: [b]}]")
	f.SourceKeys = fmt.Sprintf(`
		profiling: {enabled: true, sampling_strategy: random, sample_size: 50, max_workers: 1},
		schema_resolution: {enabled: true}, runtime: {enabled: true},
		descriptions: {file: %q}, lineage: {consumer_groups: true, declared: %q},
		external_url_base: 'http://x/\${a}', platform_instance: 1.10`, descriptions, jobs)
	recorded := recordRun(t.Context(), t, f)
	equal(t, messages(&recorded.report.Failures), "")
	contains(t, f.FileText(), "password: the hash", "dataJob", "datasetProfile", "${a}", "1.10.a")
	must(t, os.Remove(descriptions))
	must(t, os.Remove(jobs))

	for _, workers := range []int{1, 8} {
		report := recorded.replayToFile(func(r *recipe.Recipe) { r.Source.Profiling.MaxWorkers = workers })
		equal(t, messages(&report.Failures), "")
		equal(t, ingesttest.ReadFile(t, recorded.file), f.FileText())
	}

	// Without the topic a, another topic is the first to ask for the schema.
	onlyA, err := recipe.CompileRegexp("a$", false)
	must(t, err)
	report := recorded.replayToFile(func(r *recipe.Recipe) { r.Source.TopicPatterns.Deny = []*recipe.Regexp{onlyA} })
	equal(t, messages(&report.Failures), "")
}

func TestEveryStrategyReplaysTheSampleThatItWeighed(t *testing.T) {
	for _, strategy := range []string{"latest", "full", "stratified"} {
		f := ingesttest.WithFileSink(t)
		f.Topic("skewed", 4)
		f.Fill("skewed", 4, 400, func(n int) any { return fmt.Sprintf(`{"n":%d}`, n) })
		f.Fill("skewed", 1, 1200, func(n int) any { return fmt.Sprintf(`{"n":%d,"pad":"%0900d"}`, n, n) })
		f.SourceKeys = fmt.Sprintf(`schema_resolution: {enabled: true},
			profiling: {enabled: true, sampling_strategy: %s, sample_size: 100}`, strategy)

		recorded := recordRun(t.Context(), t, f)

		contains(t, f.FileText(), "SAMPLE (100 messages)")
		recorded.expectReplayToWrite(f.FileText())
	}
}

// The archive is of a run on the demo's topic rides.trips, with a sample of the newest 40 records.
func TestAStoredRecordingOfFormat2Replays(t *testing.T) {
	opened, err := archive.Open("../../testdata/recording-v2.zip", "correct horse battery staple")
	must(t, err)
	t.Cleanup(opened.Close)
	recorded := &recordedRun{
		t:       t,
		archive: opened,
		open:    ingesttest.WithFileSink(t).Options.Open,
		file:    filepath.Join(t.TempDir(), "replayed.json"),
	}

	report := recorded.replayToFile(nil)

	equal(t, messages(&report.Failures), "")
	contains(t, ingesttest.ReadFile(t, recorded.file), "rides.trips", "SAMPLE (40 messages)")
}

func TestWhatTheRecordingLacksFailsTheReplayAndIsNamedOnce(t *testing.T) {
	f := ingesttest.WithFileSink(t, "pay", "ship")
	f.Send("pay", 0, "a record")
	f.SourceKeys = "topic_patterns: {deny: [ship]}"
	recorded := recordRun(t.Context(), t, f)

	cases := []struct {
		name   string
		change func(*recipe.Recipe)
		want   string
	}{
		{
			name:   "a file",
			change: func(r *recipe.Recipe) { r.Source.Descriptions.File = "other.yml" },
			want:   "the recording lacks the file for other.yml",
		},
		{
			name:   "a schema",
			change: func(r *recipe.Recipe) { r.Source.TopicPatterns.Deny = nil },
			want:   "/subjects/ship-value/versions/latest",
		},
	}
	for _, c := range cases {
		failures := messages(&recorded.replayToFile(c.change).Failures)
		if strings.Count(failures, c.want) != 1 {
			t.Errorf("%s: want %q once in:\n%s", c.name, c.want, failures)
		}
	}
}

func TestARecordingHasNoSecretOfAConnectorAndGivesTheSameLineage(t *testing.T) {
	const settings = `"topics": "pay", "connector.class": "JdbcSinkConnector", "connection.user": "me",
		"database.password": "hunter2", "aws.secret.access.key": "hunter2", "db.pass": "hunter2",
		"sasl.jaas.config": "PlainLoginModule required password=\"hunter2\";", "connect.cosmos.master.key": "hunter2",
		"headers": "X-Key: hunter2", "transforms.sign.key": "hunter2"`
	addresses := []string{
		"jdbc:postgresql://me:hunter2@db/shop",
		"jdbc:mysql://db/shop?user=me&password=hunter2",
		"jdbc:sqlserver://db;password={a;hunter2};databaseName=shop",
		"jdbc:oracle:thin:me/hunter2@db:1521/shop",
	}
	var connectors []string
	for i, address := range addresses {
		connectors = append(connectors, fmt.Sprintf(
			`"c%d": {"info": {"type": "sink", "config": {"connection.url": %q, %s}}}`, i, address, settings))
	}
	connect := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "{"+strings.Join(connectors, ",")+"}")
	}))
	defer connect.Close()

	f := ingesttest.WithFileSink(t, "pay")
	f.SourceKeys = fmt.Sprintf("lineage: {connect: [{url: %q}]}", connect.URL)
	recorded := recordRun(t.Context(), t, f)
	connect.Close()

	lacks(t, recorded.content(), "hunter2")
	contains(t, f.FileText(), "postgres,shop.public.pay", "mysql,shop.pay", "mssql,shop.dbo.pay", "oracle,me.pay")
	recorded.expectReplayToWrite(f.FileText())
}

func TestAReplayFailsAsItsRunDid(t *testing.T) {
	cases := []struct {
		failure string
		spoil   func(*fixture)
	}{
		{failure: "cannot reach Kafka", spoil: func(f *fixture) { f.Outage() }},
		{
			failure: "cannot read the registry",
			spoil: func(f *fixture) {
				f.Registry.Close()
				f.ConnectionKeys += ", schema_registry_config: {max.retries: 0}"
			},
		},
		{
			failure: "the broker answered",
			spoil:   func(f *fixture) { f.Refuse(kmsg.DescribeConfigs, kerr.InvalidRequest, "pay") },
		},
		{
			failure: "create the folder",
			spoil:   func(f *fixture) { f.Sink = strings.Replace(f.Sink, "out.json", "none/out.json", 1) },
		},
	}
	for _, c := range cases {
		t.Run(c.failure, func(t *testing.T) {
			f := ingesttest.WithFileSink(t, "pay", "ship")
			c.spoil(f)
			recorded := recordRun(t.Context(), t, f)
			storedFailures := recorded.archive.Manifest.Exception.Message
			contains(t, storedFailures, c.failure)
			equal(t, messages(&recorded.replayToFile(nil).Failures), storedFailures)
		})
	}
}

func TestAMissingPermissionIsAWarningInTheReplayToo(t *testing.T) {
	f := ingesttest.WithFileSink(t, "pay")
	f.Refuse(kmsg.DescribeConfigs, kerr.TopicAuthorizationFailed, "pay")
	recorded := recordRun(t.Context(), t, f)
	report := recorded.expectReplayToWrite(f.FileText())
	contains(t, messages(&report.Warnings), "DESCRIBE_CONFIGS")
}

func TestAnInterruptedRunIsStillRecorded(t *testing.T) {
	f := ingesttest.WithFileSink(t, "pay")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	f.OnRequest(kmsg.DescribeConfigs, interrupt)
	recorded := recordRun(ctx, t, f)
	equal(t, recorded.archive.Manifest.Exception.Type, "Interrupted")
	contains(t, messages(&recorded.replayToFile(nil).Failures), "the recorded run was interrupted")
}

func TestAReplayRunsNoProgramAndWritesOnlyItsOutput(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "registry")
	stateFile := filepath.Join(dir, "state.json")
	reportFile := filepath.Join(dir, "report.json")
	must(t, os.Symlink(os.Args[0], program))

	f := ingesttest.WithFileSink(t, "pay", "plain", "old")
	f.SourceKeys = ingesttest.RegistryPlugin(t, program) + ", ingest_schemas_as_entities: true, " +
		ingesttest.StateInFile(stateFile)
	f.TopKeys = fmt.Sprintf(
		"pipeline_name: p, run_id: ../../run, reporting: [{type: file, config: {filename: %q}}]", reportFile)
	f.Run()
	f.DeleteTopics("old")
	recorded := recordRun(t.Context(), t, f)
	want := f.FileText()
	contains(t, want, `"removed": true`, "cents")
	for _, name := range []string{program, stateFile, reportFile, f.File} {
		must(t, os.Remove(name))
	}

	recorded.expectReplayToWrite(want)
	for _, folder := range []string{dir, filepath.Dir(f.File)} {
		written, err := os.ReadDir(folder)
		must(t, err)
		equal(t, len(written), 0)
	}

	// The run's id cannot lead the default output out of its folder.
	replay, err := Open(recorded.archive)
	must(t, err)
	equal(t, replay.DefaultOutput().File.Filename, filepath.Join(os.TempDir(), "datahub_replay_.._.._run.json"))
}

func TestAReplayReachesOnlyTheServerThatItIsGiven(t *testing.T) {
	f := ingesttest.WithRESTSink(t, "pay", "ship")
	f.Run()
	f.SetSchemaProps("pay", `"doc":"Newer."`)
	f.Sink = strings.Replace(f.Sink, "retry_max_times", "token: hunter2-hunter2, retry_max_times", 1)
	f.ConnectionKeys += `, schema_registry_config: {basic.auth.user.info: "me:hunter2"},
		consumer_config: {security.protocol: PLAINTEXT,
			sasl.jaas.config: 'PlainLoginModule required username="me" password="hunter2";'}`
	recorded := recordRun(t.Context(), t, f)
	equal(t, messages(&recorded.report.Failures), "")
	lacks(t, recorded.content(), "hunter2")
	requests := len(f.DataHub.Requests())

	// A file gets what the run sent, reconciled with the catalogue as it was.
	report := recorded.replayToFile(nil)
	equal(t, messages(&report.Failures), "")
	equal(t, fmt.Sprint(report.Datasets), fmt.Sprint(recorded.report.Datasets))
	equal(t, ingesttest.ReadOutput(t, recorded.file)["pay"]["datasetProperties"], f.Stored("pay", "datasetProperties"))

	other := datahubtest.New(t)
	equal(t, messages(&recorded.replayTo(other.Sink(), nil).Failures), "")
	contains(t, other.Get(ingesttest.URN("ship"), "datasetProperties"), "About ship.")
	equal(t, len(f.DataHub.Requests()), requests)
}

func TestAShardReplaysAsThatShard(t *testing.T) {
	topics := strings.Fields("a b c d e f g h i j k l")
	f := ingesttest.WithFileSink(t, topics...)
	f.SourceKeys = "lineage: {consumer_groups: true}, " + ingesttest.StateInFile(f.File+".state")
	f.TopKeys = "pipeline_name: p"
	for _, topic := range topics[3:] {
		f.Commit(t.Context(), "reader-"+topic, topic, 0)
	}
	f.Run()

	f.DeleteTopics("a", "c") // They belong to the shards 0 and 1.
	f.Options.Shard = state.Shard{Index: 1, Count: 2}
	recorded := recordRun(t.Context(), t, f)
	report := recorded.expectReplayToWrite(f.FileText())
	equal(t, strings.Join(report.Removed, " "), ingesttest.URN("c"))
}

func TestAReplayHasTheResultsOfCallbacksWithoutTheirProgram(t *testing.T) {
	program := filepath.Join(t.TempDir(), "rules")
	must(t, os.Symlink(os.Args[0], program))
	f := ingesttest.WithFileSink(t, "a")
	f.TopKeys = ingesttest.TagsCallback(t, program)
	recorded := recordRun(t.Context(), t, f)
	must(t, os.Remove(program))

	contains(t, f.FileText(), "urn:li:tag:asked")
	recorded.expectReplayToWrite(f.FileText())
}
