package telemetry

import (
	"context"

	"go.opentelemetry.io/otel/metric"
)

// instruments are the metrics that the sink writes to as things happen.
type instruments struct {
	authentications, refusals, deadLetters, reloads metric.Int64Counter
	auditFailures, exportFailures                   metric.Int64Counter
}

func newInstruments(m *meter) instruments {
	i := instruments{
		authentications: m.counter("weir_authentications_total", "Logins."),
		refusals:        m.counter("weir_refusals_total", "Requests and batches turned away for another reason than a violation."),
		deadLetters:     m.counter("weir_dead_letters_total", "Records sent to a dead-letter topic."),
		reloads:         m.counter("weir_reloads_total", "Attempts to reload the configuration."),
		auditFailures:   m.counter("weir_audit_failures_total", "Events that a request depended on, and that the audit log could not take."),
		exportFailures:  m.counter("weir_export_failures_total", "OTLP exports that failed."),
	}
	// An alert on increase() sees the first failure only if the series was there before it.
	ctx := context.Background()
	for _, result := range results {
		i.deadLetters.Add(ctx, 0, labelled(resultLabel(result)))
		i.reloads.Add(ctx, 0, labelled(resultLabel(result)))
	}
	for _, api := range batchAPIs {
		i.refusals.Add(ctx, 0, labelled(label("api", api)))
	}
	i.auditFailures.Add(ctx, 0)
	i.exportFailures.Add(ctx, 0)
	return i
}
