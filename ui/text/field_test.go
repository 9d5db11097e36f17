package text

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"topiclens/model"
)

func TestNumberKeepsTheDigitsThatMatter(t *testing.T) {
	cases := []struct {
		value model.Value
		want  string
	}{
		{value: model.Null(), want: "-"},
		{value: model.Int(1234567), want: "1,234,567"},
		{value: model.Int(1<<53 + 1), want: "9007199254740993"},
		{value: model.Value{Kind: model.KindDecimal, Scale: 2, Int: -123450}, want: "-1,234.50"},
		{value: model.Float(1.0 / 3), want: "0.333333"},
		{value: model.Float(1234567.891), want: "1,234,567.89"},
		{value: model.Float(1e20), want: "1e+20"},
	}
	for _, c := range cases {
		if got := Number(c.value); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

// fieldCells are the cells of a field's row in a table.
type fieldCells struct {
	Missing  string
	Distinct string
	Summary  string
	Alerts   []string
	Remarks  []string
}

func topValue(text string, count int64) []model.Frequency {
	return []model.Frequency{{Example: model.Example{Value: model.String([]byte(text))}, Count: count}}
}

func rangeOf(least, most int64) *model.Distribution {
	return &model.Distribution{Count: 100, Min: model.Int(least), Max: model.Int(most)}
}

func TestTheCellsOfAFieldIn100Records(t *testing.T) {
	cases := []struct {
		name  string
		field model.FieldProfile
		want  fieldCells
	}{
		{
			name:  "always missing",
			field: model.FieldProfile{Null: 60, Absent: 40},
			want:  fieldCells{Missing: "100%", Distinct: "0"},
		},
		{
			name:  "mostly empty text",
			field: model.FieldProfile{Values: &model.Values{Count: 100, Distinct: 2, Top: topValue("", 70)}},
			want:  fieldCells{Missing: "0", Distinct: "2", Summary: `"" 70%`},
		},
		{
			name: "estimated counts",
			field: model.FieldProfile{
				Values: &model.Values{Count: 100, Distinct: 20_000, Estimated: true, Top: topValue("web", 40)},
			},
			want: fieldCells{Missing: "0", Distinct: "≈20,000", Summary: "web ≥40%"},
		},
		{
			name:  "unique integers",
			field: model.FieldProfile{Values: &model.Values{Count: 100, Distinct: 100, Range: rangeOf(1, 100)}},
			want:  fieldCells{Missing: "0", Distinct: "100", Summary: "1 – 100", Remarks: []string{"unique"}},
		},
		{
			name: "free text",
			field: model.FieldProfile{Values: &model.Values{
				Count:    100,
				Distinct: 90,
				Top:      topValue("abc", 2),
				Length:   &model.Bounds{Min: 3, Max: 9},
			}},
			want: fieldCells{Missing: "0", Distinct: "90", Summary: "3 – 9 characters"},
		},
		{
			name: "a long list",
			field: model.FieldProfile{
				Kinds: map[model.Kind]int64{model.KindArray: 100},
				Sizes: rangeOf(0, 80),
				Caps:  []string{"items"},
			},
			want: fieldCells{Missing: "0", Summary: "0 – 80 items", Remarks: []string{"capped"}},
		},
		{
			name: "personal data",
			field: model.FieldProfile{
				Values:   &model.Values{Distinct: 1},
				Withheld: true,
				Findings: []model.Finding{{Kind: model.FindingPersonal, Summary: "e-mail"}},
			},
			want: fieldCells{Missing: "0", Distinct: "1", Summary: "••••", Alerts: []string{"pii: e-mail"}},
		},
		{
			name: "added by a later version, with a dismissed finding",
			field: model.FieldProfile{
				Values:      &model.Values{Distinct: 1, Top: topValue("x", 100)},
				NotInSchema: 300,
				Lacking:     []string{"v1"},
				Findings: []model.Finding{
					{Kind: model.FindingPersonal, Summary: "phone", Decision: model.Dismissed},
				},
			},
			want: fieldCells{Missing: "0", Distinct: "1", Summary: "x 100%", Remarks: []string{"absent in v1 (75%)"}},
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			field := &c.field
			field.Count = 100
			got := fieldCells{
				Missing:  Missing(field),
				Distinct: Distinct(field),
				Summary:  Summary(field, 40, time.Time{}),
				Alerts:   Alerts(field),
				Remarks:  Remarks(field),
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestARangeOfLongNumbersShrinksToFit(t *testing.T) {
	ids := &model.FieldProfile{
		Values: &model.Values{Count: 100, Distinct: 100, Range: rangeOf(505874847260352511, 505874924095815711)},
	}
	for width, want := range map[int]string{
		40: "505874847260352511 +76,835,463,200",
		30: "up to 505874924095815711",
		16: "up to ≈5.1e+17",
	} {
		if got := Summary(ids, width, time.Time{}); got != want {
			t.Errorf("in %d cells: got %q, want %q", width, got, want)
		}
	}
}
