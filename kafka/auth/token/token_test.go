package token_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"topiclens/kafka/auth/token"
)

// inMemory answers every request itself, whatever host it names.
type inMemory http.HandlerFunc

func (handle inMemory) RoundTrip(request *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	recorder.Header().Set("Content-Type", "application/json")
	handle(recorder, request)
	response := recorder.Result()
	response.Request = request
	return response, nil
}

// issuer numbers its tokens from 1, and fails while *down.
func issuer(t *testing.T, seconds int, down *bool) (cache *token.Cache, requests *int) {
	t.Helper()
	requests = new(int)
	issued := 0
	source, err := token.OIDC{Endpoint: "https://idp.test/token"}.Source(&http.Client{Transport: inMemory(func(w http.ResponseWriter, _ *http.Request) {
		if *requests++; *down {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		issued++
		fmt.Fprintf(w, `{"access_token": "%d", "expires_in": %d}`, issued, seconds)
	})})
	if err != nil {
		t.Fatal(err)
	}
	return token.NewCache(source), requests
}

// after lets the bubble's clock run, and then expects a token, or "" for a failure.
func after(t *testing.T, wait time.Duration, source token.Source, want string) {
	t.Helper()
	<-time.After(wait)
	if got, err := source(t.Context()); got.Value.Reveal() != want || (err != nil) != (want == "") {
		t.Errorf("got %q, %v; want %q", got.Value.Reveal(), err, want)
	}
}

func TestTokenIsRenewedBeforeItExpires(t *testing.T) {
	for seconds, renewal := range map[int]time.Duration{2: time.Second, 3600: 55 * time.Minute, 0: time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			cache, _ := issuer(t, seconds, new(false))
			after(t, 0, cache.Get, "1")
			after(t, renewal-time.Millisecond, cache.Get, "1")
			after(t, time.Millisecond, cache.Get, "2")
		})
	}
}

func TestOldTokenServesThroughAnOutageUntilItExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		down := false
		cache, requests := issuer(t, 3600, &down)
		after(t, 0, cache.Get, "1")
		down = true
		after(t, 59*time.Minute, cache.Get, "1")
		after(t, time.Minute, cache.Get, "")
		before := *requests
		if after(t, 0, cache.Get, ""); *requests != before {
			t.Error("a failure was tried again at once")
		}
		down = false
		after(t, time.Second, cache.Get, "2")
	})
}

func TestManyRefusalsOfOneTokenFetchOneMore(t *testing.T) {
	cache, _ := issuer(t, 3600, new(false))
	first, _ := cache.Get(t.Context())
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() {
			after(t, 0, func(ctx context.Context) (token.Token, error) { return cache.Replace(ctx, first) }, "2")
		})
	}
	callers.Wait()
}

func TestOneCallersCancellationIsNotRemembered(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cache := token.NewCache(func(ctx context.Context) (token.Token, error) {
		cancel()
		return token.Token{Value: "t"}, ctx.Err()
	})
	if _, err := cache.Get(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	after(t, 0, cache.Get, "t")
}

func TestRotatedFileIsSeenAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	cache := token.NewCache(token.File(path))
	for _, value := range []string{"old", "new", ""} {
		if err := os.WriteFile(path, []byte(value+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		after(t, 0, cache.Get, value)
	}
}

// The address is what aws-msk-iam-sasl-signer-python 1.0.2 made of the same keys at the same time.
func TestMSKTokenIsSignedAsAWSSignsIt(t *testing.T) {
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_PROFILE": "", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"AWS_ACCESS_KEY_ID": "AKIDTEST", "AWS_SECRET_ACCESS_KEY": "test", "AWS_SESSION_TOKEN": "a+b/c",
	} {
		t.Setenv(name, value)
	}
	const address = "https://kafka.eu-west-1.amazonaws.com/?Action=kafka-cluster%3AConnect&X-Amz-Algorithm=AWS4-HMAC-SHA256" +
		"&X-Amz-Credential=AKIDTEST%2F20261225%2Feu-west-1%2Fkafka-cluster%2Faws4_request&X-Amz-Date=20261225T074128Z&X-Amz-Expires=900" +
		"&X-Amz-Security-Token=a%2Bb%2Fc&X-Amz-SignedHeaders=host" +
		"&X-Amz-Signature=b04a88fa3ef469ae91ffa128b97e7b1044ad0ca1a253f2c4fd8210c67541a0b3&User-Agent=topiclens"
	synctest.Test(t, func(t *testing.T) {
		signedAt := time.Date(2026, 12, 25, 7, 41, 28, 0, time.UTC)
		after(t, time.Until(signedAt), (&token.AWS{Region: "eu-west-1"}).MSK, base64.RawURLEncoding.EncodeToString([]byte(address)))
	})
}

func TestEntraTakesASecretOrAWorkloadIdentity(t *testing.T) {
	assertion := filepath.Join(t.TempDir(), "assertion")
	if err := os.WriteFile(assertion, []byte("federated"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AZURE_FEDERATED_TOKEN_FILE", assertion)
	client := &http.Client{Transport: inMemory(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/token") {
			fmt.Fprintf(w, `{"access_token": "for-%s", "expires_in": 3600}`, r.FormValue("client_secret")+r.FormValue("client_assertion"))
			return
		}
		fmt.Fprintf(w, `{"issuer": "%[1]s/v2.0", "token_endpoint": "%[1]s/token", "authorization_endpoint": "%[1]s/authorize",
			"tenant_discovery_endpoint": "%[1]s/v2.0/.well-known/openid-configuration"}`, "https://"+r.URL.Host+"/tenant")
	})}
	application := token.Entra{TenantID: "tenant", ClientID: "app", Scope: "api://gms/.default"}
	after(t, 0, application.Source(client), "for-federated")
	application.ClientSecret = "secret"
	after(t, 0, application.Source(client), "for-secret")
}
