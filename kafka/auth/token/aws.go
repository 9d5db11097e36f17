package token

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"topiclens/model"
)

const (
	// defaultSession replaces the SDK's name, which changes with each renewal. A
	// broker drops a connection whose principal changes when it authenticates again.
	defaultSession = "topiclens"
	mskTokenLife   = 15 * time.Minute
)

// AWS is the SDK's default credential chain, optionally followed by a role.
// Only Region is required. It must not be copied after its first use.
type AWS struct {
	Region, Profile                             string
	RoleARN, SessionName, ExternalID, STSRegion string

	mu    sync.Mutex
	chain aws.CredentialsProvider
}

// Credentials returns keys that are not about to expire.
func (a *AWS) Credentials(ctx context.Context) (credentials aws.Credentials, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.chain == nil {
		if a.chain, err = a.load(ctx); err != nil {
			return credentials, fmt.Errorf("cannot read the AWS configuration: %w", err)
		}
	}
	if credentials, err = a.chain.Retrieve(ctx); err != nil {
		return credentials, fmt.Errorf("no AWS credentials: %w; check AWS_PROFILE, the access keys or the role", err)
	}
	return credentials, nil
}

func (a *AWS) load(ctx context.Context) (aws.CredentialsProvider, error) {
	session := cmp.Or(a.SessionName, defaultSession)
	early := func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = margin }
	loaded, err := config.LoadDefaultConfig(ctx,
		config.WithRegion(cmp.Or(a.STSRegion, a.Region)),
		config.WithSharedConfigProfile(a.Profile),
		config.WithCredentialsCacheOptions(early),
		config.WithAssumeRoleCredentialOptions(func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName = cmp.Or(o.RoleSessionName, session)
		}),
		config.WithWebIdentityRoleCredentialOptions(func(o *stscreds.WebIdentityRoleOptions) {
			o.RoleSessionName = cmp.Or(o.RoleSessionName, session)
		}))
	if err != nil || a.RoleARN == "" {
		return loaded.Credentials, err
	}
	role := stscreds.NewAssumeRoleProvider(sts.NewFromConfig(loaded), a.RoleARN, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName = session
		if a.ExternalID != "" {
			o.ExternalID = &a.ExternalID
		}
	})
	return aws.NewCredentialsCache(role, early), nil
}

// MSK is the [Source] for Amazon MSK, whose token is a signed request to connect.
// It leaves the expiry unknown: signing is cheap, and the keys may end first.
func (a *AWS) MSK(ctx context.Context) (Token, error) {
	credentials, err := a.Credentials(ctx)
	if err != nil {
		return Token{}, err
	}
	address := fmt.Sprintf("https://kafka.%s.amazonaws.com/?Action=kafka-cluster%%3AConnect&X-Amz-Expires=%.0f", a.Region, mskTokenLife.Seconds())
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return Token{}, fmt.Errorf("%q is not an AWS region", a.Region)
	}
	emptyBody := fmt.Sprintf("%x", sha256.Sum256(nil))
	signed, _, err := v4.NewSigner().PresignHTTP(ctx, credentials, request, emptyBody, "kafka-cluster", a.Region, time.Now())
	if err != nil {
		return Token{}, fmt.Errorf("cannot sign the MSK token: %w", err)
	}
	return Token{Value: model.Secret(base64.RawURLEncoding.EncodeToString([]byte(signed + "&User-Agent=topiclens")))}, nil
}
