package demo

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
)

func (c *company) json(value object) []byte {
	text, err := json.Marshal(value)
	c.note(err)
	return text
}

// telemetry is JSON with no schema: one field changes type, and one object is keyed by data.
func (c *company) telemetry(ctx context.Context) {
	c.live = append(c.live, c.fill(ctx, &stream{topic: "fleet.telemetry", partitions: 6, make: func(_ int, at time.Time) *kgo.Record {
		bike := c.random.IntN(300)
		reading := object{
			"bike": bike, "at": at.UTC().Format(time.RFC3339), "firmware": c.pick("4.2", "4.1", "3.9"),
			"battery": object{"percent": 100 - min(c.random.IntN(100), c.random.IntN(100)), "celsius": math.Round(c.random.NormFloat64()*40+210) / 10},
			"signal":  -50 - c.random.IntN(60),
			"beacons": object{fmt.Sprint(700000 + c.random.IntN(40)): -40 - c.random.IntN(50)},
		}
		if c.chance(0.04) {
			reading["signal"] = "none"
		}
		if c.chance(0.1) {
			reading["faults"] = []string{c.pick("light", "lock", "motor")}
		}
		return &kgo.Record{Key: fmt.Appendf(nil, "bike-%d", bike), Value: c.json(reading)}
	}}, 4000, "retention.ms", "86400000"))
}

// repairs is JSON Schema that its producer has drifted from, and photos are plain bytes.
func (c *company) repairs(ctx context.Context) {
	id := c.Register("fleet.repairs-value", sr.TypeJSON, schemaText("repair.json"))
	c.fill(ctx, &stream{topic: "fleet.repairs", partitions: 2, make: func(_ int, at time.Time) *kgo.Record {
		repair := object{
			"bike": c.random.IntN(300), "part": c.pick("tyre", "brake", "chain", "battery"), "done_at": at.UTC().Format(time.RFC3339),
			"minutes": nil, "bay": fmt.Sprint(1 + c.random.IntN(6)),
		}
		if c.chance(0.85) {
			repair["minutes"] = 5 + c.random.IntN(25) + c.random.IntN(25)
		}
		return &kgo.Record{Value: Frame(id, c.json(repair))}
	}}, 400)
	c.fill(ctx, &stream{topic: "fleet.photos", partitions: 1, make: func(n int, _ time.Time) *kgo.Record {
		photo := []byte("\xff\xd8\xff\xe0")
		for range 30 {
			photo = binary.BigEndian.AppendUint64(photo, c.random.Uint64())
		}
		return &kgo.Record{Key: binary.BigEndian.AppendUint64(nil, uint64(n)), Value: photo}
	}}, 80)
}

// app has text with escape sequences, and JSON with broken records and addresses in free text.
func (c *company) app(ctx context.Context) {
	c.fill(ctx, &stream{topic: "app.logs", partitions: 1, make: func(n int, _ time.Time) *kgo.Record {
		if n%25 == 24 {
			return &kgo.Record{Value: fmt.Appendf(nil, "\x1b[1;31mFATAL\x1b[0m\x1b]2;owned\x07 dock %d does not answer", n)}
		}
		return &kgo.Record{Value: fmt.Appendf(nil, "info dock %d checked in", n)}
	}}, 200)
	broken := [][]byte{[]byte(`{"stars": 4, "text": "Great bi`), Frame(4242, []byte{2}), {}}
	c.fill(ctx, &stream{topic: "app.feedback", partitions: 1, make: func(n int, _ time.Time) *kgo.Record {
		if n%20 == 0 {
			return &kgo.Record{Value: broken[n/20%len(broken)]}
		}
		text := c.pick("Smooth ride 🚲", "Seat was wet", "No free slot at the harbour")
		if n%15 == 1 {
			text = fmt.Sprintf("Charged twice, write to rider%d@example.com", n)
		}
		return &kgo.Record{Value: c.json(object{"stars": 5 - min(c.random.IntN(5), c.random.IntN(5)), "text": text})}
	}}, 240)
	c.Topic("_app.heartbeats", 1)
}
