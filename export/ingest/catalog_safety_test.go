package ingest_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"topiclens/export/aspect"
	"topiclens/export/ingest"
	"topiclens/export/ingest/ingesttest"
	"topiclens/kafka/demo"
	"topiclens/model"
)

func TestARowCountDoesNotHideColumnStatistics(t *testing.T) {
	t.Parallel()
	f := ingesttest.WithRESTSink(t, "a")
	f.SourceKeys = "runtime: {enabled: true}"
	f.DataHub.Set(urn("a"), "datasetProfile", `{"timestampMillis":1000,"rowCount":7,
		"partitionSpec":{"partition":"SAMPLE (5 messages)","type":"QUERY"},"fieldProfiles":[{"fieldPath":"id"}]}`)

	f.Run()
	f.Run()
	contains(t, f.Stored("a", "datasetProfile"),
		`"fieldProfiles":[{"fieldPath":"id"}]`, `"rowCount":0`, `"SAMPLE (5 messages) taken 1970-01-01T00:00:01Z"`)
}

func TestARowCountIsOnlyAFallbackWhereTheStatisticsCannotBeRead(t *testing.T) {
	t.Parallel()
	const fallback = `"partition":"WHOLE TOPIC"`
	f := ingesttest.WithFileSink(t, "a")
	f.SourceKeys = "runtime: {enabled: true}"
	f.Run()
	contains(t, f.Output()["a"]["datasetProfile"], fallback, `"rowCount":0`)

	f.Sink = fmt.Sprintf("{type: datahub-rest, config: {server: %q, retry_max_times: 0}}", f.DataHub.URL)
	f.DataHub.Intercept(func(_ http.Header, request *http.Request, _ []byte) int {
		if request.URL.Query().Get("action") == "getTimeseriesAspectValues" {
			return http.StatusForbidden
		}
		return 0
	})
	contains(t, messages(&f.Run().Warnings), "cannot read the stored profile")
	contains(t, f.Stored("a", "datasetProfile"), fallback)

	// The statistics may lie under that profile, so the next run asks for what DataHub's pages would show.
	f.DataHub.Intercept(func(_ http.Header, _ *http.Request, body []byte) int {
		if strings.Contains(string(body), `"condition":"START_WITH"`) {
			f.DataHub.Set(urn("a"), "datasetProfile", `{"fieldProfiles":[{"fieldPath":"id"}]}`)
		}
		return 0
	})
	f.Run()
	contains(t, f.Stored("a", "datasetProfile"), "FULL_TABLE_SNAPSHOT", `"fieldPath":"id"`)
}

func TestAssertionsAndContractsKeepTheirLifecycleStages(t *testing.T) {
	t.Parallel()
	const stage = `"lifecycleStage":"urn:li:lifecycleStageType:ARCHIVED"`
	f := ingesttest.WithRESTSink(t, "a")
	useContract := func(property string) {
		text := "{apiVersion: v3.0.0, kind: DataContract, id: c, schema: [{name: a, properties: [" + property + "]}]}"
		f.SourceKeys = "contracts: [" + ingesttest.TempFile(t, "a.odcs.yaml", text) + "]"
	}
	useContract("{name: id, required: true, unique: true}")
	f.Run()
	urns := slices.DeleteFunc(f.DataHub.URNs(), func(stored string) bool { return stored == urn("a") })
	for _, stored := range urns {
		f.DataHub.Set(stored, "status", `{"removed":false,`+stage+`}`)
	}

	useContract("{name: id, required: true}")
	f.Run()

	withdrawn := 0
	for _, stored := range urns {
		contains(t, f.DataHub.Get(stored, "status"), stage)
		withdrawn += strings.Count(f.DataHub.Get(stored, "status"), `"removed":true`)
	}
	equal(t, withdrawn, 1)
}

func TestFieldsWhoseNamesClashAreAllExported(t *testing.T) {
	t.Parallel()
	f := ingesttest.WithFileSink(t)
	f.Topic("odd", 1)
	f.Produce(t.Context(), "odd", &kgo.Record{
		Key:     []byte(`{"id":1}`),
		Value:   []byte(`{"a.b":2, "a":{"b":3}, "key":{"id":4}, " c":5, "c":6, "d.e":7, "headers":{"h":8}}`),
		Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("9")}},
	})
	f.SourceKeys = "schema_resolution: {enabled: true}, profiling: {enabled: true}"
	f.Run()

	var profile aspect.DatasetProfile
	must(t, json.Unmarshal([]byte(f.Output()["odd"]["datasetProfile"]), &profile))
	var values []string
	for _, field := range profile.FieldProfiles {
		for _, value := range field.SampleValues {
			values = append(values, field.FieldPath+"="+value)
		}
	}
	equal(t, strings.Join(values, " "), `key.id=1 "a.b"=2 a.b=3 "key".id=4 " c"=5 c=6 d.e=7 headers.h=8 @headers.h=9`)
	contains(t, f.Output()["odd"]["schemaMetadata"], `"\"a.b\""`, `"\"key\".id"`, `"\" c\""`)
}

func TestAMemberWhoseNameIsDataIsLeftOutWithAWarning(t *testing.T) {
	t.Parallel()
	f := ingesttest.WithFileSink(t)
	f.Topic("odd", 1)
	f.Send("odd", 0, `{"mixed":{"total":1, "ann@shop.test":2}, "byUser":{"ann@shop.test":2}}`)
	f.SourceKeys = "schema_resolution: {enabled: true}"

	warnings := messages(&f.Run().Warnings)

	contains(t, warnings, "lacks the members at mixed{}")
	lacks(t, warnings, "ann@", "byUser")
}

func TestAFieldThatIsTooDeepToProfileIsNamed(t *testing.T) {
	t.Parallel()
	f := ingesttest.WithFileSink(t)
	f.Topic("deep", 1)
	f.Send("deep", 0, strings.Repeat(`{"n":`, 10)+`{"leaf":1}`+strings.Repeat("}", 10))
	f.SourceKeys = "schema_resolution: {enabled: true}, profiling: {enabled: true}"
	contains(t, messages(&f.Run().Warnings), "nested_field_max_depth", "n.n.leaf")

	f.SourceKeys = "schema_resolution: {enabled: true}, profiling: {enabled: true, nested_field_max_depth: 2}"
	equal(t, messages(&f.Run().Warnings), "")
}

func TestALifecycleStageSurvivesRunsAndRemoval(t *testing.T) {
	t.Parallel()
	const stage = `"lifecycleStage":"urn:li:lifecycleStageType:ARCHIVED"`
	f := ingesttest.WithRESTSink(t, "a", "out")
	f.TopKeys = "pipeline_name: p"
	f.SourceKeys = "stateful_ingestion: {enabled: true}, lineage: {declared: " + jobsFile(f) + "}"
	declareJobs(t, f, copying("a"))
	f.DataHub.Set(urn("a"), "status", `{"removed":false,`+stage+`}`)
	f.DataHub.Set(copyJob, "status", `{"removed":false,`+stage+`}`)

	f.Run()
	contains(t, f.Stored("a", "status"), stage)
	contains(t, f.DataHub.Get(copyJob, "status"), stage)

	f.DeleteTopics("a")
	f.Run()
	contains(t, f.Stored("a", "status"), stage, `"removed":true`)
}

func TestNamesThatAreTooLongAreShortenedOrReported(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("é,", 200)
	f := ingesttest.WithRESTSink(t, "a")
	f.SourceKeys = "lineage: {declared: " + jobsFile(f) + "}"
	declareJobs(t, f, "{name: '"+long+"1', inputs: a}",
		"{name: '"+long+"2', inputs: a, outputs: [{platform: s3, name: 'lake/"+long+"'}]}")

	contains(t, messages(&f.Run().Warnings), "left out of lineage", "lake/é")
	jobs := 0
	for _, stored := range f.DataHub.URNs() {
		must(t, aspect.CheckURN(stored))
		if strings.HasPrefix(stored, "urn:li:dataJob:") {
			jobs++
		}
	}
	equal(t, jobs, 2)
}

// withConnector returns the source keys for a Connect cluster with one connector, named c.
func withConnector(t *testing.T, connector demo.Connector) string {
	server := httptest.NewServer(demo.ConnectAPI(map[string]demo.Connector{"c": connector}))
	t.Cleanup(server.Close)
	return fmt.Sprintf("lineage: {connect: [{url: %q}]}", server.URL)
}

func connectorJob(name string) string { return aspect.JobURN("kafka-connect", "c", "PROD", name) }

func TestASinkWithAnUnknownTargetErasesNoEdge(t *testing.T) {
	t.Parallel()
	f := ingesttest.WithRESTSink(t, "a")
	sink := demo.Connector{Type: "sink", Config: map[string]string{"connector.class": "Other", "topics": "a"}}
	f.SourceKeys = "write_semantics: OVERRIDE, " + withConnector(t, sink)
	f.DataHub.Set(connectorJob("a"), edgesAspect, `{"inputDatasets":[],"outputDatasets":["theirs"]}`)
	f.Run()
	contains(t, f.DataHub.Get(connectorJob("a"), edgesAspect), "theirs")
}

func TestAJobUnderAFormerURNGoesOnlyIfItIsAllOurs(t *testing.T) {
	t.Parallel()
	former := connectorJob("hr.staff")
	tests := []struct {
		name   string
		aspect string
		value  string
		want   model.Action
	}{
		{name: "a tag that was taken off", aspect: "globalTags", value: `{"tags":[]}`, want: model.Remove},
		{name: "a tag", aspect: "globalTags", value: `{"tags":[{"tag":"urn:li:tag:x"}]}`, want: model.Keep},
		{name: "a document", aspect: "documentation", value: `{"documentations":[{}]}`, want: model.Keep},
		{name: "an edge", aspect: edgesAspect, value: `{"inputDatasets":["theirs"]}`, want: model.Keep},
		{name: "no mark", aspect: "dataJobInfo", value: `{"name":"x"}`, want: model.Keep},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			f := ingesttest.WithRESTSink(t, "o.HR.STAFF")
			f.SourceKeys = withConnector(t, demo.Connector{
				Type:   "source",
				Topics: []string{"o.HR.STAFF"},
				Config: map[string]string{
					"connector.class": "io.debezium.connector.oracle.OracleConnector",
					"topic.prefix":    "o",
					"database.dbname": "CDB",
				},
			})
			f.Run()
			for name, value := range f.DataHub.All()[connectorJob("CDB.HR.STAFF")] {
				f.DataHub.Set(former, name, string(value))
			}
			f.DataHub.Set(former, tt.aspect, tt.value)

			plan, _ := ingest.PlanRun(t.Context(), f.Recipe(), f.Options)
			index := slices.IndexFunc(plan.Entries, func(entry ingest.Entry) bool { return entry.URN == former })
			equal(t, plan.Entries[index].Action, tt.want)
			contains(t, messages(&f.Run().Infos), former)
			equal(t, strings.Contains(f.DataHub.Get(former, "status"), "true"), tt.want == model.Remove)
		})
	}
}

func TestASchemaThatTheServerRefusesForItsSizeIsCut(t *testing.T) {
	t.Parallel()
	f := ingesttest.WithRESTSink(t, "a")
	f.SetSchemaProps("a", `"padding":"`+strings.Repeat("x", 60_000)+`"`)
	f.DataHub.Intercept(func(_ http.Header, _ *http.Request, body []byte) int {
		if len(body) > 50_000 {
			return http.StatusRequestEntityTooLarge
		}
		return 0
	})
	contains(t, messages(&f.Run().Warnings), urn("a"), "without its raw text")
	contains(t, f.Stored("a", "schemaMetadata"), "[type=long].id")
}

func TestDebeziumsColumnsAreMappedToTheFieldsOfItsTopics(t *testing.T) {
	t.Parallel()
	const row = `{"id":1,"email":"x"}`
	tests := []struct {
		name      string
		transform string
		value     string
		want      []string
	}{
		{
			name:  "envelope",
			value: `{"before":null,"after":` + row + `,"source":{"table":"t"},"op":"c"}`,
			want:  []string{"shop.public.t,PROD),email)", "pg.public.t,PROD),after.email)", "key.id)"},
		},
		{
			name:      "unwrapped",
			transform: "io.debezium.transforms.ExtractNewRecordState",
			value:     `{"id":1,"email":"x","__op":"c"}`,
			want:      []string{"shop.public.t,PROD),email)", "pg.public.t,PROD),email)"},
		},
		{
			name:  "with a schema",
			value: `{"schema":{"type":"struct"},"payload":{"after":` + row + `,"op":"c"}}`,
			want:  []string{"pg.public.t,PROD),payload.after.email)"},
		},
		{name: "changed in an unknown way", transform: "ReplaceField$Value", value: row},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			f := ingesttest.WithRESTSink(t)
			f.Topic("pg.public.t", 1)
			f.Produce(t.Context(), "pg.public.t", &kgo.Record{Key: []byte(`{"id":1}`), Value: []byte(tt.value)})
			config := map[string]string{
				"connector.class": "io.debezium.connector.postgresql.PostgresConnector",
				"topic.prefix":    "pg",
				"database.dbname": "shop",
			}
			if tt.transform != "" {
				config["transforms"] = "t"
				config["transforms.t.type"] = tt.transform
			}
			f.SourceKeys = "schema_resolution: {enabled: true}, " +
				withConnector(t, demo.Connector{Type: "source", Config: config})

			f.Run()
			edges := f.DataHub.Get(connectorJob("shop.public.t"), edgesAspect)
			contains(t, edges, tt.want...)
			lacks(t, edges, "__op", "source")
			equal(t, strings.Contains(edges, "fineGrainedLineages"), tt.want != nil)
		})
	}
}

func TestOpenLineageJobsAndTablesHaveDataHubsNames(t *testing.T) {
	t.Parallel()
	const event = `{"job":{"namespace":%q,"name":"etl.load","facets":{"jobType":{"integration":%q}}},
		"inputs":[{"namespace":"kafka://b","name":"a"},{"namespace":"oracle://h:1521","name":"orcl.hr.emp"}],
		"outputs":[{"namespace":"s3://lake","name":"t","facets":{"symlinks":{"identifiers":
			[{"namespace":"arn:aws:glue:eu:1","name":"table/db/t","type":"TABLE"}]}}}]}`
	events := fmt.Sprintf(event, "team-a", "SPARK") + fmt.Sprintf(event, "team-b", "SPARK") +
		fmt.Sprintf(event, "default", "AIRFLOW")
	f := ingesttest.WithRESTSink(t, "a")
	f.SourceKeys = "lineage: {openlineage: [{path: " + ingesttest.TempFile(t, "events.json", events) + "}]}"

	f.Run()
	for _, job := range []string{
		aspect.JobURN("spark", "etl", "team-a", "etl.load"),
		aspect.JobURN("spark", "etl", "team-b", "etl.load"),
		aspect.JobURN("airflow", "etl", "prod", "load"),
	} {
		contains(t, f.DataHub.Get(job, edgesAspect), "glue,db.t,PROD", "oracle,hr.emp,PROD")
	}
}
