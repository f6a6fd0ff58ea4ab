package proxy

import (
	"errors"
	"time"
)

const (
	checkHealthyEvery   = 10 * time.Second
	checkUnhealthyEvery = 500 * time.Millisecond
)

type upstreamHealth struct{ err error }

// Ready returns nil if weir can serve, and otherwise why it cannot.
func (s *Server) Ready() error {
	if s.unready.Load() {
		return errDraining
	}
	health := s.upstream.Load()
	if health == nil {
		return errors.New("still looking for the cluster")
	}
	if health.err != nil {
		return health.err
	}
	for _, l := range s.listeners {
		if err := l.unserved(); err != nil {
			return err
		}
	}
	return nil
}

// watchCluster opens brokers' ports before any client asks, since a client may
// have had its Metadata from another replica.
func (s *Server) watchCluster() {
	for {
		err := s.cluster.Discover(s.ctx)
		if s.draining.Err() != nil {
			return
		}
		for _, l := range s.listeners {
			l.openPorts()
		}
		s.reportHealth(err)
		pause := checkHealthyEvery
		if s.Ready() != nil {
			pause = checkUnhealthyEvery
		}
		select {
		case <-time.After(pause):
		case <-s.ctx.Done():
			return
		}
	}
}

// reportHealth logs only changes.
func (s *Server) reportHealth(err error) {
	previous := s.upstream.Swap(&upstreamHealth{err})
	switch {
	case previous != nil && (previous.err == nil) == (err == nil):
	case err != nil:
		s.logger.Error(err.Error())
	case s.cluster.DemandsSASL():
		s.logger.Info("reached the cluster, which demands SASL")
	default:
		s.logger.Info("reached the cluster", "brokers", len(s.cluster.Brokers()))
	}
}
