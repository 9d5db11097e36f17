package protobuf

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"topiclens/model"
)

// lowNumbers bounds the table of field numbers; higher ones go in a map.
const lowNumbers = 256

// planner turns descriptors into messages, which keep no hold on the compiler's memory.
type planner struct {
	notes    map[protoreflect.FullName]note
	messages map[protoreflect.FullName]*Message
	enums    map[protoreflect.FullName]*enum
	// all lists every message that was reached through a field or by nesting.
	all []*Message
}

func newPlanner(notes map[protoreflect.FullName]note) *planner {
	return &planner{
		notes:    notes,
		messages: map[protoreflect.FullName]*Message{},
		enums:    map[protoreflect.FullName]*enum{},
	}
}

func (p *planner) element(name string, d protoreflect.Descriptor) element {
	n := p.notes[d.FullName()]
	if n.doc == "" {
		n.doc = comment(d)
	}
	return element{name: name, doc: n.doc, props: n.props()}
}

func (p *planner) messageList(list protoreflect.MessageDescriptors) []*Message {
	messages := make([]*Message, list.Len())
	for i := range messages {
		messages[i] = p.message(list.Get(i))
	}
	return messages
}

func (p *planner) message(d protoreflect.MessageDescriptor) *Message {
	if m := p.messages[d.FullName()]; m != nil {
		return m
	}
	m := &Message{
		element:  p.element(string(d.FullName()), d),
		entry:    isEntry(d),
		implicit: p.notes[d.FullName()].implicit,
		members:  make([]member, d.Fields().Len()),
	}
	m.root = sync.OnceValue(func() *model.Field { return growTrees([]*Message{m})[0] })
	if known, ok := wellKnown[d.FullName()]; ok && known.layout == layout(d) {
		m.shape = known.shape
	}
	p.messages[d.FullName()] = m
	p.all = append(p.all, m)

	for i := range d.Oneofs().Len() {
		oneof := d.Oneofs().Get(i)
		m.oneofs = append(m.oneofs, p.element(string(oneof.Name()), oneof))
	}
	for i := range m.members {
		field := d.Fields().Get(i)
		m.members[i] = p.member(field)
		m.number(field.Number(), i)
	}
	m.nested = p.messageList(d.Messages())
	return m
}

func (m *Message) number(number protowire.Number, position int) {
	if number < 0 || number >= lowNumbers {
		if m.high == nil {
			m.high = map[protowire.Number]int32{}
		}
		m.high[number] = int32(position + 1)
		return
	}
	for len(m.low) <= int(number) {
		m.low = append(m.low, 0)
	}
	m.low[number] = int32(position + 1)
}

func (p *planner) member(d protoreflect.FieldDescriptor) member {
	f := member{
		element:  p.element(string(d.Name()), d),
		label:    []byte(d.Name()),
		kind:     d.Kind(),
		wire:     wireType(d.Kind()),
		always:   !d.HasPresence(),
		repeated: d.Cardinality() == protoreflect.Repeated,
		number:   d.Number(),
		required: d.Cardinality() == protoreflect.Required,
		oneof:    -1,
		fallback: declaredDefault(d),
	}
	if oneof := d.ContainingOneof(); oneof != nil {
		f.oneof = oneof.Index()
	}
	if message := d.Message(); message != nil {
		f.message = p.message(message)
	}
	if enum := d.Enum(); enum != nil {
		f.enum = p.enum(enum)
	}
	f.accumulates = f.repeated || f.message != nil
	return f
}

func (p *planner) enum(d protoreflect.EnumDescriptor) *enum {
	if e := p.enums[d.FullName()]; e != nil {
		return e
	}
	e := &enum{element: p.element(string(d.FullName()), d), labels: map[int32][]byte{}}
	for i := range d.Values().Len() {
		value := d.Values().Get(i)
		e.symbols = append(e.symbols, string(value.Name()))
		// Of several names for one number, the first is canonical.
		if number := int32(value.Number()); e.labels[number] == nil {
			e.labels[number] = []byte(value.Name())
		}
	}
	p.enums[d.FullName()] = e
	return e
}

// isEntry checks the layout as well as the option, which a schema can set on any message.
func isEntry(d protoreflect.MessageDescriptor) bool {
	if !d.IsMapEntry() || d.Fields().Len() != 2 {
		return false
	}
	key, value := d.Fields().Get(0), d.Fields().Get(1)
	switch key.Kind() {
	case protoreflect.MessageKind, protoreflect.GroupKind, protoreflect.EnumKind,
		protoreflect.FloatKind, protoreflect.DoubleKind, protoreflect.BytesKind:
		return false
	default:
		return key.Cardinality() != protoreflect.Repeated && value.Cardinality() != protoreflect.Repeated
	}
}

// layout sums up a message's fields in the notation of [wellKnown].
func layout(d protoreflect.MessageDescriptor) string {
	parts := make([]string, d.Fields().Len())
	for i := range parts {
		field := d.Fields().Get(i)
		word := field.Kind().String()
		if field.Message() != nil {
			word = string(field.Message().FullName())
		}
		if field.Cardinality() == protoreflect.Repeated {
			word = "[]" + word
			if field.Message() != nil && isEntry(field.Message()) {
				word = "map"
			}
		}
		parts[i] = fmt.Sprintf("%d:%s", field.Number(), word)
	}
	return strings.Join(parts, " ")
}

func declaredDefault(d protoreflect.FieldDescriptor) json.RawMessage {
	if !d.HasDefault() || d.Message() != nil || d.Cardinality() == protoreflect.Repeated {
		return nil
	}
	switch value := d.Default().Interface().(type) {
	case protoreflect.EnumNumber:
		if symbol := d.DefaultEnumValue(); symbol != nil {
			return quote(string(symbol.Name()))
		}
		return nil
	case string:
		return quote(value)
	case []byte:
		return model.Bytes(value).AppendJSON(nil)
	case float32:
		return model.Float32(value).AppendJSON(nil)
	case float64:
		return model.Float(value).AppendJSON(nil)
	default:
		return fmt.Append(nil, value)
	}
}
