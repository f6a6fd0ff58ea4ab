package telemetry

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"

	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploggrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploghttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// transport is how a signal reaches its collector. The exporters read the address themselves.
type transport string

const (
	nowhere  transport = ""
	overGRPC transport = "grpc"
	overHTTP transport = "http/protobuf"
)

type destinations struct{ metrics, traces, logs transport }

// readDestinations stands in for OpenTelemetry's autoexport, which dials localhost when
// nothing is set, and whose console exporter would write into the audit log.
func readDestinations() (d destinations, err error) {
	if strings.EqualFold(variable("OTEL_SDK_DISABLED"), "true") {
		return d, nil
	}
	if d.metrics, err = readTransport("METRICS"); err != nil {
		return d, err
	}
	if d.traces, err = readTransport("TRACES"); err != nil {
		return d, err
	}
	d.logs, err = readTransport("LOGS")
	return d, err
}

func readTransport(signal string) (transport, error) {
	name, endpoint := otlpVariable(signal, "ENDPOINT")
	if exported, err := isExported(signal, endpoint != ""); !exported {
		return nowhere, err
	}
	// The exporters would send to localhost instead. The value is not shown, since it may hold a password.
	if at, err := url.Parse(endpoint); endpoint != "" && (err != nil || at.Host == "" || at.Scheme != "http" && at.Scheme != "https") {
		return nowhere, fmt.Errorf("%s is not a URL; write it like http://collector:4318", name)
	}
	name, protocol := otlpVariable(signal, "PROTOCOL")
	over := cmp.Or(transport(strings.ToLower(protocol)), overHTTP)
	if over != overGRPC && over != overHTTP {
		return nowhere, fmt.Errorf("%s is %q; set it to %s or %s", name, protocol, overHTTP, overGRPC)
	}
	return over, nil
}

func isExported(signal string, byDefault bool) (exported bool, err error) {
	name := "OTEL_" + signal + "_EXPORTER"
	if variable(name) == "" {
		return byDefault, nil
	}
	for exporter := range strings.SplitSeq(strings.ToLower(variable(name)), ",") {
		switch exporter = strings.TrimSpace(exporter); {
		case exporter == "otlp":
			exported = true
		case exporter == "none", exporter == "prometheus" && signal == "METRICS": // /metrics is always served
		default:
			return false, fmt.Errorf("%s names %q, which weir does not have; set it to otlp or none", name, exporter)
		}
	}
	return exported, nil
}

// otlpVariable returns the signal's own setting, or else the one for all signals.
func otlpVariable(signal, setting string) (name, value string) {
	if name = "OTEL_EXPORTER_OTLP_" + signal + "_" + setting; variable(name) == "" {
		name = "OTEL_EXPORTER_OTLP_" + setting
	}
	return name, variable(name)
}

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func (over transport) metricExporter(ctx context.Context) (sdkmetric.Exporter, error) {
	if over == overGRPC {
		return otlpmetricgrpc.New(ctx)
	}
	return otlpmetrichttp.New(ctx)
}

func (over transport) spanExporter(ctx context.Context) (sdktrace.SpanExporter, error) {
	if over == overGRPC {
		return otlptracegrpc.New(ctx)
	}
	return otlptracehttp.New(ctx)
}

func (over transport) logExporter(ctx context.Context) (sdklog.Exporter, error) {
	if over == overGRPC {
		return otlploggrpc.New(ctx)
	}
	return otlploghttp.New(ctx)
}
