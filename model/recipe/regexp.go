package recipe

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/dlclark/regexp2/syntax"

	"topiclens/model/recipe/document"
)

// MatchTimeout bounds one match. Python's dialect needs a backtracking engine,
// on which a careless pattern can run for years.
const MatchTimeout = time.Second

// ErrMatchTimeout means that a match was given up after [MatchTimeout].
var ErrMatchTimeout = errors.New("took too long to match; remove nested repeats such as (a+)+")

// Regexp is a regular expression in Python's dialect. It is safe for concurrent
// use. As a field of a decoded struct it is compiled case-sensitively.
type Regexp struct {
	expr     string
	anchored *regexp2.Regexp
	floating *regexp2.Regexp
	names    map[string]int
}

// CompileRegexp is Python's re.compile.
func CompileRegexp(expr string, ignoreCase bool) (*Regexp, error) {
	translated, names, err := translatePython(expr)
	if err != nil {
		return nil, err
	}
	re := &Regexp{expr: expr, names: names}
	// The bare form goes first: wrapping would hide the fault in "a)(b".
	if re.floating, err = compileTranslated(translated, ignoreCase); err != nil {
		return nil, err
	}
	if re.anchored, err = compileTranslated(`\A(?:`+translated+`)`, ignoreCase); err != nil {
		return nil, err
	}
	return re, nil
}

func compileTranslated(expr string, ignoreCase bool) (*regexp2.Regexp, error) {
	options := regexp2.None
	if ignoreCase {
		options = regexp2.IgnoreCase
	}
	re, err := regexp2.Compile(expr, options)
	if problem, ok := errors.AsType[*syntax.Error](err); ok {
		// The full message would quote the translation, which nobody wrote.
		return nil, fmt.Errorf(string(problem.Code), problem.Args...)
	}
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = MatchTimeout
	return re, nil
}

func compileAt(r *document.Reader, n *document.Node, expr string, ignoreCase bool) *Regexp {
	re, err := CompileRegexp(expr, ignoreCase)
	switch {
	case err == nil:
	case strings.HasPrefix(expr, "*"):
		r.Failf(n, "must be a regular expression, not a wildcard; write .* for *")
	default:
		r.Failf(n, "is not a valid regular expression: %v", err)
	}
	return re
}

// DecodeNode implements [document.Decoder].
func (re *Regexp) DecodeNode(r *document.Reader, n *document.Node) {
	var expr string
	r.Decode(n, &expr)
	if compiled := compileAt(r, n, expr, false); compiled != nil {
		*re = *compiled
	}
}

// String returns the expression as it was written.
func (re *Regexp) String() string { return re.expr }

// MarshalText returns the expression as it was written.
func (re *Regexp) MarshalText() ([]byte, error) { return []byte(re.expr), nil }

// Matches reports whether the start of text matches.
func (re *Regexp) Matches(text string) (bool, error) {
	matched, err := re.anchored.MatchString(text)
	return matched, re.timeout(err)
}

// Match is Python's re.match: it looks at the start of text. No match is nil.
func (re *Regexp) Match(text string) (*Match, error) { return re.find(re.anchored, text) }

// Search is Python's re.search: it looks anywhere in text. No match is nil.
func (re *Regexp) Search(text string) (*Match, error) { return re.find(re.floating, text) }

func (re *Regexp) find(with *regexp2.Regexp, text string) (*Match, error) {
	found, err := with.FindStringMatch(text)
	if found == nil {
		return nil, re.timeout(err)
	}
	return re.newMatch(found), nil
}

var templateReference = regexp.MustCompile(`\\(?:g<(\w+)>|(\d\d?)|\\)`)

// Replace is Python's re.sub. The template may hold \1, \g<1>, \g<name> and \\.
func (re *Regexp) Replace(text, template string) (string, error) {
	replaced, err := re.floating.ReplaceFunc(text, func(found regexp2.Match) string {
		match := re.newMatch(&found)
		return templateReference.ReplaceAllStringFunc(template, match.resolve)
	}, -1, -1)
	return replaced, re.timeout(err)
}

// timeout replaces the engine's error, which quotes the text being matched.
func (re *Regexp) timeout(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("pattern %q %w", re.expr, ErrMatchTimeout)
}

// Match is the text that a [Regexp] matched.
type Match struct {
	// Groups holds the whole match and then each group, numbered as in Python. A
	// group that took no part is empty.
	Groups []string
	names  map[string]int
}

func (re *Regexp) newMatch(found *regexp2.Match) *Match {
	match := &Match{names: re.names}
	for _, group := range found.Groups() {
		match.Groups = append(match.Groups, group.String())
	}
	return match
}

// Named returns a group by its name, and whether the pattern has such a group.
func (m *Match) Named(name string) (string, bool) {
	number, ok := m.names[name]
	if !ok || number >= len(m.Groups) {
		return "", false
	}
	return m.Groups[number], true
}

// resolve gives the text for one reference in a template. One to a group that
// does not exist stays as it is, where it will be noticed.
func (m *Match) resolve(reference string) string {
	if reference == `\\` {
		return `\`
	}
	name := strings.TrimSuffix(strings.TrimPrefix(reference[1:], "g<"), ">")
	if number, err := strconv.Atoi(name); err == nil && number < len(m.Groups) {
		return m.Groups[number]
	}
	if text, ok := m.Named(name); ok {
		return text
	}
	return reference
}
