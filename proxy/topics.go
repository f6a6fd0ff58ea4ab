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
	failures := map[protocol.TopicID]*kerr.Error{}
	var topics []kmsg.MetadataRequestTopic
	for _, id := range ids {
		// The zero ID would read as a question by name.
		if failures[id] == nil && id != (protocol.TopicID{}) {
			topics = append(topics, kmsg.MetadataRequestTopic{TopicID: id})
		}
		failures[id] = kerr.UnknownTopicID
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

const (
	rightsBelievedFor = 10 * time.Second
	// Before this version, Metadata cannot tell a client's rights.
	metadataRightsFrom = 8
)

// rights remembers which topics the broker lets a client write to.
type rights struct {
	askedAt  time.Time
	writable map[string]bool
}

// writeRefusal returns the error that the broker would give this client for any write to
// the topic, or nil. A client that may not write to a topic learns nothing of its contract.
func (s *session) writeRefusal(topic string) (*kerr.Error, error) {
	if time.Since(s.rights.askedAt) > rightsBelievedFor {
		s.rights = rights{time.Now(), map[string]bool{}}
	}
	if s.rights.writable[topic] {
		return nil, nil
	}
	if err := s.knowVersions(); err != nil || s.versions[kmsg.Metadata] < metadataRightsFrom {
		return nil, err
	}
	response, err := s.askMetadata(kmsg.MetadataRequestTopic{Topic: &topic})
	if err != nil || len(response.Topics) != 1 {
		return nil, cmp.Or(err, protocol.ErrMalformed)
	}
	switch about := response.Topics[0]; {
	case about.ErrorCode != 0:
		return kerr.TypedErrorForCode(about.ErrorCode), nil
	case about.AuthorizedOperations != math.MinInt32 && about.AuthorizedOperations&(1<<kmsg.ACLOperationWrite) == 0:
		return kerr.TopicAuthorizationFailed, nil
	}
	s.rights.writable[topic] = true
	return nil, nil
}
