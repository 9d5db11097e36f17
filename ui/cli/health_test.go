package cli

import (
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topiclens/kafka/kafkatest"
	"topiclens/model"
	"topiclens/ui/api"
)

func TestFindingsStartWithWhatIsBroken(t *testing.T) {
	t.Parallel()
	s := newShell(t, kafkatest.Company(t))
	var result struct {
		Findings []struct {
			Kind    model.FindingKind
			Group   string
			Offset  int64
			Command string
		}
	}
	s.runJSON("findings --json", &result)

	stuck := result.Findings[0]
	if stuck.Kind != model.FindingStuckGroup || stuck.Group != "ledger-writer" || stuck.Offset != 60 {
		t.Fatalf("the first finding is %+v", stuck)
	}
	s.expect(s.run(stuck.Command[len("topiclens "):], exitOK), `"offset":60`, "does not fit")

	s.expect(s.run("findings --kind hot_partition,idle_topic", exitOK, "3 findings in 5 topics"),
		"! hot_partition orders partition 3 has 5",
		"topiclens records orders -p 3 --where '@key = C-42' -b ",
		"! idle_topic tmp.loadtest no write for 100d",
		"no known reader",
	)
	s.expect(s.run("findings --kind changed --json", exitOK), `"path": "country"`, `"explainedBy"`)
	s.run("findings --kind idle_topic --idle-after 101d", exitOK, "0 findings")
	s.run("findings --idle-after soon", exitUsage, "such as 30d")
	s.run("findings --kind idle_topic --fail-on stuck_group", exitFailure, "such as stuck_group in payments")
}

func TestFindingsFetchNothingForKindsThatNeedNoRecords(t *testing.T) {
	t.Parallel()
	s := newShell(t, kafkatest.Company(t))
	var fetches atomic.Int64
	s.RewriteFetches(func(*kmsg.FetchRequest, *kmsg.FetchResponse) { fetches.Add(1) })

	s.run("findings --kind idle_topic,under_replicated,open_transaction", exitOK, "2 findings")
	if fetches.Load() > 0 {
		t.Errorf("made %d fetches", fetches.Load())
	}
}

func TestTopicsHaveTheFactsOfTheExplorersList(t *testing.T) {
	t.Parallel()
	s := newShell(t, kafkatest.Company(t))
	s.write("topics.yml", "version: 2\ntopics:\n  pay*: {owners: [ana, bo], tags: [gold]}\n")
	s.write("recipe.yml", "source: {type: kafka, config: {descriptions: {file: "+s.dir+"/topics.yml}}}")

	var topics []api.Topic
	s.runJSON("topics -c ~/recipe.yml --where 'owner = bo' --json", &topics)
	if len(topics) != 1 {
		t.Fatalf("got %+v", topics)
	}
	got := topics[0]
	isRight := kafkatest.Now.Sub(*got.LastWrite).Minutes() == 6 && got.Readers[0] == "ledger-writer" &&
		*got.Lag == 30 && got.Tags[0] == "gold" && got.PersonalData == nil
	if !isRight {
		t.Errorf("got %+v", got)
	}

	printed := s.run("topics --where 'idle and readers = 0 and pii'", exitOK, "1 topic, ")
	s.expect(printed, "legacy.baskets json? 3 ", "100d ago 0 - pii")
	s.run("topics --where 'idel > 1d'", exitUsage, "did you mean idle")

	// Groups that cannot be listed must not pass for none.
	s.Refuse(kmsg.ListGroups, kerr.ClusterAuthorizationFailed, "")
	s.expect(s.run("topics tmp --json", exitOK, "warning"), `"readers": null`)
	s.run("topics --where 'readers = 0'", exitFailure, "no topics", "partial")
}

func TestComparingTopicsWindowsAndClusters(t *testing.T) {
	t.Parallel()
	s := newShell(t, kafkatest.Company(t))
	s.expect(s.run("compare orders staging.orders", exitOK),
		"+ channel - string",
		"retention.ms 604800000 (7d) 86400000 (1d)",
		"country_code 1.00 - DE 100% added",
	)

	var windows api.Comparison
	s.runJSON("compare orders@..3h orders@3h --json", &windows)
	hasNullShift := false
	for _, field := range windows.Fields {
		hasNullShift = hasNullShift || field.Path == "country" && field.Score > 0.1 && field.Shifts[0].Measure == "null"
	}
	if !hasNullShift || windows.A.Sample.Read+windows.B.Sample.Read != 1200 || len(windows.Settings) > 0 {
		t.Errorf("got %+v", windows)
	}
	s.run("compare orders@9d..8d orders", exitOK, "A has no record that decodes")

	s.run("compare orders orders", exitUsage, "orders@2d..1d")
	s.run("compare orders@lately.. orders", exitUsage, "is not a time")
	s.run("compare orders ordres", exitFailure, "did you mean orders")

	other := kafkatest.New(t)
	other.Topic("legacy.baskets", 2)
	other.Send("legacy.baskets", 0, `{"email":"kim@mail.example","items":2}`)
	s.flags = nil
	s.run("clusters add prod -b "+s.Bootstrap(), exitOK)
	s.run("clusters add dev -b "+other.Bootstrap(), exitOK)
	printed := s.run("compare prod/legacy.baskets dev/legacy.baskets --csv", exitOK)
	s.expect(printed, "setting,partitions,1,2", "field,items,")
	s.reject(printed, "mail.example")
}

func TestTheCommandOfAChangeWhoseShareFellToZeroPrintsRecords(t *testing.T) {
	t.Parallel()
	s := newShell(t, kafkatest.Demo(t))
	printed := s.run("findings --kind changed --topics rides.trips", exitOK)
	s.expect(printed, "bike absent 100% → 0%", "records rides.trips --where 'bike = absent' --until ")
}
