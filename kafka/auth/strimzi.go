package auth

import (
	"cmp"
	"strings"

	"topiclens/kafka/auth/token"
)

// strimziPrefix begins the names of the JAAS options that Strimzi's callback handler reads.
const strimziPrefix = jaasPrefix + "oauth."

// strimziOption returns the variable OAUTH_NAME or else the JAAS option oauth.NAME, in the order of Strimzi's own code.
func strimziOption(s *settings, name string) setting {
	inEnv := variable("OAUTH_" + strings.ToUpper(strings.ReplaceAll(name, ".", "_")))
	option := s.get(strimziPrefix + name)
	if inEnv.isSet() {
		return inEnv
	}
	return option
}

// strimziToken returns the source of a token that is given in the option NAME,
// or in the file that NAME.location names. It returns nil if neither is set.
func strimziToken(s *settings, name string) token.Source {
	if file := strimziOption(s, name+".location"); file.isSet() {
		return token.File(file.text())
	}
	if given := strimziOption(s, name); given.isSet() {
		return token.Fixed(given.value)
	}
	return nil
}

// strimziSource returns what stands in for Strimzi's JaasClientOauthLoginCallbackHandler.
func strimziSource(s *settings) (token.Source, error) {
	if accessToken := strimziToken(s, "access.token"); accessToken != nil {
		return accessToken, nil
	}

	oidc := oidcSettings{
		endpoint:      strimziOption(s, "token.endpoint.uri"),
		clientID:      strimziOption(s, "client.id"),
		clientSecret:  strimziOption(s, "client.secret"),
		scope:         strimziOption(s, "scope"),
		audience:      strimziOption(s, "audience"),
		authorities:   strimziOption(s, "ssl.truststore.certificates").or(strimziOption(s, "ssl.truststore.location")),
		storePassword: strimziOption(s, "ssl.truststore.password"),
		parameters:    map[string]token.Source{},
	}
	if assertion := strimziToken(s, "client.assertion"); assertion != nil {
		assertionType := cmp.Or(strimziOption(s, "client.assertion.type").value, jwtClientAssertion)
		oidc.parameters["client_assertion"] = assertion
		oidc.parameters["client_assertion_type"] = token.Fixed(assertionType)
	}

	if refreshToken := strimziToken(s, "refresh.token"); refreshToken != nil {
		oidc.parameters["grant_type"] = token.Fixed("refresh_token")
		oidc.parameters["refresh_token"] = refreshToken
	} else if user := strimziOption(s, "password.grant.username"); user.isSet() {
		password := strimziOption(s, "password.grant.password")
		if err := require("a password grant", password); err != nil {
			return nil, err
		}
		oidc.parameters["grant_type"] = token.Fixed("password")
		oidc.parameters["username"] = token.Fixed(user.value)
		oidc.parameters["password"] = token.Fixed(password.value)
	} else if grant := strimziOption(s, "client.credentials.grant.type"); grant.isSet() {
		oidc.parameters["grant_type"] = token.Fixed(grant.value)
	}
	return oidcSource(s, oidc)
}
