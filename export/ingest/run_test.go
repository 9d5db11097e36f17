package ingest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sr"

	"topiclens/model"
)

func TestARunMapsTransformsAndMakesItsTagsExist(t *testing.T) {
	w := newWorld(t, []string{"pay", "ship", "_internal"})
	w.annotate("pay", `"tier":"gold"`)
	w.config = `meta_mapping: {tier: {match: '.*', operation: add_term, config: {term: '{{ $match }}'}}},
		domain: {'urn:li:domain:all': {allow: ['.*']}, 'urn:li:domain:money': {allow: [pay]}}`
	w.top = "pipeline_name: p, run_id: r1, transformers: [{type: simple_add_dataset_tags, config: {tag_urns: ['urn:li:tag:k']}}]"
	w.run()

	out := w.output()
	same(t, out.names(), "pay ship urn:li:glossaryTerm:gold urn:li:tag:k")
	same(t, out["pay"]["domains"], `{"domains":["urn:li:domain:money"]}`)
	same(t, out["ship"]["domains"], `{"domains":["urn:li:domain:all"]}`)
	same(t, out["ship"]["globalTags"], `{"tags":[{"tag":"urn:li:tag:k"}]}`)
	contains(t, readFile(t, w.file), `"runId": "r1"`, `"pipelineName": "p"`)
}

func TestFlagsLeaveOutSystemMetadataAndTheInstanceInPaths(t *testing.T) {
	w := newWorld(t, []string{"pay"})
	w.config, w.top = "platform_instance: eu", "flags: {set_system_metadata: false, generate_browse_path_v2: false}"
	w.run()
	lacks(t, readFile(t, w.file), "systemMetadata")
	same(t, w.output()["eu.pay"]["browsePathsV2"], `{"path":[{"id":"prod"},{"id":"kafka"}]}`)
}

func TestWithoutARegistryFieldsAreInferredAndTheRunSucceeds(t *testing.T) {
	w := newWorld(t, nil)
	w.Topic("clicks", 1)
	w.Send("clicks", 0, `{"page":"/home"}`)
	w.connection, w.config = "", "schema_resolution: {enabled: true}"
	report := w.run()
	same(t, report.Resolved["clicks"], model.ByInference)
	contains(t, w.output()["clicks"]["schemaMetadata"], `"fieldPath":"page"`, "Inferred")
	lacks(t, readFile(t, w.file), "/home")
}

func TestSubjectsAreOptInAndThoseOfDeniedTopicsStayOut(t *testing.T) {
	w := newWorld(t, []string{"pay", "pay-secret", "hr"})
	for _, subject := range []string{"pay-shop.Paid", "pay-shop.Refund-value", "hr-key", "hr-staff.Hired", "hr-gone-value", "shop.Money", "salaries"} {
		w.Register(subject, sr.TypeAvro, `{"type":"record","name":"X","fields":[]}`)
	}
	w.config = "topic_patterns: {deny: [hr, pay-secret]}, topic_subject_map: {hr-value: salaries}"
	w.run()
	same(t, w.output().names(), "pay")

	w.config += ", ingest_schemas_as_entities: true"
	w.run()
	out := w.output()
	same(t, out.names(), "pay pay-shop.Paid pay-shop.Refund-value pay-value shop.Money")
	same(t, out["pay-value"]["subTypes"], `{"typeNames":["Schema"]}`)
	same(t, out["pay-value"]["datasetProperties"], `{"customProperties":{},"name":"pay-value","description":"About pay.","tags":[]}`)
}

func TestARepeatedURNIsReportedAndWrittenOnce(t *testing.T) {
	w := newWorld(t, []string{"Pay", "pay"})
	w.config = "convert_urns_to_lowercase: true"
	report := w.run()
	contains(t, said(&report.Warnings), "same URN", "pay like Pay")
	same(t, report.Aspects["dataset"]["status"], 1)
}

func TestWhatCannotWorkIsRefusedBeforeTheClusterIsRead(t *testing.T) {
	for top, want := range map[string]string{
		"transformers: [{type: tags_to_term}]": `"tags_to_term" is not available`,
		"transformers: [{type: simple_add_dataset_tags, config: {semantics: PATCH, tag_urns: ['urn:li:tag:a']}}]": "has no server",
		"transformers: [{type: simple_add_domain, config: {domains: [Sales]}}]":                                   `domain "Sales" has no server`,
	} {
		w := newWorld(t, nil)
		w.top = top
		w.watch(kmsg.Metadata, func() { t.Errorf("%s: the cluster was asked", top) })
		w.fail(want)
	}
}

func TestKeysWithoutEffectAreNamedOnce(t *testing.T) {
	w := newWorld(t, []string{"pay"})
	w.config = `profiling: {batch_size: 5, cache_sample_results: true},
		schema_registry_class: datahub.ingestion.source.confluent_schema_registry.ConfluentSchemaRegistry`
	w.top = "transformers: [{type: simple_add_dataset_ownership, config: {owner_urns: ['urn:li:corpuser:a'], ownership_type: PRODUCER, default_actor: x}}]"
	warnings := said(&w.run().Warnings)
	for _, key := range []string{"batch_size", "cache_sample_results", "default_actor"} {
		same(t, strings.Count(warnings, key), 1)
	}
}

func TestADryRunTouchesNothing(t *testing.T) {
	w := newWorld(t, []string{"pay"})
	w.options.DryRun = true
	same(t, w.run().Proposals(), 6)
	if files, _ := os.ReadDir(filepath.Dir(w.file)); len(files) > 0 {
		t.Errorf("wrote %v", files)
	}

	w = live(t, "pay")
	w.config, w.top = stateful, "pipeline_name: p"
	w.options.DryRun, w.options.ReportTo = true, ReportToDataHub
	w.run()
	same(t, len(w.server.Writes()), 0)
}

func TestAPreviewCountsProposals(t *testing.T) {
	w := newWorld(t, []string{"a", "b", "c", "d"})
	w.options.Preview = 8
	same(t, w.run().Sink.Written, 8)
	same(t, w.output().names(), "a b")
}

func TestTheReportSaysHowTopicsWereResolvedAndHoldsNoSecretOrValue(t *testing.T) {
	w := live(t, "pay")
	w.Topic("notes", 1)
	w.Send("notes", 0, `{"text":"swordfish"}`, `{"text":"swordfish"}`, `{"text":"swordf`)
	w.connection += ", schema_registry_config: {basic.auth.user.info: 'me:hunter2'}"
	w.config = "platform_instance: eu, schema_resolution: {enabled: true}, profiling: {enabled: true}"
	w.top = fmt.Sprintf("pipeline_name: shop, run_id: r1, reporting: [{type: file, config: {filename: %q}}]", w.file)
	w.options.ReportTo = ReportToDataHub
	w.run()

	var report struct {
		Source struct {
			Report struct {
				Resolved map[string]string `json:"schema_resolution"`
			}
		}
	}
	if err := json.Unmarshal([]byte(readFile(t, w.file)), &report); err != nil {
		t.Fatal(err)
	}
	same(t, fmt.Sprint(report.Source.Report.Resolved), "map[notes:schema_inference pay:topic_name_strategy]")

	// The id is the one that DataHub's own command gives this pipeline.
	info := w.server.Get("urn:li:dataHubIngestionSource:cli-f787af913adf70a3603fd7366ba4e0c4", "dataHubIngestionSourceInfo")
	input := w.server.Get("urn:li:dataHubExecutionRequest:r1", "dataHubExecutionRequestInput")
	result := w.server.Get("urn:li:dataHubExecutionRequest:r1", "dataHubExecutionRequestResult")
	contains(t, info, `"name":"[CLI] kafka (eu) [shop]"`, "basic.auth.user.info")
	contains(t, input, "CLI_INGESTION_SOURCE")
	contains(t, result, `"status":"SUCCESS"`, "topics_scanned")
	lacks(t, info+input+result+readFile(t, w.file), "hunter2", "swordf")
}

func TestTheSummaryOfAFailedRunSaysSoAndCanOmitTheRecipe(t *testing.T) {
	w := live(t)
	w.config = "domain: {Nowhere: {}}"
	w.top = "run_id: r1, reporting: [{type: datahub, config: {report_recipe: false}}]"
	w.fail("Nowhere")
	contains(t, w.server.Get("urn:li:dataHubExecutionRequest:r1", "dataHubExecutionRequestInput"), `"recipe":""`)
	contains(t, w.server.Get("urn:li:dataHubExecutionRequest:r1", "dataHubExecutionRequestResult"), `"status":"FAILURE"`)
}

func BenchmarkRunOfAThousandTopics(b *testing.B) {
	w := newWorld(b, nil)
	for i := range 1000 {
		fields := make([]string, 20)
		for j := range fields {
			fields[j] = fmt.Sprintf(`{"name":"field_%d","type":["null","string"],"default":null}`, j)
		}
		w.Topic(fmt.Sprint("t", i), 1)
		w.Register(fmt.Sprint("t", i, "-value"), sr.TypeAvro, fmt.Sprintf(`{"type":"record","name":"R%d","fields":[%s]}`, i, strings.Join(fields, ",")))
	}
	for b.Loop() {
		w.run()
	}
}

func TestARegistryURLKeepsItsPath(t *testing.T) {
	w := newWorld(t, []string{"pay"})
	registry, err := url.Parse(w.Registry.URL())
	if err != nil {
		t.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/teams/shop/", http.StripPrefix("/teams/shop", httputil.NewSingleHostReverseProxy(registry)))
	gateway := httptest.NewServer(mux)
	defer gateway.Close()
	w.connection = fmt.Sprintf("schema_registry_url: %q", gateway.URL+"/teams/shop/")
	w.run()
	contains(t, w.output()["pay"]["datasetProperties"], "About pay.")
}
