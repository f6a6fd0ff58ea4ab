package records_test

import (
	"bytes"
	"errors"
	"runtime"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"

	"weir/internal/batchtest"
	"weir/protocol/records"
)

func TestPromise8Bounded_TheLimitIsExact(t *testing.T) {
	eachForm(t, func(t *testing.T, b batchtest.Batch) {
		for _, size := range []int{1, 200 << 10} {
			b.Records = orders(size, 1).Records
			data, exact := b.Bytes(), len(b.Plain())
			if _, err := read(records.Produced, data, new(harshSpace), exact); err != nil {
				t.Errorf("at the limit: %v", err)
			}
			_, err := read(records.Produced, data, new(harshSpace), exact-1)
			if errors.Is(err, records.ErrTooLarge) != (b.Codec != batchtest.None) {
				t.Errorf("a byte over the limit: %v", err)
			}
		}
	})
}

func TestPromise8Bounded_Bombs(t *testing.T) {
	huge := batchtest.Of(bytes.Repeat([]byte("bomb"), 8*limit/4))
	plain := huge.Plain()
	for _, codec := range batchtest.Codecs[1:] {
		huge.Codec = codec
		t.Run(codec.String(), func(t *testing.T) { wantDefused(t, huge.Around(codec.Compress(plain)), records.ErrTooLarge) })
	}
	t.Run("gzip that claims less", func(t *testing.T) {
		huge.Codec = batchtest.Gzip
		wantDefused(t, huge.Around(patched(huge.Codec.Compress(plain), -4, 0, 0, 0x10, 0)), records.ErrInvalid)
	})
	t.Run("zstd that claims less", func(t *testing.T) {
		huge.Codec = batchtest.ZstdStream
		header := must((&zstd.Header{WindowSize: 2 << 20, FrameContentSize: limit}).AppendTo(nil))
		wantDefused(t, huge.Around(slices.Concat(header, huge.Codec.Compress(plain)[6:])), records.ErrInvalid)
	})
	t.Run("zstd of many damaged blocks", func(t *testing.T) {
		huge.Codec = batchtest.ZstdStream
		blocks := bytes.Repeat([]byte("\x14\x00\x00\xff\xff"), 1000)
		wantDefused(t, huge.Around(slices.Concat([]byte("\x28\xb5\x2f\xfd\x00\x58"), blocks, []byte{1, 0, 0})), records.ErrInvalid)
	})
	t.Run("many small wrappers", func(t *testing.T) {
		small := batchtest.Of(make([]byte, limit/8))
		small.Format, small.Codec = batchtest.Magic1, batchtest.Gzip
		wantDefused(t, bytes.Repeat(small.Bytes(), 100), records.ErrTooLarge)
	})
}

// wantDefused checks the memory that a refusal takes, both in the Space and outside it.
func wantDefused(t *testing.T, data []byte, kind error) {
	t.Helper()
	var counted harshSpace
	if _, err := read(records.Produced, data, &counted, limit); !errors.Is(err, kind) {
		t.Fatalf("got %v, want %v", err, kind)
	}
	if most := limit + 129<<10 + len(data); counted.peak > most {
		t.Errorf("took %d bytes of the Space, want at most %d", counted.peak, most)
	}

	var warm batchtest.Space
	must(warm.Grow(nil, 4*limit))
	warm.Reset()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, _ = read(records.Produced, data, &warm, limit)
	runtime.ReadMemStats(&after)
	if outside := after.TotalAlloc - before.TotalAlloc; outside > limit/2 {
		t.Errorf("allocated %d bytes outside the Space", outside)
	}
}

func TestPromise8Bounded_DeclaredSizesAreRefusedBeforeAnyMemoryIsTaken(t *testing.T) {
	b := orders(8<<10, 1)
	for _, b.Codec = range []batchtest.Codec{batchtest.Gzip, batchtest.Snappy, batchtest.SnappyXerial, batchtest.LZ4Checksums, batchtest.Zstd} {
		var space harshSpace
		if _, err := read(records.Produced, b.Bytes(), &space, 4<<10); !errors.Is(err, records.ErrTooLarge) || space.peak > 0 {
			t.Errorf("%s: %v, after taking %d bytes", b.Codec, err, space.peak)
		}
	}
}

func TestTheSpacesErrorsPassThrough(t *testing.T) {
	full := errors.New("the budget is spent")
	all := orders(150<<10, 1).Records
	eachForm(t, func(t *testing.T, b batchtest.Batch) {
		b.Records = all
		batch, exact := must(records.Produced(b.Bytes())), len(b.Plain())
		for grants := 0; ; grants++ {
			space := harshSpace{grants: grants, refusal: full}
			var reader records.Reader
			err := reader.Open(batch, &space, exact)
			if err == nil && b.Format == batchtest.Magic2 {
				_, err = reader.Rewrite([]records.Edit{{Index: 1, Op: records.Drop}}, records.Renumber)
			}
			if refused := space.grants < 0; refused != errors.Is(err, full) || !refused && err != nil {
				t.Fatalf("after %d grants: %v", grants, err)
			} else if !refused {
				return
			}
		}
	})
}
