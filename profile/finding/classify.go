// Package finding notices what a steward should know about a field: personal
// data, and where records differ from what their schema declares.
//
// [Classify] looks at one value and errs on the side of caution. [Policy] weighs
// all of a field's values, with its name and tags, and avoids false alarms.
package finding

import (
	"math"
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
		case b == '@', b == '%': // a URL writes %40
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
	switch v.Kind {
	case model.KindString:
		return classifyText(v.Bytes)
	case model.KindBytes:
		return classifyBinary(v.Bytes) & model.PersonalTraits
	case model.KindInt, model.KindDecimal:
		// A card that went through a data frame is written 4111111111111111.0.
		if v.Int >= leastOf13Digits && v.Scale <= 6 && v.Int%model.Pow10(v.Scale) == 0 {
			return classifyInteger(v.Int / model.Pow10(v.Scale))
		}
	case model.KindFloat:
		if f := math.Float64frombits(uint64(v.Int)); f >= leastOf13Digits && f < 1<<53 && f == math.Trunc(f) {
			return classifyInteger(int64(f))
		}
	}
	return 0
}

const leastOf13Digits = 1e12

func classifyInteger(n int64) model.Traits {
	var room [20]byte
	switch {
	case n < leastOf13Digits:
		return 0
	case n >= 4*leastOf13Digits && isCard(strconv.AppendInt(room[:0], n, 10)): // below that lie timestamps, and no card
		return model.TraitCard
	default:
		return model.TraitNearCard
	}
}

// ClassifyKey says whether a map's key names personal data that its value would not give away.
func ClassifyKey(key []byte) model.Traits {
	const longestName = 64
	if len(key) > longestName || IsData(key) {
		return 0
	}
	switch byName(string(key), model.KindString) {
	case "", looksEmail, looksIBAN, looksIP:
		return 0
	default:
		return model.TraitPersonalKey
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
	// A short key that starts with a letter is a numbered column, such as c10.
	const shortestID = 6
	hex = hex && (len(key) >= shortestID || digits == 0 || key[0] <= '9')
	return longestRun >= 6 || hex && digits > 0 && (len(key) >= 16 || 2*digits > len(key))
}
