package cli

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"topiclens/kafka/kafkatest"
)

const (
	paidV1 = `{"type":"record","name":"shop.Paid","fields":[{"name":"id","type":"long"}]}`
	paidV2 = `{"type":"record","name":"shop.Paid","fields":[{"name":"id","type":"long"},
		{"name":"total","type":{"type":"bytes","logicalType":"decimal","precision":30,"scale":2}}]}`
)

// payShell has a topic with a record of each of two schema versions, and one of plain JSON.
func payShell(t *testing.T) *shell {
	s := newShell(t, kafkatest.New(t))
	s.Topic("pay", 1, "cleanup.policy", "compact")
	s.Topic("clicks", 2)
	old := s.Avro("pay-value", paidV1)(map[string]any{"id": int64(9007199254740993)})
	s.Register("pay-value", sr.TypeAvro, paidV2)
	s.Fill("pay", 1, 2, func(n int) any {
		return []any{old, "\x00\x00\x00\x00\x02\x02\x12\xfe\x00\x00\x00\x00\x00\x00\x00\x01"}[n]
	})
	s.Fill("clicks", 2, 30, func(n int) any { return fmt.Sprintf(`{"n":%d}`, n) })
	return s
}

func TestTopicsSaysHowEachWasResolved(t *testing.T) {
	s := payShell(t)
	s.Topic("_hidden", 1)
	out := s.run("topics", 0)
	s.expect(out, "clicks 2 30 ", "json? schema_inference\n", "pay 1 ≤2 ", "avro topic_name_strategy pay-value v2\n")
	s.reject(out, "_hidden")
	s.expect(s.run("topics --internal", 0), "_hidden 1 0 0B - none")
	s.reject(s.run("topics PAY", 0), "clicks")
	s.run("topics nothing", 0, "no topics")
	s.expect(s.run("topics nothing --json", 0), "[]")
	s.run("topics a b", 2)

	var topics []struct {
		Name                string
		Records             int
		RecordsIsUpperBound bool
		Key, Value          map[string]any
	}
	s.runJSON("topics --json", &topics)
	s.expect(fmt.Sprint(topics),
		"{clicks 30 false map[resolution:none] map[format:json resolution:schema_inference]}",
		"{pay 2 true map[resolution:none] map[format:avro resolution:topic_name_strategy schemas:[map[id:2 subject:pay-value type:Paid version:2]]]}")
}

func TestTopicsWarnsOfABrokenSchemaAndFailsOnADeadRegistry(t *testing.T) {
	s := payShell(t)
	s.Register("clicks-value", sr.TypeAvro, `"No\u001b[2Jwhere"`)
	s.expect(s.run("topics", 0, "warning: subject clicks-value, version 1, does not parse"), "schema_inference")
	s.Registry.Close()
	out := s.run("topics --json", 1, "error: cannot read the registry at "+s.flags[3], "(clicks, pay)", "the result is partial")
	s.expect(out, `"resolution": "schema_inference"`, `"error": "cannot read the registry`)
}

func TestACommandNeedsOneCluster(t *testing.T) {
	s := newShell(t, nil)
	s.run("topics", 2, "no cluster")
	s.run("topics --demo -b 127.0.0.1:1", 2, "--demo brings its own cluster")
	s.run("topics --demo -X hunter2", 2, "KEY=VALUE")
	s.expect(s.run("topics rides --demo --sink ~/out.json", 0, "--sink is ignored"), "rides.trips")
}
