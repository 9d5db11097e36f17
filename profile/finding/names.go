package finding

import (
	"slices"
	"strings"
	"unicode"

	"topiclens/model"
)

// What personal fields look like.
const (
	looksEmail    = "e-mail"
	looksPhone    = "phone"
	looksCard     = "card number"
	looksIBAN     = "IBAN"
	looksIP       = "IP address"
	looksSecret   = "secret"
	looksName     = "name"
	looksStreet   = "street address"
	looksBirth    = "date of birth"
	looksIdentity = "identity number"
	looksTagged   = "personal"
)

// nameEndings maps the last words of a field's name, run together, to what it
// holds. Only endings count: user_email holds an address, email_status does not.
var nameEndings = func() map[string]string {
	endings := map[string]string{}
	for looks, names := range map[string]string{
		looksEmail:    "email mail emailaddress mailaddress emailaddr",
		looksPhone:    "phone phonenumber phoneno telephone tel msisdn mobilenumber mobileno cellphone fax",
		looksCard:     "cardnumber cardno creditcard creditcardnumber ccnumber cvv cvc",
		looksIBAN:     "iban",
		looksIP:       "ip ipaddress ipaddr ipv4 ipv6 remoteaddr",
		looksSecret:   "password passwd pwd passphrase passwordhash secret apikey secretkey privatekey accesskey accesstoken refreshtoken authtoken apitoken idtoken sessiontoken bearertoken authorization cookie",
		looksName:     "firstname lastname surname givenname familyname middlename fullname maidenname",
		looksStreet:   "street streetaddress homeaddress addressline addressline1 addressline2",
		looksBirth:    "birthdate dateofbirth dob birthday",
		looksIdentity: "ssn socialsecuritynumber passportnumber passportno nationalid taxid driverslicense",
	} {
		for name := range strings.FieldsSeq(names) {
			endings[name] = looks
		}
	}
	return endings
}()

// words splits a name at punctuation and at changes of case, in lower case.
func words(name string) []string {
	var spaced []rune
	runes := []rune(name)
	for i, r := range runes {
		if i > 0 && unicode.IsUpper(r) && (!unicode.IsUpper(runes[i-1]) || i+1 < len(runes) && unicode.IsLower(runes[i+1]) && runes[i+1] != 'v') {
			spaced = append(spaced, ' ')
		}
		spaced = append(spaced, unicode.ToLower(r))
	}
	return strings.FieldsFunc(string(spaced), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// byName says what a field of this name and kind is likely to hold, if it is personal.
func byName(name string, kind model.Kind) string {
	parts := words(name)
	if len(parts) > 1 && slices.Contains([]string{"is", "has", "num", "n", "total", "send", "use", "allow"}, parts[0]) {
		return ""
	}
	for i := max(0, len(parts)-3); i < len(parts); i++ {
		ending := strings.Join(parts[i:], "")
		looks := nameEndings[ending]
		for _, suffix := range []string{"s", "es", "1", "2"} {
			if looks == "" && (kind == model.KindString || suffix[0] < 'a') {
				looks = nameEndings[strings.TrimSuffix(ending, suffix)]
			}
		}
		if looks != "" && canHold(looks, kind) {
			return looks
		}
	}
	return ""
}

func canHold(looks string, kind model.Kind) bool {
	switch {
	case kind == model.KindString, kind == model.KindBytes:
		return true
	case kind.IsTemporal():
		return looks == looksBirth
	case kind == model.KindInt, kind == model.KindDecimal:
		return looks == looksPhone || looks == looksCard || looks == looksIdentity || looks == looksBirth
	default:
		return false
	}
}

var (
	personalWords = []string{"pii", "personal", "sensitive", "private", "phi", "pci", "gdpr", "secret"}
	denyingWords  = []string{"no", "non", "not"}
)

// personalTag returns the tag or property by which a schema marks a field as personal.
func personalTag(field *model.Field, tagsField string) string {
	if field == nil {
		return ""
	}
	marks := func(label string) bool {
		parts := words(label)
		return slices.ContainsFunc(parts, func(w string) bool { return slices.Contains(personalWords, w) }) &&
			!slices.ContainsFunc(parts, func(w string) bool { return slices.Contains(denyingWords, w) })
	}
	for _, props := range []model.Props{field.Props, field.TypeProps} {
		for _, list := range []string{tagsField, "tags", "confluent:tags"} {
			if i := slices.IndexFunc(props.Strings(list), marks); i >= 0 {
				return props.Strings(list)[i]
			}
		}
		for _, prop := range props {
			if (string(prop.Value) == "true" || string(prop.Value) == `"true"`) && marks(prop.Name) {
				return prop.Name
			}
		}
	}
	return ""
}
