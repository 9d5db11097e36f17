package payload_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"topiclens/model"
	"topiclens/schema/jsondoc"
	"topiclens/schema/payload"
)

var seeds = flag.Uint64("seeds", 4, "how many samples of each sort must give no guess")

func TestEncodingsAreReadInAnyOrder(t *testing.T) {
	const item = `{"sku":"A1","qty":3}`
	documents := []struct{ name, data, want string }{
		{"json", item, item},
		{"xml", `<item sku="A1"><qty>3</qty></item>`, `{"item":{"sku":"A1","qty":"3"}}`},
		{"msgpack", "\x82\xa3sku\xa2A1\xa3qty\x03", item},
		{"cbor", "\xa2\x63sku\x62A1\x63qty\x03", item},
	}
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		document := documents[random.IntN(len(documents))]
		data := []byte(document.data)
		want := document.name + " " + document.want
		for range random.IntN(4) {
			outer := wrappers[random.IntN(len(wrappers))]
			data = outer.wrap(data)
			want = outer.name + " " + want
		}

		value := model.TextOrBytes(data)
		if got := readAlone("body", value); got != want {
			t.Errorf("seed %d: got %q, want %q", seed, got, want)
		}
		if !payload.LooksEncoded(value) {
			t.Errorf("seed %d: %s does not look encoded", seed, want)
		}
	}
}

func TestBzip2IsRead(t *testing.T) {
	// Go cannot write bzip2, so this is from Python's bz2.
	value := text("QlpoOTFBWSZTWb8MJ2QAAAOYgBAACBAkKiAAIZDCEMCHFwct8XckU4UJC/DCdkA=")
	if got, want := readAlone("body", value), `base64 bzip2 json {"qty":3}`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFieldCanHaveSeveralEncodings(t *testing.T) {
	c := columnOf("body", 20, func(i int) model.Value {
		document := fmt.Appendf(nil, `{"n":%d}`, i)
		if i == 7 {
			return model.String(base64ed(gzipped(document)))
		}
		return model.String(document)
	})
	for i, want := range map[int]string{0: `json {"n":0}`, 7: `base64 gzip json {"n":7}`} {
		if got := c.read(c.values[i]); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnElementThatRepeatsIsAlwaysAList(t *testing.T) {
	c := column{"body", []model.Value{text(`<o><l>A</l></o>`), text(`<o><l>A</l><l>B</l></o>`)}}
	if got, want := c.read(c.values[0]), `xml {"o":{"l":["A"]}}`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEnoughValuesProveWhatOneCannot(t *testing.T) {
	for want, value := range map[string]func(i int) model.Value{
		`msgpack [0,"abc",true]`: func(i int) model.Value {
			return model.Bytes(fmt.Appendf(nil, "\x93%c\xa3abc\xc3", i))
		},
		`base64 "order 0 is paid"`: func(i int) model.Value {
			return model.String(base64ed(fmt.Appendf(nil, "order %d is paid", i)))
		},
		`epoch-millis "2026-03-02T09:00:00Z"`: func(i int) model.Value { return model.Int(recordMillis + int64(i)) },
	} {
		if got := columnOf("x", 20, value).read(value(0)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if got := readAlone("x", value(0)); got != "" {
			t.Errorf("one value gave %q, want no guess", got)
		}
	}
}

func TestTimes(t *testing.T) {
	for _, c := range []struct {
		name  string
		value model.Value
		want  string
	}{
		{"created_at", model.Int(1517363399650), `epoch-millis "2018-01-31T01:49:59.65Z"`},
		{"eventTime", model.Int(1517363399), `epoch-seconds "2018-01-31T01:49:59Z"`},
		{"ts", model.Float(1517363399.25), `epoch-seconds "2018-01-31T01:49:59.25Z"`},
		{"TS_US", model.Int(1517363399650001), `epoch-micros "2018-01-31T01:49:59.650001Z"`},
		{"timeUnixNano", text("1517363399650000001"), `epoch-nanos "2018-01-31T01:49:59.650000001Z"`},
		{"x", text("2001/01/06 13:26"), `time-text "2001-01-06T13:26:00Z"`},
		{"x", text("2001/1/6"), `time-text "2001-01-06"`},
		{"x", text("Jun 12 1998"), `time-text "1998-06-12"`},
		{"x", text("06-JAN-2001"), `time-text "2001-01-06"`},
		{"x", text("Sun Aug 31 00:29:02 +0000 2014"), `time-text "2014-08-31T00:29:02Z"`},
		{"x", text("Mon Mar  2 10:00:00 CET 2026"), `time-text "2026-03-02T09:00:00Z"`},
		{"x", text("Mon, 02 Mar 2026 09:00:00 GMT"), `time-text "2026-03-02T09:00:00Z"`},
		{"x", text("02/Mar/2026:02:00:00 -0700"), `time-text "2026-03-02T09:00:00Z"`},
		{"x", text("Mar 2, 2026, 9:00:00\u202fPM"), `time-text "2026-03-02T21:00:00Z"`},
		{"x", text("2026-03-02T09:00"), `time-text "2026-03-02T09:00:00Z"`},
		{"x", text("2026-03-02 10:00:00.5+01"), `time-text "2026-03-02T09:00:00.5Z"`},
		{"x", text("2026-03-02 10:00:00 +0100 CET"), `time-text "2026-03-02T09:00:00Z"`},
		{"x", text("2026-03-02 09:00:00 UTC"), `time-text "2026-03-02T09:00:00Z"`},
		{"x", text("2026-03-02T10:00:00+01:00[Europe/Paris]"), `time-text "2026-03-02T09:00:00Z"`},
		{"x", text("Mon Mar 02 2026 10:00:00 GMT+0100 (Central European Time)"), `time-text "2026-03-02T09:00:00Z"`},
		{"x", text("20260302T090000Z"), `time-text "2026-03-02T09:00:00Z"`},

		{"date", text("01/06/2001"), ""},
		{"date", text("Mon Mar  2 10:00:00 CST 2026"), ""},
		{"date", text("2026-03-02T09:00:00Z"), ""},
		{"date", model.Int(20260302), ""},
		{"date", model.Int(20260302090000), ""},
		{"dt", model.Int(2026030209), ""},
		{"dt", text("2026030209"), ""},
		{"version", text("2024.01.15"), ""},
		{"amount", model.Int(1517363399), ""},
		{"time_zone_id", model.Int(1517363399), ""},
		{"format", model.Int(1517363399), ""},
		{"response_time_ns", model.Int(1517363399), ""},
		{"cpuTime", model.Int(1517363399), ""},
	} {
		if got := readAlone(c.name, c.value); got != c.want {
			t.Errorf("%s = %s gave %q, want %q", c.name, c.value, got, c.want)
		}
	}
}

func TestZeroIsNeitherATimeNorEvidenceAgainstOne(t *testing.T) {
	c := column{"deleted_at", []model.Value{model.Int(0), model.Int(0), model.Int(-1), model.Int(1517363399)}}
	if zero, other := c.read(c.values[0]), c.read(c.values[3]); zero != "" || other == "" {
		t.Errorf("got %q for zero and %q for the time", zero, other)
	}
}

func TestLookalikesGetNoGuess(t *testing.T) {
	var random *rand.Rand
	randomBytes := func(size int) []byte {
		data := make([]byte, size)
		for i := range data {
			data[i] = byte(random.Uint32())
		}
		return data
	}
	oneOf := func(words string) model.Value {
		all := strings.Split(words, "|")
		return text(all[random.IntN(len(all))])
	}
	lookalikes := map[string]func(i int) model.Value{
		"uuid": func(int) model.Value {
			b := randomBytes(16)
			return text(fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]))
		},
		"hash":  func(int) model.Value { return text(hex.EncodeToString(randomBytes(20))) },
		"token": func(int) model.Value { return model.String(base64ed(randomBytes(3 + random.IntN(30)))) },
		"short": func(int) model.Value { return model.Bytes(randomBytes(1 + random.IntN(4))) },
		"blob":  func(int) model.Value { return model.Bytes(randomBytes(4 + random.IntN(60))) },
		"counter": func(i int) model.Value {
			return model.Bytes(binary.LittleEndian.AppendUint32(nil, uint32(128+i)))
		},
		"reference": func(i int) model.Value { return text(fmt.Sprintf("QUJD%04d", i)) },
		"status":    func(int) model.Value { return oneOf("PAID|ACCEPTED|REJECTED|SHIPPING|Zm9v") },
		"code":      func(int) model.Value { return oneOf("e30|W10") },
		"log":       func(int) model.Value { return oneOf("[INFO] up|[1] down|{user} left|<nil>|<13>May 1 host|[]") },
		"source":    func(int) model.Value { return oneOf(`<a href="http://x.example">web</a>|<p>Hi <b>you</b></p>`) },
		"title":     func(int) model.Value { return oneOf("May 1968|March 3|Jun 12 1998|Octopus 2|Decade 2 2001") },
		"revenue":   func(int) model.Value { return model.Int(1e9 + random.Int64N(1e9)) },
		"mobile":    func(int) model.Value { return text(fmt.Sprint(2e9 + random.Int64N(2e9))) },
		"order_id":  func(i int) model.Value { return model.Int(recordMillis + int64(i)) },
		"run_time":  func(int) model.Value { return model.Int(random.Int64N(1e9)) },
	}
	for name, value := range lookalikes {
		for seed := range *seeds {
			random = rand.New(rand.NewPCG(seed, 0))
			if columnOf(name, 20+random.IntN(50), value).learn() != nil {
				t.Errorf("seed %d: %s has a guess", seed, name)
			}
		}
	}
}

// opensWhole reports whether Open could look into all of some data.
func opensWhole(data []byte) (isComplete bool) {
	model.BuildNode(func(v model.GuessVisitor) { isComplete = payload.Open(model.TextOrBytes(data), v) })
	return isComplete
}

func TestWhatIsPastALimitStaysAsItWasWritten(t *testing.T) {
	atLimit := []byte(`{"a":1}`)
	for range payload.MaxLayers - 1 {
		atLimit = gzipped(atLimit)
	}
	if got := readAlone("body", model.Bytes(atLimit)); !strings.HasSuffix(got, `json {"a":1}`) || !opensWhole(atLimit) {
		t.Errorf("%d layers gave %q", payload.MaxLayers, got)
	}

	// A stream of gzip can have several members.
	megabyte := gzipped(bytes.Repeat([]byte("."), 1<<20))
	half := base64ed(bytes.Repeat(megabyte, 9))
	for name, data := range map[string][]byte{
		"too many layers":    gzipped(gzipped(atLimit)),
		"too large":          bytes.Repeat(megabyte, 17),
		"too large together": fmt.Appendf(nil, `["%s","%s"]`, half, half),
		"too many values":    []byte("[" + strings.Repeat("[],", payload.MaxEvents/2) + "0]"),
		"cut off":            atLimit[:len(atLimit)-6],
	} {
		if opensWhole(data) {
			t.Errorf("%s: was opened whole", name)
		}
	}
}

func FuzzOpen(f *testing.F) {
	for _, outer := range wrappers {
		f.Add(outer.wrap([]byte(`{"at":"2001/01/06 13:26","xml":"<a>1</a>"}`)))
	}
	f.Add([]byte("Mon, 02 Mar 2026 09:00:00 GMT"))
	f.Add([]byte("1517363399.65"))
	f.Fuzz(func(t *testing.T, data []byte) {
		value := model.TextOrBytes(data)
		readAlone("time", value)
		opened := model.BuildNode(func(v model.GuessVisitor) { payload.Open(value, v) })
		if got, want := opened.AppendWrittenJSON(nil), value.AppendJSON(nil); !bytes.Equal(got, want) {
			t.Errorf("%s was written, but %s is kept", want, got)
		}
	})
}

// BenchmarkLearn measures what a topic with six fields and nothing to guess pays, once.
func BenchmarkLearn(b *testing.B) {
	var sample []model.Walkable
	for i := range 500 {
		record := fmt.Appendf(nil, `{"id":"%08x-7c1e-4b0a-9d3f-5a6b7c8d9e0f","n":%d,"status":"ACCEPTED",`+
			`"note":"left at the back door","hash":"%032x","at":"2026-03-02T09:00:00Z"}`, i*7919, i, i*104729)
		sample = append(sample, &model.Payload{Walker: jsondoc.Walker{}, Body: record})
	}
	encodings := append(payload.Standard(), payload.Epochs(nil)...)
	for b.Loop() {
		if payload.Learn(model.ValueRoot, slices.Values(sample), encodings) != nil {
			b.Fatal("the sample has a guess")
		}
	}
}
