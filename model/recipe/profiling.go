package recipe

import (
	"cmp"
	"runtime"
	"time"

	"topiclens/model"
	"topiclens/model/recipe/document"
)

// Profiling says how topics are sampled and what is measured. The Include
// fields and MaxFields are effective values: the two switches below them have
// already been applied.
type Profiling struct {
	Enabled          bool            `key:"enabled"`
	OperationConfig  OperationConfig `key:"operation_config"`
	SampleSize       int             `key:"sample_size" default:"200" min:"1"`
	SamplingStrategy model.Strategy  `key:"sampling_strategy" default:"latest" oneof:"latest random stratified full"`
	MaxSampleTime    time.Duration   `key:"max_sample_time_seconds" default:"60" above:"0"`
	MaxWorkers       int             `key:"max_workers" min:"1"` // by default, five for each CPU

	ProfileNestedFields    bool `key:"profile_nested_fields" default:"true"`
	NestedFieldMaxDepth    int  `key:"nested_field_max_depth" default:"10" min:"1"`
	FieldSampleValuesLimit int  `key:"field_sample_values_limit" default:"20" min:"0"`
	ReportDroppedProfiles  bool `key:"report_dropped_profiles"`

	IncludeNullCount                bool `key:"include_field_null_count" default:"true"`
	IncludeDistinctCount            bool `key:"include_field_distinct_count" default:"true"`
	IncludeMinValue                 bool `key:"include_field_min_value" default:"true"`
	IncludeMaxValue                 bool `key:"include_field_max_value" default:"true"`
	IncludeMeanValue                bool `key:"include_field_mean_value" default:"true"`
	IncludeMedianValue              bool `key:"include_field_median_value" default:"true"`
	IncludeStddevValue              bool `key:"include_field_stddev_value" default:"true"`
	IncludeSampleValues             bool `key:"include_field_sample_values" default:"true"`
	IncludeQuantiles                bool `key:"include_field_quantiles"`
	IncludeHistogram                bool `key:"include_field_histogram"`
	IncludeDistinctValueFrequencies bool `key:"include_field_distinct_value_frequencies"`
	MaxFields                       int  `key:"max_number_of_fields_to_profile" min:"1"` // 0 means no cap

	TableLevelOnly          bool `key:"profile_table_level_only"`
	TurnOffExpensiveMetrics bool `key:"turn_off_expensive_profiling_metrics"`

	// Records are fetched by bytes, not by count.
	_ struct{} `unused:"batch_size"`
	// DataHub shares this block with its SQL sources, whose keys it accepts here.
	_ struct{} `unused:"limit offset method catch_exceptions use_sampling tags_to_ignore_sampling"`
	_ struct{} `unused:"profile_if_updated_since_days profile_external_tables bigquery_temp_table_schema"`
	_ struct{} `unused:"profile_table_size_limit profile_table_row_limit profile_table_row_count_estimate_only"`
	_ struct{} `unused:"query_combiner_enabled query_combiner_flatten_enabled max_queries_to_combine"`
	_ struct{} `unused:"max_distinct_per_statement query_timeout_seconds profiling_isolation_level"`
	_ struct{} `unused:"partition_profiling_enabled partition_datetime"`
	// These are in its older documentation.
	_ struct{} `unused:"cache_sample_results cache_ttl_seconds flatten_max_depth"`
}

// DecodeNode implements [document.Decoder].
func (p *Profiling) DecodeNode(r *document.Reader, n *document.Node) {
	r.Fields(n, p)
	p.MaxWorkers = cmp.Or(p.MaxWorkers, 5*runtime.NumCPU())

	for _, metric := range p.metrics() {
		given := n.Get(metric.key)
		asked := *metric.on && given.Kind() != document.Null
		switch {
		case p.TableLevelOnly:
			*metric.on = false
			if asked {
				r.Failf(given, "contradicts profile_table_level_only; remove one of them")
			}
		case p.TurnOffExpensiveMetrics && metric.expensive:
			*metric.on = false
			if asked {
				r.Warnf(given, "has no effect while turn_off_expensive_profiling_metrics is on")
			}
		}
	}

	switch fieldCap := n.Get("max_number_of_fields_to_profile"); {
	case p.TableLevelOnly && p.MaxFields > 0:
		r.Failf(fieldCap, "contradicts profile_table_level_only; remove one of them")
	case p.TurnOffExpensiveMetrics:
		p.MaxFields = cmp.Or(p.MaxFields, 10)
	case p.MaxFields > 0:
		r.Warnf(fieldCap, "has no effect unless turn_off_expensive_profiling_metrics is on")
		p.MaxFields = 0
	}
}

type metric struct {
	key       string
	on        *bool
	expensive bool
}

func (p *Profiling) metrics() []metric {
	return []metric{
		{"include_field_null_count", &p.IncludeNullCount, false},
		{"include_field_min_value", &p.IncludeMinValue, false},
		{"include_field_max_value", &p.IncludeMaxValue, false},
		{"include_field_mean_value", &p.IncludeMeanValue, false},
		{"include_field_median_value", &p.IncludeMedianValue, false},
		{"include_field_stddev_value", &p.IncludeStddevValue, false},
		{"include_field_distinct_count", &p.IncludeDistinctCount, true},
		{"include_field_sample_values", &p.IncludeSampleValues, true},
		{"include_field_quantiles", &p.IncludeQuantiles, true},
		{"include_field_histogram", &p.IncludeHistogram, true},
		{"include_field_distinct_value_frequencies", &p.IncludeDistinctValueFrequencies, true},
	}
}

// OperationConfig limits profiling to certain days.
type OperationConfig struct {
	LowerFreqProfileEnabled bool `key:"lower_freq_profile_enabled"`
	DayOfWeek               *int `key:"profile_day_of_week" min:"0" max:"6"` // 0 is Monday
	DateOfMonth             *int `key:"profile_date_of_month" min:"1" max:"31"`
}

// DecodeNode implements [document.Decoder].
func (o *OperationConfig) DecodeNode(r *document.Reader, n *document.Node) {
	r.Fields(n, o)
	if o.LowerFreqProfileEnabled && !n.Has("profile_day_of_week") && !n.Has("profile_date_of_month") {
		r.Failf(n.Get("lower_freq_profile_enabled"), "needs profile_day_of_week or profile_date_of_month beside it")
	}
}

// Due reports whether now, in its own time zone, is a day for profiling.
func (o OperationConfig) Due(now time.Time) bool {
	if !o.LowerFreqProfileEnabled {
		return true
	}
	sinceMonday := (int(now.Weekday()) + 6) % 7
	return (o.DayOfWeek == nil || *o.DayOfWeek == sinceMonday) &&
		(o.DateOfMonth == nil || *o.DateOfMonth == now.Day())
}
