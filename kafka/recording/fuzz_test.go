package recording

import (
	"reflect"
	"testing"

	"topiclens/model"
)

func FuzzRecords(f *testing.F) {
	f.Add(encodeRecords([]model.Record{{Millis: -1, Key: []byte{}, Headers: []model.Header{{Name: "h", Value: []byte("v")}}}, {Value: []byte("v")}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		records, ok := decodeRecords(data, 0)
		if again, _ := decodeRecords(encodeRecords(records), 0); ok && !reflect.DeepEqual(again, records) {
			t.Errorf("%v read back as %v", records, again)
		}
	})
}
