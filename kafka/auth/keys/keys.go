// Package keys reads certificates and private keys from PEM, DER, PKCS#12 and
// JKS. The format is told by the content, because file names often lie.
//
// A wrong or missing password is [ErrPassword]. For a format that cannot be
// read, the error gives the command that converts it.
package keys

import (
	"bytes"
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"
)

var (
	// ErrPassword means that the format is known and the password does not open it.
	ErrPassword = errors.New("the password is wrong or missing")
	// ErrKeyPassword is ErrPassword for a key whose store did open.
	ErrKeyPassword = errors.New("the key's password is wrong or missing")

	errNoCertificate = errors.New("it holds no certificate in PEM, DER, PKCS#12 or JKS form")
	errNoKey         = errors.New("it holds no private key in PEM, DER, PKCS#12 or JKS form")
)

// container is data in one of the formats.
type container interface {
	certificates() ([]*x509.Certificate, error)
	key(password string) (crypto.PrivateKey, error)
}

func open(data []byte, password string) (container, error) {
	switch {
	case bytes.HasPrefix(data, []byte("\xfe\xed\xfe\xed")):
		return openJKS(data, password)
	case bytes.HasPrefix(data, []byte("\xce\xce\xce\xce")):
		return nil, errors.New("JCEKS is not supported; convert it with " +
			"`keytool -importkeystore -srcstoretype JCEKS -srckeystore OLD -deststoretype PKCS12 -destkeystore NEW`")
	case isPKCS12(data):
		return openPKCS12(data, password)
	case pemBlock.Match(data):
		return openPEM(data)
	default:
		return der(data), nil
	}
}

// Certificates returns every certificate in data, which must hold at least one.
func Certificates(data []byte, password string) ([]*x509.Certificate, error) {
	c, err := open(data, password)
	if err != nil {
		return nil, err
	}
	certificates, err := c.certificates()
	if err == nil && len(certificates) == 0 {
		return nil, errNoCertificate
	}
	return certificates, err
}

// Key returns the first private key in data.
func Key(data []byte, storePassword, keyPassword string) (crypto.PrivateKey, error) {
	c, err := open(data, storePassword)
	if err != nil {
		return nil, err
	}
	return c.key(keyPassword)
}

// Pair finds the certificate of key and puts its issuers after it. Stores keep
// them in any order and beside unrelated ones, which TLS does not allow.
func Pair(key crypto.PrivateKey, certificates []*x509.Certificate) (*tls.Certificate, error) {
	signer, ok := key.(crypto.Signer)
	if !ok {
		return nil, errors.New("the key cannot sign; use an RSA, ECDSA or Ed25519 key")
	}
	public, ok := signer.Public().(interface{ Equal(crypto.PublicKey) bool })
	at := slices.IndexFunc(certificates, func(c *x509.Certificate) bool { return ok && public.Equal(c.PublicKey) })
	if at < 0 {
		return nil, errors.New("the key does not belong to the certificate")
	}
	pair := &tls.Certificate{PrivateKey: key, Leaf: certificates[at]}
	for rest := slices.Clone(certificates); at >= 0; {
		last := rest[at]
		pair.Certificate = append(pair.Certificate, last.Raw)
		rest = slices.DeleteFunc(rest, last.Equal)
		at = slices.IndexFunc(rest, func(c *x509.Certificate) bool { return bytes.Equal(c.RawSubject, last.RawIssuer) })
	}
	return pair, nil
}

// der is a bare certificate or unencrypted key.
type der []byte

func (d der) certificates() ([]*x509.Certificate, error) {
	certificates, err := x509.ParseCertificates(d)
	if err != nil {
		return nil, errNoCertificate
	}
	return certificates, nil
}

func (d der) key(string) (crypto.PrivateKey, error) {
	if key, err := x509.ParsePKCS8PrivateKey(d); err == nil {
		return key, nil
	}
	if key, err := x509.ParsePKCS1PrivateKey(d); err == nil {
		return key, nil
	}
	if key, err := x509.ParseECPrivateKey(d); err == nil {
		return key, nil
	}
	return nil, errNoKey
}
