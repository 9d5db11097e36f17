package explorer_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"topiclens/kafka/kafkatest"
	"topiclens/ui/table/parquet/parquettest"
)

// gridOrders is more than a list holds.
const gridOrders = 1200

// gridCluster has one order a minute, up to now. Every second one is paid, and the dearest is among the oldest.
func gridCluster(t *testing.T) *kafkatest.Cluster {
	t.Helper()
	var records []*kgo.Record
	for n := range gridOrders {
		amount := fmt.Sprint(n%90, []string{"", ".5", ".25"}[n%3])
		if n == 7 {
			amount = "9000.75"
		}
		value := fmt.Sprintf(`{"id":%d,"status":%q,"amount":%s,"currency":"EUR","mail":"p%d@example.com",`+
			`"warehouse":"north-%d","carrier":"express-%d","lane":"conveyor-%d"}`,
			n, []string{"PAID", "NEW"}[n%2], amount, n, n%3, n%4, n%5)
		records = append(records, &kgo.Record{
			Value:     []byte(value),
			Timestamp: now().Add(time.Duration(n-gridOrders) * time.Minute),
			Headers:   []kgo.RecordHeader{{Key: "app.version", Value: []byte("2.4.0")}},
		})
	}
	cluster := kafkatest.New(t)
	cluster.Topic("orders", 1)
	cluster.Produce(t.Context(), "orders", records...)
	return cluster
}

func TestWalkSaveTheLastPaidOrdersAsParquet(t *testing.T) {
	t.Parallel()
	m := newMachine(t, gridCluster(t))
	s := m.explore(80, 24)
	file := filepath.Join(t.TempDir(), "paid.parquet")

	s.typeLine(":orders status = PAID")
	s.press("w")
	s.typeLine("500")
	s.press("ctrl+s")
	s.typeLine(file) // The records have not come yet.
	s.sees(`records saved as`)
	for _, size := range [][2]int{{160, 45}, {120, 35}, {80, 24}} {
		s.resize(size[0], size[1])
		s.sees(`600 matches in 1,200 · newest 500 shown`, `> 0:1198 .* 1198 PAID`)
	}

	saved := parquettest.Read(t, file)
	ids := saved.Values["id"]
	if len(ids) != 500 || ids[0] != "1198" || ids[499] != "200" || saved.Types["id"] != "INT64" {
		t.Errorf("saved ids of type %s: %v", saved.Types["id"], ids)
	}
	if statuses := slices.Compact(saved.Values["status"]); !slices.Equal(statuses, []string{"PAID"}) {
		t.Errorf("saved the statuses %v", statuses)
	}
	if mails := slices.Compact(saved.Values["mail"]); !slices.Equal(mails, []string{"••••"}) {
		t.Errorf("saved the addresses %v", mails)
	}

	s.typeLine(":command")
	s.sees(`topiclens records orders --where 'status = PAID' -n 500 --cluster lab`, `copied the command`)
	if copied := m.clipboard(); !strings.HasPrefix(copied, "topiclens records orders") {
		t.Errorf("copied %q", copied)
	}
}

func TestTypingReplacesASuggestedFileNameAndEditingKeepsIt(t *testing.T) {
	t.Parallel()
	s := explore(t, gridCluster(t), 80, 24)
	s.press("enter")
	s.sees(`newest 1,000 of 1,200`)

	s.press("ctrl+s")
	s.sees(`the newest 1,000; w lists more or fewer`, `.parquet or .md`, `^save records as orders.jsonl▏`)
	s.typeText("mine")
	s.sees(`^save records as mine▏`)

	s.press("esc", "ctrl+s", "right", "2")
	s.sees(`^save records as orders.jsonl2▏`)
}

func TestAFilterAfterATopicsNameMustParse(t *testing.T) {
	t.Parallel()
	s := explore(t, peopleAndThings(t), 80, 24)
	s.typeLine(":people age in (1")
	s.sees(`› topics`, `! \w+`, `^: people age in \(1`)
}

func TestTheGridSortsFiltersAndScrolls(t *testing.T) {
	t.Parallel()
	m := newMachine(t, gridCluster(t))
	s := m.explore(80, 24)

	s.press("enter")
	s.sees(`\[P:OFF\] TIME↓ id status amount`, `shown: Mar 1 22:00 – now, 1h a bar`).without(`EUR`, `••••`)
	s.sees(`NEW\s{8}29\.25`, `PAID\s{7}28\.5`, `NEW\s{8}27\s`) // These align on the point.

	// Neither the oldest record nor the dearest is among those listed.
	s.press("S")
	s.sees(`> 0:0 `, `oldest 1,000 of 1,200`, `TIME↑`)
	s.press("S", "right", "right", "right", "right", "s")
	s.sees(`> 0:7 .* 9000.75`, `\[amount↓\]`, `top 1,000 of 1,200`)
	s.press("y")
	s.sees(`copied amount`)
	if copied := m.clipboard(); copied != "9000.75" {
		t.Errorf("copied %q", copied)
	}

	s.resize(60, 24)
	s.sees(`\d more →`)
	s.press("left", "!")
	s.sees(`/ status != NEW`, `600 matches in 1,200`, `> 0:\d+ .* PAID 88.5`)
	s.press("right", "right", "right", "right", "=")
	s.sees(`/ status != NEW and lane = conveyor`, `\[lane\]`, `← \d`, `120 matches`)

	s.press("esc")
	s.typeLine("/id = 3")
	s.typeLine("/id = 4")
	s.press("/", "up", "up", "enter")
	s.sees(`/ id = 3`, `> 0:3 `)
}

func TestChosenColumnsAreKeptForTheTopic(t *testing.T) {
	t.Parallel()
	m := newMachine(t, gridCluster(t))
	s := m.explore(100, 24)
	s.press("enter")
	s.sees(`id status amount`)

	s.press("C", "a")
	s.typeLine("/version")
	s.press("space")
	s.typeLine("/mail")
	s.press("space", "enter")
	s.sees(`TIME↓ @header.app.version mail\s*$`, `2.4.0 ••••`)
	s.press("right", "right", "right", "=")
	s.sees(`this value is masked; r reveals it`)
	s.explorer.Close()

	s = m.explore(100, 24)
	s.press("enter")
	s.sees(`TIME↓ @header.app.version mail\s*$`)
	s.press("C", "C")
	s.sees(`id status amount`)
}

func TestTheExtensionChoosesTheFormat(t *testing.T) {
	t.Parallel()
	s := openRecords(t, 160, `{"id":1,"note":"=1+1"}`)
	s.sees(`1 record`)
	folder := t.TempDir()

	s.press("ctrl+s")
	s.replaceAnswer("a.xlsx")
	s.sees(`end the name in .csv`)
	s.replaceAnswer(filepath.Join(folder, "a.csv"))
	s.sees(`saved as .*a.csv 1 row`)
	rows, err := csv.NewReader(strings.NewReader(readFile(t, filepath.Join(folder, "a.csv")))).ReadAll()
	if err != nil || strings.Join(rows[0], " ") != "@partition @offset @time @key id note" || rows[1][5] != "'=1+1" {
		t.Errorf("saved %q: %v", rows, err)
	}

	for _, name := range []string{"a.jsonl", "a.json"} {
		s.press("ctrl+s")
		s.replaceAnswer(filepath.Join(folder, name))
		s.sees(`saved as .*` + name + `$`)
		saved, _ := os.ReadFile(filepath.Join(folder, name))
		if !strings.Contains(string(saved), `"value":{"id":1,"note":"=1+1"}`) {
			t.Errorf("%s holds %s", name, saved)
		}
	}
}

func TestEveryListCanBeSavedAndHasItsCommand(t *testing.T) {
	t.Parallel()
	s := explore(t, peopleAndThings(t), 160, 24)
	file := filepath.Join(t.TempDir(), "list")

	for i, page := range []struct{ keys, ready, wantRow, command string }{
		{"", `people .* 20`, "people,1,1,20,", "topics"},
		{"p", `whole topic, 20`, "mail,string,20,0,0,0,20,false,,,e-mail", "profile people --sample 10000"},
		{":findings pii", `scanned 2 of 2`, "people,mail,personal_data", "findings --kind personal_data"},
	} {
		s.typeText(page.keys)
		if strings.HasPrefix(page.keys, ":") {
			s.press("enter")
		}
		s.sees(page.ready)
		name := fmt.Sprint(file, i, ".csv")
		s.press("ctrl+s")
		s.replaceAnswer(name)
		s.sees(`saved as`)
		if saved := readFile(t, name); !strings.Contains(saved, page.wantRow) || strings.Contains(saved, "@example") {
			t.Errorf("want %q and no address in:\n%s", page.wantRow, saved)
		}

		s.typeLine(":command")
		s.sees(`topiclens `+page.command+` --cluster lab`, `copied the command`)
		s.press("esc")
	}

	s.typeLine(":log")
	s.typeLine(":command")
	s.sees(`no command gives what this page shows`)
}

// openKeyed starts an explorer on the records of a topic with these keys and values, which alternate.
func openKeyed(t *testing.T, keysAndValues ...string) *screen {
	t.Helper()
	var records []*kgo.Record
	for pair := range slices.Chunk(keysAndValues, 2) {
		records = append(records, &kgo.Record{Key: []byte(pair[0]), Value: []byte(pair[1]), Timestamp: now()})
	}
	cluster := kafkatest.New(t)
	cluster.Topic("t", 1)
	cluster.Produce(t.Context(), "t", records...)
	s := explore(t, cluster, 100, 24)
	s.press("enter")
	return s
}

func TestVersionsOfAKeyShowWhatChanged(t *testing.T) {
	t.Parallel()
	s := openKeyed(t,
		"a", `{"tier":"free","mail":"ann@example.com","trial":true}`,
		"b", `{"tier":"gold","mail":"bob@example.com"}`,
		"a", `{"tier":"silver","mail":"ann@example.com"}`,
		"a", `{"tier":"silver","mail":"ann@example.org","seats":3}`,
	)
	s.sees(`4 records`)
	s.press("right", "right", "=", "enter")
	s.sees(`version 3 of 3`, `FIELD AT 0:2 AT 0:3`, `~ mail •••• ••••`, `\+ seats - 3`).without(`~ tier`, `example`)
	s.press("[")
	s.sees(`version 2 of 3`, `~ tier "free" "silver"`, `- trial true -`, `tier "silver" ~ was "free"`).without(`~ mail`)
	s.press("[")
	s.sees(`version 1 of 3`).without(`FIELD`)

	s.press("j", "=")
	s.sees(`/ @key = "a" and tier = free`, `1 match`)
}

func TestAChangeEventShowsItsRowBeforeAndAfter(t *testing.T) {
	t.Parallel()
	const source = `"source":{"connector":"postgresql","ts_ms":1,"table":"stock"}`
	s := openKeyed(t,
		`{"id":1}`, `{"before":null,"after":{"id":1,"qty":5},`+source+`,"op":"c"}`,
		`{"id":1}`, `{"before":{"id":1,"qty":5},"after":{"id":1,"qty":4},`+source+`,"op":"u"}`,
	)
	s.sees(`TIME↓ @key.id op after.id after.qty\s*$`)
	s.press("enter")
	s.sees(`FIELD BEFORE AFTER`, `^\s+id 1 1`, `~ qty 5 4`)
}

func TestEnterOnAGroupOpensThePartitionFurthestBehind(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.New(t)
	cluster.Topic("t", 3)
	for partition := range int32(3) {
		cluster.Send("t", partition, "a", "b", "c")
	}
	cluster.Commit(t.Context(), "ledger", "t", 3, 1, 2)
	s := explore(t, cluster, 100, 24)

	s.typeLine(":groups")
	s.sees(`> ledger`)
	s.press("enter")
	s.sees(`> 1:1 .* b`)
}
