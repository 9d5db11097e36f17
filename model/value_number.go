package model

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"strconv"
)

// IsFinite reports whether v is anything but NaN or an infinity.
func (v Value) IsFinite() bool {
	const exponent = 0x7ff << 52
	return v.Kind != KindFloat || v.Int&exponent != exponent
}

// Unscaled is the digits of an integer, decimal or temporal value.
func (v Value) Unscaled() *big.Int {
	if v.Bytes == nil {
		return big.NewInt(v.Int)
	}
	n := new(big.Int).SetBytes(v.Bytes)
	if v.Bytes[0]&0x80 != 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(v.Bytes))))
	}
	return n
}

// Rat is the exact magnitude of a finite number, or of a temporal value in seconds.
func (v Value) Rat() *big.Rat {
	switch v.Kind {
	case KindFloat:
		return new(big.Rat).SetFloat64(v.Float())
	case KindDate:
		return new(big.Rat).SetInt64(v.Int * secondsPerDay)
	default:
		return new(big.Rat).SetFrac(v.Unscaled(), BigPow10(v.Scale))
	}
}

// Approx is the float nearest to [Value.Rat].
func (v Value) Approx() float64 {
	switch {
	case v.Kind == KindFloat:
		return v.Float()
	case v.Kind == KindDate:
		return float64(v.Int) * secondsPerDay
	case v.Bytes == nil && int(v.Scale) < len(powers):
		return float64(v.Int) / float64(powers[v.Scale])
	case v.Scale == 0 && len(v.Bytes) == 9 && v.Bytes[0] == 0: // unsigned, as half of all hashes are
		return float64(binary.BigEndian.Uint64(v.Bytes[1:]))
	default:
		f, _ := v.Rat().Float64()
		return f
	}
}

// BigPow10 is ten to the power of n.
func BigPow10(n int16) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// Compare orders values. Numbers compare exactly by magnitude whatever their
// kinds, and so do times; values of unrelated kinds are ordered by kind.
func Compare(a, b Value) int {
	switch {
	case a.Kind == KindFloat && b.Kind == KindFloat:
		return cmp.Compare(a.Float(), b.Float())
	case a.Kind.IsText() && b.Kind.IsText():
		return bytes.Compare(a.Bytes, b.Bytes)
	case a.Kind == b.Kind && a.Scale == b.Scale && a.Bytes == nil && b.Bytes == nil:
		return cmp.Compare(a.Int, b.Int)
	case a.Kind == b.Kind && a.Scale == b.Scale && len(a.Bytes) == len(b.Bytes) && len(a.Bytes) > 0:
		return cmp.Or(cmp.Compare(int8(a.Bytes[0]), int8(b.Bytes[0])), bytes.Compare(a.Bytes, b.Bytes))
	case a.Kind.IsNumber() && b.Kind.IsNumber(), a.Kind.IsTemporal() && b.Kind.IsTemporal():
		// Floats decide unless they are too close to trust.
		x, y := a.Approx(), b.Approx()
		if !a.IsFinite() || !b.IsFinite() || math.Abs(x-y) > 1e-14*math.Abs(x) {
			return cmp.Compare(x, y)
		}
		return a.Rat().Cmp(b.Rat())
	default:
		return cmp.Compare(a.Kind, b.Kind)
	}
}

// ParseNumber reads a number in JSON's syntax without losing a digit: an
// integer of any size, a float if it prints back as the same number, else a
// decimal. A number beyond MaxScale or MaxNumberBytes digits becomes a float.
func ParseNumber(text []byte) (v Value, ok bool) {
	n, ok := scanNumber(text)
	switch {
	case !ok:
		return Value{}, false
	case n.integral && n.digits <= 18:
		return Int(n.mantissa), true
	case !n.exponent && n.digits <= 15 && n.scale < len(powers):
		// Both operands are exact, so the quotient is correctly rounded.
		return Float(float64(n.mantissa) / float64(powers[n.scale])), true
	case n.integral:
		if i, err := strconv.ParseInt(string(text), 10, 64); err == nil {
			return Int(i), true
		}
	}
	f, _ := strconv.ParseFloat(string(text), 64) // out of range gives an infinity, which is counted apart
	var shortest [32]byte
	if n.exponent || n.digits > MaxNumberBytes || n.scale > MaxScale ||
		!n.integral && bytes.Equal(strconv.AppendFloat(shortest[:0], f, 'f', -1, 64), text) {
		return Float(f), true
	}
	unscaled, _ := new(big.Int).SetString(string(bytes.Replace(text, []byte("."), nil, 1)), 10)
	if n.integral {
		return BigNumber(KindInt, unscaled, 0), true
	}
	return BigNumber(KindDecimal, unscaled, int16(n.scale)), true
}

// numeral is the shape of a number's text. Its mantissa holds up to 18 digits.
type numeral struct {
	mantissa           int64
	digits, scale      int
	integral, exponent bool
}

func scanNumber(text []byte) (n numeral, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	whole := n.scanDigits(text)
	if whole == 0 || whole > 1 && text[0] == '0' {
		return n, false
	}
	text = text[whole:]
	n.integral = len(text) == 0
	if len(text) > 0 && text[0] == '.' {
		if n.scale = n.scanDigits(text[1:]); n.scale == 0 {
			return n, false
		}
		text = text[1+n.scale:]
	}
	if negative {
		n.mantissa = -n.mantissa
	}
	n.exponent = len(text) > 0
	return n, !n.exponent || isExponent(text)
}

func (n *numeral) scanDigits(text []byte) int {
	count := 0
	for ; count < len(text) && text[count]-'0' <= 9; count++ {
		n.mantissa = n.mantissa*10 + int64(text[count]-'0')
	}
	n.digits += count
	return count
}

func isExponent(text []byte) bool {
	if len(text) < 2 || text[0]|0x20 != 'e' {
		return false
	}
	if text = text[1:]; text[0] == '+' || text[0] == '-' {
		text = text[1:]
	}
	return len(text) > 0 && new(numeral).scanDigits(text) == len(text)
}
