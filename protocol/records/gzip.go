package records

import (
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
)

const (
	gzipOverhead = 18   // header and trailer
	gzipMaxRatio = 1032 // 258 bytes from two bits
)

var (
	errGzip = invalid("its gzip data is damaged, or is not exactly one member")

	gzipReaders = newPool(func() *gzipReader { return new(gzipReader) })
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
	if err := o.reserve(size, 0); err != nil {
		return err
	}
	reader := gzipReaders.get()
	ok := reader.fill(o.room(int(size)), src)
	reader.src.Reset(nil)
	gzipReaders.put(reader)
	if !ok {
		return errGzip
	}
	o.advance(int(size))
	return nil
}

type gzipReader struct {
	src    bytes.Reader
	member gzip.Reader
	beyond [1]byte
}

// fill reports whether src is one member that holds exactly len(dst) bytes.
func (g *gzipReader) fill(dst, src []byte) bool {
	g.src.Reset(src)
	if g.member.Reset(&g.src) != nil {
		return false
	}
	g.member.Multistream(false)
	if _, err := io.ReadFull(&g.member, dst); err != nil {
		return false
	}
	n, err := g.member.Read(g.beyond[:])
	return n == 0 && errors.Is(err, io.EOF) && g.src.Len() == 0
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
