package jsonschema

import (
	"github.com/go-faster/jx"

	"topiclens/model"
	"topiclens/schema/jsondoc"
)

// steers reports whether a walk needs the slot. Leaving the others out spares a
// flat record every look-up.
func (s *slot) steers() bool {
	return len(s.branches) > 1 || len(s.branches) == 1 && s.branches[0].shape != nil
}

// link prepares the route into a shape, once all slots are filled.
func (s *shape) link() {
	s.route.Map = s.kind == model.KindMap
	if s.element != nil && s.element.steers() {
		s.route.Elements = s.element
	}
	for name, member := range s.members {
		if !member.steers() {
			continue
		}
		if s.route.Members == nil {
			s.route.Members = map[string]jsondoc.Guide{}
		}
		s.route.Members[name] = member
	}
}

// link prepares the routes of a slot's branches, once all shapes are linked.
func (s *slot) link() {
	var free *branch
	for _, b := range s.branches {
		if b.shape != nil {
			b.route = b.shape.route
		}
		if len(s.branches) > 1 {
			b.route.Branch = []byte(b.name)
		}
		if b.typ == typeAny {
			free = b
		} else {
			s.byToken[b.typ.token()] = append(s.byToken[b.typ.token()], b)
		}
	}
	if free != nil {
		for token := jx.String; token <= jx.Object; token++ {
			s.byToken[token] = append(s.byToken[token], free)
		}
	}
}

// Route implements [jsondoc.Guide].
func (s *slot) Route(d *jx.Decoder) *jsondoc.Route {
	token := d.Next()
	var chosen *branch
	switch candidates := s.byToken[token]; len(candidates) {
	case 0:
	case 1:
		chosen = candidates[0]
	default:
		// A fault in the text is left for the walk itself to meet and report.
		_ = d.Capture(func(d *jx.Decoder) error {
			chosen = choose(d, token, candidates)
			return nil
		})
	}
	if chosen == nil {
		return nil
	}
	return &chosen.route
}

// choose consumes as much of a value as it takes to pick a branch, or nil.
func choose(d *jx.Decoder, token jx.Type, candidates []*branch) *branch {
	switch token {
	case jx.Object:
		return chooseObject(d, candidates)
	case jx.Array:
		return chooseArray(d, candidates)
	default:
		return chooseScalar(token, scalarText(d), candidates)
	}
}

// scalarText consumes a value and gives it in the form that a symbolSet holds.
func scalarText(d *jx.Decoder) []byte {
	if d.Next() == jx.String {
		text, _ := d.StrBytes()
		return text
	}
	text, _ := d.Raw()
	return text
}

// chooseScalar prefers the narrowest branch that allows the value: an integer
// to a number, and either to a free-form one.
func chooseScalar(token jx.Type, text []byte, candidates []*branch) *branch {
	var fitting, typed *branch
	for _, b := range candidates {
		if b.typ == typeInteger && token == jx.Number && !isWhole(text) {
			continue
		}
		typed = b
		if b.allows(text) && (fitting == nil || b.typ == typeInteger) {
			fitting = b
		}
	}
	if fitting == nil {
		return typed
	}
	return fitting
}

func (b *branch) allows(text []byte) bool { return b.allowed == nil || b.allowed.has[string(text)] }

// chooseArray goes by the first item: its type and, for an object, its keys.
func chooseArray(d *jx.Decoder, candidates []*branch) *branch {
	items, err := d.ArrIter()
	if err != nil || !items.Next() {
		return candidates[0]
	}
	token := d.Next()
	var best *branch
	var bestFit fit
	for _, b := range candidates {
		var f fit
		if b.shape != nil {
			if !b.shape.element.accepts(token) {
				continue
			}
			if token == jx.Object {
				_ = d.Capture(func(d *jx.Decoder) error {
					_, f = bestObject(d, b.shape.element.byToken[jx.Object])
					return nil
				})
			}
		}
		if best == nil || f.betterThan(bestFit) {
			best, bestFit = b, f
		}
	}
	return best
}

// accepts reports whether a value that starts with token has a type that s allows.
func (s *slot) accepts(token jx.Type) bool {
	return s.cut || len(s.byToken[token]) > 0 || token == jx.Null && s.nullable
}
