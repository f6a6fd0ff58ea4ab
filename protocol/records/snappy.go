package records

import (
	"bytes"
	"slices"

	"github.com/klauspost/compress/s2"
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
	var longest int
	for rest := chunks; len(rest) > 0; {
		var block []byte
		if block, rest, ok = cutBytes(rest); !ok {
			return errXerial
		}
		size, _, err := cutSnappySize(block)
		if err != nil {
			return err
		}
		total, longest = total+size, max(longest, len(block))
	}
	err := o.reserve(total, longest+2*snappyPadding)
	for err == nil && len(chunks) > 0 {
		var block []byte
		block, chunks, _ = cutBytes(chunks)
		err = o.readSnappyBlock(block)
	}
	return err
}

// cutSnappySize takes the size that a block declares, if a block of its length can hold that much.
func cutSnappySize(block []byte) (size uint64, elements []byte, err error) {
	size, at := uvarint(block, 0)
	if at > len(block) || size > uint64(len(block))*snappyMaxRatio {
		return 0, nil, errSnappy
	}
	return size, block[at:], nil
}

func (o *output) readSnappyBlock(block []byte) error {
	size, elements, err := cutSnappySize(block)
	if err != nil {
		return err
	}
	spare := len(elements) + 2*snappyPadding
	if err := o.reserve(size, spare); err != nil {
		return err
	}
	room := o.room(int(size) + spare)
	copy(room[size+snappyPadding:], elements)
	if !decodeSnappy(room, int(size)) {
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
