package protobuf

import "topiclens/model"

// These read members by position, which the layouts in [wellKnown] guarantee.

func (w *walker) integerAt(m *Message, fr frame, position int) int64 {
	f := &m.members[position]
	return integer(f.kind, w.bits(f, w.first(fr, position)))
}

func (w *walker) timestamp(m *Message, fr frame) {
	seconds, nanos := w.integerAt(m, fr, 0), w.integerAt(m, fr, 1)
	w.visitor.Scalar(model.Timestamp(seconds+nanos/1e9, int32(nanos%1e9)))
}

func (w *walker) decimal(m *Message, fr frame) error {
	unscaled, scale := w.bytes(w.first(fr, 0)), w.integerAt(m, fr, 2)
	if len(unscaled) > model.MaxNumberBytes || scale > model.MaxScale || scale < -model.MaxScale {
		return ErrDecimal
	}
	value := model.Decimal(unscaled, int16(max(scale, 0)))
	if scale < 0 {
		// Java writes 1200 as 12 at scale -2 once its zeros are stripped.
		digits := value.Unscaled()
		value = model.BigNumber(model.KindDecimal, digits.Mul(digits, model.BigPow10(int16(-scale))), 0)
		if len(value.Bytes) > model.MaxNumberBytes {
			return ErrDecimal
		}
	}
	w.visitor.Scalar(value)
	return nil
}

// jsonValue reports null for a Value whose first member, null_value, or no member is set.
func (w *walker) jsonValue(m *Message, fr frame) error {
	for i := 1; i < len(m.members); i++ {
		if at := w.first(fr, i); at != 0 {
			return w.member(&m.members[i], at)
		}
	}
	w.visitor.Scalar(model.Null())
	return nil
}
