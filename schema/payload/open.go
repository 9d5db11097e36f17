package payload

import (
	"bytes"
	"encoding/binary"
	"unicode/utf8"

	"topiclens/model"
)

// everything is the plan that tries every encoding which can hide text, at every path and without evidence.
var everything = func() *plan {
	p := &plan{}
	p.elements = p
	for _, encoding := range wrappers {
		p.readings = append(p.readings, reading{encoding: encoding, inner: p})
	}
	return p
}()

// Open reports all that one scalar could hold, whether or not its topic has a guess for it. It is for
// finding personal data, and not for showing: it can take an id for base64. It reports false if
// there is something that it could not look into, such as data that is past a limit or corrupt.
func Open(written model.Value, v model.GuessVisitor) (isComplete bool) {
	w := walkPool.Get().(*walk)
	w.startLayer(0, everything, v).Scalar(written)
	isComplete = !w.isIncomplete
	w.reset()
	walkPool.Put(w)
	return isComplete
}

// LooksEncoded reports whether a scalar starts as one of the encodings does. It
// is quick, and looks only at the start, so it works on a value that was cut short.
func LooksEncoded(written model.Value) bool {
	const startLength = 128
	data := contentOf(written)
	return startsEncoding(data[:min(len(data), startLength)])
}

func startsEncoding(data []byte) bool {
	const minLength = 4
	if len(data) < minLength {
		return false
	}
	return startsDocument(data) || isCompressed(data) || startsBase64(data) || startsSnappyBlock(data)
}

func startsDocument(data []byte) bool {
	if text := trimStart(data); startsLikeJSON(text) || startsLikeXML(text) {
		return true
	}
	return startsMsgpackContainer(data[0]) || startsCBORContainer(data[0])
}

// startsBase64 reports whether text starts with the base64 of another encoding, or of text.
func startsBase64(text []byte) bool {
	const minLength = 12
	text = text[:len(text)-len(bytes.TrimLeft(text, base64Alphabets))]
	if len(text) < minLength {
		return false
	}

	// Four characters make three bytes, and those can end in the middle of a character of the text.
	data, ok := decodeBase64(text[:len(text)/4*4])
	return ok && (startsEncoding(data) || isPrintable(withoutLastRune(data)))
}

const base64Alphabets = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+/-_"

func withoutLastRune(data []byte) []byte {
	end := len(data) - 1
	for end > len(data)-utf8.UTFMax && !utf8.RuneStart(data[end]) {
		end--
	}
	return data[:end]
}

// startsSnappyBlock reports whether data has a length, and then a literal that starts another encoding.
func startsSnappyBlock(data []byte) bool {
	// From this tag on, a literal's length follows in one to four bytes.
	const firstLongTag = 60 << 2
	size, n := binary.Uvarint(data)
	if !startsWithSnappyLiteral(data) || size > MaxInflated {
		return false
	}
	start := n + 1
	if tag := int(data[n]); tag >= firstLongTag {
		start += (tag-firstLongTag)>>2 + 1
	}
	return start < len(data) && startsEncoding(data[start:])
}
