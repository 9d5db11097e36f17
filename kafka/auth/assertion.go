package auth

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"time"

	"topiclens/kafka/auth/token"
	"topiclens/model"
)

// This file reads the properties by which Java and librdkafka sign in with an assertion in place of a secret.

const (
	assertionPrefix      = "sasl.oauthbearer.assertion."
	javaTemplateProperty = assertionPrefix + "template.file"
	jwtBearerGrant       = "urn:ietf:params:oauth:grant-type:jwt-bearer"
	jwtClientAssertion   = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
)

// assertionParameters returns the parameters that put an assertion in a request for a token, or nil if there is none.
// As in Java, the assertion is the grant if the properties say so, and otherwise stands in for the client's secret.
func assertionParameters(s *settings) (map[string]token.Source, error) {
	isGrant, err := isJWTBearerGrant(s)
	if err != nil {
		return nil, err
	}
	assertion, err := assertionSource(s)
	switch {
	case err != nil:
		return nil, err
	case assertion == nil && isGrant:
		return nil, invalidf("a JWT bearer grant needs %[1]sfile or %[1]sprivate.key.file", assertionPrefix)
	case assertion == nil:
		return nil, nil
	case isGrant:
		return map[string]token.Source{"grant_type": token.Fixed(jwtBearerGrant), "assertion": assertion}, nil
	default:
		return map[string]token.Source{
			"client_assertion_type": token.Fixed(jwtClientAssertion),
			"client_assertion":      assertion,
		}, nil
	}
}

// isJWTBearerGrant reads the properties by which librdkafka and Java choose a grant.
func isJWTBearerGrant(s *settings) (bool, error) {
	grant, grantErr := s.get("sasl.oauthbearer.grant.type").oneOf("client_credentials", jwtBearerGrant)
	class := s.get("sasl.oauthbearer.jwt.retriever.class")
	class.value = model.Secret(simpleClassName(class.text()))
	retriever, classErr := class.oneOf(
		"DefaultJwtRetriever", "ClientCredentialsJwtRetriever", "FileJwtRetriever", "JwtBearerJwtRetriever")
	return grant == jwtBearerGrant || retriever == "JwtBearerJwtRetriever", errors.Join(grantErr, classErr)
}

// assertionSource returns the source of assertions that are read from a file or signed here, or nil.
func assertionSource(s *settings) (token.Source, error) {
	if file := s.get(assertionPrefix + "file"); file.isSet() {
		return token.File(file.text()), nil
	}
	keySource := s.get(assertionPrefix+"private.key.file", assertionPrefix+"private.key.pem")
	if !keySource.isSet() {
		return nil, nil
	}

	key, keyErr := clientIdentity{keyPassword: s.get(assertionPrefix + "private.key.passphrase")}.loadKey(keySource)
	template, templateErr := readAssertionTemplate(s)
	algorithm, algorithmErr := s.get(assertionPrefix+"algorithm").oneOf("RS256", "ES256")
	withID, idErr := s.get(assertionPrefix + "claim.jti.include").boolean(false)
	before, beforeErr := secondsOr(s.get(assertionPrefix+"claim.nbf.seconds"), time.Minute)
	after, afterErr := secondsOr(s.get(assertionPrefix+"claim.exp.seconds"), 5*time.Minute)
	if err := errors.Join(keyErr, templateErr, algorithmErr, idErr, beforeErr, afterErr); err != nil {
		return nil, err
	}

	return token.Assertion{
		Algorithm:   cmp.Or(algorithm, "RS256"),
		Key:         key,
		Header:      template.Header,
		Claims:      assertionClaims(s, template),
		ValidBefore: before,
		ValidAfter:  after,
		WithID:      withID,
	}.Sign, nil
}

// assertionTemplate is the content of a template file: members for the two parts of each assertion.
type assertionTemplate struct {
	Header  map[string]any `json:"header"`
	Payload map[string]any `json:"payload"`
}

func readAssertionTemplate(s *settings) (assertionTemplate, error) {
	var template assertionTemplate
	file := s.get(javaTemplateProperty, assertionPrefix+"jwt.template.file")
	if !file.isSet() {
		return template, nil
	}
	data, err := readFile(file.text())
	if err != nil {
		return template, loadError(file, setting{}, err)
	}
	if json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &template) != nil {
		return template, loadError(file, setting{}, errors.New(`it must be JSON like {"header": {}, "payload": {}}`))
	}
	return template, nil
}

// assertionClaims returns the claims of the properties and of the template. Where both have
// one, the template wins in Java and the property in librdkafka, which name the template differently.
func assertionClaims(s *settings, template assertionTemplate) map[string]any {
	claims := map[string]any{}
	maps.Copy(claims, template.Payload)
	for _, name := range []string{"aud", "iss", "sub"} {
		if claim := s.get(assertionPrefix + "claim." + name); claim.isSet() {
			claims[name] = claim.text()
		}
	}
	if s.firstSet(javaTemplateProperty) != "" {
		maps.Copy(claims, template.Payload)
	}
	return claims
}

func secondsOr(s setting, ifUnset time.Duration) (time.Duration, error) {
	if !s.isSet() {
		return ifUnset, nil
	}
	seconds, err := s.number()
	return time.Duration(seconds * float64(time.Second)), err
}
