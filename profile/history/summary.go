package history

import (
	"math"
	"slices"

	"topiclens/model"
)

const (
	maxFields = 500
	// A value is kept only if the field has few, and so many records share it that it points at nobody.
	// That guards against personal data that no finding caught.
	maxCategories, leastShared, maxValueBytes = 50, 5, 64
	// leastRanked is how many numbers it takes for quantiles to say anything.
	leastRanked = 20
)

// summarize keeps of a profile what [Compare] needs.
func summarize(p *model.Profile) *model.SavedProfile {
	saved := &model.SavedProfile{Records: p.Sample.Decoded, To: p.Sample.To.UTC(), Fields: []model.SavedField{}}
	fields := p.Masked().Fields
	for i := range fields {
		switch f := &fields[i]; {
		case f.IsWrapper():
		case len(saved.Fields) == maxFields:
			saved.Omitted++
		default:
			saved.Fields = append(saved.Fields, summarizeField(f))
		}
	}
	return saved
}

func summarizeField(f *model.FieldProfile) model.SavedField {
	// A dismissal can be taken back, and what was stored meanwhile would stay.
	personal := slices.ContainsFunc(f.Findings, func(found model.Finding) bool { return found.Kind == model.FindingPersonal })
	saved, v := model.SavedField{Path: f.Path.String(), Type: f.Type, Count: f.Count, Missing: f.Missing(), Personal: personal}, f.Values
	if v == nil {
		return saved
	}
	if saved.Values, saved.Distinct = v.Count, v.Distinct; personal || v.Traits.Of(model.PersonalTraits) > 0 {
		return saved
	}
	// Times and serial numbers always move on, which is no drift.
	if v.Range != nil && (!v.Range.Min.Kind.IsNumber() || v.Range.Min.Kind == model.KindInt && 10*v.Distinct >= 9*v.Count) {
		return saved
	}
	if v.Range != nil && v.Distinct > int64(len(v.Top)) {
		saved.Quantiles = quantiles(v.Range)
		return saved
	}
	for _, top := range v.Top {
		if text := top.String(); v.Distinct <= maxCategories && top.Count >= leastShared && len(text) <= maxValueBytes {
			if saved.Common == nil {
				saved.Common = map[string]int64{}
			}
			saved.Common[text] += top.Count
		}
	}
	return saved
}

func quantiles(d *model.Distribution) (pairs [][2]float64) {
	for _, q := range d.Quantiles {
		if number := q.Value.Approx(); d.Count >= leastRanked && !math.IsInf(number, 0) && !math.IsNaN(number) {
			pairs = append(pairs, [2]float64{q.Rank, number})
		}
	}
	return pairs
}
