package auth

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"topiclens/kafka/auth/keys"
	"topiclens/model/disk"
)

// isInline reports whether the value is PEM text rather than the path of a file.
// The name counts too, so that a mangled key is never shown as a missing path.
func (v setting) isInline() bool {
	isPath := strings.HasSuffix(v.name, ".location") || strings.HasSuffix(v.name, "_path")
	return !isPath || strings.Contains(v.text(), "-----") || len(v.text()) > 160 && !strings.Contains(v.text(), ".")
}

func (v setting) content() ([]byte, error) {
	if v.isInline() {
		return []byte(v.text()), nil
	}
	return readFile(v.text())
}

// readFile leaves the path out of its error, for the caller to show once.
func readFile(path string) ([]byte, error) {
	data, err := disk.Read(path)
	return data, errors.Unwrap(err)
}

// unreadable names the setting and its file, and the password's setting if that is the cause.
func (v setting) unreadable(err error, password setting) error {
	if password.name != "" && (errors.Is(err, keys.ErrPassword) || errors.Is(err, keys.ErrKeyPassword)) {
		err = fmt.Errorf("%w; check %s", err, password.name)
	}
	if v.isInline() {
		return fmt.Errorf("%s: %w", v.name, err)
	}
	return fmt.Errorf("%s: %s: %w", v.name, v.text(), err)
}

func (v setting) certificates(password setting) ([]*x509.Certificate, error) {
	data, err := v.content()
	if err != nil {
		return nil, v.unreadable(err, password)
	}
	certificates, err := keys.Certificates(data, password.value.Reveal())
	if err != nil {
		return nil, v.unreadable(err, password)
	}
	return certificates, nil
}

// loadRoots reads the authorities in a file, a folder or inline PEM. Nil means the system's.
func loadRoots(source, password setting) (*x509.CertPool, error) {
	if !source.isSet() || source.text() == "probe" {
		return nil, nil
	}
	var (
		certificates []*x509.Certificate
		err          error
	)
	if info, statErr := os.Stat(source.text()); statErr == nil && info.IsDir() {
		certificates, err = source.folderCertificates()
	} else {
		certificates, err = source.certificates(password)
	}
	roots := x509.NewCertPool()
	for _, certificate := range certificates {
		roots.AddCert(certificate)
	}
	return roots, err
}

// folderCertificates passes over whatever else the folder holds.
func (v setting) folderCertificates() ([]*x509.Certificate, error) {
	entries, err := os.ReadDir(v.text())
	var all []*x509.Certificate
	for _, entry := range entries {
		if data, err := disk.Read(filepath.Join(v.text(), entry.Name())); err == nil {
			certificates, _ := keys.Certificates(data, "")
			all = append(all, certificates...)
		}
	}
	if len(all) == 0 {
		return nil, v.unreadable(cmp.Or(err, errors.New("the folder holds no certificate")), setting{})
	}
	return all, nil
}

// identity is a client certificate. Its key is in the same file unless key is set.
type identity struct{ certificate, key, storePassword, keyPassword setting }

func (id identity) addTo(config *tls.Config) error {
	if !id.certificate.isSet() {
		if id.key.isSet() {
			return fmt.Errorf("%s is set, but no certificate to go with it", id.key.name)
		}
		return nil
	}
	// Each password stands in for the other, as a store and its key mostly share one.
	storePassword, keyPassword := firstGiven(id.storePassword, id.keyPassword), firstGiven(id.keyPassword, id.storePassword)
	certificates, err := id.certificate.certificates(storePassword)
	if err != nil {
		return err
	}
	source := firstGiven(id.key, id.certificate)
	data, err := source.content()
	if err != nil {
		return source.unreadable(err, storePassword)
	}
	key, err := keys.Key(data, storePassword.value.Reveal(), keyPassword.value.Reveal())
	if errors.Is(err, keys.ErrKeyPassword) {
		return source.unreadable(err, id.keyPassword)
	} else if err != nil {
		return source.unreadable(err, storePassword)
	}
	pair, err := keys.Pair(key, certificates)
	if err != nil {
		return fmt.Errorf("%w in %s", source.unreadable(err, setting{}), id.certificate.name)
	}
	// Config.Certificates would hold back a certificate whose issuer the server does not list.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return pair, nil }
	return nil
}

func firstGiven(preferred, fallback setting) setting {
	if !preferred.isSet() && fallback.isSet() {
		return fallback
	}
	return preferred
}
