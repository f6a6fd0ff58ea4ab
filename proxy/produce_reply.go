package proxy

import (
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/protocol"
)

// sendChanged forwards what was not refused, and merges weir's answers into the broker's.
func (p *production) sendChanged() error {
	if p.repeatsAPartition() {
		return errors.New("a Produce request names one partition twice, so one answer cannot be true of both")
	}
	var kept []protocol.PartitionBatch
	for i := range p.parcels {
		if c := &p.parcels[i]; c.refusal == nil {
			kept = append(kept, *c.PartitionBatch)
			if c.tagged != nil {
				kept[len(kept)-1].Records = c.tagged
			}
		}
	}
	s := p.session
	var awaiting slot
	if p.Acks != 0 {
		awaiting = p.slotForRefusals()
	}
	if len(s.guards) > maxGuards {
		return errors.New("too many producers on one connection have had a batch refused")
	}

	if len(kept) > 0 {
		p.send(awaiting, p.With(kept)...)
		// Tagged batches are in scratch memory, which ends with this request.
		if err := s.out.flush(); err != nil {
			return err
		}
	} else if p.Acks != 0 {
		return s.queue.reply(awaiting)
	}
	// Hanging up is how a broker sends an acks=0 client for new Metadata. Over a bad
	// record it would only lose the valid ones behind it.
	if p.Acks == 0 && p.refusedAsBrokerWould() {
		return errReconnect
	}
	return nil
}

func (p *production) repeatsAPartition() bool {
	seen := make(map[partitionKey]bool, len(p.parcels))
	for i := range p.parcels {
		seen[p.parcels[i].wireKey()] = true
	}
	return len(seen) < len(p.parcels)
}

// slotForRefusals borrows nothing of the request.
func (p *production) slotForRefusals() slot {
	s, told := p.session, p.armGuards()
	awaiting := slot{call: p.Call}
	var refused []kmsg.ProduceResponseTopic
	for i := range p.parcels {
		if c := &p.parcels[i]; c.refusal != nil {
			refused = append(refused, c.answer())
			awaiting.weight += slotWeight * (1 + len(c.refusal.reasons))
		}
	}
	// kafkajs acts on the first error that it finds, and must not retry a bad record.
	slices.SortStableFunc(refused, func(a, b kmsg.ProduceResponseTopic) int { return retriable(a) - retriable(b) })

	awaiting.answer = func(call protocol.Call, frame []byte) ([]byte, error) {
		defer told.now()
		response := kmsg.NewPtrProduceResponse()
		if frame != nil {
			if err := call.DecodeResponse(frame, response); err != nil {
				return nil, err
			}
			protocol.RewriteAddresses(response, s.route)
		}
		response.Topics = groupByTopic(append(refused, response.Topics...))
		return call.EncodeResponse(response), nil
	}
	return awaiting
}

func (c *parcel) answer() kmsg.ProduceResponseTopic {
	partition := kmsg.NewProduceResponseTopicPartition()
	partition.Partition, partition.BaseOffset = c.Partition, -1
	partition.ErrorCode, partition.ErrorRecords = c.refusal.err.Code, c.refusal.reasons
	if c.refusal.message != "" {
		partition.ErrorMessage = &c.refusal.message
	}
	return kmsg.ProduceResponseTopic{Topic: string(c.Topic), TopicID: c.TopicID, Partitions: []kmsg.ProduceResponseTopicPartition{partition}}
}

func retriable(topic kmsg.ProduceResponseTopic) int {
	if kerr.TypedErrorForCode(topic.Partitions[0].ErrorCode).Retriable {
		return 1
	}
	return 0
}

func groupByTopic(answers []kmsg.ProduceResponseTopic) (topics []kmsg.ProduceResponseTopic) {
	places := map[partitionKey]int{}
	for _, answer := range answers {
		key := partitionKey{topic: answer.Topic, topicID: answer.TopicID}
		if i, seen := places[key]; seen {
			topics[i].Partitions = append(topics[i].Partitions, answer.Partitions...)
		} else {
			places[key], topics = len(topics), append(topics, answer)
		}
	}
	return topics
}
