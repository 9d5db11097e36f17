package transport

import (
	"context"
	"net/http"
)

// Tap stands before the chain, to record requests or to answer them itself.
type Tap interface {
	// Exchange answers a request. send takes it through the chain.
	Exchange(request *http.Request, send func(*http.Request) (*http.Response, error)) (*http.Response, error)
}

type tapKey struct{}

// WithTap hands a tap every request that any client makes under the context, but for [Config.Untapped] ones.
func WithTap(ctx context.Context, tap Tap) context.Context {
	return context.WithValue(ctx, tapKey{}, tap)
}

// TapOf returns the context's tap, or nil.
func TapOf(ctx context.Context) Tap {
	tap, _ := ctx.Value(tapKey{}).(Tap)
	return tap
}

// RoundTrip implements [http.RoundTripper].
func (c *chain) RoundTrip(request *http.Request) (*http.Response, error) {
	if tap := TapOf(request.Context()); tap != nil && !c.Untapped {
		return tap.Exchange(request, c.send)
	}
	return c.send(request)
}
