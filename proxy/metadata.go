package proxy

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/audit"
	"weir/protocol"
)

// Before this version, asking about a topic always allows the broker to create it.
const metadataAutoCreateFlagFrom = 4

// metadata keeps from the broker the names of topics that it must not create by itself.
func (s *session) metadata(call protocol.Request) error {
	request := kmsg.NewPtrMetadataRequest()
	if err := call.Decode(request); err != nil {
		return err
	}
	var refused map[string]*kerr.Error
	if request.AllowAutoTopicCreation || request.Version < metadataAutoCreateFlagFrom {
		var err error
		if refused, err = s.refuseAutoCreation(request.Topics, audit.Event{Client: s.who(call.ClientID), API: call.Key.Name(), Count: 1}); err != nil {
			return err
		}
	}
	if len(refused) == 0 {
		s.forward(s.slotFor(call.Call), call.Frame)
		return nil
	}
	request.Topics = slices.DeleteFunc(request.Topics, func(t kmsg.MetadataRequestTopic) bool { return t.Topic != nil && refused[*t.Topic] != nil })
	s.forward(slot{call: call.Call, weight: len(call.Body), answer: func(call protocol.Call, frame []byte) ([]byte, error) {
		response := kmsg.NewPtrMetadataResponse()
		if err := call.DecodeResponse(frame, response); err != nil {
			return nil, err
		}
		s.cluster.Learn(response)
		protocol.RewriteAddresses(response, s.route)
		for name, err := range refused {
			topic := kmsg.NewMetadataResponseTopic()
			topic.Topic, topic.ErrorCode = &name, err.Code
			response.Topics = append(response.Topics, topic)
		}
		return call.EncodeResponse(response), nil
	}}, call.With(request))
	return nil
}

// weirCreates is true of dead-letter topics. With the broker's defaults, one would let its letters expire.
func (s *session) weirCreates(topic string) bool {
	return !s.policy.Observing() && protocol.LegalTopic(topic) && s.policy.Contract(topic).HoldsDeadLetters()
}

func (s *session) refuseAutoCreation(asked []kmsg.MetadataRequestTopic, about audit.Event) (map[string]*kerr.Error, error) {
	asked = slices.DeleteFunc(slices.Clone(asked), func(t kmsg.MetadataRequestTopic) bool {
		return t.Topic == nil || !s.governs(*t.Topic, true) && !s.weirCreates(*t.Topic)
	})
	if len(asked) == 0 {
		return nil, nil
	}
	existing, err := s.askMetadata(asked...)
	if err != nil {
		return nil, err
	}
	var missing []string
	refused := map[string]*kerr.Error{}
	for _, topic := range existing.Topics {
		switch {
		case topic.Topic == nil || topic.ErrorCode != kerr.UnknownTopicOrPartition.Code:
		case s.weirCreates(*topic.Topic):
			refused[*topic.Topic] = kerr.UnknownTopicOrPartition
		default:
			missing = append(missing, *topic.Topic)
		}
	}
	if missing == nil {
		return refused, nil
	}
	results, err := s.tryCreating(missing...)
	if err != nil {
		return nil, err
	}
	for i, name := range missing {
		// The broker would not create it for this client, or has only just made it.
		if code := results[i].code; code == kerr.TopicAuthorizationFailed.Code || code == kerr.TopicAlreadyExists.Code {
			refused[name] = kerr.UnknownTopicOrPartition
			continue
		}
		c := creation(i, &kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: -1, ReplicationFactor: -1})
		contract := s.policy.Contract(name)
		objections, err := s.objections(contract, c.proposal, results[i].settings)
		if err != nil {
			return nil, err
		}
		if s.object(&c, contract, objections, about, false); c.refusal != nil {
			refused[name] = c.refusal.err
		}
	}
	return refused, nil
}
