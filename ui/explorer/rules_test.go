package explorer_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"topiclens/kafka/kafkatest"
)

// The tests in this file hold the pages to the rules that they all share.

// ruledPage is a page, and what the rules mean on it.
type ruledPage struct {
	name string
	destination
	// secondRow says how much was read. It is empty for a page that reads no records, groups or schemas.
	secondRow string
	// command is the start of what :command gives, or else of the reason why it gives none.
	command string
	// csvHeading is the start of the first line of the saved table.
	csvHeading string
}

var ruledPages = []ruledPage{
	{
		name:        "profile",
		destination: destination{keys: []string{"2"}, loaded: `live`},
		secondRow:   `whole topic, 3,000 records`,
		command:     `topiclens profile rides.trips`,
		csvHeading:  "path,",
	},
	{
		name:        "schema",
		destination: destination{keys: []string{"3"}, loaded: `all 3,000`},
		secondRow:   `all 3,000 records`,
		command:     `topiclens subjects rides.trips-value --from 1 --to 2`,
		csvHeading:  "field,change,",
	},
	{
		name:        "groups of a topic",
		destination: destination{keys: []string{"4"}, loaded: `pricing`},
		secondRow:   `\d groups · \d behind`,
		command:     `topiclens groups --topic rides.trips`,
		csvHeading:  "group,",
	},
	{
		name:        "config",
		destination: destination{keys: []string{"5"}, loaded: `last write .* ago`},
		command:     `topiclens describe rides.trips`,
		csvHeading:  "setting,value,",
	},
	{
		name:        "lineage",
		destination: destination{keys: []string{"6"}, loaded: `rides.trips topic`},
		secondRow:   `\d upstream · \d+ downstream`,
		command:     `topiclens lineage rides.trips`,
		csvHeading:  "from,to,",
	},
	{
		name:        "history",
		destination: destination{keys: []string{"7"}, loaded: `OBSERVED`},
		secondRow:   `\d events? seen from this machine`,
		command:     `topiclens history rides.trips`,
		csvHeading:  "time,kind,",
	},
	{
		name:        "export plan",
		destination: destination{keys: []string{"e"}, loaded: `create`},
		command:     `ctrl\+s saves a recipe`,
		csvHeading:  "topic,urn,",
	},
	{
		name:        "groups",
		destination: destination{command: ":groups", loaded: `pricing`},
		secondRow:   `\d groups · \d behind`,
		command:     `topiclens groups`,
		csvHeading:  "group,",
	},
	{
		name:        "subjects",
		destination: destination{command: ":subjects", loaded: `SUBJECT`},
		secondRow:   `\d+ subjects`,
		command:     `topiclens subjects`,
		csvHeading:  "subject,",
	},
	{
		name:        "clusters",
		destination: destination{command: ":clusters", loaded: `lab .* ok`},
		command:     `topiclens clusters\s*$`,
		csvHeading:  "cluster,brokers,",
	},
}

// internalWords are for JSON, and must not show on a screen.
var internalWords = regexp.MustCompile(`_strategy|<schemaless>|<unknown>|<nil>|\bschema_inference\b`)

func TestThePagesKeepTheCommonRules(t *testing.T) {
	t.Parallel()
	m := newMachine(t, kafkatest.Demo(t))
	m.exportToDataHub()
	s := m.explore(80, 24)

	for i, page := range ruledPages {
		s.typeLine(":topics")
		s.typeLine("/rides.trips")
		s.goTo(page.destination)

		for _, size := range [][2]int{{240, 60}, {160, 45}, {120, 35}, {80, 24}} {
			s.resize(size[0], size[1])
			s.checkFrame(page)
		}
		s.checkHelpStartsWithTheFootersKeys(page)

		file := m.path(fmt.Sprint(i, ".csv"))
		s.press("ctrl+s")
		s.replaceAnswer(file)
		s.sees(`saved as`)
		if saved := readFile(t, file); !strings.HasPrefix(saved, page.csvHeading) {
			t.Errorf("%s: the saved table does not start with %s:\n%s", page.name, page.csvHeading, saved)
		}

		s.press("x")
		s.sees(`does not apply here|has no finding`)

		s.typeLine(":command")
		if strings.HasPrefix(page.command, "topiclens") {
			s.sees(`copied the command`)
		}
		s.sees(page.command)
		s.press("esc")
	}
}

func (s *screen) checkFrame(page ruledPage) {
	s.t.Helper()
	text := s.text()
	rows := strings.Split(text, "\n")
	if !regexp.MustCompile(page.secondRow).MatchString(rows[1]) {
		s.t.Errorf("%s: the second row lacks %s:\n%s", page.name, page.secondRow, text)
	}
	if !strings.HasSuffix(rows[len(rows)-1], "z UTC  : command  ? help") {
		s.t.Errorf("%s: the footer lacks the zone, : or ?:\n%s", page.name, text)
	}
	if word := internalWords.FindString(text); word != "" {
		s.t.Errorf("%s shows the internal word %s:\n%s", page.name, word, text)
	}
}

func (s *screen) checkHelpStartsWithTheFootersKeys(page ruledPage) {
	s.t.Helper()
	rows := strings.Split(s.text(), "\n")
	firstKey := strings.Fields(rows[len(rows)-1])[0]

	s.press("?")
	rows = strings.Split(s.text(), "\n")
	if strings.Fields(rows[2])[0] != firstKey {
		s.t.Errorf("%s: the help does not start with %s:\n%s", page.name, firstKey, s.text())
	}
	s.press("esc")
}

func TestEnterOnAFigureOfTheConfigOpensItsRecords(t *testing.T) {
	s := explore(t, peopleAndThings(t), 80, 24)
	s.typeLine("/things")
	s.press("5")
	s.sees(`SETTING`)
	s.press("enter")
	s.sees(`no records are behind this row`)

	for range s.height {
		if !s.shows(`^> 1 \d+ \d`) {
			s.press("j")
		}
	}
	s.press("enter")
	s.sees(`\[1 Records\]`, `^partition 1 15 records`)
}

func TestLongNamesKeepBothEnds(t *testing.T) {
	const topic = "warehouse.europe.north.inventory.adjustments.enriched.deduplicated.replayed.v7"
	const field = "estimated_delivery_window_opens_at_the_depot_of_the_last_mile_carrier_in_minutes"
	cluster := kafkatest.New(t)
	cluster.Topic(topic, 1)
	cluster.Fill(topic, 1, 3, func(n int) any { return fmt.Sprintf(`{"leg":{%q:%d}}`, field, n) })
	s := explore(t, cluster, 80, 24)

	s.press("enter")
	s.sees(`3 records`)
	s.press("enter")
	s.sees(`› warehouse\S*…\S*\.v7 › 0:2`)
	s.press("esc", "2")
	s.sees(`whole topic`, `estimat\S*…\S*inutes`)
	s.press("j")
	s.sees(`── leg\.estimated\S*…\S*_minutes`)
	s.press("3")
	s.sees(`leg\.estimated\S*…\S*_minutes`)

	s.resize(240, 60)
	s.press("2")
	s.sees(topic, `│ ── leg\.estimated`)
}
