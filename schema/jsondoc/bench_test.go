package jsondoc_test

import (
	"encoding/json"
	"testing"

	"topiclens/schema/jsondoc"
	"topiclens/schema/jsondoc/jsontest"
)

func BenchmarkWalk(b *testing.B) { jsontest.Benchmark(b, jsondoc.Walker{}, jsontest.FlatRecord) }

func BenchmarkEncodingJSON(b *testing.B) {
	record := []byte(jsontest.FlatRecord)
	b.SetBytes(int64(len(record)))
	b.ReportAllocs()
	for b.Loop() {
		var value any
		if err := json.Unmarshal(record, &value); err != nil {
			b.Fatal(err)
		}
	}
}
