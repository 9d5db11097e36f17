package payload_test

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"topiclens/model"
	"topiclens/schema/payload"
)

// wrapper writes one of the encodings that hold bytes.
type wrapper struct {
	name string
	wrap func([]byte) []byte
}

// resettable is a compressor that can be used again, which saves most of the time of these tests.
type resettable interface {
	io.WriteCloser
	Reset(io.Writer)
}

func streamed(w resettable) func([]byte) []byte {
	return func(data []byte) []byte {
		var out bytes.Buffer
		w.Reset(&out)
		_, _ = w.Write(data) // A buffer cannot fail.
		_ = w.Close()
		return out.Bytes()
	}
}

func inBase64(encoding *base64.Encoding) func([]byte) []byte {
	return func(data []byte) []byte { return encoding.AppendEncode(nil, data) }
}

var (
	zstdWriter, _ = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	gzipped       = streamed(gzip.NewWriter(nil))
	base64ed      = inBase64(base64.StdEncoding)

	compressors = []wrapper{
		{"gzip", gzipped},
		{"zlib", streamed(zlib.NewWriter(nil))},
		{"zstd", streamed(zstdWriter)},
		{"lz4", streamed(lz4.NewWriter(nil))},
		{"snappy", streamed(snappy.NewBufferedWriter(nil))},
		{"snappy", func(data []byte) []byte { return xerial.Encode(nil, data) }},
		{"snappy", func(data []byte) []byte { return snappy.Encode(nil, data) }},
	}
	wrappers = append([]wrapper{{"base64", base64ed}, {"base64", inBase64(base64.RawURLEncoding)}}, compressors...)
)

// member is a record with one member.
type member struct {
	name  string
	value model.Value
}

func (m member) Walk(v model.Visitor) error {
	v.Begin(model.KindRecord)
	v.Member([]byte(m.name))
	v.Scalar(m.value)
	v.End()
	return nil
}

// recordMillis is when the records of every sample were written: 2026-03-02T09:00:00Z.
const recordMillis = 1_772_442_000_000

// column is the values of one member in a sample.
type column struct {
	name   string
	values []model.Value
}

func columnOf(name string, size int, value func(i int) model.Value) column {
	c := column{name: name}
	for i := range size {
		c.values = append(c.values, value(i))
	}
	return c
}

func text(s string) model.Value { return model.String([]byte(s)) }

// learn returns the column's guesses, or nil.
func (c column) learn() model.Guesses {
	var sample []model.Walkable
	for _, value := range c.values {
		sample = append(sample, member{c.name, value})
	}
	encodings := append(payload.Standard(), payload.Epochs([]int64{recordMillis})...)
	return payload.Learn(model.ValueRoot, slices.Values(sample), encodings)
}

// read returns the encodings and the JSON of a value by the column's guesses, or "" if it has no guess.
func (c column) read(value model.Value) string {
	guesses := c.learn()
	if guesses == nil {
		return ""
	}
	record := model.BuildNode(func(v model.GuessVisitor) { _ = guesses.Walk(member{c.name, value}, v) })
	node := record.Children[0]
	if node.Guess == nil {
		return ""
	}
	return strings.Join(node.Guess.Encodings, " ") + " " + string(node.AppendJSON(nil))
}

// readAlone is [column.read] for a column that has only that value.
func readAlone(name string, value model.Value) string {
	return column{name, []model.Value{value}}.read(value)
}
