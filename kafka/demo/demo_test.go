package demo_test

import (
	"context"
	"reflect"
	"testing"

	"topiclens/kafka/demo"
	"topiclens/kafka/kafkatest"
	"topiclens/kafka/sample"
	"topiclens/model"
)

func TestTheDemoHasItsTopics(t *testing.T) {
	t.Parallel()
	c := kafkatest.Dial(t, kafkatest.Demo(t).Bootstrap())
	topics, err := c.Topics(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]int{}
	for _, topic := range topics {
		got[topic.Name] = 0
		sample.Read(t.Context(), c, sample.Request{Topic: kafkatest.Describe(t, c, topic.Name)}, func(records []model.Record) {
			got[topic.Name] += len(records)
		})
	}
	want := map[string]int{
		"rides.trips": 3000, "rides.riders": 525, "rides.bike-events": 600, "billing.charges": 1500, "billing.ledger": 60, "billing.refunds": 0,
		"fleet.telemetry": 4000, "fleet.repairs": 400, "fleet.photos": 80, "app.logs": 200, "app.feedback": 240, "_app.heartbeats": 0, "_openlineage": 2,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTrafficArrivesUntilTheDemoIsClosed(t *testing.T) {
	t.Parallel()
	estate, err := demo.Start(t.Context(), kafkatest.Now, true)
	if err != nil {
		t.Fatal(err)
	}
	defer estate.Close()
	c := kafkatest.Dial(t, estate.Bootstrap())
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	sample.Follow(ctx, c, sample.Request{Topic: kafkatest.Describe(t, c, "rides.trips")}, func(records []model.Record) {
		if cancel(); records[0].Offset < 1000 {
			t.Errorf("the record at %s is not new", records[0].Position)
		}
	}, func(status sample.Status) {
		if status.Err != nil {
			t.Fatal(status.Err)
		}
	})
}
