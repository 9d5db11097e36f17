package document

import (
	"errors"
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// parseTOML uses the library's syntax tree, the only form of it that keeps the
// order and the lines of keys.
func (b *builder) parseTOML(root *Node) error {
	var parser unstable.Parser
	data := []byte(b.text)
	parser.Reset(data)
	table := root
	for parser.NextExpression() {
		root.kind = Map
		var err error
		if expression := parser.Expression(); expression.Kind == unstable.KeyValue {
			err = b.fromTOMLPair(table, expression)
		} else {
			table, err = b.openTOMLTable(root, expression)
		}
		if err != nil {
			return err
		}
	}
	if syntax, ok := errors.AsType[*unstable.ParserError](parser.Error()); ok {
		line := b.lineAt(cap(data) - cap(syntax.Highlight))
		if strings.Contains(syntax.Message, "nested more than") {
			return tooDeep(line)
		}
		problem := tomlEcho.ReplaceAllString(syntax.Message, "")
		return faultAt(line, "invalid TOML: %s; check this line's quotes and brackets", problem)
	}
	return parser.Error()
}

// tomlEcho matches where the library quotes a character, perhaps of a secret.
var tomlEcho = regexp.MustCompile(`(?s):? (but got|but found|U\+[0-9A-F]{4}).*`)

func (b *builder) openTOMLTable(root *Node, header *unstable.Node) (*Node, error) {
	parent, key, line, err := b.followTOMLKey(root, header)
	if err != nil {
		return nil, err
	}
	if header.Kind == unstable.Table {
		return b.tomlContainer(parent, key, line, Map)
	}
	list, err := b.tomlContainer(parent, key, line, List)
	if err != nil {
		return nil, err
	}
	table, err := b.item(list, line)
	table.kind = Map
	return table, err
}

// followTOMLKey walks a dotted key and returns the table that holds its last part.
func (b *builder) followTOMLKey(table *Node, from *unstable.Node) (_ *Node, key string, line int, err error) {
	for parts := from.Key(); parts.Next(); {
		key, line = string(parts.Node().Data), b.lineAt(int(parts.Node().Raw.Offset))
		if parts.IsLast() {
			break
		}
		// A path through an array of tables means its latest table.
		if items := table.Get(key); items.kind == List && len(items.children) > 0 {
			if table = items.children[len(items.children)-1]; table.kind != Map {
				return nil, "", 0, faultAt(line, "invalid TOML: this key goes through a list that holds no tables")
			}
		} else if table, err = b.tomlContainer(table, key, line, Map); err != nil {
			break
		}
	}
	return table, key, line, err
}

// tomlContainer finds or makes a table or an array of tables.
func (b *builder) tomlContainer(parent *Node, key string, line int, kind Kind) (*Node, error) {
	if existing := parent.Get(key); existing.kind == kind {
		return existing, nil
	}
	child, err := b.member(parent, key, line)
	child.kind = kind
	return child, err
}

func (b *builder) fromTOMLPair(table *Node, pair *unstable.Node) error {
	parent, key, line, err := b.followTOMLKey(table, pair)
	if err != nil {
		return err
	}
	child, err := b.member(parent, key, line)
	if err != nil {
		return err
	}
	return b.fromTOML(child, pair.Value())
}

func (b *builder) fromTOML(n *Node, from *unstable.Node) error {
	switch text := string(from.Data); from.Kind {
	case unstable.InlineTable:
		n.kind = Map
		for pairs := from.Children(); pairs.Next(); {
			if err := b.fromTOMLPair(n, pairs.Node()); err != nil {
				return err
			}
		}
	case unstable.Array:
		n.kind = List
		for items := from.Children(); items.Next(); {
			child, err := b.item(n, max(n.line, b.lineAt(int(items.Node().Raw.Offset))))
			if err == nil {
				err = b.fromTOML(child, items.Node())
			}
			if err != nil {
				return err
			}
		}
	case unstable.Bool:
		n.setScalar(text, text == "true")
	case unstable.Integer, unstable.Float:
		n.setScalar(text, parseNumber(text))
	default:
		n.setScalar(text, text)
	}
	return nil
}
