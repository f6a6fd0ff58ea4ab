package proxy

import (
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/policy"
	"weir/protocol/records"
)

// refusal is weir's own answer for one partition.
type refusal struct {
	err     *kerr.Error
	message string
	reasons []kmsg.ProduceResponseTopicPartitionErrorRecord
	// brokers is true where weir says what the broker would have said of the topic.
	brokers bool
}

// tryAgain is retriable, and unlike a timeout tells the client that nothing was stored.
func tryAgain(message string) *refusal {
	return &refusal{err: kerr.NotEnoughReplicas, message: message}
}

var (
	outOfTurn    = tryAgain("an earlier batch for this partition was refused")
	refusedAlong = tryAgain("another batch of this request was refused")
	noSuchTopic  = &refusal{err: kerr.UnknownTopicOrPartition, brokers: true}
)

func (p *production) rejection(verdict *policy.Verdict) *refusal {
	r := &refusal{err: kerr.InvalidRecord, message: verdict.Findings[0].String()}
	if verdict.Records > 1 {
		r.message = fmt.Sprintf("weir refused a batch with %d bad records in %d; the first: %s", verdict.Violations, verdict.Records, r.message)
	}
	for _, finding := range verdict.Findings[:min(len(verdict.Findings), p.reasonsLeft)] {
		r.reasons = append(r.reasons, kmsg.ProduceResponseTopicPartitionErrorRecord{RelativeOffset: int32(finding.Index), ErrorMessage: new(finding.String())})
	}
	p.reasonsLeft -= len(r.reasons)
	return r
}

func unreadable(err error) *refusal {
	r := &refusal{err: kerr.InvalidRecord, message: err.Error()}
	switch {
	case errors.Is(err, records.ErrCorrupt):
		r.err = kerr.CorruptMessage
	case errors.Is(err, records.ErrTooLarge):
		r.err = kerr.MessageTooLarge
	case errors.Is(err, records.ErrCodec):
		r.err = kerr.UnsupportedCompressionType
	}
	return r
}

// deferToBroker puts the broker's own refusal in place of reasons that would tell a
// client about a topic that it may not write to.
func (p *production) deferToBroker() error {
	for i := range p.parcels {
		c := &p.parcels[i]
		if c.contract == nil || c.refusal == nil || c.refusal.err != kerr.InvalidRecord && c.refusal != noSuchTopic {
			continue
		}
		denied, err := p.session.rightToWrite(c.contract.Topic)
		if err != nil {
			return err
		}
		if own := brokersOwn(denied); own != nil {
			c.refusal, c.ifUnkept = own, nil
		}
	}
	return nil
}

// resentWhole reports whether the client may be kafkajs, which speaks Produce v7 at most.
func (p *production) resentWhole() bool { return p.Version <= 7 && p.Acks != 0 }

// spreadRefusals refuses a whole request where storing a part would do harm. On a retriable
// error kafkajs sends every partition again, which would duplicate that part. On any error
// it rewinds every sequence, and the broker would take the part's next batch for a repeat.
func (p *production) spreadRefusals() {
	if !p.resentWhole() {
		return
	}
	var refused, retriable, idempotent bool
	for i := range p.parcels {
		c := &p.parcels[i]
		refused = refused || c.refusal != nil
		retriable = retriable || c.refusal != nil && c.refusal.err.Retriable
		idempotent = idempotent || c.idempotent()
	}
	if !retriable && (!refused || !idempotent) {
		return
	}
	for i := range p.parcels {
		if c := &p.parcels[i]; c.refusal == nil {
			c.retry(refusedAlong)
		}
	}
}

func (c *parcel) idempotent() bool { return c.unreadable == nil && c.batch.ProducerID >= 0 }

func (p *production) refusedAsBrokerWould() bool {
	return slices.ContainsFunc(p.parcels, func(c parcel) bool { return c.refusal != nil && c.refusal.brokers })
}
