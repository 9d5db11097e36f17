package ingest

import (
	"bufio"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// streamCatalog puts the registry behind TLS, beside a Stream Catalog that tags the topic pay. It refuses while denied is set.
func (w *world) streamCatalog() (denied *atomic.Bool) {
	denied = new(atomic.Bool)
	server := httptest.NewTLSServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		switch key, _, _ := r.BasicAuth(); {
		case r.URL.Path != "/catalog/graphql":
			w.Registry.Handler().ServeHTTP(out, r)
		case denied.Load() || key != "key":
			out.WriteHeader(http.StatusForbidden)
		default:
			fmt.Fprint(out, `{"data":{"kafka_topic":[{"name":"pay","tags":["PII"],"business_metadata":
				[{"name":"Team.name","value":"ops"},{"name":"Team.paged","value":true},{"name":"Team.chat","value":null}]}]}}`)
		}
	}))
	w.t.Cleanup(server.Close)
	ca := filepath.Join(w.t.TempDir(), "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		w.t.Fatal(err)
	}
	w.connection = fmt.Sprintf("schema_registry_url: %q, schema_registry_config: {ssl.ca.location: %q, basic.auth.user.info: 'key:secret'}", server.URL, ca)
	w.config = "confluent_catalog: {enabled: true}"
	return denied
}

func TestTheStreamCatalogGivesTagsAndPropertiesUnlessTurnedOff(t *testing.T) {
	w := newWorld(t, []string{"pay"})
	w.streamCatalog()
	w.run()
	contains(t, fmt.Sprint(w.output()["pay"]), "urn:li:tag:PII", `"Team.name":"ops"`, `"Team.paged":"True"`)
	lacks(t, readFile(t, w.file), "Team.chat")

	for key, gone := range map[string]string{"include_tags": "PII", "include_business_metadata": "Team"} {
		w.config = "confluent_catalog: {enabled: true, " + key + ": false}"
		w.run()
		lacks(t, readFile(t, w.file), gone)
	}
}

func TestARefusingStreamCatalogWarnsRemovesNoTagAndStopsNoUpdate(t *testing.T) {
	w := live(t, "pay")
	denied := w.streamCatalog()
	w.run()
	denied.Store(true)
	w.annotate("pay", `"doc":"New.","tags":["a"]`)
	contains(t, said(&w.run().Warnings), "403")
	contains(t, w.stored("pay", "globalTags"), "tag:PII", "tag:a")
	contains(t, w.stored("pay", "datasetProperties"), "Team.name", "New.")

	w.config += ", write_semantics: OVERRIDE"
	w.run()
	contains(t, w.stored("pay", "globalTags"), "tag:PII")
}

const pluginArgument = "serve-as-registry"

// TestMain lets the test binary stand in for a schema_registry_class.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == pluginArgument {
		serveAsRegistry()
		return
	}
	m.Run()
}

func serveAsRegistry() {
	type object = map[string]any
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var request struct {
			ID     int
			Method string
			Params struct{ Name string }
		}
		_ = json.Unmarshal(lines.Bytes(), &request)
		answer := object{"topiclens": 1, "id": request.ID, "result": nil}
		switch name := request.Params.Name; {
		case request.Method == "subjects":
			answer["result"] = []string{"Money"}
		case strings.HasPrefix(name, "broken"):
			answer["error"] = "the vault is sealed"
		case name == "pay", name == "Money":
			answer["result"] = object{
				"schemaName": name, "hash": "h",
				"platformSchema": object{"com.linkedin.schema.KafkaSchema": object{
					"documentSchemaType": "AVRO", "documentSchema": `{"type":"record","name":"R","doc":"Own.","tags":["a"],"fields":[]}`,
				}},
				"fields": []object{{"fieldPath": "cents", "nativeDataType": "long", "type": object{"type": object{"com.linkedin.schema.NumberType": object{}}}}},
			}
		}
		_ = json.NewEncoder(os.Stdout).Encode(answer)
	}
}

func TestARegistryPlugInDecidesSchemasAndSubjects(t *testing.T) {
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	w := newWorld(t, []string{"pay", "plain"})
	w.config = fmt.Sprintf("schema_registry_class: %q, ingest_schemas_as_entities: true", "exec:"+os.Args[0]+" "+pluginArgument)
	w.top = "transformers: [{type: pattern_add_dataset_schema_tags, config: {tag_pattern: {rules: {cents: ['urn:li:tag:b']}}}}]"
	same(t, w.run().Resolved["pay"], byPlugin)

	out := w.output()
	same(t, out.names(), "Money pay plain urn:li:tag:a urn:li:tag:b")
	contains(t, out["pay"]["schemaMetadata"], `"fieldPath":"cents"`, "tag:b")
	contains(t, out["pay"]["datasetProperties"], "Own.")
	same(t, out["plain"]["schemaMetadata"], "")

	w.Topic("broken", 1)
	w.fail("the vault is sealed")
}

func TestAPlugInThatOnlyFailsIsGivenUpAfterAWhile(t *testing.T) {
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	w := newWorld(t, []string{"broken-1", "broken-2", "broken-3", "broken-4"})
	w.keepsFile()
	w.config = fmt.Sprintf("schema_registry_class: %q", "exec:"+os.Args[0]+" "+pluginArgument)
	lacks(t, said(&w.fail("the vault is sealed").Failures), "not asked any more")

	var minutes atomic.Int64
	w.options.Now = func() time.Time { return time.Unix(60*minutes.Add(1), 0) }
	w.fail("not asked any more, since it keeps failing", "the vault is sealed")
}
