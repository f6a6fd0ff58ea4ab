package proxy

import (
	"errors"
	"sync"

	"weir/cluster"
	"weir/config"
	"weir/tls"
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

// grant is what a connection rests on, so that a reload can tell whether it still holds.
type grant struct {
	way         way
	requireSASL bool
	user        config.User
	peer        tls.Peer
	account     *cluster.Account
}

type grants struct {
	mu        sync.Mutex
	bySession map[*session]grant
}

var errRevoked = errors.New("a reload took away or changed the client's user, certificate or account")

func (g *gate) allows(held grant) bool {
	if !held.peer.WelcomeAt(g.tls) {
		return false
	}
	switch held.way {
	case passingThrough:
		return !g.auth.Terminates() && (held.requireSASL || !g.auth.RequireSASL)
	case undecided:
		return g.auth.Terminates()
	}
	if account := g.accounts.Named(held.account.Name); !held.account.SameAs(account) {
		return false
	}
	switch held.way {
	case byPassword:
		return g.users.Has(held.user)
	case byCertificate:
		return g.subjects[held.peer.Subject] == held.account.Name
	}
	return g.auth.Anonymous == held.account.Name
}

// hold looks at the gate under the lock that a reload takes, so that no grant slips past one.
func (s *session) hold(held grant) error {
	held.peer = s.peer
	s.grants.mu.Lock()
	defer s.grants.mu.Unlock()
	if !s.listener.gate().allows(held) {
		return errRevoked
	}
	s.grant, s.grants.bySession[s] = held, held
	return nil
}
