package filter

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode"

	"topiclens/model"
	"topiclens/model/fieldpath"
)

// literal is the right side of a comparison, or the text of a search.
// It is parsed ahead into every form that the kind of a field may call for.
type literal struct {
	span
	// text is without its quotes, and lower is the same in lower case.
	text     []byte
	lower    []byte
	isQuoted bool
	isInList bool
	// isNull and isAbsent are set for the unquoted words null and absent.
	isNull   bool
	isAbsent bool
	// mayBeInNumberOrTime is set if the text has only characters that numbers and times
	// are written with. For any other literal, a search need not format those values.
	mayBeInNumberOrTime bool

	// exact is the number with all its digits, to compare with integers and decimals. float is the nearest
	// float, to compare with floats, which hold no more than that. Both are null unless the text is an unquoted number.
	exact model.Value
	float model.Value
	// time is null unless the text is a date or a time. isShortTime is set if that leaves out the seconds or more.
	time        model.Value
	isShortTime bool
}

// parseLiteral reads the value at a place in a filter.
func parseLiteral(filter string, place span) (literal, error) {
	typed := place.in(filter)
	text, err := fieldpath.Unquote(typed)
	if err != nil {
		return literal{}, withSpan(filter, place, err)
	}

	l := literal{
		span:     place,
		text:     []byte(text),
		lower:    []byte(strings.ToLower(text)),
		isQuoted: text != typed,
		isNull:   typed == "null",
		isAbsent: typed == "absent",
	}
	l.mayBeInNumberOrTime = len(bytes.Trim(l.lower, "0123456789.:+-etz")) == 0

	if number, ok := model.ParseNumber(l.text); ok && !l.isQuoted {
		l.exact = exactNumber(number, text)
		l.float = model.Float(number.Approx())
	} else if at, ok := model.ParseTime(l.text); ok {
		l.time = at
	} else {
		l.time, l.isShortTime = parseShortTime(text)
	}
	return l, nil
}

// exactNumber turns a number that was parsed as a float, such as 0.1, into the decimal that its text spells.
// It returns any other number, and one with an exponent, as it is.
func exactNumber(number model.Value, text string) model.Value {
	whole, fraction, _ := strings.Cut(text, ".")
	if number.Kind != model.KindFloat || len(fraction) > model.MaxScale {
		return number
	}
	digits, ok := new(big.Int).SetString(whole+fraction, 10)
	if !ok {
		return number
	}
	return model.BigNumber(model.KindDecimal, digits, int16(len(fraction)))
}

// test reports whether "v op literal" is true of a scalar.
func (l *literal) test(op operator, v *model.Value) bool {
	switch {
	case op == contains:
		return v.Kind != model.KindNull && l.isContainedIn(v)
	case v.Kind == model.KindNull:
		return l.isNull
	case l.isNull || l.isAbsent:
		return false
	}
	order, ok := l.compare(v, op.isOrdering())
	return ok && op.accepts(order)
}

// compare returns -1, 0 or 1 as v is less than, equal to or greater than the literal.
// It reports false if the two cannot be compared, as a number and a word cannot.
// isOrdering is set for the operators <, <=, > and >=.
func (l *literal) compare(v *model.Value, isOrdering bool) (order int, ok bool) {
	switch {
	case !v.IsFinite() && !isOrdering: // The literal can be NaN or +Inf.
		return cmp.Compare(v.String(), string(l.text)), true
	case v.Kind == model.KindFloat:
		return l.compareFloat(v)
	case v.Kind.IsNumber():
		return model.Compare(*v, l.exact), l.isNumber()
	case v.Kind.IsTemporal() && l.isTime():
		return model.Compare(*v, l.time), true
	case v.Kind.IsTemporal() && l.isNumber():
		return model.Compare(model.Int(v.Int), l.exact), true
	case v.Kind == model.KindBool:
		return cmp.Compare(v.String(), string(l.lower)), true
	case !v.Kind.IsText(), v.Kind == model.KindBytes && bytes.HasPrefix(l.text, []byte("0x")):
		return cmp.Compare(v.String(), string(l.text)), true
	case isOrdering:
		return l.orderText(v.Bytes)
	default:
		return bytes.Compare(v.Bytes, l.text), true
	}
}

// compareFloat compares at the precision of v, so that the literal 0.1 equals a 32-bit 0.1.
func (l *literal) compareFloat(v *model.Value) (order int, ok bool) {
	if !l.isNumber() || math.IsNaN(v.Float()) {
		return 0, false
	}
	if v.Single {
		return cmp.Compare(float32(v.Float()), float32(l.float.Float())), true
	}
	return cmp.Compare(v.Float(), l.float.Float()), true
}

// orderText orders a text field. If the literal is a number or a time, the text
// is read as one too, so that "1000.5" is greater than 300.
func (l *literal) orderText(text []byte) (order int, ok bool) {
	switch {
	case l.isNumber():
		number, ok := model.ParseNumber(text)
		if !ok {
			return 0, false
		}
		return l.compare(&number, true)
	case l.isTime():
		at, ok := model.ParseTime(text)
		if !ok && l.isShortTime {
			return bytes.Compare(text, l.text), true // The field may be written as the literal is.
		}
		return model.Compare(at, l.time), ok
	default:
		return bytes.Compare(text, l.text), true
	}
}

func (l *literal) isNumber() bool { return l.exact.Kind != model.KindNull }

func (l *literal) isTime() bool { return l.time.Kind != model.KindNull }

func (l *literal) isBoolean() bool { return string(l.lower) == "true" || string(l.lower) == "false" }

// isDuration reports whether the literal is an age as --since takes it, such as 1h or -7d.
// A bare 0 is a duration to a flag, but here it is a number, as in "@time > 0".
func (l *literal) isDuration() bool {
	_, ok := model.ParseSeconds(strings.TrimPrefix(string(l.text), "-"))
	return ok && bytes.ContainsFunc(l.text, unicode.IsLetter)
}

// isContainedIn reports whether the text of a value contains the literal, in any letter case.
func (l *literal) isContainedIn(v *model.Value) bool {
	switch {
	case v.Kind.IsText():
		return containsFold(v.Bytes, l.lower)
	case v.Kind == model.KindInt && v.Bytes == nil && l.mayBeInNumberOrTime:
		var buffer [20]byte
		return bytes.Contains(strconv.AppendInt(buffer[:0], v.Int, 10), l.lower)
	case v.Kind == model.KindBool:
		return strings.Contains(strconv.FormatBool(v.Int != 0), string(l.lower))
	case v.Kind.IsScalar() && l.mayBeInNumberOrTime:
		return containsFold([]byte(v.String()), l.lower)
	default:
		return false
	}
}
