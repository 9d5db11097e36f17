package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"topiclens/kafka/kafkatest"
)

const profiledOrder = `{"type":"record","name":"Order","fields":[
	{"name":"id","type":"long"},
	{"name":"state","type":{"type":"enum","name":"State","symbols":["NEW","PAID","LOST"]}},
	{"name":"coupon","type":["null","string"]},
	{"name":"contact","type":"string"}]}`

// firstOrderID is 9007199254740993, the first integer that a float64 cannot hold.
const firstOrderID int64 = 1<<53 + 1

// ordersShell has the topic orders. Order n, from 0 to 99, has the id firstOrderID+n, is in
// partition n%2, and was written n seconds after 15:00:00. Every fourth one is new and has a coupon.
func ordersShell(t *testing.T) *shell {
	s := newShell(t, kafkatest.New(t))
	s.Topic("orders", 2)
	encode := s.Avro("orders-value", profiledOrder)
	s.Fill("orders", 2, 100, func(n int) any {
		order := map[string]any{
			"id":      firstOrderID + int64(n),
			"state":   "PAID",
			"coupon":  nil,
			"contact": fmt.Sprintf("user%d@mail.example", n),
		}
		if n%4 == 0 {
			order["state"] = "NEW"
			order["coupon"] = map[string]any{"string": "VIP"}
		}
		return encode(order)
	})
	return s
}

func TestProfilePrintsATable(t *testing.T) {
	s := ordersShell(t)
	s.expect(s.run("profile orders", exitOK, "personal data is withheld; --reveal shows it"),
		"orders · avro · orders-value v1",
		"whole topic, 100 records · 2/2 partitions",
		"all exact",
		"id long 0 100 9007199254740993 +99",
		"state enum 0 2 PAID 75%",
		"! LOST never seen",
		"coupon string 75% 1 VIP 25%",
		"contact string 0 100 •••• pii: e-mail",
	)
}

func TestProfileSaysWhatItDoesNotCover(t *testing.T) {
	s := ordersShell(t)
	s.expect(s.run("profile orders --max-time 1ns", exitOK, "partial sample"), "partial")

	s.Topic("empty", 1)
	s.expect(s.run("profile empty", exitOK), "no records yet")

	s.Topic("rough", 1)
	tooDeep := strings.Repeat(`{"a":`, 40) + "1" + strings.Repeat("}", 40)
	rough := `{"say\u001b[2J":"\u001b[31m","list":[` + strings.Repeat("1,", 60) + `1],"deep":` + tooDeep + `}`
	s.Send("rough", 0, rough, `{"list":[]}`, `{"list":`, nil)
	s.expect(s.run("profile rough", exitOK),
		"2 of 3 decode",
		"1 tombstone",
		"! cut-off JSON: 1 record, first at 0:2",
		"list array 0 0 – 61 items",
		"capped: nested too deeply to be entered",
	)
}

func TestProfileWithholdsPersonalDataUnlessRevealed(t *testing.T) {
	s := ordersShell(t)
	for _, line := range []string{"profile orders --json", "profile orders --sample 1"} {
		stdout, stderr := s.runBoth(line, exitOK)
		s.reject(stdout+stderr, "mail.example")
		s.expect(s.run(line+" --reveal", exitOK), "mail.example")
	}
}

func TestProfileFlagsPickTheSample(t *testing.T) {
	// sample says which orders were read. first and last are their numbers, from 0 to 99.
	type sample struct {
		strategy string
		read     int
		first    int64
		last     int64
	}
	cases := []struct {
		flags string
		want  sample
	}{
		{flags: "--all", want: sample{strategy: "full", read: 100, first: 0, last: 99}},
		{flags: "--sample 10", want: sample{strategy: "latest", read: 10, first: 90, last: 99}},
		{flags: "--sample 10 --strategy FULL", want: sample{strategy: "full", read: 10, first: 0, last: 9}},
		{flags: "-p 1", want: sample{strategy: "latest", read: 50, first: 1, last: 99}},
		{flags: "--where 'id = 9007199254740995'", want: sample{strategy: "latest", read: 1, first: 2, last: 2}},
		{flags: "--all --where 'coupon = VIP'", want: sample{strategy: "full", read: 25, first: 0, last: 96}},
		{flags: "--since 2026-03-02T15:01:30Z", want: sample{strategy: "stratified", read: 10, first: 90, last: 99}},
		{flags: "--all --until 2026-03-02T15:00:05Z", want: sample{strategy: "full", read: 5, first: 0, last: 4}},
	}

	s := ordersShell(t)
	for _, c := range cases {
		var printed struct {
			Sample struct {
				Strategy string
				Read     int
			}
			Fields []json.RawMessage
		}
		s.runJSON("profile orders --json "+c.flags, &printed)
		var id struct {
			Values struct {
				Range struct{ Min, Max int64 }
			}
		}
		// The first field is the record itself.
		s.check(json.Unmarshal(printed.Fields[1], &id))

		got := sample{
			strategy: printed.Sample.Strategy,
			read:     printed.Sample.Read,
			first:    id.Values.Range.Min - firstOrderID,
			last:     id.Values.Range.Max - firstOrderID,
		}
		if got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.flags, got, c.want)
		}
	}
}

func TestProfileJSONKeepsItsNames(t *testing.T) {
	s := ordersShell(t)
	withoutSpaces := strings.Join(strings.Fields(s.run("profile orders --json", exitOK)), "")
	s.expect(withoutSpaces,
		`"topic":"orders"`,
		`"read":100,"decoded":100,"tombstones":0,"empty":0,"failed":0`,
		`"path":"coupon","role":"member","kind":"string","type":"string",`+
			`"count":100,"null":75,"absent":0,"kinds":{"string":25},"empty":0,`+
			`"values":{"count":25,"distinct":1,"estimated":false,"top":[{"value":"VIP","count":25}]`,
		`"mean":9007199254741042.5`,
		`"median":9007199254741042.5`,
		`{"rank":0.25,"value":9007199254741018}`,
		`"findings":[{"kind":"personal_data","summary":"e-mail","evidence":"values","matched":100,"of":100}],`+
			`"withheld":true`,
	)
}

func TestProfileReadsWithASchemaFile(t *testing.T) {
	s := newShell(t, kafkatest.New(t))
	s.Topic("bare", 1)
	s.Send("bare", 0, []byte{2}, []byte{8}) // These are 1 and 4 in Avro.
	s.write("count.avsc", "\ufeff"+`{"type":"record","name":"Count","fields":[{"name":"n","type":"int"}]}`+"\r\n")

	s.expect(s.run("profile bare --schema ~/count.avsc", exitOK), "n int 0 2 1 – 4")
	s.expect(s.run("profile bare --format bytes", exitOK), "@value bytes 0 2 1 byte")
	s.run("profile bare --schema ~/count.avsc --format protobuf", exitUsage, "the --schema file is avro")
	s.run("profile bare --schema ~/lost.avsc", exitFailure, "lost.avsc")
}

func TestProfileExplainsMistakes(t *testing.T) {
	s := ordersShell(t)
	s.run("profile order", exitFailure, "did you mean orders?")
	s.run("profile orders -p 7", exitFailure, "no partition 7")

	s.run("profile orders --all --sample 5", exitUsage, "does not go with --sample")
	s.run("profile orders --sample 0", exitUsage, "--sample takes 1 or more")
	s.run("profile orders --strategy best", exitUsage, "latest, random, stratified or full")
	s.run("profile orders --max-time -1s", exitUsage, "--max-time", "such as 30s")
	s.run("profile orders --since soonish", exitUsage, "--since:")
	s.run("profile orders --since 1h --until 2h", exitUsage, "--until is not after --since")
	s.run("profile orders --where 'coupon ='", exitUsage, "needs a value")
	s.run("profile orders --where 'cupon = VIP'", exitUsage, "did you mean coupon?")
	s.run("profile orders --format xml", exitUsage, "--format takes")
	s.run("profile orders --id-bytes 5", exitUsage, "4 or 8")
	s.run("profile orders --message Order", exitUsage, "none is given")
}
