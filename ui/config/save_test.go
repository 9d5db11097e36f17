package config

import (
	"os"
	"strings"
	"testing"

	"topiclens/model/recipe"
)

func TestAddKeepsWhatTheUserWrote(t *testing.T) {
	const entry = "  new:\n    bootstrap: b:1\n"
	clean := contents(t, fixture)
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	const anchors = "version: 1\nclusters:\n  a: &base\n    colour: red\n  b:\n    <<: *base\n"
	for name, tt := range map[string]struct{ before, after string }{
		"no file":       {"", "version: 1\nclusters:\n" + entry},
		"entries":       {clean, clean + entry},
		"CRLF":          {crlf(clean), crlf(clean + entry)},
		"only comments": {"# mine", "# mine\nversion: 1\nclusters:\n" + entry},
		"no entries":    {"clusters: # none yet\n", "version: 1\nclusters: # none yet\n" + entry},
		"anchors":       {anchors, anchors + entry},
	} {
		t.Run(name, func(t *testing.T) {
			f := fileWith(t, tt.before)
			check(t, f.Add(Cluster{Name: "new", Bootstrap: "b:1"}))
			same(t, contents(t, f.Path), tt.after)
		})
	}
}

func TestWhatIsAddedReadsBackAndOnlyTheUserCanReadIt(t *testing.T) {
	for _, name := range []string{"no", "007", "1.10", "null", "Zürich"} {
		f := fileWith(t, "")
		cluster := Cluster{Name: name, Bootstrap: "10:20", SinkToken: "off", Settings: recipe.Properties{"a": "no", "b": "0123", "c": "it's #1: \"x\"\n", "d": "pa$$word"}}
		expanded, err := f.Expand(cluster)
		check(t, err)
		same(t, expanded, cluster)
		check(t, f.Add(cluster))
		found, err := f.Find(name)
		check(t, err)
		same(t, found, cluster)
		info, err := os.Stat(f.Path)
		check(t, err)
		same(t, info.Mode().Perm(), 0o600)
	}
}

func TestAVariableIsSavedAndNotItsValue(t *testing.T) {
	f := fileWith(t, "")
	check(t, f.Add(Cluster{Name: "prod", Settings: recipe.Properties{"sasl.password": "${PROD_PASSWORD}"}}))
	found, err := f.Find("prod")
	check(t, err)
	same(t, found.Settings["sasl.password"].Reveal(), "hunter2")
	same(t, strings.Contains(contents(t, f.Path), "hunter2"), false)
}

func TestANameMustBeNewAndPlain(t *testing.T) {
	f := fileWith(t, contents(t, fixture))
	for name, want := range map[string]string{"prod": "exists", "demo": "built-in", "": "letters", "-x": "letters", "a b": "letters", strings.Repeat("a", 41): "40"} {
		says(t, f.Add(Cluster{Name: name}), want)
	}
}

func TestRemove(t *testing.T) {
	f := fileWith(t, "version: 1\nclusters:\n  a: {}\n  base: &base {colour: red}\n  b: *base\n  a: {}\n")
	check(t, f.Remove("a"))
	says(t, f.Remove("a"), "no cluster a")
	says(t, f.Remove("base"), "another entry depends on this one")
	same(t, contents(t, f.Path), "version: 1\nclusters:\n  base: &base {colour: red}\n  b: *base\n")
}
