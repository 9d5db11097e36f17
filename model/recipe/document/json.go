package document

import (
	"encoding/json"
	"errors"
	"strings"
)

func (b *builder) parseJSON(root *Node) error {
	// Only a pass over the whole text reports the true offset of a syntax error.
	err := json.Unmarshal([]byte(b.text), new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := b.lineAt(int(syntax.Offset) - 1)
		switch problem := syntax.Error(); {
		case strings.Contains(problem, "exceeded max depth"):
			return tooDeep(line)
		case strings.Contains(problem, "unexpected end"):
			return faultAt(line, "invalid JSON: the file ends too soon; close every quote and bracket")
		case strings.Contains(problem, "escape"):
			return faultAt(line, `invalid JSON: unknown escape; write a backslash as \\`)
		default:
			return faultAt(line, "invalid JSON; it needs double quotes and a comma between values, and allows no comment or trailing comma")
		}
	}
	decoder := json.NewDecoder(strings.NewReader(b.text))
	decoder.UseNumber()
	return b.fromJSON(root, decoder)
}

func (b *builder) fromJSON(n *Node, decoder *json.Decoder) error {
	start := decoder.InputOffset()
	token, err := decoder.Token()
	if err != nil {
		return err
	}
	end := decoder.InputOffset()
	if n.parent == nil || n.parent.kind == List {
		n.line = b.lineAt(int(end) - 1)
	}
	switch token := token.(type) {
	case json.Delim:
		n.kind = List
		if token == '{' {
			n.kind = Map
		}
		return b.fromJSONChildren(n, decoder)
	case json.Number:
		n.setScalar(token.String(), parseNumber(token.String()))
	case string:
		n.setScalar(token, token)
	default:
		n.setScalar(strings.TrimLeft(b.text[start:end], ":, \t\n"), token)
	}
	return nil
}

func (b *builder) fromJSONChildren(n *Node, decoder *json.Decoder) error {
	for decoder.More() {
		child, err := b.nextJSONChild(n, decoder)
		if err == nil {
			err = b.fromJSON(child, decoder)
		}
		if err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}

func (b *builder) nextJSONChild(n *Node, decoder *json.Decoder) (*Node, error) {
	if n.kind == List {
		return b.item(n, n.line)
	}
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	key, _ := token.(string)
	return b.member(n, key, b.lineAt(int(decoder.InputOffset())-1))
}
