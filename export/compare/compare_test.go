package compare

import (
	"fmt"
	"strings"
	"testing"
)

func proposal(body string) string {
	return `{"entityUrn": "u", "changeType": "UPSERT", "aspectName": "status", "aspect": {"json": ` + body + `}}`
}

func TestOutputsAreComparedByMeaning(t *testing.T) {
	for name, c := range map[string]struct{ actual, expected, ignore, want string }{
		"order, numbers and nulls": {proposal(`{"a": [[2, 1.0], {"b": 1e2}], "c": null}`), proposal(`{"a": [{"b": 100}, [1, 2]]}`), "", ""},
		"stamps":                   {proposal(`{"created": 1, "auditStamp": {"time": 1}}`), proposal(`{"lastModified": 2, "auditStamp": {"time": 2}}`), "", ""},
		"an aspect as text":        {`{"entityUrn": "u", "changeType": "UPSERT", "aspectName": "status", "aspect": {"value": "{\"a\": 1}"}, "systemMetadata": {}}`, proposal(`{"a": 1}`), "", ""},
		"a snapshot":               {`{"proposedSnapshot": {"x.DatasetSnapshot": {"urn": "u", "aspects": [{"x.Status": {"a": 1}}]}}}`, proposal(`{"a": 1}`), "", ""},
		"wide integers":            {proposal(`{"a": 9007199254740993}`), proposal(`{"a": 9007199254740992}`), "", "{status.a 9007199254740993 9007199254740992}"},
		"a repeated item":          {proposal(`{"a": ["x", "x"]}`), proposal(`{"a": ["x"]}`), "", `{status.a[] "x" }`},
		"the change type":          {strings.Replace(proposal(`{}`), "UPSERT", "CREATE", 1), proposal(`{}`), "", `{status.(changeType) "CREATE" "UPSERT"}`},
		"down to the field": {
			proposal(`{"fields": [{"fieldPath": "b", "type": "int"}, {"fieldPath": "a"}]}`), proposal(`{"fields": [{"fieldPath": "c"}, {"fieldPath": "a"}, {"fieldPath": "b", "type": "long"}]}`),
			"", `{status.fields[b].type "int" "long"}{status.fields[c]  {"fieldPath":"c"}}`,
		},
		"a plain path":         {proposal(`{"a": [{"n": 1}], "an": 1}`), proposal(`{"a": [{"n": 2}], "an": 2}`), `root[*]['aspect']['json']['a'][*]['n']`, "{status.an 1 2}"},
		"a regular expression": {proposal(`{"a": 1}`), proposal(`{"a": 2}`), `root\[\d+\]\['aspect'\]\['json'\]\['a'\]`, ""},
	} {
		var ignored []*Ignored
		if c.ignore != "" {
			path, err := Ignore(c.ignore)
			if ignored = append(ignored, path); err != nil {
				t.Fatal(err)
			}
		}
		actual, err := Read(strings.NewReader("\ufeff["+c.actual+"]\r\n"), ignored)
		expected, other := Read(strings.NewReader("["+c.expected+"]"), ignored)
		var got strings.Builder
		for _, e := range Diff(actual, expected) {
			for _, d := range e.Differences {
				fmt.Fprint(&got, d)
			}
		}
		if err != nil || other != nil || got.String() != c.want {
			t.Errorf("%s: got %s, want %s (%v, %v)", name, &got, c.want, err, other)
		}
	}
}

func TestWhatIsNoOutputIsRefused(t *testing.T) {
	for file, says := range map[string]string{
		"": "not a JSON list", "{}": "not a JSON list", "[] []": "not a JSON list", "[1]": "entry 1 is not", "[null]": "entry 1 has no entityUrn", "[" + proposal("{}"): "cut off",
	} {
		if _, err := Read(strings.NewReader(file), nil); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q: %v", file, err)
		}
	}
}
