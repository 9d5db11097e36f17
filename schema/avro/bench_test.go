package avro_test

import (
	"fmt"
	"testing"

	"github.com/linkedin/goavro/v2"

	"topiclens/schema/avro"
	"topiclens/schema/walktest"
)

// twentyFields is a typical flat record: four each of five common types.
func twentyFields() (schema string, data []byte) {
	var pairs []string
	for i := range 4 {
		pairs = append(pairs,
			fmt.Sprint("long_", i), `"long"`, fmt.Sprint("double_", i), `"double"`, fmt.Sprint("string_", i), `"string"`,
			fmt.Sprint("boolean_", i), `"boolean"`, fmt.Sprint("optional_", i), `["null","string"]`)
		optional := body(1, "code-17")
		if i == 3 {
			optional = body(0)
		}
		data = body(data, 734_112_908+i, 20.09, "north-4211", i%2 == 0, optional)
	}
	return record("bench.Big", pairs...), data
}

func BenchmarkWalk(b *testing.B) {
	schema, data := twentyFields()
	plan := compile(b, schema)
	b.ReportAllocs()
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		if err := plan.Walk(data, walktest.Discard{}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkGoavroDecode(b *testing.B) {
	schema, data := twentyFields()
	codec, err := goavro.NewCodec(schema)
	if err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		if _, _, err := codec.NativeFromBinary(data); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkCompile(b *testing.B) {
	flat, _ := twentyFields()
	for _, bench := range []struct{ name, schema string }{{"twenty fields", flat}, {"exponential", doubling(60, `"int"`)}} {
		b.Run(bench.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := avro.Compile(source(bench.schema)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
