package config

// Key is an AES key that envelopes may use.
type Key struct{ At Place }

// Envelope demands that values arrive encrypted.
type Envelope struct{ At Place }

func (c *Config) checkKeys() error { return nil }
