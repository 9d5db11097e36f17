package token

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-msk-iam-sasl-signer-go/signer"
	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"topiclens/model"
	"topiclens/model/diag"
)

// defaultSessionName replaces the SDK's name for a role's session, which changes with each
// renewal. A broker drops a connection whose principal changes when it authenticates again.
const defaultSessionName = "topiclens"

// AWS is the SDK's default credential chain, optionally followed by a role.
// Every field is optional. It must not be copied after its first use.
type AWS struct {
	// Region is the profile's unless set, or else us-east-1.
	Region      string
	Profile     string
	RoleARN     string
	SessionName string
	ExternalID  string
	STSRegion   string
	// FIPS asks STS at its FIPS endpoint.
	FIPS bool
	// RoleKeys, if set, assume the role in place of the chain's keys.
	RoleKeys aws.Credentials

	mu    sync.Mutex
	chain aws.CredentialsProvider
}

// Credentials returns keys that are not about to expire.
func (a *AWS) Credentials(ctx context.Context) (aws.Credentials, error) {
	a.mu.Lock()
	defer a.mu.Unlock()

	if a.chain == nil {
		chain, err := a.loadChain(ctx)
		if err != nil {
			return aws.Credentials{}, diag.Errorf(diag.Authentication, "cannot read the AWS configuration: %w", err)
		}
		a.chain = chain
	}

	credentials, err := a.chain.Retrieve(ctx)
	if err != nil {
		return aws.Credentials{}, diag.Errorf(diag.Authentication, "no AWS credentials: %w", err).
			WithHint("check AWS_PROFILE, the access keys or the role")
	}
	return credentials, nil
}

func (a *AWS) loadChain(ctx context.Context) (aws.CredentialsProvider, error) {
	if a.Region == "" {
		profile, err := config.LoadDefaultConfig(ctx, config.WithSharedConfigProfile(a.Profile))
		if err != nil {
			return nil, err
		}
		a.Region = cmp.Or(profile.Region, "us-east-1")
	}

	sessionName := cmp.Or(a.SessionName, defaultSessionName)
	renewEarly := func(options *aws.CredentialsCacheOptions) { options.ExpiryWindow = renewalMargin }

	settings, err := config.LoadDefaultConfig(ctx,
		config.WithRegion(cmp.Or(a.STSRegion, a.Region)),
		config.WithSharedConfigProfile(a.Profile),
		config.WithCredentialsCacheOptions(renewEarly),
		config.WithAssumeRoleCredentialOptions(func(options *stscreds.AssumeRoleOptions) {
			options.RoleSessionName = cmp.Or(options.RoleSessionName, sessionName)
		}),
		config.WithWebIdentityRoleCredentialOptions(func(options *stscreds.WebIdentityRoleOptions) {
			options.RoleSessionName = cmp.Or(options.RoleSessionName, sessionName)
		}),
	)
	if err != nil {
		return nil, err
	}
	if a.RoleARN == "" {
		return settings.Credentials, nil
	}

	if a.RoleKeys.HasKeys() {
		settings.Credentials = credentials.StaticCredentialsProvider{Value: a.RoleKeys}
	}
	client := sts.NewFromConfig(settings, func(options *sts.Options) {
		if a.FIPS {
			options.EndpointOptions.UseFIPSEndpoint = aws.FIPSEndpointStateEnabled
		}
	})
	role := stscreds.NewAssumeRoleProvider(client, a.RoleARN, func(options *stscreds.AssumeRoleOptions) {
		options.RoleSessionName = sessionName
		if a.ExternalID != "" {
			options.ExternalID = &a.ExternalID
		}
	})
	return aws.NewCredentialsCache(role, renewEarly), nil
}

// MSK is the [Source] for Amazon MSK, whose token is a signed request to connect.
// The token has no expiry, so it is never cached: signing is cheap, and the keys may expire before it does.
func (a *AWS) MSK(ctx context.Context) (Token, error) {
	// The keys are fetched here because the signer would hide the hint of a failure in its own wording.
	credentials, err := a.Credentials(ctx)
	if err != nil {
		return Token{}, err
	}
	provider := aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return credentials, nil })

	value, _, err := signer.GenerateAuthTokenFromCredentialsProvider(ctx, a.Region, provider)
	if err != nil {
		return Token{}, diag.Errorf(diag.Authentication, "cannot sign the MSK token for region %q: %w", a.Region, err).
			WithHint("check AWS_REGION")
	}
	return Token{Value: model.Secret(value)}, nil
}

// SignConnect returns the message of the mechanism AWS_MSK_IAM: a signed
// request to connect to a host, as JSON. If region is empty, the chain's is taken.
func (a *AWS) SignConnect(ctx context.Context, host, region string) ([]byte, error) {
	credentials, err := a.Credentials(ctx)
	if err != nil {
		return nil, err
	}
	query := url.Values{"Action": {"kafka-cluster:Connect"}, "X-Amz-Expires": {"900"}}
	request := &http.Request{
		Method: http.MethodGet,
		URL:    &url.URL{Scheme: "https", Host: host, Path: "/", RawQuery: query.Encode()},
		Header: http.Header{},
	}
	emptyBody := sha256.Sum256(nil)
	signed, _, err := v4.NewSigner().PresignHTTP(ctx, credentials, request,
		hex.EncodeToString(emptyBody[:]), "kafka-cluster", cmp.Or(region, a.Region), time.Now())
	if err != nil {
		return nil, err
	}
	signedURL, err := url.Parse(signed)
	if err != nil {
		// The parser's error would quote the session token.
		return nil, diag.Errorf(diag.Invalid, "cannot sign a request for the host %q", host)
	}

	message := map[string]string{"version": "2020_10_22", "host": host, "user-agent": "topiclens"}
	for name, values := range signedURL.Query() {
		message[strings.ToLower(name)] = values[0]
	}
	return json.Marshal(message)
}
