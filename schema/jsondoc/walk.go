package jsondoc

import (
	"errors"
	"io"

	"github.com/go-faster/jx"

	"topiclens/model"
)

// walk is the state of one pass over one record.
type walk struct {
	in  jx.Decoder
	out model.Visitor
}

func (w *walk) document(guide Guide) error {
	if err := w.value(guide, 0); err != nil {
		return err
	}
	if !w.ended() {
		return model.ErrTrailing
	}
	return nil
}

// ended reports whether only white space is left. Next alone gives Invalid for
// the end and for a stray byte alike.
func (w *walk) ended() bool {
	return w.in.Next() == jx.Invalid && errors.Is(w.in.Skip(), io.EOF)
}

// value reports the next value, which lies inside depth containers.
func (w *walk) value(guide Guide, depth int) error {
	next, route := w.in.Next(), &unguided
	if guide != nil && next != jx.Null {
		route = w.follow(guide)
	}
	switch next {
	case jx.String:
		text, err := w.in.StrBytes()
		return w.scalar(model.String(text), err)
	case jx.Number:
		return w.number()
	case jx.Bool:
		truth, err := w.in.Bool()
		return w.scalar(model.Bool(truth), err)
	case jx.Null:
		return w.scalar(model.Null(), w.in.Null())
	case jx.Object:
		return w.object(route, depth+1)
	case jx.Array:
		return w.array(route, depth+1)
	default:
		if w.ended() {
			return ErrCutOff
		}
		return ErrMalformed
	}
}

func (w *walk) follow(guide Guide) *Route {
	route := guide.Route(&w.in)
	if route == nil {
		return &unguided
	}
	if route.Branch != nil {
		w.out.Branch(route.Branch)
	}
	return route
}

func (w *walk) scalar(v model.Value, err error) error {
	if err == nil {
		w.out.Scalar(v)
	}
	return err
}

func (w *walk) number() error {
	text, err := w.in.Raw()
	if err != nil {
		return err
	}
	number, ok := model.ParseNumber(text)
	if !ok {
		return ErrMalformed
	}
	w.out.Scalar(number)
	return nil
}

// Containers use jx's iterators because its callbacks wrap an error once for
// every level that it passes.

func (w *walk) object(route *Route, depth int) error {
	if depth > model.MaxDepth {
		return model.ErrTooDeep
	}
	members, err := w.in.ObjIter()
	if err != nil {
		return err
	}
	kind, guide := model.KindRecord, Guide(nil)
	if route.Map {
		kind, guide = model.KindMap, route.Elements
	}
	w.out.Begin(kind)
	for members.Next() {
		name := members.Key()
		if route.Members != nil {
			guide = route.Members[string(name)]
		}
		w.out.Member(name)
		if err := w.value(guide, depth); err != nil {
			return err
		}
	}
	return w.end(members.Err())
}

func (w *walk) array(route *Route, depth int) error {
	if depth > model.MaxDepth {
		return model.ErrTooDeep
	}
	items, err := w.in.ArrIter()
	if err != nil {
		return err
	}
	w.out.Begin(model.KindArray)
	for items.Next() {
		if err := w.value(route.Elements, depth); err != nil {
			return err
		}
	}
	return w.end(items.Err())
}

func (w *walk) end(err error) error {
	if err == nil {
		w.out.End()
	}
	return err
}
