package records

import "fmt"

// Codec is how a batch's records are compressed.
type Codec int8

// The codecs, by their numbers in a batch's attributes.
const (
	None Codec = iota
	Gzip
	Snappy
	LZ4
	Zstd
)

var codecNames = [...]string{"none", "gzip", "snappy", "lz4", "zstd"}

// String is the codec's name in Kafka's configuration.
func (c Codec) String() string {
	if c < None || c > Zstd {
		return fmt.Sprintf("codec %d", c)
	}
	return codecNames[c]
}

func (c Codec) check(magic int8) error {
	if c > Zstd || c == Zstd && magic < 2 {
		return fmt.Errorf("%w: magic %d has no %s", ErrCodec, magic, c)
	}
	return nil
}

// decompress appends what src holds. As in compress, the codec is not None.
func (o *output) decompress(codec Codec, magic int8, src []byte) error {
	if err := codec.check(magic); err != nil {
		return err
	}
	switch codec {
	case Gzip:
		return o.readGzip(src)
	case Snappy:
		return o.readSnappy(src)
	case LZ4:
		return o.readLZ4(src, magic)
	default:
		return o.readZstd(src)
	}
}

// compress appends src, in the framing that the compressed bytes of like have.
func (o *output) compress(codec Codec, src, like []byte) error {
	switch codec {
	case Gzip:
		return o.writeGzip(src)
	case Snappy:
		return o.writeSnappy(src, isXerial(like))
	case LZ4:
		return o.writeLZ4(src)
	default:
		return o.writeZstd(src)
	}
}
