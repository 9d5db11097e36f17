package auth_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topiclens/kafka"
	"topiclens/model/diag"
)

const plainModule = "sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required "

// login returns the settings with which ann logs in by password.
func login(mechanism string) pairs {
	return pairs{
		"security.protocol=SASL_PLAINTEXT",
		"sasl.mechanism=" + mechanism,
		"sasl.username=ann",
		"sasl.password=" + password,
	}
}

func TestPasswordMechanisms(t *testing.T) {
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		t.Run(mechanism, func(t *testing.T) {
			t.Parallel()
			_, address := newCluster(t, kfake.EnableSASL(), kfake.Superuser(mechanism, "ann", password))
			expectOK(t, ping(t, address, login(mechanism)))

			jaas := plainModule + `username="ann" password="hunter2";`
			expectOK(t, ping(t, address, login(mechanism).with("sasl.username=", "sasl.password=", jaas)))

			err := ping(t, address, login(mechanism).with("sasl.password=hunter2!"))
			expectError(t, err, "authentication failed at "+address, "password")
		})
	}
}

func TestRefusalIsAnAuthenticationFailureWithoutTheBrokersWords(t *testing.T) {
	cluster, address := newCluster(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "ann", password))
	cluster.ControlKey(kmsg.SASLAuthenticate.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		response := request.ResponseKind().(*kmsg.SASLAuthenticateResponse)
		response.ErrorCode = kerr.SaslAuthenticationFailed.Code
		response.ErrorMessage = new("not " + password)
		return response, nil, true
	})
	expectError(t, ping(t, address, login("PLAIN")), "authentication failed at "+address)

	// A client that package kafka did not make gets the same explanation.
	broker := must(readBroker(address, login("PLAIN")))
	producer := must(kgo.NewClient(append(broker.Options, kgo.SeedBrokers(address))...))
	defer producer.Close()
	err := kafka.Explain(producer, producer.Ping(t.Context()))
	expectError(t, err, address)
	if !errors.Is(err, kafka.ErrAuthentication) {
		t.Errorf("got %v, want an authentication failure", err)
	}
}

func TestWrongListenerNamesTheSetting(t *testing.T) {
	_, withTLS := newCluster(t, kfake.TLS(newAuthority("ca").serverTLS("broker")))
	expectError(t, ping(t, withTLS, nil), withTLS, "TLS", "security.protocol")

	_, withSASL := newCluster(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "ann", password))
	expectError(t, ping(t, withSASL, nil), withSASL, "may expect SASL", "security.protocol")
	expectError(t, ping(t, withSASL, unsecuredToken), withSASL, "does not offer OAUTHBEARER", "sasl.mechanism")

	web := strings.TrimPrefix(serve(t, http.NotFoundHandler()), "http://")
	expectError(t, ping(t, web, pairs{"security.protocol=SSL"}), "does not speak TLS", "security.protocol")
}

func TestSettingsThatCannotBeHonouredAreRefused(t *testing.T) {
	ssl := pairs{"security.protocol=SSL"}
	plain := login("PLAIN")
	oauth := login("OAUTHBEARER")
	tests := []struct {
		settings pairs
		wantErr  string
	}{
		{settings: pairs{"security.protocol=TLS"}, wantErr: "security.protocol must be one of"},
		{settings: pairs{"security.protocl=SSL"}, wantErr: "did you mean security.protocol?"},
		{settings: pairs{"config.providers=file"}, wantErr: "config.providers is a security setting"},
		{settings: ssl.with("ssl.crl.location=revoked.pem"), wantErr: "ssl.crl.location is a security setting"},
		{settings: ssl.with("ssl.cipher.suites=HIGH"), wantErr: "ssl.cipher.suites is a security setting"},
		{settings: ssl.with("ssl.ca.loaction=ca.pem"), wantErr: "did you mean ssl.ca.location?"},
		{
			settings: ssl.with("enable.ssl.certificate.verification=maybe"),
			wantErr:  "verification must be true or false",
		},
		{settings: login(""), wantErr: "sasl.username is set but sasl.mechanism is not"},
		{settings: login(password), wantErr: "sasl.mechanism must be one of"},
		{settings: plain.with("security.protocol="), wantErr: "sasl.username is set but security.protocol is not"},
		{settings: plain.with("sasl.password="), wantErr: "PLAIN needs sasl.password"},
		{settings: plain.with(plainModule + `password="hunter2;`), wantErr: "check its quotes"},
		{
			settings: plain.with("sasl.jaas.config=com.example.Vault required;"),
			wantErr:  "sasl.jaas.config names a Java class",
		},
		{
			settings: plain.with(plainModule + `vault="hunter2";`),
			wantErr:  "sasl.jaas.config option vault is a security setting",
		},
		{settings: oauth, wantErr: "OAUTHBEARER needs sasl.oauthbearer.token.endpoint.url"},
		{settings: oauth.with("oauth_cb=" + password), wantErr: "oauth_cb: a plug-in must be given as"},
		{
			settings: oauth.with("sasl.login.callback.handler.class=com.example.Handler"),
			wantErr:  "sasl.login.callback.handler.class names a Java class",
		},
		{
			settings: oauth.with(
				"sasl.oauthbearer.method=oidc",
				"sasl.oauthbearer.grant.type=urn:ietf:params:oauth:grant-type:jwt-bearer",
			),
			wantErr: "a JWT bearer grant needs sasl.oauthbearer.assertion.file",
		},
		{
			settings: oauth.with("sasl.oauthbearer.token.endpoint.url=https://idp.test"),
			wantErr:  "OIDC needs sasl.oauthbearer.client.id",
		},
	}
	for _, test := range tests {
		t.Run(test.wantErr, func(t *testing.T) {
			_, err := readBroker("broker.test:9092", test.settings)
			expectError(t, err, "Kafka at broker.test:9092: ", test.wantErr)
			if !errors.Is(err, diag.Invalid) {
				t.Errorf("%v is not of the kind Invalid", err)
			}
		})
	}
}

func TestPropertiesWithNoEffectAreNamedOnce(t *testing.T) {
	const noEffect = "Kafka at b:1: properties with no effect"
	tests := map[string]struct {
		settings pairs
		label    string
		warnings []string
	}{
		"nothing": {label: "PLAINTEXT"},
		"PLAINTEXT beside a mechanism and no user": {
			settings: pairs{
				"security.protocol=PLAINTEXT", "sasl.mechanism=PLAIN", "sasl.username=", "ssl.crl.location=x",
			},
			label:    "PLAINTEXT",
			warnings: []string{noEffect + " because security.protocol is PLAINTEXT: sasl.mechanism, ssl.crl.location"},
		},
		"tuning and another mechanism's": {
			settings: login("scram-sha-512").with("security.protocol=sasl_ssl", "client.id=me",
				"group.id=g", "sasl.kerberos.keytab=k", "sasl.login.read.timeout.ms=5"),
			label:    "SASL_SSL SCRAM-SHA-512",
			warnings: []string{noEffect + ": group.id, sasl.kerberos.keytab, sasl.login.read.timeout.ms"},
		},
		"synonyms that agree": {settings: login("PLAIN").with("sasl.mechanisms=PLAIN"), label: "SASL_PLAINTEXT PLAIN"},
		"synonyms that disagree": {
			settings: login("PLAIN").with("sasl.mechanisms=GSSAPI"),
			label:    "SASL_PLAINTEXT PLAIN",
			warnings: []string{noEffect + ": sasl.mechanisms"},
		},
		"Kerberos by default": {settings: pairs{"security.protocol=SASL_SSL"}, label: "SASL_SSL GSSAPI"},
		"no verification": {
			settings: pairs{"security.protocol=SSL", "enable.ssl.certificate.verification=false"},
			label:    "SSL (broker not verified)",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			broker := must(readBroker("b:1", test.settings))
			if broker.Label != test.label {
				t.Errorf("got label %q, want %q", broker.Label, test.label)
			}
			if !slices.Equal(broker.Warnings, test.warnings) {
				t.Errorf("got warnings %q, want %q", broker.Warnings, test.warnings)
			}
		})
	}
}
