package aspect

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/model/diag"
)

// DatasetProfile holds the statistics of one sample.
type DatasetProfile struct {
	TimestampMillis  int64          `json:"timestampMillis"`
	EventGranularity Granularity    `json:"eventGranularity"`
	PartitionSpec    PartitionSpec  `json:"partitionSpec"`
	ColumnCount      int            `json:"columnCount"`
	FieldProfiles    []FieldProfile `json:"fieldProfiles,omitempty"`
	Volume
}

// Name implements [Aspect].
func (*DatasetProfile) Name() string { return "datasetProfile" }

// Granularity is the length of time that a profile stands for.
type Granularity struct {
	Unit     string `json:"unit"`
	Multiple int    `json:"multiple"`
}

// PartitionSpec says which part of a dataset a profile or an operation is about.
type PartitionSpec struct {
	Partition string `json:"partition"`
	Type      string `json:"type"`
}

// FieldProfile holds the statistics of one field. Those that are undefined, withheld or not asked for are left out.
type FieldProfile struct {
	FieldPath        string      `json:"fieldPath"`
	UniqueCount      *int64      `json:"uniqueCount,omitempty"`
	UniqueProportion *float64    `json:"uniqueProportion,omitempty"`
	NullCount        *int64      `json:"nullCount,omitempty"`
	NullProportion   *float64    `json:"nullProportion,omitempty"`
	Min              string      `json:"min,omitempty"`
	Max              string      `json:"max,omitempty"`
	Mean             string      `json:"mean,omitempty"`
	Median           string      `json:"median,omitempty"`
	Stdev            string      `json:"stdev,omitempty"`
	Quantiles        []Quantile  `json:"quantiles,omitempty"`
	Frequencies      []Frequency `json:"distinctValueFrequencies,omitempty"`
	Histogram        *Histogram  `json:"histogram,omitempty"`
	SampleValues     []string    `json:"sampleValues,omitempty"`
}

// Quantile is the value at a rank, such as 0.25.
type Quantile struct {
	Quantile string `json:"quantile"`
	Value    string `json:"value"`
}

// Frequency says how often a value occurs.
type Frequency struct {
	Value     string `json:"value"`
	Frequency int64  `json:"frequency"`
}

// Histogram is the distribution of a field's values. It has one more boundary than heights, which add up to 1.
type Histogram struct {
	Boundaries []string  `json:"boundaries"`
	Heights    []float64 `json:"heights"`
}

// defaultMaxDepth is the default of profiling.nested_field_max_depth.
const defaultMaxDepth = 10

var errTooDeep = diag.New(diag.Malformed, "a field is nested too deeply for its statistics to be exported").
	WithHint("raise profiling.nested_field_max_depth")

// profile returns the datasetProfile aspect. It returns nil unless the dataset has fields and a record that decoded.
func (r *Renderer) profile(d *model.Dataset, rows []row) *DatasetProfile {
	if d.Profile == nil || d.Profile.Sample.Decoded == 0 || len(rows) == 0 {
		return nil
	}
	profile := d.Profile

	options := &r.Source.Profiling
	out := &DatasetProfile{
		TimestampMillis:  r.Now.UnixMilli(),
		EventGranularity: Granularity{Unit: "SECOND", Multiple: int(math.Ceil(options.MaxSampleTime.Seconds()))},
	}
	maxDepth := 1
	if options.ProfileNestedFields {
		maxDepth = options.NestedFieldMaxDepth
	}

	for _, column := range profileColumns(profile, rows) {
		if nestingDepth(profile, column.field) > maxDepth {
			// A recipe that lowers the limit has asked for this.
			if maxDepth >= defaultMaxDepth {
				r.Warnings.AddError(errTooDeep, d.Topic.Name+" "+column.field.Path.String())
			}
			continue
		}
		out.ColumnCount++

		atLimit := options.MaxFields != 0 && len(out.FieldProfiles) >= options.MaxFields
		if options.TableLevelOnly || atLimit {
			continue
		}
		if !options.ProfileNestedFields {
			column.elements = column.field
		}
		out.FieldProfiles = append(out.FieldProfiles, r.fieldProfile(column))
	}

	out.PartitionSpec = PartitionSpec{Partition: sampleLabel(profile), Type: "QUERY"}
	return out
}

// markLabels word a profile's marks in its label.
var markLabels = map[model.Mark]string{
	model.MarkPartial:   "partial",
	model.MarkHeldBack:  "stops at an open transaction",
	model.MarkUndecoded: "some not decoded",
	model.MarkCapped:    "capped",
	model.MarkEstimated: "some figures estimated",
}

// sampleLabel returns a label such as "SAMPLE (1000 messages, partial)". It is the only thing that
// DataHub shows about the sample, so it has to mention whatever limits the figures.
func sampleLabel(profile *model.Profile) string {
	sample := &profile.Sample
	facts := []string{fmt.Sprintf("%d messages", sample.Decoded)}
	if !sample.Since.IsZero() {
		facts = append(facts, "since "+sample.Since.Format(time.RFC3339))
	}
	if !sample.Until.IsZero() {
		facts = append(facts, "until "+sample.Until.Format(time.RFC3339))
	}
	if sample.Where != "" {
		facts = append(facts, "filtered")
	}
	for _, mark := range profile.Marks() {
		facts = append(facts, markLabels[mark])
	}
	return "SAMPLE (" + strings.Join(facts, ", ") + ")"
}

// profileColumn pairs a field path in DataHub with its statistics.
type profileColumn struct {
	fieldPath string
	// field supplies the null count.
	field *model.FieldProfile
	// elements supplies the other statistics. It differs from field only for an array or a map.
	elements *model.FieldProfile
}

// profileColumns returns a column for each row that the sample reached,
// and then one for each field that records have but the schema does not.
func profileColumns(profile *model.Profile, rows []row) []profileColumn {
	byPath := make(map[model.Path]*model.FieldProfile, len(profile.Fields))
	for i := range profile.Fields {
		byPath[profile.Fields[i].Path] = &profile.Fields[i]
	}

	var columns []profileColumn
	covered := map[model.Path]bool{}
	takenNames := map[string]bool{}
	for _, row := range rows {
		takenNames[row.FieldPath] = true
		field := byPath[row.profilePath]
		if row.unprofiled || field == nil || field.Count == 0 {
			continue
		}
		elements := cmp.Or(byPath[row.valuesPath], field)
		covered[field.Path] = true
		covered[elements.Path] = true
		columns = append(columns, profileColumn{fieldPath: row.FieldPath, field: field, elements: elements})
	}

	for i := range profile.Fields {
		field := &profile.Fields[i]
		if covered[field.Path] || field.Values == nil {
			continue
		}
		name := undeclaredFieldName(field)
		// The header x and the value's member headers.x, say, would have the same name.
		for takenNames[name] {
			name = "@" + name
		}
		takenNames[name] = true
		columns = append(columns, profileColumn{fieldPath: name, field: field, elements: field})
	}
	return columns
}

// undeclaredFieldName returns DataHub's path for a profiled field that has no row, such as a header.
func undeclaredFieldName(field *model.FieldProfile) string {
	name := string(field.Path)
	if isRoot := field.Parent < 0; isRoot {
		name = string(field.Path.Member(rootValueName(field.Kind, model.FormatText)))
	}
	if suffix, ok := strings.CutPrefix(name, string(model.HeaderRoot)); ok {
		return "headers" + suffix
	}
	return strings.TrimPrefix(name, "@")
}

// nestingDepth returns the number of members on a field's path: 2 for "lines[].sku".
func nestingDepth(profile *model.Profile, field *model.FieldProfile) int {
	depth := 0
	for field.Parent >= 0 {
		if field.Role == model.RoleMember {
			depth++
		}
		field = &profile.Fields[field.Parent]
	}
	return depth
}

// fieldProfile returns the statistics of one column that the recipe asks for.
func (r *Renderer) fieldProfile(column profileColumn) FieldProfile {
	options := &r.Source.Profiling
	out := FieldProfile{FieldPath: column.fieldPath}
	if options.IncludeNullCount {
		missing := column.field.Missing()
		out.NullCount = &missing
		out.NullProportion = new(float64(missing) / float64(column.field.Count))
	}

	values := column.elements.Values
	if values == nil && len(column.elements.Kinds) == 0 {
		values = &model.Values{} // A field that never had a value has 0 distinct ones.
	}
	if values == nil {
		return out
	}

	if options.IncludeDistinctCount {
		out.UniqueCount = &values.Distinct
		out.UniqueProportion = new(float64(values.Distinct) / float64(max(1, column.elements.Count)))
	}
	if options.IncludeDistinctValueFrequencies {
		for _, top := range values.Top {
			out.Frequencies = append(out.Frequencies, Frequency{Value: exampleText(top.Example), Frequency: top.Count})
		}
	}
	if options.IncludeSampleValues {
		for i := range min(len(values.Samples), options.FieldSampleValuesLimit) {
			out.SampleValues = append(out.SampleValues, exampleText(values.Samples[i]))
		}
	}
	if values.Range != nil {
		r.addDistribution(&out, values.Range)
	}
	return out
}

// addDistribution adds the statistics of ordered values that the recipe asks for.
func (r *Renderer) addDistribution(out *FieldProfile, d *model.Distribution) {
	options := &r.Source.Profiling
	isNumber := d.Min.Kind.IsNumber()
	if options.IncludeMinValue {
		out.Min = statisticText(d.Min)
	}
	if options.IncludeMaxValue {
		out.Max = statisticText(d.Max)
	}
	if options.IncludeMedianValue {
		out.Median = statisticText(d.Median)
	}
	if options.IncludeMeanValue && isNumber {
		out.Mean = statisticText(d.Mean)
	}
	if options.IncludeStddevValue && isNumber {
		out.Stdev = statisticText(d.StdDev)
	}

	if options.IncludeQuantiles && d.Count >= 4 {
		for _, rank := range []float64{0.25, 0.5, 0.75} {
			quantile := Quantile{Quantile: pythonFloat(rank, 64), Value: valueText(d.At(rank))}
			out.Quantiles = append(out.Quantiles, quantile)
		}
	}
	if options.IncludeHistogram && len(d.Histogram) > 0 {
		out.Histogram = &Histogram{Boundaries: []string{valueText(d.Min)}}
		for _, bin := range d.Histogram {
			out.Histogram.Boundaries = append(out.Histogram.Boundaries, valueText(bin.To))
			out.Histogram.Heights = append(out.Histogram.Heights, float64(bin.Count)/float64(d.Count))
		}
	}
}

// statisticText returns the text of a statistic, or "" if it is undefined.
func statisticText(v model.Value) string {
	if v.Kind == model.KindNull {
		return ""
	}
	return valueText(v)
}

// valueText returns floats and booleans as Python prints them, and every other value exactly.
func valueText(v model.Value) string {
	switch {
	case v.Kind == model.KindFloat && v.IsFinite() && v.Single:
		return pythonFloat(v.Float(), 32)
	case v.Kind == model.KindFloat && v.IsFinite():
		return pythonFloat(v.Float(), 64)
	case v.Kind == model.KindBool && v.Int == 0:
		return "False"
	case v.Kind == model.KindBool:
		return "True"
	default:
		return v.String()
	}
}

// exampleText returns the text of an example. If the value was cut, an ellipsis replaces its last character.
func exampleText(example model.Example) string {
	text := valueText(example.Value)
	if !example.Cut {
		return text
	}
	runes := []rune(text)
	return string(runes[:len(runes)-1]) + "…"
}
