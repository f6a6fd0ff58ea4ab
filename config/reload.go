package config

import (
	"bytes"
	"encoding/json"
	"slices"
)

// KeepFixed takes from the running settings what only a restart can change, and names what differed.
func (c *Config) KeepFixed(running *Config) (ignored []string) {
	keep(&ignored, "upstream.bootstrap", &c.Upstream.Bootstrap, running.Upstream.Bootstrap)
	keep(&ignored, "admin", &c.Admin, running.Admin)
	keep(&ignored, "audit", &c.Audit, running.Audit)
	keep(&ignored, "limits", &c.Limits, running.Limits)
	if !Same(ports(c.Listen), ports(running.Listen)) {
		ignored, c.Listen = append(ignored, "listen"), withAccessOf(c.Listen, running.Listen)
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
		l.takeAccess(&Listener{})
		fixed = append(fixed, l)
	}
	return fixed
}

// withAccessOf keeps the running ports, and takes who may come in from the next listener on each
// address: a change that waits for a restart must not keep a removed client in.
func withAccessOf(next, running []Listener) []Listener {
	kept := slices.Clone(running)
	for i := range kept {
		if same := slices.IndexFunc(next, func(l Listener) bool { return l.Address == kept[i].Address }); same >= 0 {
			kept[i].takeAccess(&next[same])
		}
	}
	return kept
}

func (l *Listener) takeAccess(from *Listener) {
	l.TLS, l.Auth, l.DenyAPIs, l.ProxyProtocolFrom, l.LoginTimeout = from.TLS, from.Auth, from.DenyAPIs, from.ProxyProtocolFrom, from.LoginTimeout
}

// Same reports whether two sections say the same, wherever they were written.
func Same[T any](a, b T) bool {
	first, _ := json.Marshal(a) // settings always encode, and a Place has no exported field
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}
