package model

import (
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// String is the value as a person reads it: every digit of a number, times in
// RFC 3339 and UTC, bytes in hex. Text is returned as it is, control characters included.
func (v Value) String() string {
	switch v.Kind {
	case KindNull:
		return "null"
	case KindBool:
		return strconv.FormatBool(v.Int != 0)
	case KindInt, KindDecimal:
		return withPoint(v.Unscaled().String(), int(v.Scale))
	case KindFloat:
		return v.floatText()
	case KindBytes:
		return "0x" + hex.EncodeToString(v.Bytes)
	case KindDate:
		return v.Time().Format(time.DateOnly)
	case KindTime:
		return v.Time().Format("15:04:05.999999999")
	case KindTimestamp:
		return v.Time().Format(time.RFC3339Nano)
	default:
		return string(v.Bytes)
	}
}

func (v Value) floatText() string {
	bits, format := 64, byte('f')
	if v.Single {
		bits = 32
	}
	if size := math.Abs(v.Float()); size != 0 && (size < 1e-6 || size >= 1e21) {
		format = 'e'
	}
	return strconv.FormatFloat(v.Float(), format, -1, bits)
}

func withPoint(digits string, scale int) string {
	if scale == 0 {
		return digits
	}
	sign := ""
	if digits[0] == '-' {
		sign, digits = "-", digits[1:]
	}
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
	return sign + digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
}

// AppendJSON appends the value as JSON. Numbers keep every digit; NaN and the
// infinities, which JSON lacks, become text.
func (v Value) AppendJSON(out []byte) []byte {
	switch {
	case v.Kind == KindString, v.Kind == KindEnum:
		return AppendQuoted(out, v.Bytes)
	case v.Kind == KindInt && v.Bytes == nil:
		return strconv.AppendInt(out, v.Int, 10)
	case v.Kind <= KindDecimal && v.IsFinite():
		return append(out, v.String()...)
	default:
		return AppendQuoted(out, []byte(v.String()))
	}
}

// MarshalJSON implements [json.Marshaler] with [Value.AppendJSON].
func (v Value) MarshalJSON() ([]byte, error) { return v.AppendJSON(nil), nil }

// AppendQuoted appends text as a JSON string that is also safe to show in a
// terminal. Invalid UTF-8 becomes U+FFFD.
func AppendQuoted(out, text []byte) []byte {
	out = append(out, '"')
	for _, r := range string(text) {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case IsControl(r):
			out = hex.AppendEncode(append(out, `\u`...), []byte{byte(r >> 8), byte(r)})
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return append(out, '"')
}

// IsControl reports whether a terminal would obey r rather than show it: the
// C0 and C1 controls, DEL, line separators and the marks that reorder text.
func IsControl(r rune) bool {
	return r < 0x20 || r >= 0x7f && r <= 0x9f || r == 0x061c || r == 0x200e || r == 0x200f ||
		r >= 0x2028 && r <= 0x202e || r >= 0x2066 && r <= 0x2069
}

// ParseTime reads an ISO 8601 date, or a date and time with or without a zone.
// Without one the time is UTC.
func ParseTime(text []byte) (Value, bool) {
	if len(text) < len(time.DateOnly) || len(text) > 40 || text[4] != '-' || text[7] != '-' || text[0]-'0' > 9 {
		return Value{}, false
	}
	if len(text) == len(time.DateOnly) {
		t, err := time.Parse(time.DateOnly, string(text))
		return Value{Kind: KindDate, Int: t.Unix() / secondsPerDay}, err == nil
	}
	for _, layout := range [...]string{
		time.RFC3339, "2006-01-02T15:04:05", time.DateTime, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05Z0700",
	} {
		if t, err := time.Parse(layout, string(text)); err == nil {
			return Timestamp(t.Unix(), int32(t.Nanosecond())), true
		}
	}
	return Value{}, false
}
