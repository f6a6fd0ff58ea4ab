package records

import (
	"errors"
	"hash/crc32"
)

// Where the fields of a magic 0 or 1 message lie, counted from its offset. Only magic 1 has a
// timestamp; the key and the value follow.
const (
	atMessageCRC        = 12
	atMessageAttributes = 17
	atMessageTimestamp  = 18
)

var (
	errMixedMagic    = invalid("its messages differ in magic")
	errMessageCut    = corrupt("its last message is cut short")
	errMessageFields = corrupt("a message's key and value do not add up to its length")
	errWrapperKey    = invalid("a compressed message has a key of its own, which no consumer is shown")
	errWrapperEmpty  = invalid("a compressed message holds no messages")
	errNested        = invalid("a compressed message holds another")
)

// message is one whole entry of a message set.
type message []byte

func (m message) offset() int64 { return int64(be.Uint64(m)) }

func (m message) codec() Codec { return Codec(m[atMessageAttributes] & codecBits) }

func (m message) fields() (key, value []byte, ok bool) {
	key, rest, keyOK := cutBytes(m[atMessageTimestamp+8*int(m[atMagic]):])
	value, rest, valueOK := cutBytes(rest)
	return key, value, keyOK && valueOK && len(rest) == 0
}

// cutBytes takes a field with a four-byte length off the front of data. A length of -1 is null.
func cutBytes(data []byte) (field, rest []byte, ok bool) {
	if len(data) < 4 {
		return nil, nil, false
	}
	length, data := int(int32(be.Uint32(data))), data[4:]
	if length < 0 || length > len(data) {
		return nil, data, length == -1
	}
	return data[:length:length], data[length:], true
}

// firstMessage cuts out the message that set starts with.
func firstMessage(set []byte, magic int8) (message, error) {
	m, err := firstEntry(set)
	switch {
	case errors.Is(err, ErrCut): // no further bytes would complete it
		return nil, errMessageCut
	case err != nil:
		return nil, err
	case int8(m[atMagic]) != magic:
		return nil, errMixedMagic
	}
	return m, nil
}

// soundMessage is firstMessage, with the message's CRC and lengths checked.
func soundMessage(set []byte, magic int8) (message, error) {
	m, err := firstMessage(set, magic)
	if err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(m[atMagic:]) != be.Uint32(m[atMessageCRC:]) {
		return nil, errCRC
	}
	if _, _, ok := m.fields(); !ok {
		return nil, errMessageFields
	}
	return m, nil
}

// checkedMessage is firstMessage for a set that is known to be sound.
func checkedMessage(set []byte) message { return set[:afterLength+be.Uint32(set[atLength:])] }

// extendToSet makes a view of a set's first message one of the whole set.
func (b *Batch) extendToSet(set []byte) error {
	b.Raw = set
	for len(set) > 0 {
		m, err := firstMessage(set, b.Magic)
		if err != nil {
			return err
		}
		if m.codec() != None {
			b.Codec = m.codec()
		}
		if err := b.Codec.check(b.Magic); err != nil {
			return err
		}
		set = set[len(m):]
	}
	return nil
}

// openSet checks every message. If any is compressed, it lays all of them out as one plain set.
func (r *Reader) openSet(out *output) error {
	b, total := &r.batch, 0
	for set := b.Raw; len(set) > 0; {
		m, err := soundMessage(set, b.Magic)
		if err != nil {
			return err
		}
		count := 1
		if m.codec() != None {
			count, err = out.unwrap(m, b)
		} else if b.Codec != None {
			err = out.append(m)
		}
		if err != nil {
			return err
		}
		set, total = set[len(m):], total+count
	}
	r.data, r.count = b.Raw, total
	if b.Codec != None {
		r.data = out.buf
	}
	return nil
}

// unwrap appends the messages that a compressed one holds, and counts them.
func (o *output) unwrap(wrapper message, b *Batch) (count int, err error) {
	key, value, _ := wrapper.fields()
	if len(key) > 0 && b.produced {
		return 0, errWrapperKey
	}
	start := len(o.buf)
	if err := o.decompress(wrapper.codec(), b.Magic, value); err != nil {
		return 0, err
	}
	var last message
	for set := o.buf[start:]; len(set) > 0; set = set[len(last):] {
		if last, err = soundMessage(set, b.Magic); err != nil {
			return 0, err
		}
		if last.codec() != None {
			return 0, errNested
		}
		count++
	}
	if count == 0 {
		return 0, errWrapperEmpty
	}
	if b.Magic == 1 {
		inherit(o.buf[start:], wrapper, last.offset())
	}
	return count, nil
}

// inherit gives magic 1 messages what only their wrapper knows: the log's offset for the last of
// them, and the broker's time if the topic uses that. Some producers leave the wrapper's offset 0.
func inherit(set []byte, wrapper message, lastOffset int64) {
	base := max(wrapper.offset()-lastOffset, 0)
	for len(set) > 0 {
		m := checkedMessage(set)
		be.PutUint64(m, uint64(base+m.offset()))
		if wrapper[atMessageAttributes]&appendTimeBit != 0 {
			copy(m[atMessageTimestamp:], wrapper[atMessageTimestamp:][:8])
		}
		set = set[len(m):]
	}
}

// nextMessage cannot fail, since openSet has checked every message.
func (r *Reader) nextMessage() {
	m := checkedMessage(r.data[r.at:])
	record := &r.Record
	record.Key, record.Value, _ = m.fields()
	record.Offset, record.OffsetDelta, record.Timestamp = m.offset(), int32(r.index), -1
	if r.batch.Magic == 1 {
		record.Timestamp = int64(be.Uint64(m[atMessageTimestamp:]))
	}
	r.at += len(m)
	r.index++
}
