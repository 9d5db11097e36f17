package resolve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"topiclens/model"
	"topiclens/schema"
	"topiclens/schema/infer"
	"topiclens/schema/registry"
)

// Encoding describes one side of the topic. It joins the schemas that the names of
// subjects gave with those in seen, which records were written with. seen may be empty.
func (t *Topic) Encoding(ctx context.Context, side model.Side, seen []*model.Schema) model.Encoding {
	found := t.matches[side]
	encoding := model.Encoding{
		Method:    found.method,
		Format:    t.decoders[side].DetectedFormat(),
		Err:       found.err,
		Warnings:  slices.Clone(found.warnings),
		Envelopes: t.envelopes.of(side),
	}
	t.addLookupFailures(&encoding, side)

	for _, compiled := range found.schemas {
		if !t.isUsedByKeysOnly(compiled.Schema, side, seen) {
			addMessagesInUse(&encoding, compiled, seen)
		}
	}
	t.addSeenSchemas(ctx, &encoding, side, seen)
	if len(encoding.Schemas) == 0 {
		encoding.Method = model.Unresolved
		return encoding
	}

	// The topic's own subject stays first, since it gives the dataset its name and description.
	if len(found.schemas) > 0 && found.method != model.ByTopicRecordName {
		slices.SortStableFunc(encoding.Schemas[1:], compareNames)
	} else {
		slices.SortStableFunc(encoding.Schemas, compareNames)
	}
	encoding.Format = encoding.Schemas[0].Format
	encoding.Envelopes = append(encoding.Envelopes, encoding.Schemas[0].Envelopes()...)

	for _, s := range encoding.Schemas {
		encoding.Warnings = append(encoding.Warnings, s.Warnings...)
		if s.Deleted {
			warnf(&encoding, "subject %s is deleted; its records still decode, but it is not exported", s.Subject)
		}
	}
	return encoding
}

// addLookupFailures reports the schemas that records named and the decoder could not get.
func (t *Topic) addLookupFailures(encoding *model.Encoding, side model.Side) {
	decoder := t.decoders[side]
	hasSubject := t.NamedSchemas(side) > 0

	isUnread := encoding.Format == model.FormatFramed || encoding.Format == model.FormatGlue

	fault := decoder.LookupError()
	switch {
	case errors.Is(fault, schema.ErrNoRegistry):
		if !hasSubject && encoding.Format != model.FormatBytes {
			warnf(encoding, "its records name a schema, but %s", fault)
		}
	case errors.Is(fault, registry.ErrUnavailable), fault != nil && !hasSubject:
		keepFirstError(encoding, fault)
	case isUnread && decoder.MissingSchemaError() != nil:
		warnf(encoding, "its records do not decode: %s", decoder.MissingSchemaError())
	}
}

// isUsedByKeysOnly detects the TOPIC-RECORD subject of a key. By its name alone it looks like a value's.
func (t *Topic) isUsedByKeysOnly(named *model.Schema, side model.Side, seen []*model.Schema) bool {
	if side != model.ValueSide || t.matches[side].method != model.ByTopicRecordName {
		return false
	}
	usedByValues := slices.ContainsFunc(seen, func(s *model.Schema) bool { return s.ID == named.ID })
	return !usedByValues && t.decoders[model.KeySide].HasSubject(named.Subject)
}

// addMessagesInUse adds a subject's schema. Of a Protobuf file with several messages, it adds those that records used.
func addMessagesInUse(encoding *model.Encoding, compiled *schema.Compiled, seen []*model.Schema) {
	isUnusedFile := encoding.Method == model.ByFile && len(seen) == 0
	if !compiled.Ambiguous() || isUnusedFile {
		encoding.Schemas = append(encoding.Schemas, compiled.Schema)
		return
	}

	var messages []*model.Schema
	for _, s := range seen {
		message, err := compiled.Message(s.Root.TypeName)
		if err == nil && !slices.Contains(messages, message.Schema) {
			messages = append(messages, message.Schema)
		}
	}
	if len(messages) == 0 {
		warnf(encoding, "no record shows which message of %s is used; took the first, %s",
			compiled.Schema.Subject, compiled.Schema.Root.TypeName)
		messages = append(messages, compiled.Schema)
	}
	slices.SortFunc(messages, compareNames)
	encoding.Schemas = append(encoding.Schemas, messages...)
}

// addSeenSchemas adds the record types that only records showed. The newest version of each stands for its type.
func (t *Topic) addSeenSchemas(ctx context.Context, encoding *model.Encoding, side model.Side, seen []*model.Schema) {
	newestFirst := slices.Clone(seen)
	slices.SortFunc(newestFirst, func(a, b *model.Schema) int {
		return cmp.Or(b.Version-a.Version, b.ID-a.ID)
	})

	for _, s := range newestFirst {
		method := schema.Strategy(t.name, side, s.Subject, s)
		if method == model.ByTopicRecordName && t.resolver.NoTopicRecordNames {
			continue
		}
		i := slices.IndexFunc(encoding.Schemas, func(have *model.Schema) bool { return have.Name() == s.Name() })
		if i >= 0 {
			encoding.Warnings = warnOfSameName(encoding.Warnings, encoding.Schemas[i], s)
			continue
		}

		if len(encoding.Schemas) == 0 {
			encoding.Method = method
		}
		latest, err := t.resolver.latestVersion(ctx, s, method)
		if errors.Is(err, registry.ErrUnavailable) {
			keepFirstError(encoding, err)
		}
		encoding.Schemas = append(encoding.Schemas, latest)
	}
}

// latestVersion returns the newest schema of the subject that a naming strategy gives a record's
// schema. If there is none, or with an error, it returns the record's own schema.
func (r *Resolver) latestVersion(ctx context.Context, s *model.Schema, method model.Method) (*model.Schema, error) {
	// A subject that follows no strategy may be another topic's, and may have changed for that topic alone.
	if s.Deleted || method == model.BySchemaID {
		return s, nil
	}

	latest, err := r.Schemas.Latest(ctx, s.Subject)
	// The messages of a Protobuf file share its id, though each has a subject of its own.
	registryContext, name := model.SplitSubject(s.Subject)
	if method == model.ByRecordName && s.Format == model.FormatProtobuf && name != s.Root.TypeName {
		if own, ownErr := r.Schemas.Latest(ctx, registryContext+s.Root.TypeName); ownErr == nil {
			latest = own
			err = nil
		}
	}
	if err != nil {
		return s, err
	}

	if message, err := latest.Message(s.Root.TypeName); err == nil {
		latest = message
	}
	if latest.Schema.Name() != s.Name() {
		return s, nil
	}
	return latest.Schema, nil
}

// Infer gives a side the fields that a profile of its records shows, unless a schema gives it any.
func Infer(encoding *model.Encoding, side model.Side, profile *model.Profile) {
	if slices.ContainsFunc(encoding.Schemas, func(s *model.Schema) bool { return s.Root != nil }) {
		return
	}
	root := infer.Tree(profile, side.Root())
	if root == nil {
		return
	}

	if encoding.Format != model.FormatText && encoding.Format != model.FormatBytes {
		encoding.Format = model.FormatJSON
	}
	if side == model.ValueSide {
		encoding.Envelopes = append(encoding.Envelopes, profile.Envelopes()...)
	}
	encoding.Method = model.ByInference
	encoding.Schemas = []*model.Schema{{Format: encoding.Format, Root: root}}

	warnOfDataNames(encoding, side, profile)
	for i := range profile.Fields {
		field := &profile.Fields[i]
		mayLackMembers := field.Capped && field.Kind == model.KindRecord
		if mayLackMembers && field.Path.Root() == side.Root() {
			warnf(encoding, "the inferred schema lacks some fields: %s", field.Caps[0])
			return
		}
	}
}

// warnOfDataNames warns of each object that has both fields and members whose names are data. Only
// the fields are in the inferred schema. The warning does not repeat the other names, which may be personal.
func warnOfDataNames(encoding *model.Encoding, side model.Side, profile *model.Profile) {
	for i := range profile.Fields {
		field := &profile.Fields[i]
		if field.Role != model.RoleValues || field.Parent < 0 || field.Path.Root() != side.Root() {
			continue
		}
		if profile.Fields[field.Parent].Kind == model.KindRecord {
			warnf(encoding, "the inferred schema lacks the members at %s, whose names look like data "+
				"(an id, a date, an address or over 200 bytes)", field.Path)
		}
	}
}

func compareNames(a, b *model.Schema) int { return cmp.Compare(a.Name(), b.Name()) }

func warnf(encoding *model.Encoding, format string, args ...any) {
	encoding.Warnings = append(encoding.Warnings, fmt.Sprintf(format, args...))
}

func keepFirstError(encoding *model.Encoding, err error) {
	if encoding.Err == nil {
		encoding.Err = err
	}
}
