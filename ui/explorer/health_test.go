package explorer_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"topiclens/kafka/kafkatest"
	"topiclens/model/recipe"
)

func TestWalksOfAnOperatorAndASteward(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Company(t)
	walks := map[string]func(*machine, *screen){
		"see why a group is stuck":        walkToTheStuckRecord,
		"compare staging with production": walkToAComparison,
		"give the idle topics an owner":   walkToIdleTopics,
		"save a report of personal data":  walkToAReport,
	}
	for _, size := range [][2]int{{160, 45}, {120, 35}, {80, 24}} {
		for name, walk := range walks {
			t.Run(fmt.Sprint(name, " at ", size[0]), func(t *testing.T) {
				t.Parallel()
				m := newMachine(t, cluster)
				walk(m, m.explore(size[0], size[1]))
			})
		}
	}
}

func walkToTheStuckRecord(_ *machine, s *screen) {
	s.press("H")
	s.sees(
		`1 broken, \d to look at`,
		`> ✗ stuck ledger-writer on payments 1:60 for 3h; that record does not fit`,
		`! changed orders country null 0% → 1\d% since 12:0`,
		`! hot orders partition 3 has 5\d% of the records; key C-42 has [34]\d%`,
		`! idle 2 topics, \d+B, with no write for 30d and no known reader`,
		`the group is current in 1 other partition`,
		`done`,
	)
	s.press("enter")
	s.sees(`payments › 1:60`, `! raw JSON does not fit a topic of Avro`, `12,50`)
}

func walkToAComparison(_ *machine, s *screen) {
	s.typeLine("/orders")
	s.press("a", "D")
	s.sees(
		`A orders whole topic, 1,200 records`,
		`B staging.orders whole topic, 120 records`,
		`schema \+ country_code - null \| string`,
		`\+ channel - string`,
		`- country null \| string -`,
		`settings partitions 4 1`,
		`retention.ms 604800000 \(7d\) 86400000 \(1d\)`,
		`amount 10[.\d]* – [.\d]+ 1,\S+ – \S+ (0.9\d|1.00)`,
	)
}

func walkToIdleTopics(_ *machine, s *screen) {
	s.typeLine("/idle")
	s.sees(
		`1-2 of 2 .*\d+B$`,
		`FORMAT .*LAST WRITE READERS OWNER`,
		`legacy.baskets .* 100d ago 0 -`,
		`tmp.loadtest .* 100d ago 0 -`,
	)
	s.press("a", "d", "enter")
	s.typeLine("ana")
	s.sees(`2 topics saved`, `2 marked .*\d+B`, `legacy.baskets .* 0 ana`, `tmp.loadtest .* 0 ana`)
}

func walkToAReport(m *machine, s *screen) {
	s.typeLine(":findings pii")
	s.press("ctrl+s")
	s.typeLine(m.path("personal.csv")) // The scan has not ended yet.
	s.sees(`findings saved as`, `scanned 5 of 5`, `legacy.baskets email e-mail`)

	const want = reportHeading +
		"legacy.baskets,email,personal_data,e-mail,name and values,3,3,,,for ever,none known,3,3,,\n"
	if got := readFile(s.t, m.path("personal.csv")); got != want {
		s.t.Errorf("saved:\n%s", got)
	}
}

func TestPiiListsOnlyPersonalDataWhateverATopicIsNamed(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.New(t)
	cluster.Topic("pii.users", 1)
	cluster.Produce(t.Context(), "pii.users", &kgo.Record{Value: []byte(`{"email":"ana@example.org"}`)})
	s := explore(t, cluster, 120, 35)
	s.typeLine(":findings")
	s.sees(`pii.users email e-mail`, `no owner`)
	s.typeLine("/pii")
	s.sees(`pii.users email e-mail`).without(`no owner`)
}

// reportHeading is that of the file of the command findings.
const reportHeading = "topic,path,kind,summary,evidence,matched,of,verdict," +
	"owners,retention,readers,read,records,severity,lineage\n"

func TestHealthSavesTheListedProblemsWithOwnersAndReaders(t *testing.T) {
	t.Parallel()
	m := newMachine(t, kafkatest.Company(t))
	s := m.explore(120, 35)
	s.press("H")
	s.sees(`done`)
	s.typeLine("/stuck")
	s.press("d", "enter")
	s.typeLine("ana")
	s.sees(`saved on this machine`)

	s.press("ctrl+s")
	s.typeLine(m.path("health.csv"))
	s.sees(`findings saved as`, `1 row`)
	row, hasHeading := strings.CutPrefix(readFile(t, m.path("health.csv")), reportHeading)
	want := regexp.MustCompile(`^payments,,stuck_group,.*,ana,[\w ]+,ledger-writer,.*,broken,\n$`)
	if !hasHeading || !want.MatchString(row) {
		t.Errorf("saved:\n%s", row)
	}
}

func TestHealthLeadsToTheRecordsOfEachRow(t *testing.T) {
	t.Parallel()
	s := explore(t, kafkatest.Company(t), 120, 35)
	s.typeLine(":health")
	s.sees(`done`)

	s.typeLine("/changed")
	s.sees(`@partition = 1 in 100% of those records`)
	s.press("enter")
	s.sees(`/ country (=|is) null since 12:0`, `\d+ matches`)

	s.press("esc")
	s.typeLine("/hot")
	s.press("enter")
	s.sees(`/ @key = C-42 partition 3`, `\d+ matches`)

	s.press("esc", "esc", "G", "enter", "j")
	s.sees(`> legacy.baskets no write for 100d, \d+B, no known reader`)
	s.press("enter")
	s.sees(`legacy.baskets \[1 Records\]`, `3 records`)
}

func TestFilteringTopicsByTheirFacts(t *testing.T) {
	t.Parallel()
	s := explore(t, kafkatest.Company(t), 160, 20)
	s.sees(`1 broker · \d+K · 2 idle`, `LAST WRITE READERS OWNER`, `payments .* 6m ago 1 -`)

	s.typeLine("/idle > 30d and readers = 0 and not pii")
	s.sees(`1-1 of 1 3 records`, `> tmp.loadtest`)
	s.typeLine("/pii")
	s.sees(`1-1 of 1`, `> legacy.baskets`)
	s.typeLine("/ord stag")
	s.sees(`1-1 of 1 120 records`, `> staging.orders`)
	s.typeLine("/idel > 3d")
	s.sees(`no column idel .*did you mean idle`)
}

func TestDescribingMarkedTopicsKeepsWhatIsTheirOwn(t *testing.T) {
	t.Parallel()
	m := newMachine(t, peopleAndThings(t))
	file := m.path("topics.yml")
	writeFile(t, file, "version: 1\ntopics:\n  people: {description: Us., owners: [ana, old]}\n"+
		"  things: {owners: [old]}\n")
	m.editRecipe = func(r *recipe.Recipe) { r.Source.Descriptions.File = file }
	s := m.explore(160, 20)
	s.sees(`owners ana, old`)

	s.press("a", "d", "enter")
	s.sees(`owners, tags of 2 topics.* old`)
	s.replaceAnswer("group:new, tag:gold")
	s.sees(`2 topics saved in`)

	const want = `version: 2
topics:
  people:
    description: Us.
    owners: [ana, 'group:new']
    tags: [gold]
  things:
    owners: ['group:new']
    tags: [gold]
`
	if got := readFile(t, file); got != want {
		t.Errorf("the file became\n%s", got)
	}
	s.typeLine("/tag = gold and owner != ana")
	s.sees(`1-1 of 1`, `>● things`)
}
