package document

import (
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
)

// Read parses data in the format that the suffix of name gives: .yml, .yaml,
// .json or .toml. The name may be a path, a URL, or "-" for YAML on standard
// input. Read returns the top-level map, or nil after a fault.
func (r *Reader) Read(name string, data []byte) *Node {
	switch suffix := strings.ToLower(path.Ext(shownName(name))); {
	case suffix == ".yml", suffix == ".yaml", name == "-":
		return r.ReadYAML(name, data)
	case suffix == ".json":
		return r.read(name, data, (*builder).parseJSON)
	case suffix == ".toml":
		return r.read(name, data, (*builder).parseTOML)
	default:
		r.Failf(&Node{file: shownName(name)}, "unknown format; end the name in .yml, .yaml, .json or .toml")
		return nil
	}
}

// ReadYAML is [Reader.Read] for a file that is YAML whatever its name.
func (r *Reader) ReadYAML(name string, data []byte) *Node {
	return r.read(name, data, (*builder).parseYAML)
}

type parseFunc func(b *builder, root *Node) error

func (r *Reader) read(name string, data []byte, parse parseFunc) *Node {
	b := &builder{reader: r, file: shownName(name)}
	root, err := b.build(data, parse)
	if err != nil {
		fault, ok := errors.AsType[Fault](err)
		if !ok {
			fault = Fault{Message: err.Error()}
		}
		fault.File = b.file
		r.faults = append(r.faults, fault)
	}
	return root
}

// shownName drops the parts of a URL that may hold credentials.
func shownName(name string) string {
	if name == "-" {
		return "<stdin>"
	}
	if u, err := url.Parse(name); err == nil && u.Host != "" && u.Scheme != "" {
		return u.Scheme + "://" + u.Host + u.Path
	}
	return name
}

// builder holds what the three formats share while a tree grows: the limits,
// the lines and the treatment of repeated keys.
type builder struct {
	reader   *Reader
	file     string
	text     string
	newlines []int
	nodes    int
	bytes    int
}

func (b *builder) build(data []byte, parse parseFunc) (*Node, error) {
	var err error
	if b.text, err = decodeText(data); err != nil {
		return nil, err
	}
	for i := range len(b.text) {
		if b.text[i] == '\n' {
			b.newlines = append(b.newlines, i)
		}
	}
	root := &Node{file: b.file, line: 1}
	if strings.TrimSpace(b.text) != "" {
		if err := parse(b, root); err != nil {
			return nil, b.blamePaste(err)
		}
	}
	switch root.kind {
	case Map:
		return root, nil
	case Null:
		return nil, errors.New("the file is empty")
	default:
		return nil, faultAt(root.line, "the file must be a block of keys and values")
	}
}

// blamePaste explains a syntax error by what copying from a web page leaves
// behind, which the parsers' own messages do not name. They may be a line out.
func (b *builder) blamePaste(err error) error {
	fault, _ := errors.AsType[Fault](err)
	number := 0
	for line := range strings.Lines(b.text) {
		number++
		near := number >= fault.Line-1 && number <= fault.Line+1
		switch {
		case strings.HasPrefix(line, "```"):
			return faultAt(number, "this is a Markdown fence; remove the lines that start with ```")
		case near && strings.ContainsRune(line, '\u00a0'):
			return faultAt(number, "this line holds a no-break space; retype its spaces")
		case near && strings.ContainsAny(line, "“”"):
			return faultAt(number, "this line holds curly quotes; retype them as plain ones")
		}
	}
	return err
}

// member adds an empty node to a map, and warns if it replaces another.
func (b *builder) member(parent *Node, key string, line int) (*Node, error) {
	child := &Node{key: key, file: b.file, line: line}
	i, repeated := parent.index[key]
	if repeated {
		b.reader.Warnf(parent.children[i], "given again on line %d, which wins", line)
	}
	parent.put(child)
	return child, b.admit(child)
}

// item adds an empty node to a list.
func (b *builder) item(parent *Node, line int) (*Node, error) {
	child := &Node{file: b.file, line: line}
	parent.push(child)
	return child, b.admit(child)
}

func (b *builder) admit(n *Node) error {
	depth := 0
	for at := n; at.parent != nil; at = at.parent {
		depth++
	}
	if depth > MaxDepth {
		return tooDeep(n.line)
	}
	if b.nodes++; b.nodes > MaxNodes {
		return faultAt(n.line, "more than %d values, counting each use of an alias; shorten the file", MaxNodes)
	}
	return nil
}

func (b *builder) lineAt(offset int) int {
	before, _ := slices.BinarySearch(b.newlines, offset)
	return before + 1
}

func tooDeep(line int) error {
	return faultAt(line, "nested more than %d levels deep; look for an unclosed bracket or an alias inside its own anchor", MaxDepth)
}

func faultAt(line int, format string, args ...any) error {
	return Fault{Line: line, Message: fmt.Sprintf(format, args...)}
}
