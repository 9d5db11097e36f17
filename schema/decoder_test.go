package schema

import (
	"bytes"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"topiclens/model"
	"topiclens/model/expect"
)

func TestATopicSettlesOnOneFormat(t *testing.T) {
	f := newFixtureWithSchemas(t)
	tests := []struct {
		name   string
		values []string
		want   model.Format
	}{
		{
			name:   "small counters",
			values: []string{eightBytes(1), eightBytes(2), eightBytes(300)},
			want:   model.FormatBytes,
		},
		{
			name:   "counters that hold a real id",
			values: []string{eightBytes(avroID<<24 + 5), eightBytes(avroID<<24 + 6)},
			want:   model.FormatBytes,
		},
		{
			name:   "timestamps",
			values: []string{eightBytes(1772463600000)},
			want:   model.FormatBytes,
		},
		{
			name:   "three zeros",
			values: []string{"\x00\x00\x00"},
			want:   model.FormatBytes,
		},
		{
			name:   "a hash that starts like a GUID",
			values: []string{"\x01" + strings.Repeat("\xfe", 31)},
			want:   model.FormatBytes,
		},
		{
			name:   "Avro as long as a counter",
			values: []string{idPrefix(avroID) + "\x00\x80\x01"},
			want:   model.FormatAvro,
		},
		{
			name:   "one schema outvotes much text",
			values: []string{"a", "b", idPrefix(protobufID) + "\x00"},
			want:   model.FormatProtobuf,
		},
		{
			name:   "JSON with many deleted rows",
			values: []string{"null", "null", `{"id":1}`},
			want:   model.FormatJSON,
		},
		{
			name:   "text with many nulls",
			values: []string{"null", "null", "a"},
			want:   model.FormatText,
		},
		{
			name:   "JSON with a broken record",
			values: []string{`{"n":`, `{}`, `[]`},
			want:   model.FormatJSON,
		},
		{
			name:   "text that starts like JSON",
			values: []string{"[INFO] up", "[WARN] down"},
			want:   model.FormatText,
		},
		{
			name:   "ids of another registry",
			values: []string{idPrefix(unknownID) + avroBody},
			want:   model.FormatFramed,
		},
		{
			name:   "Glue",
			values: []string{compressedGlue("x")},
			want:   model.FormatGlue,
		},
		{
			name:   "nothing to go by",
			values: []string{""},
			want:   "",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			tombstone := model.Record{}
			records := []model.Record{tombstone}
			for _, value := range test.values {
				records = append(records, newRecord(value))
			}
			decoder := f.decoder(Overrides{})

			decoder.DetectFormat(t.Context(), records)

			expect.Equal(t, decoder.DetectedFormat(), test.want)
			if test.want == model.FormatBytes {
				assertHasPrefix(t, f.read(decoder, records[1]), `"0x`)
			}
		})
	}
}

func TestAFormatOverridesDetection(t *testing.T) {
	f := newFixtureWithSchemas(t)
	const json = `{"n":1}`
	avro := idPrefix(avroID) + avroBody
	tests := []struct {
		format model.Format
		value  string
		want   string
	}{
		{format: model.FormatBytes, value: avro, want: `"0x0000000001000e"`},
		{format: model.FormatText, value: json, want: `"{\"n\":1}"`},
		{format: model.FormatJSON, value: "42", want: "42"},
		{format: model.FormatJSON, value: idPrefix(jsonID) + json, want: "{n:1}"},
		{format: model.FormatJSON, value: avro, want: failed + "written as avro, though --format is json"},
		{format: model.FormatAvro, value: avro, want: avroText},
		{format: model.FormatAvro, value: json, want: failed + errNoID[model.ValueSide].Error()},
		{format: model.FormatAvro, value: idPrefix(unknownID) + json, want: failed + "unknown schema id 99"},
		{format: model.FormatProtobuf, value: avro, want: failed + "written as avro, though --format is protobuf"},
	}
	for _, test := range tests {
		f.assertReads(f.decoder(Overrides{Format: test.format}), newRecord(test.value), test.want)
	}
}

func TestASchemaFileReadsWhatTheRegistryCannot(t *testing.T) {
	f := newFixtureWithSchemas(t)
	file := compileFile(t, "a.AVSC", byteOrderMark+avroRecord("Mine", `a ["null","string"]`, `b "long"`))
	decoder := f.decoder(Overrides{Schema: file})

	// A body without an id is read with the file, even if it starts like an id.
	f.assertReads(decoder, newRecord(avroBody), "{a:null b:7}")
	f.assertReads(decoder, newRecord(avroBodyLikeAPrefix), "{a:null b:2097152}")

	// So is a body whose id the registry does not know.
	f.assertReads(decoder, newRecord(idPrefix(unknownID)+avroBody), "{a:null b:7}")
	f.assertReads(decoder, newRecord(avroBody, globalIDHeader(unknownID)), "{a:null b:7}")

	// An id that the registry knows wins.
	f.assertReads(decoder, newRecord(idPrefix(avroID)+avroBody), avroText)
}

func TestATrillionItemsFailOnlyTheirRecord(t *testing.T) {
	const countOfATrillion = "\x80\xc0\xa8\xca\x9a\x3a"
	f := newFixture(t)
	id := f.register("list", sr.TypeAvro, `{"type":"array","items":"int"}`)
	decoder := f.decoder(Overrides{})

	assertHasPrefix(t, f.read(decoder, newRecord(idPrefix(id)+countOfATrillion)), failed)
	f.assertReads(decoder, newRecord(idPrefix(id)+"\x02"+avroSeven+"\x00"), "[7]")
}

func FuzzDecoder(f *testing.F) {
	fixture := newFixtureWithSchemas(f)
	seeds := []string{
		idPrefix(avroID) + avroBody,
		wideIDPrefix(protobufID) + apicurioPaymentName + protoFive,
		idPrefix(protobufID) + indexOfFee + protoFive,
		idPrefix(jsonID) + `{"n":1}`,
		fixture.guidPrefix("avro") + avroBody,
		compressedGlue(avroBody),
		`[1]`,
		"text",
		"",
	}
	for _, seed := range seeds {
		f.Add([]byte(seed), []byte(fixture.guidPrefix("proto")+indexOfPayment), uint8(0), uint8(0))
		f.Add([]byte(seed), []byte(eightBytes(protobufID)), uint8(2), uint8(1))
	}

	headerNames := []string{"other", "__value_schema_id", "apicurio.value.globalId", "apicurio.protobuf.type"}
	subjects := []*Compiled{fixture.latest("avro"), fixture.latest("proto"), fixture.latest("json")}
	overrides := []Overrides{
		{},
		{Schema: subjects[0]},
		{Schema: subjects[1]},
		{IDBytes: 4},
		{IDBytes: 8},
		{Format: model.FormatJSON},
		{Format: model.FormatText},
		{Format: model.FormatProtobuf},
	}
	// Every id that can decode is among the subjects, so no input needs a request.
	offline := NewCache(nil, fixture.cache.now)

	f.Fuzz(func(t *testing.T, value, headerValue []byte, headerChoice, overridesChoice uint8) {
		decoder := offline.Decoder(DecoderConfig{
			Subjects:  subjects,
			Overrides: overrides[int(overridesChoice)%len(overrides)],
		})
		headerName := headerNames[int(headerChoice)%len(headerNames)]
		record := newRecord(string(value), header(headerName, string(headerValue)))
		decoder.DetectFormat(t.Context(), []model.Record{record})

		payload := decoder.Open(t.Context(), &record)
		again := decoder.Open(t.Context(), &record)

		expect.Equal(t, payloadText(again), payloadText(payload))
		switch {
		case payload.IsNull():
			t.Error("the record was taken for a tombstone")
		case !bytes.Equal(record.Value, value):
			t.Errorf("the record was changed to %q", record.Value)
		case !isGlue(value) && !bytes.HasSuffix(value, payload.Body):
			t.Errorf("body %q is not the end of the record", payload.Body)
		}
	})
}
