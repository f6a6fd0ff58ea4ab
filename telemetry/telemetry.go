// Package telemetry turns weir's events into metrics and spans, and exports them with OpenTelemetry.
package telemetry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/exemplar"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/sdk/resource"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"
	"golang.org/x/time/rate"
)

const (
	scope = "weir"
	// A collector that is down delays weir's exit by this much at most.
	flushWithin     = 3 * time.Second
	complainEvery   = time.Minute
	maxScrapes      = 4
	maxScrapeLength = 20 * time.Second
)

// Options are what Start needs beside the OTEL_* variables.
type Options struct {
	Version string
	Logger  *slog.Logger
}

// Telemetry is one process's instruments and exporters. Goroutines share it.
type Telemetry struct {
	logger   *slog.Logger
	registry *prometheus.Registry
	topics   *topics
	spans    *spans // nil unless traces are exported
	lines    io.Writer
	timings  timings
	instruments

	sources      atomic.Pointer[Sources]
	reloadFailed atomic.Bool
	complaints   rate.Sometimes
	flushWithin  time.Duration
	shutdowns    []func(context.Context) error
}

// Start reads the OTEL_* variables, which are all that it can fail on. It dials nothing
// unless they ask for it, and never waits for a collector.
func Start(options Options) (*Telemetry, error) {
	wanted, err := readDestinations()
	if err != nil {
		return nil, err
	}
	t := &Telemetry{
		logger: options.Logger, registry: prometheus.NewRegistry(), topics: newTopics(),
		complaints: rate.Sometimes{Interval: complainEvery}, flushWithin: flushWithin,
	}
	t.sources.Store(new(Sources))
	otel.SetLogger(logr.FromSlogHandler(options.Logger.Handler()))
	// The libraries report a variable that they cannot use, and go on without it.
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { t.logger.Warn("ignoring an OTEL_* variable", "error", err) }))

	ctx := context.Background()
	self, err := resource.New(ctx, resource.WithTelemetrySDK(), resource.WithHost(), resource.WithService(),
		resource.WithAttributes(semconv.ServiceName("weir"), semconv.ServiceVersion(options.Version)), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w; write it as name=value,name=value", err)
	}
	err = errors.Join(t.startMetrics(ctx, self, wanted.metrics, options.Version), t.startSpans(ctx, self, wanted.traces), t.startLines(ctx, self, wanted.logs))
	if err != nil {
		t.Close()
		return nil, fmt.Errorf("check the OTEL_* variables: %w", err)
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(t.exportFailed))
	return t, nil
}

func (t *Telemetry) startMetrics(ctx context.Context, self *resource.Resource, over transport, version string) error {
	t.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	scraped, err := otelprometheus.New(otelprometheus.WithRegisterer(t.registry), otelprometheus.WithoutScopeInfo(), otelprometheus.WithoutTargetInfo(),
		otelprometheus.WithProducer(t.timings.producer(metricdata.CumulativeTemporality)))
	if err != nil {
		return err
	}
	options := []sdkmetric.Option{
		sdkmetric.WithResource(self), sdkmetric.WithReader(scraped), sdkmetric.WithExemplarFilter(exemplar.AlwaysOffFilter),
		// Every label is bounded here. The library's own limit would let junk push out real topics.
		sdkmetric.WithCardinalityLimit(0),
	}
	if over != nowhere {
		exporter, err := over.metricExporter(ctx)
		if err != nil {
			return err
		}
		timings := t.timings.producer(exporter.Temporality(sdkmetric.InstrumentKindHistogram))
		options = append(options, sdkmetric.WithReader(sdkmetric.NewPeriodicReader(exporter, sdkmetric.WithProducer(timings))))
	}
	provider := sdkmetric.NewMeterProvider(options...)
	t.shutdowns = append(t.shutdowns, provider.Shutdown)
	m := &meter{Meter: provider.Meter(scope)}
	t.instruments = newInstruments(m)
	t.observeTopics(m)
	t.observeSources(m, version)
	return m.err
}

func (t *Telemetry) exportFailed(err error) {
	t.exportFailures.Add(context.Background(), 1)
	t.complaints.Do(func() {
		t.logger.Warn("cannot export telemetry; check the collector and OTEL_EXPORTER_OTLP_ENDPOINT", "error", err)
	})
}

// Handler serves the metrics to Prometheus.
func (t *Telemetry) Handler() http.Handler {
	return promhttp.HandlerFor(t.registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes, Timeout: maxScrapeLength})
}

// Close sends what is still queued.
func (t *Telemetry) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), t.flushWithin)
	defer cancel()
	var flushing sync.WaitGroup
	for _, shutdown := range t.shutdowns {
		flushing.Go(func() {
			if err := shutdown(ctx); err != nil {
				t.exportFailed(err)
			}
		})
	}
	flushing.Wait()
}
