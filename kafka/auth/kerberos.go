package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/kerberos"
)

// gssapi logs in afresh for each connection. That costs two exchanges with the
// KDC, and in return follows a rotated keytab or a new kinit and leaves nothing running.
type gssapi struct {
	service                            string
	principal, keytab, password, cache setting
}

func kerberosMechanism(s *settings) (sasl.Mechanism, error) {
	g := gssapi{
		service:   cmp.Or(s.get("sasl.kerberos.service.name", jaas+"serviceName").text(), "kafka"),
		principal: s.get("sasl.kerberos.principal", jaas+"principal"),
	}
	useKeytab, err := s.get(jaas + "useKeyTab").boolean(true)
	if useKeytab {
		g.keytab = s.get("sasl.kerberos.keytab", jaas+"keyTab")
	}
	if !g.keytab.isSet() && g.principal.isSet() {
		g.password = s.get("sasl.password")
	}
	if !g.keytab.isSet() && !g.password.isSet() {
		g.cache = s.get(jaas + "ticketCache")
	}
	for _, implied := range []string{"useTicketCache", "storeKey", "doNotPrompt"} {
		s.get(jaas + implied)
	}
	return g, err
}

func (gssapi) Name() string { return "GSSAPI" }

func (g gssapi) Authenticate(ctx context.Context, host string) (session sasl.Session, first []byte, err error) {
	// gokrb5 indexes into a keytab or ticket cache without checking its length.
	defer func() {
		if recover() != nil {
			err = errors.New("the Kerberos keytab or ticket cache is damaged")
		}
	}()
	realms, err := kerberosConfig()
	if err != nil {
		return nil, nil, err
	}
	login, source, err := g.login(realms)
	if err != nil {
		return nil, nil, err
	}
	defer login.Destroy()
	if session, first, err = (kerberos.Auth{Client: login, Service: g.service}).AsMechanism().Authenticate(ctx, host); err != nil {
		return nil, nil, kerberosError(err, login, source, g.service)
	}
	return session, first, nil
}

func kerberosConfig() (*config.Config, error) {
	path := filepath.SplitList(cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))[0]
	realms, err := config.Load(path)
	if _, harmless := errors.AsType[config.UnsupportedDirective](err); err != nil && !harmless {
		return nil, fmt.Errorf("cannot read the Kerberos configuration %s: %w; check KRB5_CONFIG", path, err)
	}
	return realms, nil
}

// login also returns what to check if the KDC refuses it.
func (g gssapi) login(realms *config.Config) (login *client.Client, source string, err error) {
	user, realm, _ := strings.Cut(g.principal.text(), "@")
	realm = cmp.Or(realm, realms.LibDefaults.DefaultRealm)
	noFAST := client.DisablePAFXFAST(true) // Active Directory does not answer it
	switch {
	case g.keytab.isSet():
		table, err := loadKeytab(g.keytab)
		if err != nil {
			return nil, "", err
		}
		if user == "" {
			first := table.Entries[0].Principal
			user, realm = strings.Join(first.Components, "/"), first.Realm
		}
		return client.NewWithKeytab(user, realm, table, realms, noFAST), g.principal.name + " and " + g.keytab.name, nil
	case g.password.isSet():
		return client.NewWithPassword(user, realm, g.password.value.Reveal(), realms, noFAST), g.principal.name + " and " + g.password.name, nil
	default:
		login, err := g.cachedLogin(realms, user)
		return login, "the ticket with klist, or run kinit", err
	}
}

func loadKeytab(path setting) (*keytab.Keytab, error) {
	data, err := readFile(path.text())
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", path.name, path.text(), err)
	}
	// The library's own error would print the bytes, which are keys.
	table := keytab.New()
	if table.Unmarshal(data) != nil || len(table.Entries) == 0 {
		return nil, fmt.Errorf("%s: %s is not a keytab", path.name, path.text())
	}
	return table, nil
}

func (g gssapi) cachedLogin(realms *config.Config, user string) (*client.Client, error) {
	name := cmp.Or(g.cache.text(), os.Getenv("KRB5CCNAME"), fmt.Sprintf("/tmp/krb5cc_%d", os.Getuid()))
	path := strings.TrimPrefix(name, "FILE:")
	if kind, _, found := strings.Cut(path, ":"); found && len(kind) > 1 {
		return nil, fmt.Errorf("a Kerberos ticket cache of type %s cannot be read; set KRB5CCNAME=FILE:PATH and run kinit again", kind)
	}
	cache, err := credentials.LoadCCache(path)
	if err != nil {
		return nil, fmt.Errorf("no Kerberos ticket: %w; run kinit, or set sasl.kerberos.keytab or another sasl.mechanism", err)
	}
	if holder := cache.GetClientPrincipalName().PrincipalNameString(); user != "" && user != holder {
		return nil, fmt.Errorf("the Kerberos ticket in %s is for %s; run kinit, or change %s", path, holder, g.principal.name)
	}
	login, err := client.NewFromCCache(cache, realms)
	if err != nil {
		return nil, fmt.Errorf("no Kerberos ticket in %s: %w; run kinit", path, err)
	}
	return login, nil
}

// kerberosNoise is the chain of wrappers before the last cause.
var kerberosNoise = regexp.MustCompile(`^.*(Error\]|Error:) `)

// kerberosError goes by the text, because gokrb5 flattens the causes of its errors.
func kerberosError(err error, login *client.Client, source, service string) error {
	who := login.Credentials.UserName() + "@" + login.Credentials.Domain()
	text := err.Error()
	switch {
	case strings.Contains(text, "KDC_ERR_S_PRINCIPAL_UNKNOWN"):
		return fmt.Errorf("the KDC does not know the service %s on this host; check sasl.kerberos.service.name and the broker's host name", service)
	case strings.Contains(text, "Networking_Error"):
		return fmt.Errorf("cannot reach the KDC of %s; check krb5.conf and the network", who)
	default:
		return fmt.Errorf("no Kerberos ticket for %s (%s); check %s", who, kerberosNoise.ReplaceAllString(text, ""), source)
	}
}
