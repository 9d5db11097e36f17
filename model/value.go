package model

import (
	"bytes"
	"math"
	"math/big"
	"time"
	"unicode/utf8"
)

// Value is one scalar. It is a flat struct so that a walk allocates nothing.
type Value struct {
	Kind Kind
	// Scale is the number of digits after the point of a decimal, or after the
	// second of a time or timestamp.
	Scale int16
	// Single marks a float that was written with 32 bits.
	Single bool
	// Int holds an integer, an unscaled decimal, a boolean (0 or 1), a float's
	// bits, days since the epoch, or ticks since midnight or the epoch.
	Int int64
	// Bytes holds text, bytes or an enum symbol. For an integer or decimal that
	// does not fit Int, it holds the big-endian two's complement.
	Bytes []byte
}

// MaxScale and MaxNumberBytes bound a decimal, so that no record can make
// arithmetic on it slow.
const (
	MaxScale       = 1000
	MaxNumberBytes = 512
)

// Null is the null value, and the zero Value.
func Null() Value { return Value{} }

// Bool makes a boolean.
func Bool(b bool) Value {
	if b {
		return Value{Kind: KindBool, Int: 1}
	}
	return Value{Kind: KindBool}
}

// Int makes an integer.
func Int(n int64) Value { return Value{Kind: KindInt, Int: n} }

// Uint makes an integer from the full unsigned range.
func Uint(n uint64) Value {
	if n <= math.MaxInt64 {
		return Int(int64(n))
	}
	return BigNumber(KindInt, new(big.Int).SetUint64(n), 0)
}

// Float makes a 64-bit float.
func Float(f float64) Value { return Value{Kind: KindFloat, Int: int64(math.Float64bits(f))} }

// Float32 makes a float that prints with the digits of 32 bits.
func Float32(f float32) Value {
	return Value{Kind: KindFloat, Single: true, Int: int64(math.Float64bits(float64(f)))}
}

// Decimal makes a decimal from its unscaled value in big-endian two's complement.
func Decimal(unscaled []byte, scale int16) Value {
	// A fixed-size decimal is mostly sign extension.
	for len(unscaled) > 8 && int8(unscaled[0]) == int8(unscaled[1])>>7 {
		unscaled = unscaled[1:]
	}
	v := Value{Kind: KindDecimal, Scale: scale}
	switch {
	case len(unscaled) > 8:
		v.Bytes = unscaled
	case len(unscaled) > 0:
		v.Int = int64(int8(unscaled[0]))
		for _, b := range unscaled[1:] {
			v.Int = v.Int<<8 | int64(b)
		}
	}
	return v
}

// BigNumber makes an integer or a decimal of any size.
func BigNumber(kind Kind, unscaled *big.Int, scale int16) Value {
	if unscaled.IsInt64() {
		return Value{Kind: kind, Scale: scale, Int: unscaled.Int64()}
	}
	size := unscaled.BitLen()/8 + 1
	if unscaled.Sign() < 0 {
		unscaled = new(big.Int).Add(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*size)))
	}
	v := Decimal(unscaled.FillBytes(make([]byte, size)), scale)
	v.Kind = kind
	return v
}

// String makes a text that shares b.
func String(b []byte) Value { return Value{Kind: KindString, Bytes: b} }

// Bytes makes a binary value that shares b.
func Bytes(b []byte) Value { return Value{Kind: KindBytes, Bytes: b} }

// TextOrBytes makes a text of b if it reads as one, null if it is nil, else bytes.
func TextOrBytes(b []byte) Value {
	switch {
	case b == nil:
		return Null()
	case utf8.Valid(b) && bytes.IndexByte(b, 0) < 0:
		return String(b)
	default:
		return Bytes(b)
	}
}

// Enum makes an enum value that shares symbol.
func Enum(symbol []byte) Value { return Value{Kind: KindEnum, Bytes: symbol} }

// Timestamp makes an instant, at the finest of nanoseconds, microseconds,
// milliseconds and seconds that can hold it.
func Timestamp(seconds int64, nanos int32) Value {
	for scale := int16(9); scale > 0; scale -= 3 {
		if unit := Pow10(scale); seconds < math.MaxInt64/unit && seconds > math.MinInt64/unit {
			return Value{Kind: KindTimestamp, Scale: scale, Int: seconds*unit + int64(nanos)/Pow10(9-scale)}
		}
	}
	return Value{Kind: KindTimestamp, Int: seconds}
}

// Float is the content of a KindFloat.
func (v Value) Float() float64 { return math.Float64frombits(uint64(v.Int)) }

// Time is the content of a temporal value, in UTC. A time of day falls on the epoch's day.
func (v Value) Time() time.Time {
	if v.Kind == KindDate {
		return time.Unix(v.Int*secondsPerDay, 0).UTC()
	}
	unit := Pow10(v.Scale)
	return time.Unix(v.Int/unit, v.Int%unit*Pow10(9-v.Scale)).UTC()
}

// Clone returns a value that shares no memory with v.
func (v Value) Clone() Value {
	if v.Bytes != nil {
		v.Bytes = append([]byte{}, v.Bytes...)
	}
	return v
}

const secondsPerDay = 24 * 60 * 60

var powers = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// Pow10 is ten to the power of n, for n from 0 to 18.
func Pow10(n int16) int64 { return powers[n] }
