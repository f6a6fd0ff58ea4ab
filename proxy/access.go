package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"time"

	"weir/audit"
	"weir/cluster"
	"weir/config"
	"weir/protocol"
	"weir/proxy/sasl"
)

// way is how a client comes in.
type way uint8

const (
	// passingThrough: the broker judges the client.
	passingThrough way = iota
	// undecided: weir will, and has not yet.
	undecided
	byPassword
	byCertificate
	anonymously
)

// The audit log's names for what is no SASL mechanism.
const (
	certificateMechanism config.Mechanism = "certificate"
	anonymousMechanism   config.Mechanism = "anonymous"
)

// grant is what a connection rests on, so that a reload can tell whether it still holds.
type grant struct {
	way         way
	requireSASL bool
	user        config.User
	subject     string
	account     *cluster.Account
}

type grants struct {
	mu        sync.Mutex
	bySession map[*session]grant
}

var errRevoked = errors.New("a reload took away or changed the client's user, certificate or account")

func (g *gate) allows(held grant) bool {
	switch held.way {
	case passingThrough:
		return !g.auth.Terminates() && (held.requireSASL || !g.auth.RequireSASL)
	case undecided:
		return g.auth.Terminates()
	}
	if account := g.accounts.Named(held.account.Name); account == nil || account.Principal != held.account.Principal {
		return false
	}
	switch held.way {
	case byPassword:
		return g.users.Has(held.user)
	case byCertificate:
		return g.subjects[held.subject] == held.account.Name
	}
	return g.auth.Anonymous == held.account.Name
}

// access is a session's part in authentication.
type access struct {
	grant     grant
	subject   string // of the client's verified certificate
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
		s.end(errors.New("the client did not authenticate within listen.login_timeout"))
	})
	if g.auth.Terminates() {
		// Such a client may well connect long before it has anything to ask.
		if g.auth.Anonymous != "" || g.subjects[s.subject] != "" {
			s.deadline.Stop()
		}
		return s.hold(grant{way: undecided})
	}
	if !g.auth.RequireSASL && s.cluster.OpenToAll() {
		s.state = admitted
	}
	if !g.auth.RequireSASL && !s.cluster.DemandsSASL() {
		s.deadline.Stop()
	}
	if err := s.hold(grant{way: passingThrough, requireSASL: g.auth.RequireSASL, account: g.accounts.Named("")}); err != nil || s.subject == "" {
		return err
	}
	s.principal = s.subject
	return s.recordLogin(attempt{mechanism: certificateMechanism, principal: s.subject})
}

// hold looks at the gate under the lock that a reload takes, so that no grant slips past one.
func (s *session) hold(held grant) error {
	s.grants.mu.Lock()
	defer s.grants.mu.Unlock()
	if !s.listener.gate().allows(held) {
		return errRevoked
	}
	s.grant, s.grants.bySession[s] = held, held
	return nil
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
	case passing && (s.state != greeting || !s.grant.requireSASL):
		return nil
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
	switch account, listed := g.subjects[s.subject]; {
	case listed:
		held = grant{way: byCertificate, subject: s.subject, account: g.accounts.Named(account)}
		login = attempt{mechanism: certificateMechanism, principal: s.subject}
	case g.auth.Anonymous != "":
		held = grant{way: anonymously, account: g.accounts.Named(g.auth.Anonymous)}
		login = attempt{mechanism: anonymousMechanism, principal: held.account.Principal}
	case s.subject != "" && len(g.subjects) > 0:
		return s.turnAway(attempt{mechanism: certificateMechanism, principal: s.subject, failure: fmt.Errorf("auth.certificates does not list %q", s.subject)})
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

// attempt is a login as the audit log tells it. In a failure, the principal is only a claim.
type attempt struct {
	mechanism          config.Mechanism
	principal, account string
	clientID           []byte
	failure            error
}

// recordLogin fails where a client must not be let in, since the log would not show it.
func (s *session) recordLogin(a attempt) error {
	event := audit.Event{Kind: audit.Authentication, Client: s.who(a.clientID), Mechanism: clip(string(a.mechanism), 32), Result: audit.Success, Count: 1}
	event.Principal = clip(a.principal, 512)
	if a.account != "" {
		event.Detail = "account " + a.account
	}
	if a.failure != nil {
		event.Result, event.Reason = audit.Failure, a.failure.Error()
	}
	// These show no new credential, so a full disk need not stop their clean traffic.
	if a.failure == nil && (s.loggedIn || a.mechanism == anonymousMechanism) {
		s.events.Note(event)
		return nil
	}
	if err := s.events.Record(event); err != nil {
		return fmt.Errorf("a login cannot be written to the audit log: %w", err)
	}
	return nil
}

func (s *session) turnAway(a attempt) error { return cmp.Or(s.recordLogin(a), a.failure) }

func clip(text string, limit int) string { return text[:min(len(text), limit)] }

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

// deny answers a request of a kind that the listener refuses.
func (s *session) deny(request protocol.Request) error {
	reason := "weir's listener denies " + request.Key.Name()
	event := audit.Event{Kind: audit.Refused, Client: s.who(request.ClientID), API: request.Key.Name(), Reason: reason, Count: 1}
	if err := s.events.Record(event); err != nil {
		return fmt.Errorf("a refusal cannot be written to the audit log: %w", err)
	}
	frame, err := protocol.Deny(request, reason)
	if err != nil {
		return err
	}
	return s.reply(frame)
}
