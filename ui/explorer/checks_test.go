package explorer_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topiclens/kafka/kafkatest"
)

// ordersWithIncident has two days of orders. In the last six hours, every other one has lost its country.
func ordersWithIncident(t *testing.T) *kafkatest.Cluster {
	const count = 480
	cluster := kafkatest.New(t)
	cluster.Topic("orders", 1)
	records := make([]*kgo.Record, count)
	for n := range records {
		age := time.Duration(count-n) * 6 * time.Minute
		country := []string{`"DE"`, `"FR"`, `"ES"`}[n%3]
		if age <= 6*time.Hour && n%2 == 0 {
			country = "null"
		}
		value := fmt.Appendf(nil, `{"order_id":"ORD-%d","country":%s}`, 1000+n, country)
		records[n] = &kgo.Record{Timestamp: now().Add(-age), Value: value}
	}
	cluster.Produce(t.Context(), "orders", records...)
	return cluster
}

func TestADraftFromTheDayBeforeFailsOnToday(t *testing.T) {
	t.Parallel()
	cluster := ordersWithIncident(t)
	for _, terminal := range []struct{ width, height int }{{160, 45}, {120, 35}, {80, 24}} {
		t.Run(fmt.Sprint(terminal.width), func(t *testing.T) {
			s := newMachine(t, cluster).explore(terminal.width, terminal.height)
			s.press("enter", "8")
			s.sees(`\[8 Checks\]`, `1 failed, \d passed · whole window, 240 records`,
				`draft · learned from 240 records`,
				`✗ failed country is null in under .* 30 0:420`, `found: 30 of 240 records \(12.5%\)`,
				`learned: null or absent in 0 of 240`)
			s.press("enter")
			s.sees(`country is null`, `ORD-14\d\d null`).without(`DE|FR|ES\b`)
		})
	}
}

func TestASavedDraftHasOnlyTheKeptRulesAndBecomesTheContract(t *testing.T) {
	t.Parallel()
	m := newMachine(t, ordersWithIncident(t))
	s := m.explore(120, 35)
	s.press("enter", "8")
	s.sees(`✗ failed country`)
	s.press(" ")
	s.sees(`dropped: is null in under`)

	s.press("ctrl+s")
	s.sees(`save the contract as orders.odcs.yaml`)
	s.replaceAnswer(m.path("mine.yaml"))
	s.sees(`contract · mine.yaml`, `^\d passed · whole window`).without(`failed`)
	saved, err := os.ReadFile(m.path("mine.yaml"))
	must(t, err)
	if text := string(saved); strings.Contains(text, "country_nulls") || !strings.Contains(text, "country_known") {
		t.Errorf("saved:\n%s", text)
	}

	s.press("w")
	s.typeLine("until 3d")
	s.sees(`\? error`, `the window has no records`).without(`passed`)
}

func TestTheResultsOfAStoppedCheckAreNotSaved(t *testing.T) {
	t.Parallel()
	cluster := ordersWithIncident(t)
	m := newMachine(t, cluster)
	s := m.explore(120, 35)
	s.press("enter", "8")
	s.sees(`✗ failed country`)
	s.press("ctrl+s")
	s.replaceAnswer(m.path("mine.yaml"))
	s.sees(`contract · mine.yaml`, `✗ failed country`)

	cluster.Brokers.ControlKey(kmsg.Metadata.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		cluster.Brokers.KeepControl()
		return nil, nil, true // The broker never answers.
	})
	s.press("w")
	s.typeLine("all")
	s.press("esc", "ctrl+s")
	s.typeLine(m.path("results.csv"))

	s.sees(`not saved: the check did not finish`)
}
