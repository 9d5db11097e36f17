package auth

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"topiclens/kafka/auth/token"
	"topiclens/kafka/plugin"
)

// saslPrefixes begin the names of the properties that readSASL is responsible for.
var saslPrefixes = []string{"sasl.", "enable.sasl.", "https.", "oauth"}

// loginModules are the JAAS classes that have a built-in replacement.
var loginModules = []string{
	"PlainLoginModule", "ScramLoginModule", "OAuthBearerLoginModule", "Krb5LoginModule", "IAMLoginModule",
}

// The Java callback handlers that have a built-in replacement.
const (
	handlerOIDC      = "OAuthBearerLoginCallbackHandler"
	handlerUnsecured = "OAuthBearerUnsecuredLoginCallbackHandler"
	handlerMSKToken  = "IAMOAuthBearerLoginCallbackHandler"
	handlerMSK       = "IAMClientCallbackHandler"
	handlerStrimzi   = "JaasClientOauthLoginCallbackHandler"
	handlerGoogle    = "GcpLoginCallbackHandler"
)

// saslLogin is a SASL mechanism and the things that it gets its credentials from.
type saslLogin struct {
	mechanism sasl.Mechanism
	// source names where the credentials come from, if getting them can take time.
	source string
	// tokens is set for OAUTHBEARER.
	tokens *token.Cache
	// plugin is set if the tokens come from a plug-in, which must be closed.
	plugin *plugin.Tokens
}

// readSASL reads librdkafka's and Java's SASL properties.
func readSASL(env Env, s *settings, seeds []string) (saslLogin, error) {
	module, err := expandJAAS(s)
	if err != nil {
		return saslLogin{}, err
	}
	if module != "" && !slices.Contains(loginModules, module) {
		return saslLogin{}, invalidf("sasl.jaas.config names a Java class that cannot run here").
			WithHintf("use one of %s, or oauth_cb", strings.Join(loginModules, ", "))
	}
	handler, err := callbackHandler(s)
	if err != nil {
		return saslLogin{}, err
	}
	name, err := mechanismName(s)
	if err != nil {
		return saslLogin{}, err
	}

	switch name {
	case "GSSAPI":
		mechanism, err := kerberosMechanism(s)
		return saslLogin{mechanism: mechanism, source: "the Kerberos KDC"}, err
	case "OAUTHBEARER":
		return oauthLogin(env, s, seeds, handler)
	case "AWS_MSK_IAM":
		return saslLogin{mechanism: mskMechanism{chain: awsChain(s, seeds)}, source: awsSource}, nil
	default:
		mechanism, err := passwordMechanism(s, name)
		return saslLogin{mechanism: mechanism}, err
	}
}

// mechanismName returns sasl.mechanism in upper case, or its default.
func mechanismName(s *settings) (string, error) {
	name, err := s.get("sasl.mechanism", "sasl.mechanisms").
		oneOf("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "GSSAPI", "AWS_MSK_IAM")
	if name != "" || err != nil {
		return name, err
	}

	// Both clients default to GSSAPI, which is never what the owner of a password or a token wants.
	credential := s.firstSet("sasl.username", jaasPrefix+"username", "oauth_cb", tokenEndpointProperty)
	if credential != "" {
		return "", invalidf("%s is set but sasl.mechanism is not", credential).
			WithHint("set it to PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER")
	}
	return "GSSAPI", nil
}

// callbackHandler returns the Java callback handler that the settings name, or "". The login handler wins.
func callbackHandler(s *settings) (string, error) {
	var handler string
	for _, name := range []string{"sasl.client.callback.handler.class", "sasl.login.callback.handler.class"} {
		switch class := simpleClassName(s.get(name).text()); class {
		case "":
		case handlerOIDC, handlerUnsecured, handlerMSKToken, handlerMSK, handlerStrimzi, handlerGoogle:
			handler = class
		default:
			return "", invalidf("%s names a Java class that cannot run here", name).
				WithHintf("use %s or oauth_cb", tokenEndpointProperty)
		}
	}
	return handler, nil
}

func saslUser(s *settings) (user, password setting) {
	return s.get("sasl.username", jaasPrefix+"username"), s.get("sasl.password", jaasPrefix+"password")
}

// passwordMechanism returns PLAIN or one of the two SCRAM mechanisms.
func passwordMechanism(s *settings, name string) (sasl.Mechanism, error) {
	user, password := saslUser(s)
	if err := require(name, user, password); err != nil {
		return nil, fmt.Errorf("%w, or sasl.jaas.config with a username and a password", err)
	}
	if name == "PLAIN" {
		return plain.Auth{User: user.value.Reveal(), Pass: password.value.Reveal()}.AsMechanism(), nil
	}

	isDelegationToken, err := s.get(jaasPrefix + "tokenauth").boolean(false)
	if err != nil {
		return nil, err
	}
	credentials := scram.Auth{User: user.value.Reveal(), Pass: password.value.Reveal(), IsToken: isDelegationToken}
	if name == "SCRAM-SHA-256" {
		return credentials.AsSha256Mechanism(), nil
	}
	return credentials.AsSha512Mechanism(), nil
}
