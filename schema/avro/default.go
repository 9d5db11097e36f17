package avro

import (
	"encoding/base64"
	"slices"
	"strconv"
	"unicode/utf8"

	"topiclens/model"
)

// admits reports whether a default could be a value of n. It does not look
// inside containers: the answer is only a warning, since reading with the
// writer's schema needs no default.
func (n *node) admits(raw []byte) bool {
	text, isText := parseString(raw)
	switch n.wire {
	case wireNull:
		return string(raw) == "null"
	case wireBoolean:
		return string(raw) == "true" || string(raw) == "false"
	case wireInt:
		_, err := strconv.ParseInt(string(raw), 10, 32)
		return err == nil
	case wireLong:
		_, err := strconv.ParseInt(string(raw), 10, 64)
		return err == nil
	case wireFloat, wireDouble:
		_, err := strconv.ParseFloat(string(raw), 64)
		return err == nil || text == "NaN" || text == "Infinity" || text == "-Infinity"
	case wireBytes:
		return isText && (n.kind != model.KindDecimal || !isBase64(text))
	case wireFixed:
		return isText && int64(utf8.RuneCountInString(text)) == n.size
	case wireEnum:
		return isText && slices.Contains(n.symbolNames, text)
	case wireArray:
		return startsWith(raw, '[')
	case wireUnion:
		return slices.ContainsFunc(n.members, func(branch member) bool { return branch.typ.admits(raw) })
	default:
		return startsWith(raw, '{')
	}
}

// isBase64 spots a decimal written as Kafka Connect's JSON writes it. Avro would
// take the letters themselves for the number's bytes.
func isBase64(text string) bool {
	decoded, err := base64.StdEncoding.DecodeString(text)
	return err == nil && len(decoded) > 0
}
