package avro

import (
	"cmp"
	"strconv"
	"strings"
)

// maxNameBytes bounds a name, which is copied into every name and path below it.
const maxNameBytes = 1024

// scope holds named types by full name.
type scope map[string]*node

func qualify(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "." + name
}

func splitName(full string) (namespace, short string) {
	dot := strings.LastIndexByte(full, '.')
	return full[:max(dot, 0)], full[dot+1:]
}

// fullName is the name that a definition gives its type, or "" if it gives none.
func (c *compiler) fullName(o object) (string, error) {
	name := o.text("name")
	if name == "" {
		return "", nil
	}
	if !strings.Contains(name, ".") {
		// An empty namespace is the null one, while a missing one is inherited.
		namespace, written := parseString(o.get("namespace"))
		if !written {
			namespace = c.at.namespace
		}
		name = qualify(namespace, name)
	}
	name = strings.TrimPrefix(name, ".")
	valid := true
	for part := range strings.SplitSeq(name, ".") {
		valid = valid && isIdentifier(part)
	}
	return name, c.checkName("type name", name, valid)
}

func (c *compiler) checkName(role, name string, valid bool) error {
	if len(name) > maxNameBytes {
		return c.errorf("the %s %.40q... is longer than %d bytes", role, name, maxNameBytes)
	}
	if !valid {
		c.warnf("the %s %q is not a valid Avro name", role, name)
	}
	return nil
}

func isIdentifier(name string) bool {
	for i, r := range name {
		letter := r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		if !letter && (i == 0 || r < '0' || r > '9') {
			return false
		}
	}
	return name != ""
}

func (c *compiler) resolve(name string) (*node, error) {
	if n := c.lookup(name); n != nil {
		return n, nil
	}
	// Registries do not check that a reference is named after the type it holds.
	for _, ref := range c.references {
		if n := c.loaded[ref.Source].root; ref.Name == name && n.name != "" {
			c.warnf("the reference %q holds a type named %q", name, n.name)
			return n, nil
		}
	}
	return nil, c.errorf("unknown type %.200q", name)
}

// lookup finds a short name in the enclosing namespace and then, as Java does, in the null one.
func (c *compiler) lookup(name string) *node {
	if n := primitives[name]; n != nil {
		return n
	}
	if strings.Contains(name, ".") {
		return c.visible[strings.TrimPrefix(name, ".")]
	}
	return cmp.Or(c.visible[qualify(c.at.namespace, name)], c.visible[name])
}

// labelBranches names a union's branches, null apart, so that each has its own path.
func (c *compiler) labelBranches(branches []member) {
	shortLabel := func(n *node) string {
		_, short := splitName(n.name)
		return cmp.Or(short, n.word)
	}
	uses := map[string]int{}
	for _, branch := range branches {
		uses[shortLabel(branch.typ)]++
	}
	taken := map[string]bool{}
	for i, branch := range branches {
		if branch.isNull() {
			continue
		}
		label := shortLabel(branch.typ)
		if uses[label] > 1 {
			label = cmp.Or(branch.typ.name, label)
		}
		for taken[label] {
			c.warnf("the union holds %q more than once", label)
			label += "#" + strconv.Itoa(i+1)
		}
		taken[label] = true
		branches[i].name, branches[i].label = label, []byte(label)
	}
}
