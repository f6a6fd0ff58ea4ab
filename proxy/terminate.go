package proxy

import (
	"cmp"
	"errors"
	"net"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/config"
	"weir/protocol"
)

const renewEarlyBy = 3 * maxRegistryWait

var errOtherUser = errors.New("the client authenticated again as another user")

// offerVersions answers ApiVersions before there is an account to connect with.
func (s *session) offerVersions(call protocol.Call) error {
	frame, err := s.cluster.Offer(s.Server.ctx, s.node, call.Version)
	if err == nil {
		frame, err = protocol.ClampVersions(call, frame)
	}
	if err != nil {
		s.resetIfUnserved()
		return err
	}
	return s.reply(frame)
}

func (g *gate) mechanisms() []string {
	if g.users == nil {
		return nil
	}
	offered := []string{string(config.ScramSHA512), string(config.ScramSHA256)}
	if g.tls != nil || g.settings.Local() {
		offered = append(offered, string(config.Plain))
	}
	return offered
}

// ownHandshake starts a login that weir judges: the first, or a user's next.
func (s *session) ownHandshake(request protocol.Request, mechanism config.Mechanism) (accepted bool, err error) {
	g := s.listener.gate()
	response := &kmsg.SASLHandshakeResponse{SupportedMechanisms: g.mechanisms()}
	login := attempt{mechanism: mechanism, clientID: request.ClientID}
	switch {
	case g.users == nil:
		response.ErrorCode, login.failure = kerr.IllegalSaslState.Code, errors.New("this listener takes no SASL; turn it off in the client, or set auth.users_file")
	case s.login != nil || s.grant.way != undecided && s.grant.way != byPassword:
		response.ErrorCode, login.failure = kerr.IllegalSaslState.Code, errors.New("the SASL handshake came out of turn")
	case !slices.Contains(response.SupportedMechanisms, string(mechanism)):
		response.ErrorCode, login.failure = kerr.UnsupportedSaslMechanism.Code, errors.New("the mechanism is not offered; use SCRAM, or PLAIN with TLS")
	default:
		s.login = g.users.Begin(mechanism)
		return true, s.reply(request.EncodeResponse(response))
	}
	return false, s.failLogin(login, request.EncodeResponse(response))
}

func (s *session) ownToken(t token) error {
	response, login := kmsg.NewPtrSASLAuthenticateResponse(), attempt{mechanism: s.mechanism, clientID: t.clientID()}
	if s.login == nil {
		login.failure = errors.New("the client sent a SASL token with no handshake before it")
		return s.failToken(t, login)
	}
	var judge func() ([]byte, error)
	response.SASLAuthBytes, judge, login.failure = s.login.Step(string(t.SASLAuthBytes))
	user := s.login.User()
	// An unknown name stays out of the log, since it may be a password in the wrong field.
	login.principal = user.Name
	if judge != nil && login.failure == nil {
		from := s.client.RemoteAddr().(*net.TCPAddr).AddrPort().Addr()
		login.failure = s.throttle.Judge(s.ctx, from, user.Name, func() (err error) {
			if response.SASLAuthBytes, err = judge(); err == nil && s.loggedIn && user.Name != s.principal {
				return errOtherUser
			}
			return err
		})
	}
	if login.failure != nil {
		return s.failToken(t, login)
	}
	if judge != nil {
		if err := s.enterAs(user, login, response); err != nil {
			return err
		}
	}
	frame, _ := t.answer(response) // only a refusal may have no frame
	return s.reply(frame)
}

func (s *session) enterAs(user config.User, login attempt, response *kmsg.SASLAuthenticateResponse) error {
	g := s.listener.gate()
	if !g.users.Has(user) {
		return errRevoked
	}
	if err := s.enter(grant{way: byPassword, user: user, account: g.accounts.Named(user.Account)}, login); err != nil {
		return err
	}
	lifetime := time.Duration(g.auth.SessionLifetime).Milliseconds()
	s.loggedInFor(lifetime)
	// Clients renew at the last moment, and a request that was sent in time may wait its turn in weir.
	response.SessionLifetimeMillis = lifetime - min(lifetime/3, renewEarlyBy.Milliseconds())
	return nil
}

// failToken tells the client the same whatever went wrong.
func (s *session) failToken(t token, login attempt) error {
	frame, _ := t.answer(&kmsg.SASLAuthenticateResponse{ // a bare token gets no frame
		ErrorCode: kerr.SaslAuthenticationFailed.Code, ErrorMessage: new("Authentication failed: invalid user name or password"),
	})
	return s.failLogin(login, frame)
}

// failLogin ends the session, as a broker does.
func (s *session) failLogin(login attempt, answer []byte) error {
	if err := s.recordLogin(login); err != nil {
		return err
	}
	err := s.reply(answer)
	pause(s.ctx, lastAnswerSettles)
	return cmp.Or(err, errors.New("authentication failed: "+login.failure.Error()))
}
