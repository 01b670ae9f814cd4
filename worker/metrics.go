package worker

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"

	"github.com/sluiceml/sluice/activities"
)

// Metrics is a worker's interceptor that counts and times its steps.
type Metrics struct {
	interceptor.WorkerInterceptorBase
	running      *prometheus.GaugeVec
	ended        *prometheus.CounterVec
	waited, took *prometheus.HistogramVec
}

// NewMetrics adds the metrics to a registry.
func NewMetrics(registry prometheus.Registerer) *Metrics {
	factory := promauto.With(registry)
	seconds := func(name, help string) *prometheus.HistogramVec {
		buckets := prometheus.ExponentialBuckets(0.05, 4, 10) // up to some hours
		return factory.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{"step"})
	}
	running := prometheus.GaugeOpts{Name: "sluice_steps_running", Help: "Steps that this worker is running."}
	ended := prometheus.CounterOpts{Name: "sluice_steps_total", Help: "Attempts that have ended."}
	return &Metrics{
		running: factory.NewGaugeVec(running, []string{"step"}),
		ended:   factory.NewCounterVec(ended, []string{"step", "outcome"}),
		waited:  seconds("sluice_step_wait_seconds", "Time in the queue."),
		took:    seconds("sluice_step_seconds", "Time that attempts took."),
	}
}

// InterceptActivity implements interceptor.WorkerInterceptor.
func (m *Metrics) InterceptActivity(_ context.Context, next interceptor.ActivityInboundInterceptor) interceptor.ActivityInboundInterceptor {
	return &measured{ActivityInboundInterceptorBase: interceptor.ActivityInboundInterceptorBase{Next: next}, metrics: m}
}

type measured struct {
	interceptor.ActivityInboundInterceptorBase
	metrics *Metrics
}

func (m *measured) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	info, start := activity.GetInfo(ctx), time.Now()
	step := info.ActivityType.Name
	if info.Attempt == 1 { // A later attempt's wait would include the earlier ones.
		m.metrics.waited.WithLabelValues(step).Observe(info.StartedTime.Sub(info.ScheduledTime).Seconds())
	}
	m.metrics.running.WithLabelValues(step).Inc()
	defer m.metrics.running.WithLabelValues(step).Dec()
	result, err := m.Next.ExecuteActivity(ctx, in)
	m.metrics.took.WithLabelValues(step).Observe(time.Since(start).Seconds())
	m.metrics.ended.WithLabelValues(step, outcomeOf(err)).Inc()
	return result, err
}

func outcomeOf(err error) string {
	failure, typed := errors.AsType[*temporal.ApplicationError](err)
	switch {
	case err == nil:
		return "done"
	case !typed, failure.Type() == activities.Interrupted:
		return "interrupted"
	case failure.Type() == activities.BadInput:
		return "bad_input"
	default:
		return "failed"
	}
}
