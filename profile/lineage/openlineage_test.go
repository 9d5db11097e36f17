package lineage_test

import (
	"fmt"
	"strings"
	"testing"
)

// event takes datasets as NAMESPACE NAME.
func event(kind, run, hour, input, output string) string {
	datasets := func(dataset string) string {
		if namespace, name, found := strings.Cut(dataset, " "); found {
			return fmt.Sprintf(`[{"namespace":%q,"name":%q}]`, namespace, name)
		}
		return "[]"
	}
	return fmt.Sprintf(`{"eventType":%q,"eventTime":"2026-03-02T%s:00:00.5","producer":"https://x/integration/flink",`+
		`"run":{"runId":%q},"job":{"namespace":"n","name":"j"},"inputs":%s,"outputs":%s}`, kind, hour, run, datasets(input), datasets(output))
}

func TestAJobIsWhatItsNewestGoodRunSays(t *testing.T) {
	t.Parallel()
	const a, b = "kafka://k:9092 a", "kafka://k:9092 b"
	w, whole := newWorld(t, "a b"), event("START", "1", "10", a, b)
	for name, c := range map[string]struct{ file, want, warning string }{
		"events of a run add up": {event("START", "1", "10", a, "") + "\n" + event("COMPLETE", "1", "11", "", b), "a > j > b", ""},
		"a newer run replaces":   {event("START", "2", "12", b, a) + "\n" + whole, "b > j > a", ""},
		"a failed run does not":  {whole + event("START", "2", "12", b, "") + event("FAIL", "2", "13", "", ""), "a > j > b", ""},
		"an array, with a BOM":   {"\ufeff[\r\n" + whole + "\r\n]\r\n", "a > j > b", ""},
		"a line that is cut":     {"\n" + whole[:40] + "\n" + whole, "a > j > b", "e.json:2"},
		"an empty file":          {"\n", "", ""},
		"object stores":          {event("START", "1", "10", "s3a://lake /raw/x/", "gs://b y"), "s3:lake/raw/x > j > gcs:b/y", ""},
		"databases":              {event("START", "1", "10", "sqlserver://h:1 d.s.T", "snowflake://o D.S.T"), "mssql:d.s.T > j > snowflake:d.s.t", ""},
		"another cluster":        {event("START", "1", "10", "kafka://far:1 a", "postgres://h d.s.t"), "kafka:east.a > j > postgres:main.d.s.t", ""},
	} {
		w.files["e.json"] = c.file
		g := w.read("openlineage: [{path: e.json}], platform_instance_map: {'kafka://far:1': east, postgres: main}")
		if edges(g) != c.want || len(g.Failures) > 0 || len(g.Warnings) > 0 != (c.warning != "") {
			t.Errorf("%s: got %s %v %v", name, edges(g), g.Failures, g.Warnings)
		}
		says(t, g.Warnings, c.warning)
	}
}

func TestOneSourceOfEventsFailsAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a events")
	w.Send("events", 0, "junk", nil, event("START", "1", "10", "kafka://k a", "file /out"))
	w.files["notes.txt"] = "some\nnotes\n"
	g := w.read("openlineage: [{topic: gone}, {path: notes.txt}, {topic: events}]")
	same(t, edges(g), "a > j > file:out")
	says(t, g.Failures, "no topic gone")
	says(t, g.Failures, "notes.txt holds no JSON events")
	says(t, g.Warnings, "events 0:0")
}
