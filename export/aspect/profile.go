package aspect

import (
	"fmt"
	"math"
	"strings"

	"topiclens/model"
)

// DatasetProfile is the statistics of one sample.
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

// Granularity is the span of time that an event stands for.
type Granularity struct {
	Unit     string `json:"unit"`
	Multiple int    `json:"multiple"`
}

// PartitionSpec says which part of a dataset an event is about.
type PartitionSpec struct {
	Partition string `json:"partition"`
	Type      string `json:"type"`
}

// FieldProfile is the statistics of one field. What is undefined, withheld or not asked for is left out.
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

// Quantile is the value at a rank.
type Quantile struct {
	Quantile string `json:"quantile"`
	Value    string `json:"value"`
}

// Frequency is how often a value occurs.
type Frequency struct {
	Value     string `json:"value"`
	Frequency int64  `json:"frequency"`
}

// Histogram has one boundary more than heights, which add up to 1.
type Histogram struct {
	Boundaries []string  `json:"boundaries"`
	Heights    []float64 `json:"heights"`
}

// profile is nil unless the dataset has fields and a record that decoded.
func (r *Renderer) profile(d *model.Dataset, rows []row) *DatasetProfile {
	if d.Profile == nil || d.Profile.Sample.Decoded == 0 || len(rows) == 0 {
		return nil
	}
	options, profile := &r.Source.Profiling, d.Profile
	if r.Source.PersonalData.Withhold {
		profile = profile.Masked()
	}
	out := &DatasetProfile{
		TimestampMillis:  r.Now.UnixMilli(),
		EventGranularity: Granularity{Unit: "SECOND", Multiple: int(math.Ceil(options.MaxSampleTime.Seconds()))},
	}
	maxDepth, estimated := options.NestedFieldMaxDepth, false
	if !options.ProfileNestedFields {
		maxDepth = 1
	}
	for _, c := range columns(profile, rows) {
		if depth(profile, c.place) > maxDepth {
			continue
		}
		out.ColumnCount++
		if !options.TableLevelOnly && (options.MaxFields == 0 || len(out.FieldProfiles) < options.MaxFields) {
			if !options.ProfileNestedFields {
				c.values = c.place
			}
			out.FieldProfiles = append(out.FieldProfiles, r.fieldProfile(c))
			estimated = estimated || c.values.Values != nil && c.values.Values.Estimated
		}
	}
	out.PartitionSpec = PartitionSpec{Partition: sampleLabel(&profile.Sample, estimated), Type: "QUERY"}
	return out
}

// sampleLabel is the one place where DataHub shows anything about the sample, so it says what qualifies the figures.
func sampleLabel(s *model.Sample, estimated bool) string {
	label := fmt.Sprintf("SAMPLE (%d messages", s.Decoded)
	if s.Where != "" {
		label += ", filtered"
	}
	if len(s.Partial) > 0 {
		label += ", partial"
	}
	if estimated {
		label += ", some figures estimated"
	}
	return label + ")"
}

// column pairs a path in the catalogue with the profile of its nulls and that of its values.
type column struct {
	name          string
	place, values *model.FieldProfile
}

// columns lists the rows that the sample reached, and then what records hold beyond the schema.
func columns(profile *model.Profile, rows []row) (columns []column) {
	byPath := make(map[model.Path]*model.FieldProfile, len(profile.Fields))
	for i := range profile.Fields {
		byPath[profile.Fields[i].Path] = &profile.Fields[i]
	}
	covered, names := map[model.Path]bool{}, map[string]bool{}
	for _, row := range rows {
		names[row.FieldPath] = true
		if place := byPath[row.place]; !row.unprofiled && place != nil && place.Count > 0 {
			values := byPath[row.values]
			if values == nil {
				values = place
			}
			covered[place.Path], covered[values.Path] = true, true
			columns = append(columns, column{row.FieldPath, place, values})
		}
	}
	for i := range profile.Fields {
		f := &profile.Fields[i]
		if name := looseName(f); !covered[f.Path] && f.Values != nil && !names[name] {
			names[name] = true
			columns = append(columns, column{name, f, f})
		}
	}
	return columns
}

// looseName names a field that has no row.
func looseName(f *model.FieldProfile) string {
	name := string(f.Path)
	if f.Parent < 0 {
		name = string(f.Path.Member(bareName(f.Kind, model.FormatText)))
	}
	if rest, ok := strings.CutPrefix(name, string(model.HeaderRoot)); ok {
		return "headers" + rest
	}
	return strings.TrimPrefix(name, "@")
}

// depth is the number of members on a field's path.
func depth(profile *model.Profile, f *model.FieldProfile) (members int) {
	for ; f.Parent >= 0; f = &profile.Fields[f.Parent] {
		if f.Role == model.RoleMember {
			members++
		}
	}
	return members
}

func (r *Renderer) fieldProfile(c column) FieldProfile {
	options, out := &r.Source.Profiling, FieldProfile{FieldPath: c.name}
	if missing := c.place.Missing(); options.IncludeNullCount {
		out.NullCount, out.NullProportion = &missing, new(float64(missing)/float64(c.place.Count))
	}
	values := c.values.Values
	if values == nil && len(c.values.Kinds) == 0 {
		values = &model.Values{}
	}
	if values == nil {
		return out
	}
	if options.IncludeDistinctCount {
		out.UniqueCount, out.UniqueProportion = &values.Distinct, new(float64(values.Distinct)/float64(max(1, c.values.Count)))
	}
	for i := 0; options.IncludeDistinctValueFrequencies && i < len(values.Top); i++ {
		out.Frequencies = append(out.Frequencies, Frequency{exampleText(values.Top[i].Example), values.Top[i].Count})
	}
	for i := 0; options.IncludeSampleValues && i < min(len(values.Samples), options.FieldSampleValuesLimit); i++ {
		out.SampleValues = append(out.SampleValues, exampleText(values.Samples[i]))
	}
	if values.Range != nil {
		r.addRange(&out, values.Range)
	}
	return out
}

func (r *Renderer) addRange(out *FieldProfile, d *model.Distribution) {
	options, isNumber := &r.Source.Profiling, d.Min.Kind.IsNumber()
	text := func(wanted bool, v model.Value) string {
		if !wanted || v.Kind == model.KindNull {
			return ""
		}
		return valueText(v)
	}
	out.Min, out.Max = text(options.IncludeMinValue, d.Min), text(options.IncludeMaxValue, d.Max)
	out.Median = text(options.IncludeMedianValue, d.Median)
	out.Mean, out.Stdev = text(options.IncludeMeanValue && isNumber, d.Mean), text(options.IncludeStddevValue && isNumber, d.StdDev)
	if options.IncludeQuantiles && d.Count >= 4 {
		for _, rank := range []float64{0.25, 0.5, 0.75} {
			out.Quantiles = append(out.Quantiles, Quantile{pythonFloat(rank, 64), valueText(d.At(rank))})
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

// valueText writes floats and booleans as Python does, and everything else exactly.
func valueText(v model.Value) string {
	switch {
	case v.Kind == model.KindFloat && v.IsFinite() && v.Single:
		return pythonFloat(v.Float(), 32)
	case v.Kind == model.KindFloat && v.IsFinite():
		return pythonFloat(v.Float(), 64)
	case v.Kind == model.KindBool:
		return [...]string{"False", "True"}[v.Int]
	default:
		return v.String()
	}
}

// exampleText ends a value that was cut with an ellipsis, in place of its last character.
func exampleText(e model.Example) string {
	text := valueText(e.Value)
	if runes := []rune(text); e.Cut {
		return string(runes[:len(runes)-1]) + "…"
	}
	return text
}
