package jsonschema

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/go-faster/jx"
)

// fit is how well an object matches a branch. Only the object's own members
// count, so choosing costs one extra pass over it however the schema nests.
type fit struct {
	// confirmed and contradicted count members that are, and are not, among the
	// values of their const or enum.
	confirmed, contradicted int
	// faults counts required members that are missing, members of the wrong
	// type, and keys that a closed object forbids.
	faults int
	// declared counts the keys that the branch names.
	declared int
}

// betterThan puts a valid match before all others. Among invalid ones a
// discriminator outweighs any number of faults, so that a record with a missing
// member is still counted under its own type.
func (f fit) betterThan(other fit) bool {
	return cmp.Or(
		cmp.Compare(f.contradicted, other.contradicted),
		cmp.Compare(min(f.faults, 1), min(other.faults, 1)),
		cmp.Compare(other.confirmed, f.confirmed),
		cmp.Compare(f.faults, other.faults),
		cmp.Compare(other.declared, f.declared),
	) < 0
}

// plausible reports whether anything speaks for the branch, or nothing against it.
func (f fit) plausible() bool {
	return f.confirmed > 0 || f.contradicted == 0 && (f.faults == 0 || f.declared > 0)
}

var tallies = sync.Pool{New: func() any { return new([]fit) }}

// bestObject consumes an object and returns the plausible candidate that it fits
// best, the first among equals. Without one, the fit is worse than any other.
func bestObject(d *jx.Decoder, candidates []*branch) (*branch, fit, error) {
	tally := tallies.Get().(*[]fit)
	defer tallies.Put(tally)
	fits := slices.Grow((*tally)[:0], len(candidates))
	for _, b := range candidates {
		fits = append(fits, fit{faults: len(b.required)})
	}
	*tally = fits
	if err := countMembers(d, candidates, fits); err != nil {
		return nil, fit{}, err
	}
	var best *branch
	bestFit := fit{contradicted: math.MaxInt}
	for i, f := range fits {
		f.faults = max(f.faults, 0) // a required key can be repeated
		if f.plausible() && f.betterThan(bestFit) {
			best, bestFit = candidates[i], f
		}
	}
	return best, bestFit, nil
}

func countMembers(d *jx.Decoder, candidates []*branch, fits []fit) error {
	members, err := d.ObjIter()
	if err != nil {
		return err
	}
	for members.Next() {
		token := d.Next()
		text, err := readSymbol(d)
		if err != nil {
			return err
		}
		for i, b := range candidates {
			fits[i].count(b, members.Key(), token, text)
		}
	}
	return members.Err()
}

// count weighs one member of the object for or against b.
func (f *fit) count(b *branch, key []byte, token jx.Type, text []byte) {
	if b.shape == nil {
		return
	}
	if b.required[string(key)] {
		f.faults--
	}
	member := b.shape.members[string(key)]
	if member != nil {
		f.declared++
	} else {
		member = b.shape.element
	}
	switch {
	case member == nil:
		if b.closed {
			f.faults++
		}
	case !member.accepts(token):
		f.faults++
	case len(member.byToken[token]) != 1 || member.byToken[token][0].allowed == nil:
	case member.byToken[token][0].allows(text):
		f.confirmed++
	default:
		f.contradicted++
	}
}
