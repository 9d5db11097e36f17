package filter

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"topiclens/model"
)

// wordPattern matches text that needs no quotes as a value.
var wordPattern = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`)

// keywords mean something else unless they are quoted.
var keywords = []string{"and", "or", "null", "absent"}

// Equals returns the filter that picks the records with a value at a path. For null, that includes absences.
func Equals(path model.Path, v model.Value) string {
	if v.Kind == model.KindNull {
		return path.String() + " is null"
	}
	return path.String() + " = " + LiteralFor(path, v)
}

// LiteralFor is [Literal], and also quotes a word that could be taken for a field to compare the path with.
func LiteralFor(path model.Path, v model.Value) string {
	text := Literal(v)
	isWord := v.Kind.IsText() && v.Kind != model.KindBytes && text[0] != '"'
	if isWord && areAlike(path.String(), text) {
		return strconv.Quote(text)
	}
	return text
}

// Literal returns the text that stands for a value in a filter, quoted where it would otherwise be misread.
func Literal(v model.Value) string {
	text := v.String()
	if v.Kind != model.KindString && v.Kind != model.KindEnum {
		return text
	}

	_, isNumber := model.ParseNumber(v.Bytes)
	isKeyword := slices.Contains(keywords, strings.ToLower(text)) || nowPattern.MatchString(text)
	if isNumber || isKeyword || !wordPattern.MatchString(text) {
		return strconv.Quote(text)
	}
	return text
}

// And returns the text of a filter that matches where all the given ones do. It leaves out empty ones.
func And(filters ...string) string {
	var operands []string
	for _, text := range filters {
		if trimmed := strings.TrimSpace(text); trimmed != "" {
			operands = append(operands, trimmed)
		}
	}
	if len(operands) > 1 {
		for i, text := range operands {
			operands[i] = asOperand(text)
		}
	}
	return strings.Join(operands, " and ")
}

// asOperand rewrites a filter so that it keeps its meaning beside an "and".
func asOperand(text string) string {
	f, err := Parse(text)
	if err != nil {
		return text // Whoever parses the result reports the mistake.
	}

	// A lone bracket or quote in plain text could pair with one outside, as in: (smile or :)).
	for _, t := range slices.Backward(f.terms) {
		for _, l := range slices.Backward(t.literals) {
			if !l.isQuoted && strings.ContainsAny(l.in(f.text), `()"'`) && !nowPattern.Match(l.text) {
				text = text[:l.start] + strconv.Quote(string(l.text)) + text[l.end:]
			}
		}
	}
	if f.root.kind == orNode {
		return "(" + text + ")"
	}
	return text
}

// WithOffsets returns a filter in which each time that @time is compared with has the offset of a zone,
// unless it has one already. A filter takes a time without an offset for UTC.
func WithOffsets(text string, zone *time.Location) string {
	f, err := Parse(text)
	if err != nil || f == nil || zone == time.UTC {
		return text // Whoever parses the result reports any mistake.
	}

	for _, t := range slices.Backward(f.terms) {
		if t.isSearch() || t.field.root != timeRoot || t.op.looksInText() {
			continue
		}
		for _, l := range slices.Backward(t.literals) {
			if l.isTime() && !model.HasZone(string(l.text)) {
				at := model.WallClockIn(l.time.Time(), zone)
				text = text[:l.start] + at.Format(time.RFC3339Nano) + text[l.end:]
			}
		}
	}
	return text
}
