package jsonschema

import (
	"cmp"
	"net/url"
	"path"
	"strings"

	"github.com/go-faster/jx"

	"topiclens/model"
)

// Addresses in this file are only ever keys of maps. Nothing is fetched.

// nowhere is the address of a root schema without $id, against which relative
// names can be compared.
var nowhere = &url.URL{Scheme: "registry", Path: "/"}

// document is one registered schema.
type document struct {
	top *resource
	// known holds the document's own resources by address, and its references
	// by address and by name.
	known map[string]*resource
}

// resource is a document's root or a subschema with an $id: the scope of
// pointers, anchors and relative references.
type resource struct {
	doc     *document
	root    *element
	address *url.URL
	anchors map[string]*element
}

// link is a reference that waits until every document has been read.
type link struct {
	ref    string
	in     *resource
	target *ID
}

// library is what references are looked up in.
type library struct {
	documents map[*model.SchemaSource]*document
	// shared holds the first resource that any document knows under a key.
	// Registries let a schema use the references of its references.
	shared map[string]*resource
	// embedded holds the resources by their roots.
	embedded map[*element]*resource
	links    []link
}

func newLibrary() library {
	return library{
		documents: map[*model.SchemaSource]*document{},
		shared:    map[string]*resource{},
		embedded:  map[*element]*resource{},
	}
}

func newDocument(root *element, address *url.URL) *document {
	doc := &document{known: map[string]*resource{}}
	doc.top = &resource{doc: doc, root: root, address: address, anchors: map[string]*element{}}
	return doc
}

// join resolves a name against an address, without any fragment.
func join(base *url.URL, name string) *url.URL {
	name, _, _ = strings.Cut(name, "#")
	ref, err := url.Parse(name)
	if err != nil {
		// A registry takes any text as a name.
		ref = &url.URL{Path: name}
	}
	return base.ResolveReference(ref)
}

func (l *library) publish(doc *document, key string, r *resource) {
	if doc.known[key] == nil {
		doc.known[key] = r
	}
	if l.shared[key] == nil {
		l.shared[key] = r
	}
}

// register makes one of doc's references known by its name, by the address that
// the name implies, and by the address that the target gives itself.
func (l *library) register(doc *document, name string, address *url.URL, target *resource) {
	name, _, _ = strings.Cut(name, "#")
	for _, key := range [...]string{name, address.String(), target.address.String()} {
		l.publish(doc, key, target)
	}
}

// identify records the $id and anchors of a schema, and returns the resource
// that its keywords lie in.
func (l *library) identify(e *element, in *resource) *resource {
	name, anchor, _ := strings.Cut(cmp.Or(e.get("$id").text(), e.get("id").text()), "#")
	if address := in.addressOf(name); address != nil {
		if e != in.root {
			in = &resource{doc: in.doc, root: e, anchors: map[string]*element{}}
			l.embedded[e] = in
		}
		in.address = address
		l.publish(in.doc, address.String(), in)
	}
	for _, anchor := range [...]string{anchor, e.get("$anchor").text(), e.get("$dynamicAnchor").text()} {
		if anchor != "" {
			in.anchors[anchor] = e
		}
	}
	return in
}

// maxAddress bounds the work of resolving each reference against an $id.
const maxAddress = 2048

// addressOf resolves an $id that lies in r. It is nil if the id starts no resource.
func (r *resource) addressOf(id string) *url.URL {
	if id == "" {
		return nil
	}
	if address := join(r.address, id); len(address.String()) <= maxAddress {
		return address
	}
	return nil
}

// readLink reports whether the keyword is a reference. A dynamic one is taken
// to mean its static target, which every schema that overrides it extends.
func (l *library) readLink(d *Declaration, keyword string, value *element, in *resource) bool {
	switch {
	case value.kind != jx.String:
		return false
	case keyword == "$ref":
		l.links = append(l.links, link{value.text(), in, &d.Ref})
	case keyword == "$dynamicRef", keyword == "$recursiveRef":
		l.links = append(l.links, link{value.text(), in, &d.dynamicRef})
	default:
		return false
	}
	return true
}

func (p *parser) resolveLinks() {
	// A target under an unknown keyword is read only now, and can add links.
	for len(p.links) > 0 {
		link := p.links[0]
		p.links = p.links[1:]
		name, fragment, _ := strings.Cut(link.ref, "#")
		target, in := p.find(link.in, name, fragment)
		if target == nil || !target.isSchema() {
			p.problems.addf("unresolved $ref %q allows any value", link.ref)
			continue
		}
		*link.target = p.declare(target, in)
		p.name(target.id, fragment[strings.LastIndexByte(fragment, '/')+1:])
	}
	for id, d := range p.outline {
		if d.Ref != 0 && p.outline.Follow(ID(id)) == 0 {
			p.problems.addf("a $ref leads only to other references, and allows any value")
			return
		}
	}
}

func (p *parser) name(id ID, name string) {
	p.outline[id].Name = cmp.Or(p.outline[id].Name, name)
}

// nameDocument names the root of a reference. A field takes only the stem of
// that name, since the last part of a dotted type name is what readers see.
func (p *parser) nameDocument(id ID, name string) {
	p.name(id, name)
	stem := strings.TrimSuffix(strings.TrimSuffix(path.Base(name), ".json"), ".schema")
	p.outline[id].title = cmp.Or(p.outline[id].title, stem)
}

// find returns the element that a reference means and the resource it lies in, or nil.
func (l *library) find(from *resource, name, fragment string) (*element, *resource) {
	if plain, err := url.PathUnescape(fragment); err == nil {
		fragment = plain
	}
	if name == "" {
		if target, in := l.locate(from, fragment); target != nil {
			return target, in
		}
		// Some generators give every subschema an id, and still point from the top.
		return l.locate(from.doc.top, fragment)
	}
	address := join(from.address, name).String()
	known := from.doc.known
	if r := cmp.Or(known[name], known[address], l.shared[address], l.shared[name]); r != nil {
		return l.locate(r, fragment)
	}
	return nil, nil
}

func (l *library) locate(in *resource, fragment string) (*element, *resource) {
	if fragment == "" {
		return in.root, in
	}
	pointer, isPointer := strings.CutPrefix(fragment, "/")
	if !isPointer {
		return in.anchors[fragment], in
	}
	e := in.root
	for token := range strings.SplitSeq(pointer, "/") {
		if e = e.step(token); e == nil {
			return nil, nil
		}
		in = cmp.Or(l.embedded[e], in)
	}
	return e, in
}
