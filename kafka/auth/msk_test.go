package auth

import (
	"os"
	"testing"
	"testing/synctest"

	"github.com/twmb/franz-go/pkg/sasl/aws"

	"topiclens/kafka/auth/token"
)

func TestTheMSKMechanismSignsAsFranzGoDoes(t *testing.T) {
	reference := aws.Auth{AccessKey: "STATIC", SecretKey: "s", SessionToken: "a+b/c=", UserAgent: "topiclens"}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	t.Setenv("AWS_PROFILE", "")
	t.Setenv("AWS_ACCESS_KEY_ID", reference.AccessKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", reference.SecretKey)
	t.Setenv("AWS_SESSION_TOKEN", reference.SessionToken)

	// On this clock, both sign in the same second. Neither connects to the address.
	synctest.Test(t, func(t *testing.T) {
		mechanism := mskMechanism{chain: &token.AWS{Region: "sa-east-1"}}
		for _, address := range []string{
			"b-1.eu-west-1.c2.kafka.ap-southeast-2.amazonaws.com:9098",
			"vpce-1.kafka.us-gov-west-1.vpce.amazonaws.com:9098",
			"b-1.shop.kafka.cn-north-1.amazonaws.com.cn:9098",
		} {
			_, want, _ := reference.AsManagedStreamingIAMMechanism().Authenticate(t.Context(), address)
			_, got, err := mechanism.Authenticate(t.Context(), address)
			if err != nil || string(got) != string(want) {
				t.Errorf("%s: %v\n got %s\nwant %s", address, err, got, want)
			}
		}
	})
}
