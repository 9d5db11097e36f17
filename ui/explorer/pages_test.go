package explorer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/twmb/franz-go/pkg/sr"

	"topiclens/kafka/kafkatest"
	"topiclens/ui/config"
)

func TestTheListSortsFiltersAndKeepsItsMarks(t *testing.T) {
	t.Parallel()
	cluster := peopleAndThings(t)
	cluster.Topic("_own", 1)
	s := explore(t, cluster, 80, 24)
	s.sees(`people .* 20`, `things .* 30`).without(`_own`)

	s.press("s")
	s.sees(`RECORDS↓`, `> things`)
	s.press("S")
	s.sees(`RECORDS↑`, `> people`)

	s.press("space")
	s.typeText("/q")
	s.sees(`no match in 2`)
	s.press("esc", "esc", "esc")
	s.sees(`>● people`, `1 marked`)

	s.send(tea.MouseMsg{Button: tea.MouseButtonWheelDown})
	s.sees(`> things`)
	s.press("tab")
	s.sees(`colour .* red 67%`)

	s.typeLine(":int")
	s.sees(`internal topics are shown`)
	s.press("tab")
	s.sees(`_own`)
	if s.hasQuit {
		t.Fatal("q in a filter, or esc, quit the program")
	}
}

func TestOneLongNameCostsNoColumn(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.New(t)
	cluster.Topic(strings.Repeat("long.", 30), 1)
	for n := range 9 {
		cluster.Topic(fmt.Sprint("short", n), 1)
	}
	explore(t, cluster, 80, 24).sees(`TOPIC FORMAT RECORDS SIZE LAG`, `long\.long.*…`)
}

func TestTheCommandLineCompletesAndSuggestsTopics(t *testing.T) {
	t.Parallel()
	s := explore(t, peopleAndThings(t), 80, 24)
	s.typeLine(":thongs")
	s.sees(`did you mean things`)

	s.press("esc")
	s.typeText(":thi")
	s.press("tab", "enter")
	s.sees(`things \[1 Records\]`)

	s.press("q")
	s.seesQuit()
}

func TestKeysTypedAheadOrPasted(t *testing.T) {
	t.Parallel()
	s := explore(t, peopleAndThings(t), 100, 24)
	s.paste("qe\n")

	s.typeText("/things")
	s.press("ctrl+j", "enter", "/")
	s.paste("colour =\nblue\n")
	s.press("enter")
	s.sees(`10 matches`)
	if s.hasQuit {
		t.Error("pasted text was taken for keys")
	}
}

func TestTheProfileFollowsTheTopicUnlessPaused(t *testing.T) {
	t.Parallel()
	cluster := peopleAndThings(t)
	s := explore(t, cluster, 120, 24)
	s.typeLine("/things")
	s.press("p")
	s.sees(`● live`, `whole topic, 30 records`)
	cluster.Send("things", 0, `{"colour":"green","size":4}`)
	s.sees(`whole topic, 31 records`, `size`, `> colour`)

	s.press("f")
	s.sees(`paused`)
	cluster.Send("things", 1, `{"colour":"green"}`)
	s.press("1")
	s.sees(`32 records`)
	s.press("2")
	s.sees(`whole topic, 31 records`)

	s.press("f")
	s.sees(`whole topic, 32 records`)
}

func TestAStatisticLeadsToItsRecordsAndAFilterToItsProfile(t *testing.T) {
	t.Parallel()
	s := explore(t, peopleAndThings(t), 100, 24)
	s.typeLine("/things")
	s.press("p")
	s.sees(`"blue" 10`)

	s.press("tab", "j", "enter")
	s.sees(`colour = blue`, `10 matches`).without(`red`)
	s.press("p")
	s.sees(`10 matches in 30`, `blue 100%`)

	s.press("esc", "esc")
	s.sees(`whole topic, 30 records`)
}

func TestEmptyTopicsSayWhy(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.New(t)
	cluster.Topic("new", 1)
	cluster.Register("new-value", sr.TypeAvro,
		`{"type":"record","name":"R","fields":[{"name":"reason","type":"string"}]}`)
	cluster.Topic("old", 1)
	cluster.Send("old", 0, "a", "b", "c")
	must(t, cluster.Brokers.DeleteRecords("old", 0, 3))
	s := explore(t, cluster, 100, 24)

	s.press("p")
	s.sees(`no records yet`, `reason`)

	s.press("esc", "j", "enter")
	s.sees(`all 3 records deleted`)
	s.press("3")
	s.sees(`no schema`)
	s.press("4")
	s.sees(`no group has committed`)
}

func TestPagesOfTheWholeCluster(t *testing.T) {
	t.Parallel()
	s := explore(t, kafkatest.Demo(t), 120, 35)

	s.typeLine(":subjects")
	s.sees(`rides.trips-value avro 1-2 BACKWARD rides.trips`)
	s.typeLine("/trips-v")
	s.press("enter")
	s.sees(`subjects › rides.trips-value`, `v1 → v2 1 added`)

	s.typeLine(":groups")
	s.sees(`> pricing`)
	s.press("j")
	s.sees(`> warehouse-loader Empty none 1,512 .*billing.charges, rides.trips`, `billing.charges 2 488 500 12`)

	s.typeLine(":fields email")
	s.sees(`2 fields in 2 topics`, `rides.riders email e-mail`, `app.feedback text e-mail`)
	s.press("a")
	s.sees(`export 2`)

	s.typeLine(":fields geohash")
	s.sees(`> rides.trips left_at.geohash`)
	s.press("enter")
	s.sees(`> geohash`)
	s.press("5")
	s.sees(`partitions 3 · replication`, `SETTING VALUE\n retention.ms 604800000 7d · override`)
}

func TestHelpListsTheKeysOfThePageFirstAndCanBeFiltered(t *testing.T) {
	t.Parallel()
	s := explore(t, peopleAndThings(t), 120, 35)
	s.sees(`^enter open / filter p profile .* \? help$`)

	s.press("?")
	s.sees(`ctrl\+s save to a file`, `:fields WORD`)
	s.sees(`(?s)── keys .*mark all shown.*── keys of other pages .*follow, pause`)
	s.typeLine("/clusters")
	s.sees(`:clusters NAME`).without(`move up`, `── keys`)
	s.typeLine("/no such thing")
	s.sees(`no line matches`)

	s.press("esc", "esc")
	s.sees(`› topics`)
}

func TestASchemasTextScrollsAndCanBeFiltered(t *testing.T) {
	t.Parallel()
	s := explore(t, kafkatest.Demo(t), 80, 15)
	s.typeLine("/trips")
	s.press("3")
	s.sees(`v1 → v2`)

	s.press("ctrl+s")
	s.sees(`save schema as rides.trips-value-v2.avsc`)
	s.press("esc", "v")
	s.sees(`v2 .*1-13 of \d+`, `"name": "Trip"`)
	s.press("j")
	s.sees(`2-14 of \d+`)
	s.press("G")
	s.sees(`^ \}`).without(`"name": "Trip"`)

	s.typeLine("/promo")
	s.sees(`1-1 of 1`, `"name": "promo"`)
}

func TestTheSpinnerTicksOnlyWhileSomethingLoads(t *testing.T) {
	t.Parallel()
	cluster := peopleAndThings(t)
	s := explore(t, cluster, 120, 24)

	s.press("p")
	if !s.showsSpinner() {
		t.Errorf("no spinner while sampling:\n%s", s.text())
	}
	s.sees(`● live`, `whole topic, 20 records`).without(`sampling`)

	// Each record makes the test wait for a snapshot, which takes longer than a frame of the spinner.
	ticksWhenLoaded := s.spinnerTicks
	for count := 21; count <= 25; count++ {
		cluster.Send("people", 0, `{}`)
		s.sees(fmt.Sprintf(`whole topic, %d records`, count))
	}
	if late := s.spinnerTicks - ticksWhenLoaded; late > 1 {
		t.Errorf("%d ticks came after the page had loaded, and only one can have been on its way", late)
	}
}

func TestTheFirstRunConnectsSavesAndSwitches(t *testing.T) {
	t.Parallel()
	mine := peopleAndThings(t)
	m := newEmptyMachine(t)
	s := m.start(100, 24)
	s.sees(`> demo`, `\+ connect`)
	s.press("enter")
	s.sees(`demo › topics`, `rides.trips`)

	s.typeLine(":clusters")
	s.sees(`>● demo`)
	s.press("G", "enter", "enter")
	s.sees(`needs a name`)

	s.typeText("prod")
	s.press("tab")
	s.typeText(mine.Bootstrap())
	s.press("tab", "tab", "tab", "tab")
	s.typeLine("hunter2")
	s.sees(`need a SASL mechanism`, `> security`).without(`hunter2`)

	s.press("tab", "tab", "ctrl+u")
	s.sees(`> password`)
	s.press("tab", "tab", "tab", "right")
	s.sees(`> colour ‹ red ›`)
	s.press("enter")
	s.sees(`prod › topics`, `people`).without(`rides.trips`)

	s.typeLine(":clusters")
	s.sees(`● prod .* ok`)
	s.waitUntil("the demo close", func() bool { return slices.Equal(m.closedClusters(), []string{config.Demo}) })
	saved, err := m.directory().List()
	must(t, err)
	if len(saved) != 1 || saved[0].Colour != "red" || len(saved[0].Settings) > 0 {
		t.Errorf("saved %+v", saved)
	}

	s.typeLine(":clusters nowhere")
	s.sees(`no cluster nowhere`)
	s.press("esc")
	s.sees(`prod › topics`)
}
