package protobuf

import (
	"encoding/json"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"topiclens/model"
)

// Message is a compiled message type: the plan that a walk follows and from
// which a tree is grown. It is safe for concurrent use.
type Message struct {
	element
	shape   shape
	members []member
	oneofs  []element
	// low and high give a field number's position in members, plus one.
	low  []int32
	high map[protowire.Number]int32

	nested []*Message
	// entry marks the type of a map's entries, and implicit one that is not
	// spelled out in the schema.
	entry, implicit bool
	root            func() *model.Field
}

// Root is the message's field tree.
func (m *Message) Root() *model.Field { return m.root() }

// position finds a field number in members, or returns -1.
func (m *Message) position(number protowire.Number) int {
	if int(number) < len(m.low) {
		return int(m.low[number]) - 1
	}
	return int(m.high[number]) - 1
}

// element is anything that a schema names and documents.
type element struct {
	name  string
	doc   string
	props model.Props
}

// member is a field of a message.
type member struct {
	label  []byte // the name, as a visitor takes it
	kind   protoreflect.Kind
	wire   protowire.Type
	number protowire.Number
	// always marks a field without presence, which has a value even when the
	// record leaves it out.
	always   bool
	repeated bool
	// accumulates says that a second occurrence adds to the first instead of replacing it.
	accumulates bool
	required    bool
	oneof       int // position in oneofs, or -1
	message     *Message
	enum        *enum

	element
	fallback json.RawMessage // the declared default
}

func (f *member) isMap() bool { return f.repeated && f.message != nil && f.message.entry }

// accepts reports whether a field may arrive in this wire type. A list of
// numbers may be packed or not, whatever the schema says.
func (f *member) accepts(wire protowire.Type) bool {
	return wire == f.wire || wire == protowire.BytesType && f.repeated && f.message == nil
}

type enum struct {
	element
	symbols []string
	labels  map[int32][]byte
}

// shape says how a message is shown.
type shape uint8

const (
	shapeRecord shape = iota
	shapeTimestamp
	shapeDecimal
	// The last three are the parts of free-form JSON.
	shapeStruct
	shapeList
	shapeValue
)

func (s shape) freeForm() bool { return s >= shapeStruct }

// wellKnown gives the layout that a message must have to take a special shape.
// A name alone proves nothing, since any schema may declare it.
var wellKnown = map[protoreflect.FullName]struct {
	shape  shape
	layout string
}{
	"google.protobuf.Timestamp": {shapeTimestamp, "1:int64 2:int32"},
	"confluent.type.Decimal":    {shapeDecimal, "1:bytes 2:uint32 3:int32"},
	"google.protobuf.Struct":    {shapeStruct, "1:map"},
	"google.protobuf.ListValue": {shapeList, "1:[]google.protobuf.Value"},
	"google.protobuf.Value": {
		shapeValue, "1:enum 2:double 3:string 4:bool 5:google.protobuf.Struct 6:google.protobuf.ListValue",
	},
}
