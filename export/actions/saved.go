package actions

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
)

// Samples holds made-up events of each type, as [Saved] reads them.
//
//go:embed samples.jsonl
var Samples []byte

// between matches what may separate envelopes: a list's punctuation, and hello_world's words.
var between = regexp.MustCompile(`^(?:[\s,\[\]\x{feff}]|` + helloBanner + `)*`)

// Saved reads envelopes from JSON lines, a JSON list, a log of failed events or
// what hello_world printed. An error names a line; reading goes on at the next that starts with {.
func Saved(data []byte) iter.Seq2[*Envelope, error] {
	return func(yield func(*Envelope, error) bool) {
		line, counted := 1, 0
		for at := len(between.Find(data)); at < len(data); at += len(between.Find(data[at:])) {
			var value json.RawMessage
			if json.NewDecoder(bytes.NewReader(data[at:])).Decode(&value) != nil {
				value, _, _ = bytes.Cut(data[at:], []byte("\n{"))
			}
			e, err := parseEnvelope(value)
			if err != nil {
				line, counted = line+bytes.Count(data[counted:at], []byte("\n")), at
				err = fmt.Errorf("line %d: %w", line, err)
			}
			if at += len(value); !yield(e, err) {
				return
			}
		}
	}
}
