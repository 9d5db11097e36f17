package resolve

import (
	"context"
	"iter"

	"topiclens/model"
	"topiclens/schema/payload"
	"topiclens/schema/serde"
)

// SampleSize is the most records that a topic learns its guesses from.
const SampleSize = 500

// guesses are what a topic's sample showed. Each is nil if it showed nothing.
type guesses struct {
	value   model.Guesses
	key     model.Guesses
	headers model.Guesses
}

func (g *guesses) addTo(record *model.DecodableRecord) {
	record.ValuePayload.Guesses = g.value
	record.KeyPayload.Guesses = g.key
	record.HeaderGuesses = g.headers
}

// learnGuesses learns from the first records that it is given. After that the guesses
// never change, so every worker reads a record in the same way.
func (t *Topic) learnGuesses(ctx context.Context, records []model.Record) {
	if len(records) == 0 || t.guesses.Load() != nil {
		return
	}

	sample := make([]*model.Record, min(len(records), SampleSize))
	millis := make([]int64, len(sample))
	for i := range sample {
		sample[i] = &records[i*len(records)/len(sample)]
		millis[i] = sample[i].Millis
	}

	learn := func(root model.Path, parts iter.Seq[model.Walkable]) model.Guesses {
		encodings := t.encodings(root)
		if len(encodings) == 0 {
			return nil
		}
		return payload.Learn(root, parts, append(encodings, payload.Epochs(millis)...))
	}
	learned := &guesses{
		value:   learn(model.ValueRoot, t.payloadsOf(ctx, model.ValueSide, sample)),
		key:     learn(model.KeyRoot, t.payloadsOf(ctx, model.KeySide, sample)),
		headers: learn(model.HeaderRoot, headersOf(sample)),
	}
	if ctx.Err() == nil {
		t.guesses.CompareAndSwap(nil, learned)
	}
}

// payloadsOf yields the keys or the values of records, without guesses. Each is valid until the next.
func (t *Topic) payloadsOf(ctx context.Context, side model.Side, records []*model.Record) iter.Seq[model.Walkable] {
	return func(yield func(model.Walkable) bool) {
		var opened model.Payload
		for _, record := range records {
			t.openPayload(ctx, side, record, &opened)
			if !yield(&opened) {
				return
			}
		}
	}
}

// headersOf yields the headers of those records that have any. Each is valid until the next.
func headersOf(records []*model.Record) iter.Seq[model.Walkable] {
	return func(yield func(model.Walkable) bool) {
		var opened model.DecodableRecord
		for _, record := range records {
			opened.Record = record
			if len(record.Headers) > 0 && !yield(opened.WalkableHeaders()) {
				return
			}
		}
	}
}

// openCompressed gives a guess to a value that failed as JSON because it is compressed.
func (t *Topic) openCompressed(record *model.DecodableRecord) {
	decoder := t.decoders[model.ValueSide]
	if decoder.DetectedFormat() != model.FormatJSON || decoder.Overrides.Format != "" {
		return
	}
	if opened, ok := payload.OpenCompressedJSON(record.Value, record.ValuePayload.Guesses); ok {
		record.ValuePayload = opened
	}
}

// encodings returns the encodings to look for below a root, in the order in which they are tried.
func (t *Topic) encodings(root model.Path) []*payload.Encoding {
	general := append(payload.Standard(), serde.Encodings(t.name, root)...)
	if root == model.HeaderRoot {
		return append(payload.Spring(), general...)
	}

	decoder := t.decoders[model.ValueSide]
	if root == model.KeyRoot {
		decoder = t.decoders[model.KeySide]
	}
	if decoder.Overrides.IsRaw() {
		return nil
	}
	return append([]*payload.Encoding{decoder.ContainerEncoding()}, general...)
}
