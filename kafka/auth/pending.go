package auth

import (
	"errors"

	"github.com/twmb/franz-go/pkg/sasl"

	"topiclens/kafka/auth/token"
	"topiclens/model/recipe"
)

func kerberosMechanism(*settings) (sasl.Mechanism, error) { return nil, errors.ErrUnsupported }

func mskMechanism(*settings, []string) sasl.Mechanism { return nil }

func (b *Broker) oauthMechanism(*settings, []string, string) (sasl.Mechanism, error) {
	return nil, errors.ErrUnsupported
}

func (service *Service) provider(*recipe.Component) (token.Source, error) {
	return nil, errors.ErrUnsupported
}
