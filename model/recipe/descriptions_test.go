package recipe

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func descriptionsFixture(t *testing.T) string {
	data, err := os.ReadFile("../../testdata/descriptions-v1.yml")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestReadingDescriptions(t *testing.T) {
	fixture := descriptionsFixture(t)
	const whole = "map[billing.ledger:{Postings. [group:finance]} rides.trips:{One record for each ride: Größe, $5 [ana group:rides]}]"
	for name, c := range map[string]struct{ file, want string }{
		"version 1":        {fixture, whole},
		"from Windows":     {"\ufeff" + strings.ReplaceAll(fixture, "\n", "\r\n"), whole},
		"owners in a line": {"topics: {a: {owners: 'ana, Group: web, ana'}}", "map[a:{ [ana group:web]}]"},
		"a misspelt key":   {"topics:\n  a:\n    owner: ana", "d.yml:3: topics.a.owner"},
		"newer":            {"version: 2\nsomething: else", "newer topiclens"},
	} {
		notes, err := ParseDescriptions("d.yml", []byte(c.file))
		if got := fmt.Sprint(notes, err); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestAnEditTouchesOneTopic(t *testing.T) {
	fixture := descriptionsFixture(t)
	const entry = ":\n    description: 'New: text'\n    owners: [bo]\n"
	trips := fixture[strings.Index(fixture, ":\n    description: \"One") : strings.Index(fixture, "\n\n")+1]
	beforeLast, _, _ := strings.Cut(fixture, ":\n    description: Post")
	windows := func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") }
	for name, c := range map[string]struct{ file, topic, want string }{
		"the first":     {fixture, "rides.trips", strings.Replace(fixture, trips, entry, 1)},
		"the last":      {fixture, "billing.ledger", beforeLast + entry},
		"a new one":     {fixture + "# The end.\n", "x", fixture + "  x" + entry + "# The end.\n"},
		"from Windows":  {windows(fixture), "x", windows(fixture + "  x" + entry)},
		"a new file":    {"", "x", "version: 1\ntopics:\n  x" + entry},
		"no topics yet": {"version: 1", "x", "version: 1\ntopics:\n  x" + entry},
		"a number":      {"topics:\nversion: 1\n", "007", "topics:\n  \"007\"" + entry + "version: 1\n"},
		"on one line":   {"{topics: {a: {description: A}}}", "x", "cannot change one topic in d.yml as it is laid out; edit the file by hand"},
	} {
		got, err := EditDescriptions("d.yml", []byte(c.file), c.topic, NewNote("New: text", "bo"))
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != c.want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, c.want)
		}
	}
}
