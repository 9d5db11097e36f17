// Package resolve finds the subjects and schemas that belong to a topic.
//
// It starts from the names of subjects, which takes no record. A caller that has read records
// then adds the schemas that they were written with, through [Topic.Encoding].
//
// Nothing here returns an error. A failure of the registry is kept in the [model.Encoding] of the
// side that it affected, beside whatever was found without it.
package resolve

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/schema"
)

// Resolver finds the schemas of the topics of one cluster. It is safe for concurrent use.
type Resolver struct {
	Schemas *schema.Cache
	// SubjectMap maps TOPIC-key and TOPIC-value to subjects, and comes before any naming strategy.
	SubjectMap map[string]string
	// NoTopicRecordNames turns the topic-record-name strategy off.
	NoTopicRecordNames bool
	// TopicNames returns the sorted names of all topics. They show that the
	// subject "pay-eu-Order" belongs to the topic "pay-eu" and not to "pay".
	TopicNames func(context.Context) []string
	// Rules hold overrides by topic pattern. The first that matches a topic counts.
	Rules []Rule
}

// Topic holds the schemas of one topic, and decodes its records. It is safe for concurrent use.
type Topic struct {
	resolver *Resolver
	name     string
	// matches and decoders are indexed by [model.Side].
	matches  [2]match
	decoders [2]*schema.Decoder
	// guesses is nil until the topic has learned from a sample.
	guesses   atomic.Pointer[guesses]
	envelopes envelopes
}

// Open looks up a topic's subjects by name. The overrides come before the resolver's rules.
func (r *Resolver) Open(ctx context.Context, name string, overrides Overrides) *Topic {
	return r.open(ctx, name, r.withRules(name, overrides))
}

// OpenAsDetected is [Resolver.Open] with neither overrides nor rules.
func (r *Resolver) OpenAsDetected(ctx context.Context, name string) *Topic {
	return r.open(ctx, name, Overrides{})
}

func (r *Resolver) open(ctx context.Context, name string, overrides Overrides) *Topic {
	t := &Topic{resolver: r, name: name}
	matches := [2]match{
		model.ValueSide: r.matchSide(ctx, name, model.ValueSide, overrides.Value),
		model.KeySide:   r.matchSide(ctx, name, model.KeySide, overrides.Key),
	}
	if !strings.HasPrefix(name, "__") {
		r.matchAliases(ctx, name, &matches, overrides)
	}
	t.openSide(model.ValueSide, matches[model.ValueSide], overrides.Value)
	t.openSide(model.KeySide, matches[model.KeySide], overrides.Key)
	return t
}

func (t *Topic) openSide(side model.Side, found match, overrides schema.Overrides) {
	t.matches[side] = found
	t.decoders[side] = t.resolver.Schemas.Decoder(schema.DecoderConfig{
		Topic:     t.name,
		Side:      side,
		Subjects:  found.schemas,
		Overrides: overrides,
	})
}

// Learn settles the formats and the guesses from some records, unless they are settled already.
func (t *Topic) Learn(ctx context.Context, records []model.Record) {
	for _, decoder := range t.decoders {
		decoder.DetectFormat(ctx, records)
	}
	t.envelopes.learn(records)
	t.learnGuesses(ctx, records)
}

// Open finds how to walk both sides of a record. It may wait for the registry.
func (t *Topic) Open(ctx context.Context, record *model.Record) model.DecodableRecord {
	var opened model.DecodableRecord
	t.OpenInto(ctx, record, &opened)
	return opened
}

// OpenInto is [Topic.Open] for a loop over many records, where copying each result would take a fifth of the time.
func (t *Topic) OpenInto(ctx context.Context, record *model.Record, opened *model.DecodableRecord) {
	opened.Record = record
	opened.Topic = t.name
	opened.HeaderGuesses = nil
	t.openPayload(ctx, model.KeySide, record, &opened.KeyPayload)
	t.openPayload(ctx, model.ValueSide, record, &opened.ValuePayload)

	if learned := t.guesses.Load(); learned != nil {
		learned.addTo(opened)
	}
	if opened.ValuePayload.Err != nil {
		t.openCompressed(opened)
	}
}

// openPayload finds how to walk one side of a record, without the guesses.
func (t *Topic) openPayload(ctx context.Context, side model.Side, record *model.Record, opened *model.Payload) {
	*opened = t.decoders[side].Open(ctx, record)
	t.envelopes.open(side, opened)
}

// IsRaw reports whether an override has a side read as plain text or bytes.
func (t *Topic) IsRaw(side model.Side) bool {
	overrides := t.decoders[side].Overrides
	return overrides.IsRaw() && overrides.Scalar == nil
}

// NamedSchemas returns how many schemas the names of subjects gave a side.
func (t *Topic) NamedSchemas(side model.Side) int {
	return len(t.matches[side].schemas)
}

// IsSettled reports whether the names gave a side its schema for certain, so that records could add nothing.
func (t *Topic) IsSettled(side model.Side) bool {
	found := t.matches[side]
	if len(found.schemas) == 0 || found.err != nil {
		return false
	}
	return found.method != model.ByTopicRecordName && !found.schemas[0].Ambiguous()
}

// MetOutage reports whether an outage of the registry cost the topic a schema.
// Opening the topic again may then give a better result.
func (t *Topic) MetOutage() bool {
	for side, decoder := range t.decoders {
		if diag.IsRetriable(t.matches[side].err) || diag.IsRetriable(decoder.LookupError()) {
			return true
		}
	}
	return false
}

// Fingerprint returns a text that changes whenever the names of subjects give another result.
func (t *Topic) Fingerprint() string {
	var text strings.Builder
	for _, found := range t.matches {
		fmt.Fprintln(&text, found.err, found.warnings)
		for _, compiled := range found.schemas {
			fmt.Fprintln(&text, compiled.Schema.Subject, compiled.Schema.Version, compiled.Schema.ID)
		}
	}
	return text.String()
}
