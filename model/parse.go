package model

import (
	"bytes"
	"math"
	"math/big"
	"strconv"
	"time"
)

const (
	// maxInt64Digits is how many digits always fit an int64, and maxFloatDigits how many always fit a float64.
	maxInt64Digits = 18
	maxFloatDigits = 15
)

// ParseNumber reads a number in JSON's syntax without losing a digit. It returns an integer of any
// size, or a float if that prints back as the same number, or else a decimal. A number with an
// exponent, or with more digits than MaxScale or MaxNumberBytes allow, becomes a float.
func ParseNumber(text []byte) (v Value, ok bool) {
	size := CutNumber(text, &v)
	if size == 0 || size < len(text) {
		return Value{}, false
	}
	return v, true
}

// CutNumber is [ParseNumber] for the number that a text starts with. It returns its size, or zero if there is none.
// The number goes into v, which must be null, because the copies of a returned Value cost more than the reading.
func CutNumber(text []byte, v *Value) (size int) {
	n, size := scanNumber(text)
	switch {
	case size == 0:
	case n.isInteger() && n.digits <= maxInt64Digits:
		v.Kind = KindInt
		v.Int = n.mantissa
	case !n.hasExponent && n.digits <= maxFloatDigits && n.scale < len(powersOf10):
		// Both operands are exact, so the quotient is correctly rounded.
		quotient := float64(n.mantissa) / float64(powersOf10[n.scale])
		v.Kind = KindFloat
		v.Int = int64(math.Float64bits(quotient))
	default:
		*v = parseLongNumber(text[:size], n)
	}
	return size
}

// parseLongNumber is the slow path of [CutNumber], for a number with many digits or an exponent.
func parseLongNumber(text []byte, n scannedNumber) Value {
	if n.isInteger() {
		if i, err := strconv.ParseInt(string(text), 10, 64); err == nil {
			return Int(i)
		}
	}

	// A number that is out of range gives an infinity, which the statistics count separately.
	f, _ := strconv.ParseFloat(string(text), 64)
	if n.hasExponent || n.digits > MaxNumberBytes || n.scale > MaxScale {
		return Float(f)
	}
	var buffer [32]byte
	if !n.isInteger() && bytes.Equal(strconv.AppendFloat(buffer[:0], f, 'f', -1, 64), text) {
		return Float(f)
	}

	digits := bytes.Replace(text, []byte("."), nil, 1)
	unscaled, _ := new(big.Int).SetString(string(digits), 10)
	if n.isInteger() {
		return BigNumber(KindInt, unscaled, 0)
	}
	return BigNumber(KindDecimal, unscaled, int16(n.scale))
}

// scannedNumber describes the text of a number.
type scannedNumber struct {
	// mantissa is the digits without the point. It overflows past maxInt64Digits.
	mantissa int64
	// digits counts the digits before the exponent, and scale those of them that are after the point.
	digits      int
	scale       int
	hasExponent bool
}

func (n scannedNumber) isInteger() bool { return n.scale == 0 && !n.hasExponent }

// scanNumber reads the longest number in JSON's syntax that a text starts with. Its size is zero if there is none.
func scanNumber(text []byte) (n scannedNumber, size int) {
	isNegative := len(text) > 0 && text[0] == '-'
	start := 0
	if isNegative {
		start = 1
	}

	mantissa, end := scanDigits(text, start, 0)
	wholeDigits := end - start
	hasLeadingZero := wholeDigits > 1 && text[start] == '0'
	if wholeDigits == 0 || hasLeadingZero {
		return n, 0
	}

	if hasFraction := end+1 < len(text) && text[end] == '.' && isDigit(text[end+1]); hasFraction {
		point := end
		mantissa, end = scanDigits(text, point+1, mantissa)
		n.scale = end - point - 1
	}
	if isNegative {
		mantissa = -mantissa
	}
	n.mantissa = mantissa
	n.digits = wholeDigits + n.scale

	if end < len(text) && (text[end] == 'e' || text[end] == 'E') {
		exponent := exponentSize(text[end:])
		n.hasExponent = exponent > 0
		end += exponent
	}
	return n, end
}

// scanDigits appends the digits from a position on to a mantissa. It returns that, and the position after them.
func scanDigits(text []byte, position int, mantissa int64) (int64, int) {
	for ; position < len(text) && isDigit(text[position]); position++ {
		mantissa = mantissa*10 + int64(text[position]-'0')
	}
	return mantissa, position
}

// exponentSize takes a text that starts with an "e". It returns the size of
// the exponent that this begins, such as "e5" or "E-10", or zero if no digit follows.
func exponentSize(text []byte) int {
	start := len("e")
	if len(text) > start && (text[start] == '+' || text[start] == '-') {
		start++
	}
	_, end := scanDigits(text, start, 0)
	if end == start {
		return 0
	}
	return end
}

func isDigit(b byte) bool { return b-'0' <= 9 }

// timeLayouts are the forms of a date and time that [ParseTime] reads. Each also takes a fraction of a second.
var timeLayouts = []string{
	time.RFC3339,
	"2006-01-02T15:04:05",
	time.DateTime,
	"2006-01-02 15:04:05Z07:00",
	"2006-01-02T15:04:05Z0700",
}

// ParseTime reads an ISO 8601 date, or a date and time. A time without a zone is in UTC.
func ParseTime(text []byte) (Value, bool) {
	// Most text is ruled out here, without the allocations of time.Parse.
	const maxLength = 40
	if len(text) < len(time.DateOnly) || len(text) > maxLength {
		return Value{}, false
	}
	if !isDigit(text[0]) || text[4] != '-' || text[7] != '-' {
		return Value{}, false
	}

	if len(text) == len(time.DateOnly) {
		t, err := time.Parse(time.DateOnly, string(text))
		return Value{Kind: KindDate, Int: t.Unix() / secondsPerDay}, err == nil
	}
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, string(text)); err == nil {
			return Timestamp(t.Unix(), int32(t.Nanosecond())), true
		}
	}
	return Value{}, false
}
