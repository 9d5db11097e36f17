package keys

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"strings"
	"testing"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

const password = "hunter2"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func FuzzStores(f *testing.F) {
	key, template := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, private := must(x509.CreateCertificate(nil, template, template, key.Public(), key)), must(x509.MarshalPKCS8PrivateKey(key))
	store, jks := keystore.New(), new(bytes.Buffer)
	entry := keystore.PrivateKeyEntry{PrivateKey: private, CertificateChain: []keystore.Certificate{{Type: "X509", Content: certificate}}}
	if store.SetPrivateKeyEntry("k", entry, []byte(password)) != nil || store.Store(jks, []byte(password)) != nil {
		f.Fatal("cannot make a JKS store")
	}
	for _, data := range [][]byte{
		certificate, private, jks.Bytes(),
		must(pkcs12.Modern.WithIterations(1).Encode(key, must(x509.ParseCertificate(certificate)), nil, password)),
		append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...),
	} {
		f.Add(data, true)
	}
	f.Fuzz(func(t *testing.T, data []byte, withPassword bool) {
		// Without a password a JKS store's digest is not checked, so damage gets further.
		storePassword := map[bool]string{true: password}[withPassword]
		certificates, err := Certificates(data, storePassword)
		key, keyErr := Key(data, storePassword, password)
		if err == nil && keyErr == nil {
			_, err = Pair(key, certificates)
		}
		for _, err := range []error{err, keyErr} {
			if err != nil && strings.Contains(err.Error(), password) && !bytes.Contains(data, []byte(password)) {
				t.Errorf("the error has the password: %v", err)
			}
		}
	})
}
