package finding

import (
	"regexp"
	"strings"
	"unicode"

	"topiclens/model"
	"topiclens/profile/finding/fieldname"
	"topiclens/profile/finding/words"
)

// This file masks the literals of an SQL expression. Engines print expressions in forms of their own, such as
// SEARCH(card, ['1', '2']) for IN, so it follows no grammar. It needs only quotes, brackets and a few words.

const (
	// sqlString matches a string literal, with any prefix such as X or _UTF-16LE. It may lack its end, if the text
	// was cut. Only some engines escape a quote with a backslash, so that counts only before a letter: 'O\'Neil'.
	sqlString     = `(?:_[A-Z][\w-]*|[xXnNeEbBrR])?'(?:\\'\pL|[^']|'')*'?`
	sqlQuotedName = "`[^`]*`" + `|"[^"]*"`
	// sqlWord takes in all that an address or a date can hold, since some engines do not quote those.
	// It ends before "..", which makes a range. In a description it can have an apostrophe, as in "customer's".
	sqlWord          = `(?:\.?` + sqlWordCharacter + `)+(?:'[a-z]\b)?`
	sqlWordCharacter = `[^\s'"(){}\[\],;=<>!|.]`
)

var (
	// sqlToken matches a string literal, a quoted name, a word, or one other character.
	sqlToken = regexp.MustCompile(`(?s)` + sqlString + `|` + sqlQuotedName + `|` + sqlWord + `|.`)
	// sqlNumber captures a number, a date or a time, without a type after it as in 12L:BIGINT.
	sqlNumber = regexp.MustCompile(`^-?(\d[\d.:/-]*?)L?(:[A-Z]\w*)?$`)
	// keyedFunction matches the names of functions that take a key or a salt.
	keyedFunction = regexp.MustCompile(
		`(?i)crypt|cipher|hmac|hash|digest|salt|pseudonym|anonym|tokeni[sz]|(^|[_.])(aes|sha\d*|md5|sign)(_|$)`)

	// sqlSeparators end a term.
	sqlSeparators = words.NewSet(`and or when then else where filter on by ;`)
	// sqlConditionals have a term for each argument.
	sqlConditionals = words.NewSet(`case if iff`)
	sqlComparisons  = words.NewSet(`= < > in between distinct search nullif like ilike rlike similar regexp
		regexp_like contains startswith starts_with endswith ends_with array_contains equals`)
)

// sqlTerm is a part of an expression whose names and literals belong together, such as one comparison.
type sqlTerm struct {
	// personalNames are those of its columns that suggest personal data.
	// A literal can be one too, as in attributes['password'].
	personalNames map[string]fieldname.Meaning
	compares      bool
	// awaitsAnd is set between BETWEEN and its AND.
	awaitsAnd bool
}

func (t *sqlTerm) addName(name string) {
	const maxNames = 32 // It bounds the work for each literal of a long list.
	if len(name) > maxKeyBytes || len(t.personalNames) == maxNames {
		return
	}
	if meaning := meaningOfPath(name); meaning.Category != "" {
		if t.personalNames == nil {
			t.personalNames = map[string]fieldname.Meaning{}
		}
		t.personalNames[name] = meaning
	}
}

// sqlScope is the text inside one pair of brackets.
type sqlScope struct {
	term *sqlTerm
	// splitsAtCommas is set if each argument is a term.
	splitsAtCommas bool
	// isKeyed is set anywhere inside the call of a [keyedFunction].
	isKeyed bool
}

// sqlValue is a token that may be a literal.
type sqlValue struct {
	// start and end leave out any quotes.
	start, end int
	scope      sqlScope
	isString   bool
	isNumber   bool
}

// MaskSQL returns an expression with [model.Mask] in place of each literal that may be personal or secret:
//
//   - one that would be masked as a record's value, such as an e-mail address;
//   - one that is compared with a column whose name is personal, as in last_name = 'Lee';
//   - a string that goes into a function which encrypts or hashes, since it may be the key.
//
// If the expression is a constant, column is the name of the column that it fills. Otherwise it is empty.
func MaskSQL(expression, column string) string {
	var masked strings.Builder
	done := 0
	for _, value := range sqlValues(expression) {
		if value.isPersonal(expression[value.start:value.end], column) {
			masked.WriteString(expression[done:value.start] + model.Mask)
			done = value.end
		}
	}
	return masked.String() + expression[done:]
}

// MaskJobName masks the literals in the name of a job. Flink names a query that has no name after its SQL.
func MaskJobName(name string) string {
	if !strings.HasPrefix(strings.ToUpper(name), "SELECT") {
		return name
	}
	return MaskSQL(name, "")
}

// sqlValues returns the literals and the words of an expression, in order.
func sqlValues(expression string) []sqlValue {
	var values []sqlValue
	var outer []sqlScope
	scope := sqlScope{term: &sqlTerm{}, splitsAtCommas: true}
	previous := ""

	for _, bounds := range sqlToken.FindAllStringIndex(expression, -1) {
		token := expression[bounds[0]:bounds[1]]
		lower := strings.ToLower(token)
		switch {
		case token == "(" || token == "[" || token == "{":
			outer = append(outer, scope)
			scope.isKeyed = scope.isKeyed || keyedFunction.MatchString(previous)
			scope.splitsAtCommas = sqlConditionals[previous]
			if scope.splitsAtCommas {
				scope.term = &sqlTerm{}
			}
		case len(outer) > 0 && (token == ")" || token == "]" || token == "}"):
			scope = outer[len(outer)-1]
			outer = outer[:len(outer)-1]
		case lower == "and" && scope.term.awaitsAnd:
			scope.term.awaitsAnd = false
		case sqlSeparators[lower], token == "," && scope.splitsAtCommas:
			scope.term = &sqlTerm{}
		case sqlComparisons[lower]:
			scope.term.compares = true
			scope.term.awaitsAnd = scope.term.awaitsAnd || lower == "between"
		case len(token) > 1 || isAlphanumeric(token[0]):
			value := newSQLValue(token, bounds[0], scope)
			values = append(values, value)
			if !value.isNumber {
				scope.term.addName(expression[value.start:value.end])
			}
		}
		previous = lower
	}
	return values
}

// newSQLValue returns the value of a token that starts at an index of its expression.
func newSQLValue(token string, start int, scope sqlScope) sqlValue {
	value := sqlValue{start: start, end: start + len(token), scope: scope}
	quote := strings.IndexByte(token, '\'')
	isPossessive := quote > 1 && token[0] != '_'

	switch {
	case token[0] == '`' || token[0] == '"':
		value.start++
		value.end--
	case quote >= 0 && !isPossessive:
		value.isString = true
		value.start += quote + 1
		isClosed := strings.HasSuffix(token[quote+1:], "'")
		if isClosed {
			value.end--
		}
	default:
		if number := sqlNumber.FindStringSubmatchIndex(token); number != nil {
			value.isNumber = true
			value.start = start + number[2]
			value.end = start + number[3]
		}
	}
	return value
}

// isPersonal reports whether the value, which has the given text, must be masked.
func (v sqlValue) isPersonal(text, column string) bool {
	asString := model.String([]byte(text))
	if Classify(&asString)&model.PersonalTraits != 0 {
		return true
	}

	// Anything shorter is a separator, a position or a length, as in REPLACE(email, '@', '_').
	const (
		minStringLength = 2
		minNumberLength = 4
	)
	length := countLettersAndDigits(text)
	switch {
	case v.isString && length >= minStringLength:
		isNameOrStreet := bearsOut(asString.Bytes, model.CategoryName) || bearsOut(asString.Bytes, model.CategoryStreet)
		if v.scope.isKeyed || isNameOrStreet {
			return true
		}
	case !v.isNumber || length < minNumberLength:
		return false
	}

	if !v.scope.term.compares {
		return isPersonalValueByName(&asString, meaningOfPath(column), false)
	}
	for name, meaning := range v.scope.term.personalNames {
		if name != text && isPersonalValueByName(&asString, meaning, false) {
			return true
		}
	}
	return false
}

// meaningOfPath returns what a name such as customers.address.street says.
func meaningOfPath(path string) fieldname.Meaning {
	var meaning fieldname.Meaning
	for name := range strings.SplitSeq(path, ".") {
		meaning = meaning.Below(name)
	}
	return meaning
}

func countLettersAndDigits(text string) int {
	count := 0
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			count++
		}
	}
	return count
}
