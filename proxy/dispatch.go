package proxy

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/protocol"
)

// dispatch serves a request of a client that has been admitted. One policy holds for the whole of it.
func (s *session) dispatch(request protocol.Request) error {
	s.policy = s.currentPolicy.Load()
	defer func() { s.policy = nil }() // an idle connection keeps no old policy alive
	if request.Key == kmsg.Produce {
		return s.produce(request)
	}
	s.forward(s.slotFor(request.Call), request.Frame)
	return nil
}
