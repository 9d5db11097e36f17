// Package itemreader holds what the walkers of CBOR and MessagePack share: reading bytes, keeping the first
// error, and reporting to a visitor until then. A walker thus need not check for an error after each read.
package itemreader

import (
	"unicode/utf8"

	"topiclens/model"
)

// Reader is the state of one pass over an item. After a failure, every read gives zero and nothing more is reported.
type Reader struct {
	rest      []byte
	visitor   model.Visitor
	errCutOff error
	err       error
}

// New returns a reader that fails with errCutOff if the data ends too soon.
func New(data []byte, visitor model.Visitor, errCutOff error) Reader {
	return Reader{rest: data, visitor: visitor, errCutOff: errCutOff}
}

// Fail ends the pass. The first error counts.
func (r *Reader) Fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.rest = nil
}

// Failed reports whether the pass has ended with an error.
func (r *Reader) Failed() bool { return r.err != nil }

// Finish returns the error of the pass, which is [model.ErrTrailing] if bytes are left.
func (r *Reader) Finish() error {
	if len(r.rest) > 0 {
		return model.ErrTrailing
	}
	return r.err
}

// Take reads so many bytes.
func (r *Reader) Take(size uint64) []byte {
	if size > uint64(len(r.rest)) {
		r.Fail(r.errCutOff)
		return nil
	}
	data := r.rest[:size:size]
	r.rest = r.rest[size:]
	return data
}

// Skip reads the next byte if it is b, and reports whether it was.
func (r *Reader) Skip(b byte) bool {
	if len(r.rest) == 0 || r.rest[0] != b {
		return false
	}
	r.rest = r.rest[1:]
	return true
}

// Unsigned reads a big-endian integer of so many bytes.
func (r *Reader) Unsigned(width uint64) uint64 {
	var n uint64
	for _, b := range r.Take(width) {
		n = n<<8 | uint64(b)
	}
	return n
}

// Scalar reports a value.
func (r *Reader) Scalar(value model.Value) {
	if !r.Failed() {
		r.visitor.Scalar(value)
	}
}

// Begin reports the start of a container, or fails if its depth is past [model.MaxDepth].
func (r *Reader) Begin(kind model.Kind, depth int) {
	if depth > model.MaxDepth {
		r.Fail(model.ErrTooDeep)
	}
	if !r.Failed() {
		r.visitor.Begin(kind)
	}
}

// Member reports the key of a map as the name of a member. A key that is not text is named by its printed form.
func (r *Reader) Member(key model.Value) {
	if r.Failed() {
		return
	}
	isText := key.Kind == model.KindString || key.Kind == model.KindBytes && utf8.Valid(key.Bytes)
	if isText {
		r.visitor.Member(key.Bytes)
	} else {
		r.visitor.Member([]byte(key.String()))
	}
}

// End reports the end of a container.
func (r *Reader) End() {
	if !r.Failed() {
		r.visitor.End()
	}
}
