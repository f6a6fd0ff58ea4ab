package records_test

import (
	"slices"
	"testing"

	"weir/internal/batchtest"
	"weir/protocol/records"
)

func message(format batchtest.Format, value string) []byte {
	return batchtest.Message(format, batchtest.None, 0, 0, nil, []byte(value))
}

func wrapper(format batchtest.Format, key []byte, inner ...[]byte) []byte {
	return batchtest.Message(format, batchtest.Gzip, 0, 0, key, batchtest.Gzip.Compress(slices.Concat(inner...)))
}

func TestASetMayMixPlainAndCompressedMessages(t *testing.T) {
	var set []byte
	var parts []batchtest.Batch
	for i, codec := range []batchtest.Codec{batchtest.None, batchtest.Snappy, batchtest.LZ4, batchtest.Gzip, batchtest.None} {
		part := pair(codec)
		part.Format, part.BaseOffset = batchtest.Magic1, int64(2*i)
		set, parts = append(set, part.Bytes()...), append(parts, part)
	}
	wantRecords(t, records.Produced, set, expected(parts...))
	if b, _ := records.Produced(set); len(b.Raw) != len(set) || b.Magic != 1 || b.ProducerID != -1 || b.Count != 0 {
		t.Fatalf("got %+v", b)
	}
}

func TestWrappersAsOldClientsWroteThem(t *testing.T) {
	inner := pair(batchtest.None)
	inner.Format = batchtest.Magic1
	// librdkafka left the wrapper's offset 0, and kafka-node gave it an empty key.
	wantRecords(t, records.Produced, wrapper(batchtest.Magic1, []byte{}, inner.Bytes()), expected(inner))
	// Once it is in the log, a wrapper's key is no reason to hide its records.
	wantRecords(t, records.Stored, wrapper(batchtest.Magic1, []byte("key"), inner.Bytes()), expected(inner))
}

func TestPromise1NothingUncheckedGetsThrough_MessageSets(t *testing.T) {
	for format, other := range map[batchtest.Format]batchtest.Format{batchtest.Magic0: batchtest.Magic1, batchtest.Magic1: batchtest.Magic0} {
		good, batch := message(format, "one"), pair(batchtest.None).Bytes()
		damaged := patched(good, -1, 'x')
		wantRefusals(t, []refusal{
			{"cut tail", slices.Concat(good, good[:20]), records.ErrCorrupt, "cut short"},
			{"a byte after", slices.Concat(good, []byte{0}), records.ErrCorrupt, "cut short"},
			{"another magic", slices.Concat(good, message(other, "two")), records.ErrInvalid, "magic"},
			{"a batch after", slices.Concat(good, batch), records.ErrInvalid, "magic"},
			{"second CRC", slices.Concat(good, damaged), records.ErrCorrupt, "CRC"},
			{"slack in a message", batchtest.Seal(slices.Concat(good, []byte{0})), records.ErrCorrupt, "add up"},
			{"value past the message", batchtest.Seal(patched(good, -4, 4)), records.ErrCorrupt, "add up"},
			{"key length -2", batchtest.Seal(patched(good, -8, 0xfe)), records.ErrCorrupt, "add up"},
			{"zstd", batchtest.Message(format, batchtest.Zstd, 0, 0, nil, batchtest.Zstd.Compress(good)), records.ErrCodec, "zstd"},
			{"codec 7", slices.Concat(good, batchtest.Seal(patched(good, 17, 7))), records.ErrCodec, "codec 7"},
			{"wrapper's key", wrapper(format, []byte("k"), good), records.ErrInvalid, "key of its own"},
			{"wrapper of null", batchtest.Message(format, batchtest.Gzip, 0, 0, nil, nil), records.ErrInvalid, "gzip"},
			{"wrapper of nothing", wrapper(format, nil), records.ErrInvalid, "no messages"},
			{"nested wrapper", wrapper(format, nil, good, wrapper(format, nil, good)), records.ErrInvalid, "holds another"},
			{"inner magic", wrapper(format, nil, good, message(other, "two")), records.ErrInvalid, "magic"},
			{"inner batch", wrapper(format, nil, batch), records.ErrInvalid, "magic"},
			{"inner CRC", wrapper(format, nil, good, damaged), records.ErrCorrupt, "CRC"},
			{"inner cut tail", wrapper(format, nil, good, good[:20]), records.ErrCorrupt, "cut short"},
			{"a message across wrappers", slices.Concat(wrapper(format, nil, good[:20]), wrapper(format, nil, good[20:])), records.ErrCorrupt, "cut short"},
		})
	}
}
