package aspect

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"topiclens/model"
	"topiclens/schema/jsonschema"
)

// jsonNode is a subschema as DataHub sees it: a $ref is its target, and what
// stands beside the $ref is ignored.
type jsonNode struct {
	*jsonschema.Declaration
	// written is the declaration before its $ref is followed, and id the one after.
	written, id jsonschema.ID
	// types are the words of the type keyword, and listed says that they are in a list.
	types       []string
	listed      bool
	description string
	// props alone include what stands beside the $ref, where tags are often put.
	props model.Props
	// unions are those that the node is a member of, outermost first. It has
	// their properties as well as its own.
	unions []jsonNode
}

func (r *jsonRenderer) node(written jsonschema.ID) jsonNode {
	n, known := r.nodes[written]
	if !known {
		n = r.read(written)
		r.nodes[written] = n
	}
	r.spent += jsonStepCost
	for _, keyword := range n.Keywords {
		r.spent += len(keyword.Value)
	}
	return n
}

func (r *jsonRenderer) read(written jsonschema.ID) jsonNode {
	id := r.outline.Follow(written)
	n := jsonNode{Declaration: r.outline[id], written: written, id: id, props: r.outline[id].Props}
	if written != id {
		n.props = r.overlay(n.props, r.outline[written].Props)
	}
	n.types = n.Keywords.Strings("type")
	n.description = n.describe()
	n.listed = len(n.types) > 0 && n.Keywords.Get("type")[0] == '['
	return n
}

// jsonTypeNode is the schema that has nothing but a type.
func jsonTypeNode(word string) jsonNode {
	keywords := model.Props{{Name: "type", Value: model.AppendQuoted(nil, []byte(word))}}
	return jsonNode{Declaration: &jsonschema.Declaration{Keywords: keywords}, types: []string{word}}
}

// members lists a union's members and names the keyword that DataHub takes them
// from. It reads only one, and a list of types displaces anyOf.
func (r *jsonRenderer) members(n jsonNode) (keyword string, members []jsonNode) {
	keyword, ids := "allOf", n.AllOf
	switch {
	case len(n.OneOf) > 0:
		keyword, ids = "oneOf", n.OneOf
	case n.listed:
		for _, word := range n.types {
			members = append(members, jsonTypeNode(word))
		}
		return "anyOf", members
	case len(n.AnyOf) > 0:
		keyword, ids = "anyOf", n.AnyOf
	}
	for _, id := range ids {
		if r.full() {
			break
		}
		members = append(members, r.node(id))
	}
	return keyword, members
}

func jsonNonNull(members []jsonNode) int {
	count := 0
	for _, member := range members {
		if member.kind() != "null" {
			count++
		}
	}
	return count
}

func (n jsonNode) inherit(union jsonNode) jsonNode {
	n.unions = append(slices.Clip(union.unions), union)
	return n
}

// lineage lists the declarations whose properties n has, its own last.
func (n jsonNode) lineage() []jsonNode { return append(slices.Clip(n.unions), n) }

// properties merges the inherited properties with n's own, which replace them in place.
func (n jsonNode) properties() (properties []jsonschema.Property, required map[string]bool) {
	required = map[string]bool{}
	position := map[string]int{}
	for _, source := range n.lineage() {
		for _, property := range source.Properties {
			if i, inherited := position[property.Name]; inherited {
				properties[i] = property
				continue
			}
			position[property.Name] = len(properties)
			properties = append(properties, property)
		}
		for _, name := range source.Required {
			required[name] = true
		}
	}
	return properties, required
}

// jsonIdentity tells when DataHub takes two nodes for the same. It compares
// their text, in which a union's member differs from the schema it was copied
// from; so a cycle through a union goes round once more than others.
type jsonIdentity struct {
	id        jsonschema.ID
	member    bool
	inherited string
}

func (n jsonNode) identity() jsonIdentity {
	identity := jsonIdentity{id: n.id, member: len(n.unions) > 0}
	for _, union := range n.unions {
		if union.Properties != nil || union.Required != nil {
			identity.inherited += strconv.Itoa(int(union.id)) + " "
		}
	}
	return identity
}

// kind is union, enum, map or a word of the type keyword.
func (n jsonNode) kind() string {
	word := n.valueType()
	switch {
	case len(n.OneOf)+len(n.AnyOf)+len(n.AllOf) > 0:
		return "union"
	case n.has("enum"):
		return "enum"
	case word == "" && len(n.types) > 0:
		return "union"
	case word == "map", word == "union", word == "enum":
		return "object" // these are no types of JSON Schema, and lack the keywords that their kinds need
	case word != "" && word != "object":
		return word
	case n.Values != 0 && !slices.ContainsFunc(n.lineage(), func(n jsonNode) bool { return len(n.Properties) > 0 }):
		return "map"
	default:
		return "object"
	}
}

// valueType is the one type that n names, apart from null, or else empty.
func (n jsonNode) valueType() string {
	switch {
	case len(n.types) == 1, len(n.types) == 2 && n.types[1] == "null":
		return n.types[0]
	case len(n.types) == 2 && n.types[0] == "null":
		return n.types[1]
	default:
		return ""
	}
}

// token is what a path calls the node's type.
func (n jsonNode) token() string {
	kind := n.kind()
	if kind == "object" {
		if class := n.keyword("javaType"); n.has("javaType") {
			return class[strings.LastIndexByte(class, '.')+1:]
		}
		title, titled := n.title()
		if titled && slices.ContainsFunc(n.lineage(), func(n jsonNode) bool { return n.Properties != nil }) {
			return title
		}
	}
	return kind + n.formatSuffix()
}

// title falls back on the name by which a $ref knows the node.
func (n jsonNode) title() (title string, ok bool) {
	if n.has("title") {
		return n.keyword("title"), true
	}
	return n.Name, n.Name != ""
}

func (n jsonNode) has(keyword string) bool { return n.Keywords.Get(keyword) != nil }

// keyword is Python's text for a keyword's value, and empty if it is absent.
func (n jsonNode) keyword(name string) string {
	if !n.has(name) {
		return ""
	}
	return pythonStr(n.Keywords.Get(name))
}

func (n jsonNode) formatSuffix() string {
	if !n.has("format") {
		return ""
	}
	return "(" + n.keyword("format") + ")"
}

func (n jsonNode) nullable() bool { return n.listed && slices.Contains(n.types, "null") }

func (n jsonNode) describe() string {
	text := n.keyword("description")
	if !n.has("description") && n.has("const") {
		text = "Const value: " + n.keyword("const")
	}
	if n.has("default") && string(n.Keywords.Get("default")) != "null" {
		text += "\nField default value: " + n.keyword("default")
	}
	return text
}

// symbols is an enum's values as JSON, parted by commas.
func (n jsonNode) symbols() string {
	list := pythonJSON(model.Props{{Value: n.Keywords.Get("enum")}})
	list = strings.TrimSuffix(strings.TrimPrefix(list, `{"": `), "}")
	return strings.TrimSuffix(strings.TrimPrefix(list, "["), "]")
}

func (n jsonNode) jsonProps(required bool) string {
	var props model.Props
	if n.has("default") {
		props = append(props, model.Prop{Name: "default", Value: n.Keywords.Get("default")})
	}
	return pythonJSON(append(props, model.Prop{Name: "required", Value: json.RawMessage(strconv.FormatBool(required))}))
}
