package cli

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topiclens/kafka/demo"
	"topiclens/kafka/kafkatest"
)

const stuckNote = "an open transaction at offset 2 of partition 0 holds back 6 offsets"

// stuckShell has the topic pay with two records, an open transaction, and five
// more records. The group billing has read the first two. Partition 1 is not held back.
func stuckShell(t *testing.T) (s *shell, commit func()) {
	s = newShell(t, kafkatest.New(t))
	s.Topic("pay", 2)
	s.Send("pay", 0, `{"n": 1}`, `{"n": 2}`)
	commit = s.BeginTransaction(t, "pay", 0, `{"n": 3}`)
	s.Send("pay", 0, `{"n": 4}`, `{"n": 5}`, `{"n": 6}`, `{"n": 7}`, `{"n": 8}`)
	s.Commit(t.Context(), "billing", "pay", 2)
	return s, commit
}

func TestAnOpenTransactionIsANoteInEveryCommand(t *testing.T) {
	t.Parallel()
	s, commit := stuckShell(t)

	s.reject(s.run("records pay", exitOK, "note: pay: "+stuckNote, "open for", "pay-stuck"), `"n":3`, `"n":4`)
	s.reject(s.run("profile pay --all", exitOK, stuckNote), "all exact")
	s.expect(s.run("profile pay --json", exitOK), `"openTransactions": [`, `"heldBack": 6`)
	s.reject(s.run("query pay", exitOK, stuckNote), "exact")
	s.expect(s.run("query pay", exitOK), "2 records · stops at an open transaction")
	s.expect(s.run("query pay --json", exitOK), `"exact": false`, `"heldBack": 6`)
	s.expect(s.run("describe pay --over 0", exitOK), stuckNote, "billing 6 6 behind an open transaction")
	s.expect(s.run("describe pay --over 0 --json", exitOK), `"transactionalId": "pay-stuck"`, `"lag": 6`)
	s.expect(s.run("groups", exitOK, stuckNote), "billing Empty 0 pay 6")
	s.expect(s.run("groups billing --json", exitOK), `"openTransaction": {`, `"end": 8`)

	_, stderr := s.runBoth("records pay -p 1", exitOK)
	s.reject(stderr, "transaction")

	commit()
	stdout, stderr := s.runBoth("profile pay --all", exitOK)
	s.reject(stdout+stderr, "transaction")
}

func TestAnOpenTransactionIsNamedWithoutThePermissionToDescribeIt(t *testing.T) {
	t.Parallel()
	s, _ := stuckShell(t)
	s.Refuse(kmsg.DescribeProducers, kerr.TopicAuthorizationFailed, "pay")
	s.expect(s.run("groups", exitOK, stuckNote+" (age not known)"), "billing Empty 0 pay 6")
}

func TestAFailedLookForOpenTransactionsIsAWarning(t *testing.T) {
	t.Parallel()
	const readUncommitted = 0
	s, _ := stuckShell(t)
	s.Brokers.ControlKey(kmsg.ListOffsets.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		s.Brokers.KeepControl()
		if request.(*kmsg.ListOffsetsRequest).IsolationLevel != readUncommitted {
			return nil, nil, false
		}
		response := request.ResponseKind().(*kmsg.ListOffsetsResponse)
		failed := kmsg.ListOffsetsResponseTopicPartition{ErrorCode: kerr.UnknownServerError.Code}
		response.Topics = []kmsg.ListOffsetsResponseTopic{{
			Topic:      "pay",
			Partitions: []kmsg.ListOffsetsResponseTopicPartition{failed, {Partition: 1}},
		}}
		return response, nil, true
	})
	s.run("records pay", exitOK, "warning: not checked for open transactions")
	s.run("groups", exitFailure, "the result is partial")
}

func TestTheMarkerOfATransactionIsNoLag(t *testing.T) {
	t.Parallel()
	s := newShell(t, kafkatest.New(t))
	s.Topic("pay", 1)
	s.Transact(t.Context(), "pay", demo.Transaction{Records: kafkatest.Records(0, "a", "b", "c")})
	s.Commit(t.Context(), "billing", "pay", 3)
	s.expect(s.run("groups", exitOK), "billing Empty 0 pay 0\n")
	s.expect(s.run("describe pay --over 0", exitOK), "billing 0\n")

	// A user who may not read the topic cannot tell a marker from a record.
	s.Refuse(kmsg.Fetch, kerr.TopicAuthorizationFailed, "pay")
	s.expect(s.run("groups", exitOK), "billing Empty 0 pay ≤1\n")
	s.expect(s.run("groups --json", exitOK), `"lagIsUpperBound": true`)
}

func TestAShareGroupIsInGroupsAndLineage(t *testing.T) {
	t.Parallel()
	s := newShell(t, kafkatest.New(t))
	s.Topic("jobs", 1)
	s.Send("jobs", 0, "a", "b", "c")

	worker, err := kgo.NewClient(kgo.SeedBrokers(s.Bootstrap()), kgo.DisableClientMetrics())
	s.check(err)
	defer worker.Close()
	create := kmsg.NewPtrAlterShareGroupOffsetsRequest()
	create.GroupID = "workers"
	create.Topics = []kmsg.AlterShareGroupOffsetsRequestTopic{{
		Topic:      "jobs",
		Partitions: []kmsg.AlterShareGroupOffsetsRequestTopicPartition{{StartOffset: 1}},
	}}
	_, err = create.RequestWith(t.Context(), worker)
	s.check(err)

	s.expect(s.run("groups", exitOK), "workers Empty 0 jobs 2 share group")
	s.expect(s.run("groups --json", exitOK), `"type": "share"`)
	s.expect(s.run("lineage jobs", exitOK), "share group workers")
}

func TestAReplicaThatIsOutOfSyncShows(t *testing.T) {
	t.Parallel()
	s := newShell(t, kafkatest.New(t))
	s.Topic("pay", 3, "min.insync.replicas", "2")
	s.Topic("mail", 1)
	s.AddLaggingReplica(t, "pay", 1, 7)

	s.expect(s.run("topics pay", exitOK), "! 1 under-replicated")
	s.reject(s.run("topics mail", exitOK), "under-replicated")
	s.expect(s.run("topics --json", exitOK), `"underReplicatedPartitions": [`)
	s.expect(s.run("describe pay --over 0", exitOK),
		"1 of 3 partitions under-replicated, without broker 7: 1\n",
		"1 of 3 partitions below min.insync.replicas",
	)
}

func TestTheSizeOfATieredTopicIsMarkedAsLocal(t *testing.T) {
	t.Parallel()
	s := newShell(t, kafkatest.New(t))
	s.Topic("archive", 1, "remote.storage.enable", "true")
	s.Send("archive", 0, "a")

	s.expect(s.run("topics", exitOK), "archive 1 1 ≥")
	s.expect(s.run("topics --json", exitOK), `"sizeIsLocal": true`)
	s.expect(s.run("describe archive --over 0", exitOK), "tiered storage is not counted")

	s.write("recipe.yml", "source: {type: kafka, config: {runtime: {enabled: true}}}")
	s.run("ingest -c ~/recipe.yml --sink ~/out.json", exitOK)
	s.expect(s.read("out.json"), "rowCount")
	s.reject(s.read("out.json"), "sizeInBytes")
}

func TestDescribeOfAWideTopicTakesFewRequests(t *testing.T) {
	t.Parallel()
	const partitions, budget = 600, 60
	s := newShell(t, kafkatest.New(t, kfake.NumBrokers(3)))
	s.Topic("wide", partitions)
	s.Fill("wide", partitions, 2*partitions, func(n int) any { return n })
	requests := s.Brokers.Fault(kfake.Fault{Observe: true, Count: -1})

	s.expect(s.run("describe wide --over 0", exitOK), "oldest record 15:00:00 UTC", "last write 15:19:59 UTC")
	if sent := requests.Hits(); sent == 0 || sent >= budget {
		t.Errorf("sent %d requests, want fewer than %d", sent, budget)
	}
}
