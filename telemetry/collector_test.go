package telemetry

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	logs "go.opentelemetry.io/proto/otlp/collector/logs/v1"
	metrics "go.opentelemetry.io/proto/otlp/collector/metrics/v1"
	traces "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// collector merges the OTLP requests that it gets, by signal.
type collector struct {
	url string

	sync.Mutex
	metrics metrics.ExportMetricsServiceRequest
	traces  traces.ExportTraceServiceRequest
	logs    logs.ExportLogsServiceRequest
}

func (c *collector) take(into, request proto.Message) {
	c.Lock()
	defer c.Unlock()
	proto.Merge(into, request)
}

func newCollector(t testing.TB, over transport) *collector {
	c := new(collector)
	if over == overGRPC {
		socket, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		server := grpc.NewServer()
		metrics.RegisterMetricsServiceServer(server, metricService{collector: c})
		traces.RegisterTraceServiceServer(server, traceService{collector: c})
		logs.RegisterLogsServiceServer(server, logService{collector: c})
		go server.Serve(socket) //nolint:errcheck // it returns only once it is stopped
		t.Cleanup(server.Stop)
		c.url = "http://" + socket.Addr().String()
		return c
	}
	mux := http.NewServeMux()
	for path, into := range map[string]proto.Message{"/v1/metrics": &c.metrics, "/v1/traces": &c.traces, "/v1/logs": &c.logs} {
		mux.HandleFunc("POST "+path, func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body) // a short one does not decode
			request := into.ProtoReflect().Type().New().Interface()
			if err := proto.Unmarshal(body, request); err != nil {
				t.Errorf("%s: %v", path, err)
			}
			c.take(into, request)
		})
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

func (c *collector) spans(name string) (named []*tracepb.Span) {
	c.Lock()
	defer c.Unlock()
	for _, resource := range c.traces.ResourceSpans {
		for _, span := range resource.ScopeSpans[0].Spans {
			if span.Name == name {
				named = append(named, span)
			}
		}
	}
	return named
}

type metricService struct {
	metrics.UnimplementedMetricsServiceServer
	*collector
}

func (s metricService) Export(_ context.Context, request *metrics.ExportMetricsServiceRequest) (*metrics.ExportMetricsServiceResponse, error) {
	s.take(&s.metrics, request)
	return new(metrics.ExportMetricsServiceResponse), nil
}

type traceService struct {
	traces.UnimplementedTraceServiceServer
	*collector
}

func (s traceService) Export(_ context.Context, request *traces.ExportTraceServiceRequest) (*traces.ExportTraceServiceResponse, error) {
	s.take(&s.traces, request)
	return new(traces.ExportTraceServiceResponse), nil
}

type logService struct {
	logs.UnimplementedLogsServiceServer
	*collector
}

func (s logService) Export(_ context.Context, request *logs.ExportLogsServiceRequest) (*logs.ExportLogsServiceResponse, error) {
	s.take(&s.logs, request)
	return new(logs.ExportLogsServiceResponse), nil
}
