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

// profiledShop has 100 orders, a second apart from now on, and a topic of JSON that has seen better days.
func profiledShop(t *testing.T) *shell {
	s := newShell(t, kafkatest.New(t))
	s.Topic("orders", 2)
	write := s.Avro("orders-value", profiledOrder)
	s.Fill("orders", 2, 100, func(n int) any {
		order := map[string]any{"id": int64(1<<53 + 1 + n), "state": "PAID", "coupon": nil, "contact": fmt.Sprintf("user%d@mail.example", n)}
		if n%4 == 0 {
			order["state"], order["coupon"] = "NEW", map[string]any{"string": "VIP"}
		}
		return write(order)
	})
	s.Topic("rough", 1)
	s.Send("rough", 0, `{"say\u001b[2J":"\u001b[31m","list":[`+strings.Repeat("1,", 60)+`1]}`, `{"list":[]}`, `{"list":`, nil)
	s.Topic("empty", 1)
	return s
}

func TestProfilePrintsATable(t *testing.T) {
	s := profiledShop(t)
	out := s.run("profile orders", 0, "personal data is withheld; --reveal shows it")
	s.expect(out, "orders · avro · orders-value v1", "sample 100 of 100 · 2/2 partitions", "all exact",
		"id long 0 100 9007199254740993 +99", "state enum 0 2 PAID 75%", "! LOST never seen", "coupon string 75% 1 VIP 25%",
		"contact string 0 100 •••• pii: e-mail")

	s.expect(s.run("profile rough", 0), "2 of 3 decode", "1 tombstone", "! cut-off JSON: 1 record, first at 0:2",
		"list array 0 0 – 61 items", "capped: only the first 50 items of a list")
	s.expect(s.run("profile empty", 0), "no records yet")
	s.expect(s.run("profile orders --max-time 1ns", 0, "partial sample"), "partial")
}

func TestProfileWithholdsPersonalDataUnlessRevealed(t *testing.T) {
	s := profiledShop(t)
	for _, line := range []string{"profile orders --json", "profile orders --sample 1"} {
		stdout, stderr := s.runBoth(line, 0)
		s.reject(stdout+stderr, "mail.example")
		s.expect(s.run(line+" --reveal", 0), "mail.example")
	}
}

func TestProfileReadsTheWindowThatIsAskedFor(t *testing.T) {
	s := profiledShop(t)
	for flags, want := range map[string]string{
		"--all":                              "full 100 9007199254740993 9007199254741092",
		"--sample 10":                        "latest 10 9007199254741083 9007199254741092",
		"--sample 10 --strategy FULL":        "full 10 9007199254740993 9007199254741002",
		"-p 1":                               "latest 50 9007199254740994 9007199254741092",
		"--where 'id = 9007199254740995'":    "latest 1 9007199254740995 9007199254740995",
		"--all --where 'coupon = VIP'":       "full 25 9007199254740993 9007199254741089",
		"--since 2026-03-02T15:01:30Z":       "latest 10 9007199254741083 9007199254741092",
		"--all --until 2026-03-02T15:00:05Z": "full 5 9007199254740993 9007199254740997",
	} {
		var got struct {
			Sample struct {
				Strategy string
				Read     int
			}
			Fields []struct {
				Values struct {
					Range struct{ Min, Max json.Number }
				}
			}
		}
		s.runJSON("profile orders --json "+flags, &got)
		ids := got.Fields[1].Values.Range
		if got := fmt.Sprintf("%s %d %s %s", got.Sample.Strategy, got.Sample.Read, ids.Min, ids.Max); got != want {
			t.Errorf("%s: got %s, want %s", flags, got, want)
		}
	}
}

func TestProfileJSONKeepsItsNames(t *testing.T) {
	s := profiledShop(t)
	s.expect(strings.Join(strings.Fields(s.run("profile orders --json", 0)), ""),
		`"topic":"orders"`, `"read":100,"decoded":100,"tombstones":0,"empty":0,"failed":0`,
		`"path":"coupon","role":"member","kind":"string","type":"string","count":100,"null":75,"absent":0,"kinds":{"string":25},"empty":0,`+
			`"values":{"count":25,"distinct":1,"estimated":false,"top":[{"value":"VIP","count":25}]`,
		`"mean":9007199254741042.5`, `"median":9007199254741042.5`, `{"rank":0.25,"value":9007199254741018}`,
		`"findings":[{"kind":"personal_data","summary":"e-mail","evidence":"values","matched":100,"of":100}],"withheld":true`)
}

func TestProfileReadsWithASchemaFile(t *testing.T) {
	s := newShell(t, kafkatest.New(t))
	s.Topic("bare", 1)
	s.Send("bare", 0, []byte{2}, []byte{8})
	s.write("count.avsc", "\ufeff"+`{"type":"record","name":"Count","fields":[{"name":"n","type":"int"}]}`+"\r\n")
	s.expect(s.run("profile bare --schema ~/count.avsc", 0), "n int 0 2 1 – 4")
	s.expect(s.run("profile bare --format bytes", 0), "@value bytes 0 2 1 byte")
	s.run("profile bare --schema ~/count.avsc --format protobuf", 2, "the --schema file is avro")
	s.run("profile bare --schema ~/lost.avsc", 1, "lost.avsc")
}

func TestProfileExplainsMistakes(t *testing.T) {
	s := profiledShop(t)
	for flags, says := range map[string]string{
		"--all --sample 5":      "does not go with --sample",
		"--sample 0":            "--sample takes 1 or more",
		"--strategy best":       "latest, random, stratified or full",
		"--max-time -1s":        "--max-time takes",
		"--since soonish":       "--since:",
		"--since 1h --until 2h": "--until is not after --since",
		"--where 'coupon ='":    "needs a value",
		"--where 'cupon = VIP'": "did you mean coupon?",
		"--format xml":          "--format takes",
		"--id-bytes 5":          "4 or 8",
		"--message Order":       "none is given",
	} {
		s.run("profile orders "+flags, 2, says)
	}
	s.run("profile order", 1, "did you mean orders?")
	s.run("profile orders -p 7", 1, "no partition 7")
}
