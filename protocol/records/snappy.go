package records

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"
)

const (
	// xerialHeader is a magic and two version numbers. kafka-python knows the framing by all
	// of it, and other readers by the magic alone.
	xerialHeader    = "\x82SNAPPY\x00" + "\x00\x00\x00\x01" + "\x00\x00\x00\x01"
	xerialMagicSize = 8
	xerialChunkSize = 32 << 10
	snappyMaxRatio  = 22 // 64 bytes from three
)

var (
	errSnappy = invalid("its snappy data is damaged, or uses extensions that Kafka's snappy lacks")
	errXerial = invalid("the xerial framing of its snappy data is damaged")
)

func isXerial(src []byte) bool { return bytes.HasPrefix(src, []byte(xerialHeader[:xerialMagicSize])) }

func (o *output) readSnappy(src []byte) error {
	if !isXerial(src) {
		return o.readSnappyBlock(src)
	}
	chunks, ok := bytes.CutPrefix(src, []byte(xerialHeader))
	if !ok {
		return errXerial
	}
	var total uint64
	for rest := chunks; len(rest) > 0; {
		var block []byte
		if block, rest, ok = cutBytes(rest); !ok {
			return errXerial
		}
		size, err := snappySize(block)
		if err != nil {
			return err
		}
		total += size
	}
	err := o.reserve(total)
	for err == nil && len(chunks) > 0 {
		var block []byte
		block, chunks, _ = cutBytes(chunks)
		err = o.readSnappyBlock(block)
	}
	return err
}

// snappySize is the size that a block declares, if a block of its length can hold that much.
func snappySize(block []byte) (uint64, error) {
	size, n := binary.Uvarint(block)
	if n <= 0 || size > uint64(len(block))*snappyMaxRatio {
		return 0, errSnappy
	}
	return size, nil
}

func (o *output) readSnappyBlock(block []byte) error {
	size, err := snappySize(block)
	if err != nil {
		return err
	}
	if err := o.reserve(size); err != nil {
		return err
	}
	if _, err := snappy.DecodeStrict(o.room(int(size)), block); err != nil {
		return errSnappy
	}
	o.advance(int(size))
	return nil
}

func (o *output) writeSnappy(src []byte, xerial bool) error {
	if !xerial {
		return o.writeSnappyBlock(src)
	}
	if err := o.append([]byte(xerialHeader)); err != nil {
		return err
	}
	for chunk := range slices.Chunk(src, xerialChunkSize) {
		start := len(o.buf)
		if err := o.append(make([]byte, 4)); err != nil {
			return err
		}
		if err := o.writeSnappyBlock(chunk); err != nil {
			return err
		}
		be.PutUint32(o.buf[start:], uint32(len(o.buf)-start-4))
	}
	return nil
}

func (o *output) writeSnappyBlock(src []byte) error {
	bound := s2.MaxEncodedLen(len(src))
	if err := o.grow(bound); err != nil {
		return err
	}
	o.advance(len(s2.EncodeSnappy(o.room(bound), src)))
	return nil
}
