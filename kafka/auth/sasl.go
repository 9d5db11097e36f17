package auth

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

// saslPrefixes begin the names that Broker.mechanism answers for.
var saslPrefixes = []string{"sasl.", "enable.sasl.", "https.", "oauth"}

// loginModules are the JAAS classes whose work we do ourselves.
var loginModules = []string{"PlainLoginModule", "ScramLoginModule", "OAuthBearerLoginModule", "Krb5LoginModule", "IAMLoginModule"}

func (b *Broker) mechanism(s *settings, seeds []string) (sasl.Mechanism, error) {
	module, err := s.expandJAAS()
	if err != nil {
		return nil, err
	}
	if module != "" && !slices.Contains(loginModules, module) {
		return nil, fmt.Errorf("sasl.jaas.config names a Java class that cannot run here; use one of %s, or oauth_cb", strings.Join(loginModules, ", "))
	}
	handler, err := callbackHandler(s)
	if err != nil {
		return nil, err
	}
	name, err := s.get("sasl.mechanism", "sasl.mechanisms").oneOf("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "GSSAPI", "AWS_MSK_IAM")
	if err != nil {
		return nil, err
	}
	// Both clients default to GSSAPI, which is never what the owner of a password or a token wants.
	if clue := s.firstSet("sasl.username", jaas+"username", "oauth_cb", "sasl.oauthbearer.token.endpoint.url"); name == "" && clue != "" {
		return nil, fmt.Errorf("%s is set but sasl.mechanism is not; set it to PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER", clue)
	}
	switch name {
	case "", "GSSAPI":
		b.source = "the Kerberos KDC"
		return kerberosMechanism(s)
	case "OAUTHBEARER":
		return b.oauthMechanism(s, seeds, handler)
	case "AWS_MSK_IAM":
		b.source = awsSource
		return mskMechanism(s, seeds), nil
	default:
		return passwordMechanism(s, name)
	}
}

// The Java callback handlers whose work we do ourselves.
const (
	handlerOIDC      = "OAuthBearerLoginCallbackHandler"
	handlerUnsecured = "OAuthBearerUnsecuredLoginCallbackHandler"
	handlerMSKToken  = "IAMOAuthBearerLoginCallbackHandler"
	handlerMSK       = "IAMClientCallbackHandler"
)

func callbackHandler(s *settings) (string, error) {
	var handler string
	for _, name := range []string{"sasl.client.callback.handler.class", "sasl.login.callback.handler.class"} {
		switch class := simpleName(s.get(name).text()); class {
		case "":
		case handlerOIDC, handlerUnsecured, handlerMSKToken, handlerMSK:
			handler = class
		default:
			return "", fmt.Errorf("%s names a Java class that cannot run here; use sasl.oauthbearer.token.endpoint.url or oauth_cb", name)
		}
	}
	return handler, nil
}

func saslUser(s *settings) (user, password setting) {
	return s.get("sasl.username", jaas+"username"), s.get("sasl.password", jaas+"password")
}

func passwordMechanism(s *settings, name string) (sasl.Mechanism, error) {
	user, password := saslUser(s)
	if err := require(name, user, password); err != nil {
		return nil, fmt.Errorf("%w, or sasl.jaas.config with a username and a password", err)
	}
	if name == "PLAIN" {
		return plain.Auth{User: user.value.Reveal(), Pass: password.value.Reveal()}.AsMechanism(), nil
	}
	delegated, err := s.get(jaas + "tokenauth").boolean(false)
	credentials := scram.Auth{User: user.value.Reveal(), Pass: password.value.Reveal(), IsToken: delegated}
	if name == "SCRAM-SHA-256" {
		return credentials.AsSha256Mechanism(), err
	}
	return credentials.AsSha512Mechanism(), err
}
