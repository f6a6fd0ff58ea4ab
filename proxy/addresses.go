package proxy

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/protocol"
)

// slotFor returns the slot of a request whose response needs at most its addresses changed.
func (s *session) slotFor(call protocol.Call) slot {
	if call.CarriesAddresses() {
		return slot{call: call, answer: s.readdress}
	}
	return slot{call: call}
}

func (s *session) readdress(call protocol.Call, frame []byte) ([]byte, error) {
	response := call.Key.Response()
	if err := call.DecodeResponse(frame, response); err != nil {
		return nil, err
	}
	switch response := response.(type) {
	case *kmsg.MetadataResponse:
		s.cluster.Learn(response)
	case *kmsg.ProduceResponse:
		s.learnTopics(response)
	}
	if protocol.RewriteAddresses(response, s.route) {
		return call.EncodeResponse(response), nil
	}
	return frame, nil
}

// route is the session's protocol.Router. A port is open before any client hears of it.
func (s *session) route(node int32, actual protocol.Address) (protocol.Address, bool) {
	if node != protocol.AnyBroker {
		s.cluster.LearnBroker(node, actual)
	}
	port, served := s.listener.port(node)
	return protocol.Address{Host: s.listener.brokerHost(node, s.host), Port: int32(port)}, served
}
