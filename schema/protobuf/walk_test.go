package protobuf_test

import (
	"bytes"
	"errors"
	"math"
	"sync"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"topiclens/model"
	"topiclens/schema/protobuf"
	"topiclens/schema/walktest"
)

func TestWalkReportsValues(t *testing.T) {
	for name, c := range map[string]struct {
		fields string
		data   []byte
		want   string
	}{
		"a plain zero is there and an unset optional is absent": {
			`int32 count = 1; optional int32 maybe = 2; oneof o { int32 a = 3; } A child = 4;`, nil, `{count:0}`,
		},
		"an optional that is set to zero is there": {`optional int32 maybe = 1;`, varint(1, 0), `{maybe:0}`},
		"every type without presence has a zero": {
			`string s = 1; bytes b = 2; bool t = 3; double d = 4; E e = 5; repeated A r = 6; map<int32, A> m = 7;`,
			nil, `{s:"" b:"0x" t:false d:0 e:"NEW" r:[] m:{}}`,
		},
		"members come in the order declared": {
			`int32 b = 70000; int32 a = 1;`, join(varint(1, 1), varint(70000, 2)), `{b:2 a:1}`,
		},
		"the last scalar wins": {`string s = 1;`, join(text(1, "old"), text(1, "new")), `{s:"new"}`},
		"messages merge": {
			`B b = 1; message B { int32 x = 1; int32 y = 2; repeated int32 r = 3; }`,
			join(nested(1, varint(1, 1), varint(3, 7)), nested(1, varint(2, 2), varint(3, 8))), `{b:{x:1 y:2 r:[7 8]}}`,
		},
		"another member of a oneof clears the first": {
			`oneof o { B b = 1; int32 n = 2; } message B { int32 x = 1; }`,
			join(nested(1, varint(1, 9)), varint(2, 5), nested(1)), `{b:{x:0}}`,
		},
		"packed and unpacked items mix": {
			`repeated sint32 r = 1;`, join(varint(1, 1), nested(1, []byte{2, 3}), nested(1), varint(1, 4)), `{r:[-1 1 -2 2]}`,
		},
		"unknown fields and wrong wire types are skipped": {
			`int32 n = 1;`, join(varint(1, 3), text(1, "x"), fixed32(8, 1), fixed64(9, 1), group(7, group(7, varint(1, 4)))), `{n:3}`,
		},
		"an unknown enum number is kept": {`repeated E e = 1;`, join(varint(1, 1), varint(1, -7)), `{e:["PAID" "-7"]}`},
		"numbers are exact": {
			`uint64 u = 1; sfixed64 s = 2; float f = 3;`,
			join(varint(1, -1), fixed64(2, 1<<63), fixed32(3, math.Float32bits(0.1))),
			`{u:18446744073709551615 s:-9223372036854775808 f:0.1}`,
		},
		"map keys are sorted texts, and the last value of one wins": {
			`map<int32, string> m = 1; map<bool, E> b = 2;`,
			join(nested(1, varint(1, 10), text(2, "old")), nested(1, varint(1, -2)), nested(1, text(2, "new"), varint(1, 10)), nested(2)),
			`{m:{-2:"" 10:"new"} b:{false:"NEW"}}`,
		},
		"a timestamp is one value": {
			`repeated google.protobuf.Timestamp at = 1;`,
			join(nested(1, varint(1, 1_700_000_000), varint(2, 5e6)), nested(1, varint(2, -1)), nested(1, varint(1, 253402300799))),
			`{at:["2023-11-14T22:13:20.005Z" "1969-12-31T23:59:59.999999999Z" "9999-12-31T23:59:59Z"]}`,
		},
		"a decimal is one exact number": {
			`repeated confluent.type.Decimal d = 1;`,
			join(nested(1, text(1, "\xfb\x2e"), varint(3, 2)), nested(1, text(1, "\x0c"), varint(3, -2)), nested(1)),
			`{d:[-12.34 1200 0]}`,
		},
		"a struct is JSON": {
			`google.protobuf.Struct s = 1;`,
			nested(1,
				nested(1, text(1, "none"), nested(2, varint(1, 0))),
				nested(1, text(1, "inner"), nested(2, nested(5, nested(1, text(1, "ok"), nested(2, varint(4, 1)))))),
				nested(1, text(1, "list"), nested(2, nested(6, nested(1, fixed64(2, math.Float64bits(1.5))), nested(1, text(3, "x")), nested(1))))),
			`{s:{inner:{ok:true} list:[1.5 "x" null] none:null}}`,
		},
		"an Any shows its type URL and bytes": {
			`int32 id = 1; google.protobuf.Any body = 2;`,
			join(varint(1, 7), nested(2, text(1, "types.invalid/acme.Unknown"), nested(2, varint(1, 1)))),
			`{id:7 body:{type_url:"types.invalid/acme.Unknown" value:"0x0801"}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			message := first(t, compile(t, proto3+`message A { `+c.fields+` } enum E { NEW = 0; PAID = 1; }`))
			equal(t, walked(t, message, c.data), c.want)
		})
	}
}

func TestGroupsAndDelimitedMessagesAreRecords(t *testing.T) {
	data := join(group(1, varint(2, 5)), group(1))
	for _, schema := range []string{
		proto2 + `message A { repeated group Line = 1 { optional int32 n = 2 [default = 9]; } required bool missing = 3; }`,
		`edition = "2023"; message A { repeated B line = 1 [features.message_encoding = DELIMITED]; } message B { int32 n = 2; }`,
	} {
		equal(t, walked(t, first(t, compile(t, schema)), data), `{line:[{n:5} {}]}`)
	}
}

type kinds struct {
	walktest.Discard
	opened []model.Kind
}

func (k *kinds) Begin(kind model.Kind) { k.opened = append(k.opened, kind) }

func TestAStructOpensAsARecordAndAMapAsAMap(t *testing.T) {
	var seen kinds
	message := first(t, compile(t, proto3+`message A { google.protobuf.Struct s = 1; map<string, bool> m = 2; }`))
	if err := message.Walk(nested(1), &seen); err != nil {
		t.Fatal(err)
	}
	equal(t, [3]model.Kind(seen.opened), [3]model.Kind{model.KindRecord, model.KindRecord, model.KindMap})
}

func TestMalformedRecordsFailWithTheirCause(t *testing.T) {
	message := first(t, compile(t, proto3+`message A {
		A child = 1; repeated fixed32 packed = 2; confluent.type.Decimal d = 3; google.protobuf.Value v = 4; map<string, A> m = 5;
	}`))
	var children, lists []byte
	for range model.MaxDepth {
		children, lists = nested(1, children), nested(6, nested(1, lists))
	}
	for name, c := range map[string]struct {
		data []byte
		want error
	}{
		"a tag without a value":         {tag(9, protowire.VarintType), protobuf.ErrTruncated},
		"a length of a trillion":        {protowire.AppendVarint(tag(1, protowire.BytesType), 1e12), protobuf.ErrTruncated},
		"a field that leaves its owner": {join(nested(1, []byte{0x4a, 2}), varint(9, 1)), protobuf.ErrTruncated},
		"a pack with half an item":      {text(2, "123456"), protobuf.ErrTruncated},
		"a broken map entry":            {nested(5, []byte{0x0a}), protobuf.ErrTruncated},
		"an endless integer":            {bytes.Repeat([]byte{0xff}, 20), protobuf.ErrVarint},
		"field number zero":             {[]byte{0, 0}, protobuf.ErrTag},
		"wire type seven":               {tag(1, 7), protobuf.ErrTag},
		"a group left open":             {tag(9, protowire.StartGroupType), protobuf.ErrTruncated},
		"a group closed by another":     {join(tag(9, protowire.StartGroupType), tag(8, protowire.EndGroupType)), protobuf.ErrGroup},
		"a huge scale":                  {nested(3, varint(3, math.MaxInt32)), protobuf.ErrDecimal},
		"a huge decimal":                {nested(3, nested(1, bytes.Repeat([]byte{1}, 600))), protobuf.ErrDecimal},
		"messages nested too deeply":    {children, model.ErrTooDeep},
		"JSON nested too deeply":        {nested(4, lists), model.ErrTooDeep},
		"groups nested too deeply":      {bytes.Repeat(tag(9, protowire.StartGroupType), 1e5), model.ErrTooDeep},
	} {
		t.Run(name, func(t *testing.T) {
			if err := message.Walk(c.data, walktest.Discard{}); !errors.Is(err, c.want) {
				t.Errorf("got %v, want %v", err, c.want)
			}
			equal(t, walked(t, message, nil), `{packed:[] m:{}}`)
		})
	}
}

func TestMadeUpTextsOutliveLaterWalks(t *testing.T) {
	message := first(t, compile(t, proto3+`message A { fixed64 hash = 1; }`))
	kept, err := walktest.Build(message, fixed64(1, math.MaxUint64))
	if err != nil {
		t.Fatal(err)
	}
	for range 500 {
		walked(t, message, fixed64(1, 1<<63))
	}
	equal(t, kept.(map[string]any)["hash"].(model.Value).String(), "18446744073709551615")
}

func TestSchemasCompileAndWalkConcurrently(t *testing.T) {
	shared := compile(t, orderSchema)
	message := first(t, shared)
	want := walked(t, message, orderRecord)
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			if _, err := protobuf.Compile(source(everythingSchema)); err != nil {
				t.Error(err)
			}
			equal(t, shared.Roots()[0], message.Root())
			for range 50 {
				got, _ := walktest.Text(message, orderRecord)
				equal(t, got, want)
			}
		})
	}
	workers.Wait()
}

func TestARecordOfTooManyItemsIsRefused(t *testing.T) {
	if err := first(t, compile(t, orderSchema)).Walk(bytes.Repeat(text(14, ""), 1<<20), walktest.Discard{}); !errors.Is(err, protobuf.ErrTooMany) {
		t.Errorf("got %v", err)
	}
}
