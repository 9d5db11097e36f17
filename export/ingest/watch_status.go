package ingest

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// watchStatus is the part of a watch that other goroutines may read.
type watchStatus struct {
	rounds                                *prometheus.CounterVec
	sent, undelivered, pollFailures       prometheus.Counter
	topics, scanSeconds, lastScanUnixTime prometheus.Gauge

	mu                          sync.Mutex
	scanErr, updateErr, pollErr error
}

func newWatchStatus() *watchStatus {
	const prefix = "topiclens_watch_"
	counter := func(name, help string) prometheus.Counter {
		return prometheus.NewCounter(prometheus.CounterOpts{Name: prefix + name, Help: help})
	}
	gauge := func(name, help string) prometheus.Gauge {
		return prometheus.NewGauge(prometheus.GaugeOpts{Name: prefix + name, Help: help})
	}
	s := &watchStatus{
		rounds:           prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + "runs_total", Help: "Scans and updates."}, []string{"kind", "result"}),
		sent:             counter("proposals_sent_total", "Proposals that the sink took."),
		undelivered:      counter("proposals_failed_total", "Proposals that the sink did not take."),
		pollFailures:     counter("poll_failures_total", "Polls that could not look for new schemas."),
		topics:           gauge("topics", "Topics that the last good scan read."),
		scanSeconds:      gauge("scan_duration_seconds", "How long the last scan took."),
		lastScanUnixTime: gauge("last_success_timestamp_seconds", "When the last good scan ended."),
	}
	// A series that starts with its first failure shows no increase.
	for _, kind := range []string{"scan", "update"} {
		s.rounds.WithLabelValues(kind, "success")
		s.rounds.WithLabelValues(kind, "failure")
	}
	return s
}

// Register adds the watch's metrics to a registry.
func (w *Watcher) Register(to prometheus.Registerer) (err error) {
	s := w.status
	for _, metric := range []prometheus.Collector{s.rounds, s.sent, s.undelivered, s.pollFailures, s.topics, s.scanSeconds, s.lastScanUnixTime} {
		err = errors.Join(err, to.Register(metric))
	}
	return err
}

// Health says why the sink may be behind the cluster. It names no address or topic, and any goroutine may call it.
func (w *Watcher) Health() error {
	s := w.status
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.scanErr, s.updateErr, s.pollErr)
}

func (s *watchStatus) note(round Round, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kind, result, last := "scan", "success", &s.scanErr
	if round.Subjects != nil {
		kind, last = "update", &s.updateErr
	} else {
		s.scanSeconds.Set(round.Duration.Seconds())
	}
	if *last = nil; round.Failed() {
		result, *last = "failure", errors.New("the last "+kind+" failed; see the log")
	} else if round.Subjects == nil {
		s.updateErr = nil
		s.topics.Set(float64(len(round.Resolved)))
		s.lastScanUnixTime.Set(float64(now.Unix()))
	}
	s.rounds.WithLabelValues(kind, result).Inc()
	s.sent.Add(float64(round.Sink.Written))
	s.undelivered.Add(float64(len(round.Sink.Failures)))
}

func (s *watchStatus) polled(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pollErr = nil; err != nil {
		s.pollErr = errors.New("new schemas cannot be looked for; see the log")
		s.pollFailures.Inc()
	}
}
