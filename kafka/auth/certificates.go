package auth

import (
	"crypto"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"topiclens/kafka/auth/keys"
	"topiclens/model/disk"
)

// loadRoots reads the certificate authorities in a file, a folder or inline PEM text.
// It returns nil for the system's, which librdkafka also spells "probe".
func loadRoots(source, password setting) (*x509.CertPool, error) {
	if !source.isSet() || source.text() == "probe" {
		return nil, nil
	}

	var certificates []*x509.Certificate
	var err error
	if isFolder(source.text()) {
		certificates, err = loadCertificateFolder(source)
	} else {
		certificates, err = loadCertificates(source, password)
	}
	if err != nil {
		return nil, err
	}

	roots := x509.NewCertPool()
	for _, certificate := range certificates {
		roots.AddCert(certificate)
	}
	return roots, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func loadCertificates(source, password setting) ([]*x509.Certificate, error) {
	data, err := readContent(source)
	if err != nil {
		return nil, loadError(source, password, err)
	}
	certificates, err := keys.Certificates(data, password.value.Reveal())
	if err != nil {
		return nil, loadError(source, password, err)
	}
	return certificates, nil
}

// loadCertificateFolder returns the certificates in a folder, and skips whatever else it holds.
func loadCertificateFolder(folder setting) ([]*x509.Certificate, error) {
	entries, err := os.ReadDir(folder.text())
	if err != nil {
		return nil, loadError(folder, setting{}, err)
	}

	var all []*x509.Certificate
	for _, entry := range entries {
		data, err := disk.Read(filepath.Join(folder.text(), entry.Name()))
		if err != nil {
			continue
		}
		certificates, _ := keys.Certificates(data, "")
		all = append(all, certificates...)
	}
	if len(all) == 0 {
		return nil, loadError(folder, setting{}, errors.New("the folder holds no certificate"))
	}
	return all, nil
}

// clientIdentity says where a client certificate and its key are.
type clientIdentity struct {
	certificate setting
	// key is unset if the key is stored with the certificate.
	key setting
	// Each password stands in for the other, because a store and its key usually share one.
	storePassword setting
	keyPassword   setting
}

// addTo loads the certificate, if there is one, and makes config present it.
func (id clientIdentity) addTo(config *tls.Config) error {
	if !id.certificate.isSet() {
		if id.key.isSet() {
			return invalidf("%s is set, but no certificate to go with it", id.key.name)
		}
		return nil
	}

	certificates, err := loadCertificates(id.certificate, id.storePassword.or(id.keyPassword))
	if err != nil {
		return err
	}
	keySource := id.key.or(id.certificate)
	key, err := id.loadKey(keySource)
	if err != nil {
		return err
	}
	pair, err := keys.Pair(key, certificates)
	if errors.Is(err, keys.ErrMismatch) {
		err = fmt.Errorf("%w in %s", err, id.certificate.name)
	}
	if err != nil {
		return loadError(keySource, setting{}, err)
	}

	// Config.Certificates would hold back a certificate whose issuer the server does not list.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return pair, nil }
	return nil
}

func (id clientIdentity) loadKey(source setting) (crypto.PrivateKey, error) {
	storePassword := id.storePassword.or(id.keyPassword)
	keyPassword := id.keyPassword.or(id.storePassword)

	data, err := readContent(source)
	if err != nil {
		return nil, loadError(source, storePassword, err)
	}
	key, err := keys.Key(data, storePassword.value.Reveal(), keyPassword.value.Reveal())
	if errors.Is(err, keys.ErrKeyPassword) {
		return nil, loadError(source, id.keyPassword, err)
	}
	if err != nil {
		return nil, loadError(source, storePassword, err)
	}
	return key, nil
}

var pathSuffix = regexp.MustCompile(`(\.location|\.file|_path)$`)

// isInline reports whether a setting holds PEM text rather than the path of a file. It looks at both
// the name and the value, so that a mangled key is never shown in a message as a missing path.
func isInline(source setting) bool {
	const longestLikelyPath = 160
	namesPath := pathSuffix.MatchString(source.name)
	looksLikePEM := strings.Contains(source.text(), "-----")
	looksLikeBase64 := len(source.text()) > longestLikelyPath && !strings.Contains(source.text(), ".")
	return !namesPath || looksLikePEM || looksLikeBase64
}

// readContent returns a setting's inline text, or the content of the file that it names.
func readContent(source setting) ([]byte, error) {
	if isInline(source) {
		return []byte(source.text()), nil
	}
	return readFile(source.text())
}

// readFile leaves the path out of its error, for the caller to show once.
func readFile(path string) ([]byte, error) {
	data, err := disk.Read(path)
	return data, disk.Cause(err)
}

// loadError names the setting that could not be loaded and its file.
// If the cause is a wrong password, the hint names the password's setting.
func loadError(source, password setting, cause error) error {
	where := source.name
	if !isInline(source) {
		where += ": " + source.text()
	}
	err := invalidf("%s: %w", where, cause)

	wrongPassword := errors.Is(cause, keys.ErrPassword) || errors.Is(cause, keys.ErrKeyPassword)
	if wrongPassword && password.name != "" {
		return err.WithHintf("check %s", password.name)
	}
	return err
}
