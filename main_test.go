package main

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/linkedin/goavro/v2"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topiclens/kafka/kafkatest"
)

// asProduct is the variable that makes the test binary act as topiclens, so that tests see real exit codes and
// signals.
const asProduct = "TOPICLENS_TEST_AS_PRODUCT"

func TestMain(m *testing.M) {
	if os.Getenv(asProduct) != "" {
		main()
	}
	m.Run()
}

func TestTheMainJobOnApacheKafka(t *testing.T) {
	t.Parallel()
	s := newShop(t, kafkatest.RealBootstrap(t))
	orders := s.addOrders()
	clicks := s.addClicks()
	ledger := s.addLedger()
	u := newUser(t, s.bootstrap, s.fake.Registry.URL(), s.prefix+".*")

	// A profile of the whole topic covers both versions of the schema, and one of the latest records only the second.
	expectEqual(t, u.profile(orders+" --all"), profile{
		Decoded: 600,
		Fields: map[string]fieldCounts{
			"id":      {Count: 600, Distinct: 600},
			"coupon":  {Count: 600, Missing: 450, Distinct: 5},
			"channel": {Count: 200, Distinct: 2},
		},
	})
	expectEqual(t, u.profile(orders + " --sample 150").Fields["channel"], fieldCounts{Count: 150, Distinct: 2})
	expectEqual(t, u.profile(clicks), profile{
		Decoded: 90,
		Fields: map[string]fieldCounts{
			"ms":   {Count: 90, Distinct: 90},
			"page": {Count: 90, Missing: 60, Distinct: 1},
		},
	})

	// Each strategy reads only the committed transaction.
	for _, strategy := range []string{"latest", "random", "stratified", "full"} {
		expectEqual(t, u.profile(ledger+" --sample 3 --strategy "+strategy), profile{
			Decoded: 2,
			Fields:  map[string]fieldCounts{"cents": {Count: 2, Distinct: 1}},
		})
	}

	u.run("ingest", 0)
	expectEqual(t, u.exportedProfiles(), map[string]exportedField{
		clicks + " ms":      {UniqueCount: 90, Min: "10", Max: "99"},
		clicks + " page":    {NullCount: 60, UniqueCount: 1},
		ledger + " cents":   {UniqueCount: 1, Min: "5", Max: "5"},
		orders + " channel": {UniqueCount: 2},
		orders + " coupon":  {NullCount: 450, UniqueCount: 5},
		orders + " id":      {UniqueCount: 600, Min: "9007199254740993", Max: "9007199254741592"},
	})

	// Asking for a missing topic does not create it.
	u.run("profile "+s.prefix+"missing", 1)
	expectEqual(t, u.topics(s.prefix), []string{clicks, ledger, orders})
}

func TestNoCommandChangesTheCluster(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Demo(t)
	guard := &readOnlyGuard{t: t}
	cluster.Registry.Intercept(guard.checkRegistryRequest)
	cluster.Brokers.Control(guard.checkBrokerRequest)
	u := newUser(t, cluster.Bootstrap(), cluster.Registry.URL(), "billing.*")

	for _, command := range []string{
		"topics",
		"groups",
		"groups pricing",
		"clusters add mine",
		"ingest",
		"ingest --test-source-connection",
		"plan",
		"profile rides.trips --sample 50 --strategy random",
		"records rides.trips --since 2026-03-02 -n 3",
		"describe billing.ledger --over 0",
		"history rides.trips",
		"subjects",
		"subjects rides.trips-value",
	} {
		u.run(command, 0)
	}
	for _, command := range []string{"describe", "history", "subjects", "lineage", "profile", "records", "groups"} {
		u.run(command+" missing", 1)
	}
	u.run("groups --topic missing", 1)
	u.run("profile", 2)

	u.runUntil("records app.logs --follow", "{")
	u.runUntil("watch", "following new schemas") // it prints this after a scan and a poll

	guard.allowLineageRequests.Store(true)
	u.run("lineage billing.charges", 0)

	if guard.fetches.Load() == 0 || guard.registryRequests.Load() == 0 {
		t.Error("no fetch or no registry request was seen, so the test proves nothing")
	}
}

var (
	// readRequests are those that any command may send.
	readRequests = []kmsg.Key{
		kmsg.ApiVersions, kmsg.Metadata, kmsg.DescribeConfigs, kmsg.DescribeLogDirs, kmsg.ListOffsets, kmsg.Fetch,
		kmsg.FindCoordinator, kmsg.ListGroups, kmsg.DescribeGroups, kmsg.ConsumerGroupDescribe, kmsg.OffsetFetch,
		kmsg.ShareGroupDescribe, kmsg.DescribeShareGroupOffsets, kmsg.StreamsGroupDescribe,
	}
	// lineageRequests ask who writes to a topic. Only lineage may send them.
	lineageRequests = []kmsg.Key{
		kmsg.ListTransactions, kmsg.DescribeTransactions, kmsg.DescribeProducers, kmsg.DescribeACLs,
	}
)

// readOnlyGuard fails a test on any request that could change the cluster or the registry. It lets each one through.
type readOnlyGuard struct {
	t                    *testing.T
	allowLineageRequests atomic.Bool
	fetches              atomic.Int64
	registryRequests     atomic.Int64
}

func (g *readOnlyGuard) checkRegistryRequest(_ http.ResponseWriter, request *http.Request) (handled bool) {
	g.registryRequests.Add(1)
	if request.Method != http.MethodGet {
		g.t.Errorf("sent the registry %s %s", request.Method, request.URL)
	}
	return false
}

//nolint:revive // kfake sets the order of the results
func (g *readOnlyGuard) checkBrokerRequest(request kmsg.Request) (kmsg.Response, error, bool) {
	const (
		noFetchSession = -1
		readCommitted  = 1
	)
	switch request := request.(type) {
	case *kmsg.MetadataRequest:
		if request.AllowAutoTopicCreation {
			g.t.Error("a request for metadata may create a topic")
		}
	case *kmsg.FetchRequest:
		g.fetches.Add(1)
		if request.SessionEpoch != noFetchSession {
			g.t.Error("a fetch opens a session")
		}
		if request.IsolationLevel != readCommitted {
			g.t.Error("a fetch reads what is not committed")
		}
	}

	key := kmsg.Key(request.Key())
	allowedForLineage := g.allowLineageRequests.Load() && slices.Contains(lineageRequests, key)
	if !slices.Contains(readRequests, key) && !allowedForLineage {
		g.t.Errorf("sent %s", key.Name())
	}
	return nil, nil, false
}

// user runs commands on one cluster, from a folder of their own that holds recipe.yml.
type user struct {
	t   *testing.T
	dir string
}

func newUser(t *testing.T, bootstrap, registryURL, topicPattern string) user {
	recipe := fmt.Sprintf(`
source:
  type: kafka
  config:
    connection: {bootstrap: "%s", schema_registry_url: "%s"}
    topic_patterns: {allow: ["%s"]}
    schema_resolution: {enabled: true}
    profiling: {enabled: true, sample_size: 1000}
sink: {type: file, config: {filename: out.json}}
`, bootstrap, registryURL, topicPattern)

	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "recipe.yml"), []byte(recipe), 0o600))
	return user{t: t, dir: dir}
}

func (u user) command(line string) *exec.Cmd {
	self, err := os.Executable()
	check(u.t, err)
	command := exec.CommandContext(u.t.Context(), self, strings.Fields(line+" -c recipe.yml")...)
	command.Dir = u.dir
	command.Env = []string{
		asProduct + "=1",
		"HOME=" + u.dir,
		"GORACE=atexit_sleep_ms=0",
		"GOCOVERDIR=" + os.Getenv("GOCOVERDIR"),
	}
	return command
}

// run runs a command, checks its exit code, and returns its standard output.
func (u user) run(line string, wantCode int) []byte {
	u.t.Helper()
	var stderr strings.Builder
	command := u.command(line)
	command.Stderr = &stderr
	stdout, err := command.Output()
	if command.ProcessState.ExitCode() != wantCode {
		u.t.Fatalf("%s: %v, want exit code %d\n%s", line, err, wantCode, &stderr)
	}
	return stdout
}

// runUntil runs a command that does not end by itself, and interrupts it once it has printed a text.
func (u user) runUntil(line, text string) {
	u.t.Helper()
	command := u.command(line)
	output, err := command.StdoutPipe()
	check(u.t, err)
	command.Stderr = command.Stdout
	check(u.t, command.Start())

	reader := bufio.NewReader(output)
	for {
		printed, err := reader.ReadString('\n')
		check(u.t, err)
		if strings.Contains(printed, text) {
			break
		}
	}

	check(u.t, command.Process.Signal(os.Interrupt))
	_, _ = io.Copy(io.Discard, output)
	_ = command.Wait() // only its requests matter here
}

// topics returns the names of the topics that have a text in them.
func (u user) topics(text string) []string {
	u.t.Helper()
	var topics []struct{ Name string }
	check(u.t, json.Unmarshal(u.run("topics --json "+text, 0), &topics))
	var names []string
	for _, topic := range topics {
		names = append(names, topic.Name)
	}
	return names
}

// profile is the part of a profile that the tests compare.
type profile struct {
	Decoded int
	Fields  map[string]fieldCounts
}

type fieldCounts struct {
	Count int
	// Missing counts the records in which the field is null or absent.
	Missing  int
	Distinct int
}

func (u user) profile(args string) profile {
	u.t.Helper()
	var printed struct {
		Sample struct{ Decoded int }
		Fields []struct {
			Path   string
			Count  int
			Null   int
			Absent int
			Values struct{ Distinct int }
		}
	}
	check(u.t, json.Unmarshal(u.run("profile --json "+args, 0), &printed))

	fields := map[string]fieldCounts{}
	for _, field := range printed.Fields {
		if field.Path == "" { // the record itself
			continue
		}
		fields[field.Path] = fieldCounts{
			Count:    field.Count,
			Missing:  field.Null + field.Absent,
			Distinct: field.Values.Distinct,
		}
	}
	return profile{Decoded: printed.Sample.Decoded, Fields: fields}
}

// exportedField is the part of a field's profile in a proposal that the tests compare.
type exportedField struct {
	NullCount   int
	UniqueCount int
	Min         string
	Max         string
}

// exportedProfiles returns the field profiles in out.json, by "TOPIC FIELD".
func (u user) exportedProfiles() map[string]exportedField {
	u.t.Helper()
	data, err := os.ReadFile(filepath.Join(u.dir, "out.json"))
	check(u.t, err)
	var proposals []struct {
		EntityURN string
		Aspect    struct {
			JSON struct {
				FieldProfiles []struct {
					FieldPath string
					exportedField
				}
			}
		}
	}
	check(u.t, json.Unmarshal(data, &proposals))

	fields := map[string]exportedField{}
	for _, proposal := range proposals {
		for _, field := range proposal.Aspect.JSON.FieldProfiles {
			topic := strings.Split(proposal.EntityURN, ",")[1]
			name := field.FieldPath[strings.LastIndexByte(field.FieldPath, '.')+1:]
			key := topic + " " + name
			if _, seen := fields[key]; seen {
				u.t.Errorf("%s has two profiles", key)
			}
			fields[key] = field.exportedField
		}
	}
	return fields
}

// shop writes topics to a real broker. Their names share a random prefix, since other tests use that broker too.
type shop struct {
	t         *testing.T
	bootstrap string
	prefix    string
	client    *kgo.Client
	// fake supplies the schema registry.
	fake *kafkatest.Cluster
}

func newShop(t *testing.T, bootstrap string) *shop {
	s := &shop{t: t, bootstrap: bootstrap, prefix: "shop-" + rand.Text()[:8] + "-", fake: kafkatest.New(t)}
	s.client = s.newProducer(kgo.ProducerBatchCompression(kgo.ZstdCompression()))
	return s
}

func (s *shop) newProducer(options ...kgo.Opt) *kgo.Client {
	options = append(options, kgo.SeedBrokers(s.bootstrap), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	client, err := kgo.NewClient(options...)
	check(s.t, err)
	s.t.Cleanup(client.Close)
	return client
}

// createTopic creates a topic of three partitions, and returns its full name.
func (s *shop) createTopic(name string) string {
	topic := s.prefix + name
	_, err := kadm.NewClient(s.client).CreateTopic(s.t.Context(), 3, 1, nil, topic)
	check(s.t, err)
	return topic
}

// addOrders adds a topic of 600 Avro records. The last 200 have a second version of the schema, with a channel.
func (s *shop) addOrders() (topic string) {
	topic = s.createTopic("orders")
	const schema = `{"type": "record", "name": "Order", "fields": [
		{"name": "id", "type": "long"}, %s {"name": "coupon", "type": ["null", "string"]}]}`
	const channelField = `{"name": "channel", "type": "string", "default": "web"},`
	encoders := []func(any) []byte{
		s.fake.Avro(topic+"-value", fmt.Sprintf(schema, "")),
		s.fake.Avro(topic+"-value", fmt.Sprintf(schema, channelField)),
	}

	channels := []string{"web", "app"}
	var records []*kgo.Record
	for n := range 600 {
		order := map[string]any{
			"id":      int64(1<<53 + 1 + n), // too large for a float
			"channel": channels[n%2],
			"coupon":  nil,
		}
		if n%4 == 0 {
			order["coupon"] = goavro.Union("string", fmt.Sprint("SAVE", n%5))
		}
		records = append(records, &kgo.Record{Topic: topic, Partition: int32(n % 3), Value: encoders[n/400](order)})
	}
	check(s.t, s.client.ProduceSync(s.t.Context(), records...).FirstErr())
	return topic
}

// addClicks adds a topic of 90 JSON records, whose page is set, null or absent. One partition stays empty.
func (s *shop) addClicks() (topic string) {
	topic = s.createTopic("clicks")
	templates := []string{`{"ms": %d, "page": "home"}`, `{"ms": %d, "page": null}`, `{"ms": %d}`}
	var records []*kgo.Record
	for n := range 90 {
		click := fmt.Appendf(nil, templates[n%3], 10+n)
		records = append(records, &kgo.Record{Topic: topic, Partition: int32(n % 2), Value: click})
	}
	check(s.t, s.client.ProduceSync(s.t.Context(), records...).FirstErr())
	return topic
}

// addLedger adds a topic with a transaction in each partition: one committed, one aborted and one that stays open.
func (s *shop) addLedger() (topic string) {
	topic = s.createTopic("ledger")
	ctx := s.t.Context()
	producer := s.newProducer(kgo.TransactionalID(s.prefix), kgo.DefaultProduceTopic(topic))
	beginAndWriteTwice := func(partition int32, value string) {
		check(s.t, producer.BeginTransaction())
		check(s.t, producer.ProduceSync(ctx, kafkatest.Records(partition, value, value)...).FirstErr())
	}

	beginAndWriteTwice(0, `{"cents": 5}`)
	check(s.t, producer.EndTransaction(ctx, kgo.TryCommit))
	beginAndWriteTwice(1, `{"cents": 666}`)
	check(s.t, producer.EndTransaction(ctx, kgo.TryAbort))
	beginAndWriteTwice(2, `{"cents": 777}`)
	return topic
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAClosedPipeEndsACommandQuietlyAndLeavesNoSecretFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no SIGPIPE")
	}
	t.Parallel()
	cluster := kafkatest.New(t)
	cluster.Topic("orders", 1)
	cluster.Send("orders", 0, "a")

	u := user{t: t, dir: t.TempDir()}
	recipe := `
source:
  type: kafka
  config:
    connection:
      bootstrap: "` + cluster.Bootstrap() + `"
      consumer_config: {__DATAHUB_TO_FILE_ssl.key.location: hunter2}
`
	check(t, os.WriteFile(filepath.Join(u.dir, "recipe.yml"), []byte(recipe), 0o600))

	for _, line := range []string{"topics", "records orders --follow"} {
		reader, writer, err := os.Pipe()
		check(t, err)
		check(t, reader.Close())
		temporaryDir := t.TempDir()
		var stderr strings.Builder

		command := u.command(line)
		command.Env = append(command.Env, "TMPDIR="+temporaryDir)
		command.Stdout = writer
		command.Stderr = &stderr
		runErr := command.Run()
		check(t, writer.Close())

		status := command.ProcessState.Sys().(syscall.WaitStatus)
		if status.Signal() != syscall.SIGPIPE || strings.Contains(stderr.String(), "topiclens:") {
			t.Errorf("%s: %v, want a silent SIGPIPE\n%s", line, runErr, &stderr)
		}
		left, err := os.ReadDir(temporaryDir)
		check(t, err)
		expectEqual(t, len(left), 0)
	}
}
