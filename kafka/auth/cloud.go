package auth

import (
	"cmp"
	"os"
	"regexp"
	"strings"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"

	"topiclens/kafka/auth/token"
)

const awsSource = "the AWS credential chain"

var (
	// DataHub ships its two callbacks in more than one of its packages.
	mskCallback       = regexp.MustCompile(`^datahub_\w+\.\w+\.kafka_msk_iam[:.]oauth_cb$`)
	eventHubsCallback = regexp.MustCompile(`^datahub_\w+\.\w+\.kafka_eventhubs_auth[:.]oauth_cb$`)

	// regionInName matches the name of a region, such as us-east-1 or us-gov-west-1.
	regionInName = regexp.MustCompile(
		`\b(?:eusc-)?[a-z]{2}(?:-gov|-iso[a-z]?)?-(?:central|north|south|(?:north|south)?(?:east|west))-\d+\b`)
)

// regionOfHost returns the last AWS region in a broker's host name, or "". The cluster's own name comes before it.
func regionOfHost(host string) string {
	regions := regionInName.FindAllString(strings.ToLower(host), -1)
	if len(regions) == 0 {
		return ""
	}
	return regions[len(regions)-1]
}

// awsChain returns the AWS credential chain with the profile and the role that the JAAS entry names.
func awsChain(s *settings, seeds []string) *token.AWS {
	brokerRegion := regionOfHost(strings.Join(seeds, ","))
	return &token.AWS{
		Region:      cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"), brokerRegion),
		Profile:     s.get(jaasPrefix + "awsProfileName").text(),
		RoleARN:     s.get(jaasPrefix + "awsRoleArn").text(),
		SessionName: s.get(jaasPrefix + "awsRoleSessionName").text(),
		ExternalID:  s.get(jaasPrefix + "awsRoleExternalId").text(),
		STSRegion:   s.get(jaasPrefix + "awsStsRegion").text(),
		FIPS:        strings.EqualFold(s.get(jaasPrefix+"awsShouldUseFips").text(), "true"),
		RoleKeys: awssdk.Credentials{
			AccessKeyID:     s.get(jaasPrefix + "awsRoleAccessKeyId").text(),
			SecretAccessKey: s.get(jaasPrefix + "awsRoleSecretAccessKey").text(),
			SessionToken:    s.get(jaasPrefix + "awsRoleSessionToken").text(),
		},
	}
}

// eventHubsScope returns the scope of a token for Event Hubs. It prefers
// the namespace's own scope, which Microsoft's Kafka samples use.
func eventHubsScope(seeds []string) string {
	for _, seed := range seeds {
		host, _, _ := strings.Cut(seed, ":")
		if strings.Contains(host, ".servicebus.") {
			return "https://" + host + "/.default"
		}
	}
	return "https://eventhubs.azure.net/.default"
}

// googleCredentials returns Google's application default credentials.
func googleCredentials() token.Google {
	return token.Google{Client: issuerClient(nil, "SSL_CERT_FILE")}
}
