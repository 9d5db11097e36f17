package auth_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const (
	iamPackage = "software.amazon.msk.auth.iam."
	iamModule  = "sasl.jaas.config=" + iamPackage + "IAMLoginModule required "
)

var mskIAM = pairs{"security.protocol=SASL_PLAINTEXT", "sasl.mechanism=AWS_MSK_IAM"}

// useStaticAWSKeys cuts the credential chain off from whatever this machine has, and gives it test keys.
func useStaticAWSKeys(t *testing.T) {
	t.Helper()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	t.Setenv("AWS_ACCESS_KEY_ID", "STATIC")
	t.Setenv("AWS_SECRET_ACCESS_KEY", password)
}

func TestMSKUnderEachOfItsNames(t *testing.T) {
	useStaticAWSKeys(t)
	address, lastLogin := newOpenCluster(t)

	// With no region anywhere, DataHub's callback signs for us-east-1.
	callback := oauthBearer.with(
		"oauth_cb=datahub_actions.utils.kafka_msk_iam:oauth_cb",
		"sasl.oauthbearer.method=default",
	)
	expectOK(t, ping(t, address, callback))
	expectContains(t, decodeToken(lastLogin()),
		"https://kafka.us-east-1.amazonaws.com/?Action=kafka-cluster%3AConnect", "X-Amz-Credential=STATIC")

	// The broker's host name gives the region.
	broker := must(readBroker("b-1.shop.c2.kafka.ap-south-1.amazonaws.com:9098", callback))
	expectOK(t, pingWith(t, address, broker))
	expectContains(t, decodeToken(lastLogin()), "kafka.ap-south-1.")

	// Java's handler for tokens does the same, here with the region from the environment.
	t.Setenv("AWS_DEFAULT_REGION", "eu-west-1")
	const tokenHandler = "sasl.login.callback.handler.class=" + iamPackage + "IAMOAuthBearerLoginCallbackHandler"
	expectOK(t, ping(t, address, oauthBearer.with(oauthModule+";", tokenHandler)))
	expectContains(t, decodeToken(lastLogin()), "kafka.eu-west-1.")

	// Java also has a mechanism of its own.
	const clientHandler = "sasl.client.callback.handler.class=" + iamPackage + "IAMClientCallbackHandler"
	expectOK(t, ping(t, address, mskIAM.with(iamModule+";", clientHandler)))
	expectContains(t, lastLogin(), `"x-amz-credential":"STATIC/`)

	t.Setenv("AWS_ACCESS_KEY_ID", "")
	expectError(t, ping(t, address, callback), "authentication failed", "no AWS credentials")
}

// fakeSTS issues the access keys SESSION-1, SESSION-2 and so on. The first is about to expire.
type fakeSTS struct{ issued atomic.Int32 }

func (s *fakeSTS) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	number := s.issued.Add(1)
	lifetime := time.Hour
	if number == 1 {
		lifetime = time.Minute
	}
	expires := time.Now().Add(lifetime).UTC().Format(time.RFC3339)
	fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials>
		<AccessKeyId>%s-%d</AccessKeyId>
		<SecretAccessKey>s</SecretAccessKey>
		<SessionToken>t</SessionToken>
		<Expiration>%s</Expiration>
	</Credentials></AssumeRoleResult></AssumeRoleResponse>`, r.FormValue("RoleSessionName"), number, expires)
}

func TestExpiringAWSCredentialsAreRenewedEarlyUnderOneSessionName(t *testing.T) {
	useStaticAWSKeys(t)
	sts := new(fakeSTS)
	t.Setenv("AWS_ENDPOINT_URL", serve(t, sts))
	t.Setenv("AWS_REGION", "eu-west-1")
	address, lastLogin := newOpenCluster(t)

	broker := must(readBroker(address, mskIAM.with(iamModule+`awsRoleArn="arn:aws:iam::123456789012:role/reader";`)))
	if sts.issued.Load() != 0 {
		t.Error("credentials were fetched before any connection")
	}

	for _, accessKey := range []string{"topiclens-1/", "topiclens-2/", "topiclens-2/"} {
		expectOK(t, pingWith(t, address, broker))
		expectContains(t, lastLogin(), accessKey)
	}
}

func TestARolesOwnKeysAndTheProfilesRegionAreUsed(t *testing.T) {
	useStaticAWSKeys(t)
	t.Setenv("AWS_CONFIG_FILE", writeFile(t, "config", "[default]\nregion = eu-north-1\n"))
	var signedWith atomic.Value
	sts := new(fakeSTS)
	t.Setenv("AWS_ENDPOINT_URL", serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		signedWith.Store(r.Header.Get("Authorization") + " " + r.Header.Get("X-Amz-Security-Token"))
		sts.ServeHTTP(w, r)
	})))
	address, lastLogin := newOpenCluster(t)

	expectOK(t, ping(t, address, mskIAM.with(iamModule+`awsRoleArn="arn:aws:iam::123456789012:role/reader"
		awsRoleAccessKeyId="OWN" awsRoleSecretAccessKey="s" awsRoleSessionToken="own-session"
		awsStsRegion="us-west-2" awsAddDefaultProviders="false";`)))

	expectContains(t, fmt.Sprint(signedWith.Load()), "Credential=OWN/", "/us-west-2/sts/", "own-session")
	expectContains(t, lastLogin(), `"x-amz-credential":"topiclens-`, "/eu-north-1/kafka-cluster/")
}

func TestEventHubsAsksTheAzureChainForItsNamespace(t *testing.T) {
	// This fake Azure CLI returns the resource that it was asked for as the token.
	az := writeFile(t, "az", `#!/bin/sh
		while [ "$1" != --resource ]; do shift; done
		echo "{\"accessToken\": \"$2\", \"expires_on\": 9999999999}"`)
	t.Setenv("PATH", filepath.Dir(az))
	t.Setenv("AZURE_TOKEN_CREDENTIALS", "AzureCLICredential")
	address, lastLogin := newOpenCluster(t)
	callback := oauthBearer.with("oauth_cb=datahub_actions.utils.kafka_eventhubs_auth:oauth_cb")

	tests := []struct {
		bootstrap string
		resource  string
	}{
		{bootstrap: "shop.servicebus.windows.net:9093", resource: "https://shop.servicebus.windows.net"},
		{bootstrap: "proxy.test:9093", resource: "https://eventhubs.azure.net"},
	}
	for _, test := range tests {
		expectOK(t, pingWith(t, address, must(readBroker(test.bootstrap, callback))))
		expectContains(t, lastLogin(), "auth=Bearer "+test.resource)
	}
}
