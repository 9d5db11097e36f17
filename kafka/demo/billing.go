package demo

import (
	"context"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/encoding/protowire"
)

// message writes Protobuf fields by number.
type message []byte

func (m message) number(field protowire.Number, n int) message {
	if n == 0 {
		return m
	}
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(n))
}

func (m message) bytes(field protowire.Number, b []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), b)
}

func (m message) double(field protowire.Number, f float64) message {
	return protowire.AppendFixed64(protowire.AppendTag(m, field, protowire.Fixed64Type), math.Float64bits(f))
}

// charges is Protobuf, with a reference, a oneof and an optional field.
func (c *company) charges(ctx context.Context) {
	const topic = "billing.charges"
	c.Register("billing/amount.proto", sr.TypeProtobuf, schemaText("amount.proto"))
	id := c.Register(topic+"-value", sr.TypeProtobuf, schemaText("charge.proto"),
		sr.SchemaReference{Name: "billing/amount.proto", Subject: "billing/amount.proto", Version: 1})
	c.live = append(c.live, c.fill(ctx, &stream{topic: topic, partitions: 3, make: func(n int, at time.Time) *kgo.Record {
		result := map[string]int{"open": 0, "settled": 1, "declined": 2}[c.pick("settled", "settled", "settled", "open", "declined")]
		charge := message{0}. // the index of the file's first message
					number(1, n).
					bytes(2, message{}.number(1, 100+c.random.IntN(1500)).bytes(2, []byte(c.pick("EUR", "GBP")))).
					number(3, result).
					bytes(4, message{}.number(1, int(at.Unix()))).
					number(7, result/2*(1+c.random.IntN(3)))
		if n%5 == 0 {
			charge = charge.bytes(6, []byte("GB82WEST12345698765432"))
		} else {
			charge = charge.bytes(5, []byte(c.pick("visa", "mastercard", "amex")))
		}
		if c.chance(0.25) {
			charge = charge.double(8, math.Round(c.random.Float64()*c.random.Float64()*1000)/1000)
		}
		return &kgo.Record{Value: Frame(id, charge)}
	}}, 1500))
	c.Commit(ctx, "warehouse-loader", topic, 500, 500, 488)
}

// ledger has aborted transactions, and refunds a schema but no record.
func (c *company) ledger(ctx context.Context) {
	const topic = "billing.ledger"
	c.Topic(topic, 1)
	write := c.Avro(topic+"-value", `{"type":"record","name":"Posting","namespace":"billing","fields":[{"name":"cents","type":"long"}]}`)
	transactions := make([]Transaction, 4)
	for i := range transactions {
		transactions[i].Abort = i == 2
		for range 20 {
			transactions[i].Records = append(transactions[i].Records, &kgo.Record{
				Value: write(object{"cents": int64(c.random.IntN(4000) - 500)}), Timestamp: c.now.Add(-time.Duration(4-i) * time.Minute),
			})
		}
	}
	c.Transact(ctx, topic, transactions...)

	c.Topic("billing.refunds", 1)
	c.Register("billing.refunds-value", sr.TypeAvro,
		`{"type":"record","name":"Refund","namespace":"billing","fields":[{"name":"trip","type":"long"},{"name":"reason","type":"string"}]}`)
}
