package ingest

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
)

const firstID = 9007199254740993 // the first integer that a float cannot hold

// profiled has a topic of eight records, and a field for each thing that a profile must get right.
func profiled(t *testing.T) *world {
	t.Helper()
	w := newWorld(t, nil)
	w.Topic("pay", 2)
	encode := w.Avro("pay-value", `{"type":"record","name":"R","fields":[
		{"name":"id","type":"long"}, {"name":"email","type":"string"}, {"name":"never","type":["null","string"]},
		{"name":"ratio","type":"double"}, {"name":"nan","type":"double"},
		{"name":"place","type":{"type":"record","name":"P","fields":[{"name":"city","type":"string"}]}}]}`)
	w.Fill("pay", 2, 8, func(n int) any {
		return encode(map[string]any{
			"id": int64(firstID + n), "email": fmt.Sprintf("kim%d@example.org", n), "never": nil, "nan": math.NaN(),
			"ratio": []float64{math.NaN(), math.Inf(1), math.Inf(-1), 1.5}[n%4], "place": map[string]any{"city": "Oslo"},
		})
	})
	return w
}

// statistics is a profile's members as JSON, by the last name of each field. The profile's own are under "".
type statistics map[string]map[string]json.RawMessage

func (w *world) profile(keys string) statistics {
	w.t.Helper()
	w.config = "profiling: {enabled: true, " + keys + "}, " + w.config
	w.run()
	w.config = ""
	text := w.output()["pay"]["datasetProfile"]
	if text == "" {
		return nil
	}
	var top map[string]json.RawMessage
	var fields []map[string]json.RawMessage
	_ = json.Unmarshal([]byte(text), &top)
	_ = json.Unmarshal(top["fieldProfiles"], &fields)
	all := statistics{"": top}
	for _, field := range fields {
		path := strings.Trim(string(field["fieldPath"]), `"`)
		delete(field, "fieldPath")
		all[path[strings.LastIndexByte(path, '.')+1:]] = field
	}
	return all
}

func (s statistics) get(field string, members ...string) string {
	var values []string
	for _, member := range members {
		values = append(values, string(s[field][member]))
	}
	return strings.Join(values, " ")
}

func keysOf[V any](m map[string]V) string {
	return strings.TrimSpace(strings.Join(slices.Sorted(maps.Keys(m)), " "))
}

const (
	allMetrics = "include_field_quantiles: true, include_field_histogram: true, include_field_distinct_value_frequencies: true"
	counts     = "nullCount nullProportion uniqueCount uniqueProportion"
)

func TestProfileFigures(t *testing.T) {
	w := profiled(t)
	s := w.profile(allMetrics)
	t.Run("integers are exact", func(t *testing.T) {
		same(t, s.get("id", "min", "max"), `"9007199254740993" "9007199254741000"`)
		contains(t, s.get("id", "sampleValues", "quantiles"), `"9007199254740995"`)
	})
	t.Run("a field that is always null is exported", func(t *testing.T) {
		same(t, s.get("never", "nullCount", "nullProportion", "uniqueCount"), "8 1 0")
	})
	t.Run("statistics are of finite values", func(t *testing.T) {
		same(t, s.get("ratio", "min", "max", "mean", "median"), `"1.5" "1.5" "1.5" "1.5"`)
		lacks(t, keysOf(s["nan"]), "min", "max", "mean", "median", "stdev", "quantiles", "histogram")
	})
	t.Run("personal values are withheld and counts stay", func(t *testing.T) {
		same(t, keysOf(s["email"]), counts)
		lacks(t, readFile(t, w.file), "example.org")
	})
}

func TestPersonalDataKeys(t *testing.T) {
	w := profiled(t)
	for _, keys := range []string{"withhold: false", "ignore: [email]"} {
		w.config = "personal_data: {" + keys + "}"
		contains(t, w.profile("").get("email", "sampleValues"), "kim0@example.org")
	}
	w.config = "personal_data: {tag: true}"
	w.profile("")
	contains(t, w.output()["pay"]["schemaMetadata"], "urn:li:tag:pii.email")
}

func TestEachMetricHasItsSwitch(t *testing.T) {
	w := profiled(t)
	metrics := map[string]string{
		"null_count": "nullCount nullProportion", "distinct_count": "uniqueCount uniqueProportion",
		"min_value": "min", "max_value": "max", "mean_value": "mean", "median_value": "median", "stddev_value": "stdev",
		"sample_values": "sampleValues", "quantiles": "quantiles", "histogram": "histogram", "distinct_value_frequencies": "distinctValueFrequencies",
	}
	for on, want := range metrics {
		var keys strings.Builder
		for metric := range metrics {
			fmt.Fprintf(&keys, "include_field_%s: %t, ", metric, metric == on)
		}
		same(t, keysOf(w.profile(keys.String())["id"]), want)
	}
}

func TestProfilingKeys(t *testing.T) {
	w := profiled(t)
	fields := func(s statistics) string { return keysOf(s) }
	idRange := func(s statistics) string { return s.get("id", "min", "max") }
	for _, c := range []struct {
		keys string
		look func(statistics) string
		want string
	}{
		{"max_workers: 1", fields, "city email id nan never place ratio"},
		{"profile_nested_fields: false", fields, "email id nan never place ratio"},
		{"nested_field_max_depth: 1", fields, "email id nan never place ratio"},
		{"profile_table_level_only: true", func(s statistics) string { return keysOf(s) + s.get("", "columnCount") }, "7"},
		{"turn_off_expensive_profiling_metrics: true, max_number_of_fields_to_profile: 2", fields, "email id"},
		{"turn_off_expensive_profiling_metrics: true", func(s statistics) string { return keysOf(s["id"]) }, "max mean median min nullCount nullProportion stdev"},
		{"field_sample_values_limit: 3", func(s statistics) string { return fmt.Sprint(strings.Count(s.get("id", "sampleValues"), "9007")) }, "3"},
		{"max_sample_time_seconds: 9", func(s statistics) string { return s.get("", "eventGranularity") }, `{"unit":"SECOND","multiple":9}`},
		{"sample_size: 2", idRange, `"9007199254740999" "9007199254741000"`},
		{"sample_size: 2, sampling_strategy: full", idRange, `"9007199254740993" "9007199254740994"`},
		{"sample_size: 4, sampling_strategy: random", func(s statistics) string { return s.get("id", "uniqueCount") }, "4"},
		{"sample_size: 4, sampling_strategy: stratified", func(s statistics) string { return s.get("", "partitionSpec") }, `{"partition":"SAMPLE (4 messages)","type":"QUERY"}`},
		{"operation_config: {lower_freq_profile_enabled: true, profile_day_of_week: 0}", idRange, `"9007199254740993" "9007199254741000"`},
		{"operation_config: {lower_freq_profile_enabled: true, profile_date_of_month: 3}", fields, ""},
	} {
		if got := c.look(w.profile(c.keys)); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.keys, got, c.want)
		}
	}
}

func TestDroppedProfilesAreNamedOnRequest(t *testing.T) {
	w := newWorld(t, []string{"idle"})
	w.config = "profiling: {enabled: true, report_dropped_profiles: true}"
	contains(t, said(&w.run().Infos), "not profiled", "idle")
}
