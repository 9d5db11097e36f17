// Package token obtains bearer tokens and keeps them fresh.
//
// Making a [Source] touches neither the network nor a credential chain; the
// first call does. Errors never hold a token or a client secret.
package token

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/model/disk"
)

// Token is a bearer token.
type Token struct {
	Value model.Secret
	// Expires is zero when unknown. Such a token is not kept.
	Expires time.Time
	// Extensions go to a broker beside the token.
	Extensions map[string]string
}

// Source gives a new token at each call.
type Source func(context.Context) (Token, error)

// File reads the token from path each time, so that a rotated one is seen.
func File(path string) Source {
	return func(context.Context) (Token, error) {
		data, err := disk.Read(path)
		if err != nil {
			return Token{}, fmt.Errorf("cannot read the token in %s: %w", path, errors.Unwrap(err))
		}
		value := strings.TrimSpace(string(data))
		if value == "" {
			return Token{}, fmt.Errorf("the token file %s is empty", path)
		}
		return Token{Value: model.Secret(value)}, nil
	}
}
