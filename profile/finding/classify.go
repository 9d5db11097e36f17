// Package finding notices what a steward should know about a field: personal
// data, and where records differ from what their schema declares.
//
// [Classify] looks at one value and errs on the side of caution. [Policy] weighs
// all of a field's values, with its name and tags, and avoids false alarms.
package finding

import (
	"strconv"

	"topiclens/model"
)

// The classes of a byte. One pass collects them, and most values need no second.
const (
	digit = 1 << iota
	letter
	at
	dot
	colon
	other
)

var classes = func() (table [256]uint8) {
	for b := range table {
		switch {
		case b >= '0' && b <= '9':
			table[b] = digit
		case b|0x20 >= 'a' && b|0x20 <= 'z':
			table[b] = letter
		case b == '@':
			table[b] = at
		case b == '.':
			table[b] = dot
		case b == ':':
			table[b] = colon
		default:
			table[b] = other
		}
	}
	return table
}()

func isDigit(b byte) bool { return b-'0' <= 9 }
func isWord(b byte) bool  { return classes[b]&(digit|letter) != 0 }

// byteAt is text[i], or zero outside the text.
func byteAt(text []byte, i int) byte {
	if i < 0 || i >= len(text) {
		return 0
	}
	return text[i]
}

// Classify says what a value looks like, or holds somewhere inside it.
func Classify(v *model.Value) model.Traits {
	const leastOf13Digits = 1e12
	switch {
	case v.Kind == model.KindString:
		return classifyText(v.Bytes)
	case v.Kind == model.KindBytes:
		return classifyText(v.Bytes) & model.PersonalTraits
	case (v.Kind == model.KindInt || v.Kind == model.KindDecimal) && v.Scale == 0 && v.Int >= leastOf13Digits:
		var room [20]byte
		if isCard(strconv.AppendInt(room[:0], v.Int, 10)) {
			return model.TraitCard
		}
		return model.TraitNearCard
	default:
		return 0
	}
}

func classifyText(text []byte) (traits model.Traits) {
	var seen uint8
	digits := 0
	for _, b := range text {
		seen |= classes[b]
		digits += int(classes[b] & digit)
	}
	if seen&at != 0 && hasEmail(text) {
		traits |= model.TraitEmail
	}
	if digits >= 8 {
		if _, isTime := model.ParseTime(text); isTime {
			return model.TraitTime
		}
		traits |= scanNumbers(text)
	}
	if digits >= 4 && seen&dot != 0 && hasIPv4(text) || digits > 0 && seen&colon != 0 && hasIPv6(text) {
		traits |= model.TraitIP
	}
	if seen&letter != 0 && len(text) >= shortestSecret && hasSecret(text) {
		traits |= model.TraitSecret
	}
	if digits > 0 && seen&letter == 0 && len(text) <= 20 {
		if _, isNumber := model.ParseNumber(text); isNumber {
			traits |= model.TraitNumber
		}
	}
	return traits
}

// IsData reports whether an object's key is a value, not a name: a number, a
// date, an id, an address or a long text.
func IsData(key []byte) bool {
	const longestName = 200
	if len(key) > longestName || classifyText(key)&^model.TraitNearCard != 0 {
		return true
	}
	digits, run, longestRun, hex := 0, 0, 0, true
	for _, b := range key {
		if run++; isDigit(b) {
			digits, longestRun = digits+1, max(longestRun, run)
		} else {
			run, hex = 0, hex && (b == '-' || b|0x20 >= 'a' && b|0x20 <= 'f')
		}
	}
	return longestRun >= 6 || hex && digits > 0 && (len(key) >= 16 || 2*digits > len(key))
}
