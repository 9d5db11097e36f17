package jsondoc

import (
	"math"

	"topiclens/model"
)

// walk is the state of one pass over one record.
type walk struct {
	scanner
	visitor model.Visitor
	// isRepaired is set if the text comes from [Repair].
	isRepaired bool
}

func (w *walk) document(guide Guide) error {
	if err := w.value(guide, 0); err != nil {
		return err
	}
	w.peek()
	if len(w.rest()) > 0 {
		return model.ErrTrailing
	}
	return nil
}

// value reports the next value, which lies inside depth containers. It spells
// out each scalar, because a constructor such as [model.String] adds a slow copy.
func (w *walk) value(guide Guide, depth int) error {
	first := w.peek()
	route := &unguided
	if guide != nil && first != 'n' {
		route = w.follow(guide)
	}
	switch {
	case first == '"':
		text, ok := w.string()
		if !ok {
			return errSyntax
		}
		w.visitor.Scalar(model.Value{Kind: model.KindString, Bytes: text})
	case first == '{':
		return w.object(route, depth+1)
	case first == '[':
		return w.array(route, depth+1)
	case first == '-', first >= '0' && first <= '9':
		return w.number()
	case w.takeWord("true"):
		w.visitor.Scalar(model.Value{Kind: model.KindBool, Int: 1})
	case w.takeWord("null"):
		w.visitor.Scalar(model.Value{})
	case w.takeWord("false"):
		w.visitor.Scalar(model.Value{Kind: model.KindBool})
	default:
		return errSyntax
	}
	return nil
}

// follow returns the route that guide picks for the next value, and reports its branch if it has one.
func (w *walk) follow(guide Guide) *Route {
	route := guide.Route(w.lookAhead())
	if route == nil {
		return &unguided
	}
	if route.Branch != nil {
		w.visitor.Branch(route.Branch)
	}
	return route
}

func (w *walk) number() error {
	text := w.rest()
	var number model.Value
	size := model.CutNumber(text, &number)
	w.position += size
	// Reporting the 1 of "1x" would be wrong, because a repair could still make another number of it.
	if size == 0 || !w.isAtEndOfValue() {
		return errSyntax
	}
	if w.isRepaired && string(text[:size]) == notANumber {
		number = model.Float(math.NaN())
	}
	w.visitor.Scalar(number)
	return nil
}

func (w *walk) object(route *Route, depth int) error {
	if depth > model.MaxDepth {
		return model.ErrTooDeep
	}
	w.position++
	w.visitor.Begin(route.objectKind())

	for hasMore := w.peek() != '}'; hasMore; hasMore = w.take(',') {
		if w.peek() != '"' {
			return errSyntax
		}
		name, ok := w.string()
		if !ok || !w.take(':') {
			return errSyntax
		}
		w.visitor.Member(name)
		if err := w.value(route.memberGuide(name), depth); err != nil {
			return err
		}
	}
	return w.end('}')
}

func (w *walk) array(route *Route, depth int) error {
	if depth > model.MaxDepth {
		return model.ErrTooDeep
	}
	w.position++
	w.visitor.Begin(model.KindArray)

	for hasMore := w.peek() != ']'; hasMore; hasMore = w.take(',') {
		if err := w.value(route.Elements, depth); err != nil {
			return err
		}
	}
	return w.end(']')
}

// end closes an object or an array, if its closing bracket comes next.
func (w *walk) end(bracket byte) error {
	if !w.take(bracket) {
		return errSyntax
	}
	w.visitor.End()
	return nil
}
