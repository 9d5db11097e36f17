package finding

import (
	"bytes"
	"net/netip"
	"slices"
)

// fileSuffixes end names such as logo@2x.png, which are no addresses.
var fileSuffixes = []string{"png", "jpg", "jpeg", "gif", "svg", "webp", "js", "css", "service"}

func hasEmail(text []byte) bool {
	for i, b := range text {
		start := i + 1
		if b == '%' && bytes.HasPrefix(text[start:], []byte("40")) {
			b, start = '@', start+2
		}
		if local := byteAt(text, i-1); b != '@' || !isWord(local) && local < 0x80 && local != '_' && local != '-' {
			continue
		}
		end := start
		for end < len(text) && (isWord(text[end]) || text[end] == '.' || text[end] == '-' || text[end] >= 0x80) {
			end++
		}
		if isDomain(bytes.TrimRight(text[start:end], ".-")) {
			return true
		}
	}
	return false
}

func isDomain(name []byte) bool {
	lastDot := bytes.LastIndexByte(name, '.')
	top := name[lastDot+1:]
	return lastDot > 0 && len(top) >= 2 && classes[top[0]]&classes[top[1]] == letter && !slices.Contains(fileSuffixes, string(top))
}

// hasIPv4 passes over what is more likely a version: v1.2.3.4, Chrome/120.0.6.71, 1.0.0.0.
func hasIPv4(text []byte) bool {
	for i := 0; i < len(text); i++ {
		start, dots := i, 0
		for ; isDigit(byteAt(text, i)) || i > start && byteAt(text, i) == '.' && isDigit(byteAt(text, i+1)); i++ {
			dots += int(classes[text[i]]&dot) / dot
		}
		before := byteAt(text, start-1)
		if dots != 3 || isWord(before) || isWord(byteAt(text, i)) || before == '/' && isProduct(text[:start-1]) {
			continue
		}
		if address, err := netip.ParseAddr(string(text[start:i])); err == nil && address.As4()[0] > 0 && address.As4()[3] > 0 && !address.IsLoopback() {
			return true
		}
	}
	return false
}

// isProduct reports whether text ends in a capitalised word, as products in a user agent are.
func isProduct(text []byte) bool {
	start := len(text)
	for start > 0 && isWord(text[start-1]) {
		start--
	}
	return start < len(text) && text[start] >= 'A' && text[start] <= 'Z'
}

func hasIPv6(text []byte) bool {
	const shortest, longest = len("fe80::1"), 39
	for i := 0; i < len(text); i++ {
		start, colons := i, 0
		for ; isWord(byteAt(text, i)) || byteAt(text, i) == ':'; i++ {
			colons += int(classes[text[i]]&colon) / colon
		}
		word := text[start:i]
		if len(word) < shortest || len(word) > longest || colons != 7 && !bytes.Contains(word, []byte("::")) {
			continue
		}
		if first, _, _ := bytes.Cut(word, []byte(":")); len(first) == 4 {
			if _, err := netip.ParseAddr(string(word)); err == nil {
				return true
			}
		}
	}
	return false
}
