package jsonschema

import "github.com/go-faster/jx"

// choose consumes as much of a value as it takes to pick one of the branches
// that have its type. It returns nil if none fits.
func choose(d *jx.Decoder, candidates []*branch) (*branch, error) {
	switch d.Next() {
	case jx.Object:
		best, _, err := bestObject(d, candidates)
		return best, err
	case jx.Array:
		return chooseArray(d, candidates)
	default:
		return chooseScalar(d, candidates)
	}
}

// readSymbol consumes a value and gives it in the form that a symbolSet holds.
func readSymbol(d *jx.Decoder) ([]byte, error) {
	if d.Next() == jx.String {
		return d.StrBytes()
	}
	return d.Raw()
}

// chooseScalar prefers the narrowest branch that allows the value: an integer
// to a number, and either to a free-form one.
func chooseScalar(d *jx.Decoder, candidates []*branch) (*branch, error) {
	text, err := readSymbol(d)
	if err != nil {
		return nil, err
	}
	var fitting, typed *branch
	for _, b := range candidates {
		if b.typ == typeInteger && !isWhole(text) {
			continue
		}
		typed = b
		if b.allows(text) && (fitting == nil || b.typ == typeInteger) {
			fitting = b
		}
	}
	if fitting == nil {
		return typed, nil
	}
	return fitting, nil
}

// chooseArray goes by the first item: its type and, for an object, its keys.
func chooseArray(d *jx.Decoder, candidates []*branch) (*branch, error) {
	items, err := d.ArrIter()
	if err != nil {
		return nil, err
	}
	if !items.Next() {
		return candidates[0], items.Err()
	}
	var best *branch
	var bestFit fit
	for _, b := range candidates {
		if b.shape != nil && !b.shape.element.accepts(d.Next()) {
			continue
		}
		var f fit
		if b.shape != nil && d.Next() == jx.Object {
			if err := d.Capture(func(d *jx.Decoder) (err error) {
				_, f, err = bestObject(d, b.shape.element.byToken[jx.Object])
				return err
			}); err != nil {
				return nil, err
			}
		}
		if best == nil || f.betterThan(bestFit) {
			best, bestFit = b, f
		}
	}
	return best, nil
}

func (b *branch) allows(text []byte) bool { return b.allowed == nil || b.allowed.has[string(text)] }

// accepts reports whether a value that starts with token has a type that s allows.
func (s *slot) accepts(token jx.Type) bool {
	return s.cut || len(s.byToken[token]) > 0 || token == jx.Null && s.nullable
}
