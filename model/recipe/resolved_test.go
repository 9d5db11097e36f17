package recipe

import (
	"strings"
	"testing"

	"topiclens/model"
)

func TestAResolvedRecipeParsesWithoutItsEnvironmentOrSecrets(t *testing.T) {
	const text = `
recording: {enabled: true, password: hunter2}
source:
  type: kafka
  config:
    platform_instance: 1.10
    tag_prefix: '${PREFIX}\${kept}'
    external_url_base: 'x-${MY_SECRET}'
    topic_subject_map: {password-value: secrets}
    confluent_catalog: {enabled: true}
    connection:
      schema_registry_url: https://registry.example
      schema_registry_config: {basic.auth.user.info: 'key:hunter2'}
      consumer_config: {sasl.mechanism: PLAIN, sasl.password: hunter2}
`
	r, err := Parse("r.yml", []byte(text), func(name string) (string, bool) {
		return map[string]string{"PREFIX": `a\b`, "MY_SECRET": "hunter2"}[name], true
	})
	if err != nil {
		t.Fatal(err)
	}
	r.Source.Connection.Bootstrap, r.Sink = "flag:9092", NewRESTSink("http://gms:8080", "hunter2")
	resolved, err := r.Resolved(func(property string) bool { return property != "sasl.mechanism" }, func(value string, secret bool) string {
		if secret {
			return "hidden"
		}
		return value
	})
	if err != nil || strings.Contains(string(resolved), "hunter2") {
		t.Fatalf("%v\n%s", err, resolved)
	}
	again, err := Parse("r.yml", resolved, nil)
	if err != nil {
		t.Fatal(err)
	}
	source := &again.Source
	for got, want := range map[string]string{
		source.PlatformInstance: "1.10", source.TagPrefix: `a\b${kept}`, source.TopicSubjectMap["password-value"]: "secrets", source.Connection.Bootstrap: "flag:9092",
		source.Connection.ConsumerConfig["sasl.mechanism"].Reveal(): "PLAIN", again.Sink.REST.Server: "http://gms:8080",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if again.Recording.Enabled || again.Sink.REST.Token != model.Secret("hidden") {
		t.Errorf("%s", resolved)
	}
}
