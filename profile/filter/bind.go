package filter

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

	"topiclens/model"
	"topiclens/model/fieldpath"
)

// fields are what a filter can name: the fields of a topic, or the columns of a table.
type fields interface {
	// typeOf returns what is known of a field's values. It reports false if there is no such field.
	typeOf(field *operand) (fieldType, bool)
	// explainMissing says what to tell the user about a field that typeOf did not find. There may be nothing.
	explainMissing(field *operand) (problem, hint string, isError bool)
	// names returns the spellings to suggest for a misspelt field.
	names() []string
}

// boundFilter is a filter whose meaning is settled: which words are fields, and what time it is. It never changes.
type boundFilter struct {
	root     *node
	terms    []term
	warnings []string
}

// binder makes a boundFilter.
type binder struct {
	text     string
	fields   fields
	now      time.Time
	warnings []string
}

func bind(f *Filter, known fields, now time.Time) (*boundFilter, error) {
	b := &binder{text: f.text, fields: known, now: now}
	terms := slices.Clone(f.terms)
	for i := range terms {
		t := &terms[i]
		if t.isSearch() {
			b.warnOfSyntaxInText(t, len(terms) > 1)
			continue
		}
		t.literals = slices.Clone(t.literals)
		if err := b.bindComparison(t); err != nil {
			return nil, err
		}
	}
	return &boundFilter{root: f.root, terms: terms, warnings: b.warnings}, nil
}

func (b *binder) warnf(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(b.warnings, warning) {
		b.warnings = append(b.warnings, warning)
	}
}

// foreignOperatorPattern captures the first word of a text that reads like a condition of another language.
var foreignOperatorPattern = regexp.MustCompile(`(?i)^(\S+)\s+(?:is|in|not|i?like|between|contains|matches)\s`)

// warnOfSyntaxInText warns of plain text that was probably meant as a condition.
func (b *binder) warnOfSyntaxInText(t *term, hasOtherTerms bool) {
	text := t.in(b.text)
	if leadingNotPattern.MatchString(text) {
		rest := strings.TrimSpace(text[len("not"):])
		b.warnf("%q is searched for as text; to leave out the records with %[2]q, write not %[2]q", text, rest)
	}
	if hasOtherTerms && strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")") {
		b.warnf("%q is searched for with its brackets", text)
	}

	match := foreignOperatorPattern.FindStringSubmatch(text)
	if match == nil {
		return
	}
	if field := b.fieldAt(t.upTo(t.start + len(match[1]))); field != nil {
		if _, exists := b.fields.typeOf(field); exists {
			b.warnf("%q is searched for as text; compare %s with = != < > ~ =~, in (...) or is null", text, field.text)
		}
	}
}

// pathPattern matches a text that is one path.
var pathPattern = regexp.MustCompile(`^` + fieldpath.Syntax + `$`)

// fieldAt reads a part of the filter as a path. It returns nil if that is none.
func (b *binder) fieldAt(place span) *operand {
	if !pathPattern.MatchString(place.in(b.text)) {
		return nil
	}
	field, _ := parseField(b.text, place)
	return field
}

// lookUp returns the type of a field that the filter compares, which is the zero type if nothing is known.
func (b *binder) lookUp(field *operand) (fieldType, error) {
	found, exists := b.fields.typeOf(field)
	if exists {
		return found, nil
	}
	problem, hint, isError := b.fields.explainMissing(field)
	switch {
	case isError:
		return found, errorAt(b.text, field.span, "%s", problem).WithHint(hint)
	case problem != "":
		b.warnf("%s", problem)
	}
	return found, nil
}

func (b *binder) bindComparison(t *term) error {
	left, err := b.lookUp(t.field)
	if err != nil || t.op.looksInText() {
		return err
	}
	for i := range t.literals {
		b.resolveUnits(&t.literals[i], &left)
	}

	t.otherField = b.fieldOnRight(t, &left)
	if t.otherField != nil {
		t.literals = nil
		return b.checkFields(t, &left)
	}
	for i := range t.literals {
		if err := b.checkLiteral(t, &left, &t.literals[i]); err != nil {
			return err
		}
	}
	return nil
}

// resolveUnits gives a literal such as now-1h its time, and one such as 30d its number if the field has that unit.
// The literal keeps its text, so "mode = now" still finds that word.
func (b *binder) resolveUnits(l *literal, left *fieldType) {
	isPlainWord := string(l.lower) == "now" && left.lacksTimes()
	if l.isQuoted || isPlainWord {
		return
	}
	if at, ok := parseRelativeTime(string(l.text), b.now); ok {
		l.time = at
	}

	var quantity float64
	var ok bool
	switch left.unit {
	case Seconds:
		quantity, ok = model.ParseSeconds(string(l.text))
	case Bytes:
		quantity, ok = model.ParseSize(string(l.text))
	}
	if ok {
		l.exact = model.Float(quantity)
		l.float = l.exact
	}
}

// fieldOnRight returns the field that the right side of a comparison names, or nil if that is a value.
//
// A word needs no quotes, so it can be both. In "total > discount" it is the field, because a number cannot be
// compared with a word. In "type = error" it stays a word, even if there is a field of that name.
func (b *binder) fieldOnRight(t *term, left *fieldType) *operand {
	l := &t.literals[0]
	isValue := l.isQuoted || l.isInList || l.isNull || l.isAbsent || l.isNumber() || l.isTime() || l.isBoolean()
	if isValue {
		return nil
	}
	right := b.fieldAt(l.span)
	if right == nil {
		return nil
	}
	isKnownWord := slices.Contains(left.words, right.text)
	if strings.HasPrefix(right.text, "@") && !isKnownWord {
		return right
	}
	if _, exists := b.fields.typeOf(right); !exists {
		return nil
	}

	switch {
	case !isKnownWord && !left.holdsOnlyWords():
		return right
	case !isKnownWord && areAlike(t.field.text, right.text):
		b.warnf("%s compares two fields; write %q to compare with that text", t.in(b.text), right.text)
		return right
	case !isKnownWord:
		b.warnf("%s compares with the text %q; write @value.%[2]s for the field", t.in(b.text), right.text)
	}
	return nil
}

// lastWordPattern finds the last word of a path in snake case or camel case.
var lastWordPattern = regexp.MustCompile(`(?:\p{Lu}?[\p{Ll}\d]+|[\p{Lu}\d]+)$`)

// areAlike reports whether two paths are likely to hold the same sort of text. Their
// names then end in the same word, as billing_country and shipping.country do, or the first is the key.
func areAlike(left, right string) bool {
	if left == string(model.KeyRoot) {
		return true
	}
	word := lastWordPattern.FindString(left)
	return word != "" && left != right && strings.EqualFold(word, lastWordPattern.FindString(right))
}

// checkFields refuses a comparison of two fields whose values can never be compared.
func (b *binder) checkFields(t *term, left *fieldType) error {
	right, err := b.lookUp(t.otherField)
	if err != nil || left.isComparableWith(&right) {
		return err
	}
	return errorAt(b.text, t.otherField.span, "%s cannot be compared: %s holds %s, and %s holds %s",
		t.in(b.text), t.field.text, left.describe(), t.otherField.text, right.describe()).
		WithHint("compare fields of the same type")
}

// checkLiteral refuses a value that the field can never be compared with.
//
// It only warns if the comparison could still be meant. "!=" always holds, and
// "total = unknown" is how one finds the odd record that a sample of JSON did not have.
func (b *binder) checkLiteral(t *term, left *fieldType, l *literal) error {
	if l.isNull || l.isAbsent || left.accepts(t.op, l) {
		return nil
	}

	comparison := t.in(b.text)
	hint := b.hintFor(left, l)
	switch {
	case t.isInequality:
		b.warnf("%s may always hold: %s holds %s; %s", comparison, t.field.text, left.describe(), hint)
	case t.op == equal && !left.isCertain:
		b.warnf("%s may never hold: %s holds %s in the newest records; %s",
			comparison, t.field.text, left.describe(), hint)
	case l.isInList:
		return errorAt(b.text, l.span, "%s can never be %s: it holds %s", t.field.text, l.in(b.text), left.describe()).
			WithHint(hint)
	default:
		return errorAt(b.text, l.span, "%s can never hold: %s holds %s", comparison, t.field.text, left.describe()).
			WithHint(hint)
	}
	return nil
}

// hintFor says what to write in place of a value that does not fit its field.
func (b *binder) hintFor(left *fieldType, l *literal) string {
	text := string(l.text)
	_, isNumber := model.ParseNumber(l.text)
	nearestField := closeMatch(text, b.fields.names())
	switch {
	case left.times && l.isDuration():
		return fmt.Sprintf("write now-%s for that long ago", strings.TrimPrefix(text, "-"))
	case left.numbers && isNumber, left.times && nowPattern.MatchString(text) && l.isQuoted:
		return "leave out the quotes"
	case left.symbols != nil:
		return suggestSymbol(text, left.symbols)
	case nearestField != "" && !l.isInList && !l.isQuoted:
		return "did you mean " + nearestField + "?"
	case left.times:
		return "write a time such as 2026-01-05T10:00:00Z or now-1h"
	case left.unit == Seconds:
		return "write a duration such as 90m or 30d"
	case left.unit == Bytes:
		return "write a size such as 500kB or 2GiB"
	case left.numbers || left.numbersAsText:
		return "write a number, or the name of a field"
	case left.booleans:
		return "write true or false"
	case left.timesOfDay:
		return "write a time of day such as 10:30:00"
	default:
		return "compare one of its fields, or look in all of them with ~"
	}
}

func suggestSymbol(typed string, symbols []string) string {
	const maxListed = 8
	if nearest := closeMatch(typed, symbols); nearest != "" {
		return "did you mean " + nearest + "?"
	}
	if len(symbols) > maxListed {
		symbols = append(slices.Clone(symbols[:maxListed]), "…")
	}
	return "write one of " + strings.Join(symbols, ", ")
}

// closeMatch is a stricter [model.Nearest], for a word that may be spelt as meant: over half of it must match.
func closeMatch(typed string, candidates []string) string {
	nearest := model.Nearest(typed, candidates)
	edits := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(nearest))
	if 2*edits >= len(typed) {
		return ""
	}
	return nearest
}
