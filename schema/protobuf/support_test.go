package protobuf_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"topiclens/model"
	"topiclens/schema/protobuf"
	"topiclens/schema/walktest"
)

const (
	proto2 = `syntax = "proto2"; package shop; `
	proto3 = `syntax = "proto3"; package shop; `
)

func source(text string, references ...model.Reference) *model.SchemaSource {
	return &model.SchemaSource{Format: model.FormatProtobuf, Text: text, References: references}
}

func reference(name, text string, references ...model.Reference) model.Reference {
	return model.Reference{Name: name, Source: source(text, references...)}
}

func compile(t testing.TB, text string, references ...model.Reference) *protobuf.File {
	t.Helper()
	file, err := protobuf.Compile(source(text, references...))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func first(t testing.TB, file *protobuf.File) *protobuf.Message {
	t.Helper()
	message, err := file.Message([]int{0})
	if err != nil {
		t.Fatal(err)
	}
	return message
}

// outline lists what a walk can report below a root, as path:kind.
func outline(root *model.Field) string {
	var parts []string
	root.Visit(model.ValueRoot, func(path model.Path, f *model.Field) {
		switch {
		case f == root:
		case f.Recursive:
			parts = append(parts, fmt.Sprintf("%s:recursive", path))
		default:
			parts = append(parts, fmt.Sprintf("%s:%s", path, f.Kind))
		}
	})
	return strings.Join(parts, " ")
}

func walked(t testing.TB, message *protobuf.Message, data []byte) string {
	t.Helper()
	text, err := walktest.Text(message, data)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}

// strictDescriptor compiles the first message of a schema without any of our code.
func strictDescriptor(text string) (protoreflect.MessageDescriptor, error) {
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{
		Accessor: protocompile.SourceAccessorFromMap(map[string]string{"test.proto": text}),
	})}
	files, err := compiler.Compile(context.Background(), "test.proto")
	if err != nil {
		return nil, err
	}
	return files[0].Messages().Get(0), nil
}

// The rest write the wire format by hand, since no encoder makes the odd forms.

func join(fields ...[]byte) []byte { return bytes.Join(fields, nil) }

func tag(number protowire.Number, wire protowire.Type) []byte {
	return protowire.AppendTag(nil, number, wire)
}

func varint(number protowire.Number, n int64) []byte {
	return protowire.AppendVarint(tag(number, protowire.VarintType), uint64(n))
}

func fixed32(number protowire.Number, bits uint32) []byte {
	return protowire.AppendFixed32(tag(number, protowire.Fixed32Type), bits)
}

func fixed64(number protowire.Number, bits uint64) []byte {
	return protowire.AppendFixed64(tag(number, protowire.Fixed64Type), bits)
}

func text(number protowire.Number, s string) []byte { return nested(number, []byte(s)) }

func nested(number protowire.Number, fields ...[]byte) []byte {
	return protowire.AppendBytes(tag(number, protowire.BytesType), join(fields...))
}

func group(number protowire.Number, fields ...[]byte) []byte {
	return join(tag(number, protowire.StartGroupType), join(fields...), tag(number, protowire.EndGroupType))
}
