package auth

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"topiclens/model"
)

// settings are properties that remember being read, so that the rest can be
// named. An empty value counts as unset: that is what ${NAME:-} leaves behind.
type settings struct {
	values map[string]model.Secret
	read   map[string]bool
}

// setting is one property under the name that the user chose for it.
type setting struct {
	name  string
	value model.Secret
}

func newSettings(properties map[string]model.Secret) *settings {
	s := &settings{values: map[string]model.Secret{}, read: map[string]bool{}}
	maps.Copy(s.values, properties)
	return s
}

// get returns the first of the synonyms that is set, or else the first name with
// no value. A later one that disagrees stays unread.
func (s *settings) get(synonyms ...string) setting {
	found := setting{name: synonyms[0]}
	for _, name := range synonyms {
		if !found.isSet() && s.values[name] != "" {
			found = setting{name, s.values[name]}
		}
		if s.values[name] == found.value {
			s.read[name] = true
		}
	}
	return found
}

// under returns the values whose names begin with prefix, by the rest of their names.
func (s *settings) under(prefix string) map[string]string {
	found := map[string]string{}
	for name, value := range s.values {
		if rest, ok := strings.CutPrefix(name, prefix); ok && value != "" {
			found[rest], s.read[name] = value.Reveal(), true
		}
	}
	return found
}

// firstSet returns the first of names that is set, without counting it as read.
func (s *settings) firstSet(names ...string) string {
	for _, name := range names {
		if s.values[name] != "" {
			return name
		}
	}
	return ""
}

func (v setting) isSet() bool { return v.value != "" }

// text is for values in which outer spaces mean nothing, so not for passwords.
func (v setting) text() string { return strings.TrimSpace(v.value.Reveal()) }

// oneOf returns the choice that the value spells in any letter case, or "" if unset.
func (v setting) oneOf(choices ...string) (string, error) {
	if !v.isSet() {
		return "", nil
	}
	for _, choice := range choices {
		if strings.EqualFold(v.text(), choice) {
			return choice, nil
		}
	}
	return "", fmt.Errorf("%s must be one of %s", v.name, strings.Join(choices, ", "))
}

func (v setting) boolean(otherwise bool) (bool, error) {
	if !v.isSet() {
		return otherwise, nil
	}
	value, err := strconv.ParseBool(strings.ToLower(v.text()))
	if err != nil {
		return false, fmt.Errorf("%s must be true or false", v.name)
	}
	return value, nil
}

// number returns the value, or -1 if it is unset.
func (v setting) number() (float64, error) {
	if !v.isSet() {
		return -1, nil
	}
	value, err := strconv.ParseFloat(v.text(), 64)
	if inRange := value >= 0 && value <= 1e9; err != nil || !inRange {
		return 0, fmt.Errorf("%s must be a number from 0 to 1000000000", v.name)
	}
	return value, nil
}

// require fails on the first of needed that is not set.
func require(purpose string, needed ...setting) error {
	for _, v := range needed {
		if !v.isSet() {
			return fmt.Errorf("%s needs %s", purpose, v.name)
		}
	}
	return nil
}

// layer is a family of security properties, which is either in use or not.
type layer struct {
	prefixes []string
	// off is why the layer is not in use, and empty if it is.
	off string
}

func (l layer) holds(name string) bool {
	return slices.ContainsFunc(l.prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// leftovers names what was not read, one warning for each reason. In a layer
// that is in use an unknown name is an error: it may ask for protection that we
// would not give.
func (s *settings) leftovers(endpoint string, layers ...layer) ([]string, error) {
	byReason := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(s.values)) {
		if s.read[name] || s.values[name] == "" {
			continue
		}
		reason := ""
		if at := slices.IndexFunc(layers, func(l layer) bool { return l.holds(name) }); at >= 0 {
			if layers[at].off != "" {
				reason = " because " + layers[at].off
			} else if !isKnown(name) {
				return nil, unsupported(name)
			}
		}
		byReason[reason] = append(byReason[reason], name)
	}
	var warnings []string
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		warnings = append(warnings, fmt.Sprintf("%s: properties with no effect%s: %s", endpoint, reason, strings.Join(byReason[reason], ", ")))
	}
	return warnings, nil
}
