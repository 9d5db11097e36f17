package flinkplan

import (
	"regexp"
	"strings"
)

const (
	// charsetPrefix starts a string literal in a set, and in the few places that the planner has not rewritten.
	charsetPrefix = "_UTF-16LE"
	// windowAlias is how a description refers to the current window, after a quote that is never closed.
	windowAlias = "w$"
)

// afterLiteral matches what can follow a string literal: a bracket, a comma, a range, a type, a keyword or an operator.
var afterLiteral = regexp.MustCompile(`^($|[)\]},]|\.\.|:[A-Z]| [A-Z]{2,}\b| [=<>|+*/-])`)

// withPlainLiterals returns a description with its string literals as SQL writes them.
//
// Flink doubles a quote inside a literal only after a [charsetPrefix]. Elsewhere
// it writes (name = 'O'Neil'), and only what follows a quote tells whether it ends the literal.
func withPlainLiterals(description string) string {
	var plain strings.Builder
	for {
		before, rest, found := strings.Cut(description, "'")
		before, hasCharset := strings.CutSuffix(before, charsetPrefix)
		plain.WriteString(before)
		if !found {
			return plain.String()
		}
		if strings.HasPrefix(rest, windowAlias+")") || strings.HasPrefix(rest, windowAlias+",") {
			description = rest
			continue
		}

		end := literalEnd(rest, hasCharset)
		if end < 0 {
			return plain.String() + "'" + rest
		}
		content := rest[:end]
		if !hasCharset {
			content = strings.ReplaceAll(content, "'", "''")
		}
		plain.WriteString("'" + content + "'")
		description = rest[end+1:]
	}
}

// literalEnd returns the index of the closing quote in the text after an opening one, or -1.
func literalEnd(text string, quotesAreDoubled bool) int {
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] != '\'':
		case quotesAreDoubled && strings.HasPrefix(text[i+1:], "'"):
			i++
		case quotesAreDoubled || afterLiteral.MatchString(text[i+1:]):
			return i
		}
	}
	return -1
}

// quotedLength returns the length of the plain string literal that text starts with.
func quotedLength(text string) int {
	end := literalEnd(text[1:], true)
	if end < 0 {
		return len(text)
	}
	return end + 2
}
