package auth

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"topiclens/model"
)

const pemBegin = "-----BEGIN "

var (
	lineBreak = regexp.MustCompile(`\r\n?|\n`)
	// Java also parts a key from its value by spaces alone. That needs a dotted key
	// here, or any line of prose would pass for a property.
	propertyLine = regexp.MustCompile(`(?s)^(?:([A-Za-z][\w.-]*)\s*[=:]|([a-z]+(?:\.[\w-]+)+)(?:\s|$))\s*(.*)`)
	javaEscape   = regexp.MustCompile(`(?:\\u[[:xdigit:]]{4})+|\\(?s:.)`)
	// A JAAS option has no dot in its name, which tells it from the next property.
	jaasContinuation = regexp.MustCompile(`^(\w+\s*=|required\b|;)`)

	trailingComment = regexp.MustCompile(`\s+#(\s|$)`)
	quoted          = regexp.MustCompile(`^(?:"([^"]*)"|'([^']*)')$`)

	librdkafkaKey = regexp.MustCompile(`(?m)^\s*(sasl\.(username|password|mechanisms)|ssl\.(ca|certificate|key)\.location|metadata\.broker\.list)\s*=`)
	javaKey       = regexp.MustCompile(`(?m)^\s*(sasl\.jaas\.config|ssl\.truststore\.)`)
)

// ReadProperties reads a Java properties file or a kcat configuration; name is
// for messages. A backslash is an escape, except in a file with librdkafka's
// names, which kcat reads literally. Of two equal keys the last wins.
func ReadProperties(name string, data []byte) (map[string]model.Secret, error) {
	lines := lineBreak.Split(decodeText(data), -1)
	text := strings.Join(lines, "\n")
	r := propertyReader{lines: lines, java: javaKey.MatchString(text) || !librdkafkaKey.MatchString(text)}
	properties := map[string]model.Secret{}
	for r.more() {
		line := r.next()
		if line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		number := r.at
		line, ended := r.complete(line)
		if !ended {
			return nil, fmt.Errorf("%s:%d: the PEM text that starts here has no END line", name, number)
		}
		match := propertyLine.FindStringSubmatch(line)
		if match == nil {
			// The line is not quoted: it may be a stray piece of a secret.
			return nil, fmt.Errorf("%s:%d: expected key=value, or a # comment", name, number)
		}
		key, value := match[1]+match[2], match[3]
		if !IsSecret(key) {
			value = undecorated(value)
		}
		if r.java {
			value = javaEscape.ReplaceAllStringFunc(value, unescapeJava)
		}
		properties[key] = model.Secret(value)
	}
	return properties, nil
}

// undecorated drops a trailing comment and enclosing quotes. Both clients would
// keep them and then fail; only in a secret can they be meant.
func undecorated(value string) string {
	if at := trailingComment.FindStringIndex(value); at != nil {
		value = value[:at[0]]
	}
	if match := quoted.FindStringSubmatch(value); match != nil {
		return match[1] + match[2]
	}
	return value
}

// decodeText follows a byte order mark. Without one, what is not UTF-8 is in
// Java's default of Latin-1, or in Windows' superset of it.
func decodeText(data []byte) string {
	var fallback transform.Transformer = transform.Nop
	if !utf8.Valid(data) {
		fallback = charmap.Windows1252.NewDecoder()
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(fallback), data) // these decoders replace what they cannot read
	return string(bytes.TrimRight(text, "\x00\x1a"))
}

type propertyReader struct {
	lines []string
	at    int
	java  bool
}

func (r *propertyReader) more() bool { return r.at < len(r.lines) }

// peek drops trailing spaces too. Java keeps them, but nobody means them.
func (r *propertyReader) peek() string {
	if !r.more() {
		return ""
	}
	return strings.TrimSpace(r.lines[r.at])
}

func (r *propertyReader) next() string {
	line := r.peek()
	r.at++
	return line
}

// complete joins to line those that continue it: after a backslash, and where
// PEM text or a JAAS entry was pasted in as it was. It fails on PEM with no end.
func (r *propertyReader) complete(line string) (string, bool) {
	var whole strings.Builder
	inPEM, isJAAS := false, strings.HasPrefix(line, "sasl.jaas.config")
	for {
		if begin, end := strings.LastIndex(line, pemBegin), strings.LastIndex(line, "-----END "); begin != end {
			inPEM = begin > end
		}
		backslashes := len(line) - len(strings.TrimRight(line, `\`))
		switch next := r.peek(); {
		case backslashes%2 == 1 && (r.java || inPEM):
			whole.WriteString(line[:len(line)-1])
		case inPEM, strings.HasPrefix(next, pemBegin), isJAAS && !strings.HasSuffix(line, ";") && jaasContinuation.MatchString(next):
			whole.WriteString(line + "\n")
		default:
			return whole.String() + line, true
		}
		if !r.more() {
			return whole.String(), !inPEM
		}
		line = r.next()
	}
}

// unescapeJava takes a run of \u escapes at once, since two can make one character.
func unescapeJava(escape string) string {
	if len(escape) >= len(`\u0000`) {
		var units []uint16
		for digits := range strings.SplitSeq(escape[2:], `\u`) {
			unit, _ := strconv.ParseUint(digits, 16, 16) // the pattern admits only hex digits
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	}
	if at := strings.Index("fnrt", escape[1:]); at >= 0 {
		return "\f\n\r\t"[at : at+1]
	}
	return escape[1:]
}
