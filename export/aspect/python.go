package aspect

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/go-faster/jx"

	"topiclens/model"
)

// DataHub's source is written in Python, and some of its output is Python's
// text for a value. Writing the same text keeps an aspect unchanged when a
// catalogue switches tools.

// pythonStr is str(json.loads(raw)).
func pythonStr(raw json.RawMessage) string {
	var text string
	if len(raw) > 0 && raw[0] == '"' && json.Unmarshal(raw, &text) == nil {
		return text
	}
	return pythonSyntax{"None", "True", "False", pythonQuote}.render(jx.DecodeBytes(raw))
}

// PropertyText is the text of a custom property that has this JSON value.
func PropertyText(raw json.RawMessage) string { return pythonStr(raw) }

// pythonJSON is json.dumps of the annotations: in order, spaced, ASCII.
func pythonJSON(props model.Props) string {
	syntax := pythonSyntax{"null", "true", "false", asciiQuote}
	members := make([]string, len(props))
	for i, prop := range props {
		members[i] = asciiQuote(prop.Name) + ": " + syntax.render(jx.DecodeBytes(prop.Value))
	}
	return "{" + strings.Join(members, ", ") + "}"
}

// pythonFloat is repr(f): 100.0, 1e+16, 1e-05.
func pythonFloat(f float64, bits int) string {
	if size := math.Abs(f); size != 0 && (size < 1e-4 || size >= 1e16) {
		return strconv.FormatFloat(f, 'e', -1, bits)
	}
	text := strconv.FormatFloat(f, 'f', -1, bits)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

type pythonSyntax struct {
	null, yes, no string
	quote         func(string) string
}

// render ignores errors: annotations were checked when their schema was parsed.
func (s pythonSyntax) render(d *jx.Decoder) string {
	var parts []string
	switch d.Next() {
	case jx.Object:
		_ = d.Obj(func(d *jx.Decoder, key string) error {
			parts = append(parts, s.quote(key)+": "+s.render(d))
			return nil
		})
		return "{" + strings.Join(parts, ", ") + "}"
	case jx.Array:
		_ = d.Arr(func(d *jx.Decoder) error {
			parts = append(parts, s.render(d))
			return nil
		})
		return "[" + strings.Join(parts, ", ") + "]"
	case jx.String:
		text, _ := d.Str()
		return s.quote(text)
	case jx.Number:
		number, _ := d.Num()
		if f, err := strconv.ParseFloat(string(number), 64); err == nil && strings.ContainsAny(string(number), ".eE") {
			return pythonFloat(f, 64)
		}
		return string(number)
	case jx.Bool:
		if yes, _ := d.Bool(); yes {
			return s.yes
		}
		return s.no
	default:
		_ = d.Skip()
		return s.null
	}
}

var escapes = map[rune]string{'\\': `\\`, '\n': `\n`, '\r': `\r`, '\t': `\t`}

func pythonQuote(text string) string {
	quote := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		quote = '"'
	}
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == quote:
			out.WriteString(`\` + string(r))
		case escapes[r] != "":
			out.WriteString(escapes[r])
		case unicode.IsPrint(r):
			out.WriteRune(r)
		case r <= 0xff:
			fmt.Fprintf(&out, `\x%02x`, r)
		case r <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			fmt.Fprintf(&out, `\U%08x`, r)
		}
	}
	return string(quote) + out.String() + string(quote)
}

func asciiQuote(text string) string {
	var e jx.Encoder
	e.Str(text)
	return string(ASCII(e.Bytes()))
}

// ASCII escapes every other character of a JSON text, as Python does.
func ASCII(text []byte) []byte {
	first := 0
	for first < len(text) && text[first] < unicode.MaxASCII {
		first++
	}
	if first == len(text) {
		return text
	}
	out := text[:first:first]
	for _, r := range string(text[first:]) {
		if r < unicode.MaxASCII {
			out = append(out, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}
