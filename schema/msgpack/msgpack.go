// Package msgpack walks MessagePack.
//
// A map is reported as a record, and a key that is not text by its printed form. The timestamp extension is
// a timestamp, and any other extension is its bytes. A walk fails with [ErrMalformed], [model.ErrTooDeep]
// or [model.ErrTrailing].
package msgpack

import (
	"encoding/binary"
	"errors"
	"math"
	"unicode/utf8"

	"topiclens/model"
	"topiclens/schema/internal/itemreader"
)

// ErrMalformed means that the data is cut off, or is not MessagePack.
var ErrMalformed = errors.New("malformed MessagePack")

// The first bytes of values, as the specification names them. Where a format has
// several widths, these follow its first code, and each is twice as wide as the last.
const (
	fixMap         = 0x80
	fixArray       = 0x90
	fixStr         = 0xa0
	nilCode        = 0xc0
	falseCode      = 0xc2
	trueCode       = 0xc3
	bin8           = 0xc4
	ext8           = 0xc7
	float32Code    = 0xca
	float64Code    = 0xcb
	uint8Code      = 0xcc
	int8Code       = 0xd0
	fixExt1        = 0xd4
	str8           = 0xd9
	array16        = 0xdc
	map16          = 0xde
	negativeFixInt = 0xe0
)

// timestampType is the extension type -1.
const timestampType = 0xff

// Walker reads one MessagePack value.
type Walker struct{}

// Walk implements [model.Walker].
func (Walker) Walk(data []byte, v model.Visitor) error {
	w := walk{Reader: itemreader.New(data, v, ErrMalformed)}
	w.value(0)
	return w.Finish()
}

// walk is the state of one pass.
type walk struct{ itemreader.Reader }

// value reports the next value, which lies inside depth containers.
func (w *walk) value(depth int) {
	code := byte(w.Unsigned(1))
	switch {
	case code >= fixMap && code < fixArray:
		w.container(model.KindRecord, uint64(code-fixMap), depth+1)
	case code >= fixArray && code < fixStr:
		w.container(model.KindArray, uint64(code-fixArray), depth+1)
	case code == map16, code == map16+1:
		w.container(model.KindRecord, w.Unsigned(2<<(code-map16)), depth+1)
	case code == array16, code == array16+1:
		w.container(model.KindArray, w.Unsigned(2<<(code-array16)), depth+1)
	default:
		w.Scalar(w.scalar(code))
	}
}

func (w *walk) container(kind model.Kind, size uint64, depth int) {
	w.Begin(kind, depth)
	for count := uint64(0); count < size && !w.Failed(); count++ {
		if kind == model.KindRecord {
			w.Member(w.scalar(byte(w.Unsigned(1))))
		}
		w.value(depth)
	}
	w.End()
}

// scalar reads the rest of the value that starts with code. It fails for a container.
func (w *walk) scalar(code byte) model.Value {
	switch {
	case code < fixMap, code >= negativeFixInt:
		return model.Int(int64(int8(code)))
	case code >= fixStr && code < nilCode:
		return text(w.Take(uint64(code - fixStr)))
	case code == nilCode:
		return model.Null()
	case code == falseCode, code == trueCode:
		return model.Bool(code == trueCode)
	case code >= bin8 && code < ext8:
		return model.Bytes(w.Take(w.Unsigned(1 << (code - bin8))))
	case code >= ext8 && code < float32Code:
		return w.extension(w.Unsigned(1 << (code - ext8)))
	case code == float32Code:
		return model.Float32(math.Float32frombits(uint32(w.Unsigned(4))))
	case code == float64Code:
		return model.Float(math.Float64frombits(w.Unsigned(8)))
	case code >= uint8Code && code < int8Code:
		return model.Uint(w.Unsigned(1 << (code - uint8Code)))
	case code >= int8Code && code < fixExt1:
		return model.Int(w.signed(1 << (code - int8Code)))
	case code >= fixExt1 && code < str8:
		return w.extension(1 << (code - fixExt1))
	case code >= str8 && code < array16:
		return text(w.Take(w.Unsigned(1 << (code - str8))))
	default:
		w.Fail(ErrMalformed)
		return model.Null()
	}
}

// text returns a string, or bytes if it is not UTF-8. Writers from before 2013 had one format for both.
func text(data []byte) model.Value {
	if utf8.Valid(data) {
		return model.String(data)
	}
	return model.Bytes(data)
}

func (w *walk) extension(size uint64) model.Value {
	extensionType := w.Unsigned(1)
	data := w.Take(size)
	if extensionType != timestampType {
		return model.Bytes(data)
	}

	var seconds, nanos uint64
	switch len(data) {
	case 4:
		seconds = uint64(binary.BigEndian.Uint32(data))
	case 8:
		const secondsBits = 34
		both := binary.BigEndian.Uint64(data)
		nanos = both >> secondsBits
		seconds = both & (1<<secondsBits - 1)
	case 12:
		nanos = uint64(binary.BigEndian.Uint32(data))
		seconds = binary.BigEndian.Uint64(data[4:])
	default:
		w.Fail(ErrMalformed)
	}
	if nanos >= 1e9 {
		w.Fail(ErrMalformed)
	}
	return model.Timestamp(int64(seconds), int32(nanos))
}

func (w *walk) signed(width uint64) int64 {
	unusedBits := 64 - 8*width
	return int64(w.Unsigned(width)<<unusedBits) >> unusedBits
}
