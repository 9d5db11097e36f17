package profile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"topiclens/model"
	"topiclens/schema"
	"topiclens/schema/infer"
	"topiclens/schema/registry"
)

// keepProbed is how long a schema that took reading records to find is reused.
const keepProbed = 60 * time.Minute

type probed struct {
	key, value model.Encoding
	gaps       bool
	expires    time.Time
}

// Resolve finds the topic's schemas. It reads records only if the engine has a
// Probe, and the names of subjects leave something open. The error is that of
// reading, and comes with what the names gave.
func (l *Lens) Resolve(ctx context.Context) (*model.Dataset, error) {
	e, probe := l.engine, l.engine.options.Probe
	if probe == nil || l.settled() {
		return l.gather(e.options.Samples).unprofiled(ctx), nil
	}
	if found, ok := e.probed.Load(l.topic.Name); ok && l.nameless() && e.options.Now().Before(found.(*probed).expires) {
		p := found.(*probed)
		return &model.Dataset{Topic: l.topic, Key: p.key, Value: p.value, Gaps: p.gaps}, nil
	}
	g := l.gather(0)
	var err error
	for _, window := range probe.windows(l.topic.Offsets()) {
		err = cmp.Or(err, g.read(ctx, window))
	}
	err = cmp.Or(err, g.close())
	d := g.dataset(ctx)
	if err == nil && d.Value.Method == model.ByInference && d.Key.Err == nil && d.Value.Err == nil {
		e.probed.Store(l.topic.Name, &probed{d.Key, d.Value, d.Gaps, e.options.Now().Add(keepProbed)})
	}
	d.Profile = nil
	return d, err
}

// settled reports whether records could add nothing to what the names gave.
func (l *Lens) settled() bool {
	return !slices.ContainsFunc(l.named[:], func(n named) bool {
		return len(n.writers) == 0 || n.err != nil || n.method == model.ByTopicRecordName || n.writers[0].Ambiguous()
	})
}

func (l *Lens) nameless() bool {
	return !slices.ContainsFunc(l.named[:], func(n named) bool { return len(n.writers) > 0 || n.err != nil })
}

func (p *Probe) windows(offsets int64) []model.Window {
	newest := model.Window{Strategy: model.Latest, Size: p.Size, Timeout: p.Timeout}
	oldest := model.Window{Strategy: model.Full, Size: p.Size, Timeout: p.Timeout}
	switch {
	case p.From == "earliest":
		return []model.Window{oldest}
	case p.From == "latest" || p.Size < 2 || offsets <= p.Size:
		return []model.Window{newest}
	default:
		newest.Size, oldest.Size = p.Size-p.Size/2, p.Size/2
		newest.Timeout, oldest.Timeout = p.Timeout/2, p.Timeout/2
		return []model.Window{newest, oldest}
	}
}

// encoding joins what the names gave with the schemas that records were written with.
func (l *Lens) encoding(ctx context.Context, side model.Side, seen []*model.Schema) model.Encoding {
	n, decoder := l.named[side], l.decoders[side]
	enc := model.Encoding{Method: n.method, Format: decoder.Learned(), Err: n.err, Warnings: slices.Clone(n.warnings)}
	if fault := decoder.Fault(); len(n.writers) == 0 && errors.Is(fault, schema.ErrNoRegistry) {
		enc.Warnings = append(enc.Warnings, "its records name a schema, but "+fault.Error())
	} else if len(n.writers) == 0 {
		enc.Err = cmp.Or(enc.Err, fault)
	}
	for _, w := range n.writers {
		enc.Schemas = append(enc.Schemas, messagesInUse(w, seen, &enc)...)
	}
	// The newest version of each other type goes first, and stands for that type.
	seen = slices.Clone(seen)
	slices.SortFunc(seen, func(a, b *model.Schema) int { return cmp.Or(b.Version-a.Version, b.ID-a.ID) })
	for _, s := range seen {
		method := schema.Strategy(l.topic.Name, side, s.Subject, s)
		if slices.ContainsFunc(enc.Schemas, func(have *model.Schema) bool { return have.Name() == s.Name() }) ||
			method == model.ByTopicRecordName && l.engine.options.NoTopicRecordNames {
			continue
		}
		if len(enc.Schemas) == 0 {
			enc.Method = method
		}
		enc.Schemas = append(enc.Schemas, l.newest(ctx, s, method, &enc))
	}
	// The topic's own subject leads, since it gives the dataset its name and description.
	if own := len(n.writers); own > 0 && n.method != model.ByTopicRecordName {
		slices.SortStableFunc(enc.Schemas[1:], compareNames)
	} else {
		slices.SortStableFunc(enc.Schemas, compareNames)
	}
	for _, s := range enc.Schemas {
		enc.Warnings = append(enc.Warnings, s.Warnings...)
		if s.Deleted {
			enc.Warnings = append(enc.Warnings, fmt.Sprintf("subject %s is deleted; its records still decode, but it is not exported", s.Subject))
		}
	}
	if len(enc.Schemas) == 0 {
		enc.Method = model.Unresolved
	} else {
		enc.Format = enc.Schemas[0].Format
	}
	return enc
}

func compareNames(a, b *model.Schema) int { return cmp.Compare(a.Name(), b.Name()) }

// messagesInUse is a writer's schema; for a Protobuf file of several messages, those that records used.
func messagesInUse(w *schema.Writer, seen []*model.Schema, enc *model.Encoding) (schemas []*model.Schema) {
	if !w.Ambiguous() || enc.Method == model.ByTopicRecordName {
		return []*model.Schema{w.Schema}
	}
	for _, s := range seen {
		if message, err := w.Message(s.Root.TypeName); err == nil && !slices.Contains(schemas, message.Schema) {
			schemas = append(schemas, message.Schema)
		}
	}
	if len(schemas) == 0 {
		enc.Warnings = append(enc.Warnings, fmt.Sprintf("no record shows which message of %s is used; took the first, %s", w.Schema.Subject, w.Schema.Root.TypeName))
		return []*model.Schema{w.Schema}
	}
	slices.SortFunc(schemas, compareNames)
	return schemas
}

// newest is the latest version of the subject that a naming strategy gives a
// record's schema. Any other subject may be another topic's, and have moved on.
func (l *Lens) newest(ctx context.Context, s *model.Schema, method model.Method, enc *model.Encoding) *model.Schema {
	if s.Deleted || method == model.BySchemaID {
		return s
	}
	w, err := l.engine.catalog.Latest(ctx, s.Subject)
	if errors.Is(err, registry.ErrUnavailable) {
		enc.Err = cmp.Or(enc.Err, err)
	}
	if err != nil {
		return s
	}
	if message, err := w.Message(s.Root.TypeName); err == nil {
		w = message
	}
	if w.Schema.Name() != s.Name() {
		return s
	}
	return w.Schema
}

// inferInto gives a side the fields that its records show, unless a schema gives any.
func inferInto(enc *model.Encoding, side model.Side, profile *model.Profile) {
	if slices.ContainsFunc(enc.Schemas, func(s *model.Schema) bool { return s.Root != nil }) {
		return
	}
	root := infer.Tree(profile, side.Root())
	if root == nil {
		return
	}
	if enc.Format != model.FormatText && enc.Format != model.FormatBytes {
		enc.Format = model.FormatJSON
	}
	enc.Method, enc.Schemas = model.ByInference, []*model.Schema{{Format: enc.Format, Root: root}}
}
