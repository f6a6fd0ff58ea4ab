package proxy

import (
	"errors"
	"fmt"
	"time"

	"weir/cluster"
	"weir/config"
	"weir/proxy/sasl"
	"weir/tls"
)

// access is a session's part in authentication.
type access struct {
	grant     grant
	peer      tls.Peer
	deadline  *time.Timer
	mechanism config.Mechanism
	loggedIn  bool // by SASL, at least once
	expiresAt time.Time

	exchange *sasl.Observer
	login    *sasl.Login
}

// begin settles how the client may come in, and how long it has.
func (s *session) begin(g *gate, deadline time.Time) error {
	s.deadline = time.AfterFunc(time.Until(deadline), func() {
		// Whether the brokers demand a login may not have been known when the client connected.
		if g.auth.Terminates() || g.auth.RequireSASL || s.cluster.DemandsSASL() || len(s.cluster.Brokers()) == 0 {
			s.end(errors.New("the client did not authenticate within listen.login_timeout"))
		}
	})
	if g.auth.Terminates() {
		// Such a client may well connect long before it has anything to ask.
		if g.auth.Anonymous != "" || g.subjects[s.peer.Subject] != "" {
			s.deadline.Stop()
		}
		return s.hold(grant{way: undecided})
	}
	if !g.auth.RequireSASL && s.cluster.OpenToAll() {
		s.state = admitted
	}
	if err := s.hold(grant{way: passingThrough, requireSASL: g.auth.RequireSASL, account: g.accounts.Named("")}); err != nil || s.peer.Subject == "" {
		return err
	}
	s.principal = s.peer.Subject
	return s.recordLogin(attempt{mechanism: certificateMechanism, principal: s.peer.Subject})
}

func (s *session) leave() {
	s.deadline.Stop()
	s.grants.mu.Lock()
	defer s.grants.mu.Unlock()
	delete(s.grants.bySession, s)
}

func (s *session) letIn(principal string) {
	// Replies that are still being made read the principal, which a second login leaves as it is.
	if s.principal != principal {
		s.principal = principal
	}
	s.state = admitted
	s.deadline.Stop()
}

// loggedInFor starts a SASL session, which has no end if its lifetime is 0.
func (s *session) loggedInFor(milliseconds int64) {
	const year = 365 * 24 * time.Hour
	s.loggedIn, s.exchange, s.login, s.expiresAt = true, nil, nil, time.Time{}
	if milliseconds > 0 && milliseconds < year.Milliseconds() {
		s.expiresAt = time.Now().Add(time.Duration(milliseconds) * time.Millisecond)
	}
}

// servedByBroker lets in a client that the broker has turned out to serve.
func (s *session) servedByBroker() error {
	// An exchange is left open where weir could not see how it ended.
	if s.exchange != nil {
		if err := s.recordLogin(attempt{mechanism: s.mechanism, principal: s.principal}); err != nil {
			return err
		}
		s.loggedInFor(0)
	}
	s.letIn(s.principal)
	return nil
}

// mayAsk returns nil if weir itself has no objection to serving a request now.
func (s *session) mayAsk() error {
	switch passing := s.grant.way == passingThrough; {
	case !s.expiresAt.IsZero() && time.Now().After(s.expiresAt):
		return errors.New("the client did not authenticate again within its session's lifetime")
	case passing && !s.grant.requireSASL:
		return nil
	case passing && s.exchange != nil && !sasl.Followable(s.mechanism):
		return nil // only the broker can tell whether this exchange has ended
	case s.grant.way == undecided && s.state == greeting:
		return s.enterWithoutSASL()
	case s.state != admitted:
		return s.turnAway(attempt{mechanism: s.mechanism, failure: errNoSASL})
	}
	return nil
}

var errNoSASL = errors.New("the client sent a request before it authenticated; check its security.protocol and SASL settings")

func (s *session) enterWithoutSASL() error {
	g := s.listener.gate()
	var held grant
	var login attempt
	switch account, listed := g.subjects[s.peer.Subject]; {
	case listed:
		held = grant{way: byCertificate, account: g.accounts.Named(account)}
		login = attempt{mechanism: certificateMechanism, principal: s.peer.Subject}
	case g.auth.Anonymous != "":
		held = grant{way: anonymously, account: g.accounts.Named(g.auth.Anonymous)}
		login = attempt{mechanism: anonymousMechanism, principal: held.account.Principal}
	case s.peer.Subject != "" && len(g.subjects) > 0:
		return s.turnAway(attempt{mechanism: certificateMechanism, principal: s.peer.Subject, failure: fmt.Errorf("auth.certificates does not list %q", s.peer.Subject)})
	default:
		return s.turnAway(attempt{failure: errNoSASL})
	}
	return s.enter(held, login)
}

func (s *session) enter(held grant, login attempt) error {
	login.account = held.account.Name
	if err := s.hold(held); err != nil {
		return err
	}
	if err := s.recordLogin(login); err != nil {
		return err
	}
	s.letIn(login.principal)
	return nil
}

// account is whom the broker is to see.
func (s *session) account() (*cluster.Account, error) {
	if s.grant.way == undecided {
		if err := s.mayAsk(); err != nil {
			return nil, err
		}
	}
	// A reload may have brought a new password or certificate.
	if current := s.listener.gate(); current.allows(s.grant) {
		return current.accounts.Named(s.grant.account.Name), nil
	}
	return nil, errRevoked
}

// keepLoggedIn renews the account's session with the broker, in its turn among the client's requests.
func (s *session) keepLoggedIn() {
	if !s.link.LoginDue() {
		return
	}
	account, err := s.account()
	if err == nil {
		err = s.link.LogIn(s.ctx, account, s.ask)
	}
	if err != nil {
		s.end(err)
	}
}
