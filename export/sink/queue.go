package sink

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"sync"
	"time"

	"topiclens/export/aspect"
	"topiclens/export/datahub"
)

const (
	// linger is how long a batch that is not full waits for more.
	linger = time.Second
	// flushDeadline bounds a flush, and grace what is left of it once its context has ended.
	flushDeadline = 5 * time.Minute
	grace         = time.Second
	// maxOutages is how many deliveries in a row may fail through the target's
	// fault before the rest are given up, so that each does not wait for it anew.
	maxOutages = 8
)

var errInterrupted = errors.New("interrupted before delivery; run again")

// target is where a queue delivers.
type target interface {
	// pack encodes a proposal.
	pack(p *aspect.Proposal) (parcel, error)
	// send delivers parcels of one route. After an error, any of them may be sent again.
	send(ctx context.Context, batch []parcel) error
	// blame says what an error of send is likely to be due to.
	blame(err error) culprit
	close()
}

type culprit int

const (
	theProposal culprit = iota // smaller batches will get the others through
	either                     // the same, unless it keeps happening
	theTarget                  // a later batch may fare better
	theSettings                // nothing will get through
)

// parcel is a proposal that is ready to send.
type parcel struct {
	proposal aspect.Proposal
	route    datahub.Route
	body     []byte
	// cut says what was left out to make it fit.
	cut string
	// flushed makes the parcel a marker: it is called when all before it are settled.
	flushed func()
}

type limits struct {
	lanes, pending         int
	batchCount, batchBytes int
	// patience is how long Write waits for room.
	patience time.Duration
}

// queue is a Sink that batches in the background. All proposals of an entity
// take the same lane, and a lane sends one batch at a time, which keeps their order.
type queue struct {
	limits
	target  target
	inboxes []chan parcel
	workers sync.WaitGroup
	// stop gives up on delivery. The lanes run on, and fail what they hold with the cause.
	stop    context.CancelCauseFunc
	stopped func() error

	mu      sync.Mutex
	outcome Outcome
	outages int
}

func newQueue(ctx context.Context, to target, bounds limits, outcome Outcome) *queue {
	ctx, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	q := &queue{limits: bounds, target: to, outcome: outcome, stop: stop, stopped: func() error { return context.Cause(ctx) }}
	for range bounds.lanes {
		inbox := make(chan parcel, bounds.pending/bounds.lanes)
		q.inboxes = append(q.inboxes, inbox)
		q.workers.Go(func() { q.runLane(ctx, inbox) })
	}
	return q
}

func (q *queue) Write(ctx context.Context, proposals []aspect.Proposal) error {
	var refused error
	for i := range proposals {
		if refused == nil {
			refused = q.enqueue(ctx, &proposals[i])
		}
		if refused != nil {
			q.settle([]parcel{{proposal: proposals[i]}}, refused)
		}
	}
	return refused
}

func (q *queue) enqueue(ctx context.Context, p *aspect.Proposal) error {
	if err := q.stopped(); err != nil {
		return err
	}
	next, err := q.target.pack(p)
	if next.proposal = *p; err != nil {
		q.settle([]parcel{next}, err)
		return nil
	}
	inbox := q.inboxes[crc32.ChecksumIEEE([]byte(p.URN))%uint32(len(q.inboxes))]
	select {
	case inbox <- next: // with room, neither an ended context nor a patience of zero refuses it
		return nil
	default:
	}
	select {
	case inbox <- next:
		return nil
	case <-ctx.Done():
		return errInterrupted
	case <-time.After(q.patience):
		q.stop(fmt.Errorf("%s took no proposal for %s; check that it is healthy", q.outcome.Where, q.patience))
		return q.stopped()
	}
}

func (q *queue) Flush(ctx context.Context) Outcome {
	var lanes sync.WaitGroup
	for _, inbox := range q.inboxes {
		lanes.Add(1)
		go func() { inbox <- parcel{flushed: lanes.Done} }()
	}
	flushed := make(chan struct{})
	go func() { lanes.Wait(); close(flushed) }()
	select {
	case <-flushed:
	case <-time.After(flushDeadline):
		q.stop(fmt.Errorf("%s did not take the last proposals within %s; check that it is healthy", q.outcome.Where, flushDeadline))
	case <-ctx.Done():
		defer time.AfterFunc(grace, func() { q.stop(errInterrupted) }).Stop()
	}
	<-flushed

	q.mu.Lock()
	defer q.mu.Unlock()
	outcome := q.outcome
	outcome.Failures, outcome.Warnings, outcome.Err = slices.Clone(outcome.Failures), slices.Clone(outcome.Warnings), q.stopped()
	return outcome
}

func (q *queue) Close(ctx context.Context, _ bool) Outcome {
	outcome := q.Flush(ctx)
	q.stop(errors.New("the sink is closed"))
	for _, inbox := range q.inboxes {
		close(inbox)
	}
	q.inboxes = nil
	q.workers.Wait()
	q.target.close()
	return outcome
}

func (q *queue) runLane(ctx context.Context, inbox <-chan parcel) {
	var (
		batch []parcel
		size  int
		due   <-chan time.Time
	)
	dispatch := func() {
		if len(batch) > 0 {
			q.deliver(ctx, batch)
		}
		batch, size, due = nil, 0, nil
	}
	for {
		select {
		case <-due:
			dispatch()
		case next, open := <-inbox:
			if !open {
				return
			}
			if next.flushed != nil {
				dispatch()
				next.flushed()
				continue
			}
			if len(batch) > 0 && (next.route != batch[0].route || size+len(next.body) > q.batchBytes) {
				dispatch()
			}
			batch, size = append(batch, next), size+len(next.body)
			if len(batch) == q.batchCount {
				dispatch()
			} else if due == nil {
				due = time.After(linger)
			}
		}
	}
}

// deliver halves a refused batch until the proposals at fault fail alone.
func (q *queue) deliver(ctx context.Context, batch []parcel) {
	err := context.Cause(ctx)
	if err == nil {
		err = q.target.send(ctx, batch)
	}
	if err == nil {
		q.settle(batch, nil)
		return
	}
	switch blamed := q.target.blame(err); {
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case blamed <= either && len(batch) > 1:
		q.deliver(ctx, batch[:len(batch)/2])
		q.deliver(ctx, batch[len(batch)/2:])
		return
	case blamed == theSettings, blamed != theProposal && q.countOutage() >= maxOutages:
		q.stop(err)
	}
	q.settle(batch, err)
}

func (q *queue) countOutage() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.outages++
	return q.outages
}

// settle records parcels as delivered, or with an error as failed.
func (q *queue) settle(batch []parcel, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for i := range batch {
		if err != nil {
			q.outcome.fail(&batch[i].proposal, err)
			continue
		}
		q.outages = 0
		q.outcome.Written++
		if batch[i].cut != "" {
			q.outcome.Warnings = append(q.outcome.Warnings, batch[i].cut)
		}
	}
}
