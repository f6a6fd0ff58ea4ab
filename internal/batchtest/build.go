// Package batchtest builds record batches for tests and benchmarks, and reads them back.
// It shares no code with protocol/records, so that each can check the other.
package batchtest

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Header is a record's header. A nil Value is null.
type Header = kmsg.Header

// Record is one record. A nil Key or Value is null.
type Record struct {
	Key, Value []byte
	Headers    []Header
	// TimestampDelta is added to the batch's Timestamp.
	TimestampDelta int64
	// Gap is how many offsets are missing before this record, as after compaction.
	Gap int32
}

// Format is a batch's magic. Its zero value is today's.
type Format int8

// The formats.
const (
	Magic2 Format = iota
	Magic1
	Magic0
)

// Magic is the format's number on the wire.
func (f Format) Magic() int8 { return 2 - int8(f) }

// Producer is an idempotent producer's part of a batch.
type Producer struct {
	ID       int64
	Epoch    int16
	Sequence int32
}

// Batch describes a batch. With only Records set, it is a plain producer's uncompressed one.
// Magic 0 and 1 leave out what they have no place for.
type Batch struct {
	Records       []Record
	Format        Format
	Codec         Codec
	Producer      *Producer
	Transactional bool
	Control       bool
	BaseOffset    int64
	Timestamp     int64
	// TailGap is how many offsets are missing after the last record.
	TailGap int32
}

// Of describes a batch of records that have these values and nothing else.
func Of(values ...[]byte) Batch {
	records := make([]Record, len(values))
	for i, value := range values {
		records[i].Value = value
	}
	return Batch{Records: records}
}

// Bytes encodes the batch.
func (b Batch) Bytes() []byte {
	if b.Format != Magic2 && b.Codec == None {
		return b.Plain()
	}
	return b.Around(b.Codec.Compress(b.Plain()))
}

// Plain encodes the records alone, uncompressed.
func (b Batch) Plain() []byte {
	var plain []byte
	delta := int32(-1)
	for _, r := range b.Records {
		delta += 1 + r.Gap
		if b.Format != Magic2 {
			offset := b.BaseOffset + int64(delta)
			if b.Format == Magic1 && b.Codec != None {
				offset = int64(delta)
			}
			plain = append(plain, Message(b.Format, None, offset, b.Timestamp+r.TimestampDelta, r.Key, r.Value)...)
			continue
		}
		record := kmsg.Record{TimestampDelta64: r.TimestampDelta, OffsetDelta: delta, Key: r.Key, Value: r.Value, Headers: r.Headers}
		record.Length = int32(len(record.AppendTo(nil)) - 1)
		plain = record.AppendTo(plain)
	}
	return plain
}

// Around puts the batch's header, with a right length and CRC, around any bytes in place of its
// compressed records. For magic 0 and 1 that is a wrapper message.
func (b Batch) Around(payload []byte) []byte {
	lastDelta, latest := b.TailGap-1, int64(0)
	for _, r := range b.Records {
		lastDelta, latest = lastDelta+1+r.Gap, max(latest, r.TimestampDelta)
	}
	if b.Format != Magic2 {
		return Message(b.Format, b.Codec, b.BaseOffset+int64(lastDelta), b.Timestamp+latest, nil, payload)
	}
	producer := Producer{-1, -1, -1}
	if b.Producer != nil {
		producer = *b.Producer
	}
	batch := kmsg.RecordBatch{
		FirstOffset: b.BaseOffset, PartitionLeaderEpoch: -1, Magic: 2, Attributes: int16(b.Codec.Number()),
		LastOffsetDelta: lastDelta, FirstTimestamp: b.Timestamp, MaxTimestamp: b.Timestamp + latest,
		ProducerID: producer.ID, ProducerEpoch: producer.Epoch, FirstSequence: producer.Sequence,
		NumRecords: int32(len(b.Records)), Records: payload,
	}
	if b.Transactional {
		batch.Attributes |= transactionalBit
	}
	if b.Control {
		batch.Attributes |= controlBit
	}
	return Seal(batch.AppendTo(nil))
}

// Message encodes one message of magic 0 or 1. The codec goes in its attributes only.
func Message(format Format, codec Codec, offset, timestamp int64, key, value []byte) []byte {
	if format == Magic0 {
		return Seal((&kmsg.MessageV0{Offset: offset, Attributes: codec.Number(), Key: key, Value: value}).AppendTo(nil))
	}
	message := kmsg.MessageV1{Offset: offset, Magic: 1, Attributes: codec.Number(), Timestamp: timestamp, Key: key, Value: value}
	return Seal(message.AppendTo(nil))
}

const (
	transactionalBit = 0x10
	controlBit       = 0x20
	atMagic          = 16
)

// Seal sets the length and CRC of one batch or message, in place, and returns it.
func Seal(entry []byte) []byte {
	binary.BigEndian.PutUint32(entry[8:], uint32(len(entry)-12))
	if entry[atMagic] < 2 {
		binary.BigEndian.PutUint32(entry[12:], crc32.ChecksumIEEE(entry[atMagic:]))
	} else {
		binary.BigEndian.PutUint32(entry[17:], crc32.Checksum(entry[21:], crc32.MakeTable(crc32.Castagnoli)))
	}
	return entry
}
