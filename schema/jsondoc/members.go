package jsondoc

import (
	"bytes"

	"topiclens/model"
)

// HasVerbatimText reports whether every string in data is there byte for byte, with no escape and not in UTF-16.
func (Walker) HasVerbatimText(data []byte) bool { return HasVerbatimText(data) }

// HasVerbatimText is [Walker.HasVerbatimText].
func HasVerbatimText(data []byte) bool {
	// In UTF-16, the first bracket has a zero byte, which may come after a byte order mark.
	start := data[:min(len(data), 4)]
	return bytes.IndexByte(start, 0) < 0 && bytes.IndexByte(data, '\\') < 0
}

// WalkMembers is the function [WalkMembers] without a guide.
func (Walker) WalkMembers(data []byte, names [][]byte, v model.Visitor) error {
	return WalkMembers(data, nil, names, v)
}

// WalkMembers is like [Walk], but may leave out the members of an object that have none of the names. It
// reports the others in the order of the names. It jumps to them, so it does not notice a fault elsewhere,
// and it fails on a member that [Walk] would repair.
func WalkMembers(data []byte, guide Guide, names [][]byte, v model.Visitor) error {
	if !bytes.HasPrefix(data, []byte("{")) || !HasVerbatimText(data) {
		return Walk(data, guide, v)
	}
	w := walkPool.Get().(*walk)
	w.visitor = v
	err := w.namedMembers(data, guide, names)
	*w = walk{} // a pooled walk must not keep the record alive
	walkPool.Put(w)
	if err != nil {
		return ErrMalformed
	}
	return nil
}

func (w *walk) namedMembers(object []byte, guide Guide, names [][]byte) error {
	route := &unguided
	if guide != nil {
		w.reset(object)
		route = w.follow(guide)
	}
	w.visitor.Begin(route.objectKind())
	for _, name := range names {
		// An object can have a name twice, so the search goes on to its end.
		finder := memberFinder{object: object, searched: 1, tracked: 1}
		for value := finder.next(name); value != nil; value = finder.next(name) {
			w.visitor.Member(name)
			w.reset(value)
			if err := w.value(route.memberGuide(name), 1); err != nil {
				return err
			}
		}
	}
	w.visitor.End()
	return nil
}

// memberFinder looks for an object's own members by searching its text for their names.
// The text must have no backslash, so that every quote starts or ends a string.
type memberFinder struct {
	object []byte
	// searched is where the search goes on.
	searched int
	// depth and inString describe the position tracked. The object's own members are at depth 0.
	tracked  int
	depth    int
	inString bool
}

// next returns the text from the value of the next member with that name on, or nil if there is no more.
func (f *memberFinder) next(name []byte) []byte {
	for f.searched < len(f.object) {
		found := bytes.Index(f.object[f.searched:], name)
		if found < 0 {
			return nil
		}
		start := f.searched + found
		f.searched = start + 1

		isWholeString := f.object[start-1] == '"' && bytes.IndexByte(f.object[start:], '"') == len(name)
		if !isWholeString {
			continue
		}
		value, isName := cutColon(f.object[start+len(name)+len(`"`):])
		if !isName {
			continue
		}
		f.trackTo(start)
		if f.inString && f.depth == 0 {
			return value
		}
	}
	return nil
}

// cutColon returns what follows a colon at the start of text, after any white space.
func cutColon(text []byte) (rest []byte, found bool) {
	for i, b := range text {
		if b > ' ' {
			return text[i+1:], b == ':'
		}
	}
	return nil, false
}

// trackTo brings depth and inString up to a later position.
func (f *memberFinder) trackTo(position int) {
	passed := f.object[f.tracked:position]
	f.tracked = position

	// Until a container opens, only the number of quotes matters. These searches are much faster than the loop.
	if f.depth == 0 && bytes.IndexByte(passed, '{') < 0 && bytes.IndexByte(passed, '[') < 0 {
		hasOddQuotes := bytes.Count(passed, []byte(`"`))%2 == 1
		f.inString = f.inString != hasOddQuotes
		return
	}
	for _, b := range passed {
		switch {
		case b == '"':
			f.inString = !f.inString
		case f.inString:
		case b == '{', b == '[':
			f.depth++
		case b == '}', b == ']':
			f.depth--
		}
	}
}
