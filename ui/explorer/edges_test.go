package explorer_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sr"

	"topiclens/export/datahub/datahubtest"
	"topiclens/kafka/kafkatest"
	"topiclens/model/recipe"
)

// only opens an explorer on a cluster whose one topic, t, has the values.
func only(t *testing.T, width int, values ...any) *screen {
	estate := kafkatest.New(t)
	estate.Topic("t", 1)
	estate.Send("t", 0, values...)
	return newWorld("c", estate).open(t, "c", width, 24)
}

func TestANumberIsNeverCut(t *testing.T) {
	t.Parallel()
	values := []any{`{"n":1000000000005,"f":2.83205e-11,"id":1234567890123456789}`}
	for n := range 600 { // so that the columns are chosen without the first record
		values = append(values, fmt.Sprintf(`{"n":%d,"f":9.99693e-08,"id":1234567890123456789}`, n%9))
	}
	s := only(t, 100, values...)
	s.keys("⏎/n > 9⏎").sees(`> 0:0 .* 1000000000005`).keys("2").sees(`sample 601`, `f float .* up to 9.99693e-08`)
}

func TestAnOldMatchShowsItsDate(t *testing.T) {
	t.Parallel()
	estate := kafkatest.New(t)
	estate.Topic("t", 1)
	records := []*kgo.Record{{Value: []byte("needle"), Timestamp: now().AddDate(0, 0, -3)}}
	for range 1000 {
		records = append(records, &kgo.Record{Value: []byte("hay"), Timestamp: now()})
	}
	estate.Produce(t.Context(), "t", records...)
	s := newWorld("c", estate).open(t, "c", 80, 24)
	s.keys("⏎").sees(`0:1000 15:00:00 hay`).keys("/needle⏎").sees(`0:0 2026-02-27 15:00:00 needle`)
}

func TestTextThatLooksLikeAnotherValueIsQuoted(t *testing.T) {
	t.Parallel()
	s := only(t, 100, `{"a":"null","b":7}`, `{"a":null,"b":"7"}`, `{"a":"-","b":8}`, `{"b":"x"}`, `{"a":"word","b":9}`)
	s.keys("⏎").sees(`0:0 .*:\d\d "null" 7`, `0:1 .*:\d\d null "7"`, `0:2 .*:\d\d "-" 8`, `0:3 .*:\d\d - "x"`, `0:4 .*:\d\d word 9`)
}

func TestALongValueSaysWhatIsLeftOut(t *testing.T) {
	t.Parallel()
	only(t, 100, `{"text":"`+strings.Repeat("word ", 20_480)+`"}`).keys("⏎⏎").sees(`102,400 bytes`).keys("G").sees(`and 36K more; ctrl\+s saves`)
}

func TestUndecodedRecordsKeepTheirSecretsAndSayWhy(t *testing.T) {
	t.Parallel()
	const frame = "\x00\x00\x00\x00\x07\x00"
	s := only(t, 120, frame+"\x0a\x03EUR", frame+"\x32\x16DE89370400440532013000R\x0b")
	s.keys("⏎").sees(`> 0:1 .* unknown schema id 7 ••••`, `0:0 .* 0x0000000007000a03455552`).keys("⏎").sees(`r reveals them`).lacks(`E893`)
	s.keys("⎋/@offset > 5⏎").sees(`no match`, `2 of the newest 2 do not decode, so their fields were not searched`)
	s.keys("2").sees(`FIELD`, `2 records: unknown schema id 7`).keys("3").sees(`schema id 7`)
}

func TestAWideRecordIsListed(t *testing.T) {
	t.Parallel()
	const width = 5000
	fields, estate := make([]string, width), kafkatest.New(t)
	for i := range fields {
		fields[i] = fmt.Sprintf(`{"name":"f%d","type":"int","pii":%t}`, i, i == 1 || i == width-1)
	}
	estate.Topic("t", 1)
	id := estate.Register("t-value", sr.TypeAvro, `{"type":"record","name":"R","fields":[`+strings.Join(fields, ",")+`]}`)
	estate.Send("t", 0, append([]byte{0, 0, 0, 0, byte(id)}, strings.Repeat("\x0e", width)...))
	s := newWorld("c", estate).open(t, "c", 100, 24)
	s.keys("⏎").sees(`> 0:0 .*:\d\d 7 •••• 7`).keys("⏎G").sees(`f4998 7`, `f4999 ••••`)
}

func TestFollowingCountsWhatArrives(t *testing.T) {
	t.Parallel()
	estate := small(t)
	s := newWorld("c", estate).open(t, "c", 120, 24)
	s.keys("/things⏎⏎w5⏎f").sees(`newest 5 of 30 · ● following`)
	estate.Send("things", 0, `{"colour":"teal"}`, `{"colour":"teal"}`)
	s.sees(`newest 5 of 32`).keys("2").sees(`● live`).keys("w5⏎").sees(`● live .* sample 5 of 32`)
	estate.Send("things", 0, `{"colour":"teal"}`)
	s.sees(`sample 6 of 33`)
}

func TestFollowingNeverTakesARecordFromUnderTheCursor(t *testing.T) {
	t.Parallel()
	estate := small(t)
	s := newWorld("c", estate).open(t, "c", 120, 24)
	s.keys("⏎w3⏎f").sees(`> 0:19`, `● following`).keys("j")
	estate.Send("people", 0, `{}`, `{}`, `{}`)
	s.sees(`> 0:18`, `held; g goes on`).keys("⏎[").sees(`people › 0:17`).keys("⎋g").sees(`> 0:22`, `● following`)
}

func TestAProfileOfMatchesIsNotExportedAsTheTopics(t *testing.T) {
	t.Parallel()
	w := newWorld("c", small(t))
	w.sink = recipe.NewFileSink(filepath.Join(t.TempDir(), "out.json"))
	s := w.open(t, "c", 120, 24)
	s.keys("/things⏎⏎/colour = blue⏎p").sees(`● live`, `10 matches in 30`).keys("e").sees(`1 topic written`)
	s.keys(":export⏎").sees(`things .* profile of 30`)
}

func TestADeniedReadIsNotAnEmptyTopic(t *testing.T) {
	t.Parallel()
	estate := small(t)
	estate.Register("people-value", sr.TypeJSON, `{"type":"object","properties":{"age":{"type":"integer"}}}`)
	estate.Refuse(kmsg.Fetch, kerr.TopicAuthorizationFailed, "people")
	s := newWorld("c", estate).open(t, "c", 120, 24)
	s.keys("p").sees(`stopped`, `denied: needs READ`, `ask the cluster's operators`).lacks(`no committed records`)
	s.keys("3").sees(`age`, `! denied: needs READ`).keys("4").sees(`or none that this user may describe`)
}

func TestEveryTabSaysThatItsTopicIsGone(t *testing.T) {
	t.Parallel()
	estate := small(t)
	s := newWorld("c", estate).open(t, "c", 80, 24)
	s.keys("⏎").sees(`20 records`)
	client, err := kgo.NewClient(kgo.SeedBrokers(estate.Bootstrap()))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if _, err := kadm.NewClient(client).DeleteTopic(t.Context(), "people"); err != nil {
		t.Fatal(err)
	}
	s.keys(ctrlR)
	for _, tab := range "1234567" {
		s.keys(string(tab)).sees(`\[` + string(tab) + ` .* no longer listed`)
	}
}

func TestOneLongNameCostsNoColumn(t *testing.T) {
	t.Parallel()
	estate := kafkatest.New(t)
	estate.Topic(strings.Repeat("long.", 30), 1)
	for n := range 9 {
		estate.Topic(fmt.Sprint("short", n), 1)
	}
	newWorld("c", estate).open(t, "c", 80, 24).sees(`TOPIC FORMAT RECORDS SIZE LAG`, `long\.long.*…`)
}

// Every look at the screen checks that the frame fits.
func TestEveryKeyOnEveryPageAtTheLeastSize(t *testing.T) {
	t.Parallel()
	w := newWorld("demo", kafkatest.Demo(t))
	w.sink = datahubtest.New(t).Sink()
	s := w.open(t, "demo", 60, 15)
	for path, ready := range map[string]string{
		"": "rides.trips", "⏎": "2:999", "⏎⏎": "value", "2": "live", "2⇥": "live", "3": "v1 → v2", "3v": "Trip", "4": "pricing", "4⇥": "pricing", "5": "owners",
		"6": "rides.trips topic", "7": "no history", "e": "nothing sent", "?": "move up", ":findings⏎": "TOPIC", ":fields⏎": "TOPIC",
		":groups⏎": "pricing", ":subjects⏎": "SUBJECT", ":log⏎": "› log",
	} {
		s.keys("⎋:topics⏎/rides.trips⏎" + path).sees(ready)
		for _, key := range "jG←→sS  aa[]ffrryo⇥⇥/zz⏎ycx⇥s⇥/⏎" + ctrlR + "vd⎋w⎋p⏎" {
			s.keys(string(key)).lacks(`%!`)
		}
	}
	s.keys("⎋:rides.trips⏎3").sees(`v1 → v2`).keys(ctrlS).sees(`save schema as rides.trips-value-v2.avsc`)
}

func TestKeysTypedAheadOrPasted(t *testing.T) {
	t.Parallel()
	s := newWorld("c", small(t)).open(t, "c", 100, 24)
	paste := func(pasted string) { s.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(pasted), Paste: true}) }
	paste("qe\n")
	s.keys("/things").send(tea.KeyMsg{Type: tea.KeyCtrlJ})
	s.keys("⏎/")
	paste("colour =\nblue\n")
	if s.keys("⏎").sees(`10 matches`); s.quit {
		t.Error("pasted text was taken for keys")
	}
}
