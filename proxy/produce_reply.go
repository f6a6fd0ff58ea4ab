package proxy

import (
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/audit"
	"weir/deadletter"
	"weir/protocol"
)

var errRepeatedPartition = errors.New("a Produce request names one partition twice, so one answer cannot be true of both")

// sendChanged forwards what was not refused, and merges weir's answers into the broker's.
func (p *production) sendChanged() error {
	s := p.session
	var awaiting slot
	if p.Acks != 0 {
		awaiting = p.slotForReply()
	}
	if len(s.guards) > maxGuards {
		return errors.New("too many producers on one connection have had a batch refused")
	}
	if !slices.ContainsFunc(p.parcels, func(c parcel) bool { return c.refusal != nil || c.changed }) {
		p.send(awaiting, p.Frame)
		return nil
	}

	var kept []protocol.PartitionBatch
	for i := range p.parcels {
		if c := &p.parcels[i]; c.goesOn() {
			kept = append(kept, *c.PartitionBatch)
			if c.changed {
				kept[len(kept)-1].Records = c.rewritten
			}
		}
	}
	if len(kept) > 0 {
		p.send(awaiting, p.With(kept)...)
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

func (c *parcel) goesOn() bool { return c.refusal == nil && (!c.changed || c.rewritten != nil) }

func (p *production) repeatsAPartition() bool {
	if len(p.parcels) == 1 || p.session.policy.Observing() {
		return false
	}
	seen := make(map[partitionKey]bool, len(p.parcels))
	for i := range p.parcels {
		seen[p.parcels[i].wireKey()] = true
	}
	return len(seen) < len(p.parcels)
}

// produceReply is what weir adds to the broker's response. It borrows nothing of the request.
type produceReply struct {
	session *session
	own     []kmsg.ProduceResponseTopic
	told    *moment
	pending []pendingBatch
}

// pendingBatch is one with violations, whose fate the broker decides.
type pendingBatch struct {
	key      partitionKey
	events   []audit.Event
	watching bool
	delivery *deadletter.Delivery
}

func (p *production) slotForReply() slot {
	reply := &produceReply{session: p.session, told: p.armGuards()}
	awaiting := slot{call: p.Call, answer: reply.answer, abandoned: reply.abandon}
	for i := range p.parcels {
		switch c := &p.parcels[i]; {
		case !c.goesOn():
			own := c.answer()
			reply.own = append(reply.own, own)
			awaiting.weight += slotWeight * (1 + len(own.Partitions[0].ErrorRecords))
		case c.events != nil:
			reply.pending = append(reply.pending, pendingBatch{c.wireKey(), p.eventsAwaitingOffsets(c), c.contract.Watches(), c.delivery})
			awaiting.weight += slotWeight * (1 + len(c.events))
		}
	}
	// kafkajs acts on the first error that it finds, and must not retry a bad record.
	slices.SortStableFunc(reply.own, func(a, b kmsg.ProduceResponseTopic) int { return retriable(a) - retriable(b) })
	return awaiting
}

func (r *produceReply) answer(call protocol.Call, frame []byte) ([]byte, error) {
	defer r.told.now()
	response := kmsg.NewPtrProduceResponse()
	if frame != nil {
		if err := call.DecodeResponse(frame, response); err != nil {
			return nil, err
		}
		protocol.RewriteAddresses(response, r.session.route)
		r.session.learnTopics(response)
	}
	answers := map[partitionKey]*kmsg.ProduceResponseTopicPartition{}
	for _, topic := range response.Topics {
		for i := range topic.Partitions {
			answers[partitionKey{topic.Topic, topic.TopicID, topic.Partitions[i].Partition}] = &topic.Partitions[i]
		}
	}
	for _, batch := range r.pending {
		r.conclude(batch, answers[batch.key])
	}
	r.pending = nil
	if r.own != nil {
		response.Topics = groupByTopic(append(r.own, response.Topics...))
	}
	return call.EncodeResponse(response), nil
}

// abandon logs what may have been stored, though no broker said so.
func (r *produceReply) abandon() {
	for _, batch := range r.pending {
		batch.watching = true
		r.conclude(batch, nil)
	}
}

func (r *produceReply) conclude(batch pendingBatch, answer *kmsg.ProduceResponseTopicPartition) {
	var unlogged error
	for _, event := range batch.events {
		switch {
		case answer != nil && answer.ErrorCode != 0:
			event.Offset, event.Result, event.Detail = audit.Number{}, audit.Failure, "the broker answered "+kerr.TypedErrorForCode(answer.ErrorCode).Message
		case answer != nil && answer.BaseOffset >= 0:
			event.Offset.Value += answer.BaseOffset
		default:
			event.Offset = audit.Number{}
		}
		if err := r.session.logDone(event, batch.watching || unlogged != nil); err != nil {
			unlogged = err
		}
	}
	if answer == nil {
		return
	}
	if unlogged != nil && answer.ErrorCode == 0 {
		answer.ErrorCode = kerr.NotEnoughReplicasAfterAppend.Code // "perhaps stored"
	}
	// Clients take a duplicate sequence for success.
	if answer.ErrorCode != 0 && answer.ErrorCode != kerr.DuplicateSequenceNumber.Code && batch.delivery != nil {
		r.session.void(batch.delivery)
	}
}

// answer is a refusal or, where every record is in the dead-letter topic, success with no offset.
func (c *parcel) answer() kmsg.ProduceResponseTopic {
	partition := kmsg.NewProduceResponseTopicPartition()
	partition.Partition, partition.BaseOffset = c.Partition, -1
	if c.refusal != nil {
		partition.ErrorCode, partition.ErrorRecords = c.refusal.err.Code, c.refusal.reasons
		if c.refusal.message != "" {
			partition.ErrorMessage = &c.refusal.message
		}
	}
	return kmsg.ProduceResponseTopic{Topic: string(c.Topic), TopicID: c.TopicID, Partitions: []kmsg.ProduceResponseTopicPartition{partition}}
}

func retriable(topic kmsg.ProduceResponseTopic) int {
	if kerr.IsRetriable(kerr.ErrorForCode(topic.Partitions[0].ErrorCode)) {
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
