package token

import (
	"context"
	"time"
)

const (
	// margin is how long before its end a credential is replaced.
	margin = 5 * time.Minute
	// failureLife keeps a crowd of waiting requests from each trying a refused secret.
	failureLife = time.Second
)

// Cache shares one token among callers and replaces it before it expires.
type Cache struct {
	source Source
	// turn is a lock whose wait can be cancelled. It guards the fields below.
	turn    chan struct{}
	token   Token
	err     error
	renewAt time.Time
}

// NewCache returns an empty cache in front of source.
func NewCache(source Source) *Cache {
	return &Cache{source: source, turn: make(chan struct{}, 1)}
}

// Get returns a token that has not expired.
func (c *Cache) Get(ctx context.Context) (Token, error) { return c.Replace(ctx, Token{}) }

// Replace is Get for a caller whose token was refused. Of many callers with the
// same token, only the first reaches the source.
func (c *Cache) Replace(ctx context.Context, refused Token) (Token, error) {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return Token{}, ctx.Err()
	}
	if refused.Value != "" && refused.Value == c.token.Value {
		c.token, c.renewAt = Token{}, time.Time{}
	}
	if !time.Now().Before(c.renewAt) {
		c.renew(ctx)
	}
	// After a failed renewal the old token serves for as long as it lasts.
	if c.err != nil && !time.Now().Before(c.token.Expires) {
		return Token{}, c.err
	}
	return c.token, nil
}

func (c *Cache) renew(ctx context.Context) {
	token, err := c.source(ctx)
	c.err = err
	switch {
	case err == nil:
		c.token = token
		c.renewAt = token.Expires.Add(-min(margin, max(0, time.Until(token.Expires))/2))
	case ctx.Err() == nil: // one caller's cancellation is no answer for the others
		c.renewAt = time.Now().Add(failureLife)
	}
}
