// Package metrics counts what the server does, for Prometheus. No label holds a
// caller's name or text, since every token may read them.
package metrics

import (
	"net/http"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/duckgate/duckgate/internal/gate/audit"
)

// Metrics are one server's counters.
type Metrics struct {
	// Callers is the number of callers that hold state.
	Callers prometheus.Gauge

	registry    *prometheus.Registry
	tools       []string
	calls, rows *prometheus.CounterVec
	seconds     *prometheus.HistogramVec
	requests    *prometheus.CounterVec
}

// New returns counters for a server with these tools.
func New(tools []string) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &Metrics{
		registry: registry, tools: tools,
		Callers:  with.NewGauge(prometheus.GaugeOpts{Name: "duckgate_callers", Help: "Callers that hold state."}),
		calls:    counter("duckgate_calls_total", "Tool calls.", "tool", "outcome"),
		rows:     counter("duckgate_rows_total", "Rows returned or exported.", "tool"),
		requests: counter("duckgate_http_requests_total", "HTTP requests.", "code"),
		seconds: with.NewHistogramVec(prometheus.HistogramOpts{
			Name: "duckgate_call_seconds", Help: "The time of tool calls, waiting included.", Buckets: prometheus.ExponentialBuckets(0.001, 4, 9),
		}, []string{"tool"}),
	}
}

// Observe counts a call.
func (m *Metrics) Observe(call audit.Record) {
	tool := call.Tool
	if !slices.Contains(m.tools, tool) {
		tool = "(unknown)"
	}
	m.calls.WithLabelValues(tool, call.Outcome).Inc()
	m.rows.WithLabelValues(tool).Add(float64(call.Rows))
	m.seconds.WithLabelValues(tool).Observe(call.Milliseconds / 1000)
}

// Count counts a handler's requests by status.
func (m *Metrics) Count(handler http.Handler) http.Handler {
	return promhttp.InstrumentHandlerCounter(m.requests, handler)
}

// Handler serves the counters.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}
