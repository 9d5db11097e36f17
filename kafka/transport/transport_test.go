package transport_test

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"topiclens/kafka/transport"
)

type service func(*http.Request) (*http.Response, error)

func (s service) RoundTrip(request *http.Request) (*http.Response, error) { return s(request) }

// clientOf puts s in the place of the network, so that tests can run on synctest's clock.
func clientOf(config transport.Config, s service) *http.Client {
	config.Authorize = func(http.RoundTripper) http.RoundTripper { return s }
	return transport.NewClient(config)
}

func answer(status int, body io.Reader, header ...string) *http.Response {
	response := &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(body)}
	for pair := range slices.Chunk(header, 2) {
		response.Header.Set(pair[0], pair[1])
	}
	return response
}

// send posts body and returns "STATUS BODY".
func send(ctx context.Context, client *http.Client, url string, body io.Reader) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, body)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close() //nolint:errcheck // it is only read
	text, err := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, text), err
}

func TestWhichAnswersAreRetried(t *testing.T) {
	for name, c := range map[string]struct {
		config   transport.Config
		statuses []int
	}{
		"until one is good":     {statuses: []int{429, 500, 502, 503, 200}},
		"the last is returned":  {statuses: []int{504, 504, 504, 504, 503}},
		"not a client's error":  {statuses: []int{404}},
		"none when turned off":  {transport.Config{Retries: -1}, []int{503}},
		"only the chosen":       {transport.Config{RetryStatuses: []int{409}}, []int{409, 503}},
		"more than the default": {transport.Config{Retries: 11, Backoff: time.Second}, slices.Repeat([]int{503}, 12)},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				attempts := 0
				got, err := send(t.Context(), clientOf(c.config, func(r *http.Request) (*http.Response, error) {
					attempts++
					return answer(c.statuses[attempts-1], r.Body), nil
				}), "http://service.test", strings.NewReader("body"))
				if want := strconv.Itoa(c.statuses[len(c.statuses)-1]) + " body"; got != want || err != nil || attempts != len(c.statuses) {
					t.Errorf("got %q, %v after %d attempts", got, err, attempts)
				}
			})
		})
	}
}

func TestWhichFailuresAreRetried(t *testing.T) {
	for failure, want := range map[error]int{
		&net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}: 5,
		io.ErrUnexpectedEOF:                                       5,
		&net.DNSError{IsTemporary: true}:                          5,
		&net.DNSError{IsNotFound: true}:                           1,
		&net.OpError{Op: "dial", Err: syscall.ETIMEDOUT}:          1,
		&net.OpError{Op: "remote error", Err: tls.AlertError(42)}: 1,
		errors.New("authentication failed"):                       1,
	} {
		synctest.Test(t, func(t *testing.T) {
			attempts := 0
			_, err := send(t.Context(), clientOf(transport.Config{}, func(*http.Request) (*http.Response, error) {
				attempts++
				return answer(200, iotest.ErrReader(failure)), nil
			}), "http://user:hunter2@service.test", nil)
			if !errors.Is(err, failure) || attempts != want || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("got %v after %d attempts, want %v after %d", err, attempts, failure, want)
			}
		})
	}
}

func TestBodyThatCannotBeReadAgainIsSentOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got, err := send(t.Context(), clientOf(transport.Config{}, func(r *http.Request) (*http.Response, error) {
			return answer(503, r.Body), nil
		}), "http://service.test", iotest.OneByteReader(strings.NewReader("body")))
		if got != "503 body" || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

func TestRetryAfterIsHonouredWithinReason(t *testing.T) {
	// synctest's clock starts at midnight on 1 January 2000.
	for header, want := range map[string]time.Duration{"7": 7 * time.Second, "Sat, 01 Jan 2000 00:00:20 GMT": 20 * time.Second, "45": 0, "3600": 0} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			defer cancel()
			start := time.Now()
			got, err := send(ctx, clientOf(transport.Config{Retries: 1}, func(*http.Request) (*http.Response, error) {
				return answer(429, http.NoBody, "Retry-After", header), nil
			}), "http://service.test", nil)
			if got != "429 " || err != nil || time.Since(start) != want {
				t.Errorf("%s: got %q, %v after %s", header, got, err, time.Since(start))
			}
		})
	}
}

func TestSilentServiceCostsOneTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		_, err := send(t.Context(), clientOf(transport.Config{Timeout: time.Second}, func(r *http.Request) (*http.Response, error) {
			<-r.Context().Done()
			return nil, r.Context().Err()
		}), "http://service.test", nil)
		if !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != time.Second {
			t.Errorf("got %v after %s", err, time.Since(start))
		}
	})
}

func TestRequestsInFlightAreBoundedAndEveryWaitCanBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var attempts atomic.Int32
		client := clientOf(transport.Config{Parallel: 3}, func(*http.Request) (*http.Response, error) {
			attempts.Add(1)
			return answer(429, http.NoBody, "Retry-After", "30"), nil
		})
		ctx, cancel := context.WithCancel(t.Context())
		var callers sync.WaitGroup
		for range 10 {
			callers.Go(func() {
				if _, err := send(ctx, client, "http://service.test", nil); !errors.Is(err, context.Canceled) {
					t.Errorf("got %v", err)
				}
			})
		}
		if synctest.Wait(); attempts.Load() != 3 {
			t.Errorf("%d requests were let through", attempts.Load())
		}
		cancel()
		callers.Wait()
	})
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestEndlessAnswerIsCutOff(t *testing.T) {
	_, err := send(t.Context(), clientOf(transport.Config{}, func(*http.Request) (*http.Response, error) {
		return answer(200, endless{}), nil
	}), "http://service.test", nil)
	if !errors.Is(err, transport.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestLargeAnswersArriveWholeAndInTurn(t *testing.T) {
	want := strings.Repeat("large", 1<<20)
	client := clientOf(transport.Config{}, func(*http.Request) (*http.Response, error) {
		return answer(200, strings.NewReader(want)), nil
	})
	var requests sync.WaitGroup
	for range 3 {
		requests.Go(func() {
			if got, err := send(t.Context(), client, "https://service.test", nil); err != nil || got != "200 "+want {
				t.Errorf("got %d bytes, %v", len(got), err)
			}
		})
	}
	requests.Wait()
}

func TestRedirectStaysOnTheHostAndOnTLS(t *testing.T) {
	for location, want := range map[string]string{
		"/moved":                     "200 body",
		"https://other.test/moved":   "it redirects to https://other.test;",
		"http://service.test/moved":  "it redirects to http://service.test;",
		"https://service.test/again": "it redirects to https://service.test;",
	} {
		got, err := send(t.Context(), clientOf(transport.Config{}, func(r *http.Request) (*http.Response, error) {
			if r.URL.Path == "/moved" {
				return answer(200, r.Body), nil
			}
			return answer(307, http.NoBody, "Location", location), nil
		}), "https://service.test", strings.NewReader("body"))
		if !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("%s: got %q, %v", location, got, err)
		}
	}
}

func TestAnswerCutShortOverTLSIsFetchedAgain(t *testing.T) {
	var attempts atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if attempts.Add(1) == 1 {
			w.Header().Set("Content-Length", "99")
		}
		fmt.Fprint(w, "whole")
	}))
	defer server.Close()
	config := transport.Config{TLS: server.Client().Transport.(*http.Transport).TLSClientConfig, Backoff: time.Millisecond}
	if got, err := send(t.Context(), transport.NewClient(config), server.URL, nil); got != "200 whole" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
