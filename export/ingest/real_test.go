package ingest

import (
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"topiclens/kafka/kafkatest"
)

// onRealKafka moves a world to Apache Kafka, where the topic has three partitions and these values.
func (w *world) onRealKafka(topic string, values ...[]byte) *kgo.Client {
	w.t.Helper()
	w.bootstrap = kafkatest.RealBootstrap(w.t)
	client, err := kgo.NewClient(kgo.SeedBrokers(w.bootstrap), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.UnknownTopicRetries(-1))
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() {
		_, _ = kadm.NewClient(client).DeleteTopic(context.WithoutCancel(w.t.Context()), topic)
		client.Close()
	})
	if _, err := kadm.NewClient(client).CreateTopic(w.t.Context(), 3, 1, map[string]*string{"retention.ms": new("86400000")}, topic); err != nil {
		w.t.Fatal(err)
	}
	records := make([]*kgo.Record, len(values))
	for i, value := range values {
		records[i] = &kgo.Record{Topic: topic, Partition: int32(i % 3), Value: value}
	}
	if err := client.ProduceSync(w.t.Context(), records...).FirstErr(); err != nil {
		w.t.Fatal(err)
	}
	return client
}

func TestARecipeRunsFromRealKafkaToAFileAndToATopic(t *testing.T) {
	w, topic := newWorld(t, nil), "ingest-"+rand.Text()
	const fields = `{"type":"record","name":"Order","fields":[{"name":"id","type":"long"},{"name":"email","type":"string"}`
	first := w.Avro(topic+"-value", fields+`]}`)
	second := w.Avro(topic+"-value", fields+`,{"name":"coupon","type":["null","string"],"default":null}]}`)
	var values [][]byte
	for n := range 120 {
		order, encode := map[string]any{"id": int64(n), "email": fmt.Sprintf("kim%d@example.org", n)}, first
		if n >= 40 {
			encode = second
		}
		if n%4 == 0 {
			order["coupon"] = map[string]any{"string": "SPRING"}
		}
		values = append(values, encode(order))
	}
	w.onRealKafka(topic, values...)
	w.config = fmt.Sprintf("topic_patterns: {allow: ['%s$']}, profiling: {enabled: true}", regexp.QuoteMeta(topic))
	same(t, w.run().Records, 120)
	out := w.output()[topic]
	contains(t, out["datasetProperties"], `"Partitions":"3"`, `"retention.ms":"86400000"`)
	contains(t, out["datasetProfile"], `"nullCount":60`, `"nullProportion":0.75`, `"max":"119"`)
	lacks(t, readFile(t, w.file), "@example.org")

	route := topic + "-proposals"
	// A tombstone in each partition shows that its leader is ready.
	reader := w.onRealKafka(route, nil, nil, nil)
	w.sink = fmt.Sprintf("{type: datahub-kafka, config: {connection: {bootstrap: %q, %s}, topic_routes: {MetadataChangeProposal: %s}}}", w.bootstrap, w.connection, route)
	same(t, w.run().Sink.Written, len(out))
	reader.AddConsumeTopics(route)
	for found := 0; found < len(out); {
		fetches := reader.PollFetches(t.Context())
		if err := fetches.Err(); err != nil {
			t.Fatal(err)
		}
		fetches.EachRecord(func(r *kgo.Record) {
			if string(r.Key) == urn(topic) {
				found++
			}
		})
	}
}
