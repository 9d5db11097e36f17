package explorer_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"topiclens/kafka/kafkatest"
)

// The tests in this file press many keys and look at the screen after each.
// [screen.text] fails if a frame does not fit or holds a control character.

// destination is a page, and the way to it from the list of topics.
type destination struct {
	// A way is either keys or a command.
	keys    []string
	command string
	// loaded is a pattern that the page shows once it has loaded.
	loaded string
}

func (s *screen) goTo(page destination) {
	s.t.Helper()
	s.press(page.keys...)
	if page.command != "" {
		s.typeLine(page.command)
	}
	s.sees(page.loaded)
}

func TestEveryKeyOnEveryPageAtTheLeastSize(t *testing.T) {
	t.Parallel()
	pages := []destination{
		{loaded: `rides.trips`},
		{keys: []string{"enter"}, loaded: `2:999`},
		{keys: []string{"enter", "enter"}, loaded: `value`},
		{keys: []string{"2"}, loaded: `live`},
		{keys: []string{"2", "tab"}, loaded: `live`},
		{keys: []string{"3"}, loaded: `v1 → v2`},
		{keys: []string{"3", "v"}, loaded: `Trip`},
		{keys: []string{"4"}, loaded: `pricing`},
		{keys: []string{"4", "tab"}, loaded: `pricing`},
		{keys: []string{"5"}, loaded: `owners`},
		{keys: []string{"6"}, loaded: `rides.trips topic`},
		{keys: []string{"7"}, loaded: `OBSERVED`},
		{keys: []string{"t"}, loaded: `whole topic`},
		{keys: []string{"e"}, loaded: `nothing sent`},
		{keys: []string{"?"}, loaded: `keys of this page`},
		{command: ":findings", loaded: `TOPIC`},
		{command: ":fields", loaded: `TOPIC`},
		{command: ":groups", loaded: `pricing`},
		{command: ":subjects", loaded: `SUBJECT`},
		{keys: []string{"H"}, loaded: `done`},
		{command: ":log", loaded: `› log`},
	}
	keys := strings.Fields(`
		j G left right s S space space a a [ ] f f r r y o tab tab
		/ z z enter y c x tab s tab / enter
		ctrl+r v d esc w esc p enter`)

	m := newMachine(t, kafkatest.Demo(t))
	m.exportToDataHub()
	s := m.explore(60, 15)
	for _, page := range pages {
		s.press("esc")
		s.typeLine(":topics")
		s.typeLine("/rides.trips")
		s.goTo(page)
		for _, key := range keys {
			s.press(key)
			s.text()
		}
	}
}

// hostileText has wide characters, a sequence that sets the
// window's title, a change of direction, line breaks and a combining mark.
const hostileText = "東京🚲\x1b]0;x\a\u202e\r\n\te\u0301"

// hostileCluster returns a cluster with hostileText in a schema, in keys, values and headers, and as a group's name.
func hostileCluster(t *testing.T) *kafkatest.Cluster {
	quote := func(s string) string {
		quoted, err := json.Marshal(s)
		must(t, err)
		return string(quoted)
	}
	topic := strings.Repeat("long.", 40)
	cluster := kafkatest.New(t)
	cluster.Topic(topic, 1, "cleanup.policy", "delete")

	const schema = `{"type":"object","description":%[1]s,"properties":{%[1]s:{"type":"string","description":%[1]s}}}`
	id := cluster.Register(topic+"-value", sr.TypeJSON, fmt.Sprintf(schema, quote(hostileText)))
	for n := range 12 {
		const value = `{%s:%s,"n":%d,"list":[{"a":null}]}`
		cluster.Produce(t.Context(), topic, &kgo.Record{
			Key:     []byte(hostileText),
			Value:   framed(id, fmt.Sprintf(value, quote(hostileText), quote(strings.Repeat(hostileText, n)), n*n)),
			Headers: []kgo.RecordHeader{{Key: hostileText, Value: []byte("\xff" + hostileText)}},
		})
	}
	cluster.Send(topic, 0, hostileText, nil)
	cluster.Commit(t.Context(), hostileText, topic, 3)
	return cluster
}

func TestHostileTextFitsAnySizeWhateverIsPressed(t *testing.T) {
	t.Parallel()
	pages := []destination{
		{loaded: `東京`},
		{keys: []string{"1"}, loaded: `0:13`},
		{keys: []string{"2"}, loaded: `whole topic, 14`},
		{keys: []string{"3"}, loaded: `1 field`},
		{keys: []string{"4"}, loaded: `Empty`},
		{keys: []string{"5"}, loaded: `SETTING`},
		{command: ":findings", loaded: `scanned 1`},
		{command: ":fields", loaded: `scanned 1`},
		{command: ":groups", loaded: `Empty`},
		{command: ":subjects", loaded: `json`},
		{command: ":log", loaded: `› log`},
	}
	keys := strings.Fields(`j j j j k G g left right tab tab enter esc space s S r v [ ] f w / ? 1 2 3 4 5`)
	random := rand.New(rand.NewPCG(7, 7))

	s := explore(t, hostileCluster(t), 200, 50)
	for _, page := range pages {
		// Leave any prompt, page and filter that the random keys led to.
		s.resize(200, 50)
		s.press("ctrl+u", "esc")
		s.typeLine(":topics")
		s.press("esc", "esc")

		s.goTo(page)
		for range 60 {
			s.resize(55+random.IntN(100), 13+random.IntN(30))
			s.press(keys[random.IntN(len(keys))])
			s.text()
			s.applyOneResult()
		}
	}

	s.resize(59, 20)
	s.sees(`too small`, `needs 60x15`)
	s.press("ctrl+c")
	s.seesQuit()
}
