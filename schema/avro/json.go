package avro

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"topiclens/model"
)

// checkedJSON returns a schema's text as valid JSON. The readers below rely on
// that, and so ignore the decoder's errors.
func (c *compiler) checkedJSON(text string) ([]byte, error) {
	text = strings.TrimPrefix(text, "\ufeff")
	raw := []byte(text)
	if jx.Valid(raw) {
		return bytes.TrimSpace(raw), nil
	}
	if word := strings.TrimSpace(text); primitives[word] != nil {
		c.warnf("the type name %s is not in quotes", word)
		return []byte(strconv.Quote(word)), nil
	}
	if blankComments(raw); jx.Valid(raw) {
		c.warnf("the JSON has comments")
		return bytes.TrimSpace(raw), nil
	}
	// The standard decoder is slower, but says where the fault is.
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(raw, new(json.RawMessage))); ok {
		line := 1 + bytes.Count(raw[:syntax.Offset], []byte("\n"))
		return nil, fmt.Errorf("not valid JSON: line %d: %w", line, syntax)
	}
	return nil, errors.New("not valid JSON")
}

// blankComments overwrites the // and /* */ comments that Java's parser allows,
// keeping line numbers.
func blankComments(text []byte) {
	quoted := false
	for i := 0; i < len(text); i++ {
		var comment []byte
		switch rest := text[i:]; {
		case rest[0] == '"':
			quoted = !quoted
		case quoted:
			if rest[0] == '\\' {
				i++
			}
		case bytes.HasPrefix(rest, []byte("//")):
			comment, _, _ = bytes.Cut(rest, []byte("\n"))
		case bytes.HasPrefix(rest, []byte("/*")):
			inside, _, closed := bytes.Cut(rest[2:], []byte("*/"))
			if !closed {
				return
			}
			comment = rest[:len(inside)+len("/**/")]
		}
		for j, b := range comment {
			if b != '\n' {
				comment[j] = ' '
			}
		}
	}
}

// object is a JSON object in the order written. Of a repeated key, the last value counts.
type object []model.Prop

// parseObject returns nil for any other JSON value.
func parseObject(raw []byte) object {
	if !startsWith(raw, '{') {
		return nil
	}
	o := make(object, 0, 4)
	_ = jx.DecodeBytes(raw).Obj(func(d *jx.Decoder, key string) error {
		value, err := d.Raw()
		o = append(o, model.Prop{Name: key, Value: bytes.TrimSpace(value)})
		return err
	})
	return o
}

func parseArray(raw []byte) (items [][]byte, ok bool) {
	if !startsWith(raw, '[') {
		return nil, false
	}
	_ = jx.DecodeBytes(raw).Arr(func(d *jx.Decoder) error {
		item, err := d.Raw()
		items = append(items, bytes.TrimSpace(item))
		return err
	})
	return items, true
}

func parseString(raw []byte) (text string, ok bool) {
	if !startsWith(raw, '"') {
		return "", false
	}
	text, err := jx.DecodeBytes(raw).Str()
	return text, err == nil
}

func startsWith(raw []byte, first byte) bool { return len(raw) > 0 && raw[0] == first }

func (o object) get(key string) []byte {
	for _, prop := range slices.Backward(o) {
		if prop.Name == key {
			return prop.Value
		}
	}
	return nil
}

// text is empty for a key that is missing or holds no string.
func (o object) text(key string) string {
	text, _ := parseString(o.get(key))
	return text
}

// count reads a whole number that is not negative.
func (o object) count(key string) (n int64, ok bool) {
	n, err := strconv.ParseInt(string(o.get(key)), 10, 32)
	return n, err == nil && n >= 0
}

// The keys that make up a type or a field. Any other key is an annotation,
// aliases and logicalType included, since catalogues show those as such.
var (
	typeKeys  = []string{"type", "name", "namespace", "doc", "fields", "items", "values", "symbols", "size"}
	fieldKeys = []string{"name", "type", "doc", "default", "order"}
)

func (o object) annotations(reserved []string) model.Props {
	var props model.Props
	index := map[string]int{}
	for _, prop := range o {
		if i, repeated := index[prop.Name]; repeated {
			props[i] = prop
		} else if !slices.Contains(reserved, prop.Name) {
			index[prop.Name] = len(props)
			props = append(props, prop)
		}
	}
	return props
}
