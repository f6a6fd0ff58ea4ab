package proxy

import (
	"context"
	"errors"
	"time"

	"weir/config"
)

var errDraining = errors.New("draining")

// Drain turns unready, goes on for the delay, and then stops accepting and closes each
// connection between requests. It returns once all are closed, or the timeout has passed.
func (s *Server) Drain(settings config.Drain) {
	s.unready.Store(true)
	time.Sleep(time.Duration(settings.Delay))
	s.startDraining()
	ctx, cancel := context.WithTimeout(s.ctx, time.Duration(settings.Timeout))
	defer cancel()
	if !await(ctx, func() bool { return s.connections.Load() == 0 }) {
		s.logger.Warn("closing connections that still wait for a broker; if they matter, raise drain.timeout", "connections", s.connections.Load())
	}
}

// pause and await return false if the context ends first.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

func await(ctx context.Context, holds func() bool) bool {
	for !holds() {
		if !pause(ctx, 10*time.Millisecond) {
			return false
		}
	}
	return true
}
