package avro_test

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/linkedin/goavro/v2"
	"pgregory.net/rapid"

	"topiclens/model"
	"topiclens/schema/walktest"
)

func TestMain(m *testing.M) {
	// With its own limits, goavro lets a few bytes claim gigabytes.
	goavro.MaxBlockCount, goavro.MaxBlockSize = 1<<12, 1<<16
	// These are defaults: the command line is parsed later, and overrides them.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func TestWalkReadsWhatGoavroWrites(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		typ, codec := drawSchema(rt)
		plan := compile(t, typ.schema)
		for range 4 {
			native, want := typ.draw()
			data, err := codec.BinaryFromNative(nil, native)
			if err != nil {
				rt.Fatalf("goavro cannot encode %v as %s: %v", native, typ.schema, err)
			}
			got, err := walktest.Build(plan, data)
			if diff := cmp.Diff(want, got, cmp.Comparer(sameValue)); err != nil || diff != "" {
				rt.Fatalf("%s, %x: %v (-want +got):\n%s", typ.schema, data, err, diff)
			}
			if err := conforms(plan.Root(), got); err != nil {
				rt.Fatalf("%s, %x: %v", typ.schema, data, err)
			}
		}
	})
}

// The walker may be the stricter of the two, as with an int that overflows.
func TestWalkRefusesWhatGoavroRefuses(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		typ, codec := drawSchema(rt)
		native, _ := typ.draw()
		data, err := codec.BinaryFromNative(nil, native)
		if err != nil || len(data) == 0 {
			return
		}
		data[rapid.IntRange(0, len(data)-1).Draw(rt, "position")] = rapid.Byte().Draw(rt, "damage")
		if compile(t, typ.schema).Walk(data, walktest.Discard{}) != nil {
			return
		}
		if _, rest, err := codec.NativeFromBinary(data); (err != nil || len(rest) > 0) && !beyondGoavro(err) {
			rt.Fatalf("%s, %x: goavro leaves %x: %v", typ.schema, data, rest, err)
		}
	})
}

// beyondGoavro picks out its refusals of bodies that the specification allows.
func beyondGoavro(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "duplicate key") || strings.Contains(err.Error(), "MaxBlockCount"))
}

func sameValue(a, b model.Value) bool {
	return a.Kind == b.Kind && a.Scale == b.Scale && a.Single == b.Single && model.Compare(a, b) == 0
}
