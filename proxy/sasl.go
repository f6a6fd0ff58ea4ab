package proxy

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/config"
	"weir/protocol"
	"weir/proxy/sasl"
)

// token is one of a client's SASL messages.
type token struct {
	*kmsg.SASLAuthenticateRequest
	// request is nil for a bare token.
	request *protocol.Request
}

func (t token) clientID() []byte {
	if t.request == nil {
		return nil
	}
	return t.request.ClientID
}

// answer frames a response. Bare tokens have no way to say no, but to hang up.
func (t token) answer(response *kmsg.SASLAuthenticateResponse) ([]byte, error) {
	if t.request != nil {
		return t.request.EncodeResponse(response), nil
	}
	if err := kerr.ErrorForCode(response.ErrorCode); err != nil {
		return nil, errors.Join(errReconnect, err)
	}
	return protocol.Frame(response.SASLAuthBytes), nil
}

func (s *session) apiVersions(request protocol.Request) error {
	if s.grant.way == undecided && s.listener.gate().users != nil {
		return s.offerVersions(request.Call)
	}
	if err := s.connect(); err != nil {
		return err
	}
	s.forward(slot{call: request.Call, answer: protocol.ClampVersions}, request.Frame)
	return nil
}

func (s *session) saslHandshake(request protocol.Request) error {
	handshake := kmsg.NewPtrSASLHandshakeRequest()
	if err := request.Decode(handshake); err != nil {
		return err
	}
	mechanism, judge := config.Mechanism(handshake.Mechanism), s.ownHandshake
	if s.grant.way == passingThrough {
		judge = s.passHandshake
	}
	accepted, err := judge(request, mechanism)
	if accepted {
		s.state, s.mechanism = authenticating, mechanism
		if request.Version == 0 {
			s.state = bareTokens
		}
	}
	return err
}

func (s *session) saslAuthenticate(request protocol.Request) error {
	message := kmsg.NewPtrSASLAuthenticateRequest()
	if err := request.Decode(message); err != nil {
		return err
	}
	return s.authenticate(token{message, &request})
}

func (s *session) bareToken(frame []byte) error {
	return s.authenticate(token{SASLAuthenticateRequest: &kmsg.SASLAuthenticateRequest{SASLAuthBytes: frame[protocol.SizeLength:]}})
}

func (s *session) authenticate(t token) error {
	if s.grant.way == passingThrough {
		return s.passToken(t)
	}
	return s.ownToken(t)
}

// passHandshake passes a handshake through, always as v1. After v0 the broker would read bare
// tokens, and only it would know for certain when frames become requests again.
func (s *session) passHandshake(request protocol.Request, mechanism config.Mechanism) (accepted bool, err error) {
	if request.Version == 0 && !sasl.Followable(mechanism) {
		return false, fmt.Errorf("SASL mechanism %.32q cannot pass through after SaslHandshake v0; use PLAIN, SCRAM or OAUTHBEARER", mechanism)
	}
	response, login := kmsg.NewPtrSASLHandshakeResponse(), attempt{mechanism: mechanism, clientID: bytes.Clone(request.ClientID)}
	err = s.pass(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: string(mechanism)}, response, func() (_ []byte, err error) {
		if login.failure = brokersRefusal(response.ErrorCode); login.failure != nil {
			err = s.recordLogin(login)
		}
		return request.EncodeResponse(response), err
	})
	if err != nil || response.ErrorCode != 0 {
		return false, err
	}
	// The brokers go by SASL, whatever certificate the client showed to weir.
	if !s.loggedIn {
		s.principal = ""
	}
	s.exchange = sasl.Observe(mechanism, s.listener.gate().auth.OAuthPrincipalClaim)
	return true, nil
}

// passToken passes one token through. A name is believed only once the broker has believed it.
func (s *session) passToken(t token) error {
	exchange, response := s.exchange, kmsg.NewPtrSASLAuthenticateResponse()
	if exchange == nil {
		return errors.New("the client sent a SASL token with no handshake before it")
	}
	exchange.Hear(t.SASLAuthBytes)
	login := attempt{mechanism: s.mechanism, principal: exchange.Claimed(), clientID: bytes.Clone(t.clientID())}
	err := s.pass(t.SASLAuthenticateRequest, response, func() ([]byte, error) {
		login.failure = brokersRefusal(response.ErrorCode)
		admits := login.failure == nil && exchange.Admits(response.SASLAuthBytes)
		// Kafka refuses this itself, but not every broker does.
		if admits && s.loggedIn && login.principal != s.principal {
			login.failure = errOtherUser
			return nil, s.turnAway(login)
		}
		if login.failure != nil || admits {
			if err := s.recordLogin(login); err != nil {
				return nil, err
			}
		}
		return t.answer(response)
	})
	switch {
	case err != nil:
	case login.failure != nil:
		s.exchange = nil
	case exchange.Admits(response.SASLAuthBytes):
		s.loggedInFor(response.SessionLifetimeMillis)
		s.letIn(login.principal)
	}
	return err
}

func brokersRefusal(code int16) error {
	if code == 0 {
		return nil
	}
	return errors.New("the broker answers " + kerr.TypedErrorForCode(code).Message)
}

// pass asks the broker, and waits until the client's reply is made. That happens on the broker's
// goroutine, since a broker hangs up right after a refusal, and the client must still get it.
func (s *session) pass(request kmsg.Request, response kmsg.Response, reply func() ([]byte, error)) error {
	if err := s.connect(); err != nil {
		return err
	}
	call, frame := protocol.NewRequest(request)
	made := make(chan error, 1)
	s.forward(slot{call: call, answer: func(call protocol.Call, frame []byte) (_ []byte, err error) {
		defer func() { made <- err }()
		if err := call.DecodeResponse(bytes.Clone(frame), response); err != nil {
			return nil, err
		}
		return reply()
	}}, frame)
	if err := s.out.flush(); err != nil {
		return err
	}
	select {
	case err := <-made:
		return err
	case <-s.ctx.Done():
		return context.Cause(s.ctx)
	}
}
