package telemetry

import (
	"time"

	"weir/budget"
)

// Sources are where telemetry reads what no event tells it.
type Sources struct {
	// State is called several times for each collection.
	State func() State
	// TopicExists reports whether the cluster is known to have a topic. It neither waits nor allocates.
	TopicExists func(name string) bool
}

// State is how weir stands at one moment.
type State struct {
	Ready, Observing, AuditFailing bool
	Connections, MaxConnections    int
	// Memory is the budget's pools, by name. Any one of them can run out.
	Memory map[string]*budget.Pool
	// Registry and Keys are nil where there is no such service.
	Registry, Keys *Service
	// Certificates gives the time at which each one expires, by where it is used.
	Certificates map[string]time.Time
}

// Service is something that weir looks things up in.
type Service struct {
	Calls, FailedCalls int64
	Down               bool
}

// Watch gives the gauges their sources. Until then they have no series.
func (t *Telemetry) Watch(sources Sources) { t.sources.Store(&sources) }

func (t *Telemetry) observeSources(m *meter, version string) {
	m.gauge("weir_build_info", "Always 1.", func(report report) { report(1, labelled(label("version", version))) })
	m.gauge("weir_reload_failing", "1 while the last reload has failed.", func(report report) { report(oneIf(t.reloadFailed.Load())) })

	single := func(name, help string, read func(State) int64) {
		m.gauge(name, help, t.fromState(func(s State, report report) { report(read(s)) }))
	}
	single("weir_ready", "1 while /readyz succeeds.", func(s State) int64 { return oneIf(s.Ready) })
	single("weir_observing", "1 while the mode is observe, in which nothing is refused.", func(s State) int64 { return oneIf(s.Observing) })
	single("weir_audit_failing", "1 while the audit log cannot be written.", func(s State) int64 { return oneIf(s.AuditFailing) })
	single("weir_connections", "Open client connections.", func(s State) int64 { return int64(s.Connections) })
	single("weir_connections_limit", "limits.connections.", func(s State) int64 { return int64(s.MaxConnections) })

	byPool := func(name, help string, read func(*budget.Pool) int) {
		m.gauge(name, help, t.fromState(func(s State, report report) {
			for name, pool := range s.Memory {
				report(int64(read(pool)), labelled(label("pool", name)))
			}
		}))
	}
	byPool("weir_memory_used_bytes", "The part of a pool of the memory budget that is in use.", (*budget.Pool).Used)
	byPool("weir_memory_budget_bytes", "The size of a pool of the memory budget.", (*budget.Pool).Size)

	m.gauge("weir_certificate_expiry_timestamp_seconds", "When a certificate expires, in Unix time.", t.fromState(func(s State, report report) {
		for name, expiry := range s.Certificates {
			report(expiry.Unix(), labelled(label("certificate", name)))
		}
	}))
	t.observeService(m, "weir_registry", "the Schema Registry", func(s State) *Service { return s.Registry })
	t.observeService(m, "weir_key_service", "the key services", func(s State) *Service { return s.Keys })
}

func (t *Telemetry) observeService(m *meter, prefix, what string, pick func(State) *Service) {
	from := func(read func(*Service) int64) func(report) {
		return t.fromState(func(s State, report report) {
			if service := pick(s); service != nil {
				report(read(service))
			}
		})
	}
	m.gauge(prefix+"_up", "0 while weir has no answer from "+what+".", from(func(s *Service) int64 { return oneIf(!s.Down) }))
	m.total(prefix+"_lookups_total", "Calls to "+what+".", from(func(s *Service) int64 { return s.Calls }))
	m.total(prefix+"_failures_total", "Calls to "+what+" that failed.", from(func(s *Service) int64 { return s.FailedCalls }))
}

func (t *Telemetry) fromState(read func(State, report)) func(report) {
	return func(report report) {
		if state := t.sources.Load().State; state != nil {
			read(state(), report)
		}
	}
}
