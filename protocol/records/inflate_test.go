package records

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"weir/internal/specimen"
)

// skewed has bytes so rare that their codes, and those of their distances, are longer than the table's.
func skewed(random *rand.Rand, size int) (data []byte) {
	for len(data) < size {
		if back := 1 + int(random.ExpFloat64()*random.ExpFloat64()*300); random.IntN(3) == 0 && back <= len(data) {
			for range 3 + int(random.ExpFloat64()*random.ExpFloat64()*10) {
				data = append(data, data[len(data)-back])
			}
		}
		data = append(data, byte(random.ExpFloat64()*random.ExpFloat64()*12))
	}
	return data
}

func deflateSamples(size int) (streams [][]byte) {
	random := rand.New(rand.NewPCG(1, 2))
	noise := make([]byte, size)
	for i := range noise {
		noise[i] = byte(random.Uint32())
	}
	for _, level := range []int{flate.HuffmanOnly, flate.NoCompression, flate.BestSpeed, flate.BestCompression} {
		writer, _ := flate.NewWriter(nil, level)
		for _, plain := range [][]byte{nil, []byte("abcabcabcabc"), make([]byte, size), noise, skewed(random, size), specimen.NewOrder(1, size/70).Avro()} {
			var stream bytes.Buffer
			writer.Reset(&stream)
			_, _ = writer.Write(plain[:len(plain)/8])
			_ = writer.Flush()
			_, _ = writer.Write(plain[len(plain)/8:])
			_ = writer.Close()
			streams = append(streams, stream.Bytes())
		}
	}
	return streams
}

// wantSameAsFlate holds inflate to the standard library both ways: what one takes, the other takes.
func wantSameAsFlate(t *testing.T, stream []byte) {
	source := bytes.NewReader(stream)
	want, err := io.ReadAll(flate.NewReader(source))
	sound := err == nil && source.Len() == 0
	padded := append(slices.Clip(stream), make([]byte, inflateLookAhead)...)
	for _, size := range []int{len(want), len(want) + 1, len(want) - 1, len(want) / 2} {
		if size < 0 {
			continue
		}
		got := make([]byte, size+shortMove)
		ok := inflate(got, padded, new(codes))
		if ok != (sound && size == len(want)) || ok && !bytes.Equal(got[:size], want) {
			t.Fatalf("into %d bytes, inflate says %v; the library read %d bytes, left %d, and says %v\n%x", size, ok, len(want), source.Len(), err, stream[:min(len(stream), 300)])
		}
	}
}

func TestInflateReadsWhatTheLibraryWrites(t *testing.T) {
	for _, stream := range deflateSamples(200_000) {
		wantSameAsFlate(t, stream)
	}
}

func TestInflateAgreesWithTheLibraryOnDamage(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, stream := range deflateSamples(1500) {
		for range 150 {
			damaged := slices.Clone(stream)
			damaged[random.IntN(1+random.IntN(len(damaged)))] ^= 1 << random.IntN(8)
			wantSameAsFlate(t, damaged)
			wantSameAsFlate(t, stream[:random.IntN(len(stream))])
		}
	}
}

func FuzzInflate(f *testing.F) {
	for _, stream := range deflateSamples(300) {
		f.Add(stream)
	}
	f.Fuzz(wantSameAsFlate)
}

func TestGzipHeaders(t *testing.T) {
	var member bytes.Buffer
	writer := gzip.NewWriter(&member)
	_ = writer.Close()
	body := member.Bytes()[10:]
	header := func(flags byte, fields string) []byte {
		return append([]byte{0x1f, 0x8b, 8, flags, 0, 0, 0, 0, 0, 3}, fields...)
	}
	every := header(31, "\x02\x00xyname\x00comment\x00")
	sum := uint16(crc32.ChecksumIEEE(every))
	for name, c := range map[string]struct {
		header []byte
		sound  bool
	}{
		"plain":                    {header(0, ""), true},
		"every field":              {le.AppendUint16(slices.Clip(every), sum), true},
		"a wrong CRC":              {le.AppendUint16(slices.Clip(every), sum+1), false},
		"a reserved flag":          {header(0x20, ""), false},
		"an extra field too long":  {header(4, "\xff\xff"), false},
		"a name too long for some": {header(8, string(bytes.Repeat([]byte("n"), 512))+"\x00"), false},
	} {
		if got := bytes.Equal(afterGzipHeader(slices.Concat(c.header, body)), body); got != c.sound {
			t.Errorf("%s: taken is %v", name, got)
		}
	}
}
