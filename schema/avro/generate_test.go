package avro_test

import (
	"fmt"
	"math"
	"math/big"
	"strings"
	"time"

	"github.com/linkedin/goavro/v2"
	"pgregory.net/rapid"

	"topiclens/model"
	"topiclens/schema/walktest"
)

// generated is a random type. Its draw makes a value in two forms: the one
// that goavro encodes, and the one that walktest.Build should give.
type generated struct {
	schema string
	// label is our name for the type in a union, and key is goavro's.
	label, key string
	draw       func() (native, want any)
}

type generator struct {
	t     *rapid.T
	named []generated
}

func drawSchema(t *rapid.T) (generated, *goavro.Codec) {
	g := generator{t: t}
	typ := g.record(3)
	codec, err := goavro.NewCodec(typ.schema)
	if err != nil {
		t.Fatalf("goavro refuses %s: %v", typ.schema, err)
	}
	return typ, codec
}

func (g *generator) upTo(n int) int { return rapid.IntRange(0, n).Draw(g.t, "n") }

func (g *generator) pick(depth int, unions bool) generated {
	choices := []func(int) generated{g.scalar, g.scalar, g.enum, g.fixed, g.reuse}
	if depth > 0 {
		choices = append(choices, g.record, g.array, g.dictionary)
		if unions {
			choices = append(choices, g.union, g.union)
		}
	}
	return rapid.SampledFrom(choices).Draw(g.t, "type")(depth - 1)
}

func scalar[T any](t *rapid.T, word, logical string, values *rapid.Generator[T], forms func(T) (any, model.Value)) generated {
	typ := generated{schema: `"` + word + `"`, label: word, key: word, draw: func() (any, any) { return forms(values.Draw(t, word)) }}
	if logical != "" {
		// Only a decimal reads the precision and scale.
		typ.schema = fmt.Sprintf(`{"type":%q,"logicalType":%q,"precision":38,"scale":2}`, word, logical)
		typ.key += "." + logical
	}
	return typ
}

func (g *generator) scalar(int) generated {
	t, octets := g.t, rapid.SliceOf(rapid.Byte())
	return rapid.SampledFrom([]generated{
		scalar(t, "boolean", "", rapid.Bool(), func(b bool) (any, model.Value) { return b, model.Bool(b) }),
		scalar(t, "int", "", rapid.Int32(), func(n int32) (any, model.Value) { return n, model.Int(int64(n)) }),
		scalar(t, "long", "", rapid.Int64(), func(n int64) (any, model.Value) { return n, model.Int(n) }),
		scalar(t, "float", "", rapid.Float32(), func(f float32) (any, model.Value) { return f, model.Float32(f) }),
		scalar(t, "double", "", rapid.Float64Range(math.Inf(-1), math.Inf(1)), func(f float64) (any, model.Value) { return f, model.Float(f) }),
		scalar(t, "string", "", rapid.String(), func(s string) (any, model.Value) { return s, model.String([]byte(s)) }),
		scalar(t, "bytes", "", octets, func(b []byte) (any, model.Value) { return b, model.Bytes(b) }),
		scalar(t, "int", "date", rapid.Int64Range(-50_000, 50_000), func(days int64) (any, model.Value) {
			return time.Unix(days*24*60*60, 0), model.Value{Kind: model.KindDate, Int: days}
		}),
		scalar(t, "long", "timestamp-micros", rapid.Int64Range(-1<<52, 1<<52), func(micros int64) (any, model.Value) {
			return time.UnixMicro(micros), model.Value{Kind: model.KindTimestamp, Scale: 6, Int: micros}
		}),
		scalar(t, "bytes", "decimal", rapid.Int64(), func(n int64) (any, model.Value) {
			unscaled := new(big.Int).Mul(big.NewInt(n), big.NewInt(n|1<<20))
			if n%2 == 0 {
				unscaled.Neg(unscaled)
			}
			return new(big.Rat).SetFrac(unscaled, big.NewInt(100)), model.BigNumber(model.KindDecimal, unscaled, 2)
		}),
	}).Draw(t, "scalar")
}

// define names a type, whose schema is a format with room for the name.
func (g *generator) define(format string, draw func() (any, any)) generated {
	label := fmt.Sprint("T", len(g.named))
	typ := generated{schema: `"test.` + label + `"`, label: label, key: "test." + label, draw: draw}
	g.named = append(g.named, typ)
	typ.schema = strings.Replace(format, "%s", typ.key, 1)
	return typ
}

func (g *generator) reuse(depth int) generated {
	if len(g.named) == 0 {
		return g.scalar(depth)
	}
	return rapid.SampledFrom(g.named).Draw(g.t, "reused")
}

func (g *generator) enum(int) generated {
	return g.define(`{"type":"enum","name":"%s","symbols":["A","B","C"]}`, func() (any, any) {
		symbol := string("ABC"[g.upTo(2)])
		return symbol, model.Enum([]byte(symbol))
	})
}

func (g *generator) fixed(int) generated {
	size := 1 + g.upTo(20)
	return g.define(fmt.Sprintf(`{"type":"fixed","name":"%%s","size":%d}`, size), func() (any, any) {
		b := rapid.SliceOfN(rapid.Byte(), size, size).Draw(g.t, "fixed")
		return b, model.Bytes(b)
	})
}

func (g *generator) record(depth int) generated {
	fields := make([]generated, g.upTo(6))
	var pairs []string
	for i := range fields {
		fields[i] = g.pick(depth, true)
		pairs = append(pairs, fmt.Sprint("f", i), fields[i].schema)
	}
	return g.define(record("%s", pairs...), func() (any, any) {
		native, want := map[string]any{}, map[string]any{}
		for i, field := range fields {
			native[pairs[2*i]], want[pairs[2*i]] = field.draw()
		}
		return native, want
	})
}

func (g *generator) array(depth int) generated {
	item := g.pick(depth, true)
	return generated{array(item.schema), "array", "array", func() (any, any) {
		size := g.upTo(3)
		native, want := make([]any, size), make([]any, size)
		for i := range size {
			native[i], want[i] = item.draw()
		}
		return native, want
	}}
}

func (g *generator) dictionary(depth int) generated {
	item := g.pick(depth, true)
	return generated{`{"type":"map","values":` + item.schema + `}`, "map", "map", func() (any, any) {
		native, want := map[string]any{}, map[string]any{}
		for range g.upTo(3) {
			key := rapid.String().Draw(g.t, "key")
			native[key], want[key] = item.draw()
		}
		return native, want
	}}
}

func (g *generator) union(depth int) generated {
	var branches []generated
	var schemas []string
	taken := map[string]bool{}
	for range 1 + g.upTo(3) {
		defined := len(g.named)
		branch := generated{`"null"`, "null", "null", func() (any, any) { return nil, model.Null() }}
		if g.upTo(2) > 0 {
			branch = g.pick(depth, false)
		}
		if taken[branch.label] {
			g.named = g.named[:defined]
			continue
		}
		taken[branch.label] = true
		branches, schemas = append(branches, branch), append(schemas, branch.schema)
	}
	return generated{schema: "[" + strings.Join(schemas, ",") + "]", draw: func() (any, any) {
		branch := branches[g.upTo(len(branches)-1)]
		native, want := branch.draw()
		if optional := taken["null"] && len(branches) == 2; !optional && branch.label != "null" {
			want = walktest.Branch{Name: branch.label, Value: want}
		}
		return goavro.Union(branch.key, native), want
	}}
}
