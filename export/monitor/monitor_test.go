package monitor_test

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"topiclens/export/monitor"
)

func TestMetricsAndHealthAreServedOnAPortThatIsFree(t *testing.T) {
	var sick atomic.Bool
	server, err := monitor.Serve(t.Context(), "127.0.0.1:0", func() error {
		if sick.Load() {
			return errors.New("no broker")
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	server.Registry.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts{Name: "runs_total"}, func() float64 { return 3 }))

	for _, c := range []struct {
		path   string
		sick   bool
		status int
		holds  string
	}{
		{"/metrics", true, 200, "\nruns_total 3\n"},
		{"/", false, 200, "\ngo_goroutines "},
		{"/healthz", false, 200, "ok"},
		{"/healthz", true, 503, "no broker"},
		{"/other", false, 404, "not found"},
	} {
		sick.Store(c.sick)
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+server.Address+c.path, nil)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if response.StatusCode != c.status || !strings.Contains(string(body), c.holds) {
			t.Errorf("%s: %d %s", c.path, response.StatusCode, body)
		}
	}
	if _, err := monitor.Serve(t.Context(), server.Address, nil); err == nil || !strings.Contains(err.Error(), "choose another address") {
		t.Errorf("a port in use gave %v", err)
	}
}
