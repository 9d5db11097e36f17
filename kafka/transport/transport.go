// Package transport makes the client that all HTTP requests go through. It retries, bounds the
// requests in flight and the size of a response, and adds credentials to each attempt.
// A 429 slows all requests of the client down.
//
// A request that still fails after its retries returns the last response or error. A network error
// is returned as it is, and the caller, who knows the service, gives it a kind and a hint.
// Errors never hold a URL's user info.
package transport

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"topiclens/model/diag"
	"topiclens/model/task"
)

const (
	// maxResponseBytes is the size of the largest response that is read.
	maxResponseBytes = 64 << 20
	// largeResponseBytes is the size from which only one response is read at a time.
	largeResponseBytes = 2 << 20
	// maxDelay caps the back-off, and is the longest Retry-After that is waited for.
	maxDelay     = time.Minute
	maxRedirects = 5
)

// ErrTooLarge is the error of a request whose response is too large to read.
var ErrTooLarge = errors.New("the answer is larger than 64 MiB")

// Config describes the client of one service. The zero Config is usable.
type Config struct {
	TLS *tls.Config
	// Authorize, if set, wraps the sending of each attempt to add credentials.
	Authorize func(http.RoundTripper) http.RoundTripper
	// Timeout bounds each attempt. It is 30 seconds unless set.
	Timeout time.Duration
	// Parallel bounds the requests in flight. It is 32 unless set.
	Parallel int
	// Retries is how often a request is repeated: 4 times unless set, and never if negative.
	// A 429 does not count, and is retried twice as often.
	Retries int
	// RetryStatuses are the statuses that are worth a retry: 429, 500, 502, 503 and 504 unless set.
	RetryStatuses []int
	// Backoff is the delay before the first retry, and doubles for each next one. It is 100 ms unless set.
	Backoff time.Duration
	// OutageBackoff, if set, replaces Backoff while the service is away, so that a request outlasts a restart.
	// A timeout is then retried too, since a server that is starting takes connections and does not answer.
	OutageBackoff time.Duration
	// Throttle, if set, is shared with other clients of the service, so that a 429 slows them all down.
	Throttle *Throttle
	// Interceptor, if set, records or replays the requests. A client that fetches tokens has none.
	Interceptor Interceptor
}

// Interceptor sees each request of a client first. It records the exchange, or gives the response itself.
type Interceptor interface {
	// Exchange returns the response to a request. send really sends it, with credentials and retries.
	Exchange(request *http.Request, send func(*http.Request) (*http.Response, error)) (*http.Response, error)
}

// NewClient returns the client of one service.
func NewClient(config Config) *http.Client {
	config.Timeout = cmp.Or(config.Timeout, 30*time.Second)
	config.Parallel = cmp.Or(config.Parallel, 32)
	config.Retries = cmp.Or(config.Retries, 4)
	config.Backoff = cmp.Or(config.Backoff, 100*time.Millisecond)
	config.Throttle = cmp.Or(config.Throttle, new(Throttle))
	if config.RetryStatuses == nil {
		config.RetryStatuses = []int{429, 500, 502, 503, 504}
	}

	var next http.RoundTripper = &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
		TLSClientConfig:     config.TLS,
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: config.Parallel,
		IdleConnTimeout:     time.Minute,
	}
	if config.Authorize != nil {
		next = config.Authorize(next)
	}
	return &http.Client{
		Transport: &retryingTransport{
			config:       config,
			next:         next,
			requestSlots: make(chan struct{}, config.Parallel),
			largeSlot:    make(chan struct{}, 1),
		},
		CheckRedirect: checkRedirect,
	}
}

// Do sends a request and reads its response, whatever the status. An error leaves
// out the request's address, whose path or query may be a secret.
func Do(client *http.Client, request *http.Request) (status int, body []byte, err error) {
	response, err := client.Do(request)
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		err = withAddress.Err
	}
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close() //nolint:errcheck // it is only read

	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}

// checkRedirect refuses a redirect that would take credentials to another host, or off TLS.
func checkRedirect(request *http.Request, via []*http.Request) error {
	from := via[0].URL
	to := request.URL
	leavesTLS := from.Scheme == "https" && to.Scheme != "https"
	if leavesTLS || to.Hostname() != from.Hostname() || len(via) > maxRedirects {
		return diag.Errorf(diag.Invalid, "it redirects to %s://%s", to.Scheme, to.Host).
			WithHint("give that address if it is the right one")
	}
	return nil
}

type retryingTransport struct {
	config Config
	next   http.RoundTripper
	// hasLasting500 is set once a request has used up its retries on the status 500. That status can mean an outage
	// of the service's database, or one bad request. So only the first such request waits as long as for an outage.
	hasLasting500 atomic.Bool
	// requestSlots is a semaphore for the requests in flight.
	requestSlots chan struct{}
	// largeSlot is held while a response of more than largeResponseBytes is read.
	largeSlot chan struct{}
}

// RoundTrip implements [http.RoundTripper].
func (t *retryingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.config.Interceptor != nil {
		return t.config.Interceptor.Exchange(request, t.send)
	}
	return t.send(request)
}

// send sends a request with retries. It keeps its slot while it waits, so that a
// service which asks for a pause also gets fewer requests.
func (t *retryingTransport) send(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	select {
	case t.requestSlots <- struct{}{}:
		defer func() { <-t.requestSlots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}

	// A body that cannot be read again would go out empty the second time.
	if request.Body != nil && request.Body != http.NoBody && request.GetBody == nil {
		return t.attempt(request)
	}

	errorBackOff := newBackOff(t.config.Backoff)
	outageBackOff := newBackOff(t.outageBackoff())
	for retries := 0; ; retries++ {
		response, err := t.attemptThrottled(request)
		is500 := err == nil && response.StatusCode == http.StatusInternalServerError
		if retries >= t.config.Retries || ctx.Err() != nil || !t.isWorthRetrying(response, err) {
			if is500 {
				t.hasLasting500.Store(true)
			}
			return response, err
		}

		backOff := outageBackOff
		if is500 && t.hasLasting500.Load() {
			backOff = errorBackOff
		}
		delay := min(backOff.NextBackOff(), maxDelay)
		if err == nil {
			delay = max(delay, parseRetryAfter(response.Header.Get("Retry-After")))
		}
		if !canWait(ctx, delay) {
			return response, err
		}
		if err := task.Sleep(ctx, delay); err != nil {
			return nil, err
		}
	}
}

func (t *retryingTransport) outageBackoff() time.Duration {
	return cmp.Or(t.config.OutageBackoff, t.config.Backoff)
}

// attemptThrottled sends a request at the throttle's pace, and again for as long as a 429 is worth waiting for.
func (t *retryingTransport) attemptThrottled(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	retriesRefusals := slices.Contains(t.config.RetryStatuses, http.StatusTooManyRequests)
	pauses := task.NewBackOff(firstPause, min(max(2*firstPause, 8*t.outageBackoff()), maxDelay))
	maxPauses := 2 * t.config.Retries

	for refusals := 0; ; refusals++ {
		if err := t.config.Throttle.wait(ctx); err != nil {
			return nil, err
		}
		sentAt := time.Now()
		response, err := t.attempt(request)
		if err != nil {
			return nil, err
		}
		if response.StatusCode != http.StatusTooManyRequests {
			t.config.Throttle.speedUp()
			return response, nil
		}

		pause := pauses.NextBackOff()
		if header := response.Header.Get("Retry-After"); header != "" {
			pause = max(parseRetryAfter(header), t.config.Backoff/2)
		}
		mayRetry := retriesRefusals && refusals < maxPauses && canWait(ctx, pause)
		if !mayRetry || !t.config.Throttle.slowDown(sentAt, pause, maxPauses) {
			return response, nil
		}
	}
}

// newBackOff returns delays that double up to eight times. Each is shortened at
// random by up to a quarter, so that requests which failed together do not retry together.
func newBackOff(first time.Duration) *backoff.ExponentialBackOff {
	first = min(first, maxDelay)
	longest := min(first<<8, maxDelay)
	// The library spreads a delay both ways, and 7/8 ± 1/8 of it is between 3/4 and all of it.
	backOff := task.NewBackOff(first*7/8, longest*7/8)
	backOff.RandomizationFactor = 1.0 / 7
	return backOff
}

// attempt sends a request once. It reads the whole response, so that one which is cut off is retried too.
func (t *retryingTransport) attempt(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(request.Context(), t.config.Timeout)
	defer cancel()

	request = request.Clone(ctx)
	if request.GetBody != nil {
		body, err := request.GetBody()
		if err != nil {
			return nil, err
		}
		request.Body = body
	}

	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close() //nolint:errcheck // it has been read

	body, err := t.readBody(ctx, response)
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// readBody reads a response's body. Only one body at a time may grow past
// largeResponseBytes, so that memory does not grow with the requests in flight.
func (t *retryingTransport) readBody(ctx context.Context, response *http.Response) ([]byte, error) {
	if response.ContentLength > maxResponseBytes {
		return nil, ErrTooLarge
	}
	start, err := io.ReadAll(io.LimitReader(response.Body, largeResponseBytes))
	if err != nil || len(start) < largeResponseBytes {
		return start, err
	}

	select {
	case t.largeSlot <- struct{}{}:
		defer func() { <-t.largeSlot }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	whole := io.MultiReader(bytes.NewReader(start), response.Body)
	body, err := io.ReadAll(io.LimitReader(whole, maxResponseBytes+1))
	if len(body) > maxResponseBytes {
		return nil, ErrTooLarge
	}
	return body, err
}

func (t *retryingTransport) isWorthRetrying(response *http.Response, err error) bool {
	if err != nil {
		mayBeStarting := t.config.OutageBackoff > 0 && isTimeout(err)
		return mayBeStarting || isConnectionFault(err)
	}
	// A 429 has had its retries in attemptThrottled.
	status := response.StatusCode
	return status != http.StatusTooManyRequests && slices.Contains(t.config.RetryStatuses, status)
}

// isConnectionFault reports whether a connection was refused, dropped or cut short. It is narrower than
// [diag.IsRetriable]: a timeout does not count, because retrying it here would multiply the caller's wait.
func isConnectionFault(err error) bool {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return dns.IsTemporary && !dns.IsTimeout
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		isTLSRefusal := op.Op == "remote error"
		return !op.Timeout() && !isTLSRefusal
	}
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout()
}

// canWait reports whether a delay is at most maxDelay, and ends before the context's deadline.
func canWait(ctx context.Context, delay time.Duration) bool {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < delay {
		return false
	}
	return delay <= maxDelay
}

// parseRetryAfter returns the delay in a Retry-After header, which holds seconds or a date. It returns 0 otherwise.
func parseRetryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseInt(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	return 0
}
