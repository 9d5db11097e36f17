package serde

import (
	"topiclens/model"
	"topiclens/schema/payload"
)

// Encodings returns the guesses of this package for the keys, the values
// or the headers of a topic, in the order in which they are to be tried.
func Encodings(topic string, root model.Path) []*payload.Encoding {
	var encodings []*payload.Encoding
	if root == model.KeyRoot {
		for _, window := range Windows {
			encodings = append(encodings, window.encoding(topic))
		}
	}
	for _, scalar := range Scalars {
		encodings = append(encodings, scalar.encoding())
	}
	return append(encodings, protobufEncoding)
}

// isWhole reports whether the scalars are all that a serializer wrote: keys, values, headers, or the keys
// inside windowed ones. Eight bytes in a member of a record are more likely a hash or a decimal than a long.
func isWhole(at payload.Location) bool {
	path := at.Path
	isRoot := path == model.ValueRoot || path == model.KeyRoot
	isHeader := path == model.HeaderRoot.Member(at.Name)
	isInWindow := path == model.KeyRoot.Member(string(keyMember))
	if len(at.Outer) > 0 {
		return false
	}
	return isRoot || isHeader || isInWindow
}

// isUniform reports whether nearly all scalars were accepted, and most are not text.
// One serializer writes a whole topic, and eight letters are not a double.
func isUniform(evidence *payload.Evidence) bool {
	binary := 0
	for _, value := range evidence.Accepted {
		if !IsPrintable(value.Bytes) {
			binary++
		}
	}
	return evidence.Taken == 0 && evidence.Share() >= 0.95 && 2*binary > len(evidence.Accepted)
}
