package auth

import (
	"cmp"
	"context"
	"os"
	"regexp"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/aws"

	"topiclens/kafka/auth/token"
)

const awsSource = "the AWS credential chain"

var (
	// DataHub ships its two callbacks in more than one of its packages.
	mskCallback       = regexp.MustCompile(`^datahub_\w+\.\w+\.kafka_msk_iam[:.]oauth_cb$`)
	eventHubsCallback = regexp.MustCompile(`^datahub_\w+\.\w+\.kafka_eventhubs_auth[:.]oauth_cb$`)

	mskHost = regexp.MustCompile(`\.([a-z]+(?:-[a-z]+)+-\d+)\.(?:amazonaws\.com|api\.aws)\b`)
)

func awsChain(s *settings, seeds []string) *token.AWS {
	var ofHost string
	if match := mskHost.FindStringSubmatch(strings.Join(seeds, ",")); match != nil {
		ofHost = match[1]
	}
	return &token.AWS{
		Region:      cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), ofHost, "us-east-1"),
		Profile:     s.get(jaas + "awsProfileName").text(),
		RoleARN:     s.get(jaas + "awsRoleArn").text(),
		SessionName: s.get(jaas + "awsRoleSessionName").text(),
		ExternalID:  s.get(jaas + "awsRoleExternalId").text(),
		STSRegion:   s.get(jaas + "awsStsRegion").text(),
	}
}

// mskMechanism is the Java client's AWS_MSK_IAM, as against MSK's OAUTHBEARER tokens.
func mskMechanism(s *settings, seeds []string) sasl.Mechanism {
	chain := awsChain(s, seeds)
	return aws.ManagedStreamingIAM(func(ctx context.Context) (aws.Auth, error) {
		keys, err := chain.Credentials(ctx)
		return aws.Auth{AccessKey: keys.AccessKeyID, SecretKey: keys.SecretAccessKey, SessionToken: keys.SessionToken, UserAgent: "topiclens"}, err
	})
}

// eventHubsScope prefers the namespace's own scope, which Microsoft's Kafka samples use.
func eventHubsScope(seeds []string) string {
	for _, seed := range seeds {
		if host, _, _ := strings.Cut(seed, ":"); strings.Contains(host, ".servicebus.") {
			return "https://" + host + "/.default"
		}
	}
	return "https://eventhubs.azure.net/.default"
}
