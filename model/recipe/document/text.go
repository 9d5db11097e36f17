package document

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// decodeText turns a file as an editor saved it into UTF-8 with plain newlines.
func decodeText(data []byte) (string, error) {
	if len(data) > MaxBytes {
		return "", fmt.Errorf("larger than %d MiB; check that this is the right file", MaxBytes>>20)
	}
	text := string(data)
	if order := utf16Order(data); order != nil {
		if len(data)%2 != 0 {
			return "", errors.New("the UTF-16 text is cut short; save the file as UTF-8")
		}
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		text = string(utf16.Decode(units))
	}
	text = strings.TrimLeft(text, "\ufeff")
	text = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text)

	number := 0
	for line := range strings.Lines(text) {
		number++
		if !utf8.ValidString(line) || strings.ContainsFunc(line, isControl) {
			return "", faultAt(number, "not UTF-8 text, or a control character; save the file as plain UTF-8")
		}
	}
	return text, nil
}

// utf16Order recognises UTF-16 by its mark, or else by the zero byte of the
// ASCII character that every configuration file starts with.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
		return nil
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}), data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	default:
		return nil
	}
}

func isControl(c rune) bool { return c < ' ' && c != '\t' && c != '\n' || c == 0x7f }
