package auth

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// tlsPrefixes begin the names that tlsConfig answers for.
var tlsPrefixes = []string{"ssl.", "enable.ssl."}

// tlsConfig reads librdkafka's and Java's TLS properties.
func tlsConfig(s *settings) (config *tls.Config, err error) {
	// A store's content tells its type, so these are as good as honoured.
	s.get("ssl.truststore.type")
	s.get("ssl.keystore.type")
	config = &tls.Config{}
	trusted := s.get("ssl.ca.location", "ssl.ca.pem", "ssl.truststore.location", "ssl.truststore.certificates")
	if config.RootCAs, err = loadRoots(trusted, s.get("ssl.truststore.password")); err != nil {
		return nil, err
	}
	if err := setIdentity(config, s); err != nil {
		return nil, err
	}
	if err := setVersions(config, s); err != nil {
		return nil, err
	}
	return config, setVerification(config, s)
}

func setIdentity(config *tls.Config, s *settings) error {
	id := identity{
		certificate: s.get("ssl.keystore.location", "ssl.certificate.location", "ssl.certificate.pem", "ssl.keystore.certificate.chain"),
		key:         s.get("ssl.key.location", "ssl.key.pem", "ssl.keystore.key"),
	}
	if id.certificate.isSet() {
		id.storePassword, id.keyPassword = s.get("ssl.keystore.password"), s.get("ssl.key.password")
	}
	return id.addTo(config)
}

// setVersions honours Java's list of versions and its ssl.protocol, which is a
// ceiling. Versions before 1.2 are never offered.
func setVersions(config *tls.Config, s *settings) error {
	config.MinVersion, config.MaxVersion = tls.VersionTLS12, tls.VersionTLS13
	if enabled := s.get("ssl.enabled.protocols"); enabled.isSet() {
		names := strings.Fields(strings.ReplaceAll(enabled.text(), ",", " "))
		if !slices.Contains(names, "TLSv1.2") {
			config.MinVersion = tls.VersionTLS13
		}
		if !slices.Contains(names, "TLSv1.3") {
			config.MaxVersion = tls.VersionTLS12
		}
	}
	ceiling, err := s.get("ssl.protocol").oneOf("TLS", "SSL", "TLSv1.2", "TLSv1.3")
	if ceiling == "TLSv1.2" {
		config.MaxVersion = tls.VersionTLS12
	}
	if config.MinVersion > config.MaxVersion {
		return errors.New("ssl.enabled.protocols and ssl.protocol must allow TLSv1.2 or TLSv1.3")
	}
	return err
}

func setVerification(config *tls.Config, s *settings) error {
	const hostCheck = "ssl.endpoint.identification.algorithm"
	verify, err := s.get("enable.ssl.certificate.verification").boolean(true)
	if err != nil {
		return err
	}
	algorithm, err := s.get(hostCheck).oneOf("https", "none", `""`)
	if err != nil {
		return fmt.Errorf("%s must be https, none or empty", hostCheck)
	}
	// Java spells "none" as an empty value, so here alone empty differs from unset.
	_, given := s.values[hostCheck]
	anyHost := given && algorithm != "https"
	config.InsecureSkipVerify = !verify || anyHost
	if verify && anyHost {
		config.VerifyConnection = verifyChain(config.RootCAs)
	}
	return nil
}

// verifyChain is Go's own verification without the host name.
func verifyChain(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(certificate)
		}
		if _, err := state.PeerCertificates[0].Verify(options); err != nil {
			return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: err}
		}
		return nil
	}
}
