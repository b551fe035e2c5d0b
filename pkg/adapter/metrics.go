package adapter

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"knative.dev/eventing-cassandra/pkg/delivery"
	"knative.dev/eventing-cassandra/pkg/events"
)

const metricPrefix = "cassandra.source."

// metrics counts one source's deliveries, and answers for its gauges.
type metrics struct {
	source []attribute.KeyValue
	// byType is false in a Pool, where a series for each source and type would be too many.
	byType       bool
	failures     metric.Int64Counter
	outcomes     map[delivery.Outcome]metric.Int64Counter
	latency      metric.Float64Histogram
	registration metric.Registration
	// atWork is set once the records are loaded. Until then the gauges would say that all is well.
	atWork atomic.Bool
}

func newMetrics(a *Adapter) (*metrics, error) {
	meter := otel.Meter("knative.dev/eventing-cassandra/pkg/adapter")
	var errs [7]error
	m := &metrics{
		source: []attribute.KeyValue{
			attribute.String("source.namespace", a.Settings.Namespace), attribute.String("source.name", a.Settings.Name),
		},
		byType:   a.Pool == nil,
		outcomes: map[delivery.Outcome]metric.Int64Counter{},
	}
	m.failures, errs[0] = meter.Int64Counter(metricPrefix+"events.failed", metric.WithDescription("Attempts to send an event that failed."))
	m.outcomes[delivery.Delivered], errs[1] = meter.Int64Counter(metricPrefix+"events.sent", metric.WithDescription("Events that the sink accepted."))
	m.outcomes[delivery.Dropped], errs[2] = meter.Int64Counter(metricPrefix+"events.dropped", metric.WithDescription("Events given up on with no dead-letter sink."))
	m.outcomes[delivery.DeadLettered], errs[3] = meter.Int64Counter(metricPrefix+"events.dead_lettered", metric.WithDescription("Events that went to the dead-letter sink."))
	m.latency, errs[4] = meter.Float64Histogram(metricPrefix+"delivery.duration", metric.WithUnit("s"),
		metric.WithDescription("Time from observing a change to the sink accepting its event."),
		metric.WithExplicitBucketBoundaries(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 60, 300, 3600))
	var g *gauges
	g, errs[5] = newGauges(meter)
	m.registration, errs[6] = meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		if m.atWork.Load() {
			g.observe(o, a, m.source)
		}
		return nil
	}, g.all...)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	// A counter that first appears at 1 shows no increase, so the first loss would raise no alert.
	for _, entry := range events.Catalogue() {
		labels := m.labels(entry.Type)
		m.failures.Add(context.Background(), 0, labels)
		for _, counter := range m.outcomes {
			counter.Add(context.Background(), 0, labels)
		}
		if !m.byType {
			break
		}
	}
	return m, nil
}

func (m *metrics) labels(eventType string) metric.MeasurementOption {
	if !m.byType {
		return withLabels(m.source)
	}
	return withLabels(m.source, attribute.String("event.type", eventType))
}

func withLabels(base []attribute.KeyValue, more ...attribute.KeyValue) metric.MeasurementOption {
	return metric.WithAttributeSet(attribute.NewSet(append(more, base...)...))
}

func (m *metrics) failed(ctx context.Context, eventType string) {
	m.failures.Add(ctx, 1, m.labels(eventType))
}

func (m *metrics) settled(ctx context.Context, eventType string, outcome delivery.Outcome, took time.Duration) {
	m.outcomes[outcome].Add(ctx, 1, m.labels(eventType))
	if outcome == delivery.Delivered {
		m.latency.Record(ctx, took.Seconds(), withLabels(m.source))
	}
}

func (m *metrics) close() { _ = m.registration.Unregister() }
