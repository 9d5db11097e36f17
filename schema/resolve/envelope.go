package resolve

import (
	"slices"
	"sync/atomic"

	"topiclens/model"
	"topiclens/schema/connectdata"
	"topiclens/schema/jsondoc"
)

// envelopes holds what a topic's records have shown of their envelopes.
type envelopes struct {
	// connect is indexed by [model.Side].
	connect [2]connectdata.Envelopes
	// inCloudEvents is set if the sample had a Connect envelope as the data of a CloudEvent.
	inCloudEvents atomic.Bool
	// inHeaders is nil until the topic has learned from a sample.
	inHeaders atomic.Pointer[[]model.Envelope]
}

// open replaces a payload of JSON that embeds a Connect schema with what is inside it.
func (e *envelopes) open(side model.Side, payload *model.Payload) {
	if _, isPlainJSON := payload.Walker.(jsondoc.Walker); !isPlainJSON || payload.Schema != nil {
		return
	}
	inner, ok := e.connect[side].Open(payload.Body)
	if !ok && e.inCloudEvents.Load() {
		inner, ok = e.connect[side].OpenCloudEvent(payload.Body)
	}
	if ok {
		inner.Misfit = payload.Misfit
		*payload = inner
	}
}

// learn looks for envelopes in the first records that it is given. A profile could not tell
// those in headers, because it has no headers of dead letters whose values do not decode.
func (e *envelopes) learn(records []model.Record) {
	if len(records) == 0 || e.inHeaders.Load() != nil {
		return
	}
	sample := records[:min(len(records), SampleSize)]

	isInCloudEvent := func(record model.Record) bool {
		_, ok := e.connect[model.ValueSide].OpenCloudEvent(record.Value)
		return ok
	}
	if slices.ContainsFunc(sample, isInCloudEvent) {
		e.inCloudEvents.Store(true)
	}

	var found []model.Envelope
	if slices.ContainsFunc(sample, func(record model.Record) bool { return len(record.Headers) > 0 }) {
		found = model.HeaderEnvelopes(sample)
	}
	e.inHeaders.CompareAndSwap(nil, &found)
}

// of returns the envelopes of a side so far. Those in headers count as the value's.
func (e *envelopes) of(side model.Side) []model.Envelope {
	var found []model.Envelope
	if inHeaders := e.inHeaders.Load(); inHeaders != nil && side == model.ValueSide {
		found = slices.Clone(*inHeaders)
	}
	if e.connect[side].Seen() {
		found = append(found, model.EnvelopeConnect)
	}
	return found
}
