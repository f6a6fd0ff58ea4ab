package config

// AuditLog is where events are written.
type AuditLog struct{ At Place }

func (a *AuditLog) setDefaults() {}

func (a *AuditLog) check() error { return nil }
