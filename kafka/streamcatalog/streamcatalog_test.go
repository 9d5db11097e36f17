package streamcatalog

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"topiclens/model/recipe"
)

// read asks a server that gives these answers in turn, two topics to a page. A number is a status.
func read(t *testing.T, cluster string, answers ...string) (*Catalog, error) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		paging := regexp.MustCompile(`kafka_topic\(limit: 2, offset: (\d+)\)`).FindSubmatch(body)
		if key, secret, _ := r.BasicAuth(); key != "key" || secret != "hunter2" || r.URL.Path != "/catalog/graphql" || paging == nil {
			t.Errorf("unexpected request to %s: %s", r.URL, body)
			return
		}
		offset, _ := strconv.Atoi(string(paging[1]))
		answer := answers[min(offset/2, len(answers)-1)]
		if status, err := strconv.Atoi(answer); err == nil {
			w.WriteHeader(status)
		}
		fmt.Fprint(w, answer)
	}))
	defer server.Close()
	return Read(t.Context(), server.Client(), recipe.ConfluentCatalog{
		SchemaRegistryURL: server.URL, APIKey: "key", APISecret: "hunter2", PageSize: 2, ClusterID: cluster,
	})
}

// page lists topics that are given as CLUSTER/NAME.
func page(topics ...string) string {
	for i, topic := range topics {
		cluster, name, _ := strings.Cut(topic, "/")
		topics[i] = fmt.Sprintf(`{"name":%q,"logical_cluster_id":%q,"tags":null,"business_metadata":null}`, name, cluster)
	}
	return `{"data":{"kafka_topic":[` + strings.Join(topics, ",") + `]}}`
}

func TestRead(t *testing.T) {
	first := page("x/a", "x/b")
	for _, c := range []struct {
		name, cluster          string
		answers                []string
		topics, ambiguous, err string
	}{
		{name: "pages until a short one", answers: []string{first, page("x/c", "x/d"), page()}, topics: "a b c d"},
		{name: "a name in two clusters is skipped", answers: []string{first, page("y/a")}, topics: "b", ambiguous: "a"},
		{name: "cluster_id picks one", cluster: "y", answers: []string{first, page("y/a")}, topics: "a"},
		{name: "a topic that shifts to the next page is not ambiguous", answers: []string{first, page("x/b")}, topics: "a b"},
		{name: "a refusal keeps the earlier pages", answers: []string{first, "403"}, topics: "a b", err: "refused the API key with status 403"},
		{name: "a missing route", answers: []string{"404"}, err: "status 404"},
		{name: "a query error", answers: []string{`{"errors":[{"message":"no such field"}]}`}, err: "no such field"},
		{name: "an answer without the list", answers: []string{`{"data":{}}`}, err: "not a list of topics"},
		{name: "a server that ignores the offset", answers: []string{first}, topics: "a b", err: "pages do not end"},
	} {
		t.Run(c.name, func(t *testing.T) {
			catalog, err := read(t, c.cluster, c.answers...)
			if (err != nil) != (c.err != "") || err != nil && !strings.Contains(err.Error(), c.err) {
				t.Errorf("error %v, want %q", err, c.err)
			}
			topics, ambiguous := strings.Join(slices.Sorted(maps.Keys(catalog.Topics)), " "), strings.Join(catalog.Ambiguous, " ")
			if topics != c.topics || ambiguous != c.ambiguous {
				t.Errorf("topics %q and ambiguous %q, want %q and %q", topics, ambiguous, c.topics, c.ambiguous)
			}
		})
	}
}

func TestOnlyConfluentCloudAndLoopbackAreOffered(t *testing.T) {
	for address, want := range map[string]bool{
		"https://psrc-1.eu.aws.confluent.cloud:443": true,
		"https://127.0.0.1:8081":                    true,
		"https://registry.example":                  false,
		"https://confluent.cloud.example":           false,
	} {
		if got := Offered(address); got != want {
			t.Errorf("Offered(%s) = %v", address, got)
		}
	}
}
