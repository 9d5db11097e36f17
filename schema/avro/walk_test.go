package avro_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"testing"

	"topiclens/model"
	"topiclens/schema/avro"
	"topiclens/schema/walktest"
)

// body encodes an integer as a varint and a string after its length. Bytes and
// floats are written as they are.
func body(parts ...any) []byte {
	var data []byte
	for _, part := range parts {
		switch part := part.(type) {
		case int:
			data = binary.AppendVarint(data, int64(part))
		case int64:
			data = binary.AppendVarint(data, part)
		case string:
			data = append(binary.AppendVarint(data, int64(len(part))), part...)
		default:
			data, _ = binary.Append(data, binary.LittleEndian, part)
		}
	}
	return data
}

func checkWalk(t *testing.T, plan *avro.Plan, data []byte, want string) {
	t.Helper()
	if got, err := walktest.Text(plan, data); err != nil || got != want {
		t.Errorf("walk of %x\n got %s, %v\nwant %s", data, got, err, want)
	}
}

const (
	mapOfInt       = `{"type":"map","values":"int"}`
	trillion int64 = 1e12
)

var (
	linkedList = record("Link", "next", `["null","Link"]`)

	everyType = record("All",
		"n", `"null"`, "b", `"boolean"`, "i", `"int"`, "l", `"long"`, "f", `"float"`, "d", `"double"`, "s", `"string"`,
		"y", `"bytes"`, "x", `{"type":"fixed","name":"X","size":2}`, "e", enumAB, "a", array(`["null","All"]`), "m", mapOfInt,
		"u", `["null","int","E"]`, "p", `{"type":"bytes","logicalType":"decimal","precision":30,"scale":2}`)
	everyValue = body(true, math.MinInt32, int64(math.MaxInt64), float32(0.1), 2.5, "é",
		"\x01", []byte{2, 3}, 1, 1, 0, 0, 1, "k", 4, 0, 2, 0, "\x01\x00\x00\x00\x00\x00\x00\x00\x00")
)

func TestWalkReportsEveryType(t *testing.T) {
	checkWalk(t, compile(t, everyType), everyValue, `{n:null b:true i:-2147483648 l:9223372036854775807 f:0.1 d:2.5 s:"é" `+
		`y:"0x01" x:"0x0203" e:"B" a:[null] m:{k:4} u:<E>"A" p:184467440737095516.16}`)
}

func TestWalkAllocatesNothing(t *testing.T) {
	plan := compile(t, everyType)
	for _, data := range [][]byte{everyValue, everyValue[:len(everyValue)-1]} {
		if n := testing.AllocsPerRun(100, func() { _ = plan.Walk(data, walktest.Discard{}) }); n != 0 {
			t.Errorf("%v allocations for %x", n, data)
		}
	}
}

func TestEveryTruncationFails(t *testing.T) {
	plan := compile(t, everyType)
	for size := range everyValue {
		if err := plan.Walk(everyValue[:size], walktest.Discard{}); !errors.Is(err, avro.ErrTruncated) && !errors.Is(err, avro.ErrLength) {
			t.Errorf("the first %d bytes gave %v", size, err)
		}
	}
}

func TestARootBytesSchemaTakesEverythingAfterTheHeader(t *testing.T) {
	for _, schema := range []string{`"bytes"`, `{"type":"bytes"}`} {
		checkWalk(t, compile(t, schema), []byte("hello"), `"0x68656c6c6f"`)
		checkWalk(t, compile(t, schema), nil, `"0x"`)
	}
}

func TestUnusualButValidBodies(t *testing.T) {
	for _, tc := range []struct {
		name, schema string
		data         []byte
		want         string
	}{
		{"no bytes for a null", `"null"`, nil, `null`},
		{"no bytes for a record", record("R", "a", record("Empty"), "b", `"null"`), nil, `{a:{} b:null}`},
		{"more empty items than bytes", array(record("R", "n", `"null"`)), body(3, 0), `[{n:null} {n:null} {n:null}]`},
		{"several blocks", array(`"int"`), body(1, 7, 2, 8, 9, 0), `[7 8 9]`},
		{"a sized block of items", array(`"int"`), body(-2, 2, 7, 8, 0), `[7 8]`},
		{"a sized block of entries", mapOfInt, body(-1, 3, "k", 7, 1, "", 8, 0), `{k:7 :8}`},
		{"null among several branches", `["int","null","string"]`, body(1), `null`},
		{"a union of one", `["int"]`, body(0, 7), `<int>7`},
	} {
		t.Run(tc.name, func(t *testing.T) { checkWalk(t, compile(t, tc.schema), tc.data, tc.want) })
	}
}

func TestABadBodyFailsWithItsCause(t *testing.T) {
	for _, tc := range []struct {
		name, schema string
		data         []byte
		want         error
	}{
		{"a trillion items", array(`"int"`), body(trillion, 1), avro.ErrLength},
		{"a trillion entries", `{"type":"map","values":"null"}`, body(trillion, "k"), avro.ErrLength},
		{"a trillion nulls", array(`"null"`), body(trillion, 0), avro.ErrTooMany},
		{"a trillion empty records", array(record("R")), body(-trillion, 0, 0), avro.ErrTooMany},
		{"many blocks of nulls", array(`"null"`), bytes.Repeat(body(8000), 1000), avro.ErrTooMany},
		{"nulls that double at each level", doubling(60, `"null"`), nil, avro.ErrTooMany},
		{"a count that cannot be negated", array(`"null"`), body(int64(math.MinInt64), 0, 0), avro.ErrLength},
		{"a block longer than the record", array(`"int"`), body(-1, 50, 1, 0), avro.ErrLength},
		{"a string longer than the record", `"string"`, body(trillion), avro.ErrLength},
		{"a negative length", `"string"`, body(-1), avro.ErrLength},
		{"a fixed longer than the record", `{"type":"fixed","name":"F","size":2000000000}`, body(1), avro.ErrTruncated},
		{"an int of 33 bits", `"int"`, body(int64(1 << 31)), avro.ErrInteger},
		{"an endless varint", `"long"`, bytes.Repeat([]byte{0x80}, 11), avro.ErrInteger},
		{"a boolean of 2", `"boolean"`, []byte{2}, avro.ErrBoolean},
		{"a symbol past the last", enumAB, body(2), avro.ErrSymbol},
		{"a negative symbol", enumAB, body(-1), avro.ErrSymbol},
		{"a branch past the last", `["null","int"]`, body(2), avro.ErrBranch},
		{"a negative branch", `["null","int"]`, body(-1), avro.ErrBranch},
		{"a byte too many", `"int"`, body(1, 1), model.ErrTrailing},
		{"a record that must hold itself", record("R", "r", `"R"`), nil, model.ErrTooDeep},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if err := compile(t, tc.schema).Walk(tc.data, walktest.Discard{}); !errors.Is(err, tc.want) {
				t.Errorf("got %v, want %v", err, tc.want)
			}
		})
	}
}

func TestARecordMayNestExactlyToTheLimit(t *testing.T) {
	plan := compile(t, linkedList)
	for depth, want := range map[int]error{model.MaxDepth: nil, model.MaxDepth + 1: model.ErrTooDeep} {
		if err := plan.Walk(body(bytes.Repeat(body(1), depth-1), 0), walktest.Discard{}); !errors.Is(err, want) {
			t.Errorf("depth %d gave %v, want %v", depth, err, want)
		}
	}
}
