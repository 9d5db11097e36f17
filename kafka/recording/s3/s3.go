// Package s3 copies one file to or from Amazon S3, or a store that speaks its
// protocol. Credentials, region and endpoint come from the AWS SDK's usual settings.
//
// A copy is whole or it fails; the error says what to check.
package s3

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/encoding/httpbinding"
)

// maxUpload is the most that S3 takes in one request.
const maxUpload = 5 << 30

var (
	location   = regexp.MustCompile(`(?s)^s3://([\w.-]+)/(.+)$`)
	regionName = regexp.MustCompile(`^[a-z0-9-]+$`)
	// hostLabel is a bucket name that fits Amazon's wildcard certificate.
	hostLabel = regexp.MustCompile(`^[a-z0-9-]+$`)
)

// IsURL reports whether a path is meant for S3.
func IsURL(path string) bool { return strings.HasPrefix(path, "s3://") }

// Upload copies a local file to s3://BUCKET/KEY.
func Upload(ctx context.Context, path, to string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // it is only read
	sum := sha256.New()
	size, err := io.Copy(sum, file)
	if err != nil {
		return err
	}
	if size > maxUpload {
		return errors.New("it is larger than the 5 GiB of one request; copy it with `aws s3 cp`")
	}
	return transfer{method: http.MethodPut, body: io.NewSectionReader(file, 0, size), sum: sum.Sum(nil), answer: io.Discard}.do(ctx, to)
}

// Download copies s3://BUCKET/KEY to a writer.
func Download(ctx context.Context, from string, to io.Writer) error {
	return transfer{method: http.MethodGet, sum: sha256.New().Sum(nil), answer: to}.do(ctx, from)
}

// transfer does not go through package transport, which holds a whole answer in memory.
type transfer struct {
	method string
	body   *io.SectionReader
	sum    []byte
	answer io.Writer
}

func (t transfer) do(ctx context.Context, object string) error {
	parts := location.FindStringSubmatch(object)
	if parts == nil {
		return errors.New("the address names no object; write it like s3://BUCKET/KEY")
	}
	settings, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return fmt.Errorf("cannot read the AWS configuration: %w; check AWS_PROFILE", err)
	}
	settings.Region = cmp.Or(settings.Region, "us-east-1")
	response, err := t.send(ctx, settings, parts[1], parts[2])
	if err != nil {
		return err
	}
	// A bucket in another region says which.
	if region := response.Header.Get("X-Amz-Bucket-Region"); response.StatusCode != http.StatusOK && region != settings.Region && regionName.MatchString(region) {
		_ = response.Body.Close()
		settings.Region = region
		if response, err = t.send(ctx, settings, parts[1], parts[2]); err != nil {
			return err
		}
	}
	defer response.Body.Close() //nolint:errcheck // it is only read
	if response.StatusCode != http.StatusOK {
		return refusal(response)
	}
	if _, err := io.Copy(t.answer, response.Body); err != nil {
		return fmt.Errorf("the copy broke off: %w; try again", err)
	}
	return nil
}

func (t transfer) send(ctx context.Context, settings aws.Config, bucket, key string) (*http.Response, error) {
	credentials, err := settings.Credentials.Retrieve(ctx)
	if err != nil {
		return nil, fmt.Errorf("no AWS credentials: %w; check AWS_PROFILE, the access keys or the role", err)
	}
	endpoint := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), aws.ToString(settings.BaseEndpoint))
	request, err := http.NewRequestWithContext(ctx, t.method, address(endpoint, settings.Region, bucket, key), nil)
	if err != nil {
		return nil, errors.New("the S3 endpoint is not a URL; check AWS_ENDPOINT_URL and AWS_REGION")
	}
	if t.body != nil {
		request.Body, request.ContentLength = io.NopCloser(io.NewSectionReader(t.body, 0, t.body.Size())), t.body.Size()
	}
	sum := hex.EncodeToString(t.sum)
	request.Header.Set("X-Amz-Content-Sha256", sum)
	// Unlike other services, S3 signs the path as it is sent.
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	if err := signer.SignHTTP(ctx, credentials, request, sum, "s3", settings.Region, time.Now()); err != nil {
		return nil, err
	}
	// The SDK's client trusts AWS_CA_BUNDLE, and is only there if that is set.
	client := settings.HTTPClient
	if client == nil {
		client = &http.Client{
			Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, ResponseHeaderTimeout: time.Minute, TLSHandshakeTimeout: 10 * time.Second, DisableKeepAlives: true},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}
	}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach S3 at %s: %w; check the network and AWS_ENDPOINT_URL", request.URL.Host, failure.Err)
	}
	return response, err
}

func address(endpoint, region, bucket, key string) string {
	key = httpbinding.EscapePath(key, false)
	host := "s3." + region + ".amazonaws.com"
	if strings.HasPrefix(region, "cn-") {
		host += ".cn"
	}
	if endpoint == "" && hostLabel.MatchString(bucket) {
		return "https://" + bucket + "." + host + "/" + key
	}
	return strings.TrimRight(cmp.Or(endpoint, "https://"+host), "/") + "/" + bucket + "/" + key
}

// refusal gives only the answer's code, since its message can repeat a key's id.
func refusal(response *http.Response) error {
	var answer struct{ Code string }
	_ = xml.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&answer) // the status will do
	remedy := "try again"
	switch status := response.StatusCode; {
	case status == http.StatusNotFound:
		remedy = "check the bucket and the key"
	case status < http.StatusInternalServerError:
		remedy = "check the credentials, the region and the bucket's policy"
	}
	return fmt.Errorf("S3 answered %d %s; %s", response.StatusCode, cmp.Or(answer.Code, http.StatusText(response.StatusCode)), remedy)
}
