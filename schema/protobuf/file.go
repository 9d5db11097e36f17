// Package protobuf compiles Protobuf schemas (proto2, proto3 and editions) into
// field trees, and walks their records.
//
// Registries accept more than protoc does, so a schema fails only if its syntax
// is wrong or the type of a field cannot be found; anything else is a warning.
// Imports come from the schema's references and from built-in files, never from
// disk or the network. A malformed record fails with one of a few constant errors.
package protobuf

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"topiclens/model"
)

// File is a compiled schema. It is safe for concurrent use.
type File struct {
	top      []*Message
	roots    func() []*model.Field
	warnings []string
}

// Compile reads a schema in a scope of its own, so that two schemas may give
// one name to different messages.
func Compile(source *model.SchemaSource) (*File, error) {
	s := newScope(source, builtins())
	linked, err := s.link(rootPath, source.Text)
	if err != nil {
		return nil, s.explain(err)
	}
	p := newPlanner(s.notes)
	top := p.messageList(linked.Messages())
	return &File{
		top:      top,
		roots:    sync.OnceValue(func() []*model.Field { return rootTrees(findRoots(top, p.all)) }),
		warnings: s.warnings,
	}, nil
}

// Warnings name what is wrong with the schema, or with a file that it imports.
func (f *File) Warnings() []string { return f.warnings }

// Roots are the trees of the messages that no field refers to, which DataHub
// lists as a topic's fields. Together they stay within [model.MaxFields].
func (f *File) Roots() []*model.Field { return f.roots() }

// MessageCount is the number of messages at the top level.
func (f *File) MessageCount() int { return len(f.top) }

// Message finds a message by the path that [SplitIndex] reads from a record.
func (f *File) Message(index []int) (*Message, error) {
	var m *Message
	level := f.top
	for _, i := range index {
		if m = messageAt(level, i); m == nil {
			break
		}
		level = m.nested
	}
	if m == nil {
		return nil, ErrNoMessage
	}
	return m, nil
}

// messageAt counts messages as they are written, which is Confluent's rule.
// Producers that count in a descriptor also count the entry type behind each
// map, so their numbering is tried when an index is too large for the first.
func messageAt(level []*Message, index int) *Message {
	written := 0
	for _, m := range level {
		if m.implicit {
			continue
		}
		if written == index {
			return m
		}
		written++
	}
	if index >= 0 && index < len(level) && !level[index].implicit {
		return level[index]
	}
	return nil
}

// MessageNamed finds one of the file's messages by its full name, or by an end
// of it that no other shares: shop.Order.Line, Order.Line or Line.
func (f *File) MessageNamed(name string) (*Message, error) {
	all := declared(f.top)
	var matches []*Message
	for _, m := range all {
		if m.name == strings.TrimPrefix(name, ".") {
			return m, nil
		}
		if strings.HasSuffix(m.name, "."+name) {
			matches = append(matches, m)
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return nil, fmt.Errorf("several messages are named %q: choose from %s", name, listNames(matches))
	case len(all) == 0:
		return nil, fmt.Errorf("no message is named %q: the schema declares none", name)
	default:
		return nil, fmt.Errorf("no message is named %q: choose from %s", name, listNames(all))
	}
}

func declared(level []*Message) []*Message {
	var all []*Message
	for _, m := range level {
		if !m.entry {
			all = append(append(all, m), declared(m.nested)...)
		}
	}
	return all
}

func listNames(messages []*Message) string {
	names := make([]string, len(messages))
	for i, m := range messages {
		names[i] = m.name
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}
