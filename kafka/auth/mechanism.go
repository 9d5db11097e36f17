package auth

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/sasl"

	"topiclens/kafka"
)

// credentialsTimeout bounds a credential chain. The context that the client
// gives to a mechanism lasts as long as the client does.
const credentialsTimeout = 90 * time.Second

// watched keeps the faults of a credential's source apart from the broker's.
// Without it, a token endpoint that is down or slow would read as Kafka being so.
type watched struct {
	sasl.Mechanism
	source         string
	waiting        atomic.Int32
	sent, accepted atomic.Bool
}

func (w *watched) Authenticate(ctx context.Context, host string) (sasl.Session, []byte, error) {
	w.waiting.Add(1)
	defer w.waiting.Add(-1)
	ctx, cancel := context.WithTimeout(ctx, credentialsTimeout)
	defer cancel()
	session, first, err := w.Mechanism.Authenticate(ctx, host)
	if err != nil {
		return nil, nil, &kafka.CredentialsError{Cause: err.Error()}
	}
	w.sent.Store(true)
	return watchedSession{session, &w.accepted}, first, nil
}

// WaitingFor lets package kafka explain a time-out.
func (w *watched) WaitingFor() string {
	if w.waiting.Load() == 0 {
		return ""
	}
	return w.source
}

// NeverAccepted lets package kafka explain a hang-up, which is how some brokers refuse a password.
func (w *watched) NeverAccepted() bool { return w.sent.Load() && !w.accepted.Load() }

type watchedSession struct {
	sasl.Session
	accepted *atomic.Bool
}

func (s watchedSession) Challenge(challenge []byte) (done bool, reply []byte, err error) {
	if done, reply, err = s.Session.Challenge(challenge); done && err == nil {
		s.accepted.Store(true)
	}
	return done, reply, err
}
