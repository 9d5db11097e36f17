package finding

import "bytes"

const shortestSecret = 16

// secretShape is a well-known start, followed by at least so many characters of a token.
type secretShape struct {
	prefix string
	rest   int
}

// secretShapes are indexed by their first byte.
var secretShapes = func() (table [256][]secretShape) {
	for _, shape := range []secretShape{
		{"eyJ", 30},                // a JSON web token
		{"AKIA", 16}, {"ASIA", 16}, // AWS
		{"AIza", 35}, {"ya29.", 30}, // Google
		{"ghp_", 30}, {"gho_", 30}, {"ghs_", 30}, {"ghu_", 30}, {"github_pat_", 30}, {"glpat-", 20},
		{"sk_live_", 16}, {"sk_test_", 16}, {"rk_live_", 16}, {"whsec_", 24}, {"sk-", 32},
		{"xoxb-", 20}, {"xoxp-", 20}, {"xoxa-", 20}, // Slack
		{"Bearer ", 16}, {"bearer ", 16},
		{"PRIVATE KEY-----", 0},
		{"password=", 4}, {"Password=", 4}, {"secret=", 8}, {"token=", 16}, {"apikey=", 12}, {"key=", 24},
	} {
		table[shape.prefix[0]] = append(table[shape.prefix[0]], shape)
	}
	return table
}()

func hasSecret(text []byte) bool {
	for i, b := range text {
		if secretShapes[b] == nil || isWord(byteAt(text, i-1)) {
			continue
		}
		for _, shape := range secretShapes[b] {
			if rest, ok := bytes.CutPrefix(text[i:], []byte(shape.prefix)); ok && shape.fits(rest) {
				return true
			}
		}
	}
	return false
}

func (s secretShape) fits(rest []byte) bool {
	size, dots := 0, 0
	for ; size < len(rest) && (isWord(rest[size]) || rest[size] == '_' || rest[size] == '-' || rest[size] == '.'); size++ {
		dots += int(classes[rest[size]]&dot) / dot
	}
	switch s.prefix {
	case "eyJ": // any JSON object in base64 starts so; a token has three parts
		return size >= s.rest && dots >= 2
	case "AKIA", "ASIA":
		return size >= s.rest && !isWord(byteAt(rest, s.rest)) && !bytes.ContainsAny(rest[:s.rest], "_-.")
	default:
		return size >= s.rest
	}
}
