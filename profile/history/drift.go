package history

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"topiclens/model"
)

// Drift is how far one field moved between two profiles.
type Drift struct {
	Path string `json:"path"`
	// Score runs from 0, for no difference, to 1. It is that of the largest shift.
	Score float64 `json:"score"`
	// Shifts come largest first.
	Shifts []Shift `json:"shifts"`
}

// Shift is one measure of a field, before and after.
type Shift struct {
	// Measure is "field", "type", "personal", "null", "share", "median", "p5" and so on, or "distinct".
	Measure string `json:"measure"`
	// Value is the one whose share moved most.
	Value string  `json:"value,omitempty"`
	Old   string  `json:"old"`
	New   string  `json:"new"`
	Score float64 `json:"score"`
}

// Compare ranks the fields of two profiles by drift, the largest first.
func Compare(older, newer *model.SavedProfile) []Drift {
	before := make(map[string]*model.SavedField, len(older.Fields))
	for i := range older.Fields {
		before[older.Fields[i].Path] = &older.Fields[i]
	}
	drifts := []Drift{}
	add := func(path string, shifts ...Shift) {
		shifts = slices.DeleteFunc(shifts, func(s Shift) bool { return s.Score == 0 })
		slices.SortStableFunc(shifts, func(a, b Shift) int { return cmp.Compare(b.Score, a.Score) })
		drift := Drift{Path: path, Shifts: shifts}
		if len(shifts) > 0 {
			drift.Score = shifts[0].Score
		}
		drifts = append(drifts, drift)
	}
	// A field that a capped profile lacks may only have been left out.
	for i := range newer.Fields {
		f := &newer.Fields[i]
		if was := before[f.Path]; was != nil {
			add(f.Path, shifts(was, f)...)
		} else if older.Omitted == 0 {
			add(f.Path, Shift{Measure: "field", Old: "absent", New: f.Type, Score: 1})
		}
		delete(before, f.Path)
	}
	for _, f := range older.Fields {
		if before[f.Path] != nil && newer.Omitted == 0 {
			add(f.Path, Shift{Measure: "field", Old: f.Type, New: "absent", Score: 1})
		}
	}
	slices.SortStableFunc(drifts, func(a, b Drift) int { return cmp.Compare(b.Score, a.Score) })
	return drifts
}

func shifts(a, b *model.SavedField) []Shift {
	// A schema's field that no record of the sample could have is as good as absent.
	if a.Count == 0 && b.Count > 0 {
		return []Shift{{Measure: "field", Old: "absent", New: b.Type, Score: 1}}
	} else if a.Count > 0 && b.Count == 0 {
		return []Shift{{Measure: "field", Old: a.Type, New: "absent", Score: 1}}
	}
	all := []Shift{}
	if a.Type != b.Type {
		all = append(all, Shift{Measure: "type", Old: a.Type, New: b.Type, Score: 1})
	}
	if a.Personal != b.Personal {
		word := map[bool]string{true: "yes", false: "no"}
		all = append(all, Shift{Measure: "personal", Old: word[a.Personal], New: word[b.Personal], Score: 1})
	}
	was, now := share(a.Missing, a.Count), share(b.Missing, b.Count)
	all = append(all, Shift{Measure: "null", Old: percent(was), New: percent(now), Score: math.Abs(now - was)})
	switch {
	case a.Common != nil && b.Common != nil:
		return append(all, commonShift(a, b))
	case a.Quantiles != nil && b.Quantiles != nil:
		return append(all, quantileShift(a.Quantiles, b.Quantiles))
	case a.Values > 0 && b.Values > 0:
		return append(all, distinctShift(a, b))
	default:
		return all
	}
}

func share(part, whole int64) float64 { return float64(part) / float64(max(1, whole)) }

func percent(share float64) string {
	return strconv.FormatFloat(math.Round(1000*share)/10, 'f', -1, 64) + "%"
}

// commonShift is the total variation distance: the share of records that would have to change their value.
func commonShift(a, b *model.SavedField) Shift {
	values := maps.Clone(a.Common)
	maps.Copy(values, b.Common)
	shift, largest, rest := Shift{Measure: "share"}, 0.0, 0.0
	for _, value := range slices.Sorted(maps.Keys(values)) {
		was, now := share(a.Common[value], a.Values), share(b.Common[value], b.Values)
		if shift.Score, rest = shift.Score+math.Abs(now-was)/2, rest+now-was; math.Abs(now-was) > largest {
			largest, shift.Value, shift.Old, shift.New = math.Abs(now-was), value, percent(was), percent(now)
		}
	}
	shift.Score = min(1, shift.Score+math.Abs(rest)/2) // the values that were not kept count as one
	return shift
}

// quantileShift estimates the Kolmogorov-Smirnov distance, and names the quantile that moved most in rank.
func quantileShift(a, b [][2]float64) (shift Shift) {
	number := func(x float64) string {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 6, 64), 64) // it was just written
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	largest := -1.0
	for i := range min(len(a), len(b)) {
		gap := max(math.Abs(rankOf(a, a[i][1])-rankOf(b, a[i][1])), math.Abs(rankOf(a, b[i][1])-rankOf(b, b[i][1])))
		shift.Score = max(shift.Score, gap)
		name := fmt.Sprintf("p%.0f", 100*a[i][0])
		if a[i][0] == 0.5 { // it says more than a tail does, unless it moved far less
			name, gap = "median", 2*gap
		}
		if gap > largest && a[i][1] != b[i][1] {
			largest, shift.Measure, shift.Old, shift.New = gap, name, number(a[i][1]), number(b[i][1])
		}
	}
	return shift
}

// rankOf is the share of values up to x, with straight lines between the quantiles.
func rankOf(quantiles [][2]float64, x float64) float64 {
	i := slices.IndexFunc(quantiles, func(q [2]float64) bool { return q[1] > x })
	switch {
	case i == 0:
		return 0
	case i < 0:
		return quantiles[len(quantiles)-1][0]
	}
	low, high := quantiles[i-1], quantiles[i]
	return low[0] + (high[0]-low[0])*(x/2-low[1]/2)/(high[1]/2-low[1]/2) // halved, so that no difference overflows
}

// distinctShift counts only what the samples' sizes cannot explain: a larger
// sample has from as many distinct values up to proportionally more.
func distinctShift(a, b *model.SavedField) Shift {
	shift := Shift{Measure: "distinct", Old: strconv.FormatInt(a.Distinct, 10), New: strconv.FormatInt(b.Distinct, 10)}
	if a.Values > b.Values {
		a, b = b, a
	}
	least, most, got := float64(a.Distinct), float64(a.Distinct)*float64(b.Values)/float64(a.Values), float64(b.Distinct)
	if got < least {
		shift.Score = 1 - got/least
	} else if got > most {
		shift.Score = 1 - most/got
	}
	return shift
}
