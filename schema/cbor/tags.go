package cbor

import (
	"math"
	"math/big"

	"topiclens/model"
)

// The tags that turn their content into another scalar.
const (
	tagTimeText = iota
	tagEpochTime
	tagPositiveBig
	tagNegativeBig
	tagDecimal
)

func isScalarTag(tag uint64) bool { return tag <= tagDecimal }

// taggedScalar is [walk.scalar] for an item that may have one of those tags.
func (w *walk) taggedScalar(h head) model.Value {
	if h.major != majorTag {
		return w.scalar(h)
	}
	switch h.argument {
	case tagTimeText:
		text := w.scalar(w.head())
		if at, ok := model.ParseTime(text.Bytes); ok {
			return at
		}
		return text
	case tagEpochTime:
		return epochTime(w.scalar(w.head()))
	case tagDecimal:
		return w.decimal()
	default:
		return w.integer(h)
	}
}

// epochTime returns the time so many seconds after the epoch. Anything else stays as it is.
func epochTime(seconds model.Value) model.Value {
	const endOfYear9999 = 253_402_300_800
	isTime := seconds.Kind.IsNumber() && math.Abs(seconds.Approx()) < endOfYear9999
	if !isTime {
		return seconds
	}
	// A float holds a time of this century to about a microsecond.
	whole, fraction := math.Modf(seconds.Approx())
	return model.Timestamp(int64(whole), int32(math.Round(fraction*1e6))*1000)
}

// integer reads the rest of an integer of any size.
func (w *walk) integer(h head) model.Value {
	if h.major == majorUnsigned || h.major == majorNegative {
		return w.scalar(h)
	}

	isBig := h.major == majorTag && (h.argument == tagPositiveBig || h.argument == tagNegativeBig)
	digits := w.scalar(w.head())
	if !isBig || digits.Kind != model.KindBytes || len(digits.Bytes) > model.MaxNumberBytes {
		w.Fail(ErrMalformed)
		return model.Null()
	}
	n := new(big.Int).SetBytes(digits.Bytes)
	if h.argument == tagNegativeBig {
		return negative(n)
	}
	return model.BigNumber(model.KindInt, n, 0)
}

// decimal reads a decimal fraction, which is an array of an exponent of ten and a mantissa.
func (w *walk) decimal() model.Value {
	if pair := w.head(); pair.major != majorArray || pair.argument != 2 {
		w.Fail(ErrMalformed)
	}
	exponent := w.integer(w.head())
	mantissa := w.integer(w.head())
	if math.Abs(exponent.Approx()) > model.MaxScale {
		w.Fail(ErrMalformed)
	}
	if w.Failed() {
		return model.Null()
	}

	digits := mantissa.Unscaled()
	if exponent.Int > 0 {
		digits.Mul(digits, model.BigPow10(int16(exponent.Int)))
	}
	return model.BigNumber(model.KindDecimal, digits, int16(max(0, -exponent.Int)))
}
