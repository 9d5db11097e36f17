package token

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"topiclens/model"
)

// assumedLife is given to a token whose issuer does not say how long it lasts.
const assumedLife = 2 * time.Minute

// OIDC describes OAuth 2.0's client credentials grant.
type OIDC struct {
	Endpoint     string
	ClientID     string
	ClientSecret model.Secret
	// Scope and Audience are optional.
	Scope, Audience string
}

// Source returns the source that asks the endpoint through client.
func (o OIDC) Source(client *http.Client) (Source, error) {
	endpoint, err := url.Parse(o.Endpoint)
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("the token endpoint is not an http:// or https:// URL")
	}
	shown := endpoint.Scheme + "://" + endpoint.Host + endpoint.Path
	grant := &clientcredentials.Config{
		TokenURL: o.Endpoint, ClientID: o.ClientID, ClientSecret: o.ClientSecret.Reveal(), Scopes: strings.Fields(o.Scope),
	}
	if o.Audience != "" {
		grant.EndpointParams = url.Values{"audience": {o.Audience}}
	}
	return func(ctx context.Context) (Token, error) {
		answer, err := grant.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
		if err != nil {
			return Token{}, endpointError(shown, err)
		}
		if answer.Expiry.IsZero() {
			answer.Expiry = time.Now().Add(assumedLife)
		}
		return Token{Value: model.Secret(answer.AccessToken), Expires: answer.Expiry}, nil
	}, nil
}

// endpointError leaves out the body of a refusal, in which some issuers repeat the request.
func endpointError(endpoint string, err error) error {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		answer := strings.TrimSpace(fmt.Sprintf("%d %.40s", refusal.Response.StatusCode, refusal.ErrorCode))
		return fmt.Errorf("the token endpoint %s answered %s; check its address, the client id, the secret and the scope", endpoint, answer)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("no token from %s: %w", endpoint, err)
}
