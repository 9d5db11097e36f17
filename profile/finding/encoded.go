package finding

import (
	"cmp"
	"slices"
	"sync"

	"topiclens/model"
	"topiclens/schema/payload"
)

// This file withholds a scalar, such as a JSON string or gzip, because of what is encoded in it.

// hidesPersonal reports whether a scalar holds something that would be masked if it were
// decoded, or that cannot be looked into. It is for scalars that their topic has no guess for.
func (w *maskWalk) hidesPersonal(v *model.Value, at location) bool {
	if w.isInsideOpened || !payload.LooksEncoded(*v) {
		return false
	}
	if w.fields[at.path].excused == model.PersonalTraits || w.policy.ignores(w.topic, at.path) {
		return false
	}

	opened, isComplete := open(*v)
	if !isComplete || opened.Guess == nil {
		return !isComplete
	}

	inner := maskWalk{Masker: w.Masker, isInsideOpened: true}
	at.field = nil
	inner.maskGuess(opened, at)
	return inner.maskedAny
}

// open returns the tree of all that a scalar could hold, and false if some of it could not be looked into.
func open(v model.Value) (opened *model.Node, isComplete bool) {
	opened = model.BuildNode(func(builder model.GuessVisitor) { isComplete = payload.Open(v, builder) })
	return opened, isComplete
}

// guessHidesMore reports whether the text behind a guess is personal
// in a way that the guess does not show, as a comment in XML can be.
func (w *maskWalk) guessHidesMore(guess *model.NodeGuess, at location) bool {
	isPersonalText := func(v *model.Value) bool { return v.Kind == model.KindString && w.isPersonal(v, at) }
	isStacked := len(guess.Encodings) > 1
	return isPersonalText(&guess.Written) || isStacked && isPersonalText(&guess.Innermost)
}

// annotateEncoded completes the findings of a profile for the fields whose values are encoded.
func (p Policy) annotateEncoded(topic string, profile *model.Profile, columns []*column) {
	if slices.ContainsFunc(columns, (*column).holdsGuessedScalars) {
		p.annotateGuessedScalars(topic, profile, columns)
	}
	masker := sync.OnceValue(func() *Masker { return p.Masker(topic, profile) })

	// Children follow their parents, so going backwards finishes each field before its parent.
	contents := make([]content, len(columns))
	for i, c := range slices.Backward(columns) {
		inside := &contents[i]
		inside.isCapped = inside.isCapped || c.Capped
		if c.Guess != nil {
			inside.applyTo(c)
		}
		if c.markEncodedExamples(masker, inside.isCapped) {
			inside.isPersonal = true
			p.reportEncodedExamples(topic, c)
		}
		if c.Guess != nil && c.Guess.Values != nil {
			c.Guess.Values.Probes = nil // They are not masked, so they must go no further.
		}
		if c.Parent >= 0 {
			contents[c.Parent].add(c, inside)
		}
	}
}

// content is what was found at and below the children of a field.
type content struct {
	isPersonal  bool
	hasFreeText bool
	isCapped    bool
}

func (c *content) add(child *column, below *content) {
	c.isPersonal = c.isPersonal || below.isPersonal || child.Personal() != nil || child.hasSuspectValues()
	c.hasFreeText = c.hasFreeText || below.hasFreeText || child.FreeText == model.FreeTextWithheld
	c.isCapped = c.isCapped || below.isCapped
}

// applyTo withholds the written values of a field with a guess wherever something inside them is withheld.
func (c *content) applyTo(outer *column) {
	outer.Guess.HoldsPersonal = outer.Guess.HoldsPersonal || c.isPersonal
	outer.Guess.HoldsFreeText = c.hasFreeText
	if !outer.isReadWhole(c.isCapped) {
		return
	}

	// Where there are members, they decide, so only they need to be released.
	hasMembers := outer.Guess.Values == nil
	// A time such as "Sun Aug 31 00:29:02 +0000 2014" only reads like words. A mere date could be a birthday.
	isTime := outer.Guess.Kind == model.KindTimestamp
	if hasMembers || isTime {
		outer.FreeText = ""
	}
}

// hasSuspectValues reports whether any value looks personal, even if too few do for a finding.
func (c *column) hasSuspectValues() bool {
	suspect := model.PersonalTraits &^ c.Excused
	hasSuspects := func(values *model.Values) bool { return values != nil && values.Traits.Of(suspect) > 0 }
	return hasSuspects(c.Values) || hasSuspects(c.Guessed().Values)
}

// isReadWhole reports whether the profile has seen all that the field's values hold.
func (c *column) isReadWhole(isCapped bool) bool {
	return c.Guess != nil && c.Values != nil && !isCapped && c.Guess.Count+c.Empty >= c.Values.Count
}

// holdsGuessedScalars reports whether the guess gives single values, such as text from base64.
// A time is left out, since the number or text that it was read from says as much.
func (c *column) holdsGuessedScalars() bool {
	return c.Guess != nil && c.Guess.Values != nil && !c.Guess.Kind.IsTemporal()
}

// annotateGuessedScalars judges such fields again by what they hold. They are personal if either reading is.
func (p Policy) annotateGuessedScalars(topic string, profile *model.Profile, columns []*column) {
	guessed := &model.Profile{Sample: profile.Sample, Fields: make([]model.FieldProfile, len(columns))}
	for i, c := range columns {
		guessed.Fields[i] = *c.Guessed()
		guessed.Fields[i].Findings = nil
		if !c.holdsGuessedScalars() {
			guessed.Fields[i].Values = nil // A second judgement could change their examples.
		}
	}
	p.annotateFields(topic, guessed, columnsOf(topic, guessed))

	isAboutPersonal := func(found model.Finding) bool { return found.Kind == model.FindingPersonal }
	for i, c := range columns {
		if !c.holdsGuessedScalars() {
			continue
		}
		held := &guessed.Fields[i]
		if at := slices.IndexFunc(held.Findings, isAboutPersonal); at >= 0 && !c.IsWhollyPersonal() {
			c.Findings = slices.DeleteFunc(c.Findings, isAboutPersonal)
			c.Findings = slices.Insert(c.Findings, 0, held.Findings[at])
		}
		c.Excused |= held.Excused
		c.FreeText = cmp.Or(held.FreeText, c.FreeText)
		c.Guess.HoldsPersonal = held.Personal() != nil
	}
}

// markEncodedExamples marks the examples that hide personal data, and reports whether there were any.
// Only examples are ever shown, so the field's other values are spared the cost of being opened.
func (c *column) markEncodedExamples(masker func() *Masker, isCapped bool) bool {
	if c.Values == nil || c.Excused&model.PersonalTraits == model.PersonalTraits {
		return false
	}

	markedAny := false
	mark := func(values *model.Values, isReadWhole bool) {
		for _, example := range examplesOf(values) {
			// An example that was cut short cannot be opened. It stays only if the profile saw all of it.
			if example.Cut && isReadWhole || !payload.LooksEncoded(example.Value) {
				continue
			}
			if !isReadWhole {
				opened, _ := open(example.Value)
				example.Unprofiled = opened.Guess != nil
			}
			walk := maskWalk{Masker: masker()}
			if example.Cut || walk.hidesPersonal(&example.Value, location{path: c.Path, meaning: c.meaning}) {
				example.Traits |= model.TraitSecret
				markedAny = true
			}
		}
	}

	mark(c.Values, c.isReadWhole(isCapped))
	if c.Guess != nil && c.Guess.Values != nil {
		mark(c.Guess.Values, false)
	}
	return markedAny
}

// reportEncodedExamples gives a finding to a field in which personal data is encoded too rarely for
// a guess. An example that was marked only because it could not be opened is no evidence.
func (p Policy) reportEncodedExamples(topic string, c *column) {
	if c.Guess != nil || c.HasPersonalFinding() {
		return
	}
	holdsPersonal := func(example model.Example) bool {
		if example.Cut || example.Traits&model.TraitSecret == 0 {
			return false
		}
		opened, isComplete := open(example.Value)
		return isComplete && opened.Guess != nil
	}

	var matched int64
	for _, top := range c.Values.Top {
		if holdsPersonal(top.Example) {
			matched += top.Count
		}
	}
	if matched == 0 && !slices.ContainsFunc(c.Values.Samples, holdsPersonal) {
		return
	}

	c.Findings = slices.Insert(c.Findings, 0, model.Finding{
		Kind:     model.FindingPersonal,
		Summary:  string(model.CategoryUnknown),
		Evidence: "inside encoded values",
		Matched:  max(1, matched),
		Of:       c.Values.Count,
		Extent:   model.SomeValues,
	})
	p.applyDecisions(topic, c.FieldProfile)
}

// examplesOf returns the top values and the samples.
func examplesOf(values *model.Values) []*model.Example {
	var examples []*model.Example
	for i := range values.Top {
		examples = append(examples, &values.Top[i].Example)
	}
	for i := range values.Samples {
		examples = append(examples, &values.Samples[i])
	}
	return examples
}
