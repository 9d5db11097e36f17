package schema

import (
	"context"
	"errors"

	"topiclens/model"
	"topiclens/schema/jsondoc"
	"topiclens/schema/registry"
)

// votesWanted is how many records decide a topic's format.
const votesWanted = 50

// Learn settles the format from some records, unless it is settled. Records
// that decode with a schema outvote any number that do not.
func (d *Decoder) Learn(ctx context.Context, records []model.Record) {
	if d.Learned() != "" {
		return
	}
	votes, cast := map[model.Format]int{}, 0
	for i := 0; i < len(records) && cast < votesWanted; i++ {
		if format := d.sniff(ctx, &records[i]); format != "" {
			votes[format]++
			cast++
		}
	}
	if cast == 0 || ctx.Err() != nil {
		return
	}
	winner := mostVoted(votes, model.FormatAvro, model.FormatProtobuf, model.FormatJSONSchema)
	if votes[winner] == 0 {
		winner = mostVoted(votes, model.FormatJSON, model.FormatFramed, model.FormatGlue, model.FormatText, model.FormatBytes)
		// A subject says that the records ought to have a schema, so binary ones are failures.
		if winner == model.FormatBytes && len(d.Subjects) > 0 {
			winner = d.Subjects[0].Schema.Format
		}
	}
	d.format.CompareAndSwap(nil, &winner)
}

// mostVoted prefers the earlier format in a tie.
func mostVoted(votes map[model.Format]int, formats ...model.Format) model.Format {
	winner := formats[0]
	for _, format := range formats {
		if votes[format] > votes[winner] {
			winner = format
		}
	}
	return winner
}

// sniff says what one record looks like. A leading zero is only a hint.
func (d *Decoder) sniff(ctx context.Context, r *model.Record) model.Format {
	data := d.Side.Of(r)
	f, framed := frameInHeaders(r, d.Side)
	inHeaders := framed
	if !framed {
		f, framed = frameInPrefix(data, d.Overrides.IDBytes)
	}
	switch {
	case data == nil || len(data) == 0 && !framed:
		return ""
	case framed:
		return d.sniffFrame(ctx, f, inHeaders, len(data))
	case isGlue(data):
		return model.FormatGlue
	case startsLikeJSON(data) && walk(jsondoc.Walker{}, data) == nil:
		return model.FormatJSON
	case model.TextOrBytes(data).Kind == model.KindString:
		return model.FormatText
	default:
		return model.FormatBytes
	}
}

func (d *Decoder) sniffFrame(ctx context.Context, f frame, certain bool, size int) model.Format {
	// Integers written big-endian have these sizes, and start with zeros.
	counter := !certain && (size == 8 || size == 16)
	if f.id == (schemaID{}) && d.Overrides.IDBytes == 0 || f.id.number < 0 {
		return model.FormatBytes
	}
	w, err := d.writers.find(ctx, f.id)
	switch {
	case err == nil && decodes(f.open(w)):
		return w.Schema.Format
	case err != nil && startsLikeJSON(f.body) && walk(jsondoc.Walker{}, f.body) == nil:
		return model.FormatJSON
	case counter, !certain && errors.Is(err, registry.ErrNotFound) && f.id.guid != [16]byte{}:
		return model.FormatBytes
	default:
		return model.FormatFramed
	}
}

func decodes(p model.Payload) bool { return p.Walk(discard{}) == nil }

func walk(w model.Walker, data []byte) error { return w.Walk(data, discard{}) }

type discard struct{}

func (discard) Scalar(model.Value) {}
func (discard) Begin(model.Kind)   {}
func (discard) Member([]byte)      {}
func (discard) Branch([]byte)      {}
func (discard) End()               {}
