// Package serde reads what Kafka's own serializers write without naming a schema: Java's numbers, the windowed
// keys of Kafka Streams, and the records of the brokers' internal topics. It also reads Protobuf by field number.
//
// Each format is a [model.Walker], for when the user or the topic's name declares it, and
// most are a [payload.Encoding] too, for when it must be guessed. Malformed data fails with a constant error.
package serde

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/schema/payload"
)

// Scalar is one of Java's serializers for a value of a fixed size. All are big-endian.
type Scalar struct {
	// Name is Java's name for the type.
	Name string
	size int
	// value converts the bytes, which are given as a signed number.
	value func(bits int64) model.Value
	// isLikely reports whether values are more likely of this type than other data of the same size. They are distinct.
	isLikely  func(values []model.Value) bool
	errMisfit error
}

// Scalars are Java's serializers, in the order in which they are guessed.
var Scalars = []*Scalar{
	newScalar("long", 8, model.Int, areLikelyLongs),
	newScalar("double", 8, doubleValue, areLikelyDoubles),
	newScalar("int", 4, model.Int, areLikelyInts),
	newScalar("float", 4, floatValue, areLikelyFloats),
	newScalar("short", 2, model.Int, areLikelyShorts),
	newScalar("boolean", 1, booleanValue, areLikelyBooleans),
}

func newScalar(name string, size int, value func(int64) model.Value, isLikely func([]model.Value) bool) *Scalar {
	errMisfit := diag.Errorf(diag.Malformed, "not the %d bytes of a Java %s", size, name)
	return &Scalar{Name: name, size: size, value: value, isLikely: isLikely, errMisfit: errMisfit}
}

// ScalarNamed returns the serializer for a type, or nil.
func ScalarNamed(name string) *Scalar {
	for _, scalar := range Scalars {
		if scalar.Name == name {
			return scalar
		}
	}
	return nil
}

// Walk implements [model.Walker].
func (s *Scalar) Walk(data []byte, v model.Visitor) error {
	if len(data) != s.size {
		return s.errMisfit
	}
	v.Scalar(s.read(data))
	return nil
}

func (s *Scalar) read(data []byte) model.Value {
	bits := int64(int8(data[0]))
	for _, b := range data[1:] {
		bits = bits<<8 | int64(b)
	}
	return s.value(bits)
}

func doubleValue(bits int64) model.Value { return model.Float(math.Float64frombits(uint64(bits))) }
func floatValue(bits int64) model.Value  { return model.Float32(math.Float32frombits(uint32(bits))) }

// booleanValue leaves any byte but 0 and 1 a number.
func booleanValue(bits int64) model.Value {
	if bits == 0 || bits == 1 {
		return model.Bool(bits == 1)
	}
	return model.Int(bits)
}

// encoding returns the guess that a key, a value or a header is of this type.
func (s *Scalar) encoding() *payload.Encoding {
	return &payload.Encoding{
		Name:    s.Name,
		Applies: isWhole,
		Read:    func(written model.Value, v model.Visitor) error { return s.Walk(binaryContent(written), v) },
		Fits: func(evidence *payload.Evidence) bool {
			if !isUniform(evidence) {
				return false
			}
			var values []model.Value
			for _, data := range evidence.DistinctContents() {
				values = append(values, s.read(data))
			}
			return s.isLikely(values)
		},
	}
}

// Random bytes are a number of any of these types, so each test asks for what random bytes rarely have.
// The fewer the values, the more it asks of each. manyValues is where the most lenient tests start.
const manyValues = 8

func areLikelyLongs(values []model.Value) bool {
	if len(values) >= manyValues {
		return fitInBits(values, 56) || areCloseTogether(values)
	}
	return fitInBits(values, 48)
}

func areLikelyInts(values []model.Value) bool {
	if len(values) >= manyValues {
		return fitInBits(values, 28) // One more bit would let in the IPv4 addresses 10.x.x.x.
	}
	return fitInBits(values, 24)
}

func areLikelyShorts(values []model.Value) bool {
	if len(values) >= manyValues {
		return fitInBits(values, 12)
	}
	return fitInBits(values, 9)
}

// areLikelyBooleans asks for both values, since a byte that is always 1 may as well be a version.
func areLikelyBooleans(values []model.Value) bool {
	return len(values) == 2 && values[0].Kind == model.KindBool && values[1].Kind == model.KindBool
}

// areLikelyDoubles lets the results of arithmetic, which use all digits, count only where there are many.
func areLikelyDoubles(values []model.Value) bool {
	for _, value := range values {
		hasTooManyDigits := len(values) < manyValues && significantDigits(value.Float(), 64) > 12
		if !isEverydayFloat(value.Float()) || hasTooManyDigits {
			return false
		}
	}
	return true
}

// areLikelyFloats asks for few digits, because a quarter of all bit patterns have an everyday size.
func areLikelyFloats(values []model.Value) bool {
	maxDigits := 3
	if len(values) >= manyValues {
		maxDigits = 6
	}
	for _, value := range values {
		if !isEverydayFloat(value.Float()) || significantDigits(value.Float(), 32) > maxDigits {
			return false
		}
	}
	return true
}

// areCloseTogether reports whether large longs share their highest bits, as Snowflake ids and times in nanoseconds do.
// Doubles of one magnitude share them too, so these are ruled out.
func areCloseTogether(values []model.Value) bool {
	const maxDistance = 1 << 53
	first := values[0].Int
	if first < 0 || isEverydayFloat(doubleValue(first).Float()) {
		return false
	}
	isFar := func(value model.Value) bool {
		return value.Int < 0 || max(value.Int, first)-min(value.Int, first) > maxDistance
	}
	return !slices.ContainsFunc(values, isFar)
}

// fitInBits reports whether all values fit a signed integer of that width.
func fitInBits(values []model.Value, width int) bool {
	limit := int64(1) << (width - 1)
	for _, value := range values {
		if value.Int < -limit || value.Int >= limit {
			return false
		}
	}
	return true
}

func isEverydayFloat(f float64) bool {
	isInRange := math.Abs(f) >= 1e-9 && math.Abs(f) <= 1e15
	return f == 0 || isInRange
}

// significantDigits returns how many digits it takes to write a finite float of 32 or 64 bits.
func significantDigits(f float64, bitSize int) int {
	mantissa, _, _ := strings.Cut(strconv.FormatFloat(math.Abs(f), 'e', -1, bitSize), "e")
	return len(strings.Replace(mantissa, ".", "", 1))
}

func readLong(data []byte) int64 { return int64(binary.BigEndian.Uint64(data)) }

// binaryContent returns the bytes of a scalar that is binary or text, and nil for any other.
// Binary data comes as text whenever it happens to be valid UTF-8.
func binaryContent(v model.Value) []byte {
	if v.Kind == model.KindBytes || v.Kind == model.KindString {
		return v.Bytes
	}
	return nil
}

// IsPrintable reports whether data is UTF-8 with no control character but white space and the escape of a colour.
func IsPrintable(data []byte) bool {
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		isControl := unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t' && r != '\x1b'
		isInvalid := r == utf8.RuneError && size == 1
		if isControl || isInvalid {
			return false
		}
		data = data[size:]
	}
	return true
}
