package protobuf_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"

	"topiclens/schema/protobuf"
	"topiclens/schema/walktest"
)

func TestABase64DescriptorReadsLikeItsText(t *testing.T) {
	texts := map[string]string{
		"money.proto": proto2 + `message Money { required int64 cents = 1 [default = 5]; optional group Tax = 2 { optional int32 rate = 3; } }`,
		"pay.proto": proto3 + `import "money.proto"; import "google/protobuf/timestamp.proto";
			message Pay { Money amount = 1; google.protobuf.Timestamp at = 2; map<string, Pay> notes = 3; optional int32 risk = 4; oneof by { string iban = 5; } }`,
	}
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{Accessor: protocompile.SourceAccessorFromMap(texts)})}
	files, err := compiler.Compile(t.Context(), "pay.proto", "money.proto")
	if err != nil {
		t.Fatal(err)
	}
	var encoded []string
	for _, file := range files {
		data, err := proto.Marshal(protodesc.ToFileDescriptorProto(file))
		if err != nil {
			t.Fatal(err)
		}
		encoded = append(encoded, base64.StdEncoding.EncodeToString(data))
	}
	got := compile(t, encoded[0], reference("money.proto", encoded[1]))
	want := compile(t, texts["pay.proto"], reference("money.proto", texts["money.proto"]))
	equal(t, outline(first(t, got).Root()), outline(first(t, want).Root()))
	equal(t, strings.Join(got.Warnings(), "\n"), "")

	// A descriptor has met no parser, so any part of it can be wrong.
	data, _ := base64.StdEncoding.DecodeString(encoded[0])
	for i := range data {
		for _, flip := range []byte{1, 8, 0x7f} {
			data[i] ^= flip
			file, err := protobuf.Compile(source(base64.StdEncoding.EncodeToString(data), reference("money.proto", encoded[1])))
			if data[i] ^= flip; err != nil {
				continue
			}
			if message, err := file.Message([]int{0}); err == nil && message.Root() == nil {
				t.Errorf("byte %d: compiled to no tree", i)
			} else if err == nil {
				_ = message.Walk([]byte("\x0a\x02\x08\x01\x12\x02\x08\x01\x1a\x03\x0a\x01k\x20\x01\x2a\x01x"), walktest.Discard{})
			}
		}
	}
}
