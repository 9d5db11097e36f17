package explorer_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"topiclens/kafka/demo"
	"topiclens/kafka/kafkatest"
	"topiclens/model"
	"topiclens/model/recipe"
	"topiclens/profile"
	"topiclens/profile/history"
)

// docksCluster returns a cluster with only fleet.docks, the demo's topic whose retention was cut.
func docksCluster(t *testing.T) *kafkatest.Cluster {
	cluster := kafkatest.New(t)
	must(t, cluster.AddDocks(t.Context(), now()))
	return cluster
}

// recordDocksPast puts the docks into the history as they were last Tuesday, before retention and firmware changed.
func (m *machine) recordDocksPast() {
	m.t.Helper()
	ctx := m.t.Context()
	opened, err := m.directory().Open(ctx, clusterName)
	must(m.t, err)
	defer opened.Close()

	reader, err := opened.Engine.OpenByName(ctx, demo.Docks, profile.ReadOptions{})
	must(m.t, err)
	dataset, err := reader.Profile(ctx, model.Selection{Strategy: model.Full, Size: demo.DocksBeforeUpdate}, nil)
	must(m.t, err)

	past := demo.PastOf(now())
	var observed history.Batch
	observed.Add(past.Before, past.Rewind(*dataset, past.Before))
	observed.Save(past.Before, dataset)
	observed.Add(past.Tuesday, dataset)
	_, err = opened.Engine.SaveHistory(ctx, &observed)
	must(m.t, err)
}

func TestTheHistoryTellsWhyDataVanished(t *testing.T) {
	t.Parallel()
	for width, height := range map[int]int{80: 24, 140: 40} {
		t.Run(fmt.Sprint(width, "x", height), func(t *testing.T) {
			m := newMachine(t, docksCluster(t))
			m.recordDocksPast()
			s := m.explore(width, height)

			s.press("5")
			s.sees(
				`kept 1h`,
				`first seen 2026-02-24 14:00:00 UTC \(6d1h ago\)`,
				`oldest record 14:30:00`,
				`last write 14:59:58`,
				`nightly-report 1,920 ! 1,020 deleted unread`,
			)
			s.press("7")
			s.sees(
				`> Tue 2026-02-24 14:05 .*! retention.ms 604800000 \(7d\) → 3600000 \(1h\)`,
				`between Tue 2026-02-24 14:00 and Tue 2026-02-24 14:05`,
				`! records are deleted sooner`,
			)
			s.press("space")
			s.sees(`only profiles can be marked`)
			s.press("enter")
			s.sees(`it takes two profiles`)

			// Looking at the profile saves a second one.
			s.press("2")
			s.sees(`● live`)
			s.press("7")
			s.sees(`> Mon .* #2: 900 records`, `drift since #1`, `firmware 0.60`)

			s.press("space")
			s.typeLine("/#1")
			s.press("space")
			s.sees(`>● Tue`)
			s.press("enter")
			s.sees(
				`fleet.docks › drift`,
				`from Tue .* #1`,
				`> firmware 0.60 █+ ! "2.8" 100% → 40%\s+volts`,
				`fault 0.\d+ .* null 98% → 78%`,
			)
			s.press("enter")
			s.sees(`── firmware`)
		})
	}
}

func TestAnOpenHistorySaysHowToFindANewSchemaVersion(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.New(t)
	cluster.Topic("things", 1)
	cluster.Register("things-value", sr.TypeJSON, `{"type":"object","properties":{"a":{"type":"integer"}}}`)
	var minutes atomic.Int64
	m := newMachine(t, cluster)
	m.clock = func() time.Time { return now().Add(time.Duration(minutes.Load()) * time.Minute) }
	m.screenClock = m.clock
	s := m.explore(80, 24)
	s.press("7")
	s.sees(`seen from this machine`)

	cluster.Register("things-value", sr.TypeJSON, `{"type":"object","properties":{"b":{"type":"integer"}}}`)
	minutes.Store(5)
	s.sees(`checked 5m ago; ctrl\+r checks again`)
	s.press("ctrl+r")
	s.sees(`things-value v1 → v2`).without(`checks again`)
}

func TestWithoutAStoreTheHistorySaysThatNoneIsKept(t *testing.T) {
	t.Parallel()
	m := newMachine(t, peopleAndThings(t))
	m.hasNoStore = true
	s := m.explore(60, 15)
	s.press("7")
	s.sees(`no history is kept`)
}

// describe answers the two questions of the key d. Each text is added to what the prompt starts with.
func (s *screen) describe(description, owners string) {
	s.press("d")
	s.typeLine(description)
	s.typeLine(owners)
}

func TestDescribingATopic(t *testing.T) {
	t.Parallel()
	m := newMachine(t, docksCluster(t))
	file := m.exportToFile()
	s := m.explore(80, 24)
	s.typeLine(":findings owner")
	s.sees(`> fleet.docks - no owner or description`)
	s.press("enter")
	s.sees(`description ! none d adds one`, `owners ! none`)

	// Cancelling the second question drops the first answer too.
	s.press("d")
	s.typeLine("Never kept")
	s.press("esc")

	s.describe("Dock reports.", "")
	s.sees(`saved on this machine`, `description Dock reports. from the explorer`)
	s.press("esc")
	s.sees(`> fleet.docks - no owner -`)
	s.describe("", "ana, group:fleet")
	s.sees(`no match`)

	nextRun := m.explore(140, 40)
	nextRun.sees(`│ Dock reports.`, `owners ana, group:fleet`)
	nextRun.press("e")
	nextRun.sees(`1 topic written`)
	exported := readFile(t, file)
	if !strings.Contains(exported, "Dock reports.") || !strings.Contains(exported, "urn:li:corpGroup:fleet") {
		t.Errorf("exported %s", exported)
	}
}

func TestDescribingEditsTheTeamsFile(t *testing.T) {
	t.Parallel()
	const original = "# Ours.\ntopics:\n  fleet.docks:\n    description: |-\n      Two\n      lines.\n"
	m := newMachine(t, docksCluster(t))
	file := m.path("topics.yml")
	writeFile(t, file, original)
	m.editRecipe = func(r *recipe.Recipe) { r.Source.Descriptions.File = file }
	s := m.explore(80, 24)
	s.press("5")
	s.sees(`description Two`, `lines. from the file`)

	s.describe("", "")
	s.sees(`nothing changed`)
	s.describe("", "bo")
	s.sees(`owners bo`)
	if got := readFile(t, file); got != original+"    owners: [bo]\n" {
		t.Errorf("the file became\n%s", got)
	}

	writeFile(t, file, "topics: [")
	s.describe("", ", cy")
	s.sees(`not saved`, `owners bo\s*$`)
}

func TestRatesAndTrends(t *testing.T) {
	t.Parallel()
	cluster := docksCluster(t)
	m := newMachine(t, cluster)
	var elapsed atomic.Int64
	m.clock = func() time.Time { return now().Add(time.Duration(elapsed.Load())) }
	s := m.explore(140, 40)
	s.sees(`SIZE RATE LAG`, `fleet.docks avro 900 \w+ … 1,920`)

	// In ten seconds, 100 records arrive and the group reads 20.
	cluster.Send(demo.Docks, 0, slices.Repeat([]any{"x"}, 100)...)
	cluster.Commit(t.Context(), "nightly-report", demo.Docks, 110, 90)
	elapsed.Store(int64(10 * time.Second))

	s.press("ctrl+r")
	s.sees(`fleet.docks avro 1,000 \w+ ≈10/s 2,000 ↑`)
	s.press("4")
	s.sees(`nightly-report Empty none 2,000 .*↑ ≈8.0/s`)
	s.press("5")
	s.sees(`in ≈10 records/s · ≈\d+B/s`, `out ≈2.0 records/s`)

	s.resize(120, 40)
	s.press("esc")
	s.sees(`SIZE LAG`)
}
