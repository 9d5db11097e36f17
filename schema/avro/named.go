package avro

import "topiclens/model"

// named compiles a record, enum or fixed, whose body fill reads.
func (c *compiler) named(n *node, o object, fill func(*node, object) error) (*node, error) {
	var err error
	if n.name, err = c.fullName(o); err != nil {
		return nil, err
	}
	if n.name == "" {
		c.warnf("the %s has no name", n.word)
		return n, fill(n, o)
	}
	// The name is bound first, because a record may use it.
	earlier, inThisText := c.visible[n.name], c.own[n.name] != nil
	c.visible[n.name], c.own[n.name] = n, n
	if err := fill(n, o); err != nil {
		return nil, err
	}
	switch {
	case earlier == nil:
	case sameLayout(earlier, n):
		c.warnf("type %q is defined more than once", n.name)
	case inThisText:
		return nil, c.errorf("type %q is defined again, differently", n.name)
	default:
		c.warnf("type %q differs from its definition in a reference", n.name)
	}
	return n, nil
}

func (c *compiler) record(n *node, o object) error {
	defer func(outer position) { c.at = outer }(c.at)
	if err := c.descend(); err != nil {
		return err
	}
	n.wire, n.kind = wireRecord, model.KindRecord
	if n.name != "" {
		c.at.namespace, _ = splitName(n.name)
		c.at.record, c.at.field = n.name, ""
	}
	fields, ok := parseArray(o.get("fields"))
	if !ok {
		return c.errorf("the list of fields is missing")
	}
	members := make([]member, len(fields))
	taken := make(map[string]bool, len(fields))
	for i, raw := range fields {
		m, err := c.field(parseObject(raw))
		if err != nil {
			return err
		}
		if taken[m.name] {
			return c.errorf("the name is used twice")
		}
		members[i], taken[m.name] = m, true
	}
	n.setMembers(members)
	return nil
}

func (c *compiler) field(o object) (member, error) {
	name := o.text("name")
	c.at.field = ""
	if name == "" {
		return member{}, c.errorf("a field has no name")
	}
	if err := c.checkName("field name", name, isIdentifier(name)); err != nil {
		return member{}, err
	}
	c.at.field = name
	typ, err := c.fieldType(o)
	if err != nil {
		return member{}, err
	}
	m := member{
		name: name, label: []byte(name), typ: c.withLogicalType(typ, o),
		doc: o.text("doc"), defaultValue: o.get("default"), props: o.annotations(fieldKeys),
	}
	if m.defaultValue != nil && !m.typ.admits(m.defaultValue) {
		c.warnf("the default does not fit the type")
	}
	return m, nil
}

func (c *compiler) fieldType(o object) (*node, error) {
	word, isName := parseString(o.get("type"))
	if !isName {
		return c.compile(o.get("type"))
	}
	switch word {
	case "record", "enum", "fixed", "array", "map":
		// goavro lets one object be both the field and its type.
		if c.lookup(word) == nil {
			c.warnf("the %s is written on the field and not as its type", word)
			return c.definition(o)
		}
	}
	return c.resolve(word)
}

func (c *compiler) enum(n *node, o object) error {
	n.wire, n.kind = wireEnum, model.KindEnum
	symbols, ok := parseArray(o.get("symbols"))
	if !ok {
		return c.errorf("the enum has no list of symbols")
	}
	n.symbols, n.symbolNames = make([][]byte, len(symbols)), make([]string, len(symbols))
	for i, raw := range symbols {
		symbol, ok := parseString(raw)
		if !ok {
			return c.errorf("the symbol %.40s is not a string", raw)
		}
		if err := c.checkName("symbol", symbol, isIdentifier(symbol)); err != nil {
			return err
		}
		n.symbols[i], n.symbolNames[i] = []byte(symbol), symbol
	}
	return nil
}

func (c *compiler) fixed(n *node, o object) error {
	size, ok := o.count("size")
	if !ok {
		return c.errorf("the fixed has no valid size")
	}
	n.wire, n.kind, n.size, n.empty = wireFixed, model.KindBytes, size, size == 0
	*n = *c.withLogicalType(n, o)
	return nil
}
