package protobuf

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile/ast"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"topiclens/model"
)

// note is what a schema says about one of its elements, beside its type.
type note struct {
	doc    string
	tags   []string
	params model.Props
	// deprecated is the standard option of that name.
	deprecated bool
	// implicit marks the entry type that the parser makes up for a map.
	implicit bool
}

func (n *note) props() model.Props {
	var own model.Props
	if len(n.tags) > 0 {
		tags, _ := json.Marshal(n.tags) // texts always encode
		own = append(own, model.Prop{Name: "tags", Value: tags})
	}
	if n.deprecated {
		own = append(own, model.Prop{Name: "deprecated", Value: json.RawMessage("true")})
	}
	return n.params.Overlay(own)
}

var (
	metaOptions = []string{"confluent.message_meta", "confluent.field_meta", "confluent.enum_meta"}
	// shapingOptions are the parts of the names of options that change a field's type or value.
	shapingOptions = []string{"default", "map_entry", "features", "field_presence", "message_encoding"}
)

// takeOptions notes what an element's options say, and leaves the linker only
// those that shape a field. Reading Confluent's from the syntax tree makes them
// work whichever version of their file is imported, if any.
func (u *unit) takeOptions(name protoreflect.FullName, element proto.Message) {
	outer := element.ProtoReflect()
	holder := outer.Descriptor().Fields().ByName("options")
	if !outer.Has(holder) {
		return
	}
	options := outer.Mutable(holder).Message()
	standard := options.Descriptor().Fields()
	list := options.Mutable(standard.ByName("uninterpreted_option")).List()

	var n note
	if message, ok := element.(*descriptorpb.DescriptorProto); ok {
		n.implicit = message.GetOptions().GetMapEntry()
	}
	kept := 0
	for i := range list.Len() {
		option := list.Get(i).Message().Interface().(*descriptorpb.UninterpretedOption)
		if u.readOption(&n, name, option, standard) {
			list.Set(kept, list.Get(i))
			kept++
		}
	}
	list.Truncate(kept)
	u.scope.notes[name] = n
}

func (u *unit) readOption(
	n *note, from protoreflect.FullName, option *descriptorpb.UninterpretedOption, standard protoreflect.FieldDescriptors,
) (keep bool) {
	parts := option.GetName()
	name := parts[0].GetNamePart()
	known := name == "default" || name == "json_name" || standard.ByName(protoreflect.Name(name)) != nil
	if parts[0].GetIsExtension() {
		known = u.resolve(from, name)
	}
	switch {
	case !known:
		u.scope.warn("%s has the unknown option %s, which is ignored", u.file.GetName(), name)
	case !parts[0].GetIsExtension() && name == "deprecated":
		n.deprecated = option.GetIdentifierValue() == "true"
	case slices.Contains(metaOptions, strings.TrimPrefix(name, ".")):
		value := u.parsed.OptionNode(option).GetValue()
		if len(parts) > 1 {
			n.readMeta(parts[1].GetNamePart(), value)
			break
		}
		for _, field := range literalFields(value) {
			n.readMeta(field.Name.Value(), field.Val)
		}
	}
	return !slices.ContainsFunc(parts, func(part *descriptorpb.UninterpretedOption_NamePart) bool {
		return part.GetIsExtension() || !slices.Contains(shapingOptions, part.GetNamePart())
	})
}

// readMeta reads one field of a confluent.Meta.
func (n *note) readMeta(field string, value ast.ValueNode) {
	if items, ok := value.Value().([]ast.ValueNode); ok {
		for _, item := range items {
			n.readMeta(field, item)
		}
		return
	}
	switch text, isText := value.Value().(string); {
	case field == "doc" && isText:
		n.doc = text
	case field == "tags" && isText:
		n.tags = append(n.tags, text)
	case field == "params":
		param := map[string]string{}
		for _, part := range literalFields(value) {
			param[part.Name.Value()], _ = part.Val.Value().(string)
		}
		if param["key"] != "" {
			n.params = n.params.Overlay(model.Props{{Name: param["key"], Value: quote(param["value"])}})
		}
	}
}

func literalFields(value ast.ValueNode) []*ast.MessageFieldNode {
	fields, _ := value.Value().([]*ast.MessageFieldNode)
	return fields
}

func quote(text string) json.RawMessage { return model.AppendQuoted(nil, []byte(text)) }

// comment is the comment above an element, else the one after it.
func comment(d protoreflect.Descriptor) string {
	location := d.ParentFile().SourceLocations().ByDescriptor(d)
	text := location.LeadingComments
	if strings.TrimSpace(text) == "" {
		text = location.TrailingComments
	}
	var lines []string
	// The parser leaves the third character of /** and ///.
	for line := range strings.Lines(strings.TrimPrefix(text, "*")) {
		line = strings.TrimPrefix(strings.TrimPrefix(line, "/"), " ")
		lines = append(lines, strings.TrimRight(line, " \t\r\n"))
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}
