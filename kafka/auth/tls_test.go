package auth_test

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"
)

func TestAuthoritiesLoadFromEveryForm(t *testing.T) {
	ca, other := newAuthority("ca"), newAuthority("other")
	_, address := newCluster(t, kfake.TLS(ca.serve("broker", false)))
	store := write(t, "trust.jks", jks(t, ca, nil, ""))
	p12 := write(t, "trust.p12", must(pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{ca.certificate}, password)))
	for name, c := range map[string]struct {
		pairs []string
		fails string
	}{
		"PEM bundle":             {pairs: []string{"ssl.ca.location=" + write(t, "ca.pem", slices.Concat(other.certificatePEM(), ca.certificatePEM()))}},
		"DER":                    {pairs: []string{"ssl.ca.location=" + write(t, "ca.cer", ca.certificate.Raw)}},
		"folder":                 {pairs: []string{"ssl.ca.location=" + filepath.Dir(write(t, "ca.pem", ca.certificatePEM()))}},
		"inline":                 {pairs: []string{"ssl.ca.pem=" + string(ca.certificatePEM())}},
		"inline on one line":     {pairs: []string{"ssl.truststore.certificates=" + strings.ReplaceAll(string(ca.certificatePEM()), "\n", "")}},
		"inline with escapes":    {pairs: []string{"ssl.ca.pem=" + strings.ReplaceAll(string(ca.certificatePEM()), "\n", `\n`)}},
		"JKS":                    {pairs: []string{"ssl.truststore.location=" + store, "ssl.truststore.password=" + password}},
		"JKS with no password":   {pairs: []string{"ssl.truststore.location=" + store}},
		"PKCS#12":                {pairs: []string{"ssl.truststore.location=" + p12, "ssl.truststore.password=" + password}},
		"JKS, wrong password":    {[]string{"ssl.truststore.location=" + store, "ssl.truststore.password=x"}, "wrong or missing; check ssl.truststore.password"},
		"another authority":      {[]string{"ssl.ca.pem=" + string(other.certificatePEM())}, "not trusted"},
		"missing file":           {[]string{"ssl.ca.location=absent.pem"}, "ssl.ca.location: absent.pem: no such file"},
		"file of something else": {[]string{"ssl.ca.location=" + write(t, "ca.pem", []byte("<html>"))}, "holds no certificate"},
		"empty folder":           {[]string{"ssl.ca.location=" + t.TempDir()}, "holds no certificate"},
	} {
		t.Run(name, func(t *testing.T) { expect(t, ping(t, address, append(c.pairs, "security.protocol=ssl")...), c.fails) })
	}
}

func TestClientKeysLoadFromEveryFormAndAWrongPasswordIsToldFromAnUnknownFormat(t *testing.T) {
	ca := newAuthority("ca")
	client, middle := ca.issue("client"), ca.issue("middle")
	indirect := middle.issue("indirect")
	_, address := newCluster(t, kfake.TLS(ca.serve("broker", true)))

	encrypted := must(pkcs8.MarshalPrivateKey(client.key, []byte(password), nil))
	legacy := must(x509.EncryptPEMBlock(rand.Reader, "EC PRIVATE KEY", //nolint:staticcheck // the format under test
		must(x509.MarshalECPrivateKey(client.key)), []byte(password), x509.PEMCipherAES256))
	p12 := must(pkcs12.Modern.Encode(client.key, client.certificate, nil, password))
	key := func(data []byte, password string) []string {
		return []string{"ssl.certificate.pem=" + string(client.certificatePEM()), "ssl.key.location=" + write(t, "key", data), "ssl.key.password=" + password}
	}
	store := func(name string, data []byte, password string, more ...string) []string {
		return append(more, "ssl.keystore.location="+write(t, name, data), "ssl.keystore.password="+password)
	}
	for name, c := range map[string]struct {
		pairs []string
		fails string
	}{
		"PEM":                       {pairs: key(client.keyPEM(), "")},
		"DER":                       {pairs: key(client.keyDER(), "")},
		"PKCS#8":                    {pairs: key(encodePEM("ENCRYPTED PRIVATE KEY", encrypted), password)},
		"legacy":                    {pairs: key(pem.EncodeToMemory(legacy), password)},
		"PKCS#12 named .crt":        {pairs: store("client.crt", p12, password, "ssl.keystore.type=JKS")},
		"JKS":                       {pairs: store("client.jks", jks(t, ca, client, password), password)},
		"JKS with a key password":   {pairs: store("client.jks", jks(t, ca, client, "other"), password, "ssl.key.password=other")},
		"one file, issuer in front": {pairs: store("all.pem", slices.Concat(middle.certificatePEM(), indirect.keyPEM(), indirect.certificatePEM()), "")},
		"inline, Java's names":      {pairs: []string{"ssl.keystore.certificate.chain=" + string(client.certificatePEM()), "ssl.keystore.key=" + string(client.keyPEM())}},

		"PKCS#8, wrong password":  {key(encodePEM("ENCRYPTED PRIVATE KEY", encrypted), "x"), "wrong or missing; check ssl.key.password"},
		"PKCS#8, no password":     {key(encodePEM("ENCRYPTED PRIVATE KEY", encrypted), ""), "wrong or missing; check ssl.key.password"},
		"legacy, wrong password":  {key(pem.EncodeToMemory(legacy), "x"), "wrong or missing; check ssl.key.password"},
		"PKCS#12, wrong password": {store("c.p12", p12, "x"), "wrong or missing; check ssl.keystore.password"},
		"JKS, no key password":    {store("c.jks", jks(t, ca, client, "other"), password), "wrong or missing; check ssl.key.password"},
		"unknown encryption":      {key(encodePEM("ENCRYPTED PRIVATE KEY", encrypted[:40]), password), "openssl pkcs8 -topk8"},
		"JCEKS":                   {store("c.jks", []byte("\xce\xce\xce\xce"), password), "keytool -importkeystore"},
		"cut JKS":                 {store("c.jks", jks(t, ca, client, password)[:99], password), "damaged"},
		"trust store":             {store("c.jks", jks(t, ca, nil, ""), password), "holds no private key"},
		"another's key":           {key(ca.keyPEM(), ""), "does not belong to the certificate in ssl.certificate.pem"},
		"key alone":               {key(client.keyPEM(), "")[1:], "ssl.key.location is set, but no certificate"},
		"none":                    {nil, "refused the TLS handshake"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, ping(t, address, append(c.pairs, "security.protocol=SSL", "ssl.ca.pem="+string(ca.certificatePEM()))...), c.fails)
		})
	}
}

func TestKeyGivenInPlaceOfItsPathIsNotShown(t *testing.T) {
	client := newAuthority("client")
	text := base64.StdEncoding.EncodeToString(client.keyDER())
	err := ping(t, "127.0.0.1:1", "security.protocol=SSL", "ssl.certificate.pem="+string(client.certificatePEM()), "ssl.key.location="+text)
	expect(t, err, "ssl.key.location")
	if strings.Contains(err.Error(), text[:20]) {
		t.Errorf("the key is shown: %v", err)
	}
}

func TestVerificationSwitches(t *testing.T) {
	ca := newAuthority("ca")
	config := ca.serve("elsewhere.test", false)
	config.MaxVersion = tls.VersionTLS12
	_, address := newCluster(t, kfake.TLS(config))
	const anyHost = "ssl.endpoint.identification.algorithm="
	trusted, untrusted := "ssl.ca.pem="+string(ca.certificatePEM()), "ssl.ca.pem="+string(newAuthority("other").certificatePEM())
	for name, c := range map[string]struct {
		pairs []string
		fails string
	}{
		"host is checked by default":   {[]string{trusted}, "for another host"},
		"and with https":               {[]string{trusted, anyHost + "HTTPS"}, "for another host"},
		"librdkafka's none":            {pairs: []string{trusted, anyHost + "none"}},
		"Java's empty value":           {pairs: []string{trusted, anyHost}},
		"the authority still counts":   {[]string{untrusted, anyHost + "none"}, "not trusted"},
		"verification off":             {pairs: []string{untrusted, "enable.ssl.certificate.verification=False"}},
		"old versions beside a newer":  {pairs: []string{trusted, anyHost, "ssl.enabled.protocols=TLSv1.2,TLSv1.1,TLSv1"}},
		"a version the broker lacks":   {[]string{trusted, anyHost, "ssl.enabled.protocols=TLSv1.3"}, "protocol version"},
		"only versions that are unfit": {[]string{"ssl.enabled.protocols=TLSv1.1"}, "must allow TLSv1.2 or TLSv1.3"},
	} {
		t.Run(name, func(t *testing.T) { expect(t, ping(t, address, append(c.pairs, "security.protocol=SSL")...), c.fails) })
	}
}
