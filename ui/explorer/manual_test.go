package explorer_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/muesli/termenv"

	"topiclens/export/datahub/datahubtest"
	"topiclens/kafka/kafkatest"
	"topiclens/ui/explorer"
	"topiclens/ui/page"
)

var update = flag.Bool("update", false, "write the manual's tables and pictures")

func TestAKeyHasOneMeaning(t *testing.T) {
	meanings := map[string]string{}
	for _, binding := range page.Keys {
		for _, key := range binding.Keys() {
			if other, taken := meanings[key]; taken {
				t.Errorf("%q is both %q and %q", key, other, binding.Help().Desc)
			}
			meanings[key] = binding.Help().Desc
		}
	}
}

func TestTheManualListsTheKeysAndCommands(t *testing.T) {
	const file = "../../docs/explorer.md"
	var keys, commands strings.Builder
	keys.WriteString("| Key | Does | Key | Does |\n|---|---|---|---|\n")
	half := (len(page.Keys) + 1) / 2
	for i := range half {
		for j := i; j < len(page.Keys); j += half {
			fmt.Fprintf(&keys, "| `%s` | %s ", page.Keys[j].Help().Key, page.Keys[j].Help().Desc)
		}
		keys.WriteString("|\n")
	}
	commands.WriteString("| Command | Opens or does |\n|---|---|\n")
	for _, c := range explorer.Commands() {
		fmt.Fprintf(&commands, "| `:%s` | %s |\n", strings.TrimSpace(c.Name+" "+c.Argument), c.Meaning)
	}
	manual := readFile(t, file)
	for _, table := range []string{keys.String(), commands.String()} {
		heading, _, _ := strings.Cut(table, "\n")
		if *update {
			manual = regexp.MustCompile(regexp.QuoteMeta(heading)+`\n(\|.*\n)*`).ReplaceAllLiteralString(manual, table)
			writeFile(t, file, manual)
		}
		if !strings.Contains(manual, table) {
			t.Errorf("docs/explorer.md lacks this table; run .ci/pictures\n%s", table)
		}
	}
}

func TestPictures(t *testing.T) {
	if !*update {
		t.Skip("draws the manual's pictures; run .ci/pictures")
	}
	server, w := datahubtest.New(t), newWorld("demo", kafkatest.Demo(t))
	w.sink, w.colours = server.Sink(), termenv.TrueColor
	s := w.open(t, "demo", 116, 30)
	draw := func(name string, height int, patterns ...string) {
		s.resize(s.width, height)
		writeFile(t, "../../docs/pictures/"+name+".svg", picture(s.sees(patterns...).x.View(), s.width))
	}
	s.keys("/trips⏎p").sees(`● live`).keys("jjjjj")
	draw("profile", 30, `── fare`)

	// DataHub knows two of the topics, and someone has edited one of them there.
	s.keys("⎋ /charges⏎ E").sees(`2 sent`)
	server.Set(tripsURN, "globalTags", `{"tags":[{"tag":"urn:li:tag:core"},{"tag":"urn:li:tag:finance"}]}`)
	s.keys(":findings geohash⏎").sees(`> rides.trips`).keys("c⎋⎋" + markThree + "/feedback⏎ e").sees(`send 4`).keys("G")
	draw("plan", 15, `~ update`)

	s.keys("⎋⎋G")
	draw("topics", 22, `sample 3,000`, `rides.bike-events avro`, `app.feedback json`, `1,500`)

	w, estate := docksWorld(t)
	w.estates["demo"], w.colours = estate, termenv.TrueColor
	w.recordPast(t, "demo")
	s = w.open(t, "demo", 116, 30)
	s.keys("p").sees(`● live`).keys("7").sees(`#2`).keys("j")
	draw("history", 15, `records are deleted sooner`)
}

func writeFile(t testing.TB, name, content string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}
