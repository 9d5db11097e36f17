package recipe

import (
	"strings"
	"testing"
)

func TestMisspeltKeyGivesFileLineAndNearestKey(t *testing.T) {
	for name, line := range map[string]string{"full.yml": "8", "full.json": "9", "full.toml": "16"} {
		text := strings.Replace(string(readSample(t, name)), "bootstrap", "bootstap", 1)
		_, err := Parse(name, []byte(text), testEnv.lookup)
		equal(t, err.Error(), name+":"+line+": source.config.connection.bootstap: unknown key; did you mean bootstrap?")
	}
}

func TestAllFaultsAreReportedOnceInLineOrder(t *testing.T) {
	_, err := Parse("r.yml", []byte(`sink: {type: fiel}
source:
  type: kafka
  config:
    profiling:
      sample_size: ${UNSET}
      enabled: perhaps
    bootstrap: k:9092
  pipeline_name: p
`), nil)
	equal(t, strings.Split(err.Error(), "\n"), []string{
		"r.yml:1: sink.type: must be one of file, console, datahub-rest, datahub-kafka; did you mean file?",
		"r.yml:6: source.config.profiling.sample_size: the variable UNSET is not set; export it, or give a default as in ${UNSET:-value}",
		"r.yml:7: source.config.profiling.enabled: must be true or false",
		"r.yml:8: source.config.bootstrap: unknown key; did you mean connection.bootstrap?",
		"r.yml:9: source.pipeline_name: unknown key; did you mean pipeline_name? Check the indentation",
	})
}

func TestFaultNamesItsCause(t *testing.T) {
	source := withConfig("")
	for _, tt := range []struct{ text, want string }{
		{"sink: {type: console}", "source: is required"},
		{"source: kafka", "source: must be a block"},
		{"source: {type: mysql, config: {host_port: db}}", `"mysql" is not supported`},
		{withConfig("env: PRODUCTION"), "env: must be one of CERT"},
		{withConfig("connection: {bootstrap: 'SSL://k:9092'}"), "with no scheme"},
		{withConfig("connection: {bootstrap: 'k:99999'}"), "must be host:port"},
		{withConfig("connection: {schema_registry_url: 'r:8081'}"), "must be a URL"},
		{withConfig("topic_patterns: {deny: ['(']}"), "deny[0]: is not a valid regular expression"},
		{withConfig("topic_patterns: {deny: ['*.dlq']}"), "not a wildcard"},
		{withConfig("topic_patterns: [shop]"), "topic_patterns: must be a block"},
		{withConfig("profiling: {sample_size: 0}"), "must be at least 1"},
		{withConfig("profiling: {profile_table_level_only: true, include_field_min_value: true}"), "contradicts"},
		{withConfig("profiling: {profile_table_level_only: true, max_number_of_fields_to_profile: 3}"), "contradicts"},
		{withConfig("profiling: {operation_config: {lower_freq_profile_enabled: true}}"), "needs profile_day_of_week"},
		{withConfig("profiling: {operation_config: {profile_day_of_week: 7}}"), "must be at most 6"},
		{withConfig("meta_mapping: {a: {operation: add_tag, config: {tag: t}}}"), "a.match: must be a pattern"},
		{withConfig("meta_mapping: {a: {match: x, operation: add_tag, config: {term: t}}}"), "config.tag: is required"},
		{withConfig("stateful_ingestion: {enabled: true}"), "add pipeline_name"},
		{withConfig("stateful_ingestion: {state_provider: {type: file}}"), "filename: is required"},
		{withConfig("confluent_catalog: {enabled: true, schema_registry_url: 'http://r', api_key: k, api_secret: s}"), "needs an https://"},
		{withConfig("confluent_catalog: {enabled: true, schema_registry_url: 'https://r', api_key: k}"), "api_secret: is required"},
		{source + "sink: {type: file, config: {filename: '${OUT:-}'}}", "filename: is required; give it a value (the value comes from a variable)"},
		{source + "sink: {type: console, config: {colour: on}}", "takes no keys"},
		{source + "sink: {type: datahub-rest}", "server: is required"},
		{source + "sink: {type: datahub-rest, config: {server: 'http://g', max_per_batch: 201}}", "must be at most 200"},
		{source + "sink: {type: datahub-kafka}", "schema_registry_url: is required"},
		{source + "datahub_api: {server: 'http://g', token: t, auth: {type: pat}}", "cannot be used with token"},
		{source + "recording: {enabled: true, password: p, s3_upload: true}", "s3://bucket/path"},
		{source + "transformers: [{config: {}}]", "transformers[0].type: is required"},
	} {
		t.Run(tt.want, func(t *testing.T) {
			_, err := Parse("r.yml", []byte(tt.text), nil)
			if err == nil || !strings.Contains(err.Error(), tt.want) || strings.Contains(err.Error(), "\n") {
				t.Errorf("got %v, want one fault with %q", err, tt.want)
			}
		})
	}
}

func TestFaultsNeverRepeatASecret(t *testing.T) {
	for _, tt := range []struct{ name, text string }{
		{"r.yml", "recording: {password: *hunter2}"},
		{"r.yml", "recording: {password: !hunter2 x}"},
		{"r.yml", "recording: {password:hunter2}"},
		{"r.yml", "recording: {password: {hunter2}}"},
		{"r.yml", "recording: {password: 'a$hunter2${SECRET}'}"},
		{"r.yml", "recording: {password: '${UNSET:?$SECRET}'}"},
		{"r.yml", "recording: {enabled: '${SECRET}'}"},
		{"r.yml", "source: {type: '${SECRET}'}"},
		{"r.yml", withConfig("connection: {schema_registry_url: 'u:hunter2@r', bootstrap: 'u:hunter2@k'}")},
		{"r.yml", withConfig("connection: {consumer_config: {sasl.password: {hunter2}}}")},
		{"r.yml", withConfig("connection: {consumer_config: {sasl.password: [hunter2]}}")},
		{"r.json", `{"password": hunter2}`},
		{"r.toml", `password = hunter2`},
		{"https://u:hunter2@files.test/r.yml?token=hunter2", "sink: 1"},
	} {
		_, err := Parse(tt.name, []byte(tt.text), testEnv.lookup)
		if err == nil || strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "'h'") {
			t.Errorf("%s: got %v", tt.text, err)
		}
	}
}
