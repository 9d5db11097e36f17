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
	var chosen *branch
	switch candidates := s.byToken[d.Next()]; len(candidates) {
	case 0:
	case 1:
		chosen = candidates[0]
	default:
		// After a fault in the text the walk goes on unguided, to meet and report
		// it. Were it guided, every union below would read up to the fault again.
		_ = d.Capture(func(d *jx.Decoder) (err error) {
			chosen, err = choose(d, candidates)
			return err
		})
	}
	if chosen == nil {
		return nil
	}
	return &chosen.route
}
