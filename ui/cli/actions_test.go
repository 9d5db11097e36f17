package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"topiclens/kafka/kafkatest"
)

const helloPipeline = `name: Hello there
source: {type: kafka, config: {topic_routes: {pe: events}, connection: {consumer_config: {auto.offset.reset: earliest}}}}
options: {failed_events_dir: "${HOME}"}
action: {type: hello_world}
`

func TestTheActionsManualsExamplesPrintWhatItShows(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is not installed")
	}
	manual, err := os.ReadFile("../../docs/actions.md")
	if err != nil {
		t.Fatal(err)
	}
	s := newShell(t, nil)
	if err := os.CopyFS(filepath.Join(s.dir, "datahub_actions"), os.DirFS("../../kafka/plugin/testdata/datahub_actions")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TOPICLENS_PYTHON", "")
	t.Chdir(s.dir)
	commands := 0
	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)\n(.*?)```").FindAllStringSubmatch(string(manual), -1) {
		switch language, first, rest := block[1], block[2], block[3]; language {
		case "console":
			commands++
			if got := s.run(strings.TrimPrefix(first, "$ topiclens "), 0); got != rest {
				t.Errorf("%s printed:\n%s", first, got)
			}
		case "json":
			s.write("events.jsonl", first)
		default:
			s.write(strings.TrimPrefix(first, "# "), rest)
		}
	}
	if commands != 2 {
		t.Errorf("ran %d commands", commands)
	}
}

func TestActionsSaysWhatIsWrongWithACommandOrAFile(t *testing.T) {
	s := newShell(t, nil)
	s.write("hello.yml", helloPipeline)
	s.write("off.yml", "enabled: ${ON:-false}\nname: ${UNSET}\n")
	s.write("unset.yml", "name: ${UNSET}\n")
	s.write("cloud.yml", strings.Replace(helloPipeline, "kafka", "datahub-cloud", 1))
	s.write("routes.yml", strings.Replace(helloPipeline, "{pe:", "{pee:", 1))
	s.write("typo.yml", helloPipeline+"transforms: []\n")
	s.write("empty.jsonl", "\n")
	s.write("bad.jsonl", "{\"event_type\": \"\\u001b[2J\", \"event\": {}}\n{oops\n")
	for _, c := range []struct {
		line string
		code int
		says string
	}{
		{"actions", 2, "give -c FILE"},
		{"actions ~/hello.yml", 2, "give each pipeline with -c"},
		{"actions --demo --retry-failed", 2, "does not go with"},
		{"actions -c ~/hello.yml --monitoring-port 70000", 2, "out of range"},
		{"actions test -c ~/hello.yml", 2, "one file of events"},
		{"actions test -c ~/hello.yml --demo ~/bad.jsonl", 2, "its own events"},
		{"actions test -c ~/hello.yml ~/absent", 1, "check the path"},
		{"actions test -c ~/hello.yml ~/empty.jsonl", 1, "holds no event"},
		{"actions test -c ~/hello.yml ~/bad.jsonl", 1, "line 2: not an envelope"},
		{"actions run -c ~/off.yml", 1, "it is not enabled"},
		{"actions -c ~/off.yml -c ~/hello.yml --retry-failed", 0, "0 events handled, 0 still in " + filepath.Join(s.dir, "hello_there", "failed_events.log")},
		{"actions -c ~/unset.yml -c ~/hello.yml --retry-failed", 1, "unset.yml is skipped"},
		{"actions -c ~/hello.yml -c ~/hello.yml --retry-failed", 1, "both have the name"},
		{"actions --demo -c ~/cloud.yml", 1, `cloud.yml:2: source.type: the source "datahub-cloud" is not supported`},
		{"actions --demo -c ~/routes.yml", 1, "names no route"},
		{"actions --demo -c ~/typo.yml", 1, "did you mean transform?"},
		{"actions --demo -c ~/hello.yml --sink x --enable-monitoring", 0, "--sink are ignored"},
	} {
		s.run(c.line, c.code, c.says)
	}
	s.expect(s.run("actions version", 0), "topiclens version")
	s.stdin = regexp.MustCompile(`(?m)^(event \d|  action ).*\n`).ReplaceAllString(s.run("actions --demo", 0), "")
	s.expect(s.run("actions test -c ~/hello.yml -", 0), "event 4: RelationshipChangeEvent_v1", "action HelloWorldAction: done")
}

func TestActionsRunsAndServesMetricsUntilInterruptedThoughOnePipelineFails(t *testing.T) {
	s := newShell(t, kafkatest.New(t))
	s.Topic("events", 1)
	encode := s.Avro("events-value", `{"type":"record","name":"E","fields":[{"name":"name","type":"string"},
		{"name":"payload","type":{"type":"record","name":"P","fields":[{"name":"value","type":"bytes"}]}}]}`)
	s.Send("events", 0, "junk", encode(map[string]any{"name": "entityChangeEvent", "payload": map[string]any{"value": []byte(`{"category":"TAG"}`)}}))
	s.write("hello.yml", helloPipeline)
	s.write("strict.yml", strings.NewReplacer("Hello there", "strict", "options: {", "options: {failure_mode: THROW, ").Replace(helloPipeline))
	s.env["DATAHUB_DEBUG"], s.env["KAFKA_PROPERTIES_FETCH_MIN_BYTES"] = "True", "5"
	t.Setenv("KAFKA_PROPERTIES_FETCH_MIN_BYTES", "5")

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	log, stderr := io.Pipe()
	var stdout, said strings.Builder
	go func() {
		code := s.exec(ctx, "--enable-monitoring actions --monitoring-host 127.0.0.1 --monitoring-port 0 -c ~/hello.yml -c ~/strict.yml", &stdout, stderr)
		fmt.Fprintln(stderr, "exit", code)
		_ = stderr.Close()
	}()
	for lines := bufio.NewScanner(log); lines.Scan(); {
		fmt.Fprintln(&said, lines.Text())
		if text := said.String(); ctx.Err() == nil && strings.Contains(text, "event done") && strings.Contains(text, "strict stopped") {
			address := "http://" + regexp.MustCompile(`address=(\S+)`).FindStringSubmatch(text)[1]
			s.expect(httpText(t, address+"/metrics"), `topiclens_events_failed_total{pipeline_name="Hello there"} 1`)
			s.expect(httpText(t, address+"/healthz"), "1 of 2 pipelines stopped")
			interrupt()
		}
	}
	s.expect(said.String(), "no effect: fetch.min.bytes", "exit 0")
	s.expect(stdout.String(), `"category": "TAG"`, "Pipeline Report for Hello there", "Pipeline Report for strict")
	s.run("actions -c ~/strict.yml", 1, "failure_mode is THROW")
}

func httpText(t *testing.T, address string) string {
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}
