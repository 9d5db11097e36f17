// Package payload guesses what the scalars of a topic hold: JSON in a string, gzip in bytes, a time in a number.
//
// [Learn] looks at a sample of keys, values or headers, and finds the encodings that fit each path. The result
// is a walker around the record's own walker, which reports each guess together with the scalar that was written.
//
// Nothing here fails a record. A scalar that does not fit the guess for its path stays as it was written.
package payload

import (
	"errors"
	"slices"

	"topiclens/model"
)

const (
	// MaxLayers is how many encodings can lie inside each other.
	MaxLayers = 8
	// MaxInflated is how many bytes the encodings in one key, one value or the headers may unpack to.
	MaxInflated = 16 << 20
	// MaxEvents is how many values and names one scalar may hold.
	MaxEvents = 500_000
)

// ErrMismatch is what [Encoding.Read] can return for a scalar that is not in the encoding.
var ErrMismatch = errors.New("not in this encoding")

var errTooLarge = errors.New("past the limit on inflated data")

// ReadFunc reports to v the one value that a scalar holds. With an error, what it has reported is dropped.
// It is never given null, and must be safe for concurrent use.
type ReadFunc func(written model.Value, v model.Visitor) error

// Encoding is one kind of guess.
type Encoding struct {
	// Name is shown to the user, such as "gzip".
	Name string
	// Applies, if set, reports whether the encoding can be at a location at all. Elsewhere it is not tried.
	Applies func(at Location) bool
	// Read reads one scalar. What it reports is searched for further
	// encodings, so an encoding that only wraps bytes reports them as one scalar.
	Read ReadFunc
	// Adapt, if set, returns the Read for one path, given the scalars that the sample has there.
	Adapt func(sample []model.Value) ReadFunc
	// Fits reports whether the sample is evidence enough. It is asked only if Read accepted some value.
	Fits func(evidence *Evidence) bool
	// NeedsInner is set if a scalar counts as read only when another encoding reads the result.
	// Nearly any word is base64 of some bytes, for example.
	NeedsInner bool

	// starts, if set, reports whether a string or bytes begin as the encoding does. Every compression has it.
	starts func(data []byte) bool
	// readsNumber, if set, reports whether Read accepts a number. Without it, Read accepts only strings and bytes.
	readsNumber func(number float64) bool
	// isTime is set if Read reports nothing but a date or a time.
	isTime bool
	// inflate is what a compression has in place of Read.
	inflate func(data []byte, limit int) ([]byte, error)
}

// read is Read for any encoding. It takes what it inflates from budget, even if it then fails.
func (e *Encoding) read(written model.Value, v model.Visitor, budget *int) error {
	if e.inflate == nil {
		return e.Read(written, v)
	}
	data := contentOf(written)
	if !e.starts(data) {
		return ErrMismatch
	}
	inflated, err := e.inflate(data, *budget)
	*budget -= len(inflated)
	if errors.Is(err, errTooLarge) {
		*budget = 0
	}
	if err == nil {
		v.Scalar(model.TextOrBytes(inflated))
	}
	return err
}

// isWorthTrying reports whether the encoding could read any of the scalars at a location. It is much quicker than
// reading them, which matters because most topics need no guess and every encoding is tried on every field.
func (e *Encoding) isWorthTrying(at Location, scalars []model.Value) bool {
	if e.Applies != nil && !e.Applies(at) {
		return false
	}
	for i := range scalars {
		if e.mayRead(&scalars[i]) {
			return true
		}
	}
	return false
}

// mayRead reports whether a scalar is of a kind that the encoding reads, and starts as it must.
func (e *Encoding) mayRead(written *model.Value) bool {
	if written.Kind == model.KindString || written.Kind == model.KindBytes {
		return e.starts == nil || e.starts(written.Bytes)
	}
	return e.readsNumber != nil && written.Kind.IsNumber() && e.readsNumber(written.Approx())
}

// adapted returns the encoding for a path at which the sample has these scalars.
func (e *Encoding) adapted(sample []model.Value) *Encoding {
	if e.Adapt == nil {
		return e
	}
	adapted := *e
	adapted.Read = e.Adapt(sample)
	return &adapted
}

// Location says where in a record some scalars are.
type Location struct {
	// Path has no branches, and Name is that of the last member in it.
	Path model.Path
	Name string
	// Outer are the encodings that the scalars came out of at this same path, from the outermost in.
	// It is empty for a scalar that is directly a member, an item, a key, a value or a header.
	Outer []*Encoding
}

// Evidence is what a sample shows of one encoding at one location.
type Evidence struct {
	Location
	// Accepted are the scalars that Read accepted. Rejected counts the other values, containers
	// included. Neither has nulls, empty text, or what an earlier encoding in the list has taken.
	Accepted []model.Value
	Rejected int
	// Taken counts the values that earlier encodings have taken.
	Taken int

	rejectedScalars []model.Value
	// innerIsCompression is known only for an encoding that needs an inner one.
	innerIsCompression bool
}

// AlwaysFits is the [Encoding.Fits] of an encoding for which one scalar that it reads is evidence enough.
func AlwaysFits(*Evidence) bool { return true }

// Share returns the share of the values that Read accepted, from 0 to 1.
func (e *Evidence) Share() float64 {
	return float64(len(e.Accepted)) / float64(len(e.Accepted)+e.Rejected)
}

// DistinctContents returns the bytes of the accepted scalars in their order, without
// repeats. A repeated value is no further evidence for an encoding.
func (e *Evidence) DistinctContents() [][]byte {
	var contents [][]byte
	seen := map[string]bool{}
	for _, v := range e.Accepted {
		if !seen[string(v.Bytes)] {
			seen[string(v.Bytes)] = true
			contents = append(contents, v.Bytes)
		}
	}
	return contents
}

// wrappers are the encodings that hold other values, in the order in which they are tried.
var wrappers = func() []*Encoding {
	var encodings []*Encoding
	for i := range compressions {
		encodings = append(encodings, compressions[i].encoding())
	}
	return append(encodings, jsonEncoding, xmlEncoding, msgpackEncoding, cborEncoding,
		snappyBlockEncoding, base64Encoding, base64TextEncoding)
}()

// Standard returns the encodings that can be anywhere and need nothing
// but the scalars themselves, in the order in which they are tried.
func Standard() []*Encoding {
	return slices.Concat(wrappers, []*Encoding{timeTextEncoding})
}
