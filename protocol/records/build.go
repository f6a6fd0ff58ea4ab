package records

import (
	"encoding/binary"

	"github.com/twmb/franz-go/pkg/kgo"
)

// AppendSingle appends an uncompressed batch of just that record, at its offset.
func AppendSingle(dst []byte, record *kgo.Record) []byte { return appendSingle(dst, record, 0) }

// AppendSkip appends a batch that holds nothing for an application, and moves a consumer past the offset.
//
// It is a control batch of a type that Kafka does not have. An empty batch would be enough for
// Java, but other clients fetch it again for ever, or fail.
func AppendSkip(dst []byte, offset int64) []byte {
	return appendSingle(dst, &kgo.Record{Offset: offset, Key: []byte{0, 0, 0, 99}, Value: make([]byte, 6)}, controlBit)
}

func appendSingle(dst []byte, record *kgo.Record, attributes byte) []byte {
	const noLeaderEpoch, noProducer, noTime = 1<<32 - 1, 1<<64 - 1, 1<<64 - 1
	var header [headerSize]byte
	be.PutUint64(header[:], uint64(record.Offset))
	be.PutUint32(header[afterLength:], noLeaderEpoch)
	header[atMagic], header[atAttributes+1] = 2, attributes
	be.PutUint64(header[atBaseTimestamp:], noTime)
	be.PutUint64(header[atMaxTimestamp:], noTime)
	be.PutUint64(header[atProducerID:], noProducer)
	be.PutUint64(header[atCount-8:], noProducer) // the epoch and the sequence

	const opening = 3 // attributes, timestamp delta and offset delta
	length := opening + fieldSize(record.Key) + fieldSize(record.Value) + varintSize(len(record.Headers))
	for _, h := range record.Headers {
		length += varintSize(len(h.Key)) + len(h.Key) + fieldSize(h.Value)
	}
	start := len(dst)
	dst = append(binary.AppendVarint(append(dst, header[:]...), int64(length)), 0, 0, 0)
	dst = appendField(appendField(dst, record.Key), record.Value)
	dst = binary.AppendVarint(dst, int64(len(record.Headers)))
	for _, h := range record.Headers {
		dst = appendField(append(binary.AppendVarint(dst, int64(len(h.Key))), h.Key...), h.Value)
	}
	seal(dst[start:], 1, Renumber)
	return dst
}
