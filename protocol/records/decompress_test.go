package records

import (
	"bytes"
	"compress/gzip"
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

func TestSnappyAgreesWithTheStrictDecoderOnDamagedBlocks(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(4, 4)), 0
	const rounds = 5000
	for _, sample := range samples()[1:] {
		block := batchtest.Snappy.Compress(sample)
		for range rounds {
			damaged := bytes.Clone(block)
			damaged[random.IntN(len(damaged))] = byte(random.IntN(1 << random.IntN(9)))
			if checkSnappy(t, damaged) {
				taken++
			}
		}
	}
	if taken < rounds/2 || taken > 3*rounds-rounds/10 {
		t.Fatalf("%d blocks were sound: the damage tests only one side", taken)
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
