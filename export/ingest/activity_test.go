package ingest_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"topiclens/export/ingest/ingesttest"
	"topiclens/kafka/demo"
	"topiclens/kafka/kafkatest"
)

func TestRuntimeFiguresStayOutOfVersionedAspects(t *testing.T) {
	minutesAgo := func(minutes time.Duration) time.Time { return kafkatest.Now.Add(-minutes * time.Minute) }
	recordAt := func(at time.Time) *kgo.Record { return &kgo.Record{Value: []byte("x"), Timestamp: at} }
	lastUpdated := func(at time.Time) string { return fmt.Sprint(`"lastUpdatedTimestamp":`, at.UnixMilli()) }

	f := ingesttest.WithFileSink(t, "plain", "empty")
	f.Produce(t.Context(), "plain", recordAt(minutesAgo(9)), recordAt(minutesAgo(3)))
	f.Topic("ledger", 1)
	f.Transact(t.Context(), "ledger",
		demo.Transaction{Records: []*kgo.Record{recordAt(minutesAgo(7))}},
		demo.Transaction{Records: []*kgo.Record{recordAt(minutesAgo(1))}, Abort: true})
	f.Run()
	lacks(t, f.FileText(), "rowCount", "operation", "Schema Version")

	f.SourceKeys = "runtime: {enabled: true}"
	f.Run()
	first := f.Output()
	contains(t, first["plain"]["datasetProfile"], `"rowCount":2,"sizeInBytes":`)
	contains(t, first["plain"]["operation"], lastUpdated(minutesAgo(3)))
	contains(t, first["plain"]["datasetProperties"], `"Schema Compatibility":"BACKWARD"`, `"Schema Version":"1"`)
	lacks(t, first["plain"]["datasetProperties"], "Row Count")
	contains(t, first["ledger"]["operation"], lastUpdated(minutesAgo(7)))
	contains(t, first["ledger"]["datasetProperties"], `"Row Count":"upper bound"`)
	contains(t, first["empty"]["datasetProfile"], `"rowCount":0`)
	equal(t, first["empty"]["operation"], "")

	// Another record changes the profile, and not the properties.
	f.Send("plain", 0, demo.Frame(1, []byte{2}))
	f.SourceKeys += ", profiling: {enabled: true}"
	f.Run()
	contains(t, f.Output()["plain"]["datasetProfile"], `"rowCount":3`, "fieldProfiles")
	equal(t, f.Output()["plain"]["datasetProperties"], first["plain"]["datasetProperties"])
}

func TestEachRunRecordsWhatItObserved(t *testing.T) {
	f := ingesttest.WithFileSink(t, "a", "b")
	f.Options.History.Path = filepath.Join(t.TempDir(), "state.db")
	runAndListChanges := func() string {
		t.Helper()
		report := f.Run()
		must(t, report.HistoryErr)
		var changes []string
		for _, event := range report.Changes {
			change := fmt.Sprint(event.Topic, " ", event.Kind)
			if event.Summary != "" || len(event.Fields) > 0 {
				change += fmt.Sprintf(" (%d field: %s)", len(event.Fields), event.Summary)
			}
			changes = append(changes, change)
		}
		return strings.Join(changes, ", ")
	}

	f.Options.DryRun = true
	equal(t, runAndListChanges(), "")
	f.Options.DryRun = false
	equal(t, runAndListChanges(), "a seen, b seen")
	equal(t, runAndListChanges(), "")

	f.DeleteTopics("b")
	f.Topic("c", 1)
	f.Avro("a-value", `{"type":"record","name":"R","doc":"About a.","fields":[
		{"name":"id","type":"long"}, {"name":"n","type":"int"}]}`)
	equal(t, runAndListChanges(), "a schema (1 field: 1 added · forward compatible only), c created, b gone")
}

func TestAHistoryThatCannotBeWrittenIsNoWarningOfTheRun(t *testing.T) {
	f := ingesttest.WithFileSink(t, "a")
	f.Options.History.Path = filepath.Join(ingesttest.TempFile(t, "file", ""), "under a file")
	report := f.Run()
	contains(t, fmt.Sprint(report.HistoryErr), "under a file")
	lacks(t, messages(&report.Warnings), "store")
}
