package jsonschema

import (
	"cmp"
	"slices"

	"topiclens/model"
)

// readKeyword reads a keyword whose value is not a schema.
func (p *parser) readKeyword(d *Declaration, keyword string, value *element) {
	prop := model.Prop{Name: keyword, Value: value.raw}
	switch keyword {
	case "type":
		d.types = p.readTypes(value)
	case "const":
		d.enumerate([]*element{value})
	case "enum":
		if d.Keywords.Get("const") == nil {
			d.enumerate(value.list())
		}
	case "title", "javaType", "description", "format", "default":
	case "required":
		// Draft 3 has a boolean here, which names nothing.
		for _, name := range value.children {
			d.Required = append(d.Required, name.text())
		}
		return
	case "nullable":
		d.nullable = value.is("true")
		return
	case "$schema", "$id", "$anchor", "$dynamicAnchor", "$recursiveAnchor", "$vocabulary":
		return
	default:
		d.Props = append(d.Props, prop)
		return
	}
	d.Keywords = append(d.Keywords, prop)
}

func (p *parser) readTypes(value *element) []jsonType {
	var types []jsonType
	for _, word := range value.list() {
		t, known := typeWords[word.text()]
		if !known {
			p.problems.addf("unknown type %.40s allows any value", word.raw)
			return nil
		}
		if string(t) != word.text() {
			p.problems.addf("type %s is read as %q", word.raw, t)
		}
		types = appendNew(types, t)
	}
	return types
}

func (d *Declaration) enumerate(values []*element) {
	d.symbols, d.symbolTypes = map[jsonType]*symbolSet{}, nil
	record := func(t jsonType, symbol string) {
		if d.symbols[t] == nil {
			d.symbols[t] = &symbolSet{}
		}
		d.symbols[t].add(symbol)
	}
	for _, value := range values {
		t := typeOf(value)
		d.symbolTypes = appendNew(d.symbolTypes, t)
		switch t {
		case typeString:
			record(t, value.text())
		case typeInteger:
			record(t, string(value.raw))
			record(typeNumber, string(value.raw))
		case typeNumber, typeBoolean:
			record(t, string(value.raw))
		}
	}
	if slices.Contains(d.symbolTypes, typeNumber) {
		d.symbolTypes = slices.DeleteFunc(d.symbolTypes, func(t jsonType) bool { return t == typeInteger })
	}
}

// annotate derives a declaration's notes once its keywords are read.
func (d *Declaration) annotate() {
	d.title = cmp.Or(d.Text("title"), d.Text("javaType"))
	d.description, d.format = d.Text("description"), d.Text("format")
	if tags := d.Props.Get("confluent:tags"); tags != nil && d.Props.Get("tags") == nil {
		d.Props = append(d.Props, model.Prop{Name: "tags", Value: tags})
	}
}
