package explorer_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"topiclens/kafka/kafkatest"
)

// orderFlow returns a cluster on which the order ORD-1 goes through four
// topics within minutes, and is returned hours later. ORD-10 ends in a dead letter.
func orderFlow(t *testing.T) *kafkatest.Cluster {
	cluster := kafkatest.New(t)
	placed := now().Add(-6 * time.Hour)
	write := func(topic string, after time.Duration, records ...*kgo.Record) {
		cluster.Topic(topic, 1)
		for _, record := range records {
			record.Timestamp = placed.Add(after)
		}
		cluster.Produce(t.Context(), topic, records...)
	}
	write("checkout.orders.v1", 0,
		&kgo.Record{Value: []byte(`{"order_id":"ORD-10","email":"al@mail.example"}`)},
		&kgo.Record{Value: []byte(`{"order_id":"ORD-1","email":"bo@mail.example"}`)})
	write("payments.authorized.v1", 2*time.Second,
		&kgo.Record{Key: []byte("ORD-1"), Value: []byte(`{"orderId":"ORD-1"}`)})
	write("warehouse.picks.v1", time.Minute, &kgo.Record{Value: []byte(`{"payload":"{\"order\":{\"id\":\"ORD-1\"}}"}`)})
	write("shipping.dispatched.v1", 4*time.Minute, &kgo.Record{Value: []byte(`{"data":{"order_ref":"ORD-1"}}`)})
	write("returns", 5*time.Hour, &kgo.Record{Value: []byte(`{"of":"ORD-1"}`)})

	deadLetter := func(offset uint64) *kgo.Record {
		return &kgo.Record{Value: []byte(`{"order_id":"ORD-10"}`), Headers: []kgo.RecordHeader{
			{Key: "kafka_dlt-original-topic", Value: []byte("checkout.orders.v1")},
			{Key: "kafka_dlt-original-partition", Value: binary.BigEndian.AppendUint32(nil, 0)},
			{Key: "kafka_dlt-original-offset", Value: binary.BigEndian.AppendUint64(nil, offset)},
		}}
	}
	write("failed", time.Second, deadLetter(77), deadLetter(0))
	return cluster
}

func TestWalkWhereDidOneOrderGo(t *testing.T) {
	t.Parallel()
	cluster := orderFlow(t)
	for _, size := range [][2]int{{160, 45}, {120, 35}, {80, 24}} {
		t.Run(fmt.Sprint(size[0]), func(t *testing.T) {
			s := explore(t, cluster, size[0], size[1])
			s.press("*")
			s.typeLine("ORD-1")
			s.sees(
				`trace ORD-1 .* whole retention`,
				`5 records in 5 topics · searched 6 of 6 · [\d.]+ k?B`,
				`> 09:00:00.000 checkout.orders.v1 0:1 order_id`,
				`09:00:02.000 \+2s payments.authorized.v1 0:0 orderId, @key`,
				`09:01:00.000 \+58s warehouse.picks.v1 0:0 payload.order.id`,
				`09:04:00.000 \+3m shipping.dispatched.v1 0:0 data.order_ref`,
			).without(`failed`)

			s.press("enter")
			s.sees(`checkout.orders.v1 › 0:1`, `order_id "ORD-1"`, `email ••••`)
			s.press("]")
			s.sees(`payments.authorized.v1 › 0:0`, `orderId "ORD-1"`)
			s.press("esc")
			s.sees(`> 09:00:02.000`)
		})
	}
}

func TestATraceFromARecordStartsNearItsTime(t *testing.T) {
	t.Parallel()
	m := newMachine(t, orderFlow(t))
	s := m.explore(120, 35)
	s.typeLine(":checkout.orders.v1")
	s.sees(`> 0:1`)
	s.press("enter", "*")
	s.sees(`holds several values`)
	s.press("j", "j", "*")
	s.sees(`this value is masked`)

	s.press("k", "*")
	s.sees(`trace ORD-1 .* ±1h of 09:00:00`, `4 records in 4 topics · searched 6 of 6`).without(`returns`)
	s.press("w")
	s.sees(`±1d of`, `5 records in 5 topics`, `\+4h56m returns 0:0 of`)

	s.press("ctrl+s")
	s.replaceAnswer(m.path("hops.csv"))
	s.sees(`5 rows`)
	if saved := readFile(t, m.path("hops.csv")); !strings.Contains(saved, "returns,0,0,") {
		t.Errorf("the last hop is not in:\n%s", saved)
	}
	s.typeLine(":command")
	s.sees(`topiclens trace ORD-1 --since 2026-03-01T09:00:00Z --until 2026-03-03T09:00:00Z`)
}

func TestATraceFromTheGrid(t *testing.T) {
	t.Parallel()
	s := explore(t, orderFlow(t), 120, 35)
	s.typeLine(":returns")
	s.sees(`> 0:0 .* ORD-1`)
	s.press("*")
	s.sees(`move to a field`)
	s.press("right", "right", "*")
	s.sees(`trace ORD-1 .* ±1h of 14:00:00`, `1 record in 1 topic`)
}

func TestATraceSaysWhatItDidNotSearch(t *testing.T) {
	t.Parallel()
	cluster := orderFlow(t)
	cluster.Send("returns", 0, `{"of":`)
	s := explore(t, cluster, 80, 24)
	s.typeLine(":trace ORD-404")
	s.press("esc")
	s.sees(`stopped`, `ctrl\+r starts it again`)
	s.press("ctrl+r")
	s.sees(`no record · searched 5 of 6`, `not searched whole`, `1 record not decoded, such as 0:1: .* \(returns\)`)
}

func TestADeadLetterLeadsToItsOriginal(t *testing.T) {
	t.Parallel()
	s := explore(t, orderFlow(t), 120, 35)
	s.typeLine(":failed")
	s.sees(`> 0:1`)
	s.press("enter")
	s.sees(`> original checkout.orders.v1 0:0`, `enter open the original`)
	s.press("enter")
	s.sees(`checkout.orders.v1 › 0:0`, `order_id "ORD-10"`, `email ••••`)

	s.press("esc", "[", "G")
	s.sees(`> kafka_dlt-original-offset 77`)
	s.press("enter")
	s.sees(`checkout.orders.v1 has no record at 0:77`, `the partition ends before offset 2`)
}
