package filter

import (
	"bytes"
	"cmp"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"topiclens/model"
)

// literal is the right side of a comparison, in each form that a field may call for.
type literal struct {
	text, lower []byte
	// null and absent are the bare words.
	null, absent bool
	// exact is the number for integers and decimals, and float for floats, which
	// hold the nearest that they can. Each of the three is null if the text is no such thing.
	exact, float, time model.Value
}

func parseLiteral(written string) (literal, error) {
	text, err := unquote(written)
	l := literal{text: []byte(text), lower: []byte(strings.ToLower(text)), null: written == "null", absent: written == "absent"}
	l.time, _ = model.ParseTime(l.text)
	if number, ok := model.ParseNumber(l.text); ok && text == written {
		l.exact, l.float = number, model.Float(number.Approx())
		if whole, fraction, _ := strings.Cut(text, "."); number.Kind == model.KindFloat && len(fraction) <= model.MaxScale {
			if digits, plain := new(big.Int).SetString(whole+fraction, 10); plain {
				l.exact = model.BigNumber(model.KindDecimal, digits, int16(len(fraction)))
			}
		}
	}
	return l, err
}

// holds applies an operator; for unequal it tests equality, which the caller negates.
func (l *literal) holds(op operator, v *model.Value) bool {
	switch {
	case op == contains:
		return v.Kind != model.KindNull && l.isIn(v)
	case l.null || l.absent || !v.Kind.IsScalar() || v.Kind == model.KindNull:
		return l.null && v.Kind == model.KindNull && (op == equal || op == unequal)
	}
	order, comparable := l.compare(v, op != equal && op != unequal)
	switch op {
	case "<":
		return comparable && order < 0
	case "<=":
		return comparable && order <= 0
	case ">":
		return comparable && order > 0
	case ">=":
		return comparable && order >= 0
	default:
		return comparable && order == 0
	}
}

// compare orders a value against the literal. For ordering, text that spells a number or a time is one.
func (l *literal) compare(v *model.Value, ordering bool) (order int, comparable bool) {
	isNumber, isTime := l.exact.Kind != model.KindNull, l.time.Kind != model.KindNull
	switch {
	case !v.IsFinite() && !ordering:
		return cmp.Compare(v.String(), string(l.text)), true
	case v.Kind == model.KindFloat && v.Single:
		return cmp.Compare(float32(v.Float()), float32(l.float.Float())), isNumber && v.Float() == v.Float()
	case v.Kind == model.KindFloat:
		return cmp.Compare(v.Float(), l.float.Float()), isNumber && v.Float() == v.Float()
	case v.Kind.IsNumber():
		return model.Compare(*v, l.exact), isNumber
	case v.Kind.IsTemporal() && isTime:
		return model.Compare(*v, l.time), true
	case v.Kind.IsTemporal() && isNumber:
		return model.Compare(model.Int(v.Int), l.exact), true
	case v.Kind == model.KindBool:
		return cmp.Compare(v.String(), string(l.lower)), true
	case !v.Kind.IsText(), v.Kind == model.KindBytes && bytes.HasPrefix(l.text, []byte("0x")):
		return cmp.Compare(v.String(), string(l.text)), true
	case ordering && isNumber:
		if number, ok := model.ParseNumber(v.Bytes); ok {
			return l.compare(&number, ordering)
		}
		return 0, false
	case ordering && isTime:
		at, ok := model.ParseTime(v.Bytes)
		return model.Compare(at, l.time), ok
	default:
		return bytes.Compare(v.Bytes, l.text), true
	}
}

// isIn reports whether the value's text holds the literal, in any letter case.
func (l *literal) isIn(v *model.Value) bool {
	var room [20]byte
	switch {
	case v.Kind.IsText():
		return containsFold(v.Bytes, l.lower)
	case v.Kind == model.KindInt && v.Bytes == nil:
		return bytes.Contains(strconv.AppendInt(room[:0], v.Int, 10), l.lower)
	case v.Kind == model.KindBool, v.Kind.IsScalar() && len(bytes.Trim(l.lower, "0123456789.:+-etz")) == 0:
		return containsFold([]byte(v.String()), l.lower)
	default:
		return false
	}
}

func containsFold(text, lower []byte) bool {
	if len(lower) == 0 {
		return true
	}
	for i := 0; i+len(lower) <= len(text); i++ {
		if (text[i]|0x20 == lower[0]|0x20 || lower[0] >= utf8.RuneSelf) && equalFold(text[i:i+len(lower)], lower) {
			return true
		}
	}
	return false
}

// equalFold is bytes.EqualFold, which takes any two invalid bytes for equal, for valid text only.
func equalFold(a, b []byte) bool { return bytes.Equal(a, b) || bytes.EqualFold(a, b) && utf8.Valid(a) }
