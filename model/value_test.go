package model_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"topiclens/model"
)

func TestValuesAsTextAndJSON(t *testing.T) {
	for _, c := range []struct {
		value      model.Value
		text, json string
	}{
		{model.Null(), "null", "null"},
		{model.Bool(true), "true", "true"},
		{model.Uint(math.MaxUint64), "18446744073709551615", "18446744073709551615"},
		{model.Decimal([]byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xfb}, 3), "-0.005", "-0.005"},
		{model.Decimal(nil, 2), "0.00", "0.00"},
		{model.Float32(0.1), "0.1", "0.1"},
		{model.Float(1e21), "1e+21", "1e+21"},
		{model.Float(math.NaN()), "NaN", `"NaN"`},
		{model.TextOrBytes([]byte("a\"\x1b\u202e")), "a\"\x1b\u202e", `"a\"\u001b\u202e"`},
		{model.TextOrBytes([]byte{0, 0xff}), "0x00ff", `"0x00ff"`},
		{model.Value{Kind: model.KindDate, Int: -1}, "1969-12-31", `"1969-12-31"`},
		{model.Value{Kind: model.KindTime, Scale: 3, Int: 3_600_500}, "01:00:00.5", `"01:00:00.5"`},
		{model.Value{Kind: model.KindTimestamp, Scale: 6, Int: -1}, "1969-12-31T23:59:59.999999Z", `"1969-12-31T23:59:59.999999Z"`},
		{model.Timestamp(253402300799, 5e8), "9999-12-31T23:59:59.5Z", `"9999-12-31T23:59:59.5Z"`},
	} {
		if text, written := c.value.String(), c.value.AppendJSON(nil); text != c.text || string(written) != c.json {
			t.Errorf("got %q and %s, want %q and %s", text, written, c.text, c.json)
		}
	}
}

func TestNumbersKeepTheirDigitsAndTheirOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	digits := func(most int) (text string) {
		for range r.IntN(most) {
			text += []string{"0", "9", "2"}[r.IntN(3)]
		}
		return text
	}
	previous := model.Int(0)
	for range 5000 {
		text := []string{"", "-"}[r.IntN(2)] + "9" + digits(24) + []string{"", ".1" + digits(24)}[r.IntN(2)]
		v, ok := model.ParseNumber([]byte(text))
		want, _ := new(big.Rat).SetString(text)
		if got, _ := new(big.Rat).SetString(v.String()); !ok || got.Cmp(want) != 0 {
			t.Fatalf("%s reads as %s", text, v)
		}
		for _, other := range []model.Value{previous, model.Float(v.Approx())} {
			if got, want := model.Compare(v, other), v.Rat().Cmp(other.Rat()); got != want {
				t.Fatalf("Compare(%s, %s) = %d, want %d", v, other, got, want)
			}
		}
		previous = v
	}
}

// FuzzParseNumber holds that a number is what JSON takes for one.
func FuzzParseNumber(f *testing.F) {
	for _, text := range []string{"", "-", "0", "-0", "01", "1.", ".5", "+1", "1e", "1E+5", "1e999", "1 ", "0x1", "NaN", strings.Repeat("9", 600)} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want := json.Valid([]byte(text)) && strings.Trim(text, "0123456789+-.eE") == ""
		if v, ok := model.ParseNumber([]byte(text)); ok != want || ok && !json.Valid(v.AppendJSON(nil)) {
			t.Errorf("%q gives %s, %t", text, v, ok)
		}
	})
}

func TestParseTime(t *testing.T) {
	for text, want := range map[string]string{
		"2026-01-05": "2026-01-05", "2026-01-05T12:00:00+02:00": "2026-01-05T10:00:00Z", "2026-01-05T12:00:00+0200": "2026-01-05T10:00:00Z",
		"2026-01-05 10:00:00.25": "2026-01-05T10:00:00.25Z", "2026-02-30": "", "2026-01-05 or so": "", "20260105": "",
	} {
		if v, ok := model.ParseTime([]byte(text)); ok != (want != "") || ok && v.String() != want {
			t.Errorf("%s gives %s, %t", text, v, ok)
		}
	}
}

func BenchmarkParseNumber(b *testing.B) {
	for _, text := range []string{"123456789", "1234.56", fmt.Sprint(math.Pi)} {
		b.Run(text, func(b *testing.B) {
			data := []byte(text)
			for b.Loop() {
				model.ParseNumber(data)
			}
		})
	}
}
