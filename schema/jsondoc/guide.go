package jsondoc

import (
	"github.com/go-faster/jx"

	"topiclens/model"
)

// Guide adds what a schema knows about one place in a record. It changes how a
// value is labelled, never whether or with what content it is reported.
type Guide interface {
	// Route is called before every value but null, and returns nil if it knows
	// nothing of that value. It may read as much of d as it needs.
	Route(d *jx.Decoder) *Route
}

// Route says how to report one value and has the guides for the values inside it.
type Route struct {
	// Branch, unless nil, is reported before the value.
	Branch []byte
	// Map makes an object a map, and not a record.
	Map bool
	// Members guide a record's members by name.
	Members map[string]Guide
	// Elements guides an array's items or a map's values.
	Elements Guide
}

// objectKind returns what an object on the route is reported as.
func (r *Route) objectKind() model.Kind {
	if r.Map {
		return model.KindMap
	}
	return model.KindRecord
}

// memberGuide returns the guide of one member of an object, or nil.
func (r *Route) memberGuide(name []byte) Guide {
	switch {
	case r.Members != nil:
		return r.Members[string(name)]
	case r.Map:
		return r.Elements
	default:
		return nil
	}
}

// unguided is the route of a value that no schema describes.
var unguided Route
