package protobuf

import (
	"encoding/binary"
	"math"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"topiclens/model"
)

// blockSize is how much memory [walker.keep] takes at a time.
const blockSize = 1024

// keep copies a short text that is not in the record. A visitor may hold it
// after the walk, so blocks are handed out once and never reused.
func (w *walker) keep(text []byte) []byte {
	if len(text) > len(w.spare) {
		w.spare = make([]byte, blockSize)
	}
	n := copy(w.spare, text)
	kept := w.spare[:n:n]
	w.spare = w.spare[n:]
	return kept
}

func (w *walker) bytes(at uint32) []byte {
	s := w.spans[at]
	return w.data[s.start:s.end:s.end]
}

func (w *walker) bits(f *member, at uint32) uint64 {
	c := w.cursor(at)
	bits, _ := c.number(f.wire) // only the empty span fails, and it reads as zero
	return bits
}

func (w *walker) scalar(f *member, at uint32) model.Value {
	switch f.kind {
	case protoreflect.StringKind:
		return model.String(w.bytes(at))
	case protoreflect.BytesKind:
		return model.Bytes(w.bytes(at))
	default:
		return w.number(f, w.bits(f, at))
	}
}

func (w *walker) number(f *member, bits uint64) model.Value {
	switch f.kind {
	case protoreflect.BoolKind:
		return model.Bool(bits != 0)
	case protoreflect.FloatKind:
		return model.Float32(math.Float32frombits(uint32(bits)))
	case protoreflect.DoubleKind:
		return model.Float(math.Float64frombits(bits))
	case protoreflect.EnumKind:
		return model.Enum(w.symbol(f.enum, int32(bits)))
	}
	if bits > math.MaxInt64 && isUint64(f.kind) {
		// This is model.Uint without its allocations: half of all hashes come here.
		var signed [9]byte
		binary.BigEndian.PutUint64(signed[1:], bits)
		return model.Value{Kind: model.KindInt, Bytes: w.keep(signed[:])}
	}
	return model.Int(integer(f.kind, bits))
}

// symbol names a number that the enum lacks by its digits.
func (w *walker) symbol(e *enum, number int32) []byte {
	if label, ok := e.labels[number]; ok {
		return label
	}
	var digits [11]byte
	return w.keep(strconv.AppendInt(digits[:0], int64(number), 10))
}

func isUint64(kind protoreflect.Kind) bool {
	return kind == protoreflect.Uint64Kind || kind == protoreflect.Fixed64Kind
}

// integer drops the bits that a narrow type has no room for, as Protobuf does.
func integer(kind protoreflect.Kind, bits uint64) int64 {
	switch kind {
	case protoreflect.Int32Kind, protoreflect.Sfixed32Kind:
		return int64(int32(bits))
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return int64(uint32(bits))
	case protoreflect.Sint32Kind:
		return protowire.DecodeZigZag(bits & math.MaxUint32)
	case protoreflect.Sint64Kind:
		return protowire.DecodeZigZag(bits)
	case protoreflect.BoolKind:
		return int64(min(bits, 1))
	default:
		return int64(bits)
	}
}
