package auth

import (
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"topiclens/model"
	"topiclens/model/secret"
)

// supportedNames lists the security properties that some configuration reads.
// With another mechanism, they only have no effect.
var supportedNames = strings.Fields(`
	security.protocol enable.ssl.certificate.verification ssl.endpoint.identification.algorithm
	ssl.protocol ssl.enabled.protocols
	ssl.ca.location ssl.ca.pem ssl.truststore.location ssl.truststore.password ssl.truststore.certificates
	ssl.certificate.location ssl.certificate.pem ssl.key.location ssl.key.pem ssl.key.password
	ssl.keystore.location ssl.keystore.password ssl.keystore.key ssl.keystore.certificate.chain
	sasl.mechanism sasl.mechanisms sasl.username sasl.password sasl.jaas.config
	sasl.login.callback.handler.class sasl.client.callback.handler.class
	sasl.oauthbearer.method sasl.oauthbearer.config sasl.oauthbearer.extensions sasl.oauthbearer.scope
	sasl.oauthbearer.token.endpoint.url sasl.oauthbearer.grant.type
	sasl.oauthbearer.jwt.retriever.class bearer.auth.custom.provider.class
	sasl.oauthbearer.assertion.file sasl.oauthbearer.assertion.algorithm
	sasl.oauthbearer.assertion.private.key.file sasl.oauthbearer.assertion.private.key.pem
	sasl.oauthbearer.assertion.private.key.passphrase
	sasl.oauthbearer.assertion.template.file sasl.oauthbearer.assertion.jwt.template.file
	sasl.oauthbearer.assertion.claim.aud sasl.oauthbearer.assertion.claim.iss sasl.oauthbearer.assertion.claim.sub
	sasl.oauthbearer.assertion.claim.jti.include
	sasl.oauthbearer.client.id sasl.oauthbearer.client.credentials.client.id
	sasl.oauthbearer.client.secret sasl.oauthbearer.client.credentials.client.secret
	enable.sasl.oauthbearer.unsecure.jwt oauth_cb https.ca.location https.ca.pem
	sasl.kerberos.service.name sasl.kerberos.principal sasl.kerberos.keytab
	basic.auth.credentials.source basic.auth.user.info
	bearer.auth.credentials.source bearer.auth.token bearer.auth.issuer.endpoint.url
	bearer.auth.client.id bearer.auth.client.secret bearer.auth.scope
	bearer.auth.logical.cluster bearer.auth.identity.pool.id`)

// harmlessName matches the properties that only tune another client or belong to a
// broker's own configuration. Ignoring them weakens nothing.
var harmlessName = regexp.MustCompile(`^(` + strings.Join([]string{
	`.*\.(ms|seconds)`,
	`ssl\.((key|trust)store\.type|(key|trust)manager\.algorithm|secure\.random\.implementation|client\.auth)`,
	`sasl\.(login\.refresh\..*|enabled\.mechanisms)`,
	`(sasl\.mechanism|security)\.inter\.broker\.protocol`,
	`sasl\.kerberos\.(kinit\.cmd|min\.time\.before\.relogin|ticket\.renew\..*)`,
	`(sasl\.oauthbearer|bearer\.auth)\.((scope|sub)\.claim\.name|header\.urlencode)`,
	jaasPrefix + `(user_.*|debug|storeKey|useKeyTab|useTicketCache)`,
	jaasPrefix + `(renewTGT|renewTicket|doNotPrompt|refreshKrb5Config|isInitiator|client)`,
	jaasPrefix + `(username|password|serviceName|principal|keyTab|ticketCache)`,
	jaasPrefix + `(clientId|clientSecret|scope|unsecuredLogin.*)`,
	strimziPrefix + `(client\.(id|secret)|token\.endpoint\.uri|scope|audience|ssl\.truststore\..*)`,
	strimziPrefix + `((access|refresh)\.token|client\.assertion)(\.location)?`,
	strimziPrefix + `(client\.(assertion|credentials\.grant)\.type|password\.grant\.(username|password))`,
	strimziPrefix + `((fallback\.)?username\.prefix|force\.jsonpath\..*|tokens\.not\.jwt|config\.id)`,
	strimziPrefix + `(.*\.claim|access\.token\.is\.jwt|http\.retr.*|include\.accept\.header|enable\.metrics)`,
	strimziPrefix + `ssl\.(endpoint\.identification\.algorithm|secure\.random\.implementation)`,
	jaasPrefix + `(awsDebugCreds|awsMaxRetries|awsMaxBackOffTimeMs|awsAddDefaultProviders|awsMskRegionProvider)`,
	jaasPrefix + `ssl\.truststore\.type`,
}, "|") + `)$`)

func isKnown(name string) bool {
	return slices.Contains(supportedNames, name) || harmlessName.MatchString(name)
}

// unsupportedError explains why a security property that is not known stops the connection.
func unsupportedError(name string) error {
	if strings.HasPrefix(name, "proxy") {
		return invalidf("%s is not supported", name).WithHint("set HTTPS_PROXY or HTTP_PROXY instead")
	}

	// The names share long prefixes, so only a very near one is likely to be a typo.
	// ssl.crl.location is that near to ssl.ca.location, but is a real property.
	nearest := model.Nearest(name, supportedNames)
	if levenshtein.ComputeDistance(name, nearest) <= 2 && name != "ssl.crl.location" {
		return invalidf("%s is not a known property", name).WithHintf("did you mean %s?", nearest)
	}
	return invalidf("%s is a security setting that is not supported", name).
		WithHint("remove it to connect without it")
}

// IsSecret reports whether a property of this name holds a credential. It goes
// by the name alone, so it misses a password in a URL.
func IsSecret(key string) bool { return secret.IsProperty(key) }
