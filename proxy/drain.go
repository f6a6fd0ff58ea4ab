package proxy

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/config"
	"weir/protocol"
)

const (
	firstRequestComesWithin = 2 * time.Second
	// Connections to different brokers close in turns, since kafkajs gives up if all fail at once.
	turns, turnLasts = 3, 500 * time.Millisecond
	// Some clients throw away answers that they read together with the end of the stream.
	lastAnswerSettles = 250 * time.Millisecond
	// An idle client may not notice that weir has hung up.
	clientHangsUpWithin = 2 * time.Second
	// One that never reads is given so many chances to pause.
	pausesAwaited, sendingPause = 20, 50 * time.Millisecond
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

// drain runs beside the session's own goroutine. Whatever the broker was sent gets its answer, and
// nothing else is sent, so a client that tries the rest again elsewhere repeats nothing.
func (s *session) drain() {
	// Hanging up on a connection's first request would look like a broker that demands SASL.
	first, cancel := context.WithTimeout(s.ctx, firstRequestComesWithin)
	await(first, func() bool { return s.served.Load() > 0 })
	cancel()
	pause(s.ctx, time.Duration(max(0, slices.Index(s.cluster.Brokers(), s.node))%turns)*turnLasts)
	s.handling.Lock()
	s.closing = true
	s.handling.Unlock()
	if !await(s.ctx, func() bool { return !s.queue.heavierThan(0) }) || s.queue.flush() != nil {
		return
	}
	// Closing a socket that has unread requests would reset it, and take the last answers with it.
	if pause(s.ctx, lastAnswerSettles) && s.client.(interface{ CloseWrite() error }).CloseWrite() == nil {
		pause(s.ctx, clientHangsUpWithin)
	}
	s.resetBetweenRequests()
}

// resetBetweenRequests is for an acks=0 producer that never reads, as in sarama. After a reset
// its next write fails, and is tried again. After a close that write would succeed, and be lost.
func (s *session) resetBetweenRequests() {
	for range pausesAwaited {
		if before := s.served.Load(); !pause(s.ctx, sendingPause) || s.served.Load() == before {
			break
		}
	}
	reset(s.socket)
}

// handleUnlessClosing still serves acks=0, since those producers send nothing twice.
func (s *session) handleUnlessClosing(frame []byte) error {
	s.handling.Lock()
	defer s.handling.Unlock()
	if s.closing && (s.state != admitted || !awaitsNoAnswer(frame)) {
		return nil
	}
	return s.handle(frame)
}

func awaitsNoAnswer(frame []byte) bool {
	var produce protocol.Produce
	request, err := protocol.ParseRequest(frame)
	return err == nil && request.Key == kmsg.Produce && produce.Parse(request) == nil && produce.Acks == 0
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
