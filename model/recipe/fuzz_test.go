package recipe

import (
	"errors"
	"os"
	"reflect"
	"regexp"
	"testing"
	"unicode/utf8"

	"topiclens/model"
	"topiclens/model/recipe/document"
)

func FuzzPattern(f *testing.F) {
	for _, expr := range []string{`(?x)(?P<n>a{,2})++(?P=n)[[]\Z`, `(?i:a)(?<!b)\N{DASH}[^\d-]\1`, `(a)?(?(1)b|c)(?#x)\x41\101`} {
		f.Add(expr, "aab", `\g<n>\1`)
	}
	f.Fuzz(func(t *testing.T, expr, text, template string) {
		if re, err := CompileRegexp(expr, false); err == nil {
			matched, _ := re.Matches(text)
			if found, err := re.Search(text); matched && found == nil && err == nil {
				t.Errorf("matches %q at its start, and nowhere in it", text)
			}
			_, _ = re.Replace(text, template) // it must only not panic
		}
		if !utf8.ValidString(text) || len(text) > 1000 {
			return
		}
		literal, err := CompileRegexp(regexp.QuoteMeta(text), false)
		if err != nil {
			t.Fatal(err)
		}
		if matched, err := literal.Matches(text); !matched && err == nil {
			t.Errorf("%q, quoted, does not match itself", text)
		}
	})
}

func FuzzVariables(f *testing.F) {
	for _, text := range []string{"${X:=${#SECRET}${SECRET:1:2}}", `\$A $$ ${A:-b} ${A+c} ${SECRET: -2:-1} ${A:?no}`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, err := Parse("r.json", append(model.AppendQuoted([]byte(`{"source":{"type":"kafka"},"pipeline_name":`), []byte(text)), '}'), testEnv.lookup)
		expectFaults(t, err)
	})
}

func expectFaults(t *testing.T, err error) {
	t.Helper()
	if faults, _ := errors.AsType[document.Faults](err); err != nil && len(faults) == 0 {
		t.Errorf("not a list of faults: %v", err)
	}
}

func FuzzPipeline(f *testing.F) {
	f.Add([]byte("name: p\nsource: {type: kafka, config: {connection: {bootstrap: b}}}\nfilter: {event_type: E, event: {a: [1]}}\naction: {type: hello_world}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := ParsePipeline("p.yml", data, testEnv.lookup, func(model.Secret) (string, error) { return "file", nil })
		expectFaults(t, err)
	})
}

func FuzzDescriptions(f *testing.F) {
	sample, err := os.ReadFile("../../testdata/descriptions-v1.yml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(sample, "pay", "Money:\n  in #cents")
	f.Add([]byte("version: 1\r\ntopics:\r\n  pay: {description: a} # c\r\n"), "pay", "")
	f.Fuzz(func(t *testing.T, data []byte, topic, description string) {
		edited, err := EditDescriptions("d.yml", data, topic, NewNote(description))
		if err != nil {
			return
		}
		before, _ := ParseDescriptions("d.yml", data)
		after, err := ParseDescriptions("d.yml", edited)
		for other, note := range before {
			if other != topic && !reflect.DeepEqual(after[other], note) {
				t.Errorf("editing %q changed %q: %v", topic, other, err)
			}
		}
	})
}
