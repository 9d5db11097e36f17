package jsonschema

import (
	"cmp"
	"errors"
	"net/url"
	"slices"

	"github.com/go-faster/jx"

	"topiclens/model"
)

// parser reads the keywords of a schema and its references into an outline.
type parser struct {
	outline  Outline
	problems *warnings
	library
}

func parse(source *model.SchemaSource, problems *warnings) (Outline, error) {
	p := &parser{outline: Outline{{}}, problems: problems, library: newLibrary()}
	if _, err := p.load(source, nowhere); err != nil {
		return nil, err
	}
	p.resolveLinks()
	return p.outline, nil
}

// load reads one document, known at the given address, and then its references.
func (p *parser) load(source *model.SchemaSource, address *url.URL) (*document, error) {
	if source == nil {
		return nil, errors.New("it has no text")
	}
	if doc, loaded := p.documents[source]; loaded {
		return doc, nil
	}
	root, err := parseElement(source.Text)
	if err != nil {
		return nil, err
	}
	if !root.isSchema() {
		return nil, errors.New("it is neither an object nor a boolean")
	}
	doc := newDocument(root, address)
	p.documents[source] = doc
	p.declare(root, doc.top)
	for _, ref := range source.References {
		address := join(doc.top.address, ref.Name)
		target, err := p.load(ref.Source, address)
		if err != nil {
			p.problems.addf("reference %q cannot be read: %v", ref.Name, err)
			continue
		}
		p.nameDocument(target.top.root.id, cmp.Or(ref.Subject, ref.Name))
		p.register(doc, ref.Name, address, target.top)
	}
	return doc, nil
}

func (p *parser) add(d *Declaration) ID {
	p.outline = append(p.outline, d)
	return ID(len(p.outline) - 1)
}

// declare reads an element, which lies in the given resource, as a schema.
func (p *parser) declare(e *element, in *resource) ID {
	if e.id != 0 {
		return e.id
	}
	d := &Declaration{}
	e.id = p.add(d)
	switch {
	case e.kind == jx.Object:
		in = p.identify(e, in)
		for i, keyword := range e.keys {
			if value := e.children[i]; !p.readSubschemas(d, keyword, value, in) && !p.readLink(d, keyword, value, in) {
				p.readKeyword(d, keyword, value)
			}
		}
		p.readItems(d, e, in)
		p.readValues(d, e, in)
		d.annotate()
	case e.is("false"):
		d.types = []jsonType{}
	case !e.is("true"):
		p.problems.addf("%.40s stands where a schema belongs", e.raw)
	}
	return e.id
}

func (p *parser) declareAll(elements []*element, in *resource) []ID {
	var ids []ID
	for _, e := range elements {
		ids = append(ids, p.declare(e, in))
	}
	return ids
}

// readSubschemas reports whether the keyword is one that holds schemas. Even
// those that shape no field are read, since a $ref may name an anchor in them.
func (p *parser) readSubschemas(d *Declaration, keyword string, value *element, in *resource) bool {
	switch keyword {
	case "properties":
		p.readProperties(d, value, in)
	case "oneOf":
		d.OneOf = p.declareAll(value.list(), in)
	case "anyOf":
		d.AnyOf = p.declareAll(value.list(), in)
	case "allOf":
		d.AllOf = p.declareAll(value.list(), in)
	case "if", "then", "else":
		d.conditional = append(d.conditional, p.declare(value, in))
	case "dependencies", "dependentSchemas":
		for _, dependent := range value.children {
			if dependent.isSchema() { // else a list of names
				d.conditional = append(d.conditional, p.declare(dependent, in))
			}
		}
	case "definitions", "$defs":
		p.declareAll(value.children, in)
	case "not", "contains", "propertyNames", "contentSchema", "unevaluatedItems":
		p.declare(value, in)
	case "items", "prefixItems", "additionalItems", "additionalProperties", "patternProperties", "unevaluatedProperties":
		// These depend on each other: see readItems and readValues.
	default:
		return false
	}
	return true
}

func (p *parser) readProperties(d *Declaration, properties *element, in *resource) {
	if properties.kind != jx.Object {
		p.problems.addf("properties is not an object: %.40s", properties.raw)
		return
	}
	d.Properties = make([]Property, len(properties.keys))
	for i, name := range properties.keys {
		d.Properties[i] = Property{Name: name, Schema: p.declare(properties.children[i], in)}
	}
}

func (p *parser) readItems(d *Declaration, e *element, in *resource) {
	var positions []*element
	items := e.get("items")
	if prefix := e.get("prefixItems"); prefix != nil {
		positions = slices.Clone(prefix.list())
	}
	if items != nil {
		positions = append(positions, items.list()...)
		if rest := e.get("additionalItems"); rest != nil && items.kind == jx.Array {
			positions = append(positions, rest)
		}
	}
	d.item = p.anyOf(positions, in)
	switch {
	case items == nil:
	case items.kind == jx.Object:
		d.Items = items.id
	case d.item == 0:
		d.Items = p.add(&Declaration{})
	default:
		d.Items = d.item
	}
}

func (p *parser) readValues(d *Declaration, e *element, in *resource) {
	var values []*element
	patterns := e.get("patternProperties")
	if patterns != nil {
		values = slices.Clone(patterns.children)
	}
	for _, keyword := range [...]string{"additionalProperties", "unevaluatedProperties"} {
		if rest := e.get(keyword); rest != nil {
			values = append(values, rest)
			d.closed = d.closed || rest.is("false") && patterns == nil
		}
	}
	d.value = p.anyOf(values, in)
	if rest := e.get("additionalProperties"); rest != nil && rest.kind == jx.Object {
		d.Values = rest.id
	}
}

// anyOf declares a schema that allows what any of the elements does. Booleans
// are left out: they open or close a container, but describe nothing in it.
func (p *parser) anyOf(elements []*element, in *resource) ID {
	ids := p.declareAll(slices.DeleteFunc(elements, func(e *element) bool { return e.kind == jx.Bool }), in)
	switch len(ids) {
	case 0:
		return 0
	case 1:
		return ids[0]
	default:
		return p.add(&Declaration{AnyOf: ids})
	}
}
