package telemetry

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"weir/audit"
	"weir/validate"
)

const (
	traceID, spanID = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
	auditLine       = `{"v":1,"seq":7,"time":"2027-01-04T12:00:00Z","event":"violation","hash":"ab"}`
)

func violation(traceParent string) audit.Event {
	return audit.Event{Kind: audit.Violation, Topic: "orders", Code: validate.BadPayload, Path: "$.qty", Count: 1, TraceParent: traceParent}
}

func TestEverySignalReachesACollector(t *testing.T) {
	for _, over := range []transport{overHTTP, overGRPC} {
		t.Run(string(over), func(t *testing.T) {
			c := newCollector(t, over)
			b := start(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+c.url, "OTEL_EXPORTER_OTLP_PROTOCOL="+string(over), "OTEL_RESOURCE_ATTRIBUTES=team=payments")
			b.sink.Add(audit.Traffic{Topic: "orders", Direction: "produce", Outcome: audit.Clean, Records: 3, Delay: time.Second})
			event := violation("00-" + traceID + "-" + spanID + "-00")
			event.ID = "not UTF-8: \xff" + strings.Repeat("é", 9000)
			b.sink.Note(event)
			fmt.Fprintln(b.AuditLines(), auditLine)
			b.close()

			spans := c.spans("weir.violation")
			if len(spans) != 1 || len(spans[0].Links) != 1 || len(spans[0].String()) > 2000 || !strings.Contains(spans[0].String(), "$.qty") {
				t.Fatalf("violation spans: %v\n%s", spans, &b.stderr)
			}
			if link := spans[0].Links[0]; fmt.Sprintf("%x-%x", link.TraceId, link.SpanId) != traceID+"-"+spanID || len(spans[0].ParentSpanId) > 0 {
				t.Errorf("the span is not just linked to the record's: %v", spans[0])
			}
			if spans = c.spans("weir.produce"); len(spans) != 1 || spans[0].EndTimeUnixNano-spans[0].StartTimeUnixNano != uint64(time.Second) {
				t.Errorf("request spans: %v", spans)
			}
			for _, want := range []string{`"weir_records_total"`, `"weir_added_latency_seconds"`, `"weir"`, `"v1.2.3"`, `"payments"`, `"service.instance.id"`} {
				if !strings.Contains(c.metrics.String(), want) {
					t.Errorf("the metrics lack %s", want)
				}
			}
			record := c.logs.ResourceLogs[0].ScopeLogs[0].LogRecords[0]
			if record.Body.GetStringValue() != auditLine || record.EventName != "weir.audit.violation" || record.TimeUnixNano != 1799064000e9 {
				t.Errorf("the log record is %v", record)
			}
		})
	}
}

func TestPromise7PayloadsStayPrivate_AMalformedTraceParentGoesNowhere(t *testing.T) {
	c := newCollector(t, overHTTP)
	b := start(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+c.url, "OTEL_EXPORTER_OTLP_HEADERS=authorization Bearer SECRET,x=SECRET%zz")
	for _, header := range []string{"SECRET", "00-" + traceID + "-" + spanID + "-01-SECRET", "00-SECRET-SECRET-01", ""} {
		b.sink.Note(violation(header))
	}
	page := b.scrape(t)
	b.close()
	if everything := c.traces.String() + c.metrics.String() + page + b.stderr.String(); strings.Contains(everything, "SECRET") {
		t.Errorf("a secret got out:\n%s\n%s", &c.traces, &b.stderr)
	}
	if spans := c.spans("weir.violation"); len(spans) != 4 || strings.Contains(fmt.Sprint(spans), "links") {
		t.Errorf("want four spans with no links, got %v", spans)
	}
}

func TestSpansAreThinnedAndSampled(t *testing.T) {
	const flood = 20_000
	for sampler, wantAny := range map[string]bool{"parentbased_always_on": true, "always_off": false} {
		c := newCollector(t, overHTTP)
		b := start(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+c.url, "OTEL_TRACES_SAMPLER="+sampler)
		began := time.Now()
		for range flood {
			b.sink.Add(audit.Traffic{Direction: "fetch", Delay: time.Millisecond})
			b.sink.Note(violation("00-" + traceID + "-" + spanID + "-01"))
		}
		b.wantSeries(t, fmt.Sprint(`weir_violations_total{code="bad_payload",topic="orders"} `, flood))
		took := time.Since(began)
		b.close()
		for name, most := range map[string]float64{
			"weir.fetch": 1 + float64(took/requestSpanEvery), "weir.violation": violationSpanBurst + violationSpansPerSecond*took.Seconds(),
		} {
			if got := len(c.spans(name)); got > 0 != wantAny || float64(got) > most {
				t.Errorf("%s: %d of %q in %s", sampler, got, name, took)
			}
		}
	}
}

func TestACollectorThatFailsCostsOneLine(t *testing.T) {
	refusing := httptest.NewServer(http.NotFoundHandler())
	defer refusing.Close()
	b := start(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+refusing.URL)
	for range 5000 {
		fmt.Fprintln(b.AuditLines(), auditLine)
		b.sink.Note(violation(""))
	}
	b.close()
	if lines := strings.Count(b.stderr.String(), "cannot export telemetry"); lines != 1 {
		t.Errorf("%d complaints:\n%s", lines, &b.stderr)
	}
}

func TestACollectorThatHangsHoldsUpNothing(t *testing.T) {
	release := make(chan struct{})
	hanging := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-release }))
	defer hanging.Close()
	defer close(release)
	const anHour = "3600000"
	b := start(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+hanging.URL, "OTEL_EXPORTER_OTLP_TIMEOUT="+anHour, "OTEL_BSP_EXPORT_TIMEOUT="+anHour, "OTEL_BLRP_EXPORT_TIMEOUT="+anHour)
	b.flushWithin = 10 * time.Millisecond
	for range 20_000 {
		fmt.Fprintln(b.AuditLines(), auditLine)
		b.sink.Note(violation(""))
	}
	b.wantSeries(t, `weir_violations_total{code="bad_payload",topic="orders"} 20000`)
	if b.close(); !strings.Contains(b.stderr.String(), "deadline exceeded") {
		t.Errorf("the loss was not logged:\n%s", &b.stderr)
	}
}

func TestWithNoVariablesThereIsNoExporter(t *testing.T) {
	if b := start(t); b.spans != nil || b.lines != io.Discard || len(b.shutdowns) != 1 {
		t.Errorf("something is exported: %+v", b.Telemetry)
	}
}

// These cases only read the variables. Nothing is started, so nothing is dialled.
func TestTheVariablesChooseWhatIsExported(t *testing.T) {
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT=http://collector.invalid:4318"
	for _, test := range []struct {
		settings []string
		want     destinations
		refusal  string
	}{
		{},
		{settings: []string{"OTEL_SERVICE_NAME=gateway", "OTEL_EXPORTER_OTLP_ENDPOINT= ", "OTEL_METRICS_EXPORTER=prometheus"}},
		{settings: []string{endpoint, "OTEL_SDK_DISABLED=TRUE"}},
		{settings: []string{endpoint}, want: destinations{overHTTP, overHTTP, overHTTP}},
		{settings: []string{endpoint, "OTEL_LOGS_EXPORTER=None", "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=grpc"}, want: destinations{metrics: overHTTP, traces: overGRPC}},
		{settings: []string{"OTEL_EXPORTER_OTLP_LOGS_ENDPOINT=https://collector.invalid/v1/logs"}, want: destinations{logs: overHTTP}},
		{settings: []string{"OTEL_METRICS_EXPORTER=prometheus, otlp"}, want: destinations{metrics: overHTTP}},
		{settings: []string{"OTEL_EXPORTER_OTLP_ENDPOINT=collector:4317"}, refusal: "OTEL_EXPORTER_OTLP_ENDPOINT is not a URL"},
		{settings: []string{"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=http://me:SECRET@a b"}, refusal: "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT is not a URL"},
		{settings: []string{endpoint, "OTEL_EXPORTER_OTLP_PROTOCOL=thrift"}, refusal: "set it to http/protobuf or grpc"},
		{settings: []string{"OTEL_TRACES_EXPORTER=console"}, refusal: "set it to otlp or none"},
	} {
		t.Run("", func(t *testing.T) {
			setenv(t, test.settings...)
			got, err := readDestinations()
			if text := fmt.Sprint(err); (err != nil) != (test.refusal != "") || !strings.Contains(text, test.refusal) || strings.Contains(text, "SECRET") {
				t.Errorf("%q: got %v, want %q", test.settings, err, test.refusal)
			} else if err == nil && got != test.want {
				t.Errorf("%q: got %+v, want %+v", test.settings, got, test.want)
			}
		})
	}
}
