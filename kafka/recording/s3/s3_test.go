package s3

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// store serves the bucket "runs", which is in eu-west-1, and returns its objects by path as sent.
func store(t *testing.T) *sync.Map {
	objects := new(sync.Map)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		refuse := func(status int, code string) {
			w.WriteHeader(status)
			fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
		}
		switch object, found := objects.Load(r.RequestURI); {
		case !strings.HasPrefix(r.RequestURI, "/runs/"):
			refuse(http.StatusForbidden, "AccessDenied")
		case !strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/s3/aws4_request"):
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
			refuse(http.StatusMovedPermanently, "PermanentRedirect")
		case r.Header.Get("X-Amz-Content-Sha256") != fmt.Sprintf("%x", sha256.Sum256(body)) || r.ContentLength != int64(len(body)):
			refuse(http.StatusBadRequest, "XAmzContentSHA256Mismatch")
		case r.Method == http.MethodPut:
			objects.Store(r.RequestURI, string(body))
		case found:
			fmt.Fprint(w, object)
		default:
			refuse(http.StatusNotFound, "NoSuchKey")
		}
	}))
	t.Cleanup(server.Close)
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL_S3": server.URL, "AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "key", "AWS_REGION": "us-east-1", "AWS_PROFILE": "",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
	return objects
}

func TestAFileGoesToABucketInAnotherRegionAndBack(t *testing.T) {
	objects, path := store(t), filepath.Join(t.TempDir(), "a.zip")
	if err := os.WriteFile(path, []byte("archive"), 0o600); err != nil {
		t.Fatal(err)
	}
	const address = "s3://runs/day=1/a b+é?.zip"
	if err := Upload(t.Context(), path, address); err != nil {
		t.Fatal(err)
	}
	if _, ok := objects.Load("/runs/day%3D1/a%20b%2B%C3%A9%3F.zip"); !ok {
		t.Error("the key is not escaped as S3 signs it")
	}
	var back strings.Builder
	if err := Download(t.Context(), address, &back); err != nil || back.String() != "archive" {
		t.Errorf("%q, %v", &back, err)
	}
}

func TestARefusalSaysWhatToCheck(t *testing.T) {
	store(t)
	for address, want := range map[string]string{
		"s3://runs/none.zip": "S3 answered 404 NoSuchKey; check the bucket and the key",
		"s3://other/a.zip":   "S3 answered 403 AccessDenied; check the credentials, the region and the bucket's policy",
		"s3://runs":          "the address names no object; write it like s3://BUCKET/KEY",
	} {
		if err := Download(t.Context(), address, io.Discard); fmt.Sprint(err) != want {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestAmazonsAddresses(t *testing.T) {
	for _, c := range [][3]string{
		{"eu-west-1", "runs", "https://runs.s3.eu-west-1.amazonaws.com/k"},
		{"eu-west-1", "runs.example", "https://s3.eu-west-1.amazonaws.com/runs.example/k"},
		{"cn-north-1", "runs", "https://runs.s3.cn-north-1.amazonaws.com.cn/k"},
	} {
		if got := address("", c[0], c[1], "k"); got != c[2] {
			t.Errorf("got %s, want %s", got, c[2])
		}
	}
}
