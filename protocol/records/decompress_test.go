package records

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"weir/internal/batchtest"
	"weir/internal/specimen"
)

func decompressed(codec Codec, src []byte) ([]byte, error) {
	out := output{space: new(batchtest.Space), limit: 256 << 10}
	err := out.decompress(codec, 2, src)
	return out.buf, err
}

func samples() [][]byte {
	order := specimen.NewOrder(1, 4).Avro()
	return [][]byte{[]byte("a"), order, bytes.Repeat([]byte("abc"), 200), bytes.Repeat(order[:100], 3)}
}

// fuzzCodec demands that the library's own reader agrees with whatever is taken here.
func fuzzCodec(f *testing.F, reference func([]byte) ([]byte, error), framings ...batchtest.Codec) {
	for _, framing := range framings {
		for _, sample := range samples() {
			f.Add(framing.Compress(sample))
		}
	}
	f.Fuzz(func(t *testing.T, src []byte) {
		if got, err := decompressed(Codec(framings[0].Number()), src); err == nil {
			if want, err := reference(src); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("read %x, and the reference %x, %v", got, want, err)
			}
		}
	})
}

func FuzzGzip(f *testing.F) {
	fuzzCodec(f, func(src []byte) ([]byte, error) {
		reader, err := gzip.NewReader(bytes.NewReader(src))
		if err != nil {
			return nil, err
		}
		return io.ReadAll(reader)
	}, batchtest.Gzip)
}

func FuzzXerial(f *testing.F) { fuzzCodec(f, xerialOrRaw, batchtest.SnappyXerial) }

func xerialOrRaw(src []byte) ([]byte, error) {
	if !isXerial(src) {
		return snappy.DecodeStrict(nil, src)
	}
	return xerial.Decode(src)
}

func FuzzLZ4(f *testing.F) {
	fuzzCodec(f, func(src []byte) ([]byte, error) {
		return io.ReadAll(lz4.NewReader(bytes.NewReader(src)))
	}, batchtest.LZ4, batchtest.LZ4Checksums)
}

func FuzzZstd(f *testing.F) {
	decoder, err := zstd.NewReader(nil)
	if err != nil {
		f.Fatal(err)
	}
	fuzzCodec(f, func(src []byte) ([]byte, error) { return decoder.DecodeAll(src, nil) }, batchtest.Zstd, batchtest.ZstdStream)
}

// checkSnappy demands that the strict library decoder and decodeSnappy take the same blocks,
// and read them alike. It reports whether they took this one.
func checkSnappy(t *testing.T, block []byte) bool {
	if size, _, err := cutSnappySize(block); err != nil || size > 256<<10 || isXerial(block) {
		return false
	}
	got, err := decompressed(Snappy, block)
	want, referenceErr := snappy.DecodeStrict(nil, block)
	if (err == nil) != (referenceErr == nil) || !bytes.Equal(got, want) {
		t.Fatalf("%x: read %x, %v; the reference %x, %v", block, got, err, want, referenceErr)
	}
	return err == nil
}

func FuzzSnappyBlock(f *testing.F) {
	for _, sample := range samples() {
		f.Add(batchtest.Snappy.Compress(sample))
	}
	f.Add([]byte("\x08" + "\xfc\x01\x00\x00\x00ab" + "\x17\x02\x00\x00\x00")) // four-byte length and offset
	f.Fuzz(func(t *testing.T, block []byte) { checkSnappy(t, block) })
}

// randomSnappyBlock uses every kind of element, which no one encoder does.
func randomSnappyBlock(random *rand.Rand) []byte {
	var elements []byte
	size := 0
	for range 1 + random.IntN(40) {
		length, offset := 1+random.IntN(64), 1+random.IntN(max(1, min(size, 1<<random.IntN(11))))
		switch kind := random.IntN(4); {
		case kind == snappyLiteral || size == 0:
			if extra := random.IntN(5); extra == 0 && length <= 60 {
				elements = append(elements, byte(length-1)<<2)
			} else {
				extra = max(extra, 1)
				elements = append(append(elements, byte(59+extra)<<2, byte(length-1)), make([]byte, extra-1)...)
			}
			for range length {
				elements = append(elements, byte(random.Uint32()))
			}
		case kind == 1:
			length = 4 + length&7
			elements = append(elements, byte(offset>>8<<5|(length-4)<<2|1), byte(offset))
		case kind == 2:
			elements = le.AppendUint16(append(elements, byte(length-1)<<2|2), uint16(offset))
		default:
			elements = le.AppendUint32(append(elements, byte(length-1)<<2|3), uint32(offset))
		}
		size += length
	}
	return append(binary.AppendUvarint(nil, uint64(size)), elements...)
}

func TestSnappyAgreesWithTheStrictDecoder(t *testing.T) {
	random, refused := rand.New(rand.NewPCG(4, 4)), 0
	const rounds = 5000
	for range rounds {
		block := randomSnappyBlock(random)
		if !checkSnappy(t, block) {
			t.Fatalf("refused %x", block)
		}
		checkSnappy(t, block[:random.IntN(len(block))])
		block[random.IntN(len(block))] = byte(random.IntN(1 << random.IntN(9)))
		if !checkSnappy(t, block) {
			refused++
		}
	}
	if refused < rounds/10 || refused > rounds*9/10 {
		t.Fatalf("%d damaged blocks were refused: the damage tests only one side", refused)
	}
}

func TestLZ4ChecksumsAgreeWithTheLibraryAtEveryLength(t *testing.T) {
	sample := samples()[1]
	for size := 1; size <= 70; size++ {
		if got, err := decompressed(LZ4, batchtest.LZ4Checksums.Compress(sample[:size])); err != nil || !bytes.Equal(got, sample[:size]) {
			t.Fatalf("%d bytes: got %x, %v", size, got, err)
		}
	}
}
