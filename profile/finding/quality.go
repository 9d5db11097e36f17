package finding

import (
	"fmt"
	"slices"
	"strings"

	"topiclens/model"
)

// enough is how many values it takes to remark on what they all share or lack.
const enough = 20

// quality sets what a field holds against what its schema declares.
func quality(f *model.FieldProfile) (findings []model.Finding) {
	add := func(kind model.FindingKind, matched int64, evidence, format string, args ...any) {
		findings = append(findings, model.Finding{
			Kind: kind, Summary: fmt.Sprintf(format, args...), Evidence: evidence, Matched: matched, Of: f.Count,
		})
	}
	if f.Role == model.RoleMember && f.Count >= enough && f.Missing() == f.Count {
		add(model.FindingNeverFilled, f.Count, "always null or absent", "never filled")
	}
	if f.Undeclared > 0 {
		add(model.FindingUndeclared, f.Undeclared, "sent, but not in the schema", "undeclared")
	}
	if kinds, stray := strayKinds(f); stray > 0 {
		add(model.FindingMixedTypes, stray, kinds, "mixed types")
	}
	values := f.Values
	if values == nil {
		return findings
	}
	if len(f.UnusedSymbols) > 0 && values.Count >= enough {
		add(model.FindingUnusedSymbols, 0, "declared: "+strings.Join(f.UnusedSymbols, ", "), "%s never seen", nameFew(f.UnusedSymbols))
	}
	if n := values.NaN + values.Infinite; n > 0 {
		add(model.FindingNotFinite, n, "left out of the range and the mean", "%d NaN or infinite", n)
	}
	texts := f.Kinds[model.KindString] - f.Empty
	if f.Kinds[model.KindString] > 0 && f.Empty > 0 && f.Null > 0 && len(f.Kinds) == 1 {
		add(model.FindingEmptyAndNull, f.Empty, `both null and "" are in use`, "%d empty strings", f.Empty)
	}
	// Keys and headers have no other type to be.
	if texts < enough || f.Role == model.RoleKeys || f.Parent < 0 || f.Path.Within(model.HeaderRoot) || f.Personal() != nil {
		return findings
	}
	if values.Traits.Of(model.TraitNumber) == texts {
		add(model.FindingNumberAsText, texts, "every value reads as a number", "numbers as text")
	}
	if values.Traits.Of(model.TraitTime) == texts && f.Declared != nil && f.Declared.Logical == "" {
		add(model.FindingTimeAsText, texts, "every value reads as a date or time", "dates as text")
	}
	return findings
}

func nameFew(names []string) string {
	if len(names) > 2 {
		return fmt.Sprintf("%d symbols", len(names))
	}
	return strings.Join(names, ", ")
}

// strayKinds counts the values that are not of the declared kind or, with none
// declared, of the commonest. It also lists what was found.
func strayKinds(f *model.FieldProfile) (kinds string, stray int64) {
	families := map[model.Kind]int64{}
	var total, commonest int64
	var listed []string
	for kind := range model.KindCount {
		if n := f.Kinds[kind]; n > 0 {
			families[family(kind)] += n
			total, commonest = total+n, max(commonest, families[family(kind)])
			listed = append(listed, fmt.Sprintf("%d %s", n, kind))
		}
	}
	switch declared := f.Declared; {
	case declared == nil:
		stray = total - commonest
	case slices.Contains([]model.Kind{model.KindAny, model.KindEnum, model.KindNull}, declared.Kind), declared.Recursive, declared.Cut:
	default:
		stray = total - families[family(declared.Kind)]
		listed = append(listed, "declared "+declared.Label())
	}
	return strings.Join(listed, ", "), stray
}

// family groups the kinds that one declared type can give.
func family(kind model.Kind) model.Kind {
	switch {
	case kind.IsNumber():
		return model.KindInt
	case kind.IsText():
		return model.KindString
	case kind == model.KindMap:
		return model.KindRecord
	default:
		return kind
	}
}
