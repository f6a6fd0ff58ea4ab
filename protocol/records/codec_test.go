package records_test

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"weir/internal/batchtest"
	"weir/protocol/records"
)

// around puts a header for two records around the parts.
func around(codec batchtest.Codec, parts ...[]byte) []byte {
	return pair(codec).Around(slices.Concat(parts...))
}

func TestPromise1NothingUncheckedGetsThrough_AnyCodec(t *testing.T) {
	plain := pair(batchtest.None).Plain()
	for _, codec := range batchtest.Codecs[1:] {
		whole, name := codec.Compress(plain), codec.String()
		cases := []refusal{
			{name + " and a byte", around(codec, whole, []byte{0}), records.ErrInvalid, ""},
			{name + " twice", around(codec, whole, whole), records.ErrInvalid, ""},
			{name + " in two streams", around(codec, codec.Compress(plain[:10]), codec.Compress(plain[10:])), records.ErrInvalid, ""},
			{name + " with an uncounted record", around(codec, codec.Compress(slices.Concat(plain, plain[:10]))), records.ErrInvalid, "follow"},
		}
		for cut := range whole {
			cases = append(cases, refusal{name + " cut", around(codec, whole[:cut]), records.ErrInvalid, ""})
		}
		wantRefusals(t, cases)
	}
}

func TestPromise1NothingUncheckedGetsThrough_Gzip(t *testing.T) {
	const codec = batchtest.Gzip
	whole := codec.Compress(pair(codec).Plain())
	wantRefusals(t, []refusal{
		{"CRC", around(codec, patched(whole, -8, ^whole[len(whole)-8])), records.ErrInvalid, "gzip"},
		{"size too small", around(codec, patched(whole, -4, 19)), records.ErrInvalid, "gzip"},
		{"size too large", around(codec, patched(whole, -4, 21)), records.ErrInvalid, "gzip"},
		{"its size again after the end", around(codec, whole, whole[len(whole)-4:]), records.ErrInvalid, "gzip"},
		{"an empty member first", around(codec, codec.Compress(nil), whole), records.ErrInvalid, "gzip"},
	})
}

func TestPromise1NothingUncheckedGetsThrough_Snappy(t *testing.T) {
	const codec = batchtest.Snappy
	// Seven bytes of a record, a copy of 4 from one back, 4 more as S2 repeats that, and the last byte.
	repeat := []byte("\x10" + "\x18\x1e\x00\x00\x00\x01\x12v" + "\x01\x01" + "\x01\x00" + "\x00\x00")
	one := batchtest.Of([]byte("vvvvvvvvv"))
	if one.Codec = codec; !bytes.Equal(must(s2.Decode(nil, repeat)), one.Plain()) {
		t.Fatal("S2 does not read this block as meant")
	}
	wantRecords(t, records.Produced, one.Around(patched(repeat, -3, 1)), expected(one))

	xerial := batchtest.SnappyXerial.Compress(pair(codec).Plain())
	wantRefusals(t, []refusal{
		{"S2's repeat", one.Around(repeat), records.ErrInvalid, "extensions"},
		{"a copy from before the start", one.Around(patched(repeat, -3, 12)), records.ErrInvalid, "snappy"},
		{"a size that no block can fill", around(codec, []byte("\xff\xff\xff\xff\x0f\x00\x00")), records.ErrInvalid, "snappy"},
		{"xerial version 2", around(codec, patched(xerial, 11, 2)), records.ErrInvalid, "xerial"},
		{"xerial chunk past the end", around(codec, patched(xerial, 18, 1)), records.ErrInvalid, "xerial"},
		{"xerial chunk of nothing", around(codec, xerial, []byte{0, 0, 0, 0}), records.ErrInvalid, "snappy"},
		{"xerial chunk of null", around(codec, xerial, []byte{0xff, 0xff, 0xff, 0xff}), records.ErrInvalid, "snappy"},
	})
}

func TestPromise1NothingUncheckedGetsThrough_LZ4(t *testing.T) {
	const codec = batchtest.LZ4
	plain := pair(codec).Plain()
	whole, summed := codec.Compress(plain), batchtest.LZ4Checksums.Compress(plain)
	header, blocks := whole[:7], whole[7:]
	shorterHeader := batchtest.LZ4Checksums.Compress(plain[1:])[:15]
	// One literal and a match of 65,554 bytes, in a frame of 64 KiB blocks.
	long := slices.Concat([]byte("\x1fx\x01\x00"), bytes.Repeat([]byte{255}, 257), []byte("\x00\x50xxxxx"))
	wantRefusals(t, []refusal{
		{"linked blocks", around(codec, patched(whole, 4, 0x40, 0x40, 0xc0)), records.ErrInvalid, "linked"},
		{"dictionary", around(codec, patched(whole, 4, 0x61)), records.ErrInvalid, "dictionary"},
		{"reserved block size", around(codec, patched(whole, 5, 0x30)), records.ErrInvalid, "flags"},
		{"header checksum", around(codec, patched(whole, 6, 0x1a)), records.ErrInvalid, "checksum"},
		{"block checksum", around(codec, patched(summed, -9, ^summed[len(summed)-9])), records.ErrInvalid, "checksum"},
		{"content checksum", around(codec, patched(summed, -1, ^summed[len(summed)-1])), records.ErrInvalid, "checksum"},
		{"content size", around(codec, shorterHeader, summed[15:]), records.ErrInvalid, "content size"},
		{"an end mark to Java alone", around(codec, header, []byte{0, 0, 0, 0x80}, blocks), records.ErrInvalid, "LZ4"},
		{"a block of nothing", around(codec, header, []byte{1, 0, 0, 0, 0}, blocks), records.ErrInvalid, "LZ4"},
		{"blocks after the end mark", around(codec, whole, blocks), records.ErrInvalid, "follow the end"},
		{"a skippable frame first", around(codec, []byte(skippableFrame), whole), records.ErrInvalid, "LZ4"},
		{"a block above the maximum", around(codec, header, binary.LittleEndian.AppendUint32(nil, uint32(len(long))), long, make([]byte, 4)), records.ErrInvalid, "LZ4"},
	})
}

func TestOnlyMagic0MayHaveTheOldLZ4HeaderChecksum(t *testing.T) {
	b := pair(batchtest.LZ4)
	b.Format = batchtest.Magic0
	wantRecords(t, records.Produced, b.Around(patched(b.Codec.Compress(b.Plain()), 6, 0x1a)), expected(b))
	b.Format = batchtest.Magic1
	wantRefusals(t, []refusal{{"magic 1", b.Around(patched(b.Codec.Compress(b.Plain()), 6, 0x1a)), records.ErrInvalid, "checksum"}})
}

const skippableFrame = "\x50\x2a\x4d\x18\x00\x00\x00\x00"

func TestPromise1NothingUncheckedGetsThrough_Zstd(t *testing.T) {
	const codec = batchtest.Zstd
	b := pair(codec)
	// The magic, a descriptor with what it announces, and one raw block.
	frame := func(header string) []byte {
		return append([]byte("\x28\xb5\x2f\xfd"+header+"\xa1\x00\x00"), b.Plain()...)
	}
	summed := must(zstd.NewWriter(nil)).EncodeAll(b.Plain(), nil)
	for _, sound := range [][]byte{frame("\x20\x14"), frame("\x00\x88"), summed} {
		wantRecords(t, records.Produced, b.Around(sound), expected(b))
	}
	wantRefusals(t, []refusal{
		{"size too small", around(codec, frame("\x20\x13")), records.ErrInvalid, "zstd"},
		{"size too large", around(codec, frame("\x20\x15")), records.ErrInvalid, "zstd"},
		{"window", around(codec, frame("\x00\x89")), records.ErrInvalid, "window"},
		{"dictionary", around(codec, frame("\x21\x07\x14")), records.ErrInvalid, "dictionary"},
		{"checksum", around(codec, patched(summed, -1, ^summed[len(summed)-1])), records.ErrInvalid, "zstd"},
		{"a skippable frame first", around(codec, []byte(skippableFrame), summed), records.ErrInvalid, "skippable"},
		{"a skippable frame last", around(codec, summed, []byte(skippableFrame)), records.ErrInvalid, "follow the end"},
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
