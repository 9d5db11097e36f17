package auth

import (
	"strings"
	"testing"
)

var jaasLines = map[string]string{
	`a.M required password="x";`:                              "x",
	`a.M REQUIRED password = 'x y'`:                           "x y",
	`a.M required password=x;`:                                "x",
	`a.M required user="$Connection"password="sb://a;Key=b";`: "sb://a;Key=b",
	`a.M required password="q\"b\\s\t";`:                      "q\"b\\s\t",
	"a.M required /* old */ password=\"/*x*/\" // note\n;":    "/*x*/",
	"a.M\u00a0required\u00a0password=\"x\u00a0y\";":           "x\u00a0y",
	`a.M optional;`: "",
}

func TestJAASLines(t *testing.T) {
	for line, want := range jaasLines {
		if module, options, err := parseJAAS(line); err != nil || module != "a.M" || options["password"].Reveal() != want {
			t.Errorf("%s gives %q, %q, %v", line, module, options["password"].Reveal(), err)
		}
	}
	for _, line := range []string{`a.M password="x";`, `a.M required password="x;`, `a.M required password="x"y";`, `a.M required; b.N required;`, `a.M required password=;`} {
		if _, _, err := parseJAAS(line); err == nil {
			t.Errorf("%s is accepted", line)
		}
	}
}

func FuzzJAAS(f *testing.F) {
	for line := range jaasLines {
		f.Add(line)
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	f.Fuzz(func(t *testing.T, text string) {
		_, _, _ = parseJAAS(text)
		if _, options, err := parseJAAS(`M required p="` + quote.Replace(text) + `";`); err != nil || options["p"].Reveal() != text {
			t.Errorf("%q comes back as %q, %v", text, options["p"].Reveal(), err)
		}
	})
}
