package batchtest

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Codec is a compression codec in one of its framings.
type Codec int8

// The first five have Kafka's numbers.
const (
	None   Codec = iota
	Gzip         // one member
	Snappy       // one raw block, as librdkafka and franz-go write
	LZ4          // 64 KiB blocks and no checksums, as Java writes
	Zstd         // with a content size

	SnappyXerial // in chunks, as Java and kafka-python write
	LZ4Checksums // 4 MiB blocks, a content size, and block and content checksums
	ZstdStream   // without a content size, as Java writes
)

// Codecs lists every codec and framing. Magic 0 and 1 have no zstd.
var Codecs = []Codec{None, Gzip, Snappy, SnappyXerial, LZ4, LZ4Checksums, Zstd, ZstdStream}

func (c Codec) String() string {
	return [...]string{"none", "gzip", "snappy", "lz4", "zstd", "snappy-xerial", "lz4-checksums", "zstd-stream"}[c]
}

// Number is what stands for the codec in a batch's attributes.
func (c Codec) Number() int8 {
	if c > Zstd {
		return int8(c - SnappyXerial + Snappy)
	}
	return int8(c)
}

// Encoders are costly to make, and property tests build thousands of batches.
var (
	encoders    sync.Mutex
	gzipEncoder = sync.OnceValue(func() *gzip.Writer { return gzip.NewWriter(nil) })
	zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
		return must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(2<<20), zstd.WithEncoderCRC(false)))
	})
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder { return must(zstd.NewReader(nil)) })
)

// Compress returns plain in this codec and framing.
func (c Codec) Compress(plain []byte) []byte {
	encoders.Lock()
	defer encoders.Unlock()
	var out bytes.Buffer
	switch c {
	case None:
		return plain
	case Snappy:
		return snappy.Encode(nil, plain)
	case SnappyXerial:
		return xerial.Encode(nil, plain)
	case Zstd:
		return zstdEncoder().EncodeAll(plain, nil)
	case Gzip:
		gzipEncoder().Reset(&out)
		must(gzipEncoder().Write(plain))
		check(gzipEncoder().Close())
	case ZstdStream:
		zstdEncoder().Reset(&out)
		must(zstdEncoder().Write(plain))
		check(zstdEncoder().Flush()) // or a short stream would be given its size
		check(zstdEncoder().Close())
	case LZ4, LZ4Checksums:
		writer := lz4.NewWriter(&out)
		if c == LZ4 {
			check(writer.Apply(lz4.BlockSizeOption(lz4.Block64Kb), lz4.ChecksumOption(false)))
		} else {
			check(writer.Apply(lz4.BlockChecksumOption(true), lz4.ChecksumOption(true), lz4.SizeOption(uint64(len(plain)))))
		}
		must(writer.Write(plain))
		check(writer.Close())
	}
	return out.Bytes()
}

// decompress also tells which framing the bytes have.
func decompress(number int8, data []byte) (plain []byte, codec Codec, err error) {
	switch codec = Codec(number); codec {
	case None:
		plain = data
	case Gzip:
		var reader *gzip.Reader
		if reader, err = gzip.NewReader(bytes.NewReader(data)); err == nil {
			plain, err = io.ReadAll(reader)
		}
	case Snappy:
		if bytes.HasPrefix(data, []byte("\x82SNAPPY\x00")) {
			plain, err = xerial.Decode(data)
			return plain, SnappyXerial, err
		}
		plain, err = snappy.DecodeStrict(nil, data)
	case LZ4:
		if len(data) > 4 && data[4]&0x10 != 0 {
			codec = LZ4Checksums
		}
		plain, err = io.ReadAll(lz4.NewReader(bytes.NewReader(data)))
	case Zstd:
		var header zstd.Header
		headerErr := header.Decode(data)
		if !header.HasFCS {
			codec = ZstdStream
		}
		plain, err = zstdDecoder().DecodeAll(data, nil)
		err = errors.Join(headerErr, err)
	default:
		err = fmt.Errorf("unknown codec %d", number)
	}
	return plain, codec, err
}

// must and check are for encodings that fail only if this package is wrong.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
