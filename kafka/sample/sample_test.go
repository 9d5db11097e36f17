package sample

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topiclens/kafka"
	"topiclens/kafka/demo"
	"topiclens/kafka/kafkatest"
	"topiclens/model"
	"topiclens/model/expect"
)

func TestPartitionsThatEndInACommitInAnAbortAndEmpty(t *testing.T) {
	cluster, client := startCluster(t, 0, 0, 0)
	cluster.Transact(t.Context(), topicName,
		demo.Transaction{Records: kafkatest.Records(0, "a", "b")},
		demo.Transaction{Records: kafkatest.Records(1, "c")},
		demo.Transaction{Records: kafkatest.Records(1, "x", "y", "z"), Abort: true},
	)

	for _, strategy := range strategies {
		for _, size := range []int64{3, 5, 100} {
			got, result := read(t, client, sampleOf(strategy, size))
			expect.Equal(t, got, offsets{0: {0, 1}, 1: {0}})
			assertComplete(t, result)
		}
	}
}

func TestAnOpenTransactionIsNeitherReadNorWaitedFor(t *testing.T) {
	cluster, client := startCluster(t, 2)
	producer := newApplication(t, cluster, kgo.TransactionalID("open"))
	expect.NoError(t, producer.BeginTransaction())
	expect.NoError(t, producer.ProduceSync(t.Context(), kgo.StringRecord("pending")).FirstErr())

	for _, strategy := range strategies {
		got, _ := read(t, client, sampleOf(strategy, 10))
		expect.Equal(t, got, offsets{0: {0, 1}})
	}
}

func TestAPartitionWhoseRecordsWereAllDeletedIsNotFetched(t *testing.T) {
	cluster, client := startCluster(t, 500)
	expect.NoError(t, cluster.Brokers.DeleteRecords(topicName, 0, 500))
	mustNotFetch := withFetch(client, func(context.Context, []kafka.FetchRequest) []kafka.Batch {
		panic("an empty partition was fetched")
	})

	for _, strategy := range strategies {
		got, result := read(t, mustNotFetch, sampleOf(strategy, 10))
		expect.Equal(t, got, offsets{})
		expect.Equal(t, result, Result{Ranges: []model.OffsetRange{{Start: 500, End: 500}}, Exhausted: true})
	}
}

func TestAStartThatMovesDuringTheReadIsLookedUpAgain(t *testing.T) {
	cluster, client := startCluster(t, 100)
	beforeDeletion := describe(t, client)
	expect.NoError(t, cluster.Brokers.DeleteRecords(topicName, 0, 97))

	for _, strategy := range strategies {
		for seed := range uint64(4) {
			request := sampleOf(strategy, 30)
			request.Topic = beforeDeletion
			request.Seed = seed

			got, result := read(t, client, request)

			expect.Equal(t, got, offsets{0: {97, 98, 99}})
			expect.Equal(t, result.Ranges, []model.OffsetRange{{Start: 97, End: 100}})
		}
	}
}

func TestAPartitionWithoutALeaderMakesTheSamplePartial(t *testing.T) {
	cluster, client := startCluster(t, 50, 50, 50)
	cluster.LoseLeader(topicName, 1)

	for _, strategy := range strategies {
		got, result := read(t, client, sampleOf(strategy, 30))
		expect.Equal(t, len(got[0])+len(got[2]), 30)
		expect.Equal(t, result.Failed, true)
		expect.NoError(t, result.Err)
		expect.NoError(t, result.Outage)
		expect.Equal(t, result.Partial, []string{"partition 1 not read: no leader"})
	}
}

func TestOtherPartitionsMakeUpForOneThatFailsMidway(t *testing.T) {
	cluster, client := startCluster(t, 50, 50)
	cluster.Refuse(kmsg.Fetch, kerr.UnknownServerError, topicName, 0)

	for _, strategy := range strategies {
		got, result := read(t, client, sampleOf(strategy, 30))
		expect.Equal(t, got.counts(), map[int32]int{1: 30})
		expect.Equal(t, result.Partial, []string{
			"partition 0 not read: the broker answered UNKNOWN_SERVER_ERROR; see its log",
		})
	}
}

func TestAReadFailsWhenNoPartitionCanBeRead(t *testing.T) {
	cluster, client := startCluster(t, 5, 0)
	request := Request{Topic: describe(t, client)}

	allow := cluster.Refuse(kmsg.Fetch, kerr.TopicAuthorizationFailed, topicName)
	_, result := read(t, client, request)
	assertErrorText(t, result.Err, "denied: needs READ on topic t")
	allow()

	cluster.Outage()
	_, result = read(t, client, request)
	if !errors.Is(result.Err, kafka.ErrUnreachable) || result.Outage == nil {
		t.Errorf("during an outage: %+v", result)
	}
}

func TestASkippedBatchIsNamedAndTheRestIsRead(t *testing.T) {
	_, client := startCluster(t, 5)
	firstBatchDamaged := withFetch(client, func(ctx context.Context, requests []kafka.FetchRequest) []kafka.Batch {
		if requests[0].Offset == 0 {
			return []kafka.Batch{{Next: 3, Err: errors.New("damaged batch")}}
		}
		return client.Fetch(ctx, topicName, requests)
	})

	got, result := read(t, firstBatchDamaged, Request{})

	expect.Equal(t, got, offsets{0: {3, 4}})
	expect.Equal(t, result.Partial, []string{"damaged batch"})
}

func TestPartitionsTakeTurnsWhenAResponseHasRoomForOne(t *testing.T) {
	cluster := &sparseCluster{records: offsets{0: {0, 1}, 1: {0, 1}, 2: {0, 1}}, recordsPerFetch: 1}
	var served []int32
	servesFirstOnly := withFetch(cluster, func(ctx context.Context, requests []kafka.FetchRequest) []kafka.Batch {
		served = append(served, requests[0].Partition)
		batches := cluster.Fetch(ctx, topicName, requests[:1])
		for _, request := range requests[1:] {
			batches = append(batches, kafka.Batch{Next: request.Offset, Starved: true})
		}
		return batches
	})

	read(t, servesFirstOnly, Request{Topic: topicEndingAt(2, 2, 2)})

	expect.Equal(t, served, []int32{0, 1, 2, 0, 1, 2})
}

func TestTheTimeLimitKeepsWhatWasReadAndSaysSo(t *testing.T) {
	for _, strategy := range strategies {
		cluster := &sparseCluster{records: offsets{0: {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}}, recordsPerFetch: 1}
		stalling := withFetch(cluster, func(ctx context.Context, requests []kafka.FetchRequest) []kafka.Batch {
			<-ctx.Done()
			return cluster.Fetch(ctx, topicName, requests)
		})
		request := Request{
			Topic:     topicEndingAt(10),
			Selection: model.Selection{Strategy: strategy, Size: 5, Timeout: 20 * time.Millisecond, EqualShares: true},
		}

		got, result := read(t, stalling, request)

		expect.Equal(t, len(got[0]), cluster.fetches)
		expect.Equal(t, result.Exhausted, false)
		expect.Equal(t, result.Failed, false)
		expect.NoError(t, result.Err)
		expect.Equal(t, result.Partial, []string{"stopped at the time limit of 20ms"})
	}
}

func TestACancelledReadFails(t *testing.T) {
	_, client := startCluster(t, 5)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	result := Read(ctx, client, Request{Topic: describe(t, client)}, func([]model.Record) { cancel() })

	if !errors.Is(result.Err, context.Canceled) {
		t.Errorf("got %v, want %v", result.Err, context.Canceled)
	}
}

func TestASelectionNarrowsTheRead(t *testing.T) {
	cluster, client := startCluster(t, 0, 0)
	// Partition 0 has records at 0, 2, 4, 6 and 8 seconds, and partition 1 at the odd ones.
	cluster.Fill(topicName, 2, 10, func(n int) any { return n })
	second := func(n time.Duration) time.Time { return kafkatest.Now.Add(n * time.Second) }

	tests := []struct {
		name      string
		selection model.Selection
		want      offsets
	}{
		{
			name:      "since is inclusive",
			selection: model.Selection{Since: second(7)},
			want:      offsets{0: {4}, 1: {3, 4}},
		},
		{
			name:      "until is exclusive",
			selection: model.Selection{Until: second(3)},
			want:      offsets{0: {0, 1}, 1: {0}},
		},
		{
			name:      "the newest between two times",
			selection: model.Selection{Strategy: model.Latest, Since: second(1), Until: second(8), Size: 2},
			want:      offsets{0: {3}, 1: {3}},
		},
		{
			name:      "the future",
			selection: model.Selection{Since: second(60)},
			want:      offsets{},
		},
		{
			name:      "one partition",
			selection: model.Selection{Partitions: []int32{1}, Offset: 3},
			want:      offsets{1: {3, 4}},
		},
		{
			name:      "past the end",
			selection: model.Selection{Offset: 99},
			want:      offsets{},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got, result := read(t, client, Request{Selection: test.selection})
			expect.NoError(t, result.Err)
			expect.Equal(t, got, test.want)
		})
	}
}

func TestSelectingAMissingPartitionFails(t *testing.T) {
	_, client := startCluster(t, 5, 5)

	_, result := read(t, client, Request{Selection: model.Selection{Partitions: []int32{2}}})

	assertErrorText(t, result.Err, "topic t has no partition 2; it has 0 to 1")
}

func TestProgressEndsAtTheLengthOfTheSearchedRanges(t *testing.T) {
	_, client := startCluster(t, 300, 100)
	request := equalSampleOf(model.Latest, 10)
	request.Filter = keepIf(func(record *model.Record) bool { return record.Offset == 5 })
	var lastScanned, lastTotal int64
	request.Progress = func(scanned, total int64) {
		lastScanned = scanned
		lastTotal = total
	}

	got, _ := read(t, client, request)

	expect.Equal(t, got, offsets{0: {5}, 1: {5}})
	expect.Equal(t, lastScanned, 400)
	expect.Equal(t, lastTotal, 400)
}

func TestTinyRecordsComeInFetchesOfBoundedSizeAndFewAreFetchedTwice(t *testing.T) {
	const (
		batchRecords = 8192
		records      = 3 * kafka.PartitionBudgetRecords
	)
	cluster, client := startCluster(t, 0)
	producer := newApplication(t, cluster, kgo.ProducerBatchCompression(kgo.ZstdCompression()),
		kgo.MaxBufferedRecords(batchRecords), kgo.ManualFlushing())
	for range records / batchRecords {
		for range batchRecords {
			producer.Produce(t.Context(), &kgo.Record{Value: []byte("1")}, nil)
		}
		if err := producer.Flush(t.Context()); err != nil {
			t.Fatal(err)
		}
	}

	var sizes []int64
	counting := withFetch(client, func(ctx context.Context, requests []kafka.FetchRequest) []kafka.Batch {
		batches := client.Fetch(ctx, topicName, requests)
		if n := len(batches[0].Records); n > kafka.PartitionBudgetRecords+batchRecords {
			t.Errorf("a fetch has %d records", n)
		}
		sizes = append(sizes, batches[0].Bytes)
		return batches
	})
	got, result := read(t, counting, Request{})

	assertComplete(t, result)
	expect.Equal(t, got.counts(), map[int32]int{0: records})
	// The first fetch has the whole partition.
	if later := sum(sizes[1:]); later >= sizes[0] {
		t.Errorf("%d bytes were fetched again, of a partition of %d", later, sizes[0])
	}
}
