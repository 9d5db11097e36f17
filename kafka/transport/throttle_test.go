package transport_test

import (
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"topiclens/kafka/transport"
)

// quota is a service that takes 75 requests in each second, as Confluent Cloud's registry does.
type quota struct {
	retryAfter string

	mu       sync.Mutex
	bySecond map[int64]int
	refused  int
}

func (q *quota) serve(*http.Request) (*http.Response, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	second := time.Now().Unix()
	q.bySecond[second]++
	if q.bySecond[second] > 75 {
		q.refused++
		return emptyResponse(http.StatusTooManyRequests, "Retry-After", q.retryAfter), nil
	}
	return newResponse(http.StatusOK, http.NoBody), nil
}

func postAtOnce(t *testing.T, client *http.Client, count, wantStatus int) {
	var callers sync.WaitGroup
	for range count {
		callers.Go(func() { assertResponse(t, post(t.Context(), client, serviceURL, nil), wantStatus, "") })
	}
	callers.Wait()
}

func TestAQuotaSlowsTheWholeClientDown(t *testing.T) {
	for _, retryAfter := range []string{"1", ""} {
		runOnFakeClock(t, "Retry-After "+retryAfter, func(t *testing.T) {
			service := &quota{retryAfter: retryAfter, bySecond: map[int64]int{}}
			start := time.Now()

			postAtOnce(t, clientOf(transport.Config{}, service.serve), 600, http.StatusOK)

			if elapsed := time.Since(start); service.refused > 50 || elapsed > 20*time.Second {
				t.Errorf("600 requests took %s, with %d refusals", elapsed, service.refused)
			}
		})
	}
}

func TestAServiceThatRefusesEverythingIsGivenUpOnce(t *testing.T) {
	runOnFakeClock(t, "300 requests", func(t *testing.T) {
		client := clientOf(transport.Config{}, func(*http.Request) (*http.Response, error) {
			return newResponse(http.StatusTooManyRequests, http.NoBody), nil
		})
		start := time.Now()

		postAtOnce(t, client, 300, http.StatusTooManyRequests)

		if elapsed := time.Since(start); elapsed > 20*time.Second {
			t.Errorf("giving up took %s", elapsed)
		}
	})
}

func TestOnlyAnOutageBackoffOutlastsARestart(t *testing.T) {
	// DataHub's client sends its last retry after 28 seconds.
	const restart = 28 * time.Second
	const hangs = -1
	patient := transport.Config{OutageBackoff: 2500 * time.Millisecond, Timeout: time.Second}
	tests := []struct {
		name   string
		config transport.Config
		// status is the answer during the restart. With 0, the connection is refused.
		status     int
		wantStatus int
	}{
		{name: "refused", config: patient, wantStatus: 200},
		{name: "unavailable", config: patient, status: 503, wantStatus: 200},
		{name: "too many requests", config: patient, status: 429, wantStatus: 200},
		{name: "its database is away", config: patient, status: 500, wantStatus: 200},
		{name: "no answer", config: patient, status: hangs, wantStatus: 200},
		{name: "by default", status: 503, wantStatus: 503},
	}
	for _, test := range tests {
		runOnFakeClock(t, test.name, func(t *testing.T) {
			var isUp atomic.Bool
			defer time.AfterFunc(restart, func() { isUp.Store(true) }).Stop()
			client := clientOf(test.config, func(request *http.Request) (*http.Response, error) {
				switch {
				case isUp.Load():
					return newResponse(http.StatusOK, http.NoBody), nil
				case test.status == hangs:
					<-request.Context().Done()
					return nil, request.Context().Err()
				case test.status == 0:
					return nil, &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
				default:
					return newResponse(test.status, http.NoBody), nil
				}
			})

			assertResponse(t, post(t.Context(), client, serviceURL, nil), test.wantStatus, "")
		})
	}
}

func TestOnlyTheFirstLasting500IsWaitedFor(t *testing.T) {
	runOnFakeClock(t, "two requests", func(t *testing.T) {
		client := clientOf(transport.Config{OutageBackoff: time.Minute}, func(*http.Request) (*http.Response, error) {
			return newResponse(http.StatusInternalServerError, http.NoBody), nil
		})
		postAtOnce(t, client, 1, http.StatusInternalServerError)
		start := time.Now()

		postAtOnce(t, client, 1, http.StatusInternalServerError)

		if elapsed := time.Since(start); elapsed > 2*time.Second {
			t.Errorf("the second request took %s", elapsed)
		}
	})
}

func TestClientsThatShareAThrottlePauseTogether(t *testing.T) {
	runOnFakeClock(t, "a writer and a reader", func(t *testing.T) {
		config := transport.Config{Throttle: new(transport.Throttle)}
		pauseEnd := time.Now().Add(5 * time.Second)
		var refusals atomic.Int32
		var service fakeService = func(*http.Request) (*http.Response, error) {
			if time.Now().Before(pauseEnd) {
				refusals.Add(1)
				return emptyResponse(http.StatusTooManyRequests, "Retry-After", "5"), nil
			}
			return newResponse(http.StatusOK, http.NoBody), nil
		}

		var writer sync.WaitGroup
		writer.Go(func() { postAtOnce(t, clientOf(config, service), 1, http.StatusOK) })
		synctest.Wait()
		postAtOnce(t, clientOf(config, service), 1, http.StatusOK)
		writer.Wait()

		if refusals.Load() != 1 {
			t.Errorf("%d requests were refused", refusals.Load())
		}
	})
}
