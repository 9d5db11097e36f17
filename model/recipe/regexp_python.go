package recipe

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxPatternBytes keeps the engine's compiler, which is not linear, quick.
const maxPatternBytes = 64 << 10

// pythonToken splits a pattern into the pieces that matter for translation.
var pythonToken = regexp.MustCompile(`(?s)^(?:` + strings.Join([]string{
	`\\(?:U[[:xdigit:]]{8}|u[[:xdigit:]]{4}|x[[:xdigit:]]{2}|\d{1,3}|.)`,           // an escape
	`\[\^?\]?(?:\\.|[^\]\\])*\]`,                                                   // a set
	`\(\?(?:P?<\w+>|P=\w+\)|\(\w+\)|#[^)]*\)?|[a-zA-Z]*(?:-[a-z]+)?[:)]|<?[=!]|>)`, // a (? form
	`(?:[*+?]|\{(?:\d+|\d*,\d*)\})[?+]?`,                                           // a repeat
	`.`,
}, "|") + `)`)

var setToken = regexp.MustCompile(`(?s)\\U[[:xdigit:]]{8}|\\.|\[`)

// translator rewrites Python's syntax into the .NET syntax that regexp2 reads.
// Named groups become plain ones, because .NET numbers them after all others.
type translator struct {
	out     []byte
	names   map[string]int
	groups  int
	open    []int // where each unclosed group starts in out
	atom    int   // where the latest thing that can be repeated starts
	verbose bool
}

func translatePython(expr string) (translated string, names map[string]int, err error) {
	if len(expr) > maxPatternBytes {
		return "", nil, fmt.Errorf("longer than %d KiB; split it into a list", maxPatternBytes>>10)
	}
	t := translator{names: map[string]int{}}
	for expr != "" {
		token := pythonToken.FindString(expr)
		expr = expr[len(token):]
		if t.verbose && token == "#" {
			_, expr, _ = strings.Cut(expr, "\n")
		} else if err := t.add(token); err != nil {
			return "", nil, err
		}
	}
	return string(t.out), t.names, nil
}

func (t *translator) add(token string) error {
	switch first := token[0]; {
	case t.verbose && strings.Trim(token, " \t\n") == "":
	case token == "[":
		return errors.New("a [ is not closed")
	case first == '(':
		return t.addGroup(token)
	case first == ')' && len(t.open) > 0:
		t.atom, t.open = t.open[len(t.open)-1], t.open[:len(t.open)-1]
		t.write(token)
	case first == '*', first == '+', first == '?', first == '{' && len(token) > 1:
		t.addRepeat(token)
	case first == '[':
		// .NET gives [ a meaning inside a set.
		t.writeAtom("[" + setToken.ReplaceAllStringFunc(token[1:], translateEscape))
	case first == '\\':
		t.writeAtom(translateEscape(token))
	default:
		t.writeAtom(token)
	}
	return nil
}

func (t *translator) addRepeat(token string) {
	token = strings.Replace(token, "{,", "{0,", 1)
	if len(token) > 1 && strings.HasSuffix(token, "+") { // possessive
		t.out = slices.Insert(t.out, t.atom, []byte("(?>")...)
		token = token[:len(token)-1] + ")"
	}
	t.write(token)
}

func (t *translator) addGroup(token string) error {
	name := strings.Trim(strings.TrimPrefix(token, "(?P"), "(?<=>)")
	switch {
	case strings.HasPrefix(token, "(?#"):
		if !strings.HasSuffix(token, ")") {
			return errors.New("a (?# comment is not closed")
		}
	case strings.HasPrefix(token, "(?P="):
		number, ok := t.names[name]
		if !ok {
			return errors.New("(?P=name) refers to no earlier group")
		}
		t.writeAtom(fmt.Sprintf(`\k<%d>`, number))
	case strings.HasPrefix(token, "(?("):
		if number, ok := t.names[name]; ok {
			token = fmt.Sprintf("(?(%d)", number)
		}
		t.openGroup(token)
	case token == "(":
		t.groups++
		t.openGroup(token)
	case strings.HasSuffix(token, ">") && name != "":
		if _, taken := t.names[name]; taken {
			return errors.New("two groups have the same name")
		}
		t.groups++
		t.names[name] = t.groups
		t.openGroup("(")
	case strings.HasSuffix(token, ")"):
		t.verbose = t.verbose || strings.Contains(token, "x")
		if flags := dropCharsetFlags(token); flags != "(?)" {
			t.write(flags)
		}
	default:
		t.openGroup(dropCharsetFlags(token))
	}
	return nil
}

// dropCharsetFlags removes the choice between ASCII and Unicode classes, which
// .NET lacks. Topic names are ASCII, where the two agree.
var dropCharsetFlags = strings.NewReplacer("a", "", "u", "").Replace

func translateEscape(token string) string {
	switch {
	case token == "[":
		return `\[`
	case token == `\Z`:
		return `\z`
	case token == `\_`, token == `\<`, token == `\'`, len(token) > 1 && token[1] >= 0x80:
		return token[1:]
	case strings.HasPrefix(token, `\U`):
		if code, err := strconv.ParseInt(token[2:], 16, 32); err == nil {
			return fmt.Sprintf(`\x{%x}`, code)
		}
	}
	return token
}

func (t *translator) write(text string) { t.out = append(t.out, text...) }

func (t *translator) writeAtom(text string) {
	t.atom = len(t.out)
	t.write(text)
}

func (t *translator) openGroup(text string) {
	t.open = append(t.open, len(t.out))
	t.write(text)
}
