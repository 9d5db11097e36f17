package aspect

import (
	"cmp"
	"slices"
	"strconv"

	"topiclens/model"
	"topiclens/schema/jsonschema"
)

// jsonSchemaRows renders a JSON Schema. DataHub's paths follow the schema as
// written, with a level for every allOf and for a null alternative, so the rows
// come from the tree's outline. A cursor follows along in the tree itself to
// find each row's place in a profile.
func jsonSchemaRows(schema *model.Schema, at origin) []row {
	if schema.Root == nil {
		return nil
	}
	outline := jsonschema.OutlineOf(schema.Root)
	if outline == nil {
		return nil
	}
	r := &jsonRenderer{outline: outline, key: at.key}
	r.render(r.node(jsonschema.RootID), jsonSite{path: at.prefix, cursor: newJSONCursor(schema.Root, at.root)})
	return r.rows
}

type jsonRenderer struct {
	outline jsonschema.Outline
	key     bool
	rows    []row
	// trail holds the containers between the root and the node being rendered.
	trail []jsonStep
	// visits counts nodes and not rows, since a union at the root has none.
	visits int
}

type jsonStep struct {
	identity    jsonIdentity
	kind, token string
}

// jsonSite is where a node stands. A union or a map adds a type token to the
// site that it stands at, where a record or an array starts a new one.
type jsonSite struct {
	// path ends with the tokens so far. The name follows the last of them.
	path, name string
	// named is false until the path has left the root.
	named    bool
	required bool
	// token, if set, is what a union calls this member.
	token string
	// wrapper is the type of the outermost union or map at this site, which
	// every row inside it takes. Only a map also imposes its native type.
	wrapper *FieldType
	native  string
	// props are those of a map, which has no row of its own.
	props  model.Props
	cursor jsonCursor
}

func (s jsonSite) with(token string) jsonSite {
	s.path += ".[type=" + token + "]"
	s.token = ""
	return s
}

func (s jsonSite) fieldPath() string {
	if s.name == "" {
		return s.path
	}
	return s.path + "." + s.name
}

func (s jsonSite) child(name string, cursor jsonCursor) jsonSite {
	return jsonSite{path: s.fieldPath(), name: name, named: true, cursor: cursor}
}

func (r *jsonRenderer) render(n jsonNode, at jsonSite) {
	r.visits++
	kind := n.kind()
	token := cmp.Or(at.token, n.token())
	if kind != "union" {
		at.cursor = at.cursor.ofType(n.valueType())
	}
	switch kind {
	case "object", "array", "map", "union":
		r.container(n, at, jsonStep{n.identity(), kind, token})
	case "enum":
		added := r.emit(n, at.with("enum"), "Enum", "")
		added.NativeDataType, added.Description = "Enum", new("One of: "+n.symbols())
	default:
		added := r.emit(n, at.with(token), cmp.Or(jsonScalarTypes[kind], "Null"), n.keyword("type"))
		added.NativeDataType += n.formatSuffix()
	}
}

func (r *jsonRenderer) container(n jsonNode, at jsonSite, step jsonStep) {
	if token, recurs := r.recurrence(step); recurs {
		r.emit(n, at.with(token), jsonContainerTypes[step.kind], token).Recursive = true
		return
	}
	r.trail = append(r.trail, step)
	switch step.kind {
	case "object":
		r.record(n, at.with(step.token))
	case "array":
		r.array(n, at.with(step.token))
	case "map":
		r.mapping(n, at.with("map"))
	default:
		r.union(n, at)
	}
	r.trail = r.trail[:len(r.trail)-1]
}

// recurrence finds an earlier visit to the same node, and gives its token.
// DataHub stops only at a record, and so must we while a cycle holds one. A
// cycle without one, which overflows DataHub's stack, stops where it closes.
func (r *jsonRenderer) recurrence(step jsonStep) (token string, found bool) {
	for _, earlier := range slices.Backward(r.trail) {
		switch {
		case step.kind == "object":
			if earlier.identity == step.identity {
				return earlier.token, true
			}
		case earlier.kind == "object":
			return "", false
		case earlier.identity.id == step.identity.id && earlier.kind == step.kind:
			return step.kind, true
		}
	}
	return "", false
}

// enters reports whether the rows go on into the container at a site. Past the
// limits every open container is still finished, so no shallow field is lost.
func (r *jsonRenderer) enters(at jsonSite) bool {
	return r.visits < 2*model.MaxFields && len(r.trail) <= model.MaxDepth && !at.cursor.cut()
}

func (r *jsonRenderer) record(n jsonNode, at jsonSite) {
	if at.named {
		r.emit(n, at, "Record", n.token())
	}
	if !r.enters(at) {
		return
	}
	properties, required := n.properties()
	for _, property := range properties {
		member := at.child(property.Name, at.cursor.member(property.Name))
		member.required = required[property.Name]
		r.render(r.node(property.Schema), member)
	}
}

func (r *jsonRenderer) array(n jsonNode, at jsonSite) {
	r.emit(n, at, "Array", n.token())
	if !r.enters(at) {
		return
	}
	item := jsonTypeNode("string") // what DataHub assumes of items that are not described
	if n.Items != 0 {
		item = r.node(n.Items)
	}
	title, _ := item.title()
	r.render(item, at.child(cmp.Or(title, item.kind()), at.cursor.items().alternative(n.Items)))
}

func (r *jsonRenderer) mapping(n jsonNode, at jsonSite) {
	value := r.node(n.Values)
	if at.wrapper == nil {
		at.wrapper = new(fieldType("Map", TypeDetail{KeyType: "string", ValueType: value.token()}))
		at.native = "map(str," + value.token() + ")"
	}
	if len(r.trail) > model.MaxDepth {
		r.emit(n, at, "Map", "map")
		return
	}
	at.props = n.props.Overlay(at.props)
	at.cursor = at.cursor.values().alternative(n.Values)
	r.render(value, at)
}

func (r *jsonRenderer) union(n jsonNode, at jsonSite) {
	keyword, members := r.members(n)
	at.token = ""
	if !at.named && len(members) == 1 && r.enters(at) {
		r.render(members[0].inherit(n), at)
		return
	}
	at = at.with("union")
	if at.named {
		r.emit(n, at, "Union", "").NativeDataType = "union(" + keyword + ")"
	}
	if !r.enters(at) {
		return
	}
	// Where the tree has one type for several alternatives, its statistics are the union's alone.
	shared := keyword != "allOf" && !at.cursor.branches() && jsonNonNull(members) > 1
	for i, member := range members {
		site := at
		site.props, site.cursor = nil, at.cursor.alternative(member.written)
		site.cursor.owner, site.cursor.hidden = nil, site.cursor.hidden || shared
		if site.token = member.token(); site.token == "object" {
			site.token = "union_" + strconv.Itoa(i)
		}
		if site.wrapper == nil {
			site.wrapper = new(fieldType("Union", TypeDetail{NestedTypes: []string{site.token}}))
		}
		r.render(member.inherit(n), site)
	}
}

// emit adds the row of a node whose token is already on the site's path. The
// row may be amended until the next one is added.
func (r *jsonRenderer) emit(n jsonNode, at jsonSite, typeName, native string) *row {
	added := row{
		SchemaField: SchemaField{
			FieldPath:      at.fieldPath(),
			Nullable:       n.nullable(),
			Description:    new(n.description()),
			Type:           fieldType(typeName, TypeDetail{}),
			NativeDataType: cmp.Or(at.native, native),
			IsPartOfKey:    r.key,
			JSONProps:      n.jsonProps(at.required),
		},
		props: n.props,
	}
	if at.wrapper != nil {
		added.Type = *at.wrapper
	}
	if len(at.props) > 0 {
		added.props = n.props.Overlay(at.props)
	}
	added.place, added.values, added.unprofiled = at.cursor.places()
	r.rows = append(r.rows, added)
	return &r.rows[len(r.rows)-1]
}

var jsonContainerTypes = map[string]string{"object": "Record", "array": "Array", "map": "Map", "union": "Union"}

var jsonScalarTypes = map[string]string{
	"boolean": "Boolean", "bool": "Boolean", "string": "String",
	"integer": "Number", "number": "Number", "int": "Number", "long": "Number", "float": "Number", "double": "Number",
}
