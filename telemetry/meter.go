package telemetry

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel/metric"
)

// meter makes instruments, and keeps the errors for one check at the end. Names are given
// as Prometheus shows them, so that a metric has one name wherever it goes.
type meter struct {
	metric.Meter
	err error
}

// report takes one series of a metric that is read when it is collected.
type report func(value int64, labels ...metric.ObserveOption)

func (m *meter) counter(name, help string) metric.Int64Counter {
	counter, err := m.Int64Counter(name, metric.WithDescription(help))
	m.err = errors.Join(m.err, err)
	return counter
}

func (m *meter) gauge(name, help string, read func(report)) {
	_, err := m.Int64ObservableGauge(name, metric.WithDescription(help), callback(read))
	m.err = errors.Join(m.err, err)
}

// total is a counter that is kept elsewhere.
func (m *meter) total(name, help string, read func(report)) {
	_, err := m.Int64ObservableCounter(name, metric.WithDescription(help), callback(read))
	m.err = errors.Join(m.err, err)
}

func callback(read func(report)) metric.Int64ObservableOption {
	return metric.WithInt64Callback(func(_ context.Context, observer metric.Int64Observer) error {
		read(observer.Observe)
		return nil
	})
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}
