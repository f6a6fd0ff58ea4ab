package proxy

import (
	"weir/budget"
	"weir/policy"
)

// Stats are figures for metrics.
type Stats struct {
	Connections, MaxConnections int
	Memory                      map[string]*budget.Pool
	// Policy is the one in force.
	Policy *policy.Policy
}

// Stats returns the current figures.
func (s *Server) Stats() Stats {
	return Stats{
		Connections: int(s.connections.Load()), MaxConnections: s.capacity.connections, Policy: s.currentPolicy.Load(),
		Memory: map[string]*budget.Pool{
			"requests": s.budget.Requests, "responses": s.budget.Responses,
			"produce_scratch": s.budget.Scratch, "fetch_scratch": s.budget.FetchScratch,
		},
	}
}

// HasTopic reports whether a broker has shown that the topic exists.
func (s *Server) HasTopic(name string) bool { return s.cluster.HasTopic(name) }
