// Package sink delivers proposals. Whatever a sink could not deliver is in its
// outcome, by proposal; one that fails costs no other.
package sink

import (
	"context"

	"topiclens/export/aspect"
)

// Sink takes the proposals of one run. One goroutine uses it at a time.
type Sink interface {
	// Write accepts proposals, in order. It may deliver them later. An error
	// means that the sink can take no more.
	Write(ctx context.Context, proposals []aspect.Proposal) error
	// Close delivers what is left. complete says that the run did not fail; a
	// sink that replaces earlier output does so only then.
	Close(ctx context.Context, complete bool) Outcome
}

// Outcome says what became of a run's proposals.
type Outcome struct {
	Written int
	// Where names the file or the server that has them.
	Where    string
	Failures []Failure
	// Err is a failure of the sink as a whole.
	Err error
}

// Failure is one proposal that was not delivered.
type Failure struct {
	URN, Aspect string
	Err         error
}
