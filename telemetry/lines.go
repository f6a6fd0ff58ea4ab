package telemetry

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/log"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	"go.opentelemetry.io/otel/sdk/resource"

	"weir/audit"
)

// auditLines exports each line of the audit log as a log record. The body is the line itself,
// hash and all, so that what a collector gathers can be verified.
type auditLines struct{ logger log.Logger }

// AuditLines takes one whole line of the audit log with each Write, and never waits.
func (t *Telemetry) AuditLines() io.Writer { return t.lines }

func (t *Telemetry) startLines(ctx context.Context, self *resource.Resource, over transport) error {
	if over == nowhere {
		t.lines = io.Discard
		return nil
	}
	exporter, err := over.logExporter(ctx)
	if err != nil {
		return err
	}
	provider := sdklog.NewLoggerProvider(sdklog.WithResource(self), sdklog.WithProcessor(sdklog.NewBatchProcessor(exporter)))
	t.lines, t.shutdowns = auditLines{provider.Logger(scope)}, append(t.shutdowns, provider.Shutdown)
	return nil
}

func (a auditLines) Write(line []byte) (int, error) {
	var head struct {
		Time   time.Time    `json:"time"`
		Kind   audit.Kind   `json:"event"`
		Result audit.Result `json:"result"`
	}
	if err := json.Unmarshal(line, &head); err != nil {
		return 0, err
	}
	var record log.Record
	record.SetTimestamp(head.Time)
	record.SetEventName("weir.audit." + string(head.Kind))
	record.SetSeverity(log.SeverityInfo)
	if head.Kind == audit.Violation || head.Kind == audit.Refused || head.Kind == audit.Unchecked || head.Result == audit.Failure {
		record.SetSeverity(log.SeverityWarn)
	}
	record.SetBody(attribute.StringValue(string(bytes.TrimSpace(line))))
	a.logger.Emit(context.Background(), record)
	return len(line), nil
}
