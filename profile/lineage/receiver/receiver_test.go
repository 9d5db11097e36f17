package receiver

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"topiclens/model"
)

func serve(t *testing.T, file string, token model.Secret) *Server {
	t.Helper()
	now := time.Unix(0, 0)
	aMinuteLater := func() time.Time {
		now = now.Add(time.Minute)
		return now
	}
	server, err := Serve(t.Context(), Options{Address: "0", Token: token, File: file, Now: aMinuteLater})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

// post sends a body with headers, given as names and values, and checks the status.
func post(t *testing.T, server *Server, body string, wantStatus int, headers ...string) {
	t.Helper()
	url := server.URL + eventPath
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close() // Only the status matters.
	if response.StatusCode != wantStatus {
		t.Errorf("got %d, want %d for %.80s", response.StatusCode, wantStatus, body)
	}
}

// eventText returns an event of a job's run. Only a START names a dataset.
func eventText(eventType, job, run string) string {
	inputs := ""
	if eventType == "START" {
		inputs = `{"namespace": "kafka://b", "name": "orders"}`
	}
	return fmt.Sprintf(`{"eventType": %q, "job": {"name": %q},
		"run": {"runId": %q}, "inputs": [%s]}`, eventType, job, run, inputs)
}

func wantKept(t *testing.T, file string, want ...string) {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for line := range bytes.Lines(data) {
		e, _ := parseEvent(line)
		got = append(got, e.Run.RunID+" "+e.EventType)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func compress(text string) string {
	var compressed strings.Builder
	writer := gzip.NewWriter(&compressed)
	fmt.Fprint(writer, text)
	_ = writer.Close() // A builder takes all that it is given.
	return compressed.String()
}

func TestARunningJobsStartOutlastsRestartsAndOtherRuns(t *testing.T) {
	file := filepath.Join(t.TempDir(), "new", "events.jsonl")
	server := serve(t, file, "")
	post(t, server, eventText("START", "stream", "s"), http.StatusOK)
	server.Close()

	server = serve(t, file, "")
	for _, batch := range []string{"b1", "b2", "b3"} {
		post(t, server, eventText("START", "batch", batch), http.StatusOK)
		post(t, server, eventText("COMPLETE", "batch", batch), http.StatusOK)
		post(t, server, eventText("RUNNING", "stream", "s"), http.StatusOK)
	}
	post(t, server, eventText("START", "batch", "b4"), http.StatusOK)
	post(t, server, eventText("FAIL", "batch", "b4"), http.StatusOK)

	wantKept(t, file, "b3 START", "b3 COMPLETE", "s START", "s RUNNING", "b4 START", "b4 FAIL")
}

func TestOnlyAnEventWithTheTokenAndWithinTheLimitIsKept(t *testing.T) {
	file := filepath.Join(t.TempDir(), "events.jsonl")
	server := serve(t, file, "sesame")
	start := eventText("START", "job", "r")
	const authorization, token = "Authorization", "Bearer sesame"

	post(t, server, start, http.StatusUnauthorized)
	post(t, server, start, http.StatusUnauthorized, authorization, "Bearer other")
	post(t, server, start, http.StatusForbidden, authorization, token, "Origin", "https://page.example")
	post(t, server, `{"a": 1}`, http.StatusBadRequest, authorization, token)
	padded := compress(start + strings.Repeat(" ", maxEventBytes))
	post(t, server, padded, http.StatusRequestEntityTooLarge, authorization, token, "Content-Encoding", "gzip")
	wantKept(t, file)

	post(t, server, compress(start), http.StatusOK, authorization, token, "Content-Encoding", "gzip")
	wantKept(t, file, "r START")
}

func TestLiteralsAreMaskedBeforeAnEventIsKept(t *testing.T) {
	file := filepath.Join(t.TempDir(), "events.jsonl")
	post(t, serve(t, file, ""), `{"eventType": "START", "run": {"runId": "r"},
		"job": {"name": "j", "facets": {"sql": {"query": "SELECT 1 WHERE password = 'hunter2' AND status = 'PAID'"}}},
		"outputs": [{"name": "b", "facets": {"columnLineage": {"fields": {"f": {
			"transformationDescription": "hmac(id, 'hunter2')",
			"inputFields": [{"transformations": [{"description": "hmac(id, 'hunter2')"}]}]}}}}}]}`, http.StatusOK)

	data, err := os.ReadFile(file)
	if err != nil || bytes.Contains(data, []byte("hunter2")) || !bytes.Contains(data, []byte("status = 'PAID'")) {
		t.Errorf("got %s, %v", data, err)
	}
}

func TestAnAddressIsOnLoopbackUnlessThereIsAToken(t *testing.T) {
	for _, address := range []string{"5000", ":5000", "localhost:5000"} {
		if got, err := checkAddress(address, false); got != "127.0.0.1:5000" {
			t.Errorf("%s: got %q, %v", address, got, err)
		}
	}
	for _, address := range []string{"0.0.0.0:5000", "[::]:5000", "jobs.example:5000"} {
		if _, err := checkAddress(address, false); err == nil {
			t.Errorf("%s is accepted without a token", address)
		}
		if got, err := checkAddress(address, true); got != address {
			t.Errorf("%s: got %q, %v", address, got, err)
		}
	}
}

func TestAFileWithOtherContentIsLeftAlone(t *testing.T) {
	file := filepath.Join(t.TempDir(), "recipe.yml")
	if err := os.WriteFile(file, []byte("source: {}"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Serve(t.Context(), Options{Address: "0", File: file, Now: time.Now})
	if data, _ := os.ReadFile(file); err == nil || string(data) != "source: {}" {
		t.Errorf("got %v, and the file has %q", err, data)
	}
}
