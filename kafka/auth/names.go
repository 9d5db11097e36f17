package auth

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"topiclens/model"
)

// honoured lists the security properties that some configuration reads. Under
// another mechanism they merely have no effect.
var honoured = strings.Fields(`
	security.protocol enable.ssl.certificate.verification ssl.endpoint.identification.algorithm
	ssl.protocol ssl.enabled.protocols
	ssl.ca.location ssl.ca.pem ssl.truststore.location ssl.truststore.password ssl.truststore.certificates
	ssl.certificate.location ssl.certificate.pem ssl.key.location ssl.key.pem ssl.key.password
	ssl.keystore.location ssl.keystore.password ssl.keystore.key ssl.keystore.certificate.chain
	sasl.mechanism sasl.mechanisms sasl.username sasl.password sasl.jaas.config
	sasl.login.callback.handler.class sasl.client.callback.handler.class
	sasl.oauthbearer.method sasl.oauthbearer.config sasl.oauthbearer.extensions sasl.oauthbearer.scope
	sasl.oauthbearer.token.endpoint.url sasl.oauthbearer.grant.type
	sasl.oauthbearer.client.id sasl.oauthbearer.client.credentials.client.id
	sasl.oauthbearer.client.secret sasl.oauthbearer.client.credentials.client.secret
	enable.sasl.oauthbearer.unsecure.jwt oauth_cb https.ca.location https.ca.pem
	sasl.kerberos.service.name sasl.kerberos.principal sasl.kerberos.keytab
	basic.auth.credentials.source basic.auth.user.info
	bearer.auth.credentials.source bearer.auth.token bearer.auth.issuer.endpoint.url
	bearer.auth.client.id bearer.auth.client.secret bearer.auth.scope
	bearer.auth.logical.cluster bearer.auth.identity.pool.id`)

// harmless matches what only tunes another client's machinery or belongs to a
// broker's own configuration, so that ignoring it weakens nothing.
var harmless = regexp.MustCompile(`^(` + strings.Join([]string{
	`.*\.(ms|seconds)`,
	`ssl\.((key|trust)store\.type|(key|trust)manager\.algorithm|secure\.random\.implementation|client\.auth)`,
	`sasl\.(login\.refresh\..*|enabled\.mechanisms)`,
	`(sasl\.mechanism|security)\.inter\.broker\.protocol`,
	`sasl\.kerberos\.(kinit\.cmd|min\.time\.before\.relogin|ticket\.renew\..*)`,
	`(sasl\.oauthbearer|bearer\.auth)\.((scope|sub)\.claim\.name|header\.urlencode)`,
	jaas + `(user_.*|debug|storeKey|useKeyTab|useTicketCache|renewTGT|renewTicket|doNotPrompt|refreshKrb5Config|isInitiator|client)`,
	jaas + `(username|password|serviceName|principal|keyTab|ticketCache|clientId|clientSecret|scope|unsecuredLogin.*)`,
	jaas + `(awsDebugCreds|awsMaxRetries|awsMaxBackOffTimeMs|ssl\.truststore\.type)`,
}, "|") + `)$`)

func isKnown(name string) bool { return slices.Contains(honoured, name) || harmless.MatchString(name) }

func unsupported(name string) error {
	if strings.HasPrefix(name, "proxy") {
		return fmt.Errorf("%s is not supported; set HTTPS_PROXY or HTTP_PROXY instead", name)
	}
	// These names share long prefixes, so only a very near one is a likely slip.
	// ssl.crl.location is that near to ssl.ca.location, and no slip.
	if near := model.Nearest(name, honoured); levenshtein.ComputeDistance(name, near) <= 2 && name != "ssl.crl.location" {
		return fmt.Errorf("%s is not a known property; did you mean %s?", name, near)
	}
	return fmt.Errorf("%s is a security setting that is not supported; remove it to connect without it", name)
}

var secretName = regexp.MustCompile(`(?i)passw|passphrase|secret|token$|jaas|user\.?info|authorization|` +
	`(key\.pem|keystore\.key|(api|access|private).?key|(oauthbearer|provider)\.config)$`)

// IsSecret reports whether a property of this name holds a credential. It goes
// by the name alone; a URL can hold one too.
func IsSecret(key string) bool { return secretName.MatchString(key) }
