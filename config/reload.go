package config

import (
	"bytes"
	"encoding/json"
)

// KeepFixed takes from the running settings what only a restart can change, and names what differed.
func (c *Config) KeepFixed(running *Config) (ignored []string) {
	keep(&ignored, "upstream.bootstrap", &c.Upstream.Bootstrap, running.Upstream.Bootstrap)
	keep(&ignored, "admin", &c.Admin, running.Admin)
	keep(&ignored, "audit", &c.Audit, running.Audit)
	keep(&ignored, "limits", &c.Limits, running.Limits)
	if !Same(ports(c.Listen), ports(running.Listen)) {
		keep(&ignored, "listen", &c.Listen, running.Listen)
	}
	return ignored
}

func keep[T any](ignored *[]string, key string, next *T, running T) {
	if !Same(*next, running) {
		*ignored, *next = append(*ignored, key), running
	}
}

// ports leaves out who may come in, which can change.
func ports(listeners []Listener) (fixed []Listener) {
	for _, l := range listeners {
		l.TLS, l.Auth, l.DenyAPIs, l.ProxyProtocolFrom, l.LoginTimeout = nil, nil, nil, nil, 0
		fixed = append(fixed, l)
	}
	return fixed
}

// Same reports whether two sections say the same, wherever they were written.
func Same[T any](a, b T) bool {
	first, _ := json.Marshal(a) // settings always encode, and a Place has no exported field
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}
