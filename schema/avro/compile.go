package avro

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"topiclens/model"
)

// maxWarnings keeps a generated schema with one fault in every field from flooding a report.
const maxWarnings = 20

// compiler turns schema texts into nodes. It is not used again after an error.
type compiler struct {
	// visible holds every named type so far, and own those of the current text.
	visible, own scope
	loaded       map[*model.SchemaSource]unit
	references   []model.Reference
	at           position
	warnings     []string
}

// unit is one compiled text.
type unit struct {
	root  *node
	types scope
}

// position is where in a text the compiler is.
type position struct {
	namespace, record, field string
	depth                    int
}

func (p position) describe(problem string) string {
	switch {
	case p.field != "":
		return fmt.Sprintf("field %q: %s", qualify(p.record, p.field), problem)
	case p.record != "":
		return fmt.Sprintf("record %q: %s", p.record, problem)
	default:
		return problem
	}
}

func (c *compiler) errorf(format string, args ...any) error {
	return errors.New(c.at.describe(fmt.Sprintf(format, args...)))
}

func (c *compiler) warnf(format string, args ...any) {
	if len(c.warnings) > maxWarnings {
		return
	}
	warning := c.at.describe(fmt.Sprintf(format, args...))
	if len(c.warnings) == maxWarnings {
		warning = "further warnings are left out"
	}
	if !slices.Contains(c.warnings, warning) {
		c.warnings = append(c.warnings, warning)
	}
}

// load compiles one text, whose references are loaded already.
func (c *compiler) load(source *model.SchemaSource) (*node, error) {
	if done, ok := c.loaded[source]; ok {
		return done.root, nil
	}
	raw, err := c.checkedJSON(source.Text)
	if err != nil {
		return nil, err
	}
	// Two texts can pin different versions of one type, and each must see its own.
	for _, ref := range source.References {
		maps.Copy(c.visible, c.loaded[ref.Source].types)
	}
	c.own, c.references = scope{}, source.References
	root, err := c.compile(raw)
	c.loaded[source] = unit{root, c.own}
	return root, err
}

// compile reads a type in any of its three forms: a name, a union or an object.
func (c *compiler) compile(raw []byte) (*node, error) {
	if name, ok := parseString(raw); ok {
		return c.resolve(name)
	}
	if branches, ok := parseArray(raw); ok {
		return c.union(branches)
	}
	if o := parseObject(raw); o != nil {
		return c.definition(o)
	}
	if raw == nil {
		return nil, c.errorf("a type is missing")
	}
	return nil, c.errorf("%.40s is not a type", raw)
}

// descend steps into a container. The caller restores c.at when it leaves.
func (c *compiler) descend() error {
	if c.at.depth++; c.at.depth > model.MaxDepth {
		return model.ErrTooDeep
	}
	return nil
}

// nested compiles a type that is written inside another.
func (c *compiler) nested(raw []byte) (*node, error) {
	defer func(outer position) { c.at = outer }(c.at)
	if err := c.descend(); err != nil {
		return nil, err
	}
	return c.compile(raw)
}

func (c *compiler) definition(o object) (*node, error) {
	n := &node{word: o.text("type"), doc: o.text("doc"), props: o.annotations(typeKeys)}
	switch n.word {
	case "record", "error":
		return c.named(n, o, c.record)
	case "enum":
		return c.named(n, o, c.enum)
	case "fixed":
		return c.named(n, o, c.fixed)
	case "array":
		n.wire, n.kind = wireArray, model.KindArray
		return c.collection(n, o.get("items"))
	case "map":
		n.wire, n.kind = wireMap, model.KindMap
		return c.collection(n, o.get("values"))
	}
	if base := primitives[n.word]; base != nil {
		n.wire, n.kind, n.size, n.empty = base.wire, base.kind, base.size, base.empty
		return c.withLogicalType(n, o), nil
	}
	// The object only wraps a type, as in {"type": "Address"}.
	wrapped, err := c.nested(o.get("type"))
	if err != nil {
		return nil, err
	}
	return c.withLogicalType(wrapped, o), nil
}

func (c *compiler) collection(n *node, rawItem []byte) (*node, error) {
	item, err := c.nested(rawItem)
	if err != nil {
		return nil, err
	}
	n.setMembers([]member{{typ: item}})
	return n, nil
}

func (c *compiler) union(branches [][]byte) (*node, error) {
	members := make([]member, len(branches))
	for i, raw := range branches {
		branch, err := c.nested(raw)
		if err != nil {
			return nil, err
		}
		if branch.wire == wireUnion {
			return nil, c.errorf("a union cannot hold another union")
		}
		members[i].typ = branch
	}
	n := &node{word: "union", wire: wireUnion, kind: model.KindUnion}
	if n.setMembers(members); n.optional() < 0 {
		c.labelBranches(members)
	}
	return n, nil
}
