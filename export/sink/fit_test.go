package sink

import (
	"bytes"
	"strings"
	"testing"

	"topiclens/export/aspect"
)

func onTheWire(p *aspect.Proposal) ([]byte, error) { return p.Encode(true) }

func TestAnOversizedSchemaLosesItsRawTextAndThenItsDeepestFields(t *testing.T) {
	// Each quote takes four bytes on the wire.
	p := schemaOf(strings.Repeat(`"`, 500),
		"[version=2.0].[type=R].[type=A].a", "[version=2.0].[type=R].[type=A].a.[type=B].b",
		"[version=2.0].[type=R].[type=A].a.[type=B].b.[type=int].deepest", "[version=2.0].[type=x.y.R].[type=union].[type=array].[type=int].top")
	body, _ := onTheWire(&p)
	if same, cut, err := fit(&p, len(body), onTheWire); !bytes.Equal(same, body) || cut != "" || err != nil {
		t.Fatalf("a schema that just fits was changed: %q, %v", cut, err)
	}
	for _, want := range []struct{ cut, stays, goes string }{
		{"without its raw text", "deepest", `\\\"`},
		{"the deepest 1 of its 4 fields", "].b", "deepest"},
		{"the deepest 2 of its 4 fields", "top", "].b"},
	} {
		limit := len(body) - 1
		var cut string
		body, cut, _ = fit(&p, limit, onTheWire)
		if len(body) > limit || !strings.HasSuffix(cut, want.cut) || !bytes.Contains(body, []byte(want.stays)) || bytes.Contains(body, []byte(want.goes)) {
			t.Fatalf("for %d bytes got %q and %s, want %+v", limit, cut, body, want)
		}
	}
}

func TestWhatCannotBeCutToFitIsAnError(t *testing.T) {
	for _, p := range []aspect.Proposal{schemaOf("text", "a"), described(0, "text")} {
		_, _, err := fit(&p, 100, onTheWire)
		wantError(t, err, "the sink takes 100")
	}
}
