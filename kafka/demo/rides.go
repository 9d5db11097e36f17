package demo

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"strings"
	"time"

	"github.com/linkedin/goavro/v2"
	"github.com/twmb/franz-go/pkg/kgo"
)

type object = map[string]any

// firstTrip is past 2^53, where a float would round it.
const firstTrip = 1<<53 + 4001

// trips is Avro with a key, headers and two versions, and has two readers.
func (c *company) trips(ctx context.Context) {
	const topic, count, upgradeAt = "rides.trips", 3000, 2100
	key := c.Avro(topic+"-key", `{"type":"record","name":"TripKey","namespace":"rides","fields":[{"name":"id","type":"long"}]}`)
	first := schemaText("trip.avsc")
	versions := []func(any) []byte{
		c.Avro(topic+"-value", first),
		c.Avro(topic+"-value", strings.Replace(first, `{"name": "plan"`, `{"name": "bike", "type": "string", "default": "classic"},
    {"name": "plan"`, 1)),
	}
	c.live = append(c.live, c.fill(ctx, &stream{topic: topic, partitions: 3, make: func(n int, at time.Time) *kgo.Record {
		trip := c.trip(n, at)
		return &kgo.Record{Key: key(trip), Value: versions[min(n/upgradeAt, 1)](trip), Headers: []kgo.RecordHeader{
			{Key: "app", Value: []byte(c.pick("ios", "android", "kiosk"))},
		}}
	}}, count, "retention.ms", "604800000"))
	c.Commit(ctx, "pricing", topic, 1000, 995, 960)
	c.Commit(ctx, "warehouse-loader", topic, 500, 500, 500)
}

func (c *company) trip(n int, at time.Time) object {
	km := math.Exp(c.random.NormFloat64()*0.75 + 0.9)
	rider := c.random.IntN(500)
	trip := object{
		"id": int64(firstTrip + n), "rider_id": fmt.Sprintf("%08x-41d2-4c7e-9b1a-%012x", uint32(rider+1)*2654435761, 0xa0c4e7f10000+rider),
		"ended_at": at, "bike": c.pick("electric", "classic"), "plan": c.pick("MEMBER", "SINGLE", "DAY"),
		"fare": big.NewRat(int64(40*math.Pow(km, 1.4))+35, 100), "distance_km": math.Round(min(km, 12+c.random.Float64()*2)*100) / 100,
		"promo": nil, "left_at": nil, "labels": object{"weather": c.pick("dry", "rain")},
		"from": object{"station": c.pick("Central", "Harbour", "Müllerstraße", "University", "北駅"), "slot": 1 + c.random.IntN(24)},
	}
	if c.chance(0.3) {
		trip["promo"] = goavro.Union("string", c.pick("SPRING", "FRIEND", ""))
	}
	if c.chance(0.15) {
		trip["left_at"] = goavro.Union("rides.Place", object{
			"district": c.pick("Old Town", "Docklands"), "geohash": fmt.Sprintf("u33d%04x", c.random.IntN(1<<16)),
		})
	}
	pauses := []any{}
	for c.chance(0.4) {
		pauses = append(pauses, object{"seconds": 20 + c.random.IntN(600), "locked": c.chance(0.8)})
	}
	trip["pauses"] = pauses
	return trip
}

// riders is compacted, with tombstones, and has personal data under harmless names.
func (c *company) riders(ctx context.Context) {
	const topic, accounts, closed = "rides.riders", 500, 25
	write := c.Avro(topic+"-value", schemaText("rider.avsc"))
	testCards := []string{"4242424242424242", "5555555555554444", "4000056655665556", "378282246310005"}
	c.fill(ctx, &stream{topic: topic, partitions: 2, make: func(n int, at time.Time) *kgo.Record {
		r := &kgo.Record{Key: fmt.Appendf(nil, "r-%d", n)}
		if n < accounts {
			r.Value = write(object{
				"number": n, "email": fmt.Sprintf("rider%d@example.com", n), "reach": fmt.Sprintf("+44 7700 900%03d", n),
				"wallet": c.pick(testCards...), "joined": at.AddDate(0, 0, -c.random.IntN(900)).UTC().Truncate(24 * time.Hour),
				"city": c.pick("Hamburg", "Utrecht", "Ghent"), "referrer": nil,
			})
		}
		return r
	}}, accounts+closed, "cleanup.policy", "compact")
}

// bikeEvents has two types of record, whose subjects are named after them.
func (c *company) bikeEvents(ctx context.Context) {
	event := func(name, extra string) func(any) []byte {
		return c.Avro("rides."+name, `{"type":"record","name":"`+name+`","namespace":"rides","fields":[{"name":"bike","type":"int"},`+extra+`]}`)
	}
	unlocked, docked := event("Unlocked", `{"name":"by","type":"string"}`), event("Docked", `{"name":"battery","type":"int"}`)
	c.fill(ctx, &stream{topic: "rides.bike-events", partitions: 1, make: func(n int, _ time.Time) *kgo.Record {
		if n%2 == 0 {
			return &kgo.Record{Value: unlocked(object{"bike": n / 2, "by": c.pick("app", "card")})}
		}
		return &kgo.Record{Value: docked(object{"bike": n / 2, "battery": 100 - min(c.random.IntN(100), c.random.IntN(100))})}
	}}, 600)
}
