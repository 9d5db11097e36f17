//go:build !race

// The race detector makes sync.Pool drop items on purpose, so these counts hold only without it.

package protobuf_test

import (
	"bytes"
	"runtime"
	"testing"

	"topiclens/schema/protobuf"
	"topiclens/schema/walktest"
)

func TestReadingARecordAllocatesNothing(t *testing.T) {
	file := compile(t, orderSchema)
	record, index := join([]byte{2, 0}, orderRecord), make([]int, 0, 4)
	equal(t, testing.AllocsPerRun(100, func() {
		path, body, _ := protobuf.SplitIndex(record, index)
		message, _ := file.Message(path)
		if err := message.Walk(body, walktest.Discard{}); err != nil {
			t.Fatal(err)
		}
	}), 0)
}

func TestScratchMemoryIsBoundedByTheRecord(t *testing.T) {
	message := first(t, compile(t, orderSchema))
	for name, c := range map[string]struct {
		data   []byte
		factor int
	}{
		"one scalar, over and over": {bytes.Repeat(varint(1, 1), 1e5), 1},
		"a long pack":               {nested(15, make([]byte, 2e5)), 1},
		"empty items":               {bytes.Repeat(text(14, ""), 1e5), 25},
		"empty map entries":         {bytes.Repeat(nested(16), 1e5), 50},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if err := message.Walk(c.data, walktest.Discard{}); err != nil {
			t.Fatal(err)
		}
		runtime.ReadMemStats(&after)
		if used := int(after.TotalAlloc - before.TotalAlloc); used > c.factor*len(c.data) {
			t.Errorf("%s: %d bytes allocated for a record of %d", name, used, len(c.data))
		}
	}
}
