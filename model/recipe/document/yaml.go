package document

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

func (b *builder) parseYAML(root *Node) error {
	decoder := yaml.NewDecoder(strings.NewReader(b.text))
	for {
		var doc yaml.Node
		switch err := decoder.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return b.yamlFault(err)
		case len(doc.Content) == 0, doc.Content[0].Tag == "!!null":
			continue
		case root.kind != Null:
			return faultAt(doc.Line, "a second document starts here; keep one in a file")
		}
		if err := b.fromYAML(root, doc.Content[0], 0); err != nil {
			return err
		}
	}
}

// fromYAML fills n. It counts its own depth, because merges recurse without
// making the tree any deeper.
func (b *builder) fromYAML(n *Node, from *yaml.Node, depth int) error {
	if depth > MaxDepth {
		return tooDeep(n.line)
	}
	from = dealias(from)
	if b.bytes += len(n.key) + len(from.Value); b.bytes > 2*MaxBytes {
		return faultAt(n.line, "aliases repeat more than %d MiB of text; shorten the file", 2*MaxBytes>>20)
	}
	switch from.Kind {
	case yaml.MappingNode:
		n.kind = Map
		return b.fromYAMLMap(n, from, depth)
	case yaml.SequenceNode:
		n.kind = List
		for _, item := range from.Content {
			child, err := b.item(n, item.Line)
			if err == nil {
				err = b.fromYAML(child, item, depth+1)
			}
			if err != nil {
				return err
			}
		}
		return nil
	default:
		return b.fromYAMLScalar(n, from)
	}
}

func (b *builder) fromYAMLMap(n *Node, from *yaml.Node, depth int) error {
	own := &Node{kind: Map, key: n.key, parent: n.parent}
	for pair := range slices.Chunk(from.Content, 2) {
		key, value := dealias(pair[0]), pair[1]
		if key.Kind != yaml.ScalarNode {
			return faultAt(key.Line, "a key must be text; put quotes around a value that starts with { or [")
		}
		if key.Tag == "!!merge" {
			if err := b.merge(n, value, depth); err != nil {
				return err
			}
			continue
		}
		child, err := b.member(own, key.Value, pair[0].Line)
		if err == nil {
			err = b.fromYAML(child, value, depth+1)
		}
		if err != nil {
			return err
		}
	}
	// A map's own keys beat merged ones wherever the << stands, and in silence.
	for _, child := range own.children {
		n.put(child)
	}
	return nil
}

func (b *builder) merge(n *Node, value *yaml.Node, depth int) error {
	sources := []*yaml.Node{value}
	if list := dealias(value); list.Kind == yaml.SequenceNode {
		sources = list.Content
	}
	for _, source := range slices.Backward(sources) {
		if dealias(source).Kind != yaml.MappingNode {
			return faultAt(source.Line, "<< needs a block of keys, or a list of such blocks")
		}
		if err := b.admit(n); err != nil {
			return err
		}
		if err := b.fromYAML(n, source, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// curlyQuoted is valid YAML, but the quotes would become part of the value.
var curlyQuoted = regexp.MustCompile(`^[“‘].*[”’]$`)

func (b *builder) fromYAMLScalar(n *Node, from *yaml.Node) error {
	tagged := from.Style&yaml.TaggedStyle != 0
	switch {
	case tagged && !slices.Contains([]string{"!!str", "!!int", "!!float", "!!bool", "!!null"}, from.Tag):
		return faultAt(from.Line, "unknown YAML tag; put quotes around a value that starts with !")
	case from.Style == 0 && curlyQuoted.MatchString(from.Value):
		return faultAt(from.Line, "this value is in curly quotes; retype them as plain ones")
	case from.Style == 0, tagged && from.Tag != "!!str":
		n.setScalar(from.Value, resolveYAML11(from.Value))
	default:
		n.setScalar(from.Value, from.Value)
	}
	return nil
}

func dealias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

var (
	yamlProblem  = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)
	yamlNoAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced`)
	yamlStrayTab = regexp.MustCompile(`tab character|cannot start any token`)
	tabIndent    = regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`)
)

func (b *builder) yamlFault(err error) error {
	line, problem := 1, "cannot be parsed"
	if parts := yamlProblem.FindStringSubmatch(err.Error()); parts != nil {
		if number, err := strconv.Atoi(parts[1]); err == nil {
			line = number
		}
		problem = parts[2]
	}
	// The library quotes the anchor's name, which may be an unquoted password.
	if name := yamlNoAnchor.FindStringSubmatch(problem); name != nil {
		line = b.lineAt(strings.Index(b.text, "*"+name[1]))
		return faultAt(line, "an alias has no anchor; put quotes around a value that starts with *")
	}
	if strings.Contains(problem, "exceeded max depth") {
		return tooDeep(line)
	}
	if at := tabIndent.FindStringIndex(b.text); at != nil && yamlStrayTab.MatchString(problem) {
		return faultAt(b.lineAt(at[0]), "a tab indents this line; YAML needs spaces")
	}
	if strings.Contains(problem, "unknown escape") {
		return faultAt(line, `invalid YAML: a backslash inside "double quotes" is an escape; use 'single quotes'`)
	}
	return faultAt(line, "invalid YAML: %s; check the indentation and quotes from this line on", problem)
}
