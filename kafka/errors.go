package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"topiclens/model"
)

// CredentialsError is a failure to obtain the token or ticket that a broker is
// to be shown. It keeps only the text, so that it is not taken for the broker's.
type CredentialsError struct{ Cause string }

func (e *CredentialsError) Error() string { return e.Cause }

// explain turns the failure of a whole request into a cause and a next step.
func (c *Client) explain(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	unreachable := func(address, cause, remedy string) error {
		return fmt.Errorf("%w at %s: %s; %s", ErrUnreachable, address, cause, remedy)
	}
	var (
		dns     *net.DNSError
		op      *net.OpError
		verify  *tls.CertificateVerificationError
		notTLS  tls.RecordHeaderError
		hungUp  *kgo.ErrFirstReadEOF
		refusal *kerr.Error
	)
	switch {
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		return fmt.Errorf("authentication failed at %s; check the user name, password and sasl.mechanism", c.bootstrap)
	case errors.Is(err, kerr.UnsupportedSaslMechanism), errors.Is(err, kerr.IllegalSaslState):
		return fmt.Errorf("authentication failed at %s: the listener does not offer this SASL mechanism; check sasl.mechanism and the port", c.bootstrap)
	case errors.As(err, &verify):
		return unreachable(c.bootstrap, "its certificate is not trusted ("+verify.Err.Error()+")", "check ssl.ca.location and the host name")
	case errors.As(err, &notTLS):
		return unreachable(c.bootstrap, "it does not speak TLS", "check security.protocol and the port")
	case errors.As(err, &dns):
		return unreachable(c.bootstrap, "cannot resolve host "+dns.Name, c.checkAddress(dns.Name))
	case errors.As(err, &op) && op.Op == "remote error":
		return unreachable(c.bootstrap, "it refused the TLS handshake ("+op.Err.Error()+")", "check the client certificate")
	case errors.As(err, &op) && op.Op == "dial" && op.Addr != nil:
		return unreachable(op.Addr.String(), innermost(op).Error(), c.checkAddress(portOf(op.Addr.String())))
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return unreachable(c.bootstrap, "no answer in time", "check the address, the network and security.protocol")
	case errors.As(err, &hungUp), errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.As(err, &op):
		return unreachable(c.bootstrap, "the broker closed the connection", "check security.protocol, and that the broker is running")
	case errors.As(err, &refusal):
		return refused(refusal)
	default:
		return unreachable(c.bootstrap, err.Error(), "check that this is a Kafka listener, and security.protocol")
	}
}

// explainFor is explain for a request about one topic.
func (c *Client) explainFor(err error, permission, topic string) error {
	if refusal, ok := errors.AsType[*kerr.Error](err); ok && (refusal.Retriable || errors.Is(err, kerr.TopicAuthorizationFailed)) {
		return topicError(refusal.Code, permission, topic)
	}
	return c.explain(err)
}

// checkAddress tells a wrong bootstrap address from a wrong one that the cluster handed out.
func (c *Client) checkAddress(part string) string {
	if strings.Contains(c.bootstrap, part) || !strings.Contains(c.bootstrap, ":") && part == ":9092" {
		return "check the address and that the broker is running"
	}
	return "the cluster advertises this address, so check that broker and its advertised.listeners"
}

func portOf(address string) string { return address[max(0, strings.LastIndexByte(address, ':')):] }

func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// topicError explains the error code that a broker gave for a topic or
// partition. permission is what the request needs.
func topicError(code int16, permission, topic string) error {
	switch err := kerr.TypedErrorForCode(code); err { //nolint:errorlint // kerr hands out these very values
	case nil:
		return nil
	case kerr.TopicAuthorizationFailed:
		return &model.DeniedError{Permission: permission, Topic: topic}
	case kerr.UnknownTopicOrPartition, kerr.UnknownTopicID, kerr.InvalidTopicException:
		return ErrNoTopic
	case kerr.LeaderNotAvailable, kerr.NotLeaderForPartition:
		return ErrNoLeader
	case kerr.OffsetOutOfRange:
		return ErrOutOfRange
	default:
		return refused(err)
	}
}

func refused(err *kerr.Error) error {
	return fmt.Errorf("the broker answered %s; see its log", err.Message)
}
