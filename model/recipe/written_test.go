package recipe

import (
	"strings"
	"testing"
	"time"
)

// These tests cover recipes as people write them, rather than as a program would.

func TestNoRegistryIsGuessed(t *testing.T) {
	env := environment{RegistryURLVariable: "http://env.test:8081"}
	for _, tt := range []struct {
		name, keys string
		env        environment
		want       string
	}{
		{"none given", "", nil, ""},
		{"from the environment", "", env, "http://env.test:8081"},
		{"switched off by an empty value", "schema_registry_url: ''", env, ""},
		{"path and trailing slash kept", "schema_registry_url: 'http://r.test/api/'", env, "http://r.test/api/"},
		{"several addresses", "schema_registry_url: 'http://a:1,http://b:1'", nil, "http://a:1,http://b:1"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			recipe, err := Parse("-", []byte(withConfig("connection: {"+tt.keys+"}")), tt.env.lookup)
			if err != nil {
				t.Fatal(err)
			}
			equal(t, recipe.Source.Connection.SchemaRegistryURL, tt.want)
		})
	}
}

func TestLooseSpellingsReadLikeCleanOnes(t *testing.T) {
	for _, tt := range []struct{ name, loose, clean string }{
		{"quoted booleans and numbers", `profiling: {enabled: "True", sample_size: " 50"}`, "profiling: {enabled: true, sample_size: 50}"},
		{"yes and off", "ingest_schemas_as_entities: yes, enable_meta_mapping: off", "ingest_schemas_as_entities: true, enable_meta_mapping: false"},
		{"a boolean from a default", `profiling: {enabled: "${ON:-true}"}`, "profiling: {enabled: true}"},
		{"a port from a default", `connection: {bootstrap: "k:${PORT:-9093}"}`, `connection: {bootstrap: "k:9093"}`},
		{"letter case in choices", "env: non-prod, write_semantics: override, profiling: {sampling_strategy: FULL}", "env: NON_PROD, write_semantics: OVERRIDE, profiling: {sampling_strategy: full}"},
		{"null blocks", "connection: ~, topic_patterns: ~, profiling: ~, domain: ~, meta_mapping: ~, stateful_ingestion: ~", ""},
		{"one pattern without a list", "topic_patterns: {allow: shop}", "topic_patterns: {allow: [shop]}"},
		{"a number where text is wanted", "platform_instance: 007", "platform_instance: '007'"},
		{"anchors and merges", "topic_patterns: &p {allow: [a], deny: [b]}, domain: {d: {deny: [c], <<: *p}}", "topic_patterns: {allow: [a], deny: [b]}, domain: {d: {allow: [a], deny: [c]}}"},
		{"the default registry class", "schema_registry_class: " + DefaultRegistryClass, ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			equal(t, mustParse(t, withConfig(tt.loose)), mustParse(t, withConfig(tt.clean)))
		})
	}
}

func TestSinkMayBeNullMissingOrFirst(t *testing.T) {
	equal(t, mustParse(t, withConfig("")).Sink, Sink{})
	equal(t, mustParse(t, withConfig("")+"sink:\n").Sink, Sink{})
	equal(t, mustParse(t, "sink: {type: file, config: {filename: o.json}}\n"+withConfig("")).Sink, NewFileSink("o.json"))
	equal(t, mustParse(t, withConfig("")+"sink: {type: console}").Sink, Sink{Type: SinkConsole})
}

func TestKafkaSinkAndReporters(t *testing.T) {
	recipe := mustParse(t, withConfig("")+`
sink:
  type: datahub-kafka
  config:
    connection: {bootstrap: "[::1]:9092", schema_registry_url: "http://r.test", producer_config: {acks: all}}
    rest_fallback: {server: "http://gms.test"}
reporting:
  - {type: datahub, config: {report_recipe: no}}
  - {type: file, required: true, config: {filename: report.json}}
`)
	equal(t, recipe.Sink.Kafka, &KafkaSink{
		Connection:        ProducerConnection{Bootstrap: "[::1]:9092", ClientTimeout: time.Minute, SchemaRegistryURL: "http://r.test", ProducerConfig: Properties{"acks": "all"}},
		TopicRoutes:       TopicRoutes{Proposal: "MetadataChangeProposal_v1"},
		MaxQueueFullBlock: 5 * time.Minute,
		RESTFallback:      NewRESTSink("http://gms.test", "").REST,
	})
	equal(t, recipe.Reporting, []Reporter{{Type: "datahub"}, {Type: "file", Required: true, Filename: "report.json"}})
}

func TestClientPropertiesBecomeLibrdkafkaText(t *testing.T) {
	recipe := mustParse(t, withConfig(`connection: {consumer_config: {
		security.protocol: ssl, check.crcs: Yes, fetch.max.bytes: 1_000, debug: [broker, fetch],
		sasl.username: no, sasl.password: 0123, client.rack: ~}}`))
	equal(t, recipe.Source.Connection.ConsumerConfig, Properties{
		"security.protocol": "ssl", "check.crcs": "true", "fetch.max.bytes": "1000", "debug": "broker,fetch",
		"sasl.username": "no", "sasl.password": "0123",
	})
}

func TestDollarsThatAreNotVariablesStay(t *testing.T) {
	source := mustParse(t, withConfig(`tag_prefix: $NAME, topic_patterns: {allow: ['orders$']},
		field_meta_mapping: {class: {match: '.*', operation: add_term, config: {term: '{{ $match }}'}}}`)).Source
	equal(t, source.TagPrefix, "$NAME")
	equal(t, source.TopicPatterns.Allow[0].String(), "orders$")
	equal(t, source.FieldMetaMapping[0].Config.Term, "{{ $match }}")
}

func TestCatalogBorrowsTheRegistrysCredentials(t *testing.T) {
	catalog := mustParse(t, withConfig(`confluent_catalog: {enabled: true},
		connection: {schema_registry_url: "https://r.test/", schema_registry_config: {basic.auth.user.info: "key:se:cret"}}`)).Source.ConfluentCatalog
	equal(t, []string{catalog.SchemaRegistryURL, catalog.APIKey.Reveal(), catalog.APISecret.Reveal()}, []string{"https://r.test", "key", "se:cret"})
}

func TestWhatHasNoEffectIsNamedOnce(t *testing.T) {
	for _, tt := range []struct{ name, text, want string }{
		{"a repeated key", withConfig("env: QA,\n env: DEV"), "r.yml:1: source.config.env: given again on line 2, which wins"},
		{"cache_sample_results", withConfig("profiling: {cache_sample_results: true}"), "profiling.cache_sample_results: has no effect"},
		{"cache_ttl_seconds", withConfig("profiling: {cache_ttl_seconds: 60}"), "profiling.cache_ttl_seconds: has no effect"},
		{"flatten_max_depth", withConfig("profiling: {flatten_max_depth: 5}"), "profiling.flatten_max_depth: has no effect"},
		{"a key of the SQL sources", withConfig("profiling: {limit: 5}"), "profiling.limit: has no effect"},
		{"a field cap alone", withConfig("profiling: {max_number_of_fields_to_profile: 5}"), "has no effect unless turn_off"},
		{"an expensive metric turned off", withConfig("profiling: {turn_off_expensive_profiling_metrics: true, include_field_histogram: true}"), "include_field_histogram: has no effect"},
		{"a subject map with no suffix", withConfig("topic_subject_map: {orders: s}"), "end the name in -key or -value"},
		{"a rule with no config", withConfig("meta_mapping: {a: {match: x, operation: add_terms}}"), "meta_mapping.a: has no effect"},
		{"a rule that is never emitted", withConfig("meta_mapping: {a: {match: x, operation: add_domain, config: {domain: d}}}"), "meta_mapping.a: has no effect"},
		{"a property with no value", withConfig("connection: {consumer_config: {sasl.password: }}"), "sasl.password: has no value"},
		{"an empty deny", withConfig(`topic_patterns: {deny: ["${DENY:-}"]}`), "denies every name"},
		{"an unknown key of a REST client", withConfig("") + "datahub_api: {server: 'http://g', tokn: x}", "datahub_api.tokn: unknown key, ignored; did you mean token?"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			recipe := mustParse(t, tt.text)
			if len(recipe.Warnings) != 1 || !strings.Contains(recipe.Warnings[0], tt.want) {
				t.Errorf("warnings = %q, want one with %q", recipe.Warnings, tt.want)
			}
			equal(t, recipe.Source.MetaMapping, nil)
		})
	}
}
