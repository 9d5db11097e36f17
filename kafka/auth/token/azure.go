package token

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"topiclens/model"
)

// Azure asks the SDK's default credential chain for tokens of one scope.
func Azure(scope string) Source {
	return azureSource(scope, func() (azcore.TokenCredential, error) { return azidentity.NewDefaultAzureCredential(nil) })
}

// Entra is an application in Microsoft Entra ID. Without a secret, it proves
// itself by its federated workload identity.
type Entra struct {
	TenantID, ClientID, Scope string
	ClientSecret              model.Secret
}

// Source returns the source that asks Entra ID through client.
func (e Entra) Source(client *http.Client) Source {
	options := azcore.ClientOptions{Transport: client, Retry: policy.RetryOptions{MaxRetries: -1}} // client has its own retries
	return azureSource(e.Scope, func() (azcore.TokenCredential, error) {
		if e.ClientSecret == "" {
			return azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{
				ClientOptions: options, TenantID: e.TenantID, ClientID: e.ClientID,
			})
		}
		return azidentity.NewClientSecretCredential(e.TenantID, e.ClientID, e.ClientSecret.Reveal(),
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options})
	})
}

func azureSource(scope string, create func() (azcore.TokenCredential, error)) Source {
	create = sync.OnceValues(create)
	return func(ctx context.Context) (Token, error) {
		var answer azcore.AccessToken
		credential, err := create()
		if err == nil {
			answer, err = credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{scope}})
		}
		if err != nil {
			// The SDK's errors run to many lines.
			return Token{}, fmt.Errorf("no Azure token for %s: %s", scope, strings.Join(strings.Fields(err.Error()), " "))
		}
		return Token{Value: model.Secret(answer.Token), Expires: answer.ExpiresOn}, nil
	}
}
