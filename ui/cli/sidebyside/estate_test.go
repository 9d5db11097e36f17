package sidebyside_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
	"google.golang.org/protobuf/encoding/protowire"

	"topiclens/kafka/demo"
	"topiclens/kafka/kafkatest"
)

// A record has four fields of each kind, and a large topic repeats this many records.
const fields, distinct = 20, 100_000

var kinds = []struct{ name, avro, protobuf string }{
	{"long", `"long"`, "int64"}, {"double", `"double"`, "double"}, {"string", `"string"`, "string"},
	{"boolean", `"boolean"`, "bool"}, {"optional", `["null","string"]`, "optional string"},
}

func fieldName(i int) string { return fmt.Sprintf("%s_%d", kinds[i%len(kinds)].name, i/len(kinds)) }

// encoded is one record in the three formats, without a frame.
type encoded struct{ avro, protobuf, json []byte }

func generate(random *rand.Rand) (e encoded) {
	object := map[string]any{}
	e.protobuf = []byte{0} // the index of the file's first message
	for i := range fields {
		tag := func(wire protowire.Type) []byte { return protowire.AppendTag(e.protobuf, protowire.Number(i+1), wire) }
		text := func(s string) {
			e.avro, e.protobuf, object[fieldName(i)] = append(binary.AppendVarint(e.avro, int64(len(s))), s...), protowire.AppendString(tag(protowire.BytesType), s), s
		}
		switch kinds[i%len(kinds)].name {
		case "long":
			n := random.Int64N(1e9)
			e.avro, e.protobuf, object[fieldName(i)] = binary.AppendVarint(e.avro, n), protowire.AppendVarint(tag(protowire.VarintType), uint64(n)), n
		case "double":
			f := math.Round(100*math.Exp(3+random.NormFloat64())) / 100
			e.avro, e.protobuf, object[fieldName(i)] = protowire.AppendFixed64(e.avro, math.Float64bits(f)), protowire.AppendFixed64(tag(protowire.Fixed64Type), math.Float64bits(f)), f
		case "string":
			text(fmt.Sprintf("%s-%d", []string{"north", "south", "east", "west"}[random.IntN(4)], random.IntN(5000)))
		case "boolean":
			bit := byte(random.IntN(2))
			e.avro, e.protobuf, object[fieldName(i)] = append(e.avro, bit), append(tag(protowire.VarintType), bit), bit == 1
		default:
			if random.Float64() < 0.3 {
				e.avro, object[fieldName(i)] = append(e.avro, 0), nil
			} else {
				e.avro = append(e.avro, 2)
				text(fmt.Sprint("code-", random.IntN(20)))
			}
		}
	}
	e.json, _ = json.Marshal(object) // every value is finite
	return e
}

// estate is a real broker and a registry that can be slowed.
type estate struct {
	bootstrap string
	client    *kgo.Client
	registry  *srfake.Registry
	delay     atomic.Int64
	records   []encoded
	seeded    map[string]bool
}

func newEstate(b *testing.B) *estate {
	e := &estate{bootstrap: kafkatest.RealBootstrap(b), registry: srfake.New(), seeded: map[string]bool{}}
	b.Cleanup(e.registry.Close)
	e.registry.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		select {
		case <-time.After(time.Duration(e.delay.Load())):
		case <-r.Context().Done():
		}
		return false
	})
	var err error
	e.client, err = kgo.NewClient(kgo.SeedBrokers(e.bootstrap), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.Lz4Compression()))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(e.client.Close)
	random := rand.New(rand.NewPCG(1, 1))
	for range distinct {
		e.records = append(e.records, generate(random))
	}
	return e
}

// seed makes the topics that are not there yet, each with a schema of its own and that many records.
func (e *estate) seed(b *testing.B, format string, partitions, records int, topics ...string) {
	topics = slices.DeleteFunc(topics, func(topic string) bool { return e.seeded[topic] })
	for chunk := range slices.Chunk(topics, 250) {
		created, err := kadm.NewClient(e.client).CreateTopics(b.Context(), int32(partitions), 1, nil, chunk...)
		if err != nil || created.Error() != nil {
			b.Fatal(err, created.Error())
		}
	}
	for t, topic := range topics {
		e.seeded[topic] = true
		id := e.register(topic, format)
		for i := range records {
			r := &e.records[(t*records+i)%distinct]
			value := r.json
			if format != "json" {
				value = demo.Frame(id, map[bool][]byte{true: r.avro, false: r.protobuf}[format == "avro"])
			}
			e.client.Produce(b.Context(), &kgo.Record{Topic: topic, Partition: int32(i / 1000 % partitions), Value: value}, func(_ *kgo.Record, err error) {
				if err != nil {
					b.Error(err)
				}
			})
		}
	}
	if err := e.client.Flush(b.Context()); err != nil {
		b.Fatal(err)
	}
	// A topic is listed before its log is open.
	for chunk := range slices.Chunk(topics, 250) {
		if _, err := kadm.NewClient(e.client).ListEndOffsets(b.Context(), chunk...); err != nil {
			b.Fatal(err)
		}
	}
}

func (e *estate) register(topic, format string) int {
	var avro, protobuf []string
	for i := range fields {
		avro = append(avro, fmt.Sprintf(`{"name":%q,"type":%s}`, fieldName(i), kinds[i%len(kinds)].avro))
		protobuf = append(protobuf, fmt.Sprintf("%s %s = %d;", kinds[i%len(kinds)].protobuf, fieldName(i), i+1))
	}
	name := "R" + strings.ReplaceAll(topic, ".", "_")
	schema, registered := map[string]sr.Schema{
		"avro":     {Schema: fmt.Sprintf(`{"type":"record","name":%q,"namespace":"bench","fields":[%s]}`, name, strings.Join(avro, ","))},
		"protobuf": {Schema: fmt.Sprintf(`syntax = "proto3"; message %s { %s }`, name, strings.Join(protobuf, " ")), Type: sr.TypeProtobuf},
	}[format]
	if !registered {
		return 0
	}
	e.registry.SeedSchema(topic+"-value", 1, len(e.seeded), schema)
	return len(e.seeded)
}
