package document

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

type Retry struct {
	Count int `key:"count" default:"3" min:"0" max:"9"`
}

type settings struct {
	Retry
	Name     string         `key:"name,required"`
	Mode     string         `key:"mode" default:"FAIL_FAST" oneof:"FAIL_FAST CONTINUE"`
	On       bool           `key:"on" default:"true"`
	Interval time.Duration  `key:"interval" unit:"ms" above:"0"`
	Ports    []int          `key:"ports" default:"1 2"`
	Limit    *float64       `key:"limit"`
	Labels   map[string]any `key:"labels"`
	Weights  Ordered[int]   `key:"weights"`
}

func TestDecodeAppliesDefaultsAndCoerces(t *testing.T) {
	equal(t, Defaults[settings](), settings{Retry: Retry{3}, Mode: "FAIL_FAST", On: true, Ports: []int{1, 2}})

	var got settings
	root := mustRead(t, NewReader(nil), "f.yml",
		`{name: 1.10, count: "0", mode: fail-fast, on: "N", interval: 1.5, ports: "09", limit: 1e3, labels: {a: [1], b: ~}}`)
	if err := root.Decode(&got); err != nil {
		t.Fatal(err)
	}
	equal(t, got, settings{
		Name: "1.10", Mode: "FAIL_FAST", Interval: 1500 * time.Microsecond, Ports: []int{9},
		Limit: new(1000.0), Labels: map[string]any{"a": []any{int64(1)}},
	})
}

func TestOrderedKeepsTheOrderOfTheFile(t *testing.T) {
	var got Ordered[int]
	if err := mustRead(t, NewReader(nil), "f.yml", "{z: 1, a: 2}").Decode(&got); err != nil {
		t.Fatal(err)
	}
	equal(t, fmt.Sprint(got), "[{z 1 z} {a 2 a}]")
}

func TestDecodeFaults(t *testing.T) {
	for keys, want := range map[string]string{
		"count: 1.5":       "count: must be a whole number",
		"count: true":      "count: must be a whole number",
		"count: 10":        "count: must be at most 9",
		"ports: [1, 1e30]": "ports[1]: is too large",
		"limit: .nan":      "limit: must be a number",
		"interval: 5s":     "interval: must be a number of milliseconds",
		"interval: 0":      "interval: must be more than 0",
		"interval: 1e30":   "interval: is too large",
		"mode: kontinue":   "did you mean CONTINUE?",
		"mode: [a]":        "mode: must be one piece of text",
		"labels: x":        "labels: must be a block",
		"count:1":          "count:...: unknown key; put a space after the colon",
		"zzzzzzzz: 1":      "the keys here are count, name",
	} {
		root := mustRead(t, NewReader(nil), "f.yml", "{name: n, "+keys+"}")
		wantFault(t, root.Decode(new(settings)), want)
	}
}

func TestFaultsAreCapped(t *testing.T) {
	var text strings.Builder
	for i := range 10 * maxNotes {
		fmt.Fprintf(&text, "k%d: 1\n", i)
	}
	lines := strings.Split(mustRead(t, NewReader(nil), "f.yml", text.String()).Decode(new(Retry)).Error(), "\n")
	equal(t, lines[maxNotes:], []string{"stopped after 50 faults"})
}
