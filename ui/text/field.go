package text

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"topiclens/model"
)

const (
	// minID is where whole numbers are taken for ids, which people copy and so get no commas.
	minID = 1e12
	// minExponential is where floats are written with an exponent.
	minExponential = 1e15
	// floatDigits is how many significant digits a float keeps at least.
	floatDigits = 6
)

// Number writes a statistic. An integer or a decimal keeps every digit, and a float is rounded.
func Number(value model.Value) string {
	switch {
	case value.Kind == model.KindNull:
		return "-"
	case value.Kind == model.KindTimestamp:
		return value.Time().Format(time.DateTime)
	case !value.Kind.IsNumber() || !value.IsFinite():
		return value.String()
	case value.Kind == model.KindFloat:
		return roundedFloat(value.Float())
	case math.Abs(value.Approx()) >= minID:
		return value.String()
	default:
		return withCommas(value.String())
	}
}

// roundedFloat writes a float with six digits, or with more if it takes more to keep two decimals.
func roundedFloat(number float64) string {
	magnitude := math.Abs(number)
	if magnitude >= minExponential {
		return strconv.FormatFloat(number, 'g', floatDigits, 64)
	}
	wholeDigits := int(math.Log10(max(1, magnitude))) + 1
	digits := max(floatDigits, wholeDigits+2)
	// Text that FormatFloat wrote always parses.
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', digits, 64), 64)
	return withCommas(model.Float(rounded).String())
}

// Literal writes a value so that its type shows. Text is in quotes, so that "" and "null" do not pass for null.
func Literal(example model.Example) string {
	if example.Value.Kind == model.KindString {
		return `"` + example.String() + `"`
	}
	return example.String()
}

// valueRange writes the two ends of a distribution. Two long ids that are
// close are written as the first and the distance: 9007199254740993 +99.
func valueRange(d *model.Distribution, now time.Time) string {
	areInts := d.Min.Kind == model.KindInt && d.Max.Kind == model.KindInt
	switch {
	case model.Compare(d.Min, d.Max) == 0:
		return Number(d.Min)
	case d.Min.Kind == model.KindTimestamp:
		return timeRange(d.Min.Time(), d.Max.Time(), now)
	case areInts && d.Min.Approx() >= minID && d.Max.Approx() < 1.001*d.Min.Approx():
		distance := new(big.Int).Sub(d.Max.Unscaled(), d.Min.Unscaled())
		return d.Min.String() + " +" + withCommas(distance.String())
	default:
		return Number(d.Min) + " – " + Number(d.Max)
	}
}

// timeRange writes the range of a field of times. Values are always in UTC, and say so if other times are not.
func timeRange(from, to, now time.Time) string {
	start, end := periodEnds(from, to, now.UTC(), time.TimeOnly)
	if now.Location() != time.UTC {
		end += "Z"
	}
	return start + " – " + end
}

// lengthRange writes a range of lengths with its unit: 3 – 9 characters.
func lengthRange(least, most int64, unit string) string {
	if least == most {
		return Plural(most, unit)
	}
	return Count(least) + " – " + Count(most) + " " + unit + "s"
}

// Distinct writes a field's number of distinct values, with ≈ if it is an estimate. It is "" for a list or a record.
func Distinct(field *model.FieldProfile) string {
	alwaysMissing := field.Count > 0 && len(field.Kinds) == 0
	switch {
	case field.Values == nil && alwaysMissing:
		return "0"
	case field.Values == nil:
		return ""
	case field.Values.Estimated:
		return "≈" + Count(field.Values.Distinct)
	default:
		return Count(field.Values.Distinct)
	}
}

// Missing writes the share of a field that is null or absent.
func Missing(field *model.FieldProfile) string {
	if field.Missing() == 0 && field.Count > 0 {
		return "0"
	}
	return Percent(field.Missing(), field.Count, 0)
}

// IsCategory reports whether a field's commonest values describe it better than a range does.
func IsCategory(values *model.Values) bool {
	if len(values.Top) == 0 {
		return false
	}
	topCount := values.Top[0].Count
	allDifferent := topCount == 1 && values.Count > 1
	if allDifferent {
		return false
	}

	// A range will do if at least 90% of the values are numbers or times.
	if values.Range != nil {
		numbers := values.Range.Count + values.NaN + values.Infinite
		return 10*numbers < 9*values.Count
	}
	// Other values are categories if they are few, or if the commonest makes up at least 5%.
	return values.Distinct <= 50 || 20*topCount >= values.Count
}

// Summary describes a field's values by their range, their commonest value or their lengths.
// A range or a commonest value is kept within width cells.
func Summary(field *model.FieldProfile, width int, now time.Time) string {
	values := field.Values
	switch {
	case field.Withheld:
		return model.Mask
	case values == nil:
		return containerSummary(field)
	case IsCategory(values):
		return topValueSummary(field, width)
	case values.Range != nil && values.Range.Max.Kind == model.KindTimestamp:
		return timeSummary(values.Range, width, now)
	case values.Range != nil:
		return rangeSummary(values.Range, width, now)
	case values.Length != nil && field.Kinds[model.KindBytes] > 0:
		return lengthRange(int64(values.Length.Min), int64(values.Length.Max), "byte")
	case values.Length != nil:
		return lengthRange(int64(values.Length.Min), int64(values.Length.Max), "character")
	default:
		return ""
	}
}

// rangeSummary writes a field's range or, if that does not fit, its end. A long number, such as an id, is then rounded.
func rangeSummary(d *model.Distribution, width int, now time.Time) string {
	candidates := []string{valueRange(d, now), "up to " + Number(d.Max)}
	if d.Max.Kind.IsNumber() {
		candidates = append(candidates, fmt.Sprintf("up to ≈%.2g", d.Max.Approx()))
	}
	return firstFitting(width, candidates...)
}

// timeSummary writes the range of a field of times or, if that does not fit, as much of its end as does.
func timeSummary(d *model.Distribution, width int, now time.Time) string {
	last := d.Max.Time()
	return firstFitting(width, valueRange(d, now), "up to "+Number(d.Max), "to "+last.Format(time.DateOnly))
}

// containerSummary describes a field that has no values of its own, such as a list.
func containerSummary(field *model.FieldProfile) string {
	switch {
	case field.Sizes != nil && field.Kind == model.KindMap:
		return lengthRange(field.Sizes.Min.Int, field.Sizes.Max.Int, "key")
	case field.Sizes != nil:
		return lengthRange(field.Sizes.Min.Int, field.Sizes.Max.Int, "item")
	case field.Declared != nil && field.Declared.Recursive:
		return "recursive"
	default:
		return ""
	}
}

// topValueSummary writes a field's commonest value with its share: PAID 75%.
func topValueSummary(field *model.FieldProfile, width int) string {
	top := field.Values.Top[0]
	share := " " + AtLeast(field.Values) + Percent(top.Count, field.Count, 0)
	value := top.String()
	if top.Value.Kind.IsNumber() {
		return firstFitting(width, value+share, value)
	}
	// Blank text would not show without its quotes.
	if top.Value.Kind == model.KindString && strings.TrimSpace(value) == "" {
		value = Literal(top.Example)
	}
	return Fit(value, width-Width(share)) + share
}

// firstFitting returns the first candidate that is at most width cells wide, or else an ellipsis.
// It is for numbers, which must not be cut, because part of one would read as another.
func firstFitting(width int, candidates ...string) string {
	for _, candidate := range candidates {
		if Width(candidate) <= width {
			return candidate
		}
	}
	return "…"
}

// AtLeast returns the sign that goes before the count of a top value: ≥ for an estimate, or else "".
func AtLeast(values *model.Values) string {
	if values.Estimated {
		return "≥"
	}
	return ""
}

// Shape returns the counts to draw for a field: those of its commonest values, or a histogram of its values or sizes.
func Shape(field *model.FieldProfile) (counts []int64, estimated bool) {
	const maxCategories = 8
	values := field.Values
	switch {
	case values != nil && IsCategory(values):
		for _, top := range values.Top[:min(len(values.Top), maxCategories)] {
			counts = append(counts, top.Count)
		}
		return counts, values.Estimated
	case values != nil && values.Range != nil:
		return values.Range.Shape, values.Range.Estimated
	case values == nil && field.Sizes != nil:
		return field.Sizes.Shape, field.Sizes.Estimated
	default:
		return nil, false
	}
}

// Alerts writes those findings of a field that the user has not dismissed.
func Alerts(field *model.FieldProfile) []string {
	var alerts []string
	for _, finding := range field.Findings {
		if finding.Decision == model.Dismissed {
			continue
		}
		onlyTagged := finding.Matched == 0 && strings.HasPrefix(finding.Evidence, "schema tag")
		switch {
		case !finding.IsPersonal():
			alerts = append(alerts, "! "+finding.Summary)
		case onlyTagged:
			alerts = append(alerts, "pii: schema tag")
		default:
			alerts = append(alerts, "pii: "+finding.Summary)
		}
	}
	return alerts
}

// Remarks writes what is worth knowing about a field but is no problem, such as "unique".
func Remarks(field *model.FieldProfile) []string {
	var remarks []string
	if field.Guess != nil {
		remarks = append(remarks, fieldGuess(field))
	}
	if field.NotInSchema > 0 {
		share := Percent(field.NotInSchema, field.NotInSchema+field.Count, 0)
		remarks = append(remarks, fmt.Sprintf("absent in %s (%s)", strings.Join(field.Lacking, ", "), share))
	}
	if values := field.Values; values != nil {
		if looksUnique(values) {
			remarks = append(remarks, "unique")
		}
		if values.Range != nil && values.Range.LogShape {
			remarks = append(remarks, "skewed; log scale")
		}
	}
	if len(field.Caps) > 0 {
		remarks = append(remarks, "capped")
	}
	return remarks
}

// looksUnique reports whether values could be a key. Floats and times seldom repeat anyway, so they do not count.
func looksUnique(values *model.Values) bool {
	const minCount = 20
	if values.Range != nil && values.Range.Min.Kind != model.KindInt {
		return false
	}
	return values.Distinct == values.Count && values.Count >= minCount && !values.Estimated
}
