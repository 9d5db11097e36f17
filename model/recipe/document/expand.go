package document

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var bracedVariable = regexp.MustCompile(`\$\{.+\}`)

// Expand replaces variables in the text values at and under n, by DataHub's
// rules. Text that holds ${...} is expanded as a shell would, and an unset
// variable is a fault. Text that merely starts with $ is expanded if it can be.
// Other text stays, so a pattern may end in $.
//
// No value is expanded twice, so one key can be settled before the rest.
func (r *Reader) Expand(n *Node) {
	for _, child := range n.children {
		r.Expand(child)
	}
	if n.kind != String || n.expanded {
		return
	}
	n.expanded = true
	braced := bracedVariable.MatchString(n.text)
	if !braced && !strings.HasPrefix(n.text, "$") {
		return
	}
	text, err := r.expand(n.text, 0)
	if _, unset := errors.AsType[unsetError](err); unset && !braced {
		return
	}
	if err != nil {
		r.Failf(n, "%v", err)
		return
	}
	n.text = text
}

type unsetError struct {
	name   string
	braced bool
}

func (e unsetError) Error() string {
	// What follows a bare $ may be the tail of a password rather than a name.
	if !e.braced && e.name != strings.ToUpper(e.name) {
		return `a $ starts the name of a variable that is not set; set it, or write \$ for a plain $`
	}
	return fmt.Sprintf("the variable %s is not set; export it, or give a default as in ${%[1]s:-value}", e.name)
}

var errSubstitution = errors.New(`malformed ${...}; write ${NAME} or ${NAME:-default}, or \$ for a plain $`)

// expand handles one text. Depth counts the operands around it; inside one, an
// unset variable is empty.
func (r *Reader) expand(text string, depth int) (string, error) {
	if depth > MaxDepth {
		return "", fmt.Errorf("variables are nested more than %d deep", MaxDepth)
	}
	var out strings.Builder
	for text != "" {
		switch {
		case strings.HasPrefix(text, `\$`), strings.HasPrefix(text, `\\`):
			out.WriteByte(text[1])
			text = text[2:]
		case strings.HasPrefix(text, "$$"):
			out.WriteString("$$")
			text = text[2:]
		case text[0] == '$' && (strings.HasPrefix(text, "${") || leadingName(text[1:]) != ""):
			ref, rest, err := parseReference(text[1:])
			if err != nil {
				return "", err
			}
			value, err := r.substitute(ref, depth)
			if err != nil {
				return "", err
			}
			if r.grown += len(value); r.grown > MaxBytes {
				return "", fmt.Errorf("variables expand to more than %d MiB", MaxBytes>>20)
			}
			out.WriteString(value)
			text = rest
		default:
			out.WriteByte(text[0])
			text = text[1:]
		}
	}
	return out.String(), nil
}

// reference is one use of a variable: $NAME, or ${NAME} with an operator.
type reference struct {
	name     string
	braced   bool
	indirect bool
	operator byte // one of - = + ?, or # for the length, or : for a slice
	operand  string
}

// parseReference reads what follows a $.
func parseReference(text string) (ref reference, rest string, err error) {
	if !strings.HasPrefix(text, "{") {
		name := leadingName(text)
		return reference{name: name}, text[len(name):], nil
	}
	end := closingBrace(text)
	if end < 0 {
		return ref, "", errors.New(`a ${ is not closed; add the }, or write \$ for a plain $`)
	}
	body, length := strings.CutPrefix(text[1:end], "#")
	body, ref.indirect = strings.CutPrefix(body, "!")
	ref.name, ref.braced = leadingName(body), true
	tail := body[len(ref.name):]
	operand := strings.TrimPrefix(tail, ":")
	switch {
	case ref.name == "", tail == ":", length && tail != "":
		return ref, "", errSubstitution
	case length:
		ref.operator = '#'
	case tail == "":
	case strings.IndexByte("-=+?", operand[0]) >= 0:
		ref.operator, ref.operand = operand[0], operand[1:]
	case operand == tail:
		return ref, "", errSubstitution
	default:
		ref.operator, ref.operand = ':', operand
	}
	return ref, text[end+1:], nil
}

func (r *Reader) substitute(ref reference, depth int) (string, error) {
	value, set := r.LookupEnv(ref.name)
	if ref.indirect && set {
		value, set = r.LookupEnv(value)
	}
	operand, err := r.expand(ref.operand, depth+1)
	if err != nil {
		return "", err
	}
	// Unlike in a shell, empty counts as unset with or without the colon.
	switch empty := value == ""; {
	case ref.operator == '#':
		return strconv.Itoa(utf8.RuneCountInString(value)), nil
	case ref.operator == ':':
		return slice(value, operand)
	case ref.operator == '-' && empty, ref.operator == '+' && !empty:
		return operand, nil
	case ref.operator == '=' && empty:
		r.assigned[ref.name] = operand
		return operand, nil
	case ref.operator == '?' && empty:
		// The author's note is shown unexpanded, so it cannot carry a secret.
		return "", fmt.Errorf("the variable %s is empty or not set; export it (the file says %.200q)", ref.name, ref.operand)
	case ref.operator == 0 && !set && depth == 0:
		return "", unsetError{ref.name, ref.braced}
	default:
		return value, nil
	}
}

// slice applies OFFSET or OFFSET:LENGTH. A negative offset counts from the end.
func slice(value, bounds string) (string, error) {
	runes := []rune(value)
	first, second, limited := strings.Cut(bounds, ":")
	offset, err := strconv.Atoi(strings.TrimSpace(first))
	if err != nil && first != "" {
		return "", errSubstitution
	}
	if offset < 0 {
		offset = max(0, len(runes)+offset)
	}
	runes = runes[min(offset, len(runes)):]
	if limited {
		length, err := strconv.Atoi(strings.TrimSpace(second))
		if err != nil || length < 0 {
			return "", errSubstitution
		}
		runes = runes[:min(length, len(runes))]
	}
	return string(runes), nil
}

func leadingName(text string) string {
	rest := strings.TrimLeftFunc(text, func(c rune) bool {
		return c == '_' || unicode.IsLetter(c) || unicode.IsDigit(c)
	})
	return text[:len(text)-len(rest)]
}

// closingBrace finds the } that pairs with the { at the start of text.
func closingBrace(text string) int {
	open := 0
	for i := range len(text) {
		switch text[i] {
		case '{':
			open++
		case '}':
			if open--; open == 0 {
				return i
			}
		}
	}
	return -1
}
