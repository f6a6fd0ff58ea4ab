package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/audit"
	"weir/budget"
	"weir/cluster"
	"weir/policy"
	"weir/protocol"
	"weir/validate/registry"
)

// state is how far a session has come.
type state uint8

const (
	// greeting: the broker has not yet shown that it lets this client in.
	greeting state = iota
	// authenticating: between a SaslHandshake and the broker's last word on it.
	authenticating
	// bareTokens: the same after SaslHandshake v0, where frames are SASL tokens and not requests.
	bareTokens
	// admitted: the broker serves this client, and so does weir.
	admitted
)

const (
	// Room for a large OAuth token, and little for strangers to fill the budget with.
	maxFrameBeforeAdmission = 64 << 10
	// How long a closing session waits for the answers that it is still owed.
	lingerTimeout = 30 * time.Second
)

// session is one client connection, and its one connection upstream. Its own goroutine
// reads the client, and owns every field but the queue. A second one reads the broker.
type session struct {
	*Server
	listener *listener
	node     int32
	client   net.Conn
	socket   net.Conn // the TCP connection under client
	host     string   // weir's, as this client is told it

	ctx context.Context
	end context.CancelCauseFunc

	tenant   budget.Tenant
	in       frameReader
	queue    replyQueue
	link     *cluster.Link
	out      frameWriter
	relaying sync.WaitGroup
	versions cluster.Versions

	state     state
	principal string
	access

	// handling is held while a request is served, and guards closing.
	handling sync.Mutex
	closing  closing
	// served counts the requests beyond the handshake that have been taken up.
	served atomic.Int64

	policy       *policy.Policy // of the request at hand
	scratch      *budget.Lease
	asker        *registry.Asker
	guards       guards
	ahead        lookahead
	rights       rights
	fetchSession fetchSession
	// impatientUntil is on the clock of in.idle. See patience.
	impatientUntil time.Duration
}

func newSession(l *listener, node int32, client net.Conn) *session {
	s := &session{Server: l.server, listener: l, node: node, client: client, host: l.host(client)}
	s.ctx, s.end = context.WithCancelCause(l.server.ctx)
	s.in = frameReader{conn: client, lease: s.budget.Requests.Lease(s.ctx, &s.tenant), flush: s.out.flush, stall: &s.tenant.Reading}
	s.queue.out = frameWriter{conn: client, patience: stallTimeout, stall: &s.tenant.Writing}
	s.tenant.Evict = func() { s.end(errHoldsOthersUp) }
	s.queue.shorter = make(chan struct{}, 1)
	s.scratch = s.budget.Scratch.Lease(s.ctx, &s.tenant)
	s.asker = registry.NewAsker(hostOf(client.RemoteAddr()))
	return s
}

func (s *session) run() {
	context.AfterFunc(s.ctx, func() { s.client.Close() })
	defer context.AfterFunc(s.draining, s.drain)()
	err := recovering(s.serve)
	if s.ctx.Err() != nil {
		err = context.Cause(s.ctx)
	}
	if !isHangUp(err) {
		s.complain("closed a connection", "client_address", s.client.RemoteAddr(), "error", err)
	}
	s.linger()
	s.end(err)
	s.relaying.Wait()
	s.queue.close()
}

func (s *session) serve() error {
	defer s.in.lease.Release()
	defer s.scratch.Release()
	for {
		frame, err := s.nextFrame()
		if err == nil {
			err = s.handleUnlessClosing(frame)
		}
		if err != nil {
			return cmp.Or(err, s.out.flush())
		}
	}
}

func (s *session) nextFrame() ([]byte, error) {
	if s.queue.heavierThan(maxQueueWeight) {
		if err := s.out.flush(); err != nil {
			return nil, err
		}
		if err := s.queue.waitUntil(s.ctx, maxQueueWeight/2); err != nil {
			return nil, err
		}
	}
	size, err := s.in.nextSize()
	if err != nil {
		return nil, err
	}
	if size > int(s.limits.RequestBytes) {
		return nil, tooLarge(size, s.limits.RequestBytes.String())
	}
	if size > maxFrameBeforeAdmission {
		if err := s.admit(); err != nil {
			return nil, err
		}
	}
	return s.in.take(size)
}

func tooLarge(size int, limit string) error {
	const tlsHandshake, proxyV1, proxyV2 = 0x1603, 0x50524f58, 0x0d0a0d0a
	switch start := size - protocol.SizeLength; {
	case start>>16 == tlsHandshake:
		return errors.New("the client speaks TLS, and this port does not")
	case start == proxyV1 || start == proxyV2:
		return errors.New("a PROXY header came from an address that is not in listen.proxy_protocol_from")
	}
	return fmt.Errorf("a request of %d bytes is over limits.request_bytes (%s), or is not Kafka's protocol", size, limit)
}

func (s *session) handle(frame []byte) error {
	if s.state == bareTokens {
		return s.bareToken(frame)
	}
	request, err := protocol.ParseRequest(frame)
	if errors.Is(err, protocol.ErrUnsupported) && request.Key == kmsg.ApiVersions {
		return s.reply(protocol.VersionsTooNew(request.Call))
	}
	if err != nil {
		return err
	}
	switch request.Key {
	case kmsg.ApiVersions:
		return s.apiVersions(request)
	case kmsg.SASLHandshake:
		return s.saslHandshake(request)
	case kmsg.SASLAuthenticate:
		return s.saslAuthenticate(request)
	}

	if err := s.admit(); err != nil {
		return err
	}
	s.served.Add(1)
	if s.listener.gate().denied[request.Key] {
		return s.deny(request)
	}
	s.keepLoggedIn()
	return s.dispatch(request)
}

// reply gives the client a frame of weir's own, in its turn.
func (s *session) reply(frame []byte) error {
	return s.queue.reply(slot{weight: len(frame), answer: func(protocol.Call, []byte) ([]byte, error) { return frame, nil }})
}

// linger lets the broker answer, and read to the end, what it has been sent. Closing a
// socket that has unread answers resets it, and the broker then loses acks=0 requests.
func (s *session) linger() {
	if s.link == nil {
		return
	}
	ctx, cancel := context.WithTimeout(s.ctx, lingerTimeout)
	defer cancel()
	if s.queue.waitUntil(ctx, 0) == nil && s.queue.flush() == nil && s.link.CloseWrite() == nil {
		<-ctx.Done()
	}
}

func (s *session) who(clientID []byte) audit.Client {
	const maxClientID = 256
	return audit.Client{Principal: s.principal, Address: s.client.RemoteAddr().String(), ID: string(clientID[:min(len(clientID), maxClientID)])}
}

// recovering makes a panic cost one connection.
func recovering(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic, which is a fault in weir: %v\n%s", cause, debug.Stack())
		}
	}()
	return work()
}

var errHoldsOthersUp = errors.New("the client was slow to send or read, and held memory that others waited for; if it is healthy, raise limits.memory")

// errReconnect ends a session so that the client tries again, which is no fault of anyone's.
var errReconnect = errors.New("the client must reconnect")

func isHangUp(err error) bool {
	for _, ordinary := range []error{io.EOF, net.ErrClosed, syscall.ECONNRESET, syscall.EPIPE, context.Canceled, errReconnect} {
		if errors.Is(err, ordinary) {
			return true
		}
	}
	return false
}
