package records

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"math/bits"
)

// Op is what an Edit does to a record.
type Op uint8

const (
	// Keep leaves the record as it is, as having no Edit does.
	Keep Op = iota
	// Drop takes the record out.
	Drop
	// AddHeader puts the Edit's header after the record's own.
	AddHeader
	// Blank leaves a null key, a null value and only the Edit's header.
	Blank
)

// Edit is a change to one record.
type Edit struct {
	Index       int // the record's place in the batch, from 0
	Op          Op
	HeaderKey   string
	HeaderValue []byte // nil is null
}

// Mode is what becomes of a dropped record's offset.
type Mode uint8

const (
	// Renumber closes the gaps, as a broker demands of a produced batch. With every record
	// dropped there is no batch, and Rewrite returns nil.
	Renumber Mode = iota
	// KeepOffsets leaves the gaps, as compaction does, for a Fetch. With every record dropped,
	// the batch is an uncompressed header with a count of 0.
	KeepOffsets
)

// editOverhead is the most that an Edit adds beside its header's key and value: their two
// lengths, and growth in the record's length, offset delta and header count.
const editOverhead = 5 * binary.MaxVarintLen32

var (
	errNotOpen = errors.New("only an open batch can be rewritten")
	errEdits   = errors.New("edits must have known ops and name records of the batch, once each and in ascending order")
)

// Rewrite returns a copy of the open batch with the edits made, in the Space's memory.
// The codec and its framing, the producer's fields and the timestamps stay. It reads the whole
// batch, wherever the Reader stands, and does not move it.
func (r *Reader) Rewrite(edits []Edit, mode Mode) ([]byte, error) {
	if r.err != nil {
		return nil, r.err
	}
	b := &r.batch
	if b.Raw == nil {
		return nil, errNotOpen
	}
	size, previous := headerSize+len(r.data)+editOverhead, -1
	for _, edit := range edits {
		if edit.Index <= previous || edit.Index >= r.count || edit.Op > Blank {
			return nil, errEdits
		}
		size, previous = size+edit.growth(), edit.Index
	}
	if b.Magic < 2 {
		return r.rewriteSet(edits, mode)
	}
	out := output{space: r.space, limit: math.MaxInt32}
	if err := out.reserve(uint64(size), 0); err != nil {
		return nil, err
	}
	out.buf = append(out.buf, b.Raw[:headerSize]...)
	count, err := out.appendEdited(*r, edits, mode)
	if err != nil || count == 0 && mode == Renumber {
		return nil, err
	}

	if count == 0 {
		out.buf[atAttributes+1] &^= codecBits
	} else if b.Codec != None {
		plain := out.buf
		out.buf = nil
		if err := out.append(plain[:headerSize]); err != nil {
			return nil, err
		}
		if err := out.compress(b.Codec, plain[headerSize:], b.Raw[headerSize:]); err != nil {
			return nil, err
		}
	}
	seal(out.buf, count, mode)
	return out.buf, nil
}

func (e *Edit) growth() int { return len(e.HeaderKey) + len(e.HeaderValue) + editOverhead }

func seal(batch []byte, count int, mode Mode) {
	be.PutUint32(batch[atLength:], uint32(len(batch)-afterLength))
	be.PutUint32(batch[atCount:], uint32(count))
	if mode == Renumber {
		be.PutUint32(batch[atLastOffsetDelta:], uint32(count-1))
	}
	be.PutUint32(batch[atCRC:], crc32.Checksum(batch[atAttributes:], castagnoli))
}

// appendEdited appends the records that the edits leave, and counts them.
func (o *output) appendEdited(r Reader, edits []Edit, mode Mode) (count int, err error) {
	r.Rewind()
	for start := 0; r.Next(); start = r.at {
		var edit Edit
		if len(edits) > 0 && edits[0].Index == r.index-1 {
			edit, edits = edits[0], edits[1:]
		}
		if edit.Op == Drop {
			continue
		}
		encoded, offsetDelta := r.data[start:r.at], r.Record.OffsetDelta
		if mode == Renumber {
			offsetDelta = int32(count)
		}
		if err := o.grow(len(encoded) + edit.growth()); err != nil {
			return 0, err
		}
		if edit.Op == Keep && offsetDelta == r.Record.OffsetDelta {
			o.buf = append(o.buf, encoded...)
		} else {
			o.buf = appendRecord(o.buf, encoded, r.Record, offsetDelta, &edit)
		}
		count++
	}
	return count, r.err
}

// appendRecord writes a record anew. Its attributes and timestamp delta come from its encoding.
func appendRecord(dst, encoded []byte, record Record, offsetDelta int32, edit *Edit) []byte {
	_, start := uvarint(encoded, 0)
	_, end := uvarint(encoded, start+1)
	opening := encoded[start:end]

	if edit.Op == Blank {
		record = Record{}
	}
	added := 0
	if edit.Op != Keep {
		record.HeaderCount++
		added = varintSize(len(edit.HeaderKey)) + len(edit.HeaderKey) + fieldSize(edit.HeaderValue)
	}
	length := len(opening) + varintSize(int(offsetDelta)) + fieldSize(record.Key) + fieldSize(record.Value) +
		varintSize(record.HeaderCount) + len(record.headers) + added

	dst = append(binary.AppendVarint(dst, int64(length)), opening...)
	dst = binary.AppendVarint(dst, int64(offsetDelta))
	dst = appendField(appendField(dst, record.Key), record.Value)
	dst = append(binary.AppendVarint(dst, int64(record.HeaderCount)), record.headers...)
	if added > 0 {
		dst = append(binary.AppendVarint(dst, int64(len(edit.HeaderKey))), edit.HeaderKey...)
		dst = appendField(dst, edit.HeaderValue)
	}
	return dst
}

func appendField(dst, field []byte) []byte {
	if field == nil {
		return binary.AppendVarint(dst, -1)
	}
	return append(binary.AppendVarint(dst, int64(len(field))), field...)
}

// fieldSize holds for null too: -1 and 0 both take one byte.
func fieldSize(field []byte) int { return varintSize(len(field)) + len(field) }

func varintSize(n int) int {
	zigzag := uint64(int64(n)<<1 ^ int64(n)>>63)
	return (bits.Len64(zigzag|1) + 6) / 7
}
