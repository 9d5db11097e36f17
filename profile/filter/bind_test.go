package filter_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/profile/filter"
	"topiclens/profile/stats"
)

// datasetOf profiles records, as a sample of a larger topic or as all of it.
func datasetOf(records []*model.DecodableRecord, format model.Format, scope model.Scope) *model.Dataset {
	collector := stats.New(stats.Options{})
	for _, r := range records {
		collector.Add(r)
	}
	profile := collector.Profile()
	profile.Sample.Scope = scope
	return &model.Dataset{Profile: profile, Value: model.Encoding{Format: format}}
}

func TestFiltersThatOnlyLookLikeMistakesAreAccepted(t *testing.T) {
	dataset := datasetOf(append(avroEvents(t), orders...), model.FormatJSON, model.ScopeTopic)
	for _, text := range []string{
		"to.city = x",
		"labels.any = x",
		"parent.parent.ratio > 1",
		`"rare" = 1`,
		`"paid" = maybe`,
		"@key.id = 1",
		"@key = anything",
		"note ~ a=b",
		"note ~ <b>",
		`note = "a && b = c"`,
		"(none)",
		"either<int> > 1",
		"either<int>=1",
		"either = five",
		"ratio = NaN",
		"id ~ abc",
		"to is null",
		"at > 2026-01",
		"@time > 1767607200000",
		"@time > 0",
	} {
		matcher, err := newMatcher(text, dataset)
		if err != nil || len(matcher.Warnings()) > 0 {
			t.Errorf("%s: got the error %v and the warnings %q", text, err, matcher.Warnings())
		}
	}
}

func TestAMistakeIsAUsageErrorWithAPlaceAndAHint(t *testing.T) {
	dataset := datasetOf(append(avroEvents(t), orders...), model.FormatJSON, model.ScopeTopic)
	tests := []struct {
		// filter has the place of the mistake between « and ».
		filter string
		// cause and hint are how those start.
		cause string
		hint  string
	}{
		{"«cupon» = VIP", "no field cupon", "did you mean coupon?"},
		{"total > 1 or «Coupon» is null", "no field Coupon", "did you mean coupon?"},
		{"«city» in (Oslo)", "no field city", "did you mean to.city?"},
		{"«nothinglikeit» = 1", "no field nothinglikeit", "quote its name"},
		{"id = «@value.totl»", "no field @value.totl", "did you mean total?"},
		{"«@keys» = 1", "no @keys in a record", "use @value, @key"},

		{"total > 1 «and»", `nothing follows "and"`, "add a condition"},
		{"(total > 1 «or» )", `nothing follows "or"`, "add a condition"},
		{"coupon =«»", "coupon needs a value after =", `write "" for empty text`},
		{`coupon = «"VIP»`, `"VIP is not one quoted text`, "close the quote"},
		{`«"\q"» = 1`, `"\q" is not one quoted text`, "close the quote"},
		{"total «<>» 1", "<> is not an operator", "compare with"},
		{"note «!~» a", "!~ is not an operator", `put "not"`},
		{"id = 1 «&&» paid = true", "cannot read && in a value", "join conditions"},
		{"id = 1 paid «=» true", "cannot read = in a value", "join conditions"},
		{"id = 1 and «(»paid = true or total > 1", "a bracket is not closed", "close it"},
		{"«(» paid is null", "a bracket is not closed", "close it"},
		{"(paid = true)«)»", "cannot read ) after the closing bracket", "join conditions"},
		{"(paid = true) «&& (id = 1)»", "cannot read && (id = 1) after", "join conditions"},
		{"not «()»", "the brackets are empty", "add a condition"},
		{"coupon in «(»a, b", "a bracket is not closed", "close it"},
		{"coupon in (a,«»)", "the list lacks a value", `write ""`},
		{"note =~ «[a»", "[a is not a regular expression: missing closing ]", "the syntax is RE2's"},

		{"to.city = Köln and id > «abc»", "id > abc can never hold: id holds numbers", "write a number"},
		{`id = «"7"»`, `id = "7" can never hold`, "leave out the quotes"},
		{"id in (1, «two»)", "id can never be two", "write a number"},
		{"price > «ratoi»", "price > ratoi can never hold", "did you mean ratio?"},
		{"price > «now-1h»", "price > now-1h can never hold", ""},
		{"@time > «1h»", "@time > 1h can never hold: @time holds times", "write now-1h"},
		{"at < «-7d»", "at < -7d can never hold", "write now-7d"},
		{"at > «now-1y»", "at > now-1y can never hold", ""},
		{"at > «2026-13-45»", "at > 2026-13-45 can never hold", "write a time"},
		{"paid = «maybe»", "paid = maybe can never hold", "write true or false"},
		{"to = «Bergen»", "to = Bergen can never hold: to holds objects", "compare one of its fields"},
		{"total > «null»", "total > null can never hold", "write total is null"},
		{"paid = «price»", "paid = price cannot be compared", "compare fields of the same type"},
	}
	for _, test := range tests {
		before, rest, _ := strings.Cut(test.filter, "«")
		place, after, _ := strings.Cut(rest, "»")
		_, err := newMatcher(before+place+after, dataset)

		if !errors.Is(err, diag.Usage) {
			t.Errorf("%s: got %v, want a usage error", test.filter, err)
			continue
		}
		if !strings.HasPrefix(diag.Cause(err), test.cause) || !strings.HasPrefix(diag.Hint(err), test.hint) {
			t.Errorf("%s: got %q, want %q with the hint %q", test.filter, err, test.cause, test.hint)
		}
		width := func(text string) int { return len([]rune(text)) }
		carets := strings.Repeat(" ", width(before)) + strings.Repeat("^", max(1, width(place)))
		if got := filter.Pointer(err, width); !slices.Equal(got, []string{before + place + after, carets}) {
			t.Errorf("%s: the error points at\n%s", test.filter, strings.Join(got, "\n"))
		}
	}
}

func TestAnEnumIsComparedOnlyWithItsSymbols(t *testing.T) {
	dataset := datasetOf([]*model.DecodableRecord{randomRecord(t, newRandom(1), 0, avroFormat).record},
		model.FormatAvro, model.ScopeSample)
	for text, hint := range map[string]string{
		"state = PAID":         "",
		"state > N":            "",
		`"state" = REMOVED`:    "",
		"state = paid":         "did you mean PAID?",
		"state in (NEW, GONE)": "write one of NEW, PAID",
		"state > 1":            "write one of NEW, PAID",
	} {
		if _, err := newMatcher(text, dataset); diag.Hint(err) != hint {
			t.Errorf("%s: got %v, want the hint %q", text, err, hint)
		}
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	for _, opening := range []string{"(", "not (", "not not("} {
		_, err := filter.Parse(strings.Repeat(opening, 150) + "a = 1" + strings.Repeat(")", 150))
		if !errors.Is(err, diag.Usage) {
			t.Errorf("%s: got %v, want a usage error", opening, err)
		}
	}
}

func TestADoubtfulFilterRunsWithAWarning(t *testing.T) {
	dataset := datasetOf(orders, model.FormatJSON, model.ScopeSample)
	for text, want := range map[string]string{
		"@header.nope = 1":  "no such header was seen in the newest records: nope",
		"id = unknown":      "id = unknown may never hold: id holds numbers in the newest records",
		"id != unknown":     "id != unknown may always hold",
		"not timeout":       `write not "timeout"`,
		"note like 'salt%'": "is searched for as text",
		"(salt) and id > 1": "with its brackets",
		"coupon = note":     "write @value.note for the field",
	} {
		matcher, err := newMatcher(text, dataset)
		if warnings := matcher.Warnings(); err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], want) {
			t.Errorf("%s: got the error %v and the warnings %q, want a warning with %q", text, err, warnings, want)
		}
	}
}

func TestAWordOnTheRightIsAFieldWhereItCannotBeText(t *testing.T) {
	records := []*model.DecodableRecord{
		jsonRecord(0, `"to"`, `{"from":"to","to":"x","total":5,"limit":5.0,"price":"9.5","cost":"10",
			"bill":{"country":"NO"},"shipCountry":"NO",
			"placed":"2026-01-05T09:00:00Z","sent":"2026-01-05T09:30:00+01:00"}`),
		jsonRecord(1, `"x"`, `{"from":"x","to":"x","total":7,"limit":6.5,"price":"11","cost":"10",
			"bill":{"country":"NO"},"shipCountry":"SE",
			"placed":"2026-01-05T12:00:00Z","sent":"2026-01-05T13:00:00Z"}`),
		jsonRecord(2, "", `{"total":1,"limit":null}`),
		jsonRecord(3, "", `{}`),
	}
	dataset := datasetOf(records, model.FormatJSON, model.ScopeTopic)
	for text, want := range (matches{
		"from > now":       {0, 1},
		"from = to":        {0},
		"from = @value.to": {1},
		`@key = to`:        {0},
		`@key = from`:      {0, 1},

		"total > limit":      {1},
		"total = limit":      {0},
		"total != limit":     {1, 2},
		"not total <= limit": {1, 2, 3},
		"price > cost":       {1},
		"sent < placed":      {0},
		"placed < @time":     {0},
		"@time < placed":     {1},

		"bill.country != shipCountry":                                      {1},
		filter.Equals("bill.country", model.String([]byte("shipCountry"))): {},
	}) {
		matcher, err := newMatcher(text, dataset)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := offsetsPicked(matcher, records); !slices.Equal(got, want) {
			t.Errorf("%s picks the offsets %v, want %v", text, got, want)
		}
	}
}

func offsetsPicked(matcher *filter.Matcher, records []*model.DecodableRecord) []int64 {
	var offsets []int64
	for _, r := range records {
		if matcher.Match(r) {
			offsets = append(offsets, r.Offset)
		}
	}
	return offsets
}
