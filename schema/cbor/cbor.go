// Package cbor walks CBOR, as RFC 8949 defines it.
//
// A map is reported as a record, and a key that is not text by its printed form. The tags for times, big
// integers and decimal fractions give those values, and any other tag is passed over. A walk fails with
// [ErrMalformed], [model.ErrTooDeep] or [model.ErrTrailing].
package cbor

import (
	"errors"
	"math"
	"math/big"
	"unicode/utf8"

	"topiclens/model"
	"topiclens/schema/internal/itemreader"
)

// ErrMalformed means that the data is cut off, or is not CBOR.
var ErrMalformed = errors.New("malformed CBOR")

// The major types, which are the top three bits of an item's first byte.
const (
	majorUnsigned = iota
	majorNegative
	majorBytes
	majorText
	majorArray
	majorMap
	majorTag
	majorSimple
)

// The values of the other five bits that have a meaning of their own.
const (
	infoFalse      = 20
	infoTrue       = 21
	infoNull       = 22
	infoUndefined  = 23
	infoOneByte    = 24
	infoTwoBytes   = 25
	infoFourBytes  = 26
	infoEightBytes = 27
	infoIndefinite = 31
)

// breakCode ends an item of indefinite length.
const breakCode = 0xff

// Walker reads one CBOR item.
type Walker struct{}

// Walk implements [model.Walker].
func (Walker) Walk(data []byte, v model.Visitor) error {
	w := walk{Reader: itemreader.New(data, v, ErrMalformed)}
	w.value(0)
	return w.Finish()
}

// walk is the state of one pass.
type walk struct{ itemreader.Reader }

// head is the start of an item. Its argument is a number, a length, a tag or the bits of a float.
type head struct {
	major    byte
	info     byte
	argument uint64
}

// value reports the next item, which lies inside depth containers.
func (w *walk) value(depth int) {
	h := w.head()
	for h.major == majorTag && !isScalarTag(h.argument) {
		h = w.head()
	}

	switch h.major {
	case majorArray:
		w.container(model.KindArray, h, depth+1)
	case majorMap:
		w.container(model.KindRecord, h, depth+1)
	default:
		w.Scalar(w.taggedScalar(h))
	}
}

func (w *walk) container(kind model.Kind, h head, depth int) {
	w.Begin(kind, depth)
	for count := uint64(0); w.hasMore(h, count); count++ {
		if kind == model.KindRecord {
			w.Member(w.taggedScalar(w.head()))
		}
		w.value(depth)
	}
	w.End()
}

// hasMore reports whether an item has more parts than the count that were read. It consumes a break code.
func (w *walk) hasMore(h head, count uint64) bool {
	switch {
	case w.Failed():
		return false
	case h.info != infoIndefinite:
		return count < h.argument
	default:
		return !w.Skip(breakCode)
	}
}

// scalar reads the rest of an item. It fails for a container or a tag.
func (w *walk) scalar(h head) model.Value {
	switch h.major {
	case majorUnsigned:
		return model.Uint(h.argument)
	case majorNegative:
		if h.argument <= math.MaxInt64 {
			return model.Int(-1 - int64(h.argument))
		}
		return negative(new(big.Int).SetUint64(h.argument))
	case majorBytes:
		return model.Bytes(w.content(h))
	case majorText:
		text := w.content(h)
		if !utf8.Valid(text) {
			w.Fail(ErrMalformed)
		}
		return model.String(text)
	case majorSimple:
		return w.simple(h)
	default:
		w.Fail(ErrMalformed)
		return model.Null()
	}
}

// negative returns -1 - n, which is how CBOR writes a negative integer.
func negative(n *big.Int) model.Value { return model.BigNumber(model.KindInt, n.Not(n), 0) }

// content reads text or bytes. With an indefinite length they come in chunks, which it joins.
func (w *walk) content(h head) []byte {
	if h.info != infoIndefinite {
		return w.Take(h.argument)
	}
	joined := []byte{}
	for w.hasMore(h, 0) {
		chunk := w.head()
		if chunk.major != h.major || chunk.info == infoIndefinite {
			w.Fail(ErrMalformed)
		}
		joined = append(joined, w.Take(chunk.argument)...)
	}
	return joined
}

func (w *walk) simple(h head) model.Value {
	switch h.info {
	case infoFalse, infoTrue:
		return model.Bool(h.info == infoTrue)
	case infoNull, infoUndefined:
		return model.Null()
	case infoTwoBytes:
		return model.Float32(halfFloat(uint16(h.argument)))
	case infoFourBytes:
		return model.Float32(math.Float32frombits(uint32(h.argument)))
	case infoEightBytes:
		return model.Float(math.Float64frombits(h.argument))
	default:
		w.Fail(ErrMalformed)
		return model.Null()
	}
}

// halfFloat converts a float of 16 bits: a sign, five bits of exponent and ten of fraction.
func halfFloat(bits uint16) float32 {
	const maxExponent = 0x1f
	exponent := int(bits >> 10 & maxExponent)
	fraction := float64(bits & 0x3ff)

	var f float64
	switch {
	case exponent == 0:
		f = math.Ldexp(fraction, -24)
	case exponent < maxExponent:
		f = math.Ldexp(fraction+1024, exponent-25)
	case fraction == 0:
		f = math.Inf(1)
	default:
		f = math.NaN()
	}
	if bits&0x8000 != 0 {
		f = -f
	}
	return float32(f)
}

func (w *walk) head() head {
	first := w.Take(1)
	if len(first) == 0 {
		return head{}
	}

	h := head{major: first[0] >> 5, info: first[0] & 0x1f}
	mayBeIndefinite := h.major >= majorBytes && h.major <= majorMap
	switch {
	case h.info < infoOneByte:
		h.argument = uint64(h.info)
	case h.info <= infoEightBytes:
		h.argument = w.Unsigned(1 << (h.info - infoOneByte))
	case h.info != infoIndefinite || !mayBeIndefinite:
		w.Fail(ErrMalformed)
	}
	return h
}
