// Package auth turns the properties of librdkafka, the Java client and DataHub
// into TLS and credentials for brokers, registries and DataHub servers.
//
// It reads files at once and the network only when a connection needs a token.
// A property with no effect is named in a warning; a security setting that
// cannot be honoured is an error. Neither ever shows a secret.
package auth

import (
	"crypto/tls"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"topiclens/kafka"
	"topiclens/model"
)

// Broker is what a Kafka client needs to get into one cluster. Several clients can share it.
type Broker struct {
	Options  []kgo.Opt
	Warnings []string
	// Label says how the connection is secured, such as "SASL_SSL SCRAM-SHA-512".
	Label string

	stop func()
}

// Close stops the plug-in, if there is one.
func (b *Broker) Close() {
	if b.stop != nil {
		b.stop()
	}
}

// Kafka reads the properties of the cluster at bootstrap.
func Kafka(bootstrap string, properties map[string]model.Secret) (*Broker, error) {
	seeds := kafka.Seeds(bootstrap)
	endpoint := "Kafka at " + strings.Join(seeds, ",")
	b := &Broker{}
	s := newSettings(properties)
	layers, err := b.configure(s, seeds)
	if err == nil {
		b.Warnings, err = s.leftovers(endpoint, layers...)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", endpoint, err)
	}
	return b, nil
}

func (b *Broker) configure(s *settings, seeds []string) ([]layer, error) {
	protocol, err := securityProtocol(s)
	if err != nil {
		return nil, err
	}
	b.Label = protocol
	if id := s.get("client.id"); id.isSet() {
		b.Options = append(b.Options, kgo.ClientID(id.text()))
	}
	off := "security.protocol is " + protocol
	tlsLayer, saslLayer := layer{tlsPrefixes, off}, layer{saslPrefixes, off}
	if strings.HasPrefix(protocol, "SASL") {
		mechanism, err := b.mechanism(s, seeds)
		if err != nil {
			return nil, err
		}
		b.Options = append(b.Options, kgo.SASL(explained{mechanism}))
		b.Label += " " + mechanism.Name()
		saslLayer.off = ""
	}
	if strings.HasSuffix(protocol, "SSL") {
		config, err := tlsConfig(s)
		if err != nil {
			return nil, err
		}
		b.Options = append(b.Options, kgo.DialTLSConfig(config))
		b.Label += describeTLS(config)
		tlsLayer.off = ""
	}
	return []layer{tlsLayer, saslLayer, {prefixes: []string{"security.", "config.providers"}}}, nil
}

// securityProtocol refuses to fall back to plain text when credentials show
// that something else was meant.
func securityProtocol(s *settings) (string, error) {
	protocol, err := s.get("security.protocol").oneOf("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
	if protocol != "" || err != nil {
		return protocol, err
	}
	if name := s.firstSet("sasl.username", "sasl.jaas.config", "oauth_cb", "sasl.oauthbearer.client.id", "sasl.kerberos.keytab"); name != "" {
		return "", fmt.Errorf("%s is set but security.protocol is not; set it to SASL_SSL or SASL_PLAINTEXT", name)
	}
	return "PLAINTEXT", nil
}

func describeTLS(config *tls.Config) (text string) {
	if config.GetClientCertificate != nil {
		text = " with a client certificate"
	}
	switch {
	case config.VerifyConnection != nil:
		text += " (host name not verified)"
	case config.InsecureSkipVerify:
		text += " (broker not verified)"
	}
	return text
}
