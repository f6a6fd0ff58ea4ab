package proxy

import (
	"cmp"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/protocol"
)

// resolveTopicIDs asks the broker for the names behind IDs that weir has not seen. It
// returns the broker's error for each that stays unknown.
func (s *session) resolveTopicIDs(ids []protocol.TopicID) (map[protocol.TopicID]*kerr.Error, error) {
	var failures map[protocol.TopicID]*kerr.Error
	var topics []kmsg.MetadataRequestTopic
	for _, id := range ids {
		if _, known := s.cluster.TopicName(id); known {
			continue
		}
		// The zero ID would read as a question by name.
		if failures[id] == nil && id != (protocol.TopicID{}) {
			topics = append(topics, kmsg.MetadataRequestTopic{TopicID: id})
		}
		if failures == nil {
			failures = map[protocol.TopicID]*kerr.Error{}
		}
		failures[id] = kerr.UnknownTopicID
	}
	if topics == nil {
		return failures, nil
	}
	response, err := s.askMetadata(topics...)
	if err != nil {
		return nil, err
	}
	for _, topic := range response.Topics {
		if topic.ErrorCode == kerr.TopicAuthorizationFailed.Code {
			failures[topic.TopicID] = kerr.TopicAuthorizationFailed
		}
	}
	return failures, nil
}

// learnTopics is for clients that have had their Metadata from another replica.
func (s *Server) learnTopics(response *kmsg.ProduceResponse) {
	for _, topic := range response.Topics {
		if topic.Topic != "" && len(topic.Partitions) > 0 && topic.Partitions[0].ErrorCode == 0 {
			s.cluster.LearnTopic(topic.Topic)
		}
	}
}

func topicsNamed(names []string) []kmsg.MetadataRequestTopic {
	return each(names, func(_ int, name *string) kmsg.MetadataRequestTopic { return kmsg.MetadataRequestTopic{Topic: name} })
}

// A client whose right has been taken away can cause dead letters for this long.
const rightsBelievedFor = time.Second

// rights remembers which topics the broker lets a client write to.
type rights struct {
	askedAt  time.Time
	writable map[string]bool
}

// errRightsUnknown is no broker's answer, but stands for one that does not tell a client's rights.
var errRightsUnknown = &kerr.Error{Message: "RIGHTS_UNKNOWN"}

// rightToWrite returns nil if the broker lets this client write to the topic, and otherwise
// the error that it would give. A client that may not write to a topic learns nothing of its contract.
func (s *session) rightToWrite(topic string) (denied *kerr.Error, err error) {
	if time.Since(s.rights.askedAt) > rightsBelievedFor {
		s.rights = rights{time.Now(), map[string]bool{}}
	}
	if s.rights.writable[topic] {
		return nil, nil
	}
	// An older version could create the topic.
	if err := s.knowVersions(); err != nil || s.versions[kmsg.Metadata] < metadataAutoCreateFlagFrom {
		return errRightsUnknown, err
	}
	response, err := s.askMetadata(kmsg.MetadataRequestTopic{Topic: &topic})
	if err != nil || len(response.Topics) != 1 {
		return nil, cmp.Or(err, protocol.ErrMalformed)
	}
	switch about := response.Topics[0]; {
	case about.ErrorCode != 0:
		return kerr.TypedErrorForCode(about.ErrorCode), nil
	case about.AuthorizedOperations == math.MinInt32:
		return errRightsUnknown, nil
	case about.AuthorizedOperations&(1<<kmsg.ACLOperationWrite) == 0:
		return kerr.TopicAuthorizationFailed, nil
	}
	s.rights.writable[topic] = true
	return nil, nil
}

// brokersOwn is the refusal for what rightToWrite returned, if the broker gave one.
func brokersOwn(denied *kerr.Error) *refusal {
	if denied == nil || denied == errRightsUnknown {
		return nil
	}
	return &refusal{err: denied, brokers: true}
}
