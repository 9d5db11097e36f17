package protobuf_test

import (
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
	"pgregory.net/rapid"

	"topiclens/schema/walktest"
)

// TestMain fixes the seed. The command line is parsed later, so -rapid.seed still overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestWalkAgreesWithDynamicpb(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		g := generator{r}
		schema := g.schema()
		descriptor, err := strictDescriptor(schema)
		if err != nil {
			r.Fatalf("%v in\n%s", err, schema)
		}
		message := first(t, compile(t, schema))
		for range 8 {
			data := g.message(descriptor, 3)
			want, wantErr := decodeWithDynamicpb(descriptor, data)
			got, err := walktest.Build(message, data)
			if diff := cmp.Diff(want, got, sameValue); diff != "" || err != nil || wantErr != nil {
				r.Fatalf("%s\nrecord %x: %v, dynamicpb: %v\n%s", schema, data, err, wantErr, diff)
			}
		}
	})
}

var (
	keyTypes   = strings.Fields("int32 int64 uint32 uint64 sint32 sint64 fixed32 fixed64 sfixed32 sfixed64 bool string")
	valueTypes = slices.Concat(keyTypes, strings.Fields("float double bytes E E M0 M0 M1 M1 M2 M2"))
)

// dialect is the start of a file, and the forms that a field may take in it.
type dialect struct {
	header string
	forms  []string
}

var dialects = []dialect{
	{proto3, []string{"%s %s", "optional %s %s", "repeated %s %s"}},
	{proto2, []string{"optional %s %s", "required %s %s", "repeated %s %s"}},
	{`edition = "2023";`, []string{"%s %s", "repeated %s %s"}},
	{`edition = "2023"; option features.field_presence = IMPLICIT;`, []string{"%s %s", "repeated %s %s"}},
	{`edition = "2023"; option features.message_encoding = DELIMITED;`, []string{"%s %s", "repeated %s %s"}},
}

type generator struct{ *rapid.T }

func pick[T any](g generator, choices ...T) T { return choices[g.below(len(choices))] }

func (g generator) below(n int) int { return rapid.IntRange(0, n-1).Draw(g.T, "choice") }

func (g generator) schema() string {
	d := pick(g, dialects...)
	lines := []string{d.header}
	for m := range 3 {
		lines = append(lines, fmt.Sprintf("message M%d {", m))
		count := 0
		field := func() string {
			count++
			return fmt.Sprintf("f%d = %d;", count, count+pick(g, 0, 240, 100_000))
		}
		for i := range 1 + g.below(8) {
			switch g.below(6) {
			case 4:
				lines = append(lines, fmt.Sprintf("map<%s, %s> %s", pick(g, keyTypes...), pick(g, valueTypes...), field()))
			case 5:
				lines = append(lines, fmt.Sprintf("oneof o%d { %s %s %s %s }", i, pick(g, valueTypes...), field(), pick(g, valueTypes...), field()))
			default:
				lines = append(lines, fmt.Sprintf(pick(g, d.forms...), pick(g, valueTypes...), field()))
			}
		}
		lines = append(lines, "}")
	}
	return strings.Join(append(lines, "enum E { option allow_alias = true; A = 0; B = 1; ALIAS = 1; C = -1; }"), "\n")
}

// message writes fields in any order and any number of times, among unknown ones.
func (g generator) message(d protoreflect.MessageDescriptor, depth int) []byte {
	var data []byte
	for range g.below(1 + 4*depth) {
		if g.below(10) == 9 {
			data = append(data, pick(g, varint(99, 1), text(99, "?"), group(99, fixed32(1, 1)))...)
		}
		field := d.Fields().Get(g.below(d.Fields().Len()))
		data = append(data, g.field(field, depth)...)
	}
	return data
}

func (g generator) field(field protoreflect.FieldDescriptor, depth int) []byte {
	number := field.Number()
	switch field.Kind() {
	case protoreflect.MessageKind:
		return nested(number, g.message(field.Message(), depth-1))
	case protoreflect.GroupKind:
		return group(number, g.message(field.Message(), depth-1))
	case protoreflect.StringKind, protoreflect.BytesKind:
		return text(number, pick(g, "", "a", "b", "żółw", strings.Repeat("long", 40)))
	}
	if !field.IsList() || g.below(2) == 0 {
		wire, value := g.number(field.Kind())
		return join(tag(number, wire), value)
	}
	items := make([][]byte, g.below(4))
	for i := range items {
		_, items[i] = g.number(field.Kind())
	}
	return nested(number, items...)
}

func (g generator) number(kind protoreflect.Kind) (protowire.Type, []byte) {
	bits := pick(g, rapid.Uint64().Draw(g.T, "bits"), 0, 1, 1<<31, 1<<32, 1<<63, math.MaxUint64)
	switch kind {
	case protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind, protoreflect.FloatKind:
		return protowire.Fixed32Type, protowire.AppendFixed32(nil, uint32(bits))
	case protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind, protoreflect.DoubleKind:
		return protowire.Fixed64Type, protowire.AppendFixed64(nil, bits)
	default:
		return protowire.VarintType, protowire.AppendVarint(nil, bits)
	}
}
