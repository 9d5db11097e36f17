package sample

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"topiclens/kafka"
	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/model/expect"
	"topiclens/model/task"
)

// fetchesWhenHandled reads six records, which come two at a time. For each
// pair it returns how many fetches had been made while the pair was handled.
func fetchesWhenHandled(t *testing.T, selection model.Selection, valueBytes int) []int {
	var counts []int
	synctest.Test(t, func(t *testing.T) {
		sparse := &sparseCluster{records: offsets{0: {0, 1, 2, 3, 4, 5}}, recordsPerFetch: 2}
		value := make([]byte, valueBytes)
		cluster := withFetch(sparse, func(ctx context.Context, requests []kafka.FetchRequest) []kafka.Batch {
			batches := sparse.Fetch(ctx, topicName, requests)
			for i := range batches[0].Records {
				batches[0].Records[i].Value = value
			}
			return batches
		})

		request := Request{Topic: topicEndingAt(6), Selection: selection}
		assertComplete(t, Read(t.Context(), cluster, request, func([]model.Record) {
			synctest.Wait()
			counts = append(counts, sparse.fetches)
		}))
	})
	return counts
}

func TestTheNextFetchRunsWhileRecordsAreHandled(t *testing.T) {
	expect.Equal(t, fetchesWhenHandled(t, model.Selection{}, 1), []int{2, 3, 3})
}

func TestNothingIsFetchedAheadOfRecordsThatMayCompleteTheSample(t *testing.T) {
	selection := model.Selection{Strategy: model.Full, Size: 4, EqualShares: true}
	expect.Equal(t, fetchesWhenHandled(t, selection, 1), []int{1, 2})
}

func TestNothingIsFetchedAheadOfHugeRecords(t *testing.T) {
	expect.Equal(t, fetchesWhenHandled(t, model.Selection{}, maxBacklogBytes), []int{1, 2, 3})
}

func TestNoFetchOutlivesAReadWhoseHandlerPanics(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sparse := &sparseCluster{records: offsets{0: {0, 1}}, recordsPerFetch: 1}
		slow := withFetch(sparse, func(ctx context.Context, requests []kafka.FetchRequest) []kafka.Batch {
			_ = task.Sleep(t.Context(), time.Second)
			return sparse.Fetch(ctx, topicName, requests)
		})

		err := task.Recover(func() error {
			faulty := func([]model.Record) { panic("a bug") }
			return Read(t.Context(), slow, Request{Topic: topicEndingAt(2)}, faulty).Err
		})

		expect.Equal(t, diag.Cause(err), "internal error: a bug")
		expect.Equal(t, sparse.fetches, 2)
	})
}
