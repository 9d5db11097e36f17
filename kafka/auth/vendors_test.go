package auth_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/twmb/franz-go/pkg/kfake"

	"topiclens/kafka/auth"
	"topiclens/model/recipe"
)

// formIssuer gives a token that spells out the request. Like Google's local server, it gives fractional seconds.
var formIssuer = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm()
	id, secret, _ := r.BasicAuth()
	fmt.Fprintf(w, `{"access_token": "%s:%s&%s", "expires_in": 3599.123456}`, id, secret, r.Form.Encode())
})

func TestClientFilesOfVendors(t *testing.T) {
	useStaticAWSKeys(t)
	t.Setenv("AWS_CONFIG_FILE", writeFile(t, "config", "[default]\nregion = eu-north-1\n"))
	address, lastLogin := newOpenCluster(t)
	issuer := serve(t, formIssuer)
	const strimzi = "sasl.login.callback.handler.class=" +
		"io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler\n" +
		oauthModule + `oauth.token.endpoint.uri="ISSUER" oauth.client.id="app" `
	const kafkaPackage = "org.apache.kafka.common.security.oauthbearer."

	tests := []struct {
		name string
		file string
		want string
	}{
		{
			name: "Strimzi with a secret",
			file: strimzi + `\
				oauth.client.secret="s" oauth.scope="kafka" oauth.audience="shop" oauth.username.claim="name" \
				oauth.ssl.endpoint.identification.algorithm="" oauth.sasl.extension.zone="z" ;`,
			want: "app:s&audience=shop&grant_type=client_credentials&scope=kafka|zone=z|",
		},
		{
			name: "Strimzi with a refresh token",
			file: strimzi + `oauth.refresh.token="r";`,
			want: "client_id=app&grant_type=refresh_token&refresh_token=r|",
		},
		{
			name: "Strimzi with a password",
			file: strimzi + `oauth.client.secret="s" ` +
				`oauth.password.grant.username="ann" oauth.password.grant.password="p";`,
			want: "app:s&grant_type=password&password=p&username=ann|",
		},
		{
			name: "Strimzi with an assertion",
			file: strimzi + `oauth.client.assertion.location="FILE";`,
			want: "client_assertion=abc&client_assertion_type=urn",
		},
		{
			name: "Strimzi with an access token, which wins over a refresh token",
			file: strimzi + `oauth.access.token="t" oauth.refresh.token="r" oauth.config.id="c";`,
			want: "auth=Bearer t|",
		},
		{
			name: "Strimzi with another name for the grant",
			file: strimzi + `oauth.client.secret="s" oauth.client.credentials.grant.type="kubernetes";`,
			want: "app:s&grant_type=kubernetes|",
		},
		{
			name: "an assertion in place of the secret",
			file: `sasl.oauthbearer.token.endpoint.url=ISSUER
				sasl.oauthbearer.client.credentials.client.id=app
				sasl.oauthbearer.client.credentials.client.secret=s
				sasl.oauthbearer.assertion.file=FILE`,
			want: " :&client_assertion=abc&client_assertion_type=urn%3Aietf%3Aparams%3Aoauth%3A" +
				"client-assertion-type%3Ajwt-bearer&client_id=app&grant_type=client_credentials|",
		},
		{
			name: "Google's local server",
			file: `sasl.oauthbearer.token.endpoint.url=HOST
				sasl.oauthbearer.client.id=unused
				sasl.oauthbearer.client.secret=unused
				sasl.oauthbearer.method=oidc`,
			want: "unused:unused&grant_type=client_credentials|",
		},
		{
			name: "Confluent Cloud with Kafka 4",
			file: `sasl.oauthbearer.token.endpoint.url=ISSUER
				sasl.login.callback.handler.class=` + kafkaPackage + `OAuthBearerLoginCallbackHandler
				sasl.oauthbearer.jwt.retriever.class=` + kafkaPackage + `ClientCredentialsJwtRetriever
				sasl.oauthbearer.client.credentials.client.id=app
				sasl.oauthbearer.client.credentials.client.secret=s
				` + oauthModule + `extension_logicalCluster='lkc' extension_identityPoolId='pool';`,
			want: "app:s&grant_type=client_credentials|identityPoolId=pool|logicalCluster=lkc|",
		},
		{
			name: "a JWT bearer grant",
			file: `sasl.oauthbearer.token.endpoint.url=ISSUER
				sasl.oauthbearer.jwt.retriever.class=` + kafkaPackage + `JwtBearerJwtRetriever
				sasl.oauthbearer.assertion.file=FILE`,
			want: "assertion=abc&grant_type=urn%3Aietf%3Aparams%3Aoauth%3Agrant-type%3Ajwt-bearer|",
		},
		{
			name: "the handler of Kafka 3",
			file: `sasl.oauthbearer.token.endpoint.url=ISSUER
				sasl.login.callback.handler.class=` + kafkaPackage + `secured.OAuthBearerLoginCallbackHandler
				` + oauthModule + `clientId="app" clientSecret="s" scope="kafka";`,
			want: "app:s&grant_type=client_credentials&scope=kafka|",
		},
		{
			name: "MSK with the region in the profile",
			file: "sasl.login.callback.handler.class=" + iamPackage + "IAMOAuthBearerLoginCallbackHandler",
			want: base64.RawURLEncoding.EncodeToString([]byte("https://kafka.eu-north-1")),
		},
	}
	placeholders := strings.NewReplacer(
		"ISSUER", issuer, "HOST", strings.TrimPrefix(issuer, "http://"), "FILE", writeFile(t, "jwt", "abc\n"))
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			text := strings.Join(oauthBearer.with(placeholders.Replace(test.file)), "\n")
			properties, _, err := auth.ReadProperties("client.properties", []byte(text))
			expectOK(t, err)
			broker, err := auth.Kafka(auth.Env{}, address, properties)
			expectOK(t, err)

			expectOK(t, pingWith(t, address, broker))
			expectContains(t, lastLogin(), test.want)
		})
	}
}

func TestStrimzisVariablesWinOverItsOptions(t *testing.T) {
	t.Setenv("OAUTH_ACCESS_TOKEN", "variable")
	address, lastLogin := newOpenCluster(t)

	expectOK(t, ping(t, address, oauthBearer.with(
		"sasl.login.callback.handler.class=io.strimzi.kafka.oauth.client.JaasClientOauthLoginCallbackHandler",
		oauthModule+`oauth.access.token="option";`)))

	expectContains(t, lastLogin(), "auth=Bearer variable|")
}

func TestAnAssertionIsSignedWithAPrivateKey(t *testing.T) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	issuer := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		publicKey := func(*jwt.Token) (any, error) { return key.Public(), nil }
		assertion, err := jwt.Parse(r.FormValue("assertion"), publicKey, jwt.WithExpirationRequired())
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnauthorized)
			return
		}
		fmt.Fprintf(w, `{"access_token": "%v %v"}`, assertion.Header, assertion.Claims)
	}))
	address, lastLogin := newOpenCluster(t)
	keyFile := writeFile(t, "key.pem", encodePEM("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key))))
	const prefix = "sasl.oauthbearer.assertion."
	settings := oauthBearer.with(
		"sasl.oauthbearer.token.endpoint.url="+issuer,
		"sasl.oauthbearer.grant.type=urn:ietf:params:oauth:grant-type:jwt-bearer",
		prefix+"private.key.file="+keyFile,
		prefix+"template.file="+writeFile(t, "t.json", `{"header": {"kid": "k1"}, "payload": {"sub": "shop"}}`),
		prefix+"claim.iss=app",
		prefix+"claim.sub=overruled",
		prefix+"claim.jti.include=true",
	)

	expectOK(t, ping(t, address, settings.with(prefix+"algorithm=ES256")))
	expectContains(t, lastLogin(), "alg:ES256 kid:k1 typ:JWT", "iss:app jti:", "sub:shop")

	expectError(t, ping(t, address, settings), "RS256 needs an RSA key")
}

func TestGoogleSignsInWithAServiceAccountKey(t *testing.T) {
	issuer := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"access_token": "access", "expires_in": 3600}`)
	}))
	privateKey := must(rsa.GenerateKey(rand.Reader, 1024))
	key := must(json.Marshal(map[string]string{
		"type":         "service_account",
		"client_email": "reader@shop.test",
		"private_key":  encodePEM("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(privateKey)),
		"token_uri":    issuer,
	}))
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", writeFile(t, "key.json", key))
	t.Setenv("GOOGLE_MANAGED_KAFKA_AUTH_PRINCIPAL", "")
	address, lastLogin := newOpenCluster(t)
	const googlePackage = "com.google.cloud.hosted.kafka.auth."

	handler := "sasl.login.callback.handler.class=" + googlePackage + "GcpLoginCallbackHandler"
	expectOK(t, ping(t, address, oauthBearer.with(handler, oauthModule+";")))
	expectContains(t, decodeToken(lastLogin()), `"sub":"reader@shop.test"`, `"iss":"Google"`)
	expectContains(t, lastLogin(), "."+base64.RawURLEncoding.EncodeToString([]byte("access"))+"|")

	registry := must(auth.Registry(auth.Env{}, serve(t, echo), pairs{
		"bearer.auth.credentials.source=CUSTOM",
		"bearer.auth.custom.provider.class=" + googlePackage + "GcpBearerAuthCredentialProvider",
	}.properties()))
	expectContains(t, must(post(t, registry)), "Bearer access")
}

func TestTheRegistryInheritsTheBrokersOAuth(t *testing.T) {
	_, _, _, inherited := auth.Split(oauthBearer.with(
		"sasl.oauthbearer.token.endpoint.url="+serve(t, formIssuer),
		oauthModule+`clientId='app' clientSecret='s' extension_logicalCluster='lkc' extension_identityPoolId='pool';`,
		"bearer.auth.credentials.source=SASL_OAUTHBEARER_INHERIT",
		"bearer.auth.logical.cluster=lsrc",
	).properties())

	registry := must(auth.Registry(auth.Env{}, serve(t, echo), inherited))

	expectContains(t, must(post(t, registry)), "Bearer app:s&", "Pool-Id:[pool]", "Cluster:[lsrc]")
}

func TestABrokerCertificateWithOnlyACommonName(t *testing.T) {
	ca := newAuthority("ca")
	tests := []struct {
		name       string
		commonName string
		dnsNames   []string
		issuer     *keyPair
		wantErr    string
	}{
		{name: "this host", commonName: "127.0.0.1", issuer: ca},
		{name: "another host", commonName: "127.0.0.2", issuer: ca, wantErr: "another host"},
		{name: "with a SAN", commonName: "127.0.0.1", dnsNames: []string{"b"}, issuer: ca, wantErr: "another host"},
		{name: "another authority", commonName: "127.0.0.1", issuer: newAuthority("other"), wantErr: "not trusted"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			template := &x509.Certificate{
				Subject:  pkix.Name{CommonName: test.commonName},
				DNSNames: test.dnsNames,
				NotAfter: time.Now().Add(time.Hour),
			}
			key := newAuthority("broker").key
			issuer := test.issuer
			der := must(x509.CreateCertificate(rand.Reader, template, issuer.certificate, key.Public(), issuer.key))
			certificates := []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}
			_, address := newCluster(t, kfake.TLS(&tls.Config{Certificates: certificates}))

			err := ping(t, address, pairs{"security.protocol=SSL", "ssl.ca.pem=" + ca.certificatePEM()})

			expectOutcome(t, err, test.wantErr)
		})
	}
}

func TestDataHubCloudAddresses(t *testing.T) {
	for given, want := range map[string]string{
		"https://shop.acryl.io":         "https://shop.acryl.io/gms",
		"http://shop.acryl.io:8080/":    "https://shop.acryl.io/gms",
		"https://shop.acryl.io/api/gms": "https://shop.acryl.io/gms",
		"https://shop.acryl.io/gms":     "https://shop.acryl.io/gms",
		"http://acryl.io.test:8080":     "http://acryl.io.test:8080",
	} {
		if got := must(auth.Server(auth.Env{}, &recipe.Client{Server: given})).URL; got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}

func TestDataHubsVariables(t *testing.T) {
	send := func(client recipe.Client) string { return must(post(t, must(auth.Server(auth.Env{}, &client)))) }
	host, port, _ := strings.Cut(strings.TrimPrefix(serve(t, echo), "http://"), ":")
	t.Setenv("DATAHUB_GMS_URL", "")
	t.Setenv("DATAHUB_GMS_TOKEN", "")
	t.Setenv("DATAHUB_GMS_HOST", host)
	t.Setenv("DATAHUB_GMS_PORT", port)
	t.Setenv("DATAHUB_SYSTEM_CLIENT_ID", "system")
	t.Setenv("DATAHUB_SYSTEM_CLIENT_SECRET", "s")
	fromEnv := recipe.Client{Server: "__from_env__"}
	expectContains(t, send(fromEnv), "[Basic system:s]")

	t.Setenv("DATAHUB_GMS_TOKEN", "static")
	expectContains(t, send(fromEnv), "[Bearer static]")

	t.Setenv("DATAHUB_AUTH_TYPE", "oidc_client_credentials")
	_, err := auth.Server(auth.Env{}, &fromEnv)
	expectError(t, err, "needs DATAHUB_AUTH_TOKEN_ENDPOINT")

	t.Setenv("DATAHUB_AUTH_TOKEN_ENDPOINT", serve(t, formIssuer))
	t.Setenv("DATAHUB_AUTH_CLIENT_ID", "app")
	t.Setenv("DATAHUB_AUTH_CLIENT_SECRET", "s")
	expectContains(t, send(fromEnv), "[Bearer app:s&")
	expectContains(t, send(recipe.Client{Server: "__from_env__", Token: "own"}), "[Bearer own]")
	if other := send(recipe.Client{Server: serve(t, echo)}); strings.Contains(other, "Bearer") {
		t.Errorf("another server got a token: %s", other)
	}
}
