package proxy

import (
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/protocol"
	"weir/proxy/sasl"
)

// saslHandshake passes a handshake through, always as v1. After v0 the broker would read bare
// tokens, and only it would know for certain when frames become requests again.
func (s *session) saslHandshake(request protocol.Request) error {
	handshake, response := kmsg.NewPtrSASLHandshakeRequest(), kmsg.NewPtrSASLHandshakeResponse()
	if err := request.Decode(handshake); err != nil {
		return err
	}
	bare := request.Version == 0
	if bare && !sasl.Followable(handshake.Mechanism) {
		return fmt.Errorf("SASL mechanism %.32q cannot pass through after SaslHandshake v0; use PLAIN, SCRAM or OAUTHBEARER", handshake.Mechanism)
	}
	handshake.Version = 1
	if err := s.ask(handshake, response); err != nil {
		return err
	}
	if response.ErrorCode == 0 {
		s.state, s.exchange = authenticating, sasl.Observe(handshake.Mechanism)
		if bare {
			s.state = bareTokens
		}
	}
	return s.reply(request.EncodeResponse(response))
}

func (s *session) saslAuthenticate(request protocol.Request) error {
	token := kmsg.NewPtrSASLAuthenticateRequest()
	if err := request.Decode(token); err != nil {
		return err
	}
	response, err := s.authenticate(token)
	if err != nil {
		return err
	}
	return s.reply(request.EncodeResponse(response))
}

func (s *session) bareToken(frame []byte) error {
	response, err := s.authenticate(&kmsg.SASLAuthenticateRequest{SASLAuthBytes: frame[protocol.SizeLength:]})
	if err != nil {
		return err
	}
	// Bare tokens have no way to say no, but to hang up.
	if err := kerr.ErrorForCode(response.ErrorCode); err != nil {
		return errors.Join(errReconnect, err)
	}
	return s.reply(protocol.Frame(response.SASLAuthBytes))
}

// authenticate passes one token through. A name is believed only once the broker has believed it.
func (s *session) authenticate(token *kmsg.SASLAuthenticateRequest) (*kmsg.SASLAuthenticateResponse, error) {
	response := kmsg.NewPtrSASLAuthenticateResponse()
	if err := s.ask(token, response); err != nil {
		return nil, err
	}
	if response.ErrorCode != 0 || s.exchange == nil {
		s.exchange = nil
		return response, nil
	}
	if principal, done := s.exchange.Step(token.SASLAuthBytes, response.SASLAuthBytes); done {
		s.state, s.exchange, s.principal = admitted, nil, principal
	}
	return response, nil
}
