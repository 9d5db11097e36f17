package explorer_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"topiclens/kafka/kafkatest"
)

// incidents returns a cluster with a day of orders and payments, one of each a minute. At 09:00 a release began to
// drop the country in one partition of the orders, and at 03:00 another began to write the payments in cents.
func incidents(t *testing.T) *kafkatest.Cluster {
	const minutes = 24 * 60
	random := rand.New(rand.NewPCG(1, 9))
	record := func(age int, version, value string) *kgo.Record {
		return &kgo.Record{
			Partition: int32(age % 4),
			Timestamp: now().Add(-time.Duration(age) * time.Minute),
			Headers:   []kgo.RecordHeader{{Key: "app.version", Value: []byte(version)}},
			Value:     []byte(value),
		}
	}

	var orders, payments []*kgo.Record
	for age := minutes; age > 0; age-- {
		country := []string{`"DE"`, `"FR"`, `"GB"`}[random.IntN(3)]
		version := "2.3.7"
		if age <= 6*60 && age%4 == 0 {
			country = "null"
			version = "2.4.0"
		}
		order := fmt.Sprintf(`{"country":%s,"email":"c%d@mail.example"}`, country, random.IntN(3))
		orders = append(orders, record(age, version, order))

		cents := 2000 + random.IntN(4000)
		if age <= 12*60 {
			payments = append(payments, record(age, "5.0.0", fmt.Sprintf(`{"amount":%d}`, cents)))
		} else {
			payments = append(payments, record(age, "4.9.2", fmt.Sprintf(`{"amount":%.2f}`, float64(cents)/100)))
		}
	}

	cluster := kafkatest.New(t)
	cluster.Topic("checkout.orders.v1", 4)
	cluster.Produce(t.Context(), "checkout.orders.v1", orders...)
	cluster.Topic("payments.authorized.v1", 4)
	cluster.Produce(t.Context(), "payments.authorized.v1", payments...)
	return cluster
}

func TestWalksToTheStartOfAnIncident(t *testing.T) {
	t.Parallel()
	cluster := incidents(t)
	for _, size := range [][2]int{{160, 45}, {120, 35}, {80, 24}} {
		t.Run(fmt.Sprint(size[0]), func(t *testing.T) {
			s := explore(t, cluster, size[0], size[1])

			// Since when is the country null, and which release did it?
			s.typeLine("/orders")
			s.press("t")
			s.sees(`whole topic, 1,440 records`, `^ null \d+% ┤ [▁-█]`, `0% ┼─+┴─`,
				`> ! country: null went from 0% to 25% at 09:00:00, first at 0:270`,
				`apart AMONG THEM AMONG THE REST\n @header.app.version = 2.4.0 100% 0%\n @partition = 0 100% 0%`)
			s.press("enter")
			s.sees(`/ country = null`, `90 matches`, `> 0:270`)

			// When did the amount change its unit?
			s.typeLine(":payments.authorized.v1")
			s.press("t")
			s.sees(`^ median`, `log scale`,
				`amount: median .*\d\d\.?\d? (to|→) \d,\d\d\d at 03:00:00.* ×(9\d|10\d)`,
				`@header.app.version = 5.0.0 100% 0%`)
		})
	}
}

func TestTheTimelineOfOneField(t *testing.T) {
	t.Parallel()
	s := explore(t, incidents(t), 120, 35)

	// From the grid, it is of the column under the cursor.
	s.press("enter")
	s.sees(`TIME.*country`)
	s.press("right", "right", "t")
	s.sees(`› country over time`, `> ! null went from 0% to 25%`)
	s.press("v")
	s.sees(`^ DE \d+% ┤`, `^ FR \d+% ┤`)
	s.press("v", "v")

	// A marked range is explained in place of the change, and a cause opens its records.
	s.press("space", "right", "right", "right", "right", "space")
	s.sees(`┼─+━*┴━+─`, `null 2\d%, against 0% outside`, `app.version = 2.4.0 100% 0%`)
	s.press("tab", "j", "enter")
	s.sees(`/ @partition = 0`, `since`, `until`)
	s.press("esc")
	s.sees(`› country over time`)

	s.press("esc", "+", "+")
	s.sees(`! null went`, `08:00 09:00 10:00`)
	s.press("-", "-", "-")
	s.sees(`all records are shown`)
	s.typeLine(":command")
	s.sees(`topiclens changes checkout.orders.v1 country`)
}

func TestHealthLeadsToTheTimeline(t *testing.T) {
	t.Parallel()
	s := explore(t, incidents(t), 120, 35)
	s.press("H")
	s.sees(`> ! changed checkout.orders.v1`, `changed payments.authorized.v1`)
	s.press("t")
	s.sees(`› country over time`, `> ! null went from 0% to 25%`)
}

func TestTheTimelineOfAPersonalFieldShowsNoValues(t *testing.T) {
	t.Parallel()
	s := explore(t, incidents(t), 120, 35)
	s.press("p")
	s.sees(`● live`)
	s.press("j", "t")
	s.sees(`› email over time`, `no changes found`)
	s.press("v")
	s.sees(`no other measure`).without(`mail.example`, `c1@`)

	s.press("r")
	s.sees(`revealed`, `c1@mail.example`)
}
