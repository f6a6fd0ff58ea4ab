package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"syscall"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/cluster"
	"weir/protocol"
)

// A broker stops reading a connection while it holds a request of it, as in a long poll.
const brokerPatience = 4 * stallTimeout

// connect dials on the first request, so that a health check costs the broker nothing.
func (s *session) connect() error {
	if s.link != nil {
		return nil
	}
	account, err := s.account()
	if err != nil {
		return err
	}
	link, err := s.cluster.Dial(s.ctx, s.node, account)
	if err != nil {
		s.resetIfUnserved()
		return err
	}
	s.versions = link.Versions
	s.link, s.out = link, frameWriter{conn: link.Conn, patience: brokerPatience}
	context.AfterFunc(s.ctx, func() { link.Close() })
	s.relaying.Go(func() { s.end(recovering(s.relay)) })
	return nil
}

// relay reads the broker until either side ends.
func (s *session) relay() error {
	in := &frameReader{conn: s.link.Conn, lease: s.budget.Responses.Lease(s.ctx, &s.tenant), flush: s.queue.flush, trusted: true}
	defer in.lease.Release()
	defer s.queue.abandon()
	for {
		if err := s.relayFrame(in); err != nil {
			err = cmp.Or(err, s.queue.flush())
			if errors.Is(err, syscall.ECONNRESET) {
				reset(s.socket)
			}
			return err
		}
	}
}

func (s *session) relayFrame(in *frameReader) error {
	size, err := in.nextSize()
	if err != nil {
		return err
	}
	if size > s.budget.MaxResponse {
		return fmt.Errorf("a response of %d bytes is over the %d that fit limits.memory; raise that, or lower the client's fetch.max.bytes", size, s.budget.MaxResponse)
	}
	frame, err := in.take(size)
	if err != nil {
		return err
	}
	return s.queue.deliver(frame)
}

// admit returns nil once the broker is known to serve this client, and to be the broker that the client wants.
func (s *session) admit() error {
	if err := s.mayAsk(); err != nil {
		return err
	}
	if err := s.connect(); err != nil {
		return err
	}
	if s.state != admitted || s.link.Guessed {
		// A broker that still waits for SASL hangs up on this.
		if _, err := s.askMetadata(); err != nil {
			return err
		}
		if err := s.servedByBroker(); err != nil {
			return err
		}
	}
	if s.node == protocol.AnyBroker {
		return nil
	}
	// The client cannot see that a broker has moved, since its port stays.
	if address, known := s.cluster.Address(s.node); address != s.link.Address && (known || s.link.Guessed) {
		s.resetIfUnserved()
		return errReconnect
	}
	s.link.Guessed = false
	return nil
}

// forward sends a request upstream, whole or in pieces. They are borrowed until s.out is flushed.
func (s *session) forward(awaiting slot, pieces ...[]byte) {
	s.keepLoggedIn()
	s.queue.expect(awaiting, pieces[0])
	for _, piece := range pieces {
		s.out.add(piece)
	}
}

// roundTrip sends a request upstream, and takes the broker's answer in place of the client.
func (s *session) roundTrip(call protocol.Call, frame []byte) ([]byte, error) {
	answer := make(chan []byte, 1)
	s.forward(slot{call: call, own: answer}, frame)
	if err := s.out.flush(); err != nil {
		return nil, err
	}
	select {
	case frame = <-answer:
		return frame, nil
	case <-s.ctx.Done():
		return nil, context.Cause(s.ctx)
	}
}

// ask puts in a request of weir's own, which has the client's rights.
func (s *session) ask(request kmsg.Request, response kmsg.Response) error {
	call, frame := protocol.NewRequest(request)
	frame, err := s.roundTrip(call, frame)
	if err != nil {
		return err
	}
	return call.DecodeResponse(frame, response)
}

func (s *session) knowVersions() (err error) {
	if s.versions == nil {
		s.versions, err = cluster.AskVersions(s.ask)
	}
	return err
}

func (s *session) askMetadata(topics ...kmsg.MetadataRequestTopic) (*kmsg.MetadataResponse, error) {
	if err := s.knowVersions(); err != nil {
		return nil, err
	}
	return s.cluster.AskMetadata(s.ask, s.versions, topics...)
}
