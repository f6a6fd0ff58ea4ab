package proxy

import (
	"fmt"

	"weir/audit"
	"weir/protocol"
)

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
