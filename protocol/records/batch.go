// Package records reads and rewrites Kafka's record batches, and reads the message sets that
// came before them.
//
// It is stricter than a broker. Bytes from which two readers could take different records are
// refused, so that the records it yields are the only ones that any consumer can see.
package records

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
)

// Where the fields of a magic 2 header lie. The first two and the magic are in every format.
const (
	atLength          = 8
	afterLength       = 12
	atMagic           = 16
	atCRC             = 17
	atAttributes      = 21
	atLastOffsetDelta = 23
	atBaseTimestamp   = 27
	atMaxTimestamp    = 35
	atProducerID      = 43
	atProducerEpoch   = 51
	atBaseSequence    = 53
	atCount           = 57
	headerSize        = 61
)

// The bits of the attributes' low byte. Magic 1 has the first two, and magic 0 the first.
const (
	codecBits        = 0x07
	appendTimeBit    = 0x08
	transactionalBit = 0x10
	controlBit       = 0x20
)

var (
	be         = binary.BigEndian
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)

	errNoBatch      = invalid("there are no records")
	errLength       = corrupt("its length is less than its header's")
	errAfterBatch   = invalid("more bytes follow it; send one batch per partition")
	errControl      = invalid("clients may not write control batches")
	errOffsetRange  = invalid("its record count does not match its last offset delta")
	errBaseSequence = invalid("it has a producer ID and a negative sequence number")
)

// Batch is a view of one batch's header. It borrows the bytes that it was read from.
//
// For magic 0 and 1, Raw is a message set, Codec is that of its last compressed message,
// the producer fields are -1, and BaseOffset, LastOffsetDelta and Count are 0.
type Batch struct {
	Raw             []byte
	BaseOffset      int64
	ProducerID      int64
	LastOffsetDelta int32
	Count           int32
	BaseSequence    int32
	ProducerEpoch   int16
	Magic           int8
	Codec           Codec
	Transactional   bool
	Control         bool

	// produced turns on the demands that a log's batches need not meet after compaction.
	produced bool
}

// Produced reads one partition's records in a Produce request: exactly one magic 2 batch, or a
// whole message set. It looks at headers only; [Reader.Open] checks the rest.
func Produced(data []byte) (Batch, error) {
	if len(data) == 0 {
		return Batch{}, errNoBatch
	}
	b, err := Stored(data)
	if err != nil {
		return Batch{}, err
	}
	b.produced = true
	if b.Magic < 2 {
		err = b.extendToSet(data)
	} else {
		err = b.checkProduced(data)
	}
	if err != nil {
		return Batch{}, err
	}
	return b, nil
}

func (b *Batch) checkProduced(data []byte) error {
	switch {
	case len(b.Raw) < len(data):
		return errAfterBatch
	case b.Control:
		return errControl
	case b.Count <= 0:
		return errNoBatch
	case b.LastOffsetDelta != b.Count-1:
		return errOffsetRange
	case b.ProducerID >= 0 && b.BaseSequence < 0:
		return errBaseSequence
	}
	return b.Codec.check(b.Magic)
}

// Stored reads the header of the first batch in a piece of a log, such as one partition's records
// in a Fetch response. The next batch starts at len(Raw). For magic 0 and 1, each outer message is
// a batch. A batch that data holds only part of is [ErrCut].
func Stored(data []byte) (Batch, error) {
	raw, err := firstEntry(data)
	if err != nil {
		return Batch{}, err
	}
	magic := int8(raw[atMagic])
	if magic < 2 {
		codec := Codec(raw[atMessageAttributes] & codecBits)
		return Batch{Raw: raw, Magic: magic, Codec: codec, ProducerID: -1, ProducerEpoch: -1, BaseSequence: -1}, nil
	}
	attributes := raw[atAttributes+1]
	return Batch{
		Raw:             raw,
		BaseOffset:      int64(be.Uint64(raw)),
		ProducerID:      int64(be.Uint64(raw[atProducerID:])),
		LastOffsetDelta: int32(be.Uint32(raw[atLastOffsetDelta:])),
		Count:           int32(be.Uint32(raw[atCount:])),
		BaseSequence:    int32(be.Uint32(raw[atBaseSequence:])),
		ProducerEpoch:   int16(be.Uint16(raw[atProducerEpoch:])),
		Magic:           magic,
		Codec:           Codec(attributes & codecBits),
		Transactional:   attributes&transactionalBit != 0,
		Control:         attributes&controlBit != 0,
	}, nil
}

// smallestEntry is the size of an empty message or batch, by magic.
var smallestEntry = [...]int64{26, 34, headerSize}

// firstEntry cuts out the message or batch that data starts with. Its header is whole.
func firstEntry(data []byte) ([]byte, error) {
	if len(data) <= atMagic {
		return nil, ErrCut
	}
	size, magic := afterLength+int64(int32(be.Uint32(data[atLength:]))), data[atMagic]
	switch {
	case magic > 2:
		return nil, fmt.Errorf("%w: its magic is %d, not 0, 1 or 2", ErrCorrupt, magic)
	case size < smallestEntry[magic]:
		return nil, errLength
	case size > int64(len(data)):
		return nil, ErrCut
	}
	return data[:size:size], nil
}
