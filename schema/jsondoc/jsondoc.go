// Package jsondoc walks JSON records. It allocates only for strings with
// escapes and for numbers too large for 64 bits.
//
// The syntax is RFC 8259's, with allowances for what producers send. A leading byte order
// mark is skipped, a string that is not UTF-8 is reported as it is, and a lone surrogate
// becomes U+FFFD. An object or array may also hold NaN, infinities, fractions such as .5
// and strings with raw control characters, be followed by zero bytes, or be in UTF-16.
//
// A walk fails with [ErrCutOff], [ErrMalformed], [model.ErrTooDeep] or [model.ErrTrailing].
package jsondoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"topiclens/model"
)

var (
	// ErrCutOff means that the text is valid as far as it goes, but ends early.
	ErrCutOff = errors.New("cut-off JSON")
	// ErrMalformed means that no continuation could make the text JSON.
	ErrMalformed = errors.New("malformed JSON")
)

// Walker reads JSON that has no schema: every object is a record, and a string
// stays a string whatever it spells.
type Walker struct{}

// Walk implements [model.Walker].
func (Walker) Walk(data []byte, v model.Visitor) error { return Walk(data, nil, v) }

var walkPool = sync.Pool{New: func() any { return new(walk) }}

// Walk reports the value in data, labelled as guide says. With a nil guide it
// does the same as [Walker.Walk].
func Walk(data []byte, guide Guide, v model.Visitor) error {
	data = TrimBOM(data)
	err := walkText(data, guide, v, false)
	if err == nil {
		return nil
	}
	repaired := Repair(data)
	if bytes.Equal(repaired, data) {
		return explain(err, data)
	}

	var resume resumer
	_ = walkText(data, guide, &resume, false) // It fails again, after the events that v has had.
	resume.out = v
	return explain(walkText(repaired, guide, &resume, true), repaired)
}

// Validate returns the error of data that is not JSON as it stands, without [Repair].
func Validate(data []byte) error {
	return explain(walkText(data, nil, model.Discard{}, false), data)
}

func walkText(data []byte, guide Guide, v model.Visitor, isRepaired bool) error {
	w := walkPool.Get().(*walk)
	w.reset(data)
	w.visitor = v
	w.isRepaired = isRepaired

	err := w.document(guide)

	*w = walk{} // a pooled walk must not keep the record alive
	walkPool.Put(w)
	return err
}

// TrimBOM drops the byte order mark with which some tools start UTF-8 text.
func TrimBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\uFEFF")) }

// explain replaces errSyntax with the error that says whether data is cut off or malformed.
func explain(err error, data []byte) error {
	switch {
	case !errors.Is(err, errSyntax):
		return err
	case isValidPrefix(data):
		return ErrCutOff
	default:
		return ErrMalformed
	}
}

// isValidPrefix reports whether data is the start of valid JSON.
func isValidPrefix(data []byte) bool {
	// Append a byte that JSON never allows, and see whether it is the first fault.
	const neverValid = 0
	err := json.Unmarshal(slices.Concat(data, []byte{neverValid}), new(any))
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	return ok && syntax.Offset > int64(len(data))
}
