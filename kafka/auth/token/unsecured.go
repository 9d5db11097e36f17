package token

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"maps"
	"time"

	"topiclens/model"
)

// Unsecured makes the unsigned JSON Web Tokens that a development broker accepts.
func Unsecured(claims map[string]any, life time.Duration, extensions map[string]string) Source {
	return func(context.Context) (Token, error) {
		now := time.Now()
		all := map[string]any{"iat": now.Unix(), "exp": now.Add(life).Unix()}
		maps.Copy(all, claims)
		payload, err := json.Marshal(all)
		encode := base64.RawURLEncoding.EncodeToString
		value := encode([]byte(`{"alg":"none"}`)) + "." + encode(payload) + "."
		return Token{Value: model.Secret(value), Expires: now.Add(life), Extensions: extensions}, err
	}
}
