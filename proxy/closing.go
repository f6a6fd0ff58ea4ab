package proxy

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/protocol"
)

const (
	firstRequestComesWithin = 2 * time.Second
	// Connections to different brokers close in turns, since kafkajs gives up if all fail at once.
	turns, turnLasts = 3, 500 * time.Millisecond
	// So long, a closing connection still serves what some clients do not try again, such as a commit.
	lastRequestsWithin = 2 * time.Second
	// Some clients throw away answers that they read together with the end of the stream.
	lastAnswerSettles = 250 * time.Millisecond
	// An idle client may not notice that weir has hung up.
	clientHangsUpWithin = 2 * time.Second
	// One that never reads is given so many chances to pause.
	pausesAwaited, sendingPause = 20, 50 * time.Millisecond
)

// Every client tries these again, and they come without end or take long.
var leftToAnotherReplica = []kmsg.Key{kmsg.Produce, kmsg.Fetch, kmsg.ShareFetch, kmsg.JoinGroup}

// closing is a session's state while it drains.
type closing struct {
	begun       bool
	servesUntil time.Time
	unsettled   bool // a request has been served since the last look
}

// drain runs beside the session's own goroutine. Whatever the broker was sent gets its answer, and
// no other batch is sent, so a client that tries the rest again elsewhere repeats nothing.
func (s *session) drain() {
	// Hanging up on a connection's first request would look like a broker that demands SASL.
	first, cancel := context.WithTimeout(s.ctx, firstRequestComesWithin)
	await(first, func() bool { return s.served.Load() > 0 })
	cancel()
	pause(s.ctx, time.Duration(max(0, slices.Index(s.cluster.Brokers(), s.node))%turns)*turnLasts)

	s.handling.Lock()
	s.closing = closing{begun: true, servesUntil: time.Now().Add(lastRequestsWithin), unsettled: true}
	s.handling.Unlock()
	for !s.wentQuiet() {
		if !await(s.ctx, func() bool { return !s.queue.heavierThan(0) }) || s.queue.flush() != nil || !pause(s.ctx, lastAnswerSettles) {
			return
		}
	}
	// Closing a socket that has unread requests would reset it, and take the last answers with it.
	if s.client.(interface{ CloseWrite() error }).CloseWrite() == nil {
		pause(s.ctx, clientHangsUpWithin)
	}
	s.resetBetweenRequests()
}

// wentQuiet reports whether nothing was served since the last call. From then on, nothing is.
func (s *session) wentQuiet() bool {
	s.handling.Lock()
	defer s.handling.Unlock()
	if s.closing.unsettled {
		s.closing.unsettled = false
		return false
	}
	s.closing.servesUntil = time.Time{}
	return true
}

// resetBetweenRequests is for an acks=0 producer that never reads, as in sarama. After a reset its
// next write fails, and says so. After a close that write would succeed, and be lost in silence.
func (s *session) resetBetweenRequests() {
	for range pausesAwaited {
		if before := s.served.Load(); !pause(s.ctx, sendingPause) || s.served.Load() == before {
			break
		}
	}
	reset(s.socket)
}

func (s *session) handleUnlessClosing(frame []byte) error {
	s.handling.Lock()
	defer s.handling.Unlock()
	if s.closing.begun && (s.state != admitted || !s.closing.serves(frame)) {
		// Answers go in order, so no later request can have one.
		s.closing.servesUntil = time.Time{}
		return nil
	}
	return s.handle(frame)
}

// serves always takes acks=0, since those producers send nothing twice.
func (c *closing) serves(frame []byte) bool {
	var produce protocol.Produce
	request, err := protocol.ParseRequest(frame)
	switch {
	case err != nil:
		return false
	case request.Key == kmsg.Produce && produce.Parse(request) == nil && produce.Acks == 0:
		return true
	case slices.Contains(leftToAnotherReplica, request.Key) || time.Now().After(c.servesUntil):
		return false
	}
	c.unsettled = true
	return true
}
