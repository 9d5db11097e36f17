package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"topiclens/model/recipe"
)

func environment(values map[string]string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		value, ok := values[name]
		return value, ok
	}
}

// fileWith is a config in a folder of its own. With no text, neither exists yet.
func fileWith(t *testing.T, text string) File {
	t.Helper()
	f := File{Path: filepath.Join(t.TempDir(), "topiclens", "config.yml"), Env: environment(map[string]string{"HOME": "/home/ann", "PROD_PASSWORD": "hunter2"})}
	if text != "" {
		check(t, os.Mkdir(filepath.Dir(f.Path), 0o700))
		check(t, os.WriteFile(f.Path, []byte(text), 0o600))
	}
	return f
}

func contents(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func says(t *testing.T, err error, part string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(err), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}

const fixture = "../../testdata/config-v1.yml"

func TestVersion1ReadsHoweverItWasSaved(t *testing.T) {
	clean := contents(t, fixture)
	for _, text := range []string{
		clean, strings.ReplaceAll(clean, "\n", "\r"), "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"---\n" + strings.NewReplacer("version: 1", `version: "1"`, "red", "Red").Replace(clean),
	} {
		f := fileWith(t, text)
		clusters, err := f.List()
		check(t, err)
		dir := filepath.Dir(f.Path)
		same(t, clusters, []Cluster{
			{Name: "local", Bootstrap: "localhost:9092", Registry: "http://localhost:8081", Sink: filepath.Join(dir, "out.json"), Settings: recipe.Properties{}},
			{
				Name: "prod", Recipe: filepath.Join(dir, "recipes", "prod.yml"), Properties: filepath.Join("/home/ann", "client.properties"),
				Settings: recipe.Properties{"sasl.password": "hunter2", "sasl.username": "reader"},
				Sink:     "https://datahub.example.com/api/gms", SinkToken: "none", Colour: "red",
			},
		})
	}
}

func TestAFaultyEntryCostsNoOther(t *testing.T) {
	f := fileWith(t, "clusters:\n  typo: {bootstarp: a}\n  unset: {bootstrap: '${NOWHERE}'}\n  pink: {colour: pink}\n  good: {bootstrap: b}\n")
	for name, want := range map[string]string{"typo": "bootstrap", "unset": "NOWHERE", "pink": "magenta", "other": "it has typo, unset, pink, good"} {
		_, err := f.Find(name)
		says(t, err, want)
	}
	good, err := f.Find("good")
	check(t, err)
	same(t, good.Bootstrap, "b")
}

func TestAFileThatCannotBeReadIsNotOverwritten(t *testing.T) {
	for text, want := range map[string]string{
		"version: 2\n": "upgrade", "clusters: [a, b]\n": "clusters", "clusters: {a\n": "config.yml", "cluster:\n  a: {}\n": "clusters",
	} {
		f := fileWith(t, text)
		says(t, f.Add(Cluster{Name: "new"}), want)
		says(t, f.Remove("a"), want)
		same(t, contents(t, f.Path), text)
	}
}

func TestPlacesFollowTheSystem(t *testing.T) {
	for want, env := range map[[2]string]map[string]string{
		{"/h/.config", "/h/.local/state"}: {"HOME": "/h", "XDG_CONFIG_HOME": ""},
		{"/c", "/s"}:                      {"HOME": "/h", "XDG_CONFIG_HOME": "/c", "XDG_STATE_HOME": "/s"},
		{"/roaming", "/local"}:            {"USERPROFILE": "/u", "APPDATA": "/roaming", "LOCALAPPDATA": "/local"},
	} {
		config, state := Places(environment(env))
		same(t, []string{config, state}, []string{filepath.Join(want[0], "topiclens", "config.yml"), filepath.Join(want[1], "topiclens", "state.db")})
	}
}

func TestWithoutAHomeNoClusterIsSaved(t *testing.T) {
	f := File{Env: environment(nil)}
	f.Path, _ = Places(f.Env)
	_, err := f.Find("prod")
	says(t, err, "none is saved")
}
