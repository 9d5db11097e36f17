package auth

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"topiclens/kafka/auth/token"
	"topiclens/kafka/plugin"
	"topiclens/model"
	"topiclens/model/recipe"
)

// Server reads how to reach a DataHub server.
func Server(env Env, client *recipe.Client) (*Service, error) {
	client, err := resolveFromEnv(*client)
	if err != nil {
		return nil, fmt.Errorf("DataHub server: %w", err)
	}
	address, userInfo, err := splitURL(client.Server)
	if err != nil {
		return nil, fmt.Errorf("DataHub server: %w", err)
	}
	address = cloudAddress(address)
	service := newService(env, address)
	service.Transport.OutageBackoff = env.ServerBackoff
	service.Transport.Throttle = env.ServerThrottle
	service.Transport.Timeout = client.Timeout
	service.Transport.RetryStatuses = client.RetryStatusCodes
	service.setRetries(client.RetryMaxTimes)

	tlsErr := setServerTLS(service, client)
	credentialsErr := setServerCredentials(env, service, client, userInfo)
	if err := errors.Join(tlsErr, credentialsErr); err != nil {
		return nil, fmt.Errorf("DataHub at %s: %w", address, err)
	}
	return service, nil
}

// cloudHost captures the host and the path of an address at DataHub Cloud.
var cloudHost = regexp.MustCompile(`^https?://([\w.-]+\.acryl\.io)(?::8080)?(/.*)?$`)

// cloudAddress corrects an address at DataHub Cloud as DataHub's client does: its server is at /gms, behind TLS.
func cloudAddress(address string) string {
	match := cloudHost.FindStringSubmatch(address)
	if match == nil {
		return address
	}
	path := match[2]
	if path == "" || path == "/api/gms" {
		path = "/gms"
	}
	return "https://" + match[1] + path
}

func setServerTLS(service *Service, client *recipe.Client) (err error) {
	s := newSettings(map[string]model.Secret{
		"ca_certificate_path":     model.Secret(client.CACertificatePath),
		"client_certificate_path": model.Secret(client.ClientCertificatePath),
		"client_key_path":         model.Secret(client.ClientKeyPath),
	})
	if !service.usesTLS() {
		tlsGroup := propertyGroup{prefixes: []string{"ca_", "client_"}, unusedBecause: plainHTTPReason}
		service.Warnings, err = s.checkUnread("DataHub at "+service.URL, tlsGroup)
		return err
	}

	roots, err := loadRoots(s.get("ca_certificate_path"), setting{})
	if err != nil {
		return err
	}
	service.Transport.TLS = &tls.Config{RootCAs: roots, InsecureSkipVerify: client.DisableSSLVerification}
	identity := clientIdentity{certificate: s.get("client_certificate_path"), key: s.get("client_key_path")}
	return identity.addTo(service.Transport.TLS)
}

// setServerCredentials ranks credentials as DataHub does: a provider wins over
// extra headers, which win over the token. The address's user info and the system client come last.
func setServerCredentials(env Env, service *Service, client *recipe.Client, urlUserInfo model.Secret) error {
	a := newAuthorizer("ca_certificate_path", "client_certificate_path")
	if client.Token != "" {
		a.setBearer(client.Token)
	} else if urlUserInfo != "" {
		a.setBasic(urlUserInfo)
	} else if system := systemAuthorization(); system != "" {
		a.header.Set("Authorization", system)
	}
	for name, value := range client.ExtraHeaders {
		a.header.Set(name, strings.TrimSpace(value.Reveal()))
	}

	var provider tokenProvider
	var err error
	if client.Auth != nil {
		provider, err = serverTokenProvider(env, client.Auth)
	} else {
		provider.source, err = envTokenSource(service, client)
	}
	if err != nil {
		return err
	}
	if provider.source != nil {
		a.tokens = token.NewCache(provider.source)
		service.plugin = provider.plugin
	}
	service.Transport.Authorize = a.wrap
	return nil
}

// serverTokenProvider reads the `auth` block of a DataHub client.
func serverTokenProvider(env Env, block *recipe.Component) (tokenProvider, error) {
	switch block.Type {
	case "static", "pat":
		return staticProvider(block)
	case "k8s_oidc":
		return kubernetesProvider(block)
	case "oidc_client_credentials":
		return oidcProvider(block)
	case "azure_entra":
		return entraProvider(block)
	case "oauth_session":
		// Renewing a session rewrites DataHub's credentials file, so that is left to DataHub's own code.
		return pluginProvider(env, block, "datahub.ingestion.auth.oauth_session:OAuthSessionTokenProvider")
	}

	if !plugin.IsSpec(block.Type) {
		return tokenProvider{}, block.Errorf("type must be one of static, pat, k8s_oidc, " +
			"oidc_client_credentials, azure_entra, oauth_session, or a plug-in")
	}
	return pluginProvider(env, block, block.Type)
}

func staticProvider(block *recipe.Component) (tokenProvider, error) {
	var config struct {
		Token model.Secret `key:"token"`
		File  string       `key:"token_file"`
	}
	if err := block.Decode(&config); err != nil {
		return tokenProvider{}, err
	}

	hasToken := config.Token != ""
	hasFile := config.File != ""
	if hasToken == hasFile {
		return tokenProvider{}, block.Errorf("needs either token or token_file")
	}
	if hasFile {
		return tokenProvider{source: token.File(config.File)}, nil
	}
	return tokenProvider{source: token.Fixed(model.Secret(strings.TrimSpace(config.Token.Reveal())))}, nil
}

const kubernetesTokenFile = "/var/run/secrets/eks.amazonaws.com/serviceaccount/token"

func kubernetesProvider(block *recipe.Component) (tokenProvider, error) {
	var config struct {
		File string `key:"token_file"`
		// Audience is accepted but has no effect, as in DataHub.
		Audience string `key:"audience"`
	}
	if err := block.Decode(&config); err != nil {
		return tokenProvider{}, err
	}
	return tokenProvider{source: token.File(cmp.Or(config.File, kubernetesTokenFile))}, nil
}

func oidcProvider(block *recipe.Component) (tokenProvider, error) {
	var config struct {
		Endpoint     string       `key:"token_endpoint,required"`
		ClientID     string       `key:"client_id,required"`
		ClientSecret model.Secret `key:"client_secret,required"`
		Scope        string       `key:"scope"`
		Audience     string       `key:"audience"`
	}
	if err := block.Decode(&config); err != nil {
		return tokenProvider{}, err
	}
	source, err := token.OIDC(config).Source(issuerClient(nil, "SSL_CERT_FILE"))
	if err != nil {
		return tokenProvider{}, block.Errorf("%s", err)
	}
	return tokenProvider{source: source}, nil
}

func entraProvider(block *recipe.Component) (tokenProvider, error) {
	var config struct {
		TenantID     string       `key:"tenant_id,required"`
		ClientID     string       `key:"client_id,required"`
		Scope        string       `key:"scope,required"`
		ClientSecret model.Secret `key:"client_secret"`
	}
	if err := block.Decode(&config); err != nil {
		return tokenProvider{}, err
	}
	return tokenProvider{source: token.Entra(config).Source(issuerClient(nil, "SSL_CERT_FILE"))}, nil
}

func pluginProvider(env Env, block *recipe.Component, spec string) (tokenProvider, error) {
	tokens, err := plugin.NewProvider(spec, block.Config.Value(), env.PluginOutput)
	if err != nil {
		return tokenProvider{}, block.Errorf("%s", err)
	}
	return tokenProvider{source: tokens.Token, plugin: tokens}, nil
}
