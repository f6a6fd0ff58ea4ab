package proxy

import (
	"cmp"
	"fmt"

	"weir/audit"
	"weir/config"
)

// The audit log's names for what is no SASL mechanism.
const (
	certificateMechanism config.Mechanism = "certificate"
	anonymousMechanism   config.Mechanism = "anonymous"
)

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
