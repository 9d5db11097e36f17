package protobuf_test

import (
	"bytes"
	"errors"
	"testing"

	"topiclens/schema/protobuf"
)

func TestTheIndexPicksTheRecordsMessage(t *testing.T) {
	file := compile(t, proto3+`
		message Helper {}
		message Payment { message Card {} }
		message Refund { map<string, string> notes = 1; message Reason {} }`)
	for name, c := range map[string]struct {
		index []byte
		want  string
		err   error
	}{
		"the short form":                      {index: []byte{0}, want: "shop.Helper"},
		"the first message spelled out":       {index: []byte{2, 0}, want: "shop.Helper"},
		"the second message":                  {index: []byte{2, 2}, want: "shop.Payment"},
		"a nested path":                       {index: []byte{4, 2, 0}, want: "shop.Payment.Card"},
		"that path reversed":                  {index: []byte{4, 0, 2}, err: protobuf.ErrNoMessage},
		"after a map, counted as written":     {index: []byte{4, 4, 0}, want: "shop.Refund.Reason"},
		"after a map, counted with its entry": {index: []byte{4, 4, 2}, want: "shop.Refund.Reason"},
		"past the last message":               {index: []byte{2, 6}, err: protobuf.ErrNoMessage},
		"a negative count":                    {index: []byte{1, 0}, err: protobuf.ErrBadIndex},
		"a negative position":                 {index: []byte{2, 1}, err: protobuf.ErrBadIndex},
		"a huge count":                        {index: []byte{0xfe, 0xff, 0xff, 0x7f}, err: protobuf.ErrBadIndex},
		"a count beyond the record":           {index: []byte{40}, err: protobuf.ErrBadIndex},
	} {
		t.Run(name, func(t *testing.T) {
			want := varint(1, 2)
			path, body, err := protobuf.SplitIndex(join(c.index, want), nil)
			var message *protobuf.Message
			if err == nil {
				message, err = file.Message(path)
			}
			if !errors.Is(err, c.err) {
				t.Fatalf("got %v, want %v", err, c.err)
			}
			if err == nil {
				equal(t, message.Root().TypeName, c.want)
				equal(t, string(body), string(want))
			}
		})
	}
}

func TestAFileOfEnumsHasNoMessage(t *testing.T) {
	file := compile(t, proto3+`enum E { Z = 0; }`)
	equal(t, file.MessageCount(), 0)
	equal(t, len(file.Roots()), 0)
	for _, index := range [][]int{nil, {0}, {-1}} {
		if _, err := file.Message(index); !errors.Is(err, protobuf.ErrNoMessage) {
			t.Errorf("index %v gave %v", index, err)
		}
	}
}

func FuzzSplitIndex(f *testing.F) {
	file := compile(f, everythingSchema)
	for _, seed := range [][]byte{nil, {0}, {2, 0, 8, 1}, {4, 0, 2}} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		path, body, err := protobuf.SplitIndex(data, nil)
		if err != nil {
			return
		}
		if len(path) == 0 || len(path)+len(body) > len(data) || !bytes.HasSuffix(data, body) {
			t.Fatalf("split into %v and %x", path, body)
		}
		a, _ := file.Message(path)
		b, _ := file.Message(path)
		equal(t, a, b)
	})
}
