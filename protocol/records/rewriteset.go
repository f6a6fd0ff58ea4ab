package records

import (
	"errors"
	"hash/crc32"
	"math"
)

var errNoHeaders = errors.New("magic 0 and 1 have no headers")

// rewriteSet can only drop. Consumers get plain messages. A compressed set that is on its way
// to a broker must stay within its size limit, and becomes gzip, which every reader has.
func (r *Reader) rewriteSet(edits []Edit, mode Mode) ([]byte, error) {
	out := output{space: r.space, limit: math.MaxInt32}
	if err := out.reserve(uint64(len(r.data)), 0); err != nil {
		return nil, err
	}
	var last message
	kept := uint64(0)
	for set, index := r.data, 0; len(set) > 0; index++ {
		m, op := checkedMessage(set), Keep
		if set = set[len(m):]; len(edits) > 0 && edits[0].Index == index {
			op, edits = edits[0].Op, edits[1:]
		}
		if op == Drop {
			continue
		}
		if op != Keep {
			return nil, errNoHeaders
		}
		out.buf = append(out.buf, m...)
		if last = out.buf[len(out.buf)-len(m):]; mode == Renumber {
			be.PutUint64(last, kept)
		}
		last.seal() // it may have inherited a timestamp
		kept++
	}
	switch {
	case kept == 0:
		return nil, nil
	case mode == KeepOffsets || r.batch.Codec == None:
		return out.buf, nil
	}
	return out.wrap(last)
}

// wrap compresses the output's messages into one, which takes its header from the last of them.
func (o *output) wrap(last message) ([]byte, error) {
	plain, header := o.buf, last[:atMessageTimestamp+8*int(last[atMagic])]
	o.buf = nil
	if err := errors.Join(o.append(header), o.append(nullKeyAndValue)); err != nil {
		return nil, err
	}
	valueAt := len(o.buf)
	if err := o.compress(Gzip, plain, nil); err != nil {
		return nil, err
	}
	o.buf[atMessageAttributes] = byte(Gzip)
	be.PutUint32(o.buf[valueAt-4:], uint32(len(o.buf)-valueAt))
	message(o.buf).seal()
	return o.buf, nil
}

var nullKeyAndValue = []byte{0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff}

func (m message) seal() {
	be.PutUint32(m[atLength:], uint32(len(m)-afterLength))
	be.PutUint32(m[atMessageCRC:], crc32.ChecksumIEEE(m[atMagic:]))
}

// AppendSkipMessage is AppendSkip for a consumer that cannot read magic 2. Its application sees a null key and value.
func AppendSkipMessage(dst []byte, offset int64) []byte {
	m := message(append(make([]byte, atMessageTimestamp), nullKeyAndValue...))
	be.PutUint64(m, uint64(offset))
	m.seal()
	return append(dst, m...)
}
