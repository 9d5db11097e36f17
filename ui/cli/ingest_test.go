package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"topiclens/export/datahub/datahubtest"
	"topiclens/kafka/kafkatest"
)

// ingestSite is a folder, and a cluster with a topic that has a schema and one that has none.
type ingestSite struct {
	*kafkatest.Estate
	t     *testing.T
	dir   string
	env   map[string]string
	stdin string
}

const ingestRecipe = "source:\n  type: kafka\n  config:\n    connection: {bootstrap: '${BROKERS}', schema_registry_url: '${REGISTRY}'}\n"

func newIngestSite(t *testing.T) *ingestSite {
	s := &ingestSite{Estate: kafkatest.New(t), t: t, dir: t.TempDir(), stdin: ingestRecipe}
	s.Topic("pay", 1)
	s.Topic("bare", 1)
	s.Avro("pay-value", `{"type":"record","name":"R","tags":["gold\u001b[2J"],"fields":[{"name":"id","type":"long"}]}`)
	s.env = map[string]string{"HOME": s.dir, "BROKERS": s.Bootstrap(), "REGISTRY": s.Registry.URL()}
	return s
}

// run expects an exit code, and texts on stderr. In the line, @ stands for the folder. It returns stdout.
func (s *ingestSite) run(line string, code int, says ...string) string {
	s.t.Helper()
	var stdout, stderr strings.Builder
	args := strings.Fields(line)
	for i := range args {
		if name, inFolder := strings.CutPrefix(args[i], "@"); inFolder {
			args[i] = filepath.Join(s.dir, name)
		}
	}
	got := Run(s.t.Context(), args, Process{
		Stdin: strings.NewReader(s.stdin), Stdout: &stdout, Stderr: &stderr, Now: func() time.Time { return kafkatest.Now },
		Env: func(name string) (string, bool) { value, ok := s.env[name]; return value, ok },
	})
	if got != code {
		s.t.Errorf("%s: exit %d, want %d\n%s", line, got, code, &stderr)
	}
	s.expect(stderr.String(), says...)
	if all := stdout.String() + stderr.String(); strings.Contains(all, "\x1b") || strings.Contains(all, "hunter2") {
		s.t.Errorf("%s printed an escape or a secret: %q", line, all)
	}
	return stdout.String()
}

func (s *ingestSite) expect(text string, parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func (s *ingestSite) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.dir, name))
	return string(data)
}

func TestIngestFlagsAndExitCodes(t *testing.T) {
	s := newIngestSite(t)
	s.run("ingest run -c - --sink @out.json --no-spinner", 0, "2 topics", "13 proposals written to")
	s.run("ingest -c - --sink @out.json --strict-warnings", 1, "no subject", "--strict-warnings")
	s.run("ingest -c - --sink @out.json --strict-warnings --no-strict-warnings", 0)
	s.run("ingest -c - --sink @out.json --preview --preview-workunits 3", 0, "3 proposals written")
	s.run("ingest -c - -n", 0, "dry run")
	s.run("ingest -c -", 1, "no sink")
	s.run("ingest deploy -c -", 2, "no argument but run")
	s.run("ingest -c - --preview --preview-workunits 0", 2)

	s.run("--debug --log-file @log ingest -c - --sink @out.json --report-to @report.json", 0, "msg=connected")
	s.expect(s.read("log"), "name=pay", "level=WARN")
	s.expect(s.read("report.json"), `"total_records_written": 13`)
	s.run("ingest -c - --sink @out.json --report-to @absent/report.json", 1, "cannot write the report")

	s.run("ingest -c - --test-source-connection --report-to @probe.json", 0, "brokers: ok, 2 topics", "registry: ok")
	s.expect(s.read("probe.json"), "SCHEMA_METADATA")
	s.Cluster.Close()
	s.run("ingest -c - --test-source-connection", 1, s.env["BROKERS"])
}

func TestIngestNamesAMisspeltKeyAndKeepsTheFile(t *testing.T) {
	s := newIngestSite(t)
	s.run("ingest -c - --sink @out.json", 0)
	good := s.read("out.json")
	s.stdin += "    topic_paterns: {}\n"
	if s.run("ingest -c - --sink @out.json", 1, ":5:", "did you mean topic_patterns"); s.read("out.json") != good {
		t.Error("the file changed")
	}
}

func TestIngestFetchesARecipeAndDoesNotShowItsCredentials(t *testing.T) {
	s := newIngestSite(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/r.yml" || r.FormValue("key") != "hunter2" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, ingestRecipe+"sink: {type: console}")
	}))
	defer server.Close()
	s.expect(s.run("ingest -c "+server.URL+"/r.yml?key=hunter2", 0), "schemaMetadata")
	s.run("ingest -c "+server.URL+"/other.yml?key=hunter2", 1, "other.yml", "404")
}

func TestIngestOfTheDemoAvoidsTheDefaultSink(t *testing.T) {
	s, server := newIngestSite(t), datahubtest.New(t)
	s.env["DATAHUB_GMS_URL"] = server.URL
	if s.expect(s.run("ingest --demo --preview", 0), "schemaMetadata"); len(server.Requests()) > 0 {
		t.Errorf("sent %v", server.Requests())
	}
}

func TestPlanPrintsWhatIngestThenSendsToTheDefaultSink(t *testing.T) {
	s, server := newIngestSite(t), datahubtest.New(t)
	s.env["DATAHUB_GMS_URL"] = server.URL
	if s.expect(s.run("plan -c -", 0, "2 new; nothing was written"), "create  pay\n", "  + field id\n", "  + tag gold"); len(server.Writes()) > 0 {
		t.Errorf("the plan wrote %v", server.Writes())
	}
	s.run("ingest -c -", 0, "datasets: 2 new")
	s.expect(fmt.Sprint(server.URNs()), "dataHubExecutionRequest")

	var plan struct {
		Datasets []struct{ Name, Action string }
	}
	if err := json.Unmarshal([]byte(s.run("plan -c - --json", 0)), &plan); err != nil {
		t.Fatal(err)
	}
	s.expect(fmt.Sprint(plan.Datasets), "[{bare same} {pay same}]")
}
