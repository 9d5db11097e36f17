package auth

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"topiclens/kafka/auth/token"
)

// librdkafkaUnsecured reads a line such as "principal=admin scope=a,b lifeSeconds=600".
func librdkafkaUnsecured(config setting) (token.Source, error) {
	pairs, extensions := map[string]string{}, map[string]string{}
	for pair := range strings.FieldsSeq(config.text()) {
		name, value, _ := strings.Cut(pair, "=")
		if extension, found := strings.CutPrefix(name, "extension_"); found {
			extensions[extension] = value
		}
		pairs[name] = value
	}
	if pairs["principal"] == "" {
		return nil, fmt.Errorf("an unsecured token needs principal=NAME in %s", config.name)
	}
	claims := map[string]any{cmp.Or(pairs["principalClaimName"], "sub"): pairs["principal"]}
	if scope := pairs["scope"]; scope != "" {
		claims[cmp.Or(pairs["scopeClaimName"], "scope")] = strings.Split(scope, ",")
	}
	life, err := unsecuredLife("lifeSeconds in "+config.name, pairs["lifeSeconds"])
	return token.Unsecured(claims, life, extensions), err
}

// javaUnsecured reads the unsecuredLogin options of a JAAS line.
func javaUnsecured(s *settings) (token.Source, error) {
	claims := map[string]any{}
	for name, value := range s.under(jaas + "unsecuredLoginStringClaim_") {
		claims[name] = value
	}
	for name, value := range s.under(jaas + "unsecuredLoginListClaim_") {
		claims[name] = strings.Split(value[1:], value[:1]) // a list starts with its separator
	}
	for name, value := range s.under(jaas + "unsecuredLoginNumberClaim_") {
		number, err := strconv.ParseFloat(value, 64)
		if err != nil {
			return nil, fmt.Errorf("%sunsecuredLoginNumberClaim_%s must be a number", jaas, name)
		}
		claims[name] = number
	}
	seconds := s.get(jaas + "unsecuredLoginLifetimeSeconds")
	life, err := unsecuredLife(seconds.name, seconds.text())
	return token.Unsecured(claims, life, nil), err
}

func unsecuredLife(name, text string) (time.Duration, error) {
	seconds, err := strconv.ParseUint(cmp.Or(text, "3600"), 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%s must be a whole number of seconds", name)
	}
	return time.Duration(seconds) * time.Second, nil
}
