package serve

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// metrics takes its label values from the served models alone, never from a request, so their number is bounded.
type metrics struct {
	registry                    *prometheus.Registry
	requests, rows, predictions *prometheus.CounterVec
	latency                     *prometheus.HistogramVec
	info, stale                 *prometheus.GaugeVec
	dropped                     prometheus.Counter
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return add.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	return &metrics{
		registry: registry,
		requests: counter("sluice_requests_total", "Prediction requests, by HTTP status.", "model", "code"),
		rows:     counter("sluice_rows_total", "Rows decided.", "model", "decision"),
		predictions: counter("sluice_predictions_total", "Labels predicted; a row counts once for each of its tags.",
			"model", "label", "decision"),
		latency: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "sluice_request_duration_seconds", Help: "Time to answer a prediction request.",
			Buckets: []float64{0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30},
		}, []string{"model"}),
		info:  gauge("sluice_model_info", "1 for the version that is being served.", "model", "version"),
		stale: gauge("sluice_reload_failing", "1 while a promoted version or an edit of the rules cannot be applied.", "model"),
		dropped: add.NewCounter(prometheus.CounterOpts{
			Name: "sluice_log_dropped_rows_total", Help: "Predictions that could not be logged.",
		}),
	}
}

func (m *metrics) describe(name, before, live string, failing bool) {
	m.info.WithLabelValues(name, live).Set(1)
	if before != live {
		m.info.DeleteLabelValues(name, before)
	}
	if stale := m.stale.WithLabelValues(name); failing {
		stale.Set(1)
	} else {
		stale.Set(0)
	}
}

func (m *metrics) count(name string, decisions []decision) {
	for _, d := range decisions {
		m.rows.WithLabelValues(name, d.decision).Inc()
		for _, label := range d.labels {
			m.predictions.WithLabelValues(name, label, d.decision).Inc()
		}
	}
}
