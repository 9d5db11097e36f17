package document

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"topiclens/model"
)

// shape is what a struct's tags say about its block.
type shape struct {
	fields  []field
	keys    []string
	unused  []string
	lenient bool
}

type field struct {
	reflect.StructField
	key      string
	required bool
}

// scope is a block that is being decoded.
type scope struct {
	node *Node
	keys []string
}

func shapeOf(t reflect.Type) shape {
	var s shape
	for f := range t.Fields() {
		key, option, _ := strings.Cut(f.Tag.Get("key"), ",")
		switch {
		case f.Name == "_":
			s.unused = append(s.unused, strings.Fields(f.Tag.Get("unused"))...)
			s.lenient = s.lenient || f.Tag.Get("unknown") == "warn"
		case key != "":
			s.fields = append(s.fields, field{f, key, option == "required"})
			s.keys = append(s.keys, key)
		case f.Anonymous && f.Type.Kind() == reflect.Struct:
			inner := shapeOf(f.Type)
			for _, promoted := range inner.fields {
				promoted.Index = slices.Concat(f.Index, promoted.Index)
				s.fields = append(s.fields, promoted)
			}
			s.keys = append(s.keys, inner.keys...)
			s.unused = append(s.unused, inner.unused...)
			s.lenient = s.lenient || inner.lenient
		}
	}
	return s
}

// Fields fills a struct by its tags, as [Reader.Decode] does, but without
// calling the struct's own DecodeNode.
func (r *Reader) Fields(n *Node, into any) {
	v := reflect.ValueOf(into).Elem()
	s := shapeOf(v.Type())
	for _, member := range r.Members(n) {
		switch {
		case slices.Contains(s.keys, member.key):
		case slices.Contains(s.unused, member.key):
			r.Warnf(member, "has no effect; it can be removed")
		default:
			r.unknownKey(member, s)
		}
	}

	r.enclosing = append(r.enclosing, scope{n, s.keys})
	for _, f := range s.fields {
		member := n.Get(f.key)
		if f.required && (member.kind == Null || member.kind == String && member.text == "") {
			r.Failf(member, "is required; give it a value%s", origin(member))
		}
		r.decode(member, v.FieldByIndex(f.Index), f.Tag)
	}
	r.enclosing = r.enclosing[:len(r.enclosing)-1]
}

func (r *Reader) unknownKey(n *Node, s shape) {
	r.ignored[n] = true
	// The limits are tested here because advice is slow to work out.
	switch {
	case s.lenient && len(r.warnings) < maxNotes:
		r.Warnf(n, "unknown key, ignored; %s", r.advice(n, s))
	case !s.lenient && len(r.faults) < maxNotes:
		// Not Failf: a misspelt key is news even when its value has a fault too.
		r.faults = append(r.faults, n.fault("unknown key; %s", r.advice(n, s)))
	}
}

// advice guesses what an unknown key was meant to be: a key of an outer block,
// a misspelling, or a key of an inner block.
func (r *Reader) advice(n *Node, s shape) string {
	key := n.shownKey()
	if strings.HasSuffix(key, ":...") {
		return "put a space after the colon"
	}
	if strings.ContainsRune(n.key, '\u00a0') {
		return "it holds a no-break space; retype the spaces on this line"
	}
	for _, outer := range slices.Backward(r.enclosing) {
		if slices.Contains(outer.keys, key) {
			return fmt.Sprintf("did you mean %s? Check the indentation", outer.node.Get(key))
		}
	}
	if near := model.Nearest(key, slices.Concat(s.keys, s.innerKeys(), s.unused)); near != "" {
		return fmt.Sprintf("did you mean %s?", near)
	}
	if len(s.keys) == 0 {
		return "this block takes no keys"
	}
	const listed = 10
	if len(s.keys) > listed {
		return "remove it, or see the documentation for the keys of this block"
	}
	return "the keys here are " + strings.Join(s.keys, ", ")
}

// innerKeys returns the keys one level down, as dotted paths.
func (s shape) innerKeys() []string {
	var paths []string
	for _, f := range s.fields {
		if f.Type.Kind() == reflect.Struct {
			for _, key := range shapeOf(f.Type).keys {
				paths = append(paths, f.key+"."+key)
			}
		}
	}
	return paths
}

// defaultNode stands in for an absent key, so defaults are read like any value.
func defaultNode(absent *Node, text string, list bool) *Node {
	n := *absent
	if !list {
		n.setScalar(text, text)
		return &n
	}
	n.kind = List
	for word := range strings.FieldsSeq(text) {
		n.push(defaultNode(absent, word, false))
	}
	return &n
}
