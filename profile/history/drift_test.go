package history

import (
	"fmt"
	"strings"
	"testing"

	"topiclens/model"
)

// category has the values a, b and so on, so many times each.
func category(name string, counts ...int64) model.FieldProfile {
	v := &model.Values{Distinct: int64(len(counts))}
	for i, count := range counts {
		v.Count, v.Top = v.Count+count, append(v.Top, model.Frequency{Example: model.Example{Value: model.String([]byte{'a' + byte(i)})}, Count: count})
	}
	return model.FieldProfile{Path: model.ValueRoot.Member(name), Role: model.RoleMember, Type: "string", Count: v.Count, Values: v}
}

// numbers are spread evenly from least to 100 more.
func numbers(name string, least float64) model.FieldProfile {
	d := &model.Distribution{Count: 100, Min: model.Float(least)}
	for _, rank := range []float64{0.05, 0.25, 0.5, 0.75, 0.95, 0.99} {
		d.Quantiles = append(d.Quantiles, model.Quantile{Rank: rank, Value: model.Float(least + 100*rank)})
	}
	return model.FieldProfile{Path: model.ValueRoot.Member(name), Role: model.RoleMember, Type: "double", Count: 100, Values: &model.Values{Count: 100, Distinct: 100, Range: d}}
}

func TestFieldsAreRankedByDrift(t *testing.T) {
	nulled := category("nulled", 60)
	nulled.Count, nulled.Null = 100, 40
	serial := func(least float64) model.FieldProfile {
		f := numbers("serial", least)
		f.Values.Range.Min = model.Int(int64(least))
		return f
	}
	texts := func(name string, count, distinct int64) model.FieldProfile {
		f := category(name)
		f.Count, f.Values = count, &model.Values{Count: count, Distinct: distinct}
		return f
	}
	older := summarize(&model.Profile{Fields: []model.FieldProfile{
		numbers("same", 0), serial(0), texts("larger", 100, 100), category("plan", 50, 50), numbers("km", 0),
		category("nulled", 100), texts("stuck", 100, 100), category("retyped", 10), category("gone", 10),
	}})
	newer := summarize(&model.Profile{Fields: []model.FieldProfile{
		numbers("same", 0), serial(5000), texts("larger", 900, 900), category("plan", 30, 50, 20), numbers("km", 30),
		nulled, texts("stuck", 100, 10), numbers("retyped", 0), category("new", 10),
	}})
	var got strings.Builder
	for _, d := range Compare(older, newer) {
		if fmt.Fprintf(&got, "%s %.2f", d.Path, d.Score); len(d.Shifts) > 0 {
			fmt.Fprintf(&got, " %s%s %s>%s", d.Shifts[0].Measure, d.Shifts[0].Value, d.Shifts[0].Old, d.Shifts[0].New)
		}
		fmt.Fprintln(&got)
	}
	const want = `retyped 1.00 type string>double
new 1.00 field absent>string
gone 1.00 field string>absent
stuck 0.90 distinct 100>10
nulled 0.40 null 0%>40%
km 0.30 median 50>80
plan 0.20 sharea 50%>30%
same 0.00
serial 0.00
larger 0.00
`
	if got.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &got, want)
	}
}
