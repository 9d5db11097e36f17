package lineage_test

import (
	"crypto/rand"
	"errors"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topiclens/kafka/kafkatest"
	"topiclens/model"
)

// begin writes one record in a transaction, and leaves that open.
func begin(t *testing.T, bootstrap, id, topic string) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(kgo.SeedBrokers(bootstrap), kgo.TransactionalID(id), kgo.DefaultProduceTopic(topic))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	if err := errors.Join(client.BeginTransaction(), client.ProduceSync(t.Context(), &kgo.Record{}).FirstErr()); err != nil {
		t.Fatal(err)
	}
	return client
}

func TestTheBrokersTellOfReadersStreamsAndTransactions(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "in out app-eu-counts-changelog app-eu-key-repartition")
	for _, group := range []string{"app", "app-eu", "console-consumer-123"} {
		w.Commit(t.Context(), group, "in", 0)
	}
	begin(t, w.Bootstrap(), "app-eu-0b1c2d3e-0000-4000-8000-00000000000a-1", "out")
	g := w.read("consumer_groups: true")
	same(t, edges(g), "in > app >; in > app-eu > app-eu-counts-changelog,app-eu-key-repartition,out")
	same(t, g.Jobs[1].Type, "Kafka Streams application")
	same(t, len(g.Failures)+len(g.Warnings), 0)
}

func TestRealKafkaRemembersAFinishedTransaction(t *testing.T) {
	t.Parallel()
	bootstrap, topic := kafkatest.RealBootstrap(t), "lineage-"+rand.Text()
	admin, err := kgo.NewClient(kgo.SeedBrokers(bootstrap))
	if err != nil {
		t.Fatal(err)
	}
	defer admin.Close()
	create := kmsg.NewPtrCreateTopicsRequest()
	create.Topics = []kmsg.CreateTopicsRequestTopic{{Topic: topic, NumPartitions: 1, ReplicationFactor: 1}}
	if _, err := create.RequestWith(t.Context(), admin); err != nil {
		t.Fatal(err)
	}
	if err := begin(t, bootstrap, topic, topic).EndTransaction(t.Context(), kgo.TryCommit); err != nil {
		t.Fatal(err)
	}
	cluster := kafkatest.Dial(t, bootstrap)
	producers, err := cluster.Producers(t.Context(), []model.Topic{kafkatest.Describe(t, cluster, topic)})
	if err != nil || !slices.ContainsFunc(producers, func(p model.Producer) bool { return p.TransactionalID == topic && slices.Contains(p.Topics, topic) }) {
		t.Errorf("got %v, %v", producers, err)
	}
}

func TestACLsNameThoseWhoMayWrite(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "pay.in pay.secret payroll")
	refused := w.Refuse(kmsg.DescribeACLs, kerr.ClusterAuthorizationFailed, "")
	g := w.read("consumer_groups: true")
	says(t, g.Warnings, "needs DESCRIBE on the cluster")
	same(t, len(g.Failures), 0)
	refused()

	rule := func(user, topic string, pattern kmsg.ACLResourcePatternType, op kmsg.ACLOperation, permission kmsg.ACLPermissionType) kmsg.CreateACLsRequestCreation {
		return kmsg.CreateACLsRequestCreation{
			ResourceType: kmsg.ACLResourceTypeTopic, ResourceName: topic, ResourcePatternType: pattern,
			Principal: "User:" + user, Host: "*", Operation: op, PermissionType: permission,
		}
	}
	const literal, allow = kmsg.ACLResourcePatternTypeLiteral, kmsg.ACLPermissionTypeAllow
	create := kmsg.NewPtrCreateACLsRequest()
	create.Creations = []kmsg.CreateACLsRequestCreation{
		rule("till", "pay.", kmsg.ACLResourcePatternTypePrefixed, kmsg.ACLOperationWrite, allow),
		rule("till", "pay.secret", literal, kmsg.ACLOperationAll, kmsg.ACLPermissionTypeDeny),
		rule("hr", "payroll", literal, kmsg.ACLOperationAll, allow),
		rule("audit", "payroll", literal, kmsg.ACLOperationRead, allow),
		rule("admin", "*", literal, kmsg.ACLOperationAll, allow),
	}
	admin, err := kgo.NewClient(kgo.SeedBrokers(w.Bootstrap()))
	if err != nil {
		t.Fatal(err)
	}
	defer admin.Close()
	if _, err := create.RequestWith(t.Context(), admin); err != nil {
		t.Fatal(err)
	}
	same(t, edges(w.read("consumer_groups: true")), "> User:hr > payroll; > User:till > pay.in")
}
