package schema

import (
	"context"
	"errors"
	"sync/atomic"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/schema/avro"
	"topiclens/schema/jsondoc"
	"topiclens/schema/payload"
	"topiclens/schema/registry"
	"topiclens/schema/serde"
)

// votesNeeded is how many records decide a topic's format.
const votesNeeded = 50

var (
	errNoID    = errorBySide("no schema id in front", "if it has none, give %s FILE")
	errNotJSON = diag.New(diag.Malformed, "not JSON")
)

// rawJSONErrors are indexed by the topic's format. Such JSON can be shown, but the topic's consumers fail on it.
var rawJSONErrors = map[model.Format]error{
	model.FormatAvro:       diag.New(diag.Malformed, "raw JSON does not fit a topic of Avro"),
	model.FormatProtobuf:   diag.New(diag.Malformed, "raw JSON does not fit a topic of Protobuf"),
	model.FormatJSONSchema: diag.New(diag.Malformed, "raw JSON does not fit a topic with schema ids"),
}

// errorBySide returns an error for each [model.Side]. The hint takes the flag that gives the side a schema.
func errorBySide(cause, hint string) (errs [2]error) {
	for _, side := range []model.Side{model.ValueSide, model.KeySide} {
		errs[side] = diag.New(diag.Malformed, cause).WithHintf(hint, side.Flag("schema"))
	}
	return errs
}

// Overrides replace what a decoder would find out by itself.
type Overrides struct {
	// Format, if set, is the format of every value.
	Format model.Format
	// Schema, if set, reads every value that has no schema id which the registry knows.
	Schema *Compiled
	// IDBytes is the width of a schema id, 4 or 8. With 0, each record's bytes decide.
	IDBytes int
	// Scalar, if set, is the Java type that the bytes hold. Format is then [model.FormatBytes].
	Scalar *serde.Scalar
	// Window, if set, is the window at the end of every key. The other fields describe the key before it.
	Window *serde.Window
}

// IsRaw reports whether the data is to be read as text, bytes or a Java type, without a schema or a guess.
func (o Overrides) IsRaw() bool { return o.Format == model.FormatText || o.Format == model.FormatBytes }

// Allows reports whether values may be read in a format. JSON includes JSON with a schema.
func (o Overrides) Allows(format model.Format) bool {
	if o.Format == model.FormatJSON && format == model.FormatJSONSchema {
		return true
	}
	return o.Format == "" || o.Format == format
}

// DecoderConfig describes one side of one topic: its keys or its values.
type DecoderConfig struct {
	Topic string
	Side  model.Side
	// Subjects hold the topic's schemas as found by name. They give the registry
	// context of the topic's ids, and their own ids need no request.
	Subjects  []*Compiled
	Overrides Overrides
}

// Decoder opens the keys or the values of one topic. It decides on the topic's format once, from its
// first records, and holds every record to that. So a broken record is a failure, and a binary counter
// that starts with a zero is not taken for a schema id. A Decoder is safe for concurrent use.
type Decoder struct {
	DecoderConfig
	schemas *schemaFinder
	// format is nil until it has been decided.
	format atomic.Pointer[model.Format]
	// layout is nil until the decoder has seen a record that is not empty.
	layout atomic.Pointer[layout]
	// isInternal is set for a topic that the brokers write, unless the user overrides its format.
	isInternal bool

	// newestBare and olderBare are the schemas of the Subjects that can read a body without an id.
	newestBare []*Compiled
	olderBare  memo[struct{}, []*Compiled]
	containers containerReader
}

// layout is what a topic's first records showed beside their format. Most topics have neither part.
type layout struct {
	// window is the one that the keys end in, or nil.
	window *serde.Window
	// bare holds the schemas to try, in order, if the records name none.
	bare []*Compiled
}

// Decoder returns a decoder for one side of a topic.
func (c *Cache) Decoder(config DecoderConfig) *Decoder {
	d := &Decoder{DecoderConfig: config, schemas: newSchemaFinder(c, config)}
	switch {
	case config.Overrides.Format != "":
		d.format.Store(&config.Overrides.Format)
	case config.Overrides.Schema != nil:
		d.format.Store(&config.Overrides.Schema.Schema.Format)
	case serde.IsInternal(config.Topic):
		d.isInternal = true
		d.format.Store(new(model.FormatBytes))
	}
	if config.Overrides.Schema == nil {
		d.newestBare = bareCandidates(config.Subjects)
	}
	return d
}

// ContainerEncoding returns the guess that bytes are an Avro container file.
func (d *Decoder) ContainerEncoding() *payload.Encoding { return d.containers.encoding() }

// LookupError returns an error that kept the decoder from a schema which records named, or nil.
// A schema that does not exist is no fault: [Decoder.MissingSchemaError] reports that.
func (d *Decoder) LookupError() error {
	return d.schemas.firstError(func(err error) bool { return !errors.Is(err, registry.ErrNotFound) })
}

// MissingSchemaError returns the error of one schema that records named and the registry does not have, or nil.
func (d *Decoder) MissingSchemaError() error {
	return d.schemas.firstError(func(err error) bool { return errors.Is(err, registry.ErrNotFound) })
}

// HasSubject reports whether a subject is among the decoder's Subjects, or holds a schema that records named.
func (d *Decoder) HasSubject(subject string) bool { return d.schemas.hasSubject(subject) }

// DetectedFormat returns the topic's format, or "" while no record has shown it.
func (d *Decoder) DetectedFormat() model.Format {
	if format := d.format.Load(); format != nil {
		return *format
	}
	return ""
}

// DetectFormat decides on the format from some records, unless it has been decided. Each record
// votes, and those that decode with a schema outvote any number that do not.
func (d *Decoder) DetectFormat(ctx context.Context, records []model.Record) {
	d.detectLayout(ctx, records)
	if d.DetectedFormat() != "" {
		return
	}

	votes := map[model.Format]int{}
	total := 0
	for i := 0; i < len(records) && total < votesNeeded; i++ {
		if format := d.guessFormat(ctx, d.withoutWindow(&records[i])); format != "" {
			votes[format]++
			total++
		}
	}
	if total == 0 || ctx.Err() != nil {
		return
	}

	winner := mostVoted(votes, model.FormatAvro, model.FormatProtobuf, model.FormatJSONSchema)
	if votes[winner] == 0 {
		winner = mostVoted(votes,
			model.FormatJSON, model.FormatFramed, model.FormatGlue, model.FormatText, model.FormatBytes)
		// A subject says that the records ought to have a schema, so binary ones are failures.
		if winner == model.FormatBytes && len(d.Subjects) > 0 {
			winner = d.Subjects[0].Schema.Format
		}
	}
	d.format.CompareAndSwap(nil, &winner)
}

// detectLayout looks for windowed keys and for bare bodies, once. Either of them decides the format too.
func (d *Decoder) detectLayout(ctx context.Context, records []model.Record) {
	if d.layout.Load() != nil || d.isInternal || d.Overrides.IsRaw() || d.Overrides.Schema != nil {
		return
	}
	var sample []*model.Record
	for i := 0; i < len(records) && len(sample) < votesNeeded; i++ {
		if record := d.withoutWindow(&records[i]); len(d.Side.Of(record)) > 0 {
			sample = append(sample, record)
		}
	}
	if len(sample) == 0 {
		return
	}

	found := &layout{bare: d.findBareSchemas(ctx, sample)}
	if found.bare == nil {
		found.window = d.findWindow(ctx, sample)
	}
	if ctx.Err() != nil || !d.layout.CompareAndSwap(nil, found) {
		return
	}
	switch {
	case found.bare != nil:
		d.format.CompareAndSwap(nil, &found.bare[0].Schema.Format)
	case found.window != nil:
		d.format.CompareAndSwap(nil, new(model.FormatBytes))
	}
}

// mostVoted returns the format with the most votes, and the earlier one in a tie.
func mostVoted(votes map[model.Format]int, formats ...model.Format) model.Format {
	winner := formats[0]
	for _, format := range formats {
		if votes[format] > votes[winner] {
			winner = format
		}
	}
	return winner
}

// nullAsText is what Connect's JSON converter writes for a deleted row. It does not show a topic to be text or JSON.
const nullAsText = "null"

// guessFormat returns the format that one record looks like, or "" if it is null, empty or [nullAsText].
func (d *Decoder) guessFormat(ctx context.Context, record *model.Record) model.Format {
	data := d.Side.Of(record)
	if data == nil {
		return ""
	}
	if f, ok := frameInHeaders(record, d.Side); ok {
		return d.guessFrameFormat(ctx, f, len(data))
	}
	if f, ok := frameInData(data, d.Overrides.IDBytes); ok {
		return d.guessFrameFormat(ctx, f, len(data))
	}

	switch {
	case len(data) == 0, string(data) == nullAsText:
		return ""
	case isJSONDocument(data):
		return model.FormatJSON
	case len(d.newestBare) > 0 && !serde.IsPrintable(data):
		// Short Avro and Protobuf are often valid UTF-8.
		return model.FormatBytes
	case model.TextOrBytes(data).Kind == model.KindString:
		return model.FormatText
	default:
		return model.FormatBytes
	}
}

// guessFrameFormat returns the format of a record that seems to have a schema id, and has size bytes.
// An id in a header is certain. An id in front may be other binary data that starts with a 0 or a 1.
func (d *Decoder) guessFrameFormat(ctx context.Context, f frame, size int) model.Format {
	isAllZeros := f.id == schemaID{} && d.Overrides.IDBytes == 0
	isNegative := f.id.number < 0 && f.id.series != avroFingerprint
	if isAllZeros || isNegative {
		return model.FormatBytes
	}

	compiled, err := d.schemas.find(ctx, f.id)
	switch {
	case err == nil && decodes(f.open(compiled)):
		return compiled.Schema.Format
	case f.style == gluePrefix:
		return model.FormatGlue
	case err != nil && isJSONDocument(f.body):
		return model.FormatJSON
	case f.isPrefix() && hasCounterSize(size):
		return model.FormatBytes
	case f.isPrefix() && f.id.isGUID() && errors.Is(err, registry.ErrNotFound):
		return model.FormatBytes
	default:
		return model.FormatFramed
	}
}

// hasCounterSize reports whether data of this size may be big-endian integers, which start with zeros as an id does.
func hasCounterSize(size int) bool { return size == 8 || size == 16 }

// Open returns the record's key or value together with the walker that reads it, or with the reason why none does.
func (d *Decoder) Open(ctx context.Context, record *model.Record) model.Payload {
	data := d.Side.Of(record)
	if data == nil {
		return model.Payload{}
	}
	switch {
	case d.isInternal:
		return model.Payload{Walker: serde.InternalWalker(d.Topic, d.Side, record.Key), Body: data}
	case d.Overrides.Window != nil:
		return d.openInDeclaredWindow(ctx, record)
	default:
		return d.openData(ctx, record)
	}
}

// openData is [Decoder.Open] for a key or a value that is not null, and has no window that the user named.
func (d *Decoder) openData(ctx context.Context, record *model.Record) model.Payload {
	data := d.Side.Of(record)
	if len(record.Headers) > 0 && !d.Overrides.IsRaw() {
		if f, ok := frameInHeaders(record, d.Side); ok {
			return d.openWithHeader(ctx, f)
		}
	}

	format := d.DetectedFormat()
	if format == "" {
		format = d.guessFormat(ctx, record)
	}
	found := d.layout.Load()
	switch {
	case avro.IsContainer(data) && d.Overrides.Allows(model.FormatAvro):
		return d.containers.open(data)
	case d.Overrides.Schema != nil:
		return d.openWithFile(ctx, data)
	case len(data) == 0:
		return model.Payload{Err: model.ErrEmpty}
	case d.Overrides.Scalar != nil:
		return model.Payload{Walker: d.Overrides.Scalar, Body: data}
	case found != nil && found.window != nil:
		return d.openInGuessedWindow(ctx, found.window, data)
	case found != nil && found.bare != nil:
		return d.openInBareTopic(ctx, found.bare, data)
	case format == "" && string(data) == nullAsText:
		return jsonPayload(data)
	case format == model.FormatBytes:
		return d.openBytes(data)
	case format == model.FormatText:
		return d.openText(ctx, data)
	}

	if f, ok := frameInData(data, d.Overrides.IDBytes); ok {
		return d.openFrame(ctx, f)
	}
	return d.openUnframed(data, format)
}

// openWithHeader opens a record whose header has a schema id. If that fails, it tries an id
// in front, because a program that copies records can leave an old header on a new body.
func (d *Decoder) openWithHeader(ctx context.Context, f frame) model.Payload {
	payload := d.openFrame(ctx, f)
	if prefix, ok := frameInPrefix(f.body, d.Overrides.IDBytes); ok && !decodes(payload) {
		if other := d.openFrame(ctx, prefix); decodes(other) {
			return other
		}
	}
	return payload
}

// openFrame opens a body with the schema that its id names, or else with the user's schema, or else as JSON.
func (d *Decoder) openFrame(ctx context.Context, f frame) model.Payload {
	compiled, err := d.schemas.find(ctx, f.id)
	switch {
	case err == nil && d.Overrides.Allows(compiled.Schema.Format):
		return f.open(compiled)
	case d.Overrides.Schema != nil:
		return f.open(d.Overrides.Schema)
	case err == nil:
		return model.Payload{Err: diag.Errorf(diag.Malformed,
			"written as %s, though %s is %s", compiled.Schema.Format, d.Side.Flag("format"), d.Overrides.Format)}
	case d.Overrides.Allows(model.FormatJSON) && f.style != gluePrefix && isJSONDocument(f.body):
		return jsonWithoutSchema(f.body, err)
	default:
		return model.Payload{Err: err}
	}
}

// openText opens a record of a text topic. If the topic has moved on to a schema, its new records still decode.
func (d *Decoder) openText(ctx context.Context, data []byte) model.Payload {
	if f, ok := frameInData(data, d.Overrides.IDBytes); ok && d.Overrides.Format == "" {
		if payload := d.openFrame(ctx, f); decodes(payload) {
			return payload
		}
	}
	return model.Payload{Walker: textWalker{}, Body: data}
}

// openWithFile opens a record with the user's schema. It tries the whole
// record first, because a body without a schema id can start like one.
func (d *Decoder) openWithFile(ctx context.Context, data []byte) model.Payload {
	payload := d.Overrides.Schema.payload(data)
	f, mayHaveID := frameInData(data, d.Overrides.IDBytes)
	if !mayHaveID {
		return payload
	}
	if bare, fits := d.Overrides.Schema.openBare(data); fits {
		return bare
	}
	return d.openFrame(ctx, f)
}

// openUnframed opens data that is not empty and has no schema id, in a topic of JSON or of a format with a schema.
func (d *Decoder) openUnframed(data []byte, format model.Format) model.Payload {
	switch {
	case data[0] == magicID:
		return model.Payload{Err: shortFrameError(len(data))}
	case !d.Overrides.Allows(model.FormatJSON):
		return d.openStrayBody(data)
	case d.hasOneJSONSchema() && jsondoc.StartsLikeDocument(data):
		// JSON describes itself, so the topic's schema cannot misread it.
		return asRawJSON(d.Subjects[0].payload(data), format)
	case jsondoc.StartsLikeDocument(data), d.Overrides.Format == model.FormatJSON:
		return asRawJSON(jsonPayload(data), format)
	case format != model.FormatJSON:
		return d.openStrayBody(data)
	case decodes(jsonPayload(data)):
		// The value is a bare number, string, boolean or null.
		return jsonPayload(data)
	default:
		return model.Payload{Err: errNotJSON}
	}
}

// hasOneJSONSchema reports whether the topic has a single subject, with a JSON Schema that parses.
func (d *Decoder) hasOneJSONSchema() bool {
	if len(d.Subjects) != 1 {
		return false
	}
	subject := d.Subjects[0]
	return subject.Schema.Format == model.FormatJSONSchema && subject.walker != nil
}

// asRawJSON marks JSON without a schema id if the topic's other records have one.
func asRawJSON(payload model.Payload, topicFormat model.Format) model.Payload {
	payload.Misfit = rawJSONErrors[topicFormat]
	return payload
}

func jsonPayload(data []byte) model.Payload {
	return model.Payload{Walker: jsondoc.Walker{}, Body: data}
}

// isJSONDocument reports whether data is a well-formed JSON object or array.
func isJSONDocument(data []byte) bool {
	return jsondoc.StartsLikeDocument(data) && decodes(jsonPayload(data))
}

// decodes reports whether a payload can be walked to its end.
func decodes(payload model.Payload) bool { return payload.Walk(discardVisitor{}) == nil }

type discardVisitor struct{}

func (discardVisitor) Scalar(model.Value) {}
func (discardVisitor) Begin(model.Kind)   {}
func (discardVisitor) Member([]byte)      {}
func (discardVisitor) Branch([]byte)      {}
func (discardVisitor) End()               {}

// textWalker reads data as one string, or as bytes if it is not text.
type textWalker struct{}

func (textWalker) Walk(data []byte, visitor model.Visitor) error {
	visitor.Scalar(model.TextOrBytes(data))
	return nil
}

// bytesWalker reads data as one value of bytes.
type bytesWalker struct{}

func (bytesWalker) Walk(data []byte, visitor model.Visitor) error {
	visitor.Scalar(model.Bytes(data))
	return nil
}
