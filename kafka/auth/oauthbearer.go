package auth

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/sasl/oauth"

	"topiclens/kafka/auth/token"
	"topiclens/kafka/plugin"
	"topiclens/kafka/transport"
)

const tokenEndpointProperty = "sasl.oauthbearer.token.endpoint.url"

// oauthLogin reads the properties of OAUTHBEARER. handler is Java's callback handler, or "".
func oauthLogin(env Env, s *settings, seeds []string, handler string) (saslLogin, error) {
	extensions, err := saslExtensions(s)
	if err != nil {
		return saslLogin{}, err
	}
	provider, err := brokerTokenProvider(env, s, seeds, handler)
	if err != nil {
		return saslLogin{}, err
	}

	tokens := token.NewCache(provider.source)
	mechanism := oauth.Oauth(func(ctx context.Context) (oauth.Auth, error) {
		current, err := tokens.Get(ctx)
		if err != nil {
			return oauth.Auth{}, err
		}
		merged := maps.Clone(extensions)
		maps.Copy(merged, current.Extensions)
		return oauth.Auth{Token: current.Value.Reveal(), Extensions: merged}, nil
	})
	return saslLogin{mechanism: mechanism, source: provider.name, tokens: tokens, plugin: provider.plugin}, nil
}

// saslExtensions returns the pairs that are sent with a token, such as Confluent Cloud's logicalCluster.
func saslExtensions(s *settings) (map[string]string, error) {
	extensions := s.withPrefix(jaasPrefix + "extension_")
	maps.Copy(extensions, s.withPrefix(jaasPrefix+"unsecuredLoginExtension_"))
	maps.Copy(extensions, s.withPrefix(strimziPrefix+"sasl.extension."))

	list := s.get("sasl.oauthbearer.extensions")
	for pair := range strings.SplitSeq(list.text(), ",") {
		if pair == "" {
			continue
		}
		name, value, found := strings.Cut(pair, "=")
		if !found {
			return nil, invalidf("%s must be name=value pairs with commas between", list.name)
		}
		extensions[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return extensions, nil
}

// tokenProvider is a source of tokens for a broker or a DataHub server.
type tokenProvider struct {
	source token.Source
	// name is for the message of a timeout. It is empty if the source never waits.
	name string
	// plugin is set if the source is a plug-in, which must be closed.
	plugin *plugin.Tokens
}

// brokerTokenProvider chooses where the tokens for OAUTHBEARER come from.
func brokerTokenProvider(env Env, s *settings, seeds []string, handler string) (tokenProvider, error) {
	method, err := s.get("sasl.oauthbearer.method").oneOf("default", "oidc")
	if err != nil {
		return tokenProvider{}, err
	}
	unsecured, err := s.get("enable.sasl.oauthbearer.unsecure.jwt").boolean(false)
	if err != nil {
		return tokenProvider{}, err
	}
	callback := s.get("oauth_cb").text()
	hasEndpoint := s.firstSet(tokenEndpointProperty) != ""

	switch {
	case mskCallback.MatchString(callback), callback == "" && handler == handlerMSKToken:
		return tokenProvider{source: awsChain(s, seeds).MSK, name: awsSource}, nil
	case eventHubsCallback.MatchString(callback):
		return tokenProvider{source: token.Azure(eventHubsScope(seeds)), name: "the Azure credential chain"}, nil
	case callback != "":
		tokens, err := plugin.NewCallback(callback, s.get("sasl.oauthbearer.config").value, env.PluginOutput)
		if err != nil {
			return tokenProvider{}, fmt.Errorf("oauth_cb: %w", err)
		}
		return tokenProvider{source: tokens.Token, name: "the plug-in in oauth_cb", plugin: tokens}, nil
	case handler == handlerGoogle:
		return tokenProvider{source: googleCredentials().Kafka, name: "Google's default credentials"}, nil
	case handler == handlerStrimzi:
		source, err := strimziSource(s)
		return tokenProvider{source: source, name: "oauth.token.endpoint.uri"}, err
	case method == "oidc", handler == handlerOIDC, hasEndpoint && !unsecured:
		source, err := brokerOIDCSource(s)
		return tokenProvider{source: source, name: tokenEndpointProperty}, err
	case unsecured:
		source, err := librdkafkaUnsecuredSource(s.get("sasl.oauthbearer.config"))
		return tokenProvider{source: source}, err
	case len(s.withPrefix(jaasPrefix+"unsecuredLogin")) > 0:
		source, err := javaUnsecuredSource(s)
		return tokenProvider{source: source}, err
	default:
		return tokenProvider{}, invalidf("OAUTHBEARER needs %s or oauth_cb", tokenEndpointProperty)
	}
}

// oidcSettings are the settings of a request for a token. Each client and service names them differently.
type oidcSettings struct {
	endpoint     setting
	clientID     setting
	clientSecret setting
	scope        setting
	audience     setting
	// authorities and storePassword are for the endpoint's TLS, in place of librdkafka's and Java's properties.
	authorities   setting
	storePassword setting
	// parameters are those of a grant other than client credentials. With any, the client needs no secret.
	parameters map[string]token.Source
}

func brokerOIDCSettings(s *settings) oidcSettings {
	const prefix = "sasl.oauthbearer.client."
	return oidcSettings{
		endpoint:     s.get(tokenEndpointProperty),
		clientID:     s.get(prefix+"id", prefix+"credentials.client.id", jaasPrefix+"clientId"),
		clientSecret: s.get(prefix+"secret", prefix+"credentials.client.secret", jaasPrefix+"clientSecret"),
		scope:        s.get("sasl.oauthbearer.scope", jaasPrefix+"scope"),
	}
}

func brokerOIDCSource(s *settings) (token.Source, error) {
	parameters, err := assertionParameters(s)
	if err != nil {
		return nil, err
	}
	oidc := brokerOIDCSettings(s)
	if parameters != nil {
		oidc.parameters = parameters
		oidc.clientSecret.value = "" // An issuer refuses a request with both.
	}
	if parameters["assertion"] != nil {
		oidc.clientID.value = "" // A JWT bearer grant says who the client is.
	}
	return oidcSource(s, oidc)
}

// oidcSource returns the source for a grant. It reads the endpoint's TLS from s.
func oidcSource(s *settings, oidc oidcSettings) (token.Source, error) {
	// The Java client reads a token from a file: URL.
	if path, found := strings.CutPrefix(oidc.endpoint.text(), "file:"); found {
		return token.File(strings.TrimPrefix(path, "//")), nil
	}
	needed := []setting{oidc.endpoint}
	if len(oidc.parameters) == 0 {
		needed = append(needed, oidc.clientID, oidc.clientSecret)
	}
	if err := require("OIDC", needed...); err != nil {
		return nil, err
	}

	// An issuer seldom has the same certificate authority as the service that takes its tokens.
	authorities := s.get("https.ca.location", "https.ca.pem",
		jaasPrefix+"ssl.truststore.location", jaasPrefix+"ssl.truststore.certificates")
	if oidc.authorities.name != "" {
		authorities = oidc.authorities.or(authorities)
	}
	roots, err := loadRoots(authorities, s.get(jaasPrefix+"ssl.truststore.password").or(oidc.storePassword))
	if err != nil {
		return nil, err
	}

	grant := token.OIDC{
		Endpoint:     oidc.endpoint.text(),
		ClientID:     oidc.clientID.text(),
		ClientSecret: oidc.clientSecret.value,
		Scope:        oidc.scope.text(),
		Audience:     oidc.audience.text(),
	}
	source, err := grant.SourceWith(issuerClient(roots, authorities.name), oidc.parameters)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", oidc.endpoint.name, err)
	}
	return source, nil
}

// issuerClient returns the HTTP client for a token endpoint. caSetting is what to check if it is not trusted.
func issuerClient(roots *x509.CertPool, caSetting string) *http.Client {
	return transport.NewClient(transport.Config{
		TLS:       &tls.Config{RootCAs: roots},
		Authorize: newAuthorizer(caSetting, "").wrap,
		Timeout:   10 * time.Second,
		Retries:   2,
	})
}

// librdkafkaUnsecuredSource reads a line such as "principal=admin scope=a,b lifeSeconds=600".
func librdkafkaUnsecuredSource(config setting) (token.Source, error) {
	pairs := map[string]string{}
	extensions := map[string]string{}
	for pair := range strings.FieldsSeq(config.text()) {
		name, value, _ := strings.Cut(pair, "=")
		pairs[name] = value
		if extension, found := strings.CutPrefix(name, "extension_"); found {
			extensions[extension] = value
		}
	}
	if pairs["principal"] == "" {
		return nil, invalidf("an unsecured token needs principal=NAME in %s", config.name)
	}

	claims := map[string]any{cmp.Or(pairs["principalClaimName"], "sub"): pairs["principal"]}
	if scope := pairs["scope"]; scope != "" {
		claims[cmp.Or(pairs["scopeClaimName"], "scope")] = strings.Split(scope, ",")
	}
	lifetime, err := parseLifetime("lifeSeconds in "+config.name, pairs["lifeSeconds"])
	if err != nil {
		return nil, err
	}
	return token.Unsecured(claims, lifetime, extensions), nil
}

// javaUnsecuredSource reads the unsecuredLogin options of a JAAS entry.
func javaUnsecuredSource(s *settings) (token.Source, error) {
	const prefix = jaasPrefix + "unsecuredLogin"
	claims := map[string]any{}
	for name, value := range s.withPrefix(prefix + "StringClaim_") {
		claims[name] = value
	}
	for name, value := range s.withPrefix(prefix + "ListClaim_") {
		claims[name] = strings.Split(value[1:], value[:1]) // A list starts with its separator, as in "|a|b".
	}
	for name, value := range s.withPrefix(prefix + "NumberClaim_") {
		number, err := strconv.ParseFloat(value, 64)
		if err != nil {
			return nil, invalidf("%sNumberClaim_%s must be a number", prefix, name)
		}
		claims[name] = number
	}

	seconds := s.get(prefix + "LifetimeSeconds")
	lifetime, err := parseLifetime(seconds.name, seconds.text())
	if err != nil {
		return nil, err
	}
	return token.Unsecured(claims, lifetime, nil), nil
}

// parseLifetime reads the lifetime of an unsecured token in seconds. The default is an hour.
func parseLifetime(name, text string) (time.Duration, error) {
	seconds, err := strconv.ParseUint(cmp.Or(text, "3600"), 10, 31)
	if err != nil {
		return 0, invalidf("%s must be a whole number of seconds", name)
	}
	return time.Duration(seconds) * time.Second, nil
}
