package document

import (
	"strconv"
	"strings"
	"testing"
)

func testEnv(name string) (string, bool) {
	value, ok := map[string]string{"A": "alpha", "EMPTY": "", "POINTER": "A", "DOLLAR": "${A}"}[name]
	return value, ok
}

func expandText(t *testing.T, text string) (string, error) {
	t.Helper()
	r := NewReader(testEnv)
	root := mustRead(t, r, "f.json", `{"k": `+strconv.Quote(text)+`}`)
	r.Expand(root)
	return root.Get("k").Text(), r.Err()
}

func TestVariablesExpandAsInDataHub(t *testing.T) {
	for _, tt := range []struct{ text, want string }{
		{"x${A}y", "xalphay"},
		{"${EMPTY}", ""},
		{"${A:-d} ${U:-d} ${EMPTY:-d} ${EMPTY-d}", "alpha d d d"},
		{"${U:-host:9092}", "host:9092"},
		{"${U:-${A}} ${U:-$V} ${U:-{x}}", "alpha  {x}"},
		{"${U:=d} ${U}", "d d"},
		{"${A:+y}${U:+n}", "y"},
		{"${A:?needed}", "alpha"},
		{"${A:1:2} ${A:3} ${A: -2} ${A:9}", "lp ha ha "},
		{"${#A} ${#U}", "5 0"},
		{"${!POINTER}", "alpha"},
		{"${A}/$A", "alpha/alpha"},
		{`\${A} \\ \. ${A}$`, `${A} \ \. alpha$`},
		{"${DOLLAR}", "${A}"},
		{"$A/x", "alpha/x"},
		{"$U/$A", "$U/$A"},
		{"x$A", "x$A"},
		{`a\\b$`, `a\\b$`},
		{"{{ $match }}", "{{ $match }}"},
		{"$$A", "$$A"}, // DataHub reads $$ as its process id
	} {
		if got, err := expandText(t, tt.text); got != tt.want || err != nil {
			t.Errorf("%s gives %q, %v; want %q", tt.text, got, err, tt.want)
		}
	}
}

func TestVariableFaults(t *testing.T) {
	for _, tt := range []struct{ text, want string }{
		{"${U}", "f.json:1: k: the variable U is not set"},
		{"${A}$U", "the variable U is not set"},
		{"${EMPTY:?ask the platform team}", "ask the platform team"},
		{"${A", "not closed"},
		{"${}", "malformed"},
		{"${A.b}", "malformed"},
		{"${A:1:-1}", "malformed"},
		{strings.Repeat("${U:-", 40) + strings.Repeat("}", 40), "nested more than"},
		{"${B:=" + strings.Repeat("$A", 1000) + "}" + strings.Repeat("$B", 1000), "expand to more than"},
	} {
		_, err := expandText(t, tt.text)
		wantFault(t, err, tt.want)
	}
}

func TestOneKeyCanBeSettledWhileOtherVariablesAreUnset(t *testing.T) {
	r := NewReader(testEnv)
	root := mustRead(t, r, "f.yml", "enabled: ${ON:-false}\nname: ${DOLLAR}\n${A}: ${UNSET}")
	r.Expand(root.Get("enabled"))
	r.Expand(root.Get("name"))
	enabled := true
	r.Decode(root.Get("enabled"), &enabled)
	if enabled || r.Err() != nil {
		t.Fatalf("enabled = %v, %v", enabled, r.Err())
	}

	r.Expand(root)
	equal(t, root.Get("name").Text(), "${A}")
	wantFault(t, r.Err(), "f.yml:3: ${A}: the variable UNSET")
}
