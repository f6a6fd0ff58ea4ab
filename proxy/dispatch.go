package proxy

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/protocol"
)

// dispatch serves a request of a client that has been admitted. One policy holds for the whole of it.
func (s *session) dispatch(request protocol.Request) error {
	s.policy = s.currentPolicy.Load()
	defer func() { s.policy = nil }() // an idle connection keeps no old policy alive
	switch request.Key {
	case kmsg.Produce:
		return s.produce(request)
	case kmsg.Fetch:
		return s.fetch(request)
	case kmsg.ShareFetch:
		return s.shareFetch(request)
	case kmsg.Metadata:
		if s.policy.Governs() || s.policy.KeepsDeadLetters() {
			return s.metadata(request)
		}
	case kmsg.CreateTopics:
		return createTopics.serve(s, request)
	case kmsg.CreatePartitions:
		return createPartitions.serve(s, request)
	case kmsg.DeleteTopics:
		return deleteTopics(s.cluster).serve(s, request)
	case kmsg.DeleteRecords:
		return deleteRecords.serve(s, request)
	case kmsg.AlterConfigs:
		return alterConfigs.serve(s, request)
	case kmsg.IncrementalAlterConfigs:
		return incrementalAlterConfigs.serve(s, request)
	case kmsg.CreateACLs:
		return createACLs.serve(s, request)
	case kmsg.DeleteACLs:
		return deleteACLs.serve(s, request)
	case kmsg.AlterUserSCRAMCredentials:
		return alterCredentials.serve(s, request)
	}
	s.forward(s.slotFor(request.Call), request.Frame)
	return nil
}
