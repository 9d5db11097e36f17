package finding

import (
	"slices"

	"topiclens/model"
)

// classifyBinary looks for personal data in bytes that may be an Avro or Protobuf record. There a
// string has no blank around it, only its length in front and any byte behind, so it is cut out by that length.
func classifyBinary(data []byte) model.Traits {
	// These span the values that a neighbouring letter or digit would disguise, from a short address to a long IBAN.
	const shortest, longest = 7, 40
	traits := classifyText(data)
	if !slices.ContainsFunc(data, isBinary) {
		return traits
	}
	for i, prefix := range data {
		// Avro writes twice the length.
		for _, length := range [...]int{int(prefix), int(prefix) / 2 * int(1-prefix%2)} {
			if end := i + 1 + length; length >= shortest && length <= longest && end <= len(data) && !slices.ContainsFunc(data[i+1:end], isBinary) {
				traits |= classifyText(data[i+1 : end])
			}
		}
	}
	return traits
}

func isBinary(b byte) bool { return b < ' ' || b > '~' }
