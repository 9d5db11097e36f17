package recording

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// Dummy stands where a secret was, as in DataHub's recordings.
const Dummy = "__REPLAY_DUMMY__"

const (
	secretWord = `(?:passw(?:or)?d|passphrase|secret|token|credential|authorization|jaas|user[._-]?info|(?:api|access|private|account)[._-]?key)`

	// A known secret of distinctLength is replaced wherever it stands. A shorter one may be a word, such
	// as "kafka", that a replay needs elsewhere, so it is replaced only in failures, from leastLength on.
	distinctLength = 10
	leastLength    = 4
)

var (
	secretKey   = regexp.MustCompile(`(?i)` + secretWord)
	harmlessKey = regexp.MustCompile(`(?i)token[._-]?(type|url|endpoint)`)
	// schemaKey holds the text of a schema, which goes into proposals as it is, and may well have a field named password.
	schemaKey = regexp.MustCompile(`^(schema|(document|key|raw)Schema)$`)

	// The first group of each is what comes before the secret.
	userInfo   = regexp.MustCompile(`(://)[^\s/:@"']*:[^\s"']*@|((?i:https?)://)[^\s/:@"']+@|(jdbc:oracle:\w+:[^\s/@]+/)[^\s@]+@`)
	assignment = regexp.MustCompile(`(?i)([\w.-]*(?:` + secretWord + `[\w.-]*|\bpwd|\bsig|signature)\s*=\s*)(?:"(?:[^"\\]|\\.)*"|'[^']*'|\{(?:[^}]|\}\})*\}|[^\s&;"']+)`)
	credential = regexp.MustCompile(`\b((?:Bearer|Basic) )[\w.~+/-]{16,}=*`)
	privateKey = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?-----END [A-Z ]*PRIVATE KEY-----`)
	// port tells HOST:PORT/a@b from USER:PASSWORD@HOST.
	port = regexp.MustCompile(`^://[^:]*:\d+[/;?,]`)
	// setting is a line of a properties or YAML file, with those that a backslash joins to it.
	setting = regexp.MustCompile(`(?im)^([ \t#-]*"?[\w.-]*` + secretWord + `[\w.-]*"?[ \t]*[=:][ \t]*)(?:.*\\\r?\n)*[^\r\n]+`)
)

// Redactor takes secrets out of what is stored: by their keys, by their form, and
// by their text once the recipe has shown it. A nil Redactor changes nothing.
type Redactor struct {
	// secrets has the longest first, since one may hold another.
	secrets []string
}

// Setting redacts a value of a recipe, and learns it if it is a secret. It must be done before recording starts.
func (r *Redactor) Setting(value string, secret bool) string {
	if r == nil {
		return value
	}
	withoutUsers(value, r.learn)
	for _, found := range assignment.FindAllStringSubmatch(value, -1) {
		r.learn(strings.Trim(found[0][len(found[1]):], `"'`))
	}
	if program, _, more := strings.Cut(value, " "); more && strings.HasPrefix(value, "exec:") {
		return program + " " + Dummy // any argument may be a secret
	}
	if !secret {
		return new(Redactor).text(value)
	}
	if _, password, paired := strings.Cut(value, ":"); paired && !strings.HasPrefix(password, "//") {
		r.learn(password)
	}
	// Keys such as basic.auth.credentials.source and token_url have values that are no secret, and stand elsewhere too.
	if !strings.Contains(value, "://") {
		r.learn(value)
	}
	return Dummy
}

func (r *Redactor) learn(secret string) {
	if len(secret) >= leastLength && !strings.Contains(Dummy, secret) {
		r.secrets = append(r.secrets, secret)
		slices.SortFunc(r.secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	}
}

func (r *Redactor) replace(text string, shortest int) string {
	for i := 0; r != nil && i < len(r.secrets) && len(r.secrets[i]) >= shortest; i++ {
		text = strings.ReplaceAll(text, r.secrets[i], Dummy)
	}
	return text
}

// known replaces the recipe's secrets, and nothing else.
func (r *Redactor) known(text string) string { return r.replace(text, distinctLength) }

// text also replaces what has the form of a secret.
func (r *Redactor) text(text string) string {
	if r == nil {
		return text
	}
	text = withoutUsers(r.known(text), nil)
	if strings.Contains(text, "=") {
		text = assignment.ReplaceAllString(text, "${1}"+Dummy)
	}
	if strings.Contains(text, "Bearer ") || strings.Contains(text, "Basic ") {
		text = credential.ReplaceAllString(text, "${1}"+Dummy)
	}
	return privateKey.ReplaceAllString(text, Dummy)
}

// withoutUsers takes user info out of URLs, and tells found of each password.
func withoutUsers(text string, found func(password string)) string {
	if !strings.Contains(text, "@") {
		return text
	}
	// A password may hold any character, so a match would run on into the next address of a list.
	addresses := strings.Split(text, ",http")
	for i := range addresses {
		addresses[i] = userInfo.ReplaceAllStringFunc(addresses[i], func(match string) string {
			user, plain := strings.CutPrefix(match, "://")
			if port.MatchString(match) {
				return "://" + withoutUsers(user, found)
			}
			if _, password, _ := strings.Cut(user, ":"); plain && found != nil {
				found(strings.TrimSuffix(password, "@"))
			}
			return userInfo.ReplaceAllString(match, "${1}${2}${3}"+Dummy+"@")
		})
	}
	return strings.Join(addresses, ",http")
}

// message redacts the words of a failure, which may repeat what was sent.
func (r *Redactor) message(text string) string { return r.text(r.replace(text, leastLength)) }

// refusal is message for an answer, which may also repeat a token that was fetched for the request.
func (r *Redactor) refusal(response *http.Response, text string) string {
	if r != nil && response.Request != nil {
		if _, sent, _ := strings.Cut(response.Request.Header.Get("Authorization"), " "); len(sent) >= leastLength {
			text = strings.ReplaceAll(text, sent, Dummy)
		}
	}
	return r.replace(text, leastLength)
}

// value redacts the value of a key.
func (r *Redactor) value(key, value string) string {
	switch {
	case r == nil, value == "":
		return value
	case isSecretKey(key):
		return Dummy
	case schemaKey.MatchString(key):
		return r.known(value)
	default:
		return r.text(value)
	}
}

func isSecretKey(key string) bool { return secretKey.MatchString(key) && !harmlessKey.MatchString(key) }

// body redacts JSON, a form, or lines of settings. All else in it stays as it is, to the byte.
func (r *Redactor) body(text string) string {
	return r.jsonOr(text, func() string { return r.text(setting.ReplaceAllString(text, "${1}"+Dummy)) })
}

// file goes by keys only in JSON. Any other file is prose, in which "password:" may start a field's description.
func (r *Redactor) file(text string) string {
	return r.jsonOr(text, func() string { return privateKey.ReplaceAllString(withoutUsers(r.known(text), nil), Dummy) })
}

func (r *Redactor) jsonOr(text string, otherwise func() string) string {
	switch {
	case r == nil:
		return text
	case isJSON(text):
		return r.json(text)
	default:
		return otherwise()
	}
}

// isJSON goes by the start alone, so that JSON lines and a document that is cut off count too.
func isJSON(text string) bool {
	text = strings.TrimLeft(text, "\ufeff \t\r\n")
	return strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[")
}

// json goes from string to string of a document. One in a list counts as under the key before it.
func (r *Redactor) json(rest string) string {
	var out strings.Builder
	out.Grow(len(rest))
	key := ""
	for start := strings.IndexByte(rest, '"'); start >= 0; start = strings.IndexByte(rest, '"') {
		end := start + 1
		for ; end < len(rest) && rest[end] != '"'; end++ {
			if rest[end] == '\\' {
				end++
			}
		}
		if end >= len(rest) {
			break
		}
		quoted, text := rest[start:end+1], rest[start+1:end]
		if strings.Contains(text, `\`) {
			_ = json.Unmarshal([]byte(quoted), &text) // a wrong escape leaves it as it is
		}
		out.WriteString(rest[:start])
		if rest = rest[end+1:]; strings.HasPrefix(strings.TrimLeft(rest, " \t\r\n"), ":") {
			key = text
		} else if redacted := r.nested(key, text); redacted != text {
			encoded, _ := json.Marshal(redacted) // text always encodes
			quoted = string(encoded)
		}
		out.WriteString(quoted)
	}
	return out.String() + r.text(rest)
}

// nested enters a string that is itself a JSON object, as DataHub's aspects often are.
func (r *Redactor) nested(key, text string) string {
	if strings.HasPrefix(text, "{") && !schemaKey.MatchString(key) && !isSecretKey(key) && json.Valid([]byte(text)) {
		return r.json(text)
	}
	return r.value(key, text)
}
