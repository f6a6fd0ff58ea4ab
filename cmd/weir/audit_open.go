package main

import (
	"io"
	"log/slog"

	"weir/audit"
	"weir/config"
)

// openAudit starts the proxy's log. Without audit.path it goes to out.
func openAudit(settings *config.Config, out io.Writer, logger *slog.Logger) (*audit.Log, error) {
	return audit.Open(audit.Options{Settings: &settings.Audit, Out: out, Logger: logger, Version: buildVersion()})
}

func closeAudit(log *audit.Log, logger *slog.Logger) {
	if err := log.Close(); err != nil {
		logger.Error("the last audit events are lost", "error", err)
	}
}
