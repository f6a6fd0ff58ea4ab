package records

import (
	"fmt"
	"hash/crc32"
	"math"
)

// smallestRecord is a length, attributes, two deltas, a null key, a null value and a header count.
const smallestRecord = 7

var (
	errCount        = invalid("its record count is negative, or more than its bytes can hold")
	errAfterRecords = invalid("bytes follow its last record")
)

// Reader goes through the records of one batch at a time. Its zero value is ready for Open,
// and it owns no memory.
//
// A fault can lie behind the last record, so a batch is sound only once Next has returned false
// and Err nil.
type Reader struct {
	// Record is the current record, until the next call of Next.
	Record Record

	data  []byte // the records, decompressed
	at    int    // where the next one starts
	index int    // and its index
	count int
	err   error

	// A record's timestamp is baseTime + delta&deltaMask: a broker's own time overrides the deltas.
	baseTime, deltaMask int64

	batch Batch
	space Space
}

// Open checks the CRC of a batch from [Produced] or [Stored], and decompresses it into space,
// to at most maxBytes. An uncompressed batch is read in place, whatever its size.
// After an error, Next returns false and Err that error.
func (r *Reader) Open(b Batch, space Space, maxBytes int) error {
	*r = Reader{batch: b, space: space}
	out := output{space: space, limit: min(max(maxBytes, 0), math.MaxInt32)}
	switch {
	case len(b.Raw) == 0:
		r.err = errNoBatch
	case b.Magic < 2:
		r.err = r.openSet(&out)
	default:
		r.err = r.openBatch(&out)
	}
	return r.err
}

func (r *Reader) openBatch(out *output) error {
	b := &r.batch
	if crc32.Checksum(b.Raw[atAttributes:], castagnoli) != be.Uint32(b.Raw[atCRC:]) {
		return errCRC
	}
	data := b.Raw[headerSize:]
	if b.Codec != None && len(data) > 0 {
		if err := out.decompress(b.Codec, b.Magic, data); err != nil {
			return err
		}
		data = out.buf
	}
	if b.Count < 0 || int(b.Count) > len(data)/smallestRecord {
		return errCount
	}
	r.data, r.count = data, int(b.Count)
	if b.Raw[atAttributes+1]&appendTimeBit != 0 {
		r.baseTime = int64(be.Uint64(b.Raw[atMaxTimestamp:]))
	} else {
		r.baseTime, r.deltaMask = int64(be.Uint64(b.Raw[atBaseTimestamp:])), -1
	}
	return nil
}

// Count is how many records the open batch has, in any format.
func (r *Reader) Count() int { return r.count }

// Next moves to the next record. It returns false at the end of the batch and at a fault.
func (r *Reader) Next() bool {
	if r.index >= r.count {
		if r.err == nil && r.at < len(r.data) {
			r.err = errAfterRecords
		}
		return false
	}
	if r.batch.Magic < 2 {
		r.nextMessage()
		return true
	}

	length, at := short(r.data, r.at)
	if at == 0 {
		length, at = uvarint(r.data, r.at)
	}
	end := uint64(at) + length>>1
	if length&1 != 0 || end > uint64(len(r.data)) {
		return r.fail("is missing, or longer than what is left of the batch")
	}
	data, record := r.data[:end:end], &r.Record

	timeDelta, next := short(data, at+1) // after the attributes, which are unused
	if next == 0 {
		timeDelta, next = uvarint(data, at+1)
	}
	record.Timestamp = r.baseTime + unzigzag(timeDelta)&r.deltaMask

	offsetDelta, at := short(data, next)
	if at == 0 {
		offsetDelta, at = uvarint(data, next)
	}
	record.OffsetDelta = int32(unzigzag(offsetDelta))
	record.Offset = r.batch.BaseOffset + unzigzag(offsetDelta)

	if length, next = short(data, at); next == 0 {
		length, next = uvarint(data, at)
	}
	record.Key, at = take(data, next, length)
	if length, next = short(data, at); next == 0 {
		length, next = uvarint(data, at)
	}
	record.Value, at = take(data, next, length)

	if at == len(data)-1 && data[at] == 0 {
		record.HeaderCount, record.headers = 0, nil
	} else if !record.readHeaders(data, at) {
		return r.fail("has fields that are malformed or do not add up to its length")
	}
	// A broker stores an uncompressed batch's deltas unchecked, and consumers skip by them.
	if offsetDelta != uint64(r.index)<<1 && (r.batch.produced || offsetDelta > math.MaxUint32) {
		return r.fail("has an offset delta that is not its place in the batch")
	}
	r.at = len(data)
	r.index++
	return true
}

func (r *Reader) fail(cause string) bool {
	r.err = fmt.Errorf("%w: record %d %s", ErrInvalid, r.index, cause)
	r.index, r.Record = r.count, Record{}
	return false
}

// Err is the fault that Open or Next found.
func (r *Reader) Err() error { return r.err }

// Rewind goes back to before the first record, unless a fault was found.
func (r *Reader) Rewind() {
	if r.err == nil {
		r.at, r.index = 0, 0
	}
}

// Close lets go of the batch and of the Space.
func (r *Reader) Close() { *r = Reader{} }
