package serde_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/apipb"
	"google.golang.org/protobuf/types/known/sourcecontextpb"
	"google.golang.org/protobuf/types/known/typepb"

	"topiclens/model"
	"topiclens/schema/payload"
	"topiclens/schema/serde"
	"topiclens/schema/walktest"
)

// nineOClock is 2026-03-02T09:00:00Z in milliseconds.
const nineOClock int64 = 1_772_442_000_000

// bigEndian joins strings and numbers as Java's serializers write them.
func bigEndian(parts ...any) []byte {
	var data []byte
	for _, part := range parts {
		if text, isText := part.(string); isText {
			part = []byte(text)
		}
		var err error
		if data, err = binary.Append(data, binary.BigEndian, part); err != nil {
			panic(err)
		}
	}
	return data
}

// wholeScalar reads data as a topic without a schema does.
type wholeScalar struct{}

func (wholeScalar) Walk(data []byte, v model.Visitor) error {
	v.Scalar(model.TextOrBytes(data))
	return nil
}

// guessKey learns from the keys of a topic, and returns the JSON of the guess for the first. It is "" if there is none.
func guessKey(topic string, keys ...[]byte) string {
	sample := make([]model.Walkable, len(keys))
	for i, key := range keys {
		sample[i] = &model.Payload{Walker: wholeScalar{}, Body: key}
	}
	guesses := payload.Learn(model.KeyRoot, slices.Values(sample), serde.Encodings(topic, model.KeyRoot))

	first := model.DecodableRecord{
		Record:     &model.Record{Key: keys[0]},
		KeyPayload: model.Payload{Walker: wholeScalar{}, Body: keys[0], Guesses: guesses},
	}
	key := first.Build().Key
	if !key.HasGuess() {
		return ""
	}
	return string(key.AppendJSON(nil))
}

func TestKeysOfStandardSerializersAreGuessed(t *testing.T) {
	const start = `"window_start":"2026-03-02T09:00:00Z"`
	tests := []struct {
		topic string
		key   []byte
		want  string
	}{
		{key: bigEndian(int64(42)), want: "42"},
		{key: bigEndian(int64(-1)), want: "-1"},
		{key: bigEndian(int32(7)), want: "7"},
		{key: bigEndian(int16(200)), want: "200"},
		{key: bigEndian(4.5), want: "4.5"},
		{key: bigEndian(float32(-1.25)), want: "-1.25"},
		{key: bigEndian("north", nineOClock), want: `{"key":"north",` + start + `}`},
		{key: bigEndian(int64(42), nineOClock), want: `{"key":42,` + start + `}`},
		{
			topic: "app-join-store-changelog",
			key:   bigEndian("north", nineOClock, int32(3)),
			want:  `{"key":"north",` + start + `,"window_sequence":3}`,
		},
		{
			key:  bigEndian("north", nineOClock+1500, nineOClock),
			want: `{"key":"north",` + start + `,"window_end":"2026-03-02T09:00:01.5Z"}`,
		},
		{key: []byte("\x0a\x02A1\x10\x03"), want: `{"1":"A1","2":3}`},
	}
	for _, test := range tests {
		if got := guessKey(test.topic, test.key); got != test.want {
			t.Errorf("%x is guessed as %s, want %s", test.key, got, test.want)
		}
	}
}

func TestManyLargeNumbersShowTheirType(t *testing.T) {
	var snowflakes, doubles [][]byte
	for n := range int64(10) {
		snowflakes = append(snowflakes, bigEndian(2028393600000000001+n<<32))
		doubles = append(doubles, bigEndian(100+float64(n)/3))
	}
	if got := guessKey("t", snowflakes...); got != "2028393600000000001" {
		t.Errorf("a Snowflake id is guessed as %q", got)
	}
	if got := guessKey("t", doubles...); got != "100" {
		t.Errorf("a double is guessed as %q", got)
	}
}

func TestLookalikesAreNotGuessed(t *testing.T) {
	tests := map[string]func(n int) []byte{
		"eight letters":         func(n int) []byte { return fmt.Appendf(nil, "ABC-%04d", n) },
		"four letters":          func(n int) []byte { return fmt.Appendf(nil, "A%03d", n) },
		"text that is Protobuf": func(n int) []byte { return fmt.Appendf(nil, "h%cp%c", 'a'+n, 'a'+n) },
		"private addresses":     func(n int) []byte { return []byte{10, 0, byte(n), 1} },
		"a version byte":        func(int) []byte { return []byte{1} },
		"an id and a free time": func(n int) []byte { return bigEndian("north", nineOClock+int64(n)*137+1) },
		"several sizes":         func(n int) []byte { return make([]byte, 4+n%5) },
	}
	for name, key := range tests {
		var keys [][]byte
		for n := range 20 {
			keys = append(keys, key(n))
		}
		if got := guessKey("t", keys...); got != "" {
			t.Errorf("%s: %x is guessed as %s", name, keys[0], got)
		}
	}
}

func TestRandomBytesAreNotGuessed(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	for _, size := range []int{2, 4, 8, 12, 16, 20, 32} {
		for _, count := range []int{3, 8, 30} {
			for range 50 {
				keys := make([][]byte, count)
				for i := range keys {
					keys[i] = make([]byte, size)
					_, _ = random.Read(keys[i]) // It never fails.
				}
				if got := guessKey("t", keys...); got != "" {
					t.Errorf("%x is guessed as %s", keys, got)
				}
			}
		}
	}
}

func TestScalarsReadWhatEncodingBinaryWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		bits := random.Uint64()
		double := random.NormFloat64() * math.MaxInt32
		tests := []struct {
			name    string
			written any
			want    model.Value
		}{
			{name: "long", written: int64(bits), want: model.Int(int64(bits))},
			{name: "int", written: int32(bits), want: model.Int(int64(int32(bits)))},
			{name: "short", written: int16(bits), want: model.Int(int64(int16(bits)))},
			{name: "double", written: double, want: model.Float(double)},
			{name: "float", written: float32(double), want: model.Float32(float32(double))},
			{name: "boolean", written: double > 0, want: model.Bool(double > 0)},
		}
		for _, test := range tests {
			got, err := walktest.Text(serde.ScalarNamed(test.name), bigEndian(test.written))
			if want := string(test.want.AppendJSON(nil)); err != nil || got != want {
				t.Fatalf("%s: got %s, %v; want %s", test.name, got, err, want)
			}
		}
	}
}

func TestProtobufByNumberReadsWhatTheLibraryWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		message := &apipb.Api{
			Name:          fmt.Sprint("api-", random.Int()),
			SourceContext: &sourcecontextpb.SourceContext{FileName: strings.Repeat("f", 1+random.IntN(300))},
			Syntax:        typepb.Syntax(random.Int32() | math.MinInt32),
		}
		var methods []string
		for n := range 2 + random.IntN(3) {
			message.Methods = append(message.Methods, &apipb.Method{Name: fmt.Sprint("m", n), RequestStreaming: true})
			methods = append(methods, fmt.Sprintf(`{1:"m%d" 3:1}`, n))
		}
		data, err := proto.Marshal(message)
		if err != nil {
			t.Fatal(err)
		}

		got, err := walktest.Text(serde.Protobuf{}, data)

		want := fmt.Sprintf("{1:%q 2:[%s] 5:{1:%q} 7:%d}",
			message.GetName(), strings.Join(methods, " "),
			message.GetSourceContext().GetFileName(), message.GetSyntax())
		if err != nil || got != want {
			t.Fatalf("got %s, %v; want %s", got, err, want)
		}
	}
}

// FuzzWalkers checks that no data makes a walker panic or break the grammar of a visitor.
func FuzzWalkers(f *testing.F) {
	f.Add([]byte("\x0a\x02A1\x10\x03\x10\x04"), bigEndian(int16(1), int16(1), "g", int16(1), "t", int32(0)))
	f.Add(bigEndian("north", nineOClock), bigEndian(int16(2), int16(1), "g"))
	f.Fuzz(func(_ *testing.T, data, key []byte) {
		walkers := []model.Walker{serde.Protobuf{}}
		for _, topic := range []string{"__consumer_offsets", "__transaction_state"} {
			walkers = append(walkers,
				serde.InternalWalker(topic, model.KeySide, key), serde.InternalWalker(topic, model.ValueSide, key))
		}
		for _, walker := range walkers {
			_, _ = walktest.Build(walker, data)
		}
		guessKey("t", slices.Clone(data), key)
	})
}
