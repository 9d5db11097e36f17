// Package jsondoc walks JSON records. It allocates only for strings with
// escapes and for numbers too large for 64 bits.
//
// The syntax is RFC 8259's, with two allowances for what producers send: a
// leading byte order mark is skipped, and a string that is not UTF-8 is
// reported as it is. A walk fails with [ErrCutOff], [ErrMalformed],
// [model.ErrTooDeep] or [model.ErrTrailing].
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
	// ErrCutOff means that the text is sound as far as it goes, but ends early.
	ErrCutOff = errors.New("cut-off JSON")
	// ErrMalformed means that no continuation could make the text JSON.
	ErrMalformed = errors.New("malformed JSON")
)

// Walker reads JSON that has no schema: every object is a record, and a string
// stays a string whatever it spells.
type Walker struct{}

// Walk implements [model.Walker].
func (Walker) Walk(data []byte, v model.Visitor) error { return Walk(data, nil, v) }

var walks = sync.Pool{New: func() any { return new(walk) }}

// Walk reports the value in data along the routes that guide picks. A nil guide
// makes it the walk of a [Walker].
func Walk(data []byte, guide Guide, v model.Visitor) error {
	data = TrimBOM(data)
	w := walks.Get().(*walk)
	w.in.ResetBytes(data)
	w.out = v
	err := w.document(guide)
	*w = walk{} // a pooled walk must not keep the record alive
	walks.Put(w)
	if err != nil {
		return cause(err, data)
	}
	return nil
}

// TrimBOM drops the byte order mark with which some tools start UTF-8 text.
func TrimBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\uFEFF")) }

// cause replaces the decoder's errors, which quote the record, with fixed ones.
func cause(err error, data []byte) error {
	switch {
	case errors.Is(err, model.ErrTooDeep), errors.Is(err, model.ErrTrailing), errors.Is(err, ErrMalformed):
		return err
	case soundToTheEnd(data):
		return ErrCutOff
	default:
		return ErrMalformed
	}
}

// soundToTheEnd reports whether the first fault in data is its end. jx cannot
// tell: to it "no" is a cut-off null, and an end after a colon is a bad token.
func soundToTheEnd(data []byte) bool {
	const neverValid = 0
	err := json.Unmarshal(slices.Concat(data, []byte{neverValid}), new(any))
	fault, ok := errors.AsType[*json.SyntaxError](err)
	return ok && fault.Offset > int64(len(data))
}
