package document

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
)

func mustRead(t *testing.T, r *Reader, name, text string) *Node {
	t.Helper()
	root := r.Read(name, []byte(text))
	if root == nil {
		t.Fatal(r.Err())
	}
	return root
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func wantFault(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	encode := func(order binary.AppendByteOrder, text string) string {
		var data []byte
		for _, unit := range utf16.Encode([]rune(text)) {
			data = order.AppendUint16(data, unit)
		}
		return string(data)
	}
	for name, text := range map[string]string{
		"f.YAML": "a: 1\nb: café\n",
		"f.json": "{\"a\": 1,\n\t\"b\": \"café\"}",
		"f.toml": "a = 1\nb = 'café'\n",
	} {
		windows := "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
		for form, saved := range map[string]string{
			"BOM and CRLF":     windows,
			"UTF-16":           encode(binary.LittleEndian, windows),
			"UTF-16 big-ended": encode(binary.BigEndian, windows),
			"UTF-16, no mark":  encode(binary.LittleEndian, text),
		} {
			t.Run(name+" "+form, func(t *testing.T) {
				root := mustRead(t, NewReader(nil), name, saved)
				equal(t, root.Value(), any(map[string]any{"a": int64(1), "b": "café"}))
				equal(t, root.Get("b").line, 2)
			})
		}
	}
}

func TestScalarsAreReadAsYAML11(t *testing.T) {
	for text, want := range map[string]any{
		"yes": true, "Off": false, "yEs": "yEs", "y": "y", `"yes"`: "yes",
		"~": nil, "": nil, "NULL": nil,
		"010": int64(8), "08": "08", "0o10": "0o10", "0x1F": int64(31), "1_000": int64(1000), "1:30": int64(90),
		"1.5": 1.5, "1.0e+3": 1000.0, "1e3": "1e3",
		"!!str 1": "1", `!!int "1"`: int64(1),
		"2026-01-02": "2026-01-02", "99999999999999999999": "99999999999999999999",
	} {
		if got := mustRead(t, NewReader(nil), "-", "k: "+text).Get("k").Value(); got != want {
			t.Errorf("%s is %#v, want %#v", text, got, want)
		}
	}
}

func TestLastDuplicateWinsWithAWarning(t *testing.T) {
	for name, text := range map[string]string{
		"f.yml":  "a: 1\nb: 0\na: 2",
		"f.json": "{\"a\": 1,\n\"b\": 0,\n\"a\": 2}",
		"f.toml": "a = 1\nb = 0\na = 2",
	} {
		r := NewReader(nil)
		equal(t, mustRead(t, r, name, text).Children()[0].Text(), "2")
		equal(t, r.Warnings(), []string{name + ":1: a: given again on line 3, which wins"})
	}
}

func TestOwnKeysBeatMergedOnesAndEarlierMergesBeatLater(t *testing.T) {
	r := NewReader(nil)
	root := mustRead(t, r, "-", "a: &a {x: a, y: a}\nb: &b {y: b, z: b}\nc: {x: c, <<: [*a, *b]}")
	equal(t, root.Get("c").Value(), any(map[string]any{"x": "c", "y": "a", "z": "b"}))
	equal(t, root.Get("c", "z").String(), "c.z")
	equal(t, r.Warnings(), nil)
}

func TestUnreadableFilesNameLineAndCause(t *testing.T) {
	for _, tt := range []struct{ name, text, want string }{
		{"f.ini", "a=1", "f.ini: unknown format"},
		{"-", "# nothing\n", "<stdin>: the file is empty"},
		{"f.json", " ", "f.json: the file is empty"},
		{"f.yml", "- a", "f.yml:1: the file must be a block"},
		{"f.yml", "a: 1\nb: caf\xe9", "f.yml:2: not UTF-8"},
		{"f.yml", "a:\n  b: 1\n\tc: 2", "f.yml:3: a tab indents this line"},
		{"f.yml", "a: 1\n---\nb: 2", "f.yml:2: a second document"},
		{"f.yml", "a: 1\nb: \"shop\\.\"", "f.yml:2: invalid YAML: a backslash"},
		{"f.yml", "a: 1\nb: *x", "f.yml:2: an alias has no anchor"},
		{"f.yml", "a: {{ x }}", "f.yml:1: a key must be text"},
		{"f.yml", "a: {<<: 1}", "f.yml:1: << needs a block"},
		{"f.yml", "a: “x”", "f.yml:1: this line holds curly quotes"},
		{"f.yml", "a:\u00a01\nb: 2", "f.yml:1: this line holds a no-break space"},
		{"f.toml", "```toml\na = 1\n```", "f.toml:1: this is a Markdown fence"},
		{"f.toml", "a = 1\nb = 'x\n", "f.toml:2: invalid TOML"},
		{"f.json", "{\n\"a\": 1,\n}", "f.json:3: invalid JSON"},
		{"f.json", "{\n\"a\": [1", "f.json:2: invalid JSON: the file ends too soon"},
	} {
		t.Run(tt.want, func(t *testing.T) {
			r := NewReader(nil)
			equal(t, r.Read(tt.name, []byte(tt.text)) == nil, true)
			wantFault(t, r.Err(), tt.want)
		})
	}
}

func TestLimits(t *testing.T) {
	// Each level uses the one before it nine times.
	multiply := func(first, form string) string {
		var text strings.Builder
		fmt.Fprintln(&text, "k0: &k0", first)
		for i := range 12 {
			fmt.Fprintf(&text, "k%d: &k%[1]d "+form+"\n", i+1, strings.Repeat(fmt.Sprintf("*k%d,", i), 9))
		}
		return text.String()
	}
	deep := strings.Repeat("[", 20_000)
	for _, tt := range []struct{ what, name, text, want string }{
		{"size", "f.yml", strings.Repeat("#", MaxBytes+1), "larger than 1 MiB"},
		{"aliases", "f.yml", multiply("x", "[%s]"), "more than 50000 values"},
		{"merges", "f.yml", multiply("{}", "{<<: [%s]}"), "more than 50000 values"},
		{"aliased text", "f.yml", multiply(strings.Repeat("x", 10_000), "[%s]"), "aliases repeat"},
		{"alias in its own anchor", "f.yml", "a: &a [*a]", "nested more than"},
		{"merge in its own anchor", "f.yml", "a: &a {<<: *a}", "nested more than"},
		{"YAML depth", "f.yml", "a: " + deep, "nested more than"},
		{"JSON depth", "f.json", deep, "nested more than"},
		{"TOML depth", "f.toml", "a = " + deep, "nested more than"},
		{"TOML key depth", "f.toml", strings.Repeat("a.", 100) + "a = 1", "nested more than"},
	} {
		t.Run(tt.what, func(t *testing.T) {
			r := NewReader(nil)
			r.Read(tt.name, []byte(tt.text))
			wantFault(t, r.Err(), tt.want)
		})
	}
}
