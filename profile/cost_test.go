package profile_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"topiclens/kafka"
	"topiclens/kafka/kafkatest"
	"topiclens/model"
	"topiclens/model/fieldpath"
	"topiclens/profile"
	"topiclens/profile/profiletest"
)

// meter is a cluster that counts the bytes that are fetched from it.
type meter struct {
	kafka.Cluster
	bytes atomic.Int64
	// isOld makes the brokers unable to tell a partition's largest timestamp.
	isOld bool
}

func (m *meter) Fetch(ctx context.Context, topic string, requests []kafka.FetchRequest) []kafka.Batch {
	batches := m.Cluster.Fetch(ctx, topic, requests)
	for _, batch := range batches {
		m.bytes.Add(batch.Bytes)
	}
	return batches
}

func (m *meter) Timestamps(ctx context.Context, topic model.Topic, which kafka.Timestamp) map[int32]int64 {
	if m.isOld {
		return nil
	}
	return m.Cluster.Timestamps(ctx, topic, which)
}

// batchy is a cluster with one topic of that name, in which each partition is one large batch.
type batchy struct {
	*profiletest.Cluster
	t     *testing.T
	meter *meter
}

const (
	batchyPartitions = 12
	recordsPerBatch  = 150
	// batchBytes is a little more than one batch takes.
	batchBytes = 640 << 10
)

// newBatchy fills the topic. record returns a record's members apart from the padding, and its time in seconds.
func newBatchy(t *testing.T, record func(partition, n int) (members string, second int)) *batchy {
	b := &batchy{Cluster: profiletest.New(t), t: t}
	b.Wrap = func(cluster kafka.Cluster) kafka.Cluster {
		b.meter = &meter{Cluster: cluster}
		return b.meter
	}
	b.Topic("batchy", batchyPartitions)

	padding := strings.Repeat(" ", 4<<10)
	var records []*kgo.Record
	for partition := range batchyPartitions {
		for n := range recordsPerBatch {
			members, second := record(partition, n)
			records = append(records, &kgo.Record{
				Partition: int32(partition),
				Timestamp: kafkatest.Now.Add(time.Duration(second) * time.Second),
				Value:     []byte("{" + members + padding + "}"),
			})
		}
	}
	b.ProduceBatches(t, "batchy", records...)
	return b
}

// oneAfterTheOther numbers the records, and dates them as if each partition was written before the next.
func oneAfterTheOther(partition, n int) (string, int) {
	id := partition*recordsPerBatch + n
	return fmt.Sprintf(`"id":%d`, id), id
}

// open opens the topic with an engine that has fetched nothing.
func (b *batchy) open() *profile.TopicReader {
	reader, err := b.NewEngine().OpenByName(b.t.Context(), "batchy", profile.ReadOptions{})
	must(b.t, err)
	return reader
}

func (b *batchy) expectBatches(what string, most int64) {
	b.t.Helper()
	if fetched := b.meter.bytes.Swap(0); fetched > most*batchBytes {
		b.t.Errorf("%s fetched %d bytes, which is more than %d batches", what, fetched, most)
	}
}

func TestLooksAtLargeBatchesAreCheapAndShared(t *testing.T) {
	b := newBatchy(t, oneAfterTheOther)
	reader := b.open()

	dataset, err := reader.Resolve(t.Context())
	must(t, err)
	b.expectBatches("detecting the format", 1)
	if dataset.Value.Format != model.FormatJSON || len(dataset.Value.Warnings) > 0 {
		t.Errorf("got %+v, want JSON", dataset.Value)
	}

	row, err := reader.ProfileNewest(t.Context(), 500)
	must(t, err)
	b.expectBatches("a row of the list", 0)
	sample := row.Profile.Sample
	if sample.Read != recordsPerBatch || sample.Offsets != batchyPartitions*recordsPerBatch {
		t.Errorf("the sample is %d of %d, want one batch of the whole topic", sample.Read, sample.Offsets)
	}
	if sample.Scope != model.ScopeSample {
		t.Errorf("one batch passes for the %s", sample.Scope)
	}
	if sample.PartitionsRead != 1 || sample.Partitions != batchyPartitions || len(sample.Partial) > 0 {
		t.Errorf("got %+v, want one of all partitions, and no failure", sample)
	}

	_, err = reader.ProfileNewest(t.Context(), 5000)
	must(t, err)
	b.expectBatches("the preview", 3)

	if got := valuesOf(t, reader, model.Selection{Strategy: model.Latest, Size: 1}); got != `{"id":1799}` {
		t.Errorf("the newest record is %s", got)
	}
	b.expectBatches("the newest record", 1)
}

func TestALookNamesAPartitionThatHasFailed(t *testing.T) {
	b := newBatchy(t, oneAfterTheOther)
	b.LoseLeader("batchy", 7)

	dataset, err := b.open().QuickProfile(t.Context())
	must(t, err)
	if partial := dataset.Profile.Sample.Partial; len(partial) != 1 || !strings.Contains(partial[0], "partition 7") {
		t.Errorf("got %q, want partition 7", partial)
	}
}

func TestLookUpsFindTheSameNewestRecordsAsReadingEveryPartition(t *testing.T) {
	// Timestamps repeat and are out of order, so a partition's largest is seldom that of its last record.
	random := rand.New(rand.NewPCG(1, 2))
	b := newBatchy(t, func(partition, n int) (string, int) {
		return fmt.Sprintf(`"id":%d,"odd":%d`, partition*recordsPerBatch+n, n%2), n/10 + random.IntN(3+partition%4)
	})

	for _, selection := range []model.Selection{
		{Size: 1},
		{Size: 25},
		{Size: 3, Where: "odd = 0"},
		{Size: 4, Partitions: []int32{0, 5, 6}},
	} {
		selection.Strategy = model.Latest
		got := valuesOf(t, b.open(), selection)
		reader := b.open()
		b.meter.isOld = true
		if want := valuesOf(t, reader, selection); got != want {
			t.Errorf("%+v: got %s, want %s", selection, got, want)
		}
	}
}

func TestWhatAPeekLeftOutCanBeFilteredOnAndIsMasked(t *testing.T) {
	// The last value is not personal by itself. Only the other values of its field show that it is.
	b := newBatchy(t, func(partition, n int) (string, int) {
		switch {
		case partition != 9:
			return `"id":1`, n
		case n == recordsPerBatch-1:
			return `"owner":"jenny at home"`, n
		default:
			return fmt.Sprintf(`"owner":"user%d@example.com"`, n), n
		}
	})

	got := valuesOf(t, b.open(), model.Selection{Strategy: model.Latest, Size: 30, Where: "owner ~ e"})
	if strings.Count(got, model.Mask) != 30 {
		t.Errorf("got %s, want 30 masked values", got)
	}

	masker, err := b.open().Masker(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	owner := masker.Field(fieldpath.Of("owner"), nil)
	if owner == nil || !owner.Hides(model.String([]byte("jenny at home"))) {
		t.Error("a consumer of a scan would show the field")
	}
}

func TestTheNewestPageOfManyPartitionsReadsFewOfTheirRecords(t *testing.T) {
	const partitions, perPartition, hotRecords, size = 60, 150, 400, 500
	cluster := profiletest.New(t)
	cluster.Topic("wide", partitions)

	// The partitions are written in turn, with clocks that are a little off. Then one of them gets a burst.
	random := rand.New(rand.NewPCG(1, 2))
	var records []*kgo.Record
	var times []int64
	for n := range partitions*perPartition + hotRecords {
		partition := n % partitions
		if n >= partitions*perPartition {
			partition = 7
		}
		at := kafkatest.Now.Add(time.Duration(n+random.IntN(200)) * time.Millisecond)
		records = append(records, &kgo.Record{Partition: int32(partition), Timestamp: at, Value: []byte(`{}`)})
		times = append(times, at.UnixMilli())
	}
	cluster.ProduceBatches(t, "wide", records...)

	reader, err := cluster.NewEngine().OpenByName(t.Context(), "wide", profile.ReadOptions{})
	must(t, err)
	var result profile.SearchResult
	selection := model.Selection{Strategy: model.Latest, Size: size}
	search, err := reader.Search(t.Context(), selection, false, func(found profile.SearchResult) { result = found })
	must(t, err)
	must(t, search.Read(t.Context()).Err)

	var listed []int64
	for _, record := range result.Records {
		listed = append(listed, record.Time().UnixMilli())
	}
	slices.Sort(times)
	if !slices.Equal(listed, times[len(times)-size:]) {
		t.Errorf("the %d listed records are not the newest %d", len(listed), size)
	}
	if result.Offsets != int64(len(records)) || result.Scanned > 3*size {
		t.Errorf("read %d of %d records, want at most %d of %d", result.Scanned, result.Offsets, 3*size, len(records))
	}
}
