package auth

import (
	"context"
	"errors"
	"net"

	"github.com/twmb/franz-go/pkg/sasl"

	"topiclens/kafka/auth/token"
)

// mskMechanism is the Java client's AWS_MSK_IAM. Other clients reach MSK with OAUTHBEARER tokens.
// franz-go's own cannot be given a region, which a broker behind a private name needs.
type mskMechanism struct{ chain *token.AWS }

// Name implements [sasl.Mechanism].
func (mskMechanism) Name() string { return "AWS_MSK_IAM" }

// Authenticate implements [sasl.Mechanism]. As in Java, a region in the broker's name wins over the configured one.
func (m mskMechanism) Authenticate(ctx context.Context, address string) (sasl.Session, []byte, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, nil, err
	}
	request, err := m.chain.SignConnect(ctx, host, regionOfHost(host))
	return mskSession{}, request, err
}

// mskSession ends with the broker's first response.
type mskSession struct{}

// Challenge implements [sasl.Session].
func (mskSession) Challenge(response []byte) (done bool, reply []byte, err error) {
	if len(response) == 0 {
		return false, nil, errors.New("the broker's response to AWS_MSK_IAM is empty")
	}
	return true, nil, nil
}
