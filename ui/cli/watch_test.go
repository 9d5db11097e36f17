package cli

import (
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"topiclens/kafka/kafkatest"
)

// overheard calls a function with all that has been said, each time that more is.
type overheard struct {
	strings.Builder
	hear func(all string)
}

func (o *overheard) Write(data []byte) (int, error) {
	defer func() { o.hear(o.String()) }()
	return o.Builder.Write(data)
}

func TestWatchScansServesMetricsAndStopsCleanly(t *testing.T) {
	s := newShell(t, kafkatest.New(t))
	s.Topic("pay", 1)
	s.write("r.yml", "source: {type: kafka, config: {env: DEV}}")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var served strings.Builder
	said := &overheard{hear: func(all string) {
		if ctx.Err() != nil || strings.Count(all, " scan ") < 2 {
			return
		}
		defer stop()
		for _, path := range []string{"/healthz", "/metrics"} {
			request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+regexp.MustCompile(`healthz at (\S+)`).FindStringSubmatch(all)[1]+path, nil)
			if response, err := http.DefaultClient.Do(request); err == nil {
				_, _ = io.Copy(&served, response.Body)
				_ = response.Body.Close()
			}
		}
	}}
	line := "watch -c ~/r.yml --sink ~/out.json --interval 1ms --enable-monitoring --monitoring-host 127.0.0.1 --monitoring-port 0"
	if code := s.exec(ctx, line, io.Discard, said); code != 0 {
		t.Errorf("exit %d", code)
	}
	s.expect(said.String(), "give --interval a minute or more", "scan of 1 topic done", "proposals written to", "nothing changed", "stopped")
	if count := strings.Count(said.String(), "no subject for the values"); count != 1 {
		t.Errorf("a warning was given %d times:\n%s", count, said)
	}
	s.expect(served.String(), "ok\n", `topiclens_watch_runs_total{kind="scan",result="success"} 2`, "topiclens_watch_topics 1")
}

func TestWatchRefusesWhatCouldNeverWork(t *testing.T) {
	s := newShell(t, kafkatest.New(t))
	s.write("r.yml", "{source: {type: kafka}, transformers: [{type: unheard_of}]}")
	s.run("watch --interval 0", 2, "--interval must be more than 0")
	s.run("watch recipe.yml", 2, "give a recipe with -c")
	s.run("watch", 1, "no sink")
	s.run("watch -c ~/r.yml --sink ~/out.json", 1, "unheard_of")
}
