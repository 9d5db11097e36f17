// Package monitor serves a long-running command's metrics and health over HTTP.
//
// An address that cannot be listened on fails at once. After that, a collector
// that fails costs only its own metrics.
package monitor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Server answers /metrics and /healthz.
type Server struct {
	// Registry takes the command's metrics. It starts with those of the process.
	Registry *prometheus.Registry
	// Address is the host and port that are listened on.
	Address string

	http *http.Server
}

// Serve listens on host:port until Close. /healthz is 200 while health returns
// nil, and otherwise 503 with the error's text. health is called concurrently.
func Serve(ctx context.Context, address string, health func() error) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		if op, ok := errors.AsType[*net.OpError](err); ok {
			err = op.Err
		}
		return nil, fmt.Errorf("cannot serve metrics at %s: %w; choose another address", address, err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collectors.NewGoCollector())

	mux := http.NewServeMux()
	metrics := promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
	mux.Handle("GET /metrics", metrics)
	mux.Handle("GET /{$}", metrics) // where Python's client serves them too
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if err := health(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 5 * time.Minute}
	go server.Serve(listener) //nolint:errcheck // it retries what can pass, and otherwise ends only at Close
	return &Server{Registry: registry, Address: listener.Addr().String(), http: server}, nil
}

// Close stops listening, and cuts off the requests in progress.
func (s *Server) Close() { _ = s.http.Close() }
