package actions

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kadm"
)

// lagTimeout keeps a scrape within the 10 seconds that Prometheus allows by default.
const lagTimeout = 5 * time.Second

// totals are what a whole pipeline has done. The names that start with kafka_ are DataHub's.
type totals struct {
	acknowledged, failedEvents, failedAcks atomic.Int64

	messages prometheus.Counter
	offsets  *prometheus.GaugeVec
	early    *prometheus.CounterVec
}

func newTotals() totals {
	return totals{
		messages: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "kafka_messages_total", Help: "Records read.", ConstLabels: prometheus.Labels{"error": "False"},
		}),
		offsets: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "kafka_offset", Help: "The offset of the last record read.",
		}, []string{"topic", "partition"}),
		early: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "kafka_mcl_early_filter_total", Help: "Change logs that were filtered at the source.",
		}, []string{"result"}),
	}
}

// Register offers the pipeline's metrics. With lag, each scrape also asks the brokers how far the group is behind.
func (p *Pipeline) Register(registry prometheus.Registerer, lag bool) (err error) {
	collectors := []prometheus.Collector{p.messages, p.offsets, p.early}
	counter := func(name, help string, labels prometheus.Labels, count *atomic.Int64) {
		options := prometheus.CounterOpts{Name: "topiclens_" + name + "_total", Help: help, ConstLabels: labels}
		collectors = append(collectors, prometheus.NewCounterFunc(options, func() float64 { return float64(count.Load()) }))
	}
	step := func(kind, name string, position int, c *counts) {
		labels := prometheus.Labels{"kind": kind, "name": name, "position": strconv.Itoa(position)}
		counter("step_processed", "Events that a step was given.", labels, &c.processed)
		counter("step_filtered", "Events that a step dropped.", labels, &c.dropped)
		counter("step_failed", "Attempts that failed in a step.", labels, &c.failed)
	}
	counter("events_acknowledged", "Events that the group's offsets may pass.", nil, &p.acknowledged)
	counter("events_failed", "Events that were written to failed_events.log.", nil, &p.failedEvents)
	counter("commits_failed", "Commits of offsets that failed.", nil, &p.failedAcks)
	for i, s := range p.chain {
		step(s.kind, s.name, i+1, &s.counts)
	}
	step(p.action.kind, p.action.name, len(p.chain)+1, &p.action.counts)
	if lag {
		collectors = append(collectors, lagCollector{p})
	}
	registry = prometheus.WrapRegistererWith(prometheus.Labels{"pipeline_name": p.Name()}, registry)
	for _, collector := range collectors {
		err = errors.Join(err, registry.Register(collector))
	}
	return err
}

var lagMetric = prometheus.NewDesc("kafka_consumer_lag", "Records after the group's committed offsets.", []string{"topic"}, nil)

type lagCollector struct{ *Pipeline }

func (lagCollector) Describe(out chan<- *prometheus.Desc) { out <- lagMetric }

// Collect gives nothing when it cannot ask, since a stale lag would hide the outage.
func (c lagCollector) Collect(out chan<- prometheus.Metric) {
	s := c.source.Load()
	if s == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), lagTimeout)
	defer cancel()
	admin := kadm.NewClient(s.client)
	commits, commitsErr := admin.FetchOffsets(ctx, s.group)
	ends, endsErr := admin.ListEndOffsets(ctx, s.topics()...)
	starts, startsErr := admin.ListStartOffsets(ctx, s.topics()...)
	if err := cmp.Or(commitsErr, endsErr, startsErr); err != nil {
		s.complain("cannot measure the lag", err)
		return
	}
	lags := map[string]int64{}
	ends.Each(func(end kadm.ListedOffset) {
		if end.Err == nil {
			next := max(commits[end.Topic][end.Partition].At, starts[end.Topic][end.Partition].Offset)
			lags[end.Topic] += max(0, end.Offset-next)
		}
	})
	for topic, lag := range lags {
		out <- prometheus.MustNewConstMetric(lagMetric, prometheus.GaugeValue, float64(lag), topic)
	}
}
