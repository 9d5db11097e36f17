package actions_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"topiclens/export/actions"
	"topiclens/kafka/demo"
)

func printed(w *world) (lines string) {
	for e, err := range actions.Saved([]byte(w.out.String())) {
		check(w.t, err)
		lines += strings.ReplaceAll(string(e.JSON()), w.name, "") + "\n"
	}
	return lines
}

func TestRecordsBecomeEnvelopesAndBadOnesAreKept(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.send("mcl", 0, w.change("before the start"))
	p := w.start(hello)
	aspect := map[string]any{"Generic": map[string]any{"value": []byte(`{"name":"zoë"}`), "contentType": "application/json"}}
	w.send("mcl", 0, "plain text", nil, demo.Frame(99, nil), w.change("cut short")[:9], w.event("misplaced", "{}"),
		w.changeWriter(map[string]any{"entityType": "tag", "entityUrn": nil, "changeType": "UPSERT", "aspect": aspect}))
	w.out.await(t, "UPSERT")
	w.send("pe", 1, w.event("notification", "{}"), w.event("entityChangeEvent", "[]"), w.change("misplaced"),
		w.event("entityChangeEvent", `{"new": 1, "parameters": {"a": "b"}, "modifier": null, "category": "TAG"}`),
		w.event("relationshipChangeEvent", `{"sourceUrn": "last"}`))
	w.out.await(t, "last")
	check(t, p.stop())

	same(t, printed(w), `{"event_type":"MetadataChangeLogEvent_v1","event":{"entityType":"tag","changeType":"UPSERT","aspect":{"value":"{\"name\":\"zo\u00eb\"}","contentType":"application/json"}},"meta":{"kafka":{"topic":"-mcl","offset":6,"partition":0}}}
{"event_type":"EntityChangeEvent_v1","event":{"category":"TAG","parameters":{"a":"b"},"new":1},"meta":{"kafka":{"topic":"-pe","offset":3,"partition":1}}}
{"event_type":"RelationshipChangeEvent_v1","event":{"sourceUrn":"last"},"meta":{"kafka":{"topic":"-pe","offset":4,"partition":1}}}
`)
	holds(t, w.failed(), `"value":"cGxhaW4gdGV4dA=="`, "not Avro", "is empty", "unknown schema id 99", "not a MetadataChangeLog", "not a JSON object", "not a PlatformEvent")
	holds(t, p.Report(), "Pipeline Report for "+w.name, `"failed_event_count": 7`, `"success_count": 10`, `"success_count": 3`)
	same(t, w.committed(), 7)
}

func TestAFailingEventIsRetriedThenLoggedAndTheModeDecidesTheRest(t *testing.T) {
	t.Parallel()
	for mode, committed := range map[string]int64{"continue": 3, "THROW": 1} {
		w := newWorld(t, "")
		w.options = "retry_count: 1, failure_mode: " + mode
		p := w.start("transform: [{" + w.script(`
			*flaky*) if [ -e tried ]; then say "$params"; else touch tried; exit 1; fi ;;
			*broken*) reply '"error": "no luck"' ;;
			*'"transform"'*) say "$params" ;;`) + "}]" + hello)
		w.send("mcl", 0, w.change("flaky"), w.change("broken"), w.change("last"))
		if mode == "THROW" {
			holds(t, p.wait(), "offset 1 of", "failure_mode is THROW")
		} else {
			w.out.await(t, "last")
			check(t, p.stop())
		}
		same(t, w.committed(), committed)
		same(t, strings.Count(w.failed(), "\n"), 1)
		holds(t, w.failed(), `"entityUrn":"broken"`, `"topiclens":1,"error":"transformer exec:sh: plug-in exec:sh: no luck"}`)
		holds(t, p.Report(), `"exception_count": 3`)
		holds(t, &w.out, "flaky")
	}
}

func TestAnEventThatCannotBeLoggedIsNotAcknowledged(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	p := w.start(hello)
	check(t, os.Remove(w.failedPath()))
	check(t, os.Mkdir(w.failedPath(), 0o700))
	w.send("mcl", 0, w.change("fine"), "not Avro", w.change("later"))
	holds(t, p.wait(), "cannot keep failed events")
	same(t, w.committed(), 1)
	holds(t, w.pipeline(hello).Run(t.Context()), "set options.failed_events_dir")
}

func TestARegistryOutageIsWaitedOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	var mended atomic.Bool
	w.Registry.Intercept(func(answer http.ResponseWriter, _ *http.Request) bool {
		down := !mended.Load()
		if down {
			answer.WriteHeader(http.StatusForbidden)
		}
		return down
	})
	w.start(hello)
	w.send("mcl", 0, w.change("patient"))
	w.log.await(t, "waiting for the registry")
	mended.Store(true)
	w.out.await(t, "patient")
	same(t, w.failed(), "")
}

func TestHeldEventsAreNotPassedUntilTheActionHasFinishedThem(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.source = "async_commit_enabled: false"
	p := w.start("filter: {event_type: MetadataChangeLogEvent_v1, event: {entityUrn: [hold, flush, crash]}}\n" +
		"action: {" + w.script(`*hold*) say false ;; *crash*) exit 1 ;;`) + "}")
	w.send("mcl", 0, w.change("hold"), w.change("flush"))
	eventually(t, "a commit", func() bool { return w.committed() == 2 })
	w.send("mcl", 0, w.change("hold"), w.change("dropped"), w.change("crash"), w.change("flush"))
	holds(t, p.wait(), "the action ended while it held events")
	same(t, w.committed(), 2)
}

func TestASourceThatCannotWorkSaysWhy(t *testing.T) {
	for consumer, want := range map[string]string{
		"":                         "at 127.0.0.1:",
		"auto.offset.reset: never": "give earliest or latest",
		"session.timeout.ms: soon": "session.timeout.ms is not a usable time",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			w := offline(t)
			w.consumer = consumer
			holds(t, w.pipeline(hello).Run(t.Context()), want)
		})
	}
}

func TestMetricsCountRecordsStepsAndLag(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.consumer, w.source = "auto.offset.reset: earliest", "async_commit_interval: 3600000"
	w.send("mcl", 1, w.change("other"), w.change("wanted"))
	p := w.start("filters: [{type: event_type, config: {filter: {MetadataChangeLogEvent_v1: {event: [{entityUrn: wanted}]}}}}]" + hello)
	registry := prometheus.NewPedanticRegistry()
	check(t, p.Register(registry, true))
	check(t, offline(t).pipeline(hello).Register(registry, true))
	w.out.await(t, "wanted")
	page := httptest.NewRecorder()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(page, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
	holds(t, strings.ReplaceAll(page.Body.String(), w.name, "p"),
		`kafka_messages_total{error="False",pipeline_name="p"} 2`,
		`kafka_offset{partition="1",pipeline_name="p",topic="p-mcl"} 1`,
		`kafka_consumer_lag{pipeline_name="p",topic="p-mcl"} 2`,
		`kafka_mcl_early_filter_total{pipeline_name="p",result="rejected"} 1`,
		`topiclens_step_processed_total{kind="filter",name="EventTypeFilter",pipeline_name="p",position="1"} 2`,
		`topiclens_step_filtered_total{kind="filter",name="EventTypeFilter",pipeline_name="p",position="1"} 1`)
}

func TestRetryingKeepsExactlyWhatFailsAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	stored, err := os.ReadFile("../../testdata/failed-events-v1.log")
	check(t, err)
	const torn, future = `{"event_type":"torn`, `{"event_type":"T","event":{},"topiclens":2}`
	check(t, os.MkdirAll(filepath.Dir(w.failedPath()), 0o700))
	check(t, os.WriteFile(w.failedPath(), fmt.Appendf(stored, "%s\r\n\n%s", future, torn), 0o600))
	check(t, os.WriteFile(w.failedPath()+".LEFT.retry", []byte(`{"event_type":"interrupted","event":{}}`), 0o600))

	got, err := w.pipeline("transform: [{" + w.script(`*corpuser:failed*) exit 1 ;; *'"transform"'*) say "$params" ;;`) + "}]" + hello).RetryFailed(t.Context())
	check(t, err)
	same(t, got, actions.Retried{Handled: 3, Failed: 3, Log: w.failedPath()})
	holds(t, printed(w), "written-by-datahub", "interrupted", `"entityUrn":"undecoded","changeType":"UPSERT"},"meta":{"kafka":{"topic":"MetadataChangeLog_Versioned_v1","offset":7`)

	got, err = w.pipeline(hello).RetryFailed(t.Context())
	check(t, err)
	same(t, got, actions.Retried{Handled: 1, Failed: 2, Log: w.failedPath()})
	same(t, w.failed(), future+"\n"+torn+"\n")
	left, _ := os.ReadDir(filepath.Dir(w.failedPath()))
	same(t, len(left), 1)
}
