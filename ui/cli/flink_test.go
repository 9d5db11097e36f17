package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"topiclens/kafka/kafkatest"
)

// threeJobs are the plans that take fl.orders to fl.by-city, as an entry of a lineage block.
func threeJobs(folder string) string {
	return fmt.Sprintf("flink: [{plan: %[1]s/order-totals.json}, {plan: %[1]s/enrich-totals.json}, "+
		"{plan: %[1]s/city-revenue.json}]", folder)
}

func (s *shell) writeLineageRecipe(keys string) {
	s.write("r.yml", `source: {type: kafka, config: {topic_patterns: {allow: ['fl\.']}, lineage: {`+keys+"}}}")
}

// expectAmountToReachTheCities checks the tree of one field, and that the export has the same mappings.
func expectAmountToReachTheCities(s *shell) {
	s.t.Helper()
	s.expect(s.run("lineage fl.orders --field amount -c ~/r.yml", exitOK),
		"[order-totals] flink job filter: (status = 'PAID') AND (amount > 5) · "+
			"aggregation: COUNT(*), SUM(amount) by customer_id in TUMBLE(placed_at, size 1 min)",
		"fl.totals : total topic SUM(amount)",
		"[enrich-totals] flink job filter: InnerJoin on customer_id = id",
		"fl.enriched : total_cents topic CAST((total * 100) AS BIGINT)",
		"[city-revenue] flink job aggregation: SUM(total_cents) by city",
		"fl.by-city : revenue topic SUM(total_cents)",
	)
	s.reject(s.run("lineage fl.orders --field email -c ~/r.yml", exitOK), "fl.totals")

	s.run("ingest -c ~/r.yml --sink ~/out.json", exitOK)
	exported := strings.Join(strings.Fields(s.read("out.json")), "")
	field := func(topic, name string) string {
		return `["urn:li:schemaField:(urn:li:dataset:(urn:li:dataPlatform:kafka,` + topic + ",PROD)," + name + `)"]`
	}
	mapping := func(from, to, transform string) string {
		return `"upstreams":` + from + `,"downstreamType":"FIELD","downstreams":` + to +
			`,"transformOperation":"` + transform
	}
	s.expect(exported,
		mapping(field("fl.orders", "amount"), field("fl.totals", "total"), "SUM(amount)"),
		mapping(field("fl.totals", "total"), field("fl.enriched", "total_cents"), "CAST((total*100)ASBIGINT)"),
		mapping(field("fl.enriched", "total_cents"), field("fl.by-city", "revenue"), "SUM(total_cents)"),
	)
}

func flinkShell(t *testing.T) *shell {
	s := newShell(t, kafkatest.New(t))
	for _, topic := range []string{"orders", "totals", "customers", "enriched", "by-city"} {
		s.Topic("fl."+topic, 1)
	}
	s.writeLineageRecipe(threeJobs("../../testdata/flink/plans"))
	return s
}

func TestAFieldIsFollowedThroughCompiledPlans(t *testing.T) {
	t.Parallel()
	expectAmountToReachTheCities(flinkShell(t))
}

func TestAFieldIsFollowedThroughRealFlink(t *testing.T) {
	url := os.Getenv("TOPICLENS_TEST_FLINK")
	if url == "" {
		t.Skip("needs Flink: run `.ci/kafka .ci/flink go test -run RealFlink ./ui/cli`")
	}
	files := os.Getenv("TOPICLENS_TEST_FLINK_FILES")
	bootstrap := kafkatest.RealBootstrap(t)
	s := newShell(t, nil)
	s.flags = []string{"-b", bootstrap}

	// Orders of several minutes close a window, so that the job writes in a transaction.
	client, err := kgo.NewClient(kgo.SeedBrokers(bootstrap), kgo.DefaultProduceTopic("fl.orders"))
	s.check(err)
	defer client.Close()
	for minute := range 5 {
		const order = `{"id": %d, "customer_id": 1, "email": "a@mail.example", "amount": 10, "status": "PAID", ` +
			`"placed_at": "2026-03-02 15:0%[1]d:00"}`
		s.check(client.ProduceSync(t.Context(), kgo.StringRecord(fmt.Sprintf(order, minute))).FirstErr())
	}

	// The job commits at its next checkpoint, and Flink's metrics show that some seconds later.
	s.writeLineageRecipe("flink: [{url: '" + url + "'}], openlineage: [{path: " + files + "/events.jsonl}]")
	hasClients := regexp.MustCompile(`\[order-totals\].*group fl-orders-reader.*\n.*transactions of fl-totals`)
	deadline := time.After(3 * time.Minute)
	for {
		tree := s.run("lineage fl.orders --depth 1 -c ~/r.yml", exitOK)
		if hasClients.MatchString(tree) {
			break
		}
		select {
		case <-time.After(2 * time.Second):
		case <-deadline:
			t.Fatalf("the job has not taken its group and its producer:\n%s", tree)
		}
	}
	s.reject(s.run("lineage fl.totals -c ~/r.yml", exitOK), "[fl-totals-writer]", "[fl-orders-reader]")
	expectAmountToReachTheCities(s)

	s.writeLineageRecipe(threeJobs(files))
	expectAmountToReachTheCities(s)
}

func TestFindingsSayWhereAPersonalFieldFlowsTo(t *testing.T) {
	t.Parallel()
	s := flinkShell(t)
	s.Fill("fl.customers", 1, 30, func(n int) any {
		return fmt.Sprintf(`{"id": %d, "email": "user%[1]d@mail.example"}`, n)
	})

	s.expect(s.run("findings --kind personal_data -c ~/r.yml", exitOK), "flows to fl.enriched:contact\n")
}

func TestLiteralsOfAJobsSQLAreMaskedOnScreenAndInTheExport(t *testing.T) {
	t.Parallel()
	s := newShell(t, kafkatest.New(t))
	s.Topic("fl.pay", 1)
	s.Topic("fl.o", 1)
	s.writeLineageRecipe("flink: [{plan: ../../testdata/flink/more/plans/secrets.json}]")

	s.run("ingest -c ~/r.yml --sink ~/out.json", exitOK)

	for _, output := range []string{s.read("out.json"), s.run("lineage fl.pay --json -c ~/r.yml", exitOK)} {
		s.expect(output, "status = 'PAID'", "aes_encrypt(card, '")
		s.reject(output, "jane.doe", "Okafor", "4111111111111111", "4012888888881881", "hunter2", "pepper")
	}
}

func TestAFlinkTablesColumnsAreFoundInDebeziumsEnvelope(t *testing.T) {
	t.Parallel()
	s := newShell(t, kafkatest.New(t))
	s.Topic("fl.cdc", 1)
	s.Fill("fl.cdc", 1, 30, func(n int) any {
		return fmt.Sprintf(`{"before": null, "after": {"id": %d, "email": "user%[1]d@mail.example"}, "op": "c"}`, n)
	})
	s.writeLineageRecipe("flink: [{plan: ../../testdata/flink/more/plans/cdc.json}]")

	s.expect(s.run("lineage fl.cdc --field after.id -c ~/r.yml", exitOK), "fl.u : b topic CAST(id AS STRING)")
	s.expect(s.run("findings --kind personal_data -c ~/r.yml", exitOK), "flows to fl.u:a\n")
}

func TestWatchExportsTheEventsThatItReceives(t *testing.T) {
	t.Parallel()
	s := flinkShell(t)
	s.writeLineageRecipe("")
	const start = `{"eventType": "START", "run": {"runId": "r"}, "job": {"name": "reported"},
		"inputs": [{"namespace": "kafka://b", "name": "fl.orders"}]}`

	// watchOnce stops after the first scan. Before that, it sends the event to the watch, if there is one.
	watchOnce := func(event, sink string) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		stderr := &observedWriter{onWrite: func(all string) {
			if match := regexp.MustCompile(`events at (\S+),`).FindStringSubmatch(all); match != nil && event != "" {
				url := match[1] + "/api/v1/lineage"
				request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(event))
				s.check(err)
				response, err := http.DefaultClient.Do(request)
				s.check(err)
				s.check(response.Body.Close())
				event = ""
			}
			if strings.Contains(all, " scan ") {
				stop()
			}
		}}
		line := "watch -c ~/r.yml --openlineage-listen 0 --sink ~/" + sink
		if code := s.exec(ctx, line, io.Discard, stderr); code != exitOK {
			t.Fatalf("exit %d: %s", code, stderr)
		}
	}

	watchOnce(start, "first.json")
	s.expect(s.read("first.json"), ",reported)")
	watchOnce("", "restarted.json")
	s.expect(s.read("restarted.json"), ",reported)")
}
