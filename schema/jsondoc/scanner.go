package jsondoc

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/go-faster/jx"
)

// errSyntax is any fault in the text. [explain] tells whether the text is malformed or cut off.
var errSyntax = errors.New("a syntax error")

// scanner reads the tokens of JSON. It does the common work itself, because a library's
// decoder took twice as long for it. Strings with escapes are left to the library.
type scanner struct {
	text     []byte
	position int
	// decoder is reused by lookAhead.
	decoder jx.Decoder
}

// reset starts to read another text.
func (s *scanner) reset(text []byte) {
	s.text = text
	s.position = 0
}

// rest returns the text that has not been read.
func (s *scanner) rest() []byte { return s.text[s.position:] }

// lookAhead returns a decoder of the rest of the text. What it reads does not move the scanner.
func (s *scanner) lookAhead() *jx.Decoder {
	s.decoder.ResetBytes(s.rest())
	return &s.decoder
}

// peek passes any white space, and returns the next byte. At the end of the text it returns zero.
func (s *scanner) peek() byte {
	for ; s.position < len(s.text); s.position++ {
		if b := s.text[s.position]; !isSpace(b) {
			return b
		}
	}
	return 0
}

func isSpace(b byte) bool { return b <= ' ' && (b == ' ' || b == '\n' || b == '\r' || b == '\t') }

// take passes a byte of punctuation, and reports whether it came next.
func (s *scanner) take(punctuation byte) bool {
	if s.peek() != punctuation {
		return false
	}
	s.position++
	return true
}

// takeWord passes a word such as "null", and reports whether it came next.
func (s *scanner) takeWord(word string) bool {
	rest := s.rest()
	if len(rest) < len(word) || string(rest[:len(word)]) != word {
		return false
	}
	s.position += len(word)
	return true
}

// isAtEndOfValue reports whether the next byte is one that can follow a value.
func (s *scanner) isAtEndOfValue() bool {
	if s.position == len(s.text) {
		return true
	}
	b := s.text[s.position]
	return b == ',' || b == '}' || b == ']' || isSpace(b)
}

// string reads the string whose opening quote comes next. It reports false if the string has a fault.
func (s *scanner) string() ([]byte, bool) {
	start := s.position + 1
	end := endOfPlainText(s.text, start)
	if end == len(s.text) || s.text[end] != '"' {
		return s.escapedString()
	}
	s.position = end + 1
	return s.text[start:end:end], true
}

// escapedString is [scanner.string] for one that is not plain text up to its closing quote.
func (s *scanner) escapedString() ([]byte, bool) {
	text, err := s.lookAhead().StrBytes()
	if err != nil {
		return nil, false
	}

	// The decoder does not tell how far it has read.
	// Since the string is valid, the first quote without an escape ends it.
	end := endOfPlainText(s.text, s.position+1)
	for s.text[end] == '\\' {
		end = endOfPlainText(s.text, end+len(`\"`))
	}
	s.position = end + 1
	return text, true
}

// endOfPlainText returns the position of the first quote, backslash or control
// character from a position on, or else the length of the text. It tests eight bytes at a time.
func endOfPlainText(text []byte, position int) int {
	for ; position+8 <= len(text); position += 8 {
		word := binary.LittleEndian.Uint64(text[position:])
		marks := markEqual(word, '"') | markEqual(word, '\\') | markBelow(word, ' ')
		if marks != 0 {
			return position + bits.TrailingZeros64(marks)/8
		}
	}
	for ; position < len(text); position++ {
		if b := text[position]; b == '"' || b == '\\' || b < ' ' {
			break
		}
	}
	return position
}

// eachByte, multiplied by a byte, gives a word that has that byte eight times.
const eachByte = 0x0101010101010101

// markBelow returns a word whose lowest set bit is in the first byte of word that is below a limit of
// at most 128, or zero if there is no such byte. Subtracting the limit turns on the top bit of such a byte.
func markBelow(word uint64, limit byte) uint64 {
	const topBits = eachByte * 0x80
	return (word - eachByte*uint64(limit)) &^ word & topBits
}

// markEqual is like [markBelow], for the first byte that equals b.
func markEqual(word uint64, b byte) uint64 { return markBelow(word^eachByte*uint64(b), 1) }
