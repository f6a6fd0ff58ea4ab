package policy

import (
	"hash/crc32"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"weir/config"
	"weir/protocol/records"
	"weir/validate"
)

var (
	deniedTopic      = violation(validate.ProducerNotAllowed, validate.Record, "the policy denies this topic")
	weirsOwnTopic    = violation(validate.ProducerNotAllowed, validate.Record, "only weir writes to a dead-letter topic")
	unknownPrincipal = violation(validate.ProducerNotAllowed, validate.Record, "the topic takes only named principals, and weir does not know this client's")
	otherPrincipal   = violation(validate.ProducerNotAllowed, validate.Record, "this principal may not write to the topic")
	weakAcks         = violation(validate.WeakDelivery, validate.Record, "the topic demands acks=all")
	notIdempotent    = violation(validate.WeakDelivery, validate.Record, "the topic demands an idempotent producer")
	notTransactional = violation(validate.WeakDelivery, validate.Record, "the topic demands a transactional producer")

	misplaced = map[config.Partitioner]*validate.Violation{
		config.Murmur2: violation(validate.WrongPartition, validate.Key, "is not on the partition that murmur2 gives it; use Java's default partitioner, or murmur2_random in librdkafka"),
		config.CRC32:   violation(validate.WrongPartition, validate.Key, "is not on the partition that crc32 gives it; use librdkafka's default partitioner"),
	}
)

func (c *Contract) asksOfProducers() bool {
	p := &c.entry.Producers
	return c.entry.Deny || p.Principals != nil || p.Acks != "" || p.Idempotent || p.Transactional || p.Partitioner != ""
}

// checkProducer returns the violation that every record of the batch has.
func (c *Contract) checkProducer(occasion *Occasion, batch *records.Batch) *validate.Violation {
	switch p := &c.entry.Producers; {
	case c.entry.holdsDeadLetters:
		return weirsOwnTopic
	case c.entry.Deny:
		return deniedTopic
	case p.Principals != nil && !occasion.AnyPrincipal && occasion.Principal == "":
		return unknownPrincipal
	case p.Principals != nil && !occasion.AnyPrincipal && !slices.Contains(p.Principals, occasion.Principal):
		return otherPrincipal
	case occasion.AnyDelivery:
	case p.Transactional && !batch.Transactional:
		return notTransactional
	case p.Idempotent && batch.ProducerID < 0:
		return notIdempotent
	case p.Acks == config.AllAcks && !occasion.AllAcks:
		return weakAcks
	}
	return nil
}

// HasPartitioner reports whether the judge needs Occasion.PartitionCounts.
func (c *Contract) HasPartitioner() bool { return c.entry.Producers.Partitioner != "" }

// Placer finds keys' partitions. One goroutine uses it.
type Placer struct{ record kgo.Record }

// With a key, this partitioner keeps no state.
var murmur2 = kgo.StickyKeyPartitioner(nil).ForTopic("")

// Place returns false where the contract leaves the key free to go anywhere.
func (p *Placer) Place(contract *Contract, key []byte, partitions int32) (partition int32, fixed bool) {
	switch partitioner := contract.entry.Producers.Partitioner; {
	case partitioner == config.Murmur2 && key != nil:
		p.record.Key = key
		partition, p.record.Key = int32(murmur2.Partition(&p.record, int(partitions))), nil
		return partition, true
	case partitioner == config.CRC32 && len(key) > 0:
		return int32(crc32.ChecksumIEEE(key) % uint32(partitions)), true
	}
	return 0, false
}

func (j *Judge) checkPartition(key []byte) *validate.Violation {
	for _, count := range j.occasion.PartitionCounts {
		if partition, fixed := j.placer.Place(j.contract, key, count); !fixed || partition == j.occasion.Partition {
			return nil
		}
	}
	return misplaced[j.contract.entry.Producers.Partitioner]
}
