package config

// Auth is how weir itself authenticates clients.
type Auth struct{ At Place }

// Account is an identity at the brokers.
type Account struct{ At Place }

func (c *Config) checkSecurity() error { return nil }
