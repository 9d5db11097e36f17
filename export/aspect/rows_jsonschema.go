package aspect

import (
	"cmp"
	"slices"
	"sort"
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
	root := jsonSite{path: at.prefix, cursor: newJSONCursor(schema.Root, at.root)}
	nodes := map[jsonschema.ID]jsonNode{}
	render := func(depth int) *jsonRenderer {
		r := &jsonRenderer{outline: outline, key: at.key, depth: depth, nodes: nodes}
		r.render(r.node(jsonschema.RootID), root)
		return r
	}
	all := render(model.MaxDepth)
	if !all.full() {
		return all.rows
	}
	// Keep the most levels that fit, so that no shallow field is lost to a deep one.
	var fitting *jsonRenderer
	sort.Search(all.deepest, func(levels int) bool {
		r := render(levels + 1)
		if !r.full() {
			fitting = r // each that fits is deeper than the last
		}
		return r.full()
	})
	if fitting == nil {
		fitting = render(1)
	}
	return fitting.rows
}

// jsonBudget bounds the work and the text of one rendering, roughly in bytes. A
// short schema can repeat a long description at every one of its rows.
const (
	jsonBudget   = 2048 * model.MaxFields
	jsonStepCost = 128
)

type jsonRenderer struct {
	outline jsonschema.Outline
	key     bool
	nodes   map[jsonschema.ID]jsonNode
	// depth is how many containers may be open at once, and deepest how many were.
	depth, deepest int
	rows           []row
	spent          int
	// trail holds the containers between the root and the node being rendered.
	trail []jsonStep
}

func (r *jsonRenderer) full() bool { return len(r.rows) >= model.MaxFields || r.spent > jsonBudget }

type jsonStep struct {
	identity    jsonIdentity
	kind, token string
}

func (r *jsonRenderer) render(n jsonNode, at jsonSite) {
	if r.full() {
		return
	}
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
	r.deepest = max(r.deepest, len(r.trail))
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

// enters reports whether the rows go on into the innermost container.
func (r *jsonRenderer) enters() bool { return len(r.trail) <= r.depth }

func (r *jsonRenderer) record(n jsonNode, at jsonSite) {
	if at.named {
		r.emit(n, at, "Record", n.token())
	}
	if !r.enters() {
		return
	}
	properties, required := n.properties()
	r.spent += jsonStepCost * (len(properties) + len(required))
	for _, property := range properties {
		if r.full() {
			return
		}
		member := at.child(property.Name, at.cursor.member(property.Name))
		member.required = required[property.Name]
		r.render(r.node(property.Schema), member)
	}
}

func (r *jsonRenderer) array(n jsonNode, at jsonSite) {
	r.emit(n, at, "Array", n.token())
	if !r.enters() {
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
	if !r.enters() {
		r.emit(n, at, "Map", "map")
		return
	}
	at.props = r.overlay(n.props, at.props)
	at.cursor = at.cursor.values().alternative(n.Values)
	r.render(value, at)
}

func (r *jsonRenderer) union(n jsonNode, at jsonSite) {
	keyword, members := r.members(n)
	at.token = ""
	if !at.named && len(members) == 1 && r.enters() {
		r.render(members[0].inherit(n), at)
		return
	}
	at = at.with("union")
	if at.named {
		r.emit(n, at, "Union", "").NativeDataType = "union(" + keyword + ")"
	}
	if !r.enters() {
		return
	}
	// Where the tree has one type for several alternatives, its statistics are the union's alone.
	shared := keyword != "allOf" && !at.cursor.branches() && jsonNonNull(members) > 1
	for i, member := range members {
		if r.full() {
			return
		}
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
			Description:    new(n.description),
			Type:           fieldType(typeName, TypeDetail{}),
			NativeDataType: cmp.Or(at.native, native),
			IsPartOfKey:    r.key,
			JSONProps:      n.jsonProps(at.required),
		},
		props: r.overlay(n.props, at.props),
	}
	if at.wrapper != nil {
		added.Type = *at.wrapper
	}
	added.place, added.values, added.unprofiled = at.cursor.places()
	r.spent += len(added.FieldPath)
	r.rows = append(r.rows, added)
	return &r.rows[len(r.rows)-1]
}

func (r *jsonRenderer) overlay(below, top model.Props) model.Props {
	if r.spent += len(below) * len(top); len(top) == 0 || r.full() {
		return below
	}
	return below.Overlay(top)
}

var jsonContainerTypes = map[string]string{"object": "Record", "array": "Array", "map": "Map", "union": "Union"}

var jsonScalarTypes = map[string]string{
	"boolean": "Boolean", "bool": "Boolean", "string": "String",
	"integer": "Number", "number": "Number", "int": "Number", "long": "Number", "float": "Number", "double": "Number",
}
