package jsondoc_test

import (
	"errors"
	"strings"
	"testing"

	"topiclens/model"
	"topiclens/schema/jsondoc"
	"topiclens/schema/jsondoc/jsontest"
	"topiclens/schema/walktest"
)

func TestWalkReportsWhatTheRecordHolds(t *testing.T) {
	tests := []struct{ name, record, want string }{
		{"members in the order written", `{"b":1,"a":[true,null,{}],"c":[]}`, `{b:1 a:[true null {}] c:[]}`},
		{"a scalar at the top", ` "x" `, `"x"`},
		{"a byte order mark is skipped", "\uFEFF{\"a\":1}\r\n", `{a:1}`},
		{"escapes in keys and values", `{"\u00e9":"a\n","k":"\ud83d\ude00"}`, `{é:"a\n" k:"😀"}`},
		{"a repeated key is reported twice", `{"a":1,"a":2}`, `{a:1 a:2}`},
		{"numbers keep every digit", `[9007199254740993,18446744073709551616,0.10000000000000000001]`,
			`[9007199254740993 18446744073709551616 0.10000000000000000001]`},
		{"strings stay strings", `["12","2024-01-01","null"]`, `["12" "2024-01-01" "null"]`},
		{"Latin-1 text does not fail the record", "\"caf\xe9\"", "\"caf\uFFFD\""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got, err := walktest.Text(jsondoc.Walker{}, []byte(tt.record))
			if err != nil || got != tt.want {
				t.Errorf("got %s, %v; want %s", got, err, tt.want)
			}
		})
	}
}

func TestFailuresHaveFixedCauses(t *testing.T) {
	causes := map[error][]string{
		jsondoc.ErrCutOff: {``, ` `, "\uFEFF", `{`, `{"a"`, `{"a":`, `{"a":1,`, `[1,`, `"abc`, `"\u00`, `tru`, `-`, `1.`, `1e+`},
		jsondoc.ErrMalformed: {
			`no`, `hello`, "\x00\x01", `{a:1}`, `{"a":1,}`, `[1,]`, `[,1]`, `{"a" 1}`, `[1}`, `'a'`,
			`01`, `+1`, `.5`, `[1.]`, `NaN`, "\"a\nb\"", `"\x"`, `"\uZ`, `// note`,
		},
		model.ErrTrailing: {`{} {}`, `{}x`, `[]]`, `1 2`, "{}\x00", `{} [`},
		model.ErrTooDeep:  {strings.Repeat("[", 1<<20), strings.Repeat(`{"a":`, model.MaxDepth+1)},
	}
	for want, records := range causes {
		for _, record := range records {
			err := jsondoc.Walker{}.Walk([]byte(record), walktest.Discard{})
			if !errors.Is(err, want) || err.Error() != want.Error() {
				t.Errorf("%.40q: got %v, want %v", record, err, want)
			}
		}
	}
}

func TestNestingUpToTheLimitIsRead(t *testing.T) {
	record := strings.Repeat("[", model.MaxDepth) + strings.Repeat("]", model.MaxDepth)
	if got, err := walktest.Text(jsondoc.Walker{}, []byte(record)); err != nil || got != record {
		t.Errorf("got %.40s, %v", got, err)
	}
}

func TestWalkDoesNotAllocate(t *testing.T) {
	jsontest.WalksWithoutAllocating(t, jsondoc.Walker{}, jsontest.FlatRecord)
	jsontest.WalksWithoutAllocating(t, jsondoc.Walker{}, `{"a":[{"b":[1e9,-0.30000000000000004,9223372036854775807]}],"é":"ü"}`)
}
