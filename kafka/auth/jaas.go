package auth

import (
	"errors"
	"regexp"
	"strings"

	"topiclens/model"
)

// jaas begins the name under which an option of sasl.jaas.config joins the other settings.
const jaas = "sasl.jaas.config option "

const (
	// jaasBlank takes in the no-break spaces of a line that was copied from a web page.
	jaasBlank  = `[\s\x{a0}]`
	jaasSpace  = `(?:` + jaasBlank + `|/\*(?s:.*?)\*/|//.*(?:\n|$))*`
	jaasQuoted = `"(?:[^"\\]|\\(?s:.))*"|'(?:[^'\\]|\\(?s:.))*'`
)

var (
	jaasHead   = regexp.MustCompile(`^` + jaasSpace + `([\w.$]+)` + jaasBlank + `+(?i:required|requisite|sufficient|optional)\b`)
	jaasOption = regexp.MustCompile(`^` + jaasSpace + `([\w.$@-]+)\s*=\s*(` + jaasQuoted + `|[^\s\x{a0};"']+)`)
	jaasEnd    = regexp.MustCompile(`^` + jaasSpace + `;?` + jaasSpace + `$`)
	jaasEscape = regexp.MustCompile(`\\(?s:.)`)
)

// parseJAAS reads `MODULE required name="value" ...;`. Its errors quote nothing,
// because after a stray quote any part of the line may be the password.
func parseJAAS(line string) (module string, options map[string]model.Secret, err error) {
	head := jaasHead.FindStringSubmatch(line)
	if head == nil {
		return "", nil, errors.New(`sasl.jaas.config must start with a login module and "required"`)
	}
	options = map[string]model.Secret{}
	for rest := line[len(head[0]):]; !jaasEnd.MatchString(rest); {
		option := jaasOption.FindStringSubmatch(rest)
		if option == nil {
			return "", nil, errors.New(`sasl.jaas.config must hold one login module with options as name="value"; check its quotes`)
		}
		options[option[1]] = model.Secret(unquoteJAAS(option[2]))
		rest = rest[len(option[0]):]
	}
	return head[1], options, nil
}

func unquoteJAAS(value string) string {
	if value[0] != '"' && value[0] != '\'' {
		return value
	}
	return jaasEscape.ReplaceAllStringFunc(value[1:len(value)-1], func(escape string) string {
		if at := strings.Index("abfnrtv", escape[1:]); at >= 0 {
			return "\a\b\f\n\r\t\v"[at : at+1]
		}
		return escape[1:]
	})
}

// expandJAAS adds the options of sasl.jaas.config to the settings, and returns
// the login module's class without its package.
func (s *settings) expandJAAS() (module string, err error) {
	line := s.get("sasl.jaas.config")
	if !line.isSet() {
		return "", nil
	}
	module, options, err := parseJAAS(line.text())
	for name, value := range options {
		s.values[jaas+name] = value
	}
	return simpleName(module), err
}

// simpleName drops a class's package, which vendors and shaded jars change.
func simpleName(class string) string { return class[strings.LastIndexByte(class, '.')+1:] }
