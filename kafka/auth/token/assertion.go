package token

import (
	"context"
	"crypto"
	"crypto/rand"
	"maps"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"topiclens/model"
	"topiclens/model/diag"
)

// Assertion describes the JSON Web Tokens that a client signs to prove to an issuer who it is (RFC 7523).
type Assertion struct {
	// Algorithm is RS256 or ES256.
	Algorithm string
	Key       crypto.PrivateKey
	// Header and Claims are the members that every assertion has. Either may be nil.
	Header map[string]any
	Claims map[string]any
	// An assertion is valid from ValidBefore before it is signed until ValidAfter after that.
	ValidBefore time.Duration
	ValidAfter  time.Duration
	// WithID gives each assertion a random jti claim.
	WithID bool
}

// Sign is the [Source] of new assertions.
func (a Assertion) Sign(context.Context) (Token, error) {
	now := time.Now()
	claims := jwt.MapClaims{}
	maps.Copy(claims, a.Claims)
	claims["iat"] = now.Unix()
	claims["nbf"] = now.Add(-a.ValidBefore).Unix()
	claims["exp"] = now.Add(a.ValidAfter).Unix()
	if a.WithID {
		claims["jti"] = rand.Text()
	}

	unsigned := jwt.NewWithClaims(jwt.GetSigningMethod(a.Algorithm), claims)
	maps.Copy(unsigned.Header, a.Header)
	unsigned.Header["alg"] = a.Algorithm
	signed, err := unsigned.SignedString(a.Key)
	if err != nil {
		return Token{}, diag.Errorf(diag.Invalid, "cannot sign an assertion with %s: %w", a.Algorithm, err).
			WithHint("RS256 needs an RSA key, and ES256 a P-256 key")
	}
	return Token{Value: model.Secret(signed)}, nil
}
