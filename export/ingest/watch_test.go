package ingest

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sr"

	"topiclens/export/aspect"
	"topiclens/kafka/kafkatest"
	"topiclens/model"
	"topiclens/profile/history"
)

// watching is a watch whose ticks the test gives, on a clock that moves a minute with each.
type watching struct {
	*world
	watcher *Watcher
	minutes atomic.Int64
	rounds  []Round
	how     string
	// read is how many of the catalogue's writes have been looked at.
	read int
}

func startWatch(w *world) *watching {
	w.t.Helper()
	x := &watching{world: w}
	w.options.Now = func() time.Time { return kafkatest.Now.Add(time.Duration(x.minutes.Load()) * time.Minute) }
	w.connection += ", schema_registry_config: {max.retries: 0}"
	var err error
	if x.watcher, err = NewWatcher(w.recipe(), w.options, WatchOptions{
		SchemasTopic: "_schemas",
		Done:         func(r Round) { x.rounds = append(x.rounds, r) },
		Following:    func(how string, trouble error) { x.how = fmt.Sprint(how, "; ", trouble) },
	}); err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(x.watcher.disconnect)
	return x
}

// scan and poll give what the catalogue got, as "name aspect" in sorted order.
func (x *watching) scan() string {
	x.minutes.Add(1)
	x.watcher.scan(x.t.Context())
	return x.news()
}

func (x *watching) poll(times int) string {
	for range times {
		x.minutes.Add(1)
		x.watcher.poll(x.t.Context())
	}
	return x.news()
}

func (x *watching) news() string {
	var news []string
	for _, write := range x.server.Writes()[x.read:] {
		news = append(news, aspect.DatasetName(write.URN)+" "+write.Aspect)
	}
	x.read += len(news)
	slices.Sort(news)
	return strings.Join(news, ", ")
}

func (x *watching) last() Round { return x.rounds[len(x.rounds)-1] }

func record(name string, fields ...string) string {
	for i, field := range fields {
		fields[i] = `{"name":"` + field + `","type":"long"}`
	}
	return `{"type":"record","name":"` + name + `","fields":[` + strings.Join(fields, ",") + `]}`
}

// announce writes what Confluent's registry writes to its topic for a new version.
func (w *world) announce(subject string, version int) {
	w.Produce(w.t.Context(), "_schemas", &kgo.Record{Key: []byte(`{"keytype":"NOOP","magic":0}`)}, &kgo.Record{
		Key:   fmt.Appendf(nil, `{"keytype":"SCHEMA","subject":%q,"version":%d,"magic":1}`, subject, version),
		Value: fmt.Appendf(nil, `{"subject":%q,"version":%d,"id":1,"schema":"\"long\"","deleted":false}`, subject, version),
	})
}

// refuseRegistry fails the requests for a path, or all of them.
func (w *world) refuseRegistry(path string) {
	w.Registry.Intercept(func(to http.ResponseWriter, r *http.Request) bool {
		refused := path == "" || r.URL.Path == path
		if refused {
			to.WriteHeader(http.StatusServiceUnavailable)
		}
		return refused
	})
}

func TestAWatchSendsOnlyWhatChanged(t *testing.T) {
	for _, semantics := range []string{"PATCH", "OVERRIDE"} {
		t.Run(semantics, func(t *testing.T) {
			w := live(t, "pay", "ship", "old")
			encode := w.Avro("pay-value", record("R", "id"))
			w.Send("pay", 0, encode(map[string]any{"id": 1}))
			w.config = fmt.Sprintf(`write_semantics: %s, profiling: {enabled: true}, runtime: {enabled: true}, stateful_ingestion: {enabled: true},
				lineage: {declared: %q}`, semantics, putFile(t, "jobs.yml", "jobs: [{name: copy, inputs: [pay], outputs: [ship]}]"))
			w.top = `pipeline_name: p, transformers: [{type: simple_add_dataset_terms, config: {term_urns: ["urn:li:glossaryTerm:T"]}}]`
			w.options.ReportTo = ReportToDataHub
			x := startWatch(w)
			contains(t, x.scan(), "pay datasetProfile", "pay operation", "pay glossaryTerms", "dataJobInputOutput", "Checkpoint", "ExecutionRequestResult")
			same(t, x.scan()+x.poll(3)+x.scan(), "")

			w.Send("pay", 0, encode(map[string]any{"id": 2}))
			news := x.scan()
			contains(t, news, "pay datasetProfile")
			lacks(t, news, "ship", "schemaMetadata", "datasetProperties", "Checkpoint")

			w.delete("old")
			contains(t, x.scan(), "old status", "Checkpoint")
			same(t, w.stored("old", "status"), `{"removed":true}`)
			same(t, x.scan(), "")
			w.Topic("old", 1)
			x.scan()
			same(t, w.stored("old", "status"), `{"removed":false}`)
		})
	}
}

func TestAQuietWatchRenewsItsCheckpointEachDay(t *testing.T) {
	w := live(t, "pay")
	w.config, w.top = "stateful_ingestion: {enabled: true}", "pipeline_name: p"
	w.run()
	x := startWatch(w)
	x.news()
	contains(t, x.scan(), "Checkpoint") // the one that it found may be of any age
	x.minutes.Add(23 * 60)
	same(t, x.scan(), "")
	x.minutes.Add(60)
	contains(t, x.scan(), "Checkpoint", "ingest_from_kafka_source) status")
	same(t, x.scan(), "")
}

func TestAWatchRestoresWhatTheCatalogueLost(t *testing.T) {
	w := live(t, "pay")
	x := startWatch(w)
	x.scan()
	w.server.Set(urn("pay"), "status", `{"removed":true}`)
	same(t, x.scan(), "pay status")
}

func TestANewVersionArrivesBetweenScans(t *testing.T) {
	const added = "addedField"
	referring := `{"type":"record","name":"R","fields":[{"name":"at","type":"Place"}]}`
	for name, c := range map[string]struct {
		before, change func(*world)
		polls          int
	}{
		"by its id":      {nil, func(w *world) { w.Avro("pay-value", record("R", added)) }, 1},
		"of a new key":   {nil, func(w *world) { w.Avro("pay-key", record("K", added)) }, 1},
		"of a new topic": {func(w *world) { w.delete("pay") }, func(w *world) { w.Topic("pay", 1); w.Avro("pay-value", record("R", added)) }, 1},
		"with an old id, by the listing": {
			func(w *world) { w.Avro("other", record("R", added)) },
			func(w *world) { w.Avro("pay-value", record("R", added)) }, 2,
		},
		"with an old id, by the topic": {
			func(w *world) { w.Topic("_schemas", 1); w.Avro("other", record("R", added)) },
			func(w *world) { w.Avro("pay-value", record("R", added)); w.announce("pay-value", 2) }, 1,
		},
		"beside another registry's topic": {
			func(w *world) { w.Topic("_schemas", 1) }, func(w *world) { w.Avro("pay-value", record("R", added)) }, 1,
		},
		"past a hole, without a listing": {
			func(w *world) { w.refuseRegistry("/schemas"); w.Avro("pay-value", record("R", "first")) },
			func(w *world) { w.Registry.SeedSchema("pay-value", 3, 5, sr.Schema{Schema: record("R", added)}) }, 1,
		},
		"of a mapped subject": {
			func(w *world) { w.config = "topic_subject_map: {pay-value: shared}" }, func(w *world) { w.Avro("shared", record("R", added)) }, 1,
		},
		"in a context": {
			func(w *world) { w.Avro(":.eu:pay-value", record("R", "first")) }, func(w *world) { w.Avro(":.eu:pay-value", record("R", added)) }, 1,
		},
		"of a record's name": {
			func(w *world) {
				w.config = "schema_resolution: {enabled: true}"
				w.Send("pay", 0, w.Avro("Paid", record("Paid", "id"))(map[string]any{"id": 1}))
			},
			func(w *world) { w.Avro("Paid", record("Paid", "id", added)) }, 1,
		},
		"over an inferred schema": {
			func(w *world) { w.config = "schema_resolution: {enabled: true}"; w.Send("pay", 0, `{"a":1}`) },
			func(w *world) { w.Avro("pay-value", record("R", added)) }, 1,
		},
		"of a reference to the newest version": {
			func(w *world) {
				w.Avro("place", record("Place", "x"))
				w.Register("pay-value", sr.TypeAvro, referring, sr.SchemaReference{Name: "Place", Subject: "place", Version: 1})
				// srfake fixes such a reference when it is registered, which not every registry does.
				w.Registry.Intercept(func(to http.ResponseWriter, r *http.Request) bool {
					if r.URL.Path != "/subjects/pay-value/versions/latest" {
						return false
					}
					fmt.Fprintf(to, `{"id":3,"version":1,"schema":%q,"references":[{"name":"Place","subject":"place","version":-1}]}`, referring)
					return true
				})
			},
			func(w *world) { w.Avro("place", record("Place", "x", added)) }, 1,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := live(t, "ship")
			if w.Topic("pay", 1); c.before != nil {
				c.before(w)
			}
			x := startWatch(w)
			contains(t, x.scan(), "ship")
			c.change(w)
			lacks(t, x.poll(c.polls), "ship")
			contains(t, w.stored("pay", "schemaMetadata"), added)
			same(t, len(x.last().Resolved), 1)
			same(t, x.poll(2)+x.scan(), "")
		})
	}
}

func TestPollingAndScansSpareTheCluster(t *testing.T) {
	w := live(t, strings.Fields("a b c d e f g h i j k l")...)
	w.config = "schema_resolution: {enabled: true}"
	w.Topic("plain", 1)
	w.Topic("_schemas", 1)
	w.Send("plain", 0, `{"a":1}`)
	w.Refuse(kmsg.Metadata, kerr.TopicAuthorizationFailed, "_schemas")
	x := startWatch(w)
	x.scan()
	var requests atomic.Int64
	w.Registry.Intercept(func(http.ResponseWriter, *http.Request) bool { requests.Add(1); return false })
	x.poll(2)
	same(t, requests.Load(), 8) // three ids twice, and a listing
	contains(t, x.how, "polling the registry, since _schemas cannot be read")

	w.Send("plain", 0, `{"b":1}`)
	same(t, x.scan(), "")
	x.minutes.Add(60)
	contains(t, x.scan(), "plain schemaMetadata")
}

func TestAWatchSendsAgainWhatWasNotTaken(t *testing.T) {
	w := live(t, "pay", "ship")
	w.config = "write_semantics: OVERRIDE"
	x := startWatch(w)
	refuse := func(part string) {
		w.server.Intercept(func(_ http.Header, _ *http.Request, body []byte) int {
			if strings.Contains(string(body), part) {
				return http.StatusUnprocessableEntity
			}
			return 0
		})
	}
	refuse("subTypes")
	lacks(t, x.scan(), "subTypes")
	contains(t, fmt.Sprint(x.watcher.Health()), "the last scan failed")
	w.server.Intercept(nil)
	same(t, x.poll(firstRescan), "pay subTypes, ship subTypes")
	same(t, x.watcher.Health(), nil)

	refuse("")
	w.annotate("pay", `"doc":"Newer."`)
	same(t, x.poll(1), "")
	contains(t, fmt.Sprint(x.watcher.Health()), "the last update failed")
	w.server.Intercept(nil)
	same(t, x.poll(1), "pay datasetProperties, pay schemaMetadata")
	same(t, x.watcher.Health(), nil)

	mend := w.Refuse(kmsg.DescribeConfigs, kerr.InvalidRequest, "pay")
	w.annotate("pay", `"doc":"Newest."`)
	x.poll(1)
	mend()
	x.poll(1)
	contains(t, w.stored("pay", "datasetProperties"), "Newest.")
}

func TestAWatchOutlivesAnOutage(t *testing.T) {
	for says, outage := range map[string]func(*world) (end func()){
		"cannot reach Kafka":       func(w *world) func() { return w.Outage() },
		"cannot read the registry": func(w *world) func() { w.refuseRegistry(""); return w.Registry.ClearInterceptors },
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			w := live(t, "pay", "ship")
			w.config, w.top = "write_semantics: OVERRIDE, stateful_ingestion: {enabled: true}", "pipeline_name: p"
			w.connection += ", client_timeout_seconds: 1"
			x := startWatch(w)
			x.scan()
			end := outage(w)
			w.annotate("pay", `"doc":"Newer."`)
			same(t, x.scan(), "")
			contains(t, said(&x.last().Failures), says)
			end()
			same(t, x.poll(firstRescan), "pay datasetProperties, pay schemaMetadata")
			same(t, x.watcher.Health(), nil)
		})
	}
}

func TestAWatchKeepsAFileWhole(t *testing.T) {
	w := newWorld(t, []string{"pay", "ship", "old"})
	w.top = "flags: {set_system_metadata: false}"
	w.run()
	once := readFile(t, w.file)
	w.top += ", pipeline_name: p"
	w.config = fmt.Sprintf("stateful_ingestion: {enabled: true, state_provider: {type: file, config: {filename: %q}}}", w.file+".state")
	w.options.History = history.Store{Path: filepath.Join(t.TempDir(), "state.db")}
	x := startWatch(w)
	x.scan()
	same(t, readFile(t, w.file), once)
	x.scan()
	same(t, x.last().Sink.Written, 0)

	w.annotate("pay", `"doc":"Newer."`)
	x.poll(1)
	same(t, w.output().names(), "old pay ship")
	same(t, x.last().Changes[0].Kind, model.EventSchema)
	updated := readFile(t, w.file)
	contains(t, updated, "Newer.")
	same(t, os.Remove(w.file), nil)
	x.scan()
	same(t, readFile(t, w.file), updated)

	w.refuseRegistry("")
	x.scan()
	same(t, readFile(t, w.file), updated)
	w.Registry.ClearInterceptors()

	w.delete("old")
	x.scan()
	x.scan()
	same(t, fmt.Sprint(w.output()["old"]), `map[status:{"removed":true}]`)
	x.minutes.Add(24 * 60)
	x.scan()
	same(t, w.output().names(), "pay ship")
}

func TestAWatchForgetsWhatIsGone(t *testing.T) {
	w := live(t, "pay", "old")
	w.config = "write_semantics: OVERRIDE"
	x := startWatch(w)
	x.scan()
	both := len(x.watcher.ledger.taken)
	w.delete("old")
	x.scan()
	same(t, len(x.watcher.ledger.taken), both/2)
	same(t, len(x.watcher.uses), 1)
}

func TestAWatchRunsOnItsTicksAndStopsMidScan(t *testing.T) {
	w := newWorld(t, []string{"pay"})
	x := startWatch(w)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	scans, polls, ended := make(chan time.Time), make(chan time.Time), make(chan struct{})
	go func() { defer close(ended); x.watcher.Run(ctx, scans, polls) }()
	polls <- time.Time{}
	w.annotate("pay", `"doc":"Newer."`)
	for range 3 { // the last is taken once the others are done
		polls <- time.Time{}
	}
	w.Topic("ship", 1)
	w.watch(kmsg.DescribeConfigs, stop)
	scans <- time.Time{}
	<-ended
	contains(t, w.output()["pay"]["datasetProperties"], "Newer.")
	same(t, x.last().Failed(), false)
	files, _ := os.ReadDir(filepath.Dir(w.file))
	same(t, len(files), 1)
}
