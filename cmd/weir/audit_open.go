package main

import (
	"log/slog"
	"os"

	"weir/audit"
	"weir/config"
)

// visitAudit opens the log for a command that runs beside the proxy. Without audit.path
// its own chain goes to standard error, since standard output is for its results.
func visitAudit(settings *config.Config, command string, logger *slog.Logger) (*audit.Log, error) {
	log, err := audit.Open(audit.Options{Settings: &settings.Audit, Out: os.Stderr, Logger: logger, Version: buildVersion(), Visitor: command})
	if err != nil {
		return nil, err
	}
	if err := log.Failing(); err != nil {
		_ = log.Close() // it fails in the same way
		return nil, err
	}
	return log, nil
}

func closeAudit(log *audit.Log, logger *slog.Logger) {
	if err := log.Close(); err != nil {
		logger.Error("the last audit events are lost", "error", err)
	}
}
