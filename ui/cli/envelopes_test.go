package cli

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"topiclens/kafka/demo"
	"topiclens/kafka/kafkatest"
	"topiclens/ui/api"
)

func shellWithEnvelopes(t *testing.T) *shell {
	s := newShell(t, kafkatest.New(t))
	s.check(s.AddEnvelopes(t.Context(), kafkatest.Now))
	return s
}

// export runs an ingest into a file, and returns the file.
func (s *shell) export() string {
	s.write("recipe.yml", `
source:
  type: kafka
  config:
    connection: {bootstrap: "`+s.Bootstrap()+`", schema_registry_url: "`+s.Registry.URL()+`"}
    schema_resolution: {enabled: true}
sink: {type: file, config: {filename: "`+s.dir+`/out.json"}}`)
	flags := s.flags
	s.flags = nil
	s.run("ingest -c ~/recipe.yml", exitOK)
	s.flags = flags
	return s.read("out.json")
}

func TestConnectsEnvelopeIsProfiledWithoutItsSchema(t *testing.T) {
	s := shellWithEnvelopes(t)

	profile := s.run("profile "+demo.PassChanges, exitOK)
	s.expect(profile,
		"Connect envelope, Debezium changes",
		"payload.after.balance decimal", "payload.after.valid_until date", "payload.after.bought_at timestamp",
		"payload.after.options.renew boolean", "@key.payload.id integer")
	s.reject(profile, "\nschema", "@key.schema")

	exported := s.export()
	s.expect(exported, `"payload.after.balance"`, `"key.payload.id"`)
	s.reject(exported, `"schema.type"`)
}

func TestFiltersTakeTheFieldsOfAnEnvelopeWithOrWithoutPayload(t *testing.T) {
	s := shellWithEnvelopes(t)
	for _, where := range []string{
		"payload.after.balance = 8.13 and @key.payload.id = 1",
		"after.balance = 8.13 and @key.id = 1 and after.options.bikes = 2",
		"payload.after.options ~ true and after ~ 8.13 and @key.id = 1",
	} {
		records := s.run("records "+demo.PassChanges+" --where '"+where+"'", exitOK)
		s.expect(records, `"offset":1,`, `"balance":8.13,`, `"value":{"schema":{"fields":`)
		if count := strings.Count(records, "\n"); count != 1 {
			t.Errorf("%s: %d records, want 1", where, count)
		}
	}
	s.reject(s.run("records "+demo.PassChanges+" --where 'after.options ~ postgresql'", exitOK), "offset")
	s.run("records "+demo.PassChanges+" --where 'after.balanse = 1'", exitUsage, "did you mean")
}

func TestAnOrdinaryMemberNamedPayloadStaysInPaths(t *testing.T) {
	s := newShell(t, kafkatest.New(t))
	s.Topic("events", 1)
	s.Produce(t.Context(), "events", &kgo.Record{Value: []byte(`{"payload":{"id":1}}`)})
	s.run("records events --where 'id = 1'", exitUsage, "no field id")
}

func TestSpringsDeadLettersHaveNumbersInTheirHeaders(t *testing.T) {
	s := shellWithEnvelopes(t)

	record := s.run("records "+demo.DeadLetters+" --where '@header.kafka_dlt-original-offset = 5283'", exitOK)
	s.expect(record,
		`{"name":"kafka_dlt-original-offset","value":"0x00000000000014a3"}`,
		`{"name":"kafka_dlt-original-partition","value":1}`, `{"name":"kafka_dlt-original-offset","value":5283}`)
	s.expect(s.run("profile "+demo.DeadLetters, exitOK),
		"Spring dead letters", "kafka_dlt-original-timestamp timestamp")
}

func TestTopicsNamesEachEnvelope(t *testing.T) {
	headers := func(names ...string) (list []kgo.RecordHeader) {
		for _, name := range names {
			list = append(list, kgo.RecordHeader{Key: name, Value: []byte("x")})
		}
		return list
	}
	records := map[string]*kgo.Record{
		"connect":             {Value: []byte(`{"schema":{"type":"string"},"payload":"a"}`)},
		"debezium":            {Value: []byte(`{"after":{},"op":"c","source":{"connector":"mysql","ts_ms":1}}`)},
		"cloudevents":         {Value: []byte(`{"specversion":"1.0","id":"1","source":"/a","type":"b"}`)},
		"cloudevents_binary":  {Value: []byte(`{}`), Headers: headers("ce_specversion", "ce_type")},
		"spring_dead_letter":  {Value: []byte(`{}`), Headers: headers("x-original-topic", "x-exception-fqcn")},
		"connect_dead_letter": {Value: []byte(`{"cut`), Headers: headers("__connect.errors.topic")},
		"none":                {Value: []byte(`{"op":"c","id":1,"source":"web","type":"b"}`)},
	}
	s := newShell(t, kafkatest.New(t))
	for topic, record := range records {
		s.Topic(topic, 1)
		s.Produce(t.Context(), topic, record)
	}

	var topics []api.Topic
	s.runJSON("topics --json", &topics)
	for _, topic := range topics {
		want := `["` + topic.Name + `"]`
		if topic.Name == "none" {
			want = "null"
		}
		got, err := json.Marshal(topic.Value.Envelopes)
		s.check(err)
		s.expectJSON(string(got), want)
	}
	s.expect(s.run("topics", exitOK), "Debezium changes", "CloudEvents (binary)", "Connect dead letters")
}

func TestConnectsTypesAreReadFromRegisteredSchemas(t *testing.T) {
	const (
		avroSchema = `{"type":"record","name":"Row","fields":[
			{"name":"due","type":["null",{"type":"int","connect.name":"io.debezium.time.Date"}]},
			{"name":"ratio","type":{"type":"record","name":"VariableScaleDecimal","namespace":"io.debezium.data",
				"fields":[{"name":"scale","type":"int"},{"name":"value","type":"bytes"}],
				"connect.name":"io.debezium.data.VariableScaleDecimal"}},
			{"name":"seen","type":{"type":"array",
				"items":{"type":"long","connect.name":"io.debezium.time.MicroTimestamp"}}},
			{"name":"next","type":["null","Row"]}]}`
		protobufSchema = `syntax = "proto3";
			import "confluent/meta.proto";
			import "google/type/date.proto";
			message Row {
				google.type.Date due = 1;
				VariableScaleDecimal ratio = 2;
				repeated int64 seen = 3 [(confluent.field_meta) = {
					params: [{key: "connect.name", value: "io.debezium.time.MicroTimestamp"}]}];
				message VariableScaleDecimal { int32 scale = 1; bytes value = 2; }
			}`
		jsonSchema = `{"type":"object","properties":{
			"due":{"oneOf":[{"type":"null"},{"type":"integer","title":"io.debezium.time.Date","connect.type":"int32"}]},
			"ratio":{"type":"number","title":"org.apache.kafka.connect.data.Decimal","connect.type":"bytes",
				"connect.parameters":{"scale":"2"}}}}`
	)
	s := newShell(t, kafkatest.New(t))
	row := func(next any) map[string]any {
		return map[string]any{
			"due":   map[string]any{"int": 20514},
			"ratio": map[string]any{"scale": 2, "value": []byte{0x04, 0xd2}},
			"seen":  []any{1772442000000000},
			"next":  next,
		}
	}
	const protobufRow = "\x00" + "\x0a\x07\x08\xea\x0f\x10\x03\x18\x02" +
		"\x12\x06\x08\x02\x12\x02\x04\xd2" + "\x18\x01"
	const jsonRow = `{"due":20514,"ratio":"BNI="}`
	values := map[string][]byte{
		"avro":     s.Avro("avro-value", avroSchema)(row(map[string]any{"Row": row(nil)})),
		"protobuf": demo.Frame(s.Register("protobuf-value", sr.TypeProtobuf, protobufSchema), []byte(protobufRow)),
		"json":     demo.Frame(s.Register("json-value", sr.TypeJSON, jsonSchema), []byte(jsonRow)),
	}

	for topic, value := range values {
		s.Topic(topic, 1)
		s.Produce(t.Context(), topic, &kgo.Record{Value: value})
		s.expect(s.run("records "+topic+" --where 'ratio > 12.3 and due > 2026-03-01'", exitOK),
			`"value":{"due":"2026-03-02","ratio":12.34`)
		profile := s.run("profile "+topic, exitOK)
		s.expect(profile, "due date", "ratio decimal")
		s.reject(profile, "ratio.scale", "mixed types")
	}
	s.expect(s.run("records avro", exitOK), `"next":{"due":"2026-03-02","ratio":12.34,"seen":["2026-03-02T09:00:00Z"]`)
	s.expect(s.run("records protobuf", exitOK), `"seen":["1970-01-01T00:00:00.000001Z"]`)

	// DataHub's paths follow the wire types.
	s.expect(s.export(),
		`"[version=2.0].[type=Row].[type=int].due"`,
		`"[version=2.0].[type=Row].[type=VariableScaleDecimal].ratio.[type=int].scale"`,
		`"[version=2.0].[type=Row].[type=google_type_Date].due.[type=int].year"`)
}

func TestRawJSONAmongAvroIsShownAndMarked(t *testing.T) {
	s := newShell(t, kafkatest.New(t))
	encode := s.Avro("payments-value", `{"type":"record","name":"Payment","fields":[{"name":"id","type":"int"}]}`)
	s.Topic("payments", 1)
	s.Produce(t.Context(), "payments",
		&kgo.Record{Value: encode(map[string]any{"id": 1})},
		&kgo.Record{Value: []byte(`{"id":2}`)})

	const cause = "raw JSON does not fit a topic of Avro"
	records := s.run("records payments --where @error", exitOK, cause)
	s.expect(records, `"value":{"id":2}`, `"error":"`+cause+`"`)
	s.reject(records, `"value":{"id":1}`)
	s.expect(s.run("records payments --where 'id = 2'", exitOK), `"offset":1,`)
	s.expect(s.run("profile payments", exitOK), cause+": 1 record, first at 0:1")
}

func TestSignedNumbersAreMembers(t *testing.T) {
	s := newShell(t, kafkatest.New(t))
	s.Topic("comments", 1)
	s.Produce(t.Context(), "comments", &kgo.Record{Value: []byte(`{"reactions":{"+1":3,"-1":1,"heart":2}}`)})

	profile := s.run("profile comments", exitOK)
	s.expect(profile, "+1", "-1", "heart")
	s.reject(profile, "{key}", "{}")
}

func TestConnectsEnvelopeIsOpenedInAString(t *testing.T) {
	envelope := strconv.Quote(`{"schema":{"type":"int32","name":"io.debezium.time.Date"},"payload":20514}`)
	s := newShell(t, kafkatest.New(t))
	s.Topic("failed", 1)
	s.Produce(t.Context(), "failed", &kgo.Record{Value: []byte(`{"body":` + envelope + `}`)})

	s.expect(s.run("records failed --where 'body.payload = 2026-03-02'", exitOK),
		`"value":{"body":`+envelope, `"value":{"body":{"payload":"2026-03-02"}}`)
}

func TestConnectsEnvelopeIsOpenedInACloudEvent(t *testing.T) {
	const data = `"data":{"schema":{"type":"int32","name":"io.debezium.time.Date"},"payload":`
	s := newShell(t, kafkatest.New(t))
	s.Topic("events", 1)
	s.Produce(t.Context(), "events",
		&kgo.Record{Value: []byte(`{"id":"1","source":"/a","specversion":"1.0","type":"b",` + data + `20514}}`)},
		&kgo.Record{Value: []byte(`{"id":"2","source":"/a","specversion":"1.0","type":"b","x":{` + data + `7}}}`)})

	s.expect(s.run("records events --where 'data.payload = 2026-03-02'", exitOK), data+`"2026-03-02"}}`)
	s.expect(s.run("records events --where 'id = 2'", exitOK), data+`7}}}`)
	s.reject(s.run("profile events", exitOK), "\ndata.schema")
}

func TestAnUnwrappedTopicThatEndsInDeletesKeepsItsFields(t *testing.T) {
	t.Parallel()
	s := newShell(t, kafkatest.New(t))
	s.Topic("rows", 1)
	s.Fill("rows", 1, 30, func(n int) any {
		if n >= 20 {
			return "null"
		}
		return fmt.Sprintf(`{"total": %d}`, n)
	})
	s.write("r.yml", "source: {type: kafka, config: {schema_resolution: {enabled: true}}}")

	s.run("ingest -c ~/r.yml --sink ~/out.json", exitOK)

	s.expect(s.read("out.json"), `"fieldPath": "total"`)
}
