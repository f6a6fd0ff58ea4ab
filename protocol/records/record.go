package records

import "iter"

// Record is one record of a batch. Its bytes are borrowed from the batch or from the Space.
type Record struct {
	// Key and Value are nil for null. An empty one is not nil.
	Key, Value []byte
	// Offset is the record's place in the log. It means nothing before a broker has stored it.
	Offset int64
	// Timestamp is in milliseconds, as a consumer sees it. Magic 0 has -1.
	Timestamp   int64
	HeaderCount int
	// OffsetDelta is Offset less the batch's BaseOffset. In a message set, it is the record's index.
	OffsetDelta int32

	headers []byte // as encoded, after their count
}

// Headers yields each header's key and value, in order. A null value is nil.
func (r *Record) Headers() iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for at := 0; at < len(r.headers); {
			var key, value []byte
			if key, value, at = header(r.headers, at); !yield(key, value) {
				return
			}
		}
	}
}

// readHeaders reports whether the rest of data, from at, is exactly a count and so many headers.
func (r *Record) readHeaders(data []byte, at int) bool {
	count, at := uvarint(data, at)
	if count&1 != 0 || at > len(data) {
		return false
	}
	r.HeaderCount, r.headers = int(count>>1), data[at:]
	for count >>= 1; count > 0 && at <= len(data); count-- {
		_, _, at = header(data, at)
	}
	return at == len(data)
}

// The functions below read at a position and return the position after what they read. On bad
// bytes they return one past the end, at which every later read fails too: a caller checks once.

// uvarint takes only the shortest encoding of a number. Readers differ on the bits that
// overflow, and sarama miscounts a padded record length.
func uvarint(data []byte, at int) (value uint64, next int) {
	for shift := uint(0); uint(at) < uint(len(data)); shift += 7 {
		c := uint64(data[at])
		at++
		value |= c & 0x7f << (shift & 63)
		if shift > 0 && (c == 0 || shift == 63 && c > 1) {
			break
		}
		if c < 0x80 {
			return value, at
		}
	}
	return 0, len(data) + 1
}

// short is uvarint for the usual one or two bytes, without the loop. It returns 0 as the position
// for anything else. One function that did both would be too large to inline.
func short(data []byte, at int) (value uint64, next int) {
	if uint(at) < uint(len(data)) {
		if value = uint64(data[at]); value < 0x80 {
			return value, at + 1
		}
		if at++; uint(at) < uint(len(data)) && data[at]-1 < 0x7f {
			return value - 0x80 + uint64(data[at])<<7, at + 1
		}
	}
	return 0, 0
}

func unzigzag(value uint64) int64 { return int64(value>>1) ^ -int64(value&1) }

// take reads as many bytes as a zigzag length says. A length of -1 is null.
func take(data []byte, at int, length uint64) (field []byte, next int) {
	if length == 1 {
		return nil, at
	}
	if end := uint64(at) + length>>1; length&1 == 0 && end <= uint64(len(data)) {
		return data[at:end:end], int(end)
	}
	return nil, len(data) + 1
}

func header(data []byte, at int) (key, value []byte, next int) {
	length, at := uvarint(data, at)
	if key, at = take(data, at, length); key == nil {
		return nil, nil, len(data) + 1
	}
	length, at = uvarint(data, at)
	value, at = take(data, at, length)
	return key, value, at
}
