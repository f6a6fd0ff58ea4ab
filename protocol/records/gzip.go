package records

import (
	"bytes"
	"hash/crc32"

	"github.com/klauspost/compress/gzip"
)

const (
	gzipOverhead = 18   // header and trailer
	gzipMaxRatio = 1032 // 258 bytes from two bits
)

var (
	errGzip = invalid("its gzip data is damaged, or is not exactly one member")

	gzipCodes   = newPool(func() *codes { return new(codes) })
	gzipWriters = newPool(func() *gzip.Writer { return gzip.NewWriter(nil) })
)

// readGzip takes exactly one member: librdkafka stops after the first, and Java reads on.
// The last four bytes are therefore the size, and anything that disagrees with them is refused.
func (o *output) readGzip(src []byte) error {
	if len(src) < gzipOverhead {
		return errGzip
	}
	size := uint64(le.Uint32(src[len(src)-4:]))
	if size > uint64(len(src))*gzipMaxRatio {
		return errGzip
	}
	if err := o.reserve(size, shortMove); err != nil {
		return err
	}
	room := o.room(int(size) + shortMove)
	scratch := gzipCodes.get()
	ok := inflate(room, afterGzipHeader(src), scratch) // the trailer is its look-ahead
	gzipCodes.put(scratch)
	if !ok || crc32.ChecksumIEEE(room[:size]) != le.Uint32(src[len(src)-8:]) {
		return errGzip
	}
	o.advance(int(size))
	return nil
}

// afterGzipHeader returns nil for a header that zlib refuses.
func afterGzipHeader(src []byte) []byte {
	const hasCRC, hasExtra, hasName, hasComment, reserved = 2, 4, 8, 16, 0xe0
	flags, rest := src[3], src[10:]
	if string(src[:3]) != "\x1f\x8b\x08" || flags&reserved != 0 {
		return nil
	}
	if flags&hasExtra != 0 {
		rest = rest[min(2+int(le.Uint16(rest)), len(rest)):]
	}
	for _, text := range [...]byte{hasName, hasComment} {
		if flags&text != 0 {
			// Go's readers take no longer one.
			const longest = 511
			end := bytes.IndexByte(rest, 0)
			if end < 0 || end > longest {
				return nil
			}
			rest = rest[end+1:]
		}
	}
	if flags&hasCRC == 0 {
		return rest
	}
	if len(rest) < 2 || le.Uint16(rest) != uint16(crc32.ChecksumIEEE(src[:len(src)-len(rest)])) {
		return nil
	}
	return rest[2:]
}

func (o *output) writeGzip(src []byte) error {
	// Deflate falls back on stored blocks, which cost five bytes each.
	bound := len(src) + len(src)/64 + 64 + gzipOverhead
	if err := o.grow(bound); err != nil {
		return err
	}
	member := bytes.NewBuffer(o.room(bound)[:0])
	writer := gzipWriters.get()
	writer.Reset(member)
	_, _ = writer.Write(src) // a bytes.Buffer takes every write
	_ = writer.Close()
	written := member.Bytes()
	*member = bytes.Buffer{} // the pooled writer still points here
	gzipWriters.put(writer)
	return o.append(written)
}
