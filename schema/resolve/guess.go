package resolve

import (
	"context"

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

	var values, keys, headers []model.Walkable
	var millis []int64
	size := min(len(records), SampleSize)
	for i := range size {
		var record model.DecodableRecord
		t.openAsWritten(ctx, &records[i*len(records)/size], &record)
		millis = append(millis, record.Millis)
		values = append(values, &record.ValuePayload)
		keys = append(keys, &record.KeyPayload)
		headers = append(headers, record.WalkableHeaders())
	}
	if ctx.Err() != nil {
		return
	}

	learn := func(root model.Path, sample []model.Walkable) model.Guesses {
		encodings := t.encodings(root)
		if len(encodings) == 0 {
			return nil
		}
		return payload.Learn(root, sample, append(encodings, payload.Epochs(millis)...))
	}
	t.guesses.CompareAndSwap(nil, &guesses{
		value:   learn(model.ValueRoot, values),
		key:     learn(model.KeyRoot, keys),
		headers: learn(model.HeaderRoot, headers),
	})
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
