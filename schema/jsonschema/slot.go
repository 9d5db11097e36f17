package jsonschema

import (
	"encoding/json"
	"strconv"

	"github.com/go-faster/jx"

	"topiclens/model"
	"topiclens/schema/jsondoc"
)

// slot says what one place in a record may hold. With several branches it is a union.
// With none it holds only null, or nothing at all.
type slot struct {
	annotations
	nullable bool
	// cut is true if the compiler's budget ran out at this slot.
	cut      bool
	branches []*branch
	// byToken lists the branches that a value can match, by the token that the value starts with.
	byToken [jx.Object + 1][]*branch
}

// Route implements [jsondoc.Guide]. It returns the route of the branch that the next value matches, or nil.
func (s *slot) Route(d *jx.Decoder) *jsondoc.Route {
	candidates := s.byToken[d.Next()]
	switch len(candidates) {
	case 0:
		return nil
	case 1:
		return &candidates[0].route
	}

	// After a syntax error the walk goes on without a guide, until it meets the error and reports it.
	// With a guide, every union below this one would read up to the error again.
	chosen, _ := chooseBranch(d, candidates)
	if chosen == nil {
		return nil
	}
	return &chosen.route
}

// accepts reports whether s allows the type of a value that starts with token.
func (s *slot) accepts(token jx.Type) bool {
	if s.cut || len(s.byToken[token]) > 0 {
		return true
	}
	return token == jx.Null && s.nullable
}

// guidesWalk reports whether a walk needs the slot, which is so for a union or a container.
// Routes leave the other slots out, so that walking a flat record needs no look-ups.
func (s *slot) guidesWalk() bool {
	if len(s.branches) == 1 {
		return s.branches[0].shape != nil
	}
	return len(s.branches) > 1
}

// buildRoutes sets the routes of the slot's branches and fills byToken. All shapes must have their routes.
func (s *slot) buildRoutes() {
	var freeForm *branch
	for _, b := range s.branches {
		if b.shape != nil {
			b.route = b.shape.route
		}
		if len(s.branches) > 1 {
			b.route.Branch = []byte(b.name)
		}
		if b.typ == typeAny {
			freeForm = b
			continue
		}
		token := b.typ.token()
		s.byToken[token] = append(s.byToken[token], b)
	}

	// A free-form branch is the last candidate for every value.
	if freeForm != nil {
		for token := jx.String; token <= jx.Object; token++ {
			s.byToken[token] = append(s.byToken[token], freeForm)
		}
	}
}

// annotations are what a schema says about a value without constraining it.
type annotations struct {
	typeName     string
	doc          string
	typeDoc      string
	defaultValue json.RawMessage
	props        model.Props
}

// branch is one kind of value in a slot. Alternatives that no record could tell
// apart, such as two kinds of string, share a branch.
type branch struct {
	annotations
	name string
	typ  jsonType
	// alternatives are the members of oneOf and anyOf that lead to this branch.
	alternatives []model.SubschemaID

	format string
	// symbols holds the values of each alternative. It is nil unless all of them list their values.
	symbols []*symbolSet
	// allowed is the union of symbols. If it is nil, any value is allowed.
	allowed *symbolSet

	// shape is nil for a scalar and for a value of any type.
	shape    *shape
	required map[string]bool
	// closed is true if keys that are not declared are forbidden.
	closed bool

	route jsondoc.Route
}

// allows reports whether the branch allows a scalar, given in the form that a symbolSet holds.
func (b *branch) allows(symbol []byte) bool { return b.allowed == nil || b.allowed.has[string(symbol)] }

// merge widens b to hold the values of other too. It keeps only what is true of both.
func (b *branch) merge(other *branch) {
	b.alternatives = append(b.alternatives, other.alternatives...)

	if b.typeName != other.typeName || b.name != other.name {
		b.typeName = ""
		b.name = string(b.typ)
	}
	b.annotations = annotations{typeName: b.typeName}

	if b.format != other.format {
		b.format = ""
	}
	if b.symbols != nil && other.symbols != nil {
		b.symbols = append(b.symbols, other.symbols...)
	} else {
		b.symbols = nil
	}

	b.closed = b.closed && other.closed
	for name := range b.required {
		if !other.required[name] {
			delete(b.required, name)
		}
	}
}

// makeNamesUnique numbers the branches whose names repeat: object, object_2.
func makeNamesUnique(branches []*branch) {
	uses := map[string]int{}
	for _, b := range branches {
		base := b.name
		for uses[b.name] > 0 {
			uses[base]++
			b.name = base + "_" + strconv.Itoa(uses[base])
		}
		uses[b.name] = 1
	}
}

// shape is the inside of an object or an array. Every use of a type has the same shape, whatever
// annotations stand beside its $ref. So a type is recursive if its shape occurs twice on one path.
type shape struct {
	// kind is KindRecord, KindMap, KindArray, or KindAny for a free-form object.
	kind model.Kind
	// names lists a record's members in the order written.
	names    []string
	members  map[string]*slot
	required map[string]bool
	// element is the slot of an array's items or of a map's values.
	element *slot

	route jsondoc.Route
}

// buildRoute sets the route that leads a walk into the shape. All slots must be filled.
func (s *shape) buildRoute() {
	s.route.Map = s.kind == model.KindMap
	if s.element != nil && s.element.guidesWalk() {
		s.route.Elements = s.element
	}
	for name, member := range s.members {
		if !member.guidesWalk() {
			continue
		}
		if s.route.Members == nil {
			s.route.Members = map[string]jsondoc.Guide{}
		}
		s.route.Members[name] = member
	}
}
