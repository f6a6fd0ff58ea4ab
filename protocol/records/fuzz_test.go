package records_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"reflect"
	"testing"

	"weir/internal/batchtest"
	"weir/protocol/records"
)

func seedRecords() []batchtest.Record {
	return []batchtest.Record{
		{Key: []byte("key"), Value: bytes.Repeat([]byte("value "), 30), TimestampDelta: 70_000},
		{Value: []byte{}, Headers: []batchtest.Header{{Key: "trace", Value: []byte("1")}, {}}},
	}
}

// checkAgainstReference demands that the reference reads the same out of whatever the Reader
// takes, and that every refusal has a kind. It returns the reference's batches.
func checkAgainstReference(t *testing.T, parse parser, data []byte) []batchtest.Batch {
	got, err := read(parse, data, new(harshSpace), limit)
	if err != nil {
		for _, kind := range []error{records.ErrCorrupt, records.ErrInvalid, records.ErrTooLarge, records.ErrCodec} {
			if errors.Is(err, kind) {
				return nil
			}
		}
		t.Fatalf("an error of no kind: %v", err)
	}
	batch := must(parse(data))
	reference, err := batchtest.Read(batch.Raw)
	if err != nil {
		// Only a broker excuses magic 0's LZ4 header, or an empty batch that names a codec.
		if batch.Magic == 0 && bytes.Contains(data, []byte("\x04\x22\x4d\x18")) || len(got) == 0 {
			return nil
		}
		t.Fatalf("the reference refuses it: %v", err)
	}
	want := expected(reference...)
	if len(got) != len(want) {
		t.Fatalf("read %d records, and the reference %d", len(got), len(want))
	}
	for i := range got {
		// The reference knows nothing of a broker's time, nor of offsets that run backwards.
		want[i].Timestamp, want[i].Offset = got[i].Timestamp, got[i].Offset
	}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("read %v, and the reference %v", got, want)
	}
	return reference
}

func FuzzBatch(f *testing.F) {
	for _, b := range forms() {
		b.Records = seedRecords()
		f.Add(b.Bytes())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		checkAgainstReference(t, records.Produced, data)
		if len(data) > 20 {
			sealed := batchtest.Seal(bytes.Clone(data)) // or nothing would get past the CRC
			checkAgainstReference(t, records.Produced, sealed)
			checkAgainstReference(t, records.Stored, sealed)
		}
	})
}

func FuzzWrappedMessages(f *testing.F) {
	f.Add(batchtest.Batch{Records: seedRecords(), Format: batchtest.Magic1}.Plain())
	f.Fuzz(func(t *testing.T, inner []byte) {
		wrapper := batchtest.Batch{Format: batchtest.Magic1, Codec: batchtest.Snappy}
		checkAgainstReference(t, records.Produced, wrapper.Around(wrapper.Codec.Compress(inner)))
	})
}

func FuzzRewrite(f *testing.F) {
	for seed := range uint64(len(batchtest.Codecs)) {
		f.Add(batchtest.Batch{Records: seedRecords()}.Plain(), uint8(2), seed)
	}
	f.Fuzz(func(t *testing.T, plain []byte, count uint8, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 3))
		b := batchtest.Batch{Records: make([]batchtest.Record, count), Codec: batchtest.Codecs[seed%uint64(len(batchtest.Codecs))]}
		data := b.Around(b.Codec.Compress(plain))
		for _, b := range checkAgainstReference(t, records.Stored, data) {
			wantRewrite(t, b, data, randomEdits(random, len(b.Records)), records.Mode(random.IntN(2)))
		}
	})
}
