package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A broker takes no more than one re-authentication in this time.
const minLoginInterval = time.Second

// ErrLogin marks an account that could not log in.
var ErrLogin = errors.New("cannot log in")

// Accounts returns the credentials in force.
func (c *Cluster) Accounts() *Accounts { return c.accounts.Load() }

// Use puts other credentials in force, for every login from now on.
func (c *Cluster) Use(accounts *Accounts) { c.accounts.Store(accounts) }

// Dial connects to a broker, or to any for protocol.AnyBroker, and logs in. Where the broker's
// address is not known yet, it learns the cluster with the account's rights.
func (c *Cluster) Dial(ctx context.Context, node int32, account *Account) (*Link, error) {
	for learnt := false; ; learnt = true {
		link, err := c.dialNode(ctx, node, account)
		if err != nil || account.Name == "" {
			return link, err
		}
		err = link.while(ctx, func() error {
			if err := link.greet(ctx, account); err != nil || !link.Guessed {
				return err
			}
			_, err := c.AskMetadata(link.Ask, link.Versions)
			return err
		})
		if err == nil && (!link.Guessed || learnt) {
			return link, nil
		}
		link.Close()
		if err != nil {
			return nil, err
		}
	}
}

// while cuts talk short when the context ends.
func (l *Link) while(ctx context.Context, talk func() error) error {
	defer context.AfterFunc(ctx, func() { l.Close() })()
	return talk()
}

func (l *Link) greet(ctx context.Context, account *Account) (err error) {
	if l.Versions, err = AskVersions(l.Ask); err != nil {
		return loginError(account, l, notKafka(l, err))
	}
	return l.LogIn(ctx, account, l.Ask)
}

// LoginDue reports whether the broker's session is half over. The other half is for requests that wait their turn.
func (l *Link) LoginDue() bool { return !l.renewAt.IsZero() && time.Now().After(l.renewAt) }

// LogIn authenticates, or does so again. A broker allows that even once the session is over,
// so an idle link needs nothing until its next request.
func (l *Link) LogIn(ctx context.Context, account *Account, ask Asker) error {
	l.renewAt = time.Time{}
	if account.mechanism == nil {
		return nil
	}
	lifetime, err := l.exchange(ctx, account, ask)
	if err != nil {
		return loginError(account, l, err)
	}
	if lifetime > 0 {
		l.renewAt = time.Now().Add(max(lifetime/2, minLoginInterval))
	}
	return nil
}

func loginError(account *Account, link *Link, cause error) error {
	return fmt.Errorf("account %q %w at %s (%v); check upstream.accounts.%[1]s", account.Name, ErrLogin, link.Address, cause) //nolint:errorlint // a hang-up here is no ordinary end
}

func (l *Link) exchange(ctx context.Context, account *Account, ask Asker) (lifetime time.Duration, err error) {
	// The first token comes first, since it may take an issuer's time.
	session, token, err := account.mechanism.Authenticate(ctx, l.Address)
	if err != nil {
		return 0, err
	}
	offer := kmsg.NewPtrSASLHandshakeResponse()
	if err := ask(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: account.mechanism.Name()}, offer); err != nil {
		return 0, err
	}
	if offer.ErrorCode != 0 {
		return 0, fmt.Errorf("the broker takes no %s; it offers %q", account.mechanism.Name(), offer.SupportedMechanisms)
	}
	for done := false; !done; {
		answer := kmsg.NewPtrSASLAuthenticateResponse()
		if err := ask(&kmsg.SASLAuthenticateRequest{Version: l.Versions[kmsg.SASLAuthenticate], SASLAuthBytes: token}, answer); err != nil {
			return 0, err
		}
		if refusal := kerr.TypedErrorForCode(answer.ErrorCode); refusal != nil {
			return 0, errors.New("the broker answers " + refusal.Message)
		}
		const year = 365 * 24 * time.Hour
		lifetime = time.Duration(min(answer.SessionLifetimeMillis, year.Milliseconds())) * time.Millisecond
		if done, token, err = session.Challenge(answer.SASLAuthBytes); err != nil {
			return 0, err
		}
	}
	return lifetime, nil
}
