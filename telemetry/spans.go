package telemetry

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	status "go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"

	"weir/audit"
)

// Spans are thinned before OTEL_TRACES_SAMPLER sees them, so that their cost does not grow with traffic.
const (
	requestSpanEvery        = 100 * time.Millisecond
	violationSpansPerSecond = 100
	violationSpanBurst      = 500
)

type spans struct {
	tracer     trace.Tracer
	violations *rate.Limiter

	// due is set while the next request is wanted. Whoever clears it sends that request.
	due      atomic.Bool
	requests chan request
}

type request struct {
	audit.Traffic
	ended time.Time
}

func (t *Telemetry) startSpans(ctx context.Context, self *resource.Resource, over transport) error {
	if over == nowhere {
		return nil
	}
	exporter, err := over.spanExporter(ctx)
	if err != nil {
		return err
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithResource(self), sdktrace.WithBatcher(exporter))
	t.spans = &spans{
		tracer: provider.Tracer(scope), requests: make(chan request, 1),
		violations: rate.NewLimiter(violationSpansPerSecond, violationSpanBurst),
	}
	t.spans.due.Store(true)
	stop := make(chan struct{})
	var tracing sync.WaitGroup
	tracing.Go(func() { t.spans.traceRequests(stop) })
	t.shutdowns = append(t.shutdowns, func(ctx context.Context) error {
		close(stop)
		tracing.Wait()
		return provider.Shutdown(ctx)
	})
	return nil
}

// offer neither waits nor allocates: the span is made elsewhere.
func (s *spans) offer(traffic *audit.Traffic) {
	if s.due.Load() && s.due.CompareAndSwap(true, false) {
		s.requests <- request{*traffic, time.Now()}
	}
}

func (s *spans) traceRequests(stop <-chan struct{}) {
	var rested <-chan time.Time
	for {
		select {
		case r := <-s.requests:
			s.request(&r)
			rested = time.After(requestSpanEvery)
		case <-rested:
			s.due.Store(true)
		case <-stop:
			if len(s.requests) > 0 {
				s.request(new(<-s.requests))
			}
			return
		}
	}
}

func (s *spans) request(r *request) {
	_, span := s.tracer.Start(context.Background(), "weir."+r.Direction, trace.WithTimestamp(r.ended.Add(-r.Delay)), described(
		semconv.MessagingDestinationName(r.Topic), semconv.MessagingBatchMessageCount(r.Records),
		label("weir.principal", r.Principal), label("weir.outcome", r.Outcome),
		attribute.Int("weir.bytes", r.Bytes), attribute.Float64("weir.check_seconds", r.Checking.Seconds())))
	span.End(trace.WithTimestamp(r.ended))
}

func (s *spans) violation(event *audit.Event) {
	if !s.violations.Allow() {
		return
	}
	// The header is the client's. Only the IDs in a well-formed one are taken, and it is a link,
	// not a parent, so that a client has no say in sampling.
	record := propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{"traceparent": event.TraceParent})
	_, span := s.tracer.Start(context.Background(), "weir.violation", trace.WithLinks(trace.LinkFromContext(record)), described(
		semconv.MessagingDestinationName(event.Topic), semconv.MessagingClientID(event.ID),
		semconv.MessagingDestinationPartitionID(partition(event.Partition)),
		label("weir.principal", event.Principal), label("weir.direction", event.Direction), label("weir.action", event.Action),
		label("weir.contract", event.Contract), label("weir.code", event.Code), label("weir.rule", event.Rule),
		label("weir.path", event.Path), label("weir.schema_id", event.SchemaID), attribute.Int("weir.count", event.Count)))
	span.SetStatus(status.Error, asText(event.Reason))
	span.End()
}

func partition(number audit.Number) string {
	if !number.Set {
		return ""
	}
	return strconv.FormatInt(number.Value, 10)
}

// described leaves out what is empty.
func described(attributes ...attribute.KeyValue) trace.SpanStartOption {
	kept := []attribute.KeyValue{label("messaging.system", "kafka")}
	for _, a := range attributes {
		if a.Value.Type() != attribute.STRING {
			kept = append(kept, a)
		} else if text := a.Value.AsString(); text != "" {
			kept = append(kept, a.Key.String(asText(text)))
		}
	}
	return trace.WithAttributes(kept...)
}

// asText bounds what a client chose. One string that is not UTF-8 would fail a whole OTLP export.
func asText(text string) string {
	const maxBytes = 512
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), maxBytes)], "\uFFFD"))
}
