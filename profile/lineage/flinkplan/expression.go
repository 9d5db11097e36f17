package flinkplan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// maxExpressionLength bounds the text of an expression, which can double with each operator that it passes.
const maxExpressionLength = 2000

var (
	word = regexp.MustCompile(`^[\w$[:^ascii:]]+`)

	// keywordArgument matches the start of a call whose first argument is a keyword, which a column may be named after.
	keywordArgument = regexp.MustCompile(`^(EXTRACT\(\w+|FLAG\(\w+|TRIM\((BOTH|LEADING|TRAILING)\b)`)
	// intervalLiteral matches a number with its unit, such as 1000:INTERVAL SECOND.
	intervalLiteral = regexp.MustCompile(`^\d+:INTERVAL \w+(\(\d+\))?( TO \w+)?`)
	// literalType matches the type after any other literal, as in null:DECIMAL(38, 2).
	literalType = regexp.MustCompile(`^:[A-Z][A-Z_]+(\([\d, ]+\))?( CHARACTER SET "[^"]*")?( NOT NULL| ARRAY)*`)
	// distinctView matches the name under which an aggregate keeps the distinct values of its argument.
	distinctView = regexp.MustCompile(`^distinct\$\d+ `)
	// correlation matches the prefix by which a table function refers to the row that it is called for.
	correlation = regexp.MustCompile(`^\$cor\d+\.`)
)

// plainSQL rewrites the planner's spelling of a type.
var plainSQL = strings.NewReplacer("VARCHAR(2147483647)", "STRING")

// scope resolves the names in an operator's expressions to the columns of its input.
type scope struct {
	input stream
	names []string
	// sinkNames are the names of the columns that the job writes, which are the usual aliases.
	sinkNames []string
	// misfit is set once something is named that the input lacks.
	misfit bool
}

func newScope(input stream) *scope { return &scope{input: input, names: input.names()} }

// evaluate returns the column that an expression gives, without a name.
func (s *scope) evaluate(expression string) column {
	if index := slices.Index(s.names, expression); index >= 0 {
		return s.input.columns[index]
	}

	var result column
	var text strings.Builder
	for i := 0; i < len(expression); {
		part, length := s.readPart(expression, i)
		if text.Len() <= maxExpressionLength {
			text.WriteString(part.Expression)
		}
		result.From = append(result.From, part.From...)
		result.Unknown = cmp.Or(result.Unknown, part.Unknown)
		if length == len(expression) {
			result.members = part.members
		}
		i += length
	}
	result.Expression = text.String()
	result.Value = result.tidy()
	return result
}

// readPart reads the column, literal, word or sign at an index of an expression, and returns its length too.
func (s *scope) readPart(expression string, index int) (column, int) {
	rest := expression[index:]
	if text, length := readSyntax(rest); length > 0 {
		return column{Value: Value{Expression: text}}, length
	}

	part, length := s.readRowCall(rest)
	if name := nameAt(expression, index, s.names); name != "" && length == 0 {
		part = s.input.columns[slices.Index(s.names, name)]
		length = len(name)
	}
	if length == 0 && rest[0] != '.' {
		value, length := s.readWord(rest)
		return column{Value: value}, length
	}

	// Without a part before it, a path is a member of what a function returns, or a fraction.
	member, pathLength := part.readPath(rest[length:])
	if length+pathLength == 0 {
		return column{Value: Value{Expression: "."}}, 1
	}
	return member, length + pathLength
}

// readWord reads a function's name, a keyword, a number or a sign, and returns its length too.
func (s *scope) readWord(rest string) (Value, int) {
	found := word.FindString(rest)
	switch {
	case found == "":
		return Value{Expression: rest[:1]}, 1
	case strings.HasPrefix(rest[len(found):], "("):
		// The planner marks the aggregates that can take a record back.
		return Value{Expression: strings.TrimSuffix(found, "_RETRACT")}, len(found)
	case isKeywordOrNumber(found):
		return Value{Expression: found}, len(found)
	default:
		s.misfit = true
		return Value{Unknown: "the plan names a column " + found + " that its operator's input lacks"}, len(found)
	}
}

// readSyntax reads text in which no word is a column.
// It returns what is shown for it, and a length of 0 if there is none.
func readSyntax(rest string) (text string, length int) {
	switch {
	case rest[0] == '\'':
		length = quotedLength(rest)
		return rest[:length], length
	case strings.HasPrefix(rest, "Sarg["): // A set of literals and ranges.
		length = len("Sarg") + groupLength(rest[len("Sarg"):])
		return plainSQL.Replace(rest[len("Sarg"):length]), length
	case strings.HasPrefix(rest, " AS "): // The type of a cast, which lasts until the cast ends.
		for length < len(rest) && rest[length] != ')' {
			length += groupLength(rest[length:])
		}
		return plainSQL.Replace(rest[:length]), length
	}

	if kept := cmp.Or(keywordArgument.FindString(rest), intervalLiteral.FindString(rest)); kept != "" {
		return kept, len(kept)
	}
	if view := distinctView.FindString(rest); view != "" {
		return "DISTINCT ", len(view)
	}
	return "", len(cmp.Or(literalType.FindString(rest), correlation.FindString(rest)))
}

func isKeywordOrNumber(text string) bool {
	isGeneratedName := strings.Contains(text, "$")
	isUpperCase := text == strings.ToUpper(text) && text[0] < 0x80
	if isUpperCase && !isGeneratedName {
		return true
	}
	return text == "true" || text == "false" || text == "null"
}

// tidy sorts the value's inputs and bounds its text. Of a value that is not known, only the reason is left.
func (v Value) tidy() Value {
	if v.Unknown != "" {
		return Value{Unknown: v.Unknown}
	}
	v.From = slices.Compact(slices.SortedFunc(slices.Values(v.From), Column.compare))
	if len(v.Expression) > maxExpressionLength {
		v.Expression = strings.ToValidUTF8(v.Expression[:maxExpressionLength], "") + "…"
	}
	return v
}

// combine returns a value that is made from all of the parts, and has the given text.
func combine(expression string, parts ...Value) Value {
	combined := Value{Expression: expression}
	for _, part := range parts {
		combined.From = append(combined.From, part.From...)
		combined.Unknown = cmp.Or(combined.Unknown, part.Unknown)
	}
	return combined.tidy()
}
