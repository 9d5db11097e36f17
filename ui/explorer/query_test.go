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

// businessCluster has two topics.
//
// "orders" has 200 orders, a minute apart and up to now. Customer C-n has every tenth, and pays n.50 each time.
// The oldest three were sent twice. In "accounts", 30 accounts start as free. Then 12
// become gold, of which 2 go back to free and 3 are deleted.
func businessCluster(t *testing.T) *kafkatest.Cluster {
	cluster := kafkatest.New(t)
	cluster.Topic("orders", 2)
	var orders []*kgo.Record
	for i := range 203 {
		const order = `{"event_id":"e%d","customer_id":"C-%d","amount":%[2]d.50,"email":"c%[2]d@example.org"}`
		n := i % 200
		orders = append(orders, &kgo.Record{
			Partition: int32(n % 2),
			Timestamp: now().Add(time.Duration(n-200)*time.Minute + time.Second),
			Value:     fmt.Appendf(nil, order, n, n%10),
		})
	}
	cluster.Produce(t.Context(), "orders", orders...)

	cluster.Topic("accounts", 1, "cleanup.policy", "compact")
	var accounts []*kgo.Record
	write := func(from, to int, value []byte) {
		for n := from; n < to; n++ {
			accounts = append(accounts, &kgo.Record{Key: fmt.Appendf(nil, "A-%d", n), Value: value, Timestamp: now()})
		}
	}
	write(0, 30, []byte(`{"tier":"free"}`))
	write(0, 12, []byte(`{"tier":"gold"}`))
	write(0, 2, []byte(`{"tier":"free"}`))
	write(2, 5, nil)
	cluster.Produce(t.Context(), "accounts", accounts...)
	return cluster
}

func TestWalksThroughGroups(t *testing.T) {
	t.Parallel()
	cluster := businessCluster(t)
	walks := map[string]func(*screen){
		"count duplicates":       walkToDuplicates,
		"find who spent most":    walkToTopCustomers,
		"count accounts as gold": walkToGoldAccounts,
	}
	for _, size := range [][2]int{{160, 45}, {120, 35}, {80, 24}} {
		for name, walk := range walks {
			t.Run(fmt.Sprint(name, " at ", size[0]), func(t *testing.T) {
				t.Parallel()
				walk(explore(t, cluster, size[0], size[1]))
			})
		}
	}
}

// groupFromList finds a topic in the list, and answers the question of what to group it by.
func (s *screen) groupFromList(topic, grouping string) {
	s.typeLine("/" + topic)
	s.press("b")
	s.typeLine(grouping)
}

// groupFromProfile opens a topic's profile, and groups by one of its fields.
func (s *screen) groupFromProfile(topic, field string) {
	s.t.Helper()
	s.typeLine("/" + topic)
	s.press("p")
	s.sees(`whole topic`, field)
	s.typeLine("/" + field)
	s.press("b")
	s.sees(topic+` › by `+field+` · count`, `whole topic`)
}

func walkToDuplicates(s *screen) {
	s.groupFromList("orders", "event_id")
	s.sees(`200 groups`, `whole topic, 203 records · exact`, `3 occur more than once`, `> e0 2 █`)

	s.typeLine("/count = 2")
	s.sees(`3 groups · having count = 2`, `e2 2`).without(`e3 `)
	s.press("enter")
	s.sees(`/ event_id = e0`, `2 matches`)
}

func walkToTopCustomers(s *screen) {
	s.groupFromList("orders", "customer_id, sum(amount), since 1h")
	s.seesTopCustomers()
}

func (s *screen) seesTopCustomers() {
	s.t.Helper()
	s.sees(`by customer_id · count, sum\(amount\)`, `whole window, 60 records`, `sum\(amount\)↓`,
		`> C-9 6 57.0 █+\s+C-8 6 51.0`, `C-0 6 3.0`)
}

func TestAQuestionCanBeBuiltStepByStep(t *testing.T) {
	t.Parallel()
	s := explore(t, businessCluster(t), 120, 35)
	s.groupFromProfile("orders", "customer_id")
	s.typeLine("+sum(amount)")
	s.typeLine("w1h")
	s.seesTopCustomers()

	// Regrouping keeps the window and the aggregates, and takes more of them.
	s.press("b")
	s.typeLine(", max(amount), sum(amount)")
	s.sees(`count, sum\(amount\), max\(amount\)$`, `whole window, 60 records`, `max\(amount\)↓`)
}

func TestAMistakeInAGroupingIsExplainedInFull(t *testing.T) {
	t.Parallel()
	s := explore(t, businessCluster(t), 80, 24)
	s.press("b")
	s.typeLine("tier, since soon")
	s.sees(`"soon" is not a time`, `2026-03-02T15:04:05Z`, `^group by tier, since soon`)
	s.replaceAnswer("tier latest")
	s.sees(`put a comma between tier and latest`)
	s.replaceAnswer("tier, latest")
	s.sees(`27 keys in 47 records`, `gold 7`)
}

func walkToGoldAccounts(s *screen) {
	s.groupFromList("accounts", "tier")
	s.sees(`gold 12`, `L counts each key as it is now`)
	s.press("L")
	s.sees(`27 keys in 47 records`, `> free 20`, `gold 7`)

	s.press("j", "enter")
	s.sees(`tier = gold`, `7 matches`)
}

func TestGroupsFromTheGridAreRegroupedSortedAndSaved(t *testing.T) {
	t.Parallel()
	m := newMachine(t, businessCluster(t))
	s := m.explore(120, 35)
	s.typeLine("/orders")
	s.press("enter")
	s.sees(`203 records`)
	s.typeLine("/amount > 8")
	s.sees(`40 matches`)
	s.press("b")
	s.sees(`group by @partition`)
	s.press("enter")
	s.sees(`orders › by @partition`, `/ amount > 8`, `whole topic, 40 matches`)

	s.press("b")
	s.replaceAnswer("every soon")
	s.sees(`soon is not a length of time`)
	s.replaceAnswer("customer_id, every 1d")
	s.sees(`by customer_id, every 1d`, `@time↓`, `C-8 20`)

	s.press("b")
	s.replaceAnswer("amount")
	s.sees(`> 8.5 20`)
	s.press("s", "S")
	s.sees(`amount↓`, `> 9.5 20`)

	s.press("ctrl+s")
	s.replaceAnswer(m.path("groups.csv"))
	s.sees(`groups saved`)
	if got, want := readFile(t, m.path("groups.csv")), "amount,count\n9.5,20\n8.5,20\n"; got != want {
		t.Errorf("saved %q, want %q", got, want)
	}

	s.typeLine(":command")
	s.sees(`topiclens query orders --by amount --sort 'amount desc' --where 'amount > 8'`)
}

func TestASaveThatWaitsForAScanSaysSoIfItsPageIsClosed(t *testing.T) {
	t.Parallel()
	cluster := businessCluster(t)
	m := newMachine(t, cluster)
	s := m.explore(80, 24)
	cluster.Brokers.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		cluster.Brokers.KeepControl()
		return nil, nil, true // The broker never answers.
	})

	s.groupFromList("orders", "customer_id")
	s.press("ctrl+s")
	s.typeLine(m.path("groups.csv"))
	s.sees(`the file is written when the scan ends`)
	s.typeLine(":topics")
	s.sees(`not saved: the page was closed`)
	if _, err := os.Stat(m.path("groups.csv")); err == nil {
		t.Error("a file was written")
	}
}

func TestGroupsOfAPersonalFieldAreMaskedUntilRevealed(t *testing.T) {
	t.Parallel()
	s := explore(t, businessCluster(t), 120, 35)
	s.groupFromProfile("orders", "email")
	s.sees(`10 groups`, `> •••• 21`).without(`example.org`)
	s.press("enter")
	s.sees(`this group is masked`)

	s.press("r")
	s.sees(`> c0@example.org 21`, `revealed`)
	s.press("r")
	if strings.Contains(s.text(), "example.org") {
		t.Errorf("personal data stayed on the screen:\n%s", s.text())
	}
}
