package main

import (
	"time"

	"weir/audit"
	"weir/proxy"
	"weir/telemetry"
	"weir/validate/keys"
)

// telemetrySources reads the policy through the server, since a reload replaces it.
func telemetrySources(server *proxy.Server, log audit.Sink, ring *keys.Ring) telemetry.Sources {
	return telemetry.Sources{TopicExists: server.HasTopic, State: func() telemetry.State {
		stats := server.Stats()
		state := telemetry.State{
			Ready: server.Ready() == nil, Observing: stats.Policy.Observing(), AuditFailing: log.Failing() != nil,
			Connections: stats.Connections, MaxConnections: stats.MaxConnections, Memory: stats.Memory,
			Certificates: map[string]time.Time{},
		}
		for _, certificate := range server.Certificates() {
			state.Certificates[certificate.Name] = certificate.NotAfter
		}
		if registry, exists := stats.Policy.RegistryStats(); exists {
			state.Registry = &telemetry.Service{Calls: registry.Calls, FailedCalls: registry.FailedCalls, Down: registry.Down}
		}
		if keys := ring.Stats(); stats.Policy.HasKeys() {
			state.Keys = &telemetry.Service{Calls: int64(keys.Fetched + keys.Failed), FailedCalls: int64(keys.Failed), Down: keys.Down}
		}
		return state
	}}
}
