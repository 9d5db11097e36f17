package recipe

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"topiclens/model"
	"topiclens/model/recipe/document"
)

type environment map[string]string

func (e environment) lookup(name string) (string, bool) {
	value, ok := e[name]
	return value, ok
}

var (
	testEnv     = environment{"BROKERS": "a:9092, b:9092", "SECRET": "hunter2"}
	sampleFiles = []string{"full.yml", "full.json", "full.toml"}
)

// withConfig wraps the keys of a source's config, in flow style, in a one-line recipe.
func withConfig(keys string) string { return "source: {type: kafka, config: {" + keys + "}}\n" }

func mustParse(t *testing.T, text string) *Recipe {
	t.Helper()
	recipe, err := Parse("r.yml", []byte(text), testEnv.lookup)
	if err != nil {
		t.Fatal(err)
	}
	return recipe
}

func readSample(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	diff := cmp.Diff(want, got,
		cmpopts.EquateEmpty(),
		cmpopts.IgnoreUnexported(Recipe{}),
		cmpopts.IgnoreTypes(&document.Node{}),
		cmp.Transformer("expr", (*Regexp).String))
	if diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestEveryFormatReadsAlike(t *testing.T) {
	compile := func(expr string, ignoreCase bool) *Regexp {
		re, _ := CompileRegexp(expr, ignoreCase)
		return re
	}
	allow := func(expr string) Pattern { return Pattern{Allow: []*Regexp{compile(expr, true)}, IgnoreCase: true} }

	want := Default()
	want.PipelineName = "shop"
	want.Transformers = []Transformer{{Type: "simple_add_dataset_tags"}, {Type: "simple_remove_dataset_ownership"}}
	want.Sink = NewRESTSink("http://gms.test:8080", "hunter2")
	want.Sink.REST.Mode = "SYNC"
	s := &want.Source
	s.Env, s.PlatformInstance, s.ExternalURLBase = "DEV", "eu", "https://console.test/topics"
	s.Connection = Connection{
		Bootstrap: "a:9092,b:9092", ClientTimeout: time.Minute, SchemaRegistryURL: "https://registry.test/api/",
		SchemaRegistryConfig: Properties{"basic.auth.user.info": "key:hunter2"},
		ConsumerConfig:       Properties{"security.protocol": "SASL_SSL", "session.timeout.ms": "10000", "enable.ssl.certificate.verification": "false"},
	}
	s.TopicPatterns = allow(`shop\.`)
	s.TopicPatterns.Deny = []*Regexp{compile(`.*\.dlq$`, true)}
	s.Domain = document.Ordered[Pattern]{{Key: "urn:li:domain:sales", Value: allow(".*orders")}, {Key: "billing", Value: allow(".*invoices")}}
	s.MetaMapping = MetaMapping{
		{"owner", compile("^(.*)@", false), document.String, AddOwner, MetaConfig{Separator: ",", OwnerType: "group", OwnerCategory: "DATAOWNER"}},
		{"has_pii", compile("True", false), document.Bool, AddTag, MetaConfig{Tag: "personal", Separator: ",", OwnerType: "user", OwnerCategory: "DATAOWNER"}},
	}
	s.SchemaResolution.Enabled, s.SchemaResolution.SampleTimeout = true, 2500*time.Millisecond
	s.Profiling.Enabled, s.Profiling.SampleSize = true, 1000
	s.PersonalData = PersonalData{Withhold: true, Tag: true, Ignore: []string{"order.ip"}}
	s.StatefulIngestion.Enabled = true
	s.StatefulIngestion.StateProvider = StateProvider{Type: "file", Filename: "state.json"}

	for _, name := range sampleFiles {
		t.Run(name, func(t *testing.T) {
			got, err := Parse(name, readSample(t, name), testEnv.lookup)
			if err != nil {
				t.Fatal(err)
			}
			equal(t, got, want)
			equal(t, got.Transformers[0].Config.Value(), any(map[string]any{"tag_urns": []any{"urn:li:tag:kafka"}}))
		})
	}
}

func TestDefaults(t *testing.T) {
	s := Default().Source
	equal(t, s.Connection, Connection{Bootstrap: "localhost:9092", ClientTimeout: time.Minute})
	equal(t, s.SchemaResolution, SchemaResolution{SampleTimeout: 2 * time.Second, OffsetResetStrategy: "hybrid", MaxMessagesPerTopic: 10})
	equal(t, s.PersonalData, PersonalData{Withhold: true})
	equal(t, []string{s.Env, s.WriteSemantics, s.SchemaTagsField}, []string{"PROD", Patch, "tags"})
	equal(t, s.Profiling.ProfileNestedFields, true)
	equal(t, s.Profiling.SamplingStrategy, model.Latest)
	equal(t, NewRESTSink("http://gms.test/", "").REST.RetryStatusCodes, []int{429, 500, 502, 503, 504})
}

func TestHasTellsGivenKeysFromDefaults(t *testing.T) {
	recipe := mustParse(t, withConfig("env: PROD, domain: null, connection: {consumer_config: {group.id: g}}"))
	for path, want := range map[string]bool{
		"source.config.env": true,
		"source.config.connection.consumer_config.group.id": true,
		"source.config.domain":                              false,
		"source.config.profiling":                           false,
		"source.config.env.deeper":                          false,
	} {
		if got := recipe.Has(path); got != want {
			t.Errorf("Has(%q) = %v", path, got)
		}
	}
}

func TestTransformerConfigIsDecodedLaterWithItsLines(t *testing.T) {
	recipe := mustParse(t, withConfig("")+`transformers:
  - type: simple_add_dataset_ownership
    config: {ownership_type: PRODUCER, replace_existing: "yes"}
  - type: simple_add_dataset_ownership
    config:
      ownership_typ: PRODUCER
`)
	var config struct {
		Type    string `key:"ownership_type"`
		Replace bool   `key:"replace_existing"`
	}
	if err := recipe.Transformers[0].Decode(&config); err != nil || config.Type != "PRODUCER" || !config.Replace {
		t.Errorf("got %+v, %v", config, err)
	}
	second := recipe.Transformers[1]
	equal(t, second.Decode(&config).Error(), "r.yml:7: transformers[1].config.ownership_typ: unknown key; did you mean ownership_type?")
	equal(t, second.Errorf("not supported").Error(), "r.yml:5: transformers[1]: not supported")
}

func TestFileDirectiveBecomesAPath(t *testing.T) {
	text := []byte(withConfig(`connection: {consumer_config: {__DATAHUB_TO_FILE_ssl.key.location: "${SECRET}"}}`))
	var stored model.Secret
	recipe, err := ParseWithFiles("r.yml", text, testEnv.lookup, func(content model.Secret) (string, error) {
		stored = content
		return "/private/key", nil
	})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, stored.Reveal(), "hunter2")
	equal(t, recipe.Source.Connection.ConsumerConfig, Properties{"ssl.key.location": "/private/key"})

	_, err = ParseWithFiles("r.yml", text, testEnv.lookup, func(model.Secret) (string, error) { return "", errors.New("disk full") })
	if err == nil || !strings.HasSuffix(err.Error(), "cannot write the file: disk full") {
		t.Errorf("with a failing store: %v", err)
	}
	if _, err := Parse("r.yml", text, testEnv.lookup); err == nil {
		t.Error("accepted with no store")
	}
}

func TestDataHubEnvGivesARESTSink(t *testing.T) {
	sink, err := ParseDataHubEnv(".datahubenv", []byte("gms:\n  server: http://gms.test\n  token: t\n  timeout_sec: null\n  newer_key: 1\n"))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, sink, NewRESTSink("http://gms.test", "t"))

	_, err = ParseDataHubEnv(".datahubenv", []byte("gms:\n  token: t\n"))
	equal(t, err.Error(), ".datahubenv:1: gms.server: is required; give it a value")
}

func FuzzParse(f *testing.F) {
	for format, name := range sampleFiles {
		f.Add(uint8(format), readSample(f, name))
	}
	f.Add(uint8(0), []byte("a: &a {<<: *a}\nb: ${X:=${#SECRET}${SECRET:1:2}}"))
	f.Add(uint8(0), []byte(withConfig(`topic_patterns: {allow: '(?x)(?P<n>a{,2})++(?P=n)[[]\Z', __DATAHUB_TO_FILE_deny: a}`)))
	f.Fuzz(func(t *testing.T, format uint8, data []byte) {
		store := func(model.Secret) (string, error) { return "file", nil }
		recipe, err := ParseWithFiles(sampleFiles[int(format)%len(sampleFiles)], data, testEnv.lookup, store)
		if err != nil {
			if faults, ok := errors.AsType[document.Faults](err); !ok || len(faults) == 0 {
				t.Fatalf("not a list of faults: %v", err)
			}
			return
		}
		if !json.Valid([]byte(recipe.Redacted())) {
			t.Fatalf("not JSON: %s", recipe.Redacted())
		}
		recipe.Source.TopicPatterns.Match("shop.orders")
		for _, domain := range recipe.Source.Domain {
			domain.Value.Match("shop.orders")
		}
	})
}
