package records_test

import (
	"errors"
	"reflect"
	"slices"
	"testing"

	"weir/internal/batchtest"
	"weir/protocol/records"
)

func TestProducedShowsTheHeaderWithoutACopy(t *testing.T) {
	b := pair(batchtest.LZ4)
	b.Producer, b.Transactional, b.BaseOffset = &batchtest.Producer{ID: 1 << 40, Epoch: 3, Sequence: 77}, true, 9
	data := b.Bytes()
	got, err := records.Produced(data)
	if err != nil {
		t.Fatal(err)
	}
	if &got.Raw[0] != &data[0] || len(got.Raw) != len(data) || got.Magic != 2 || got.Codec != records.LZ4 ||
		got.BaseOffset != 9 || got.LastOffsetDelta != 1 || got.Count != 2 || !got.Transactional || got.Control ||
		got.ProducerID != 1<<40 || got.ProducerEpoch != 3 || got.BaseSequence != 77 {
		t.Fatalf("got %+v", got)
	}
}

func TestPromise1NothingUncheckedGetsThrough_Headers(t *testing.T) {
	good := pair(batchtest.None).Bytes()
	with := func(at int, bytes ...byte) []byte { return batchtest.Seal(patched(good, at, bytes...)) }
	old := pair(batchtest.None)
	old.Format = batchtest.Magic1
	wantRefusals(t, []refusal{
		{"nothing", nil, records.ErrInvalid, "no records"},
		{"no records", batchtest.Batch{}.Bytes(), records.ErrInvalid, "no records"},
		{"negative count", with(57, 0xff), records.ErrInvalid, "no records"},
		{"half a header", good[:12], records.ErrCorrupt, "cut short"},
		{"a byte short", good[:len(good)-1], records.ErrCorrupt, "cut short"},
		{"negative length", patched(good, 8, 0xff), records.ErrCorrupt, "length"},
		{"length within the header", patched(good, 11, 48), records.ErrCorrupt, "length"},
		{"magic 3", patched(good, 16, 3), records.ErrCorrupt, "magic is 3"},
		{"negative magic", patched(good, 16, 0xff), records.ErrCorrupt, "magic"},
		{"a byte after", slices.Concat(good, []byte{0}), records.ErrInvalid, "one batch"},
		{"two batches", slices.Concat(good, good), records.ErrInvalid, "one batch"},
		{"a message after", slices.Concat(good, old.Bytes()), records.ErrInvalid, "one batch"},
		{"control", with(22, 0x20), records.ErrInvalid, "control"},
		{"last offset delta", with(26, 2), records.ErrInvalid, "last offset delta"},
		{"producer without a sequence", with(43, 0), records.ErrInvalid, "sequence"},
		{"codec 5", with(22, 5), records.ErrCodec, "codec 5"},
		{"CRC", patched(good, -2, 'x'), records.ErrCorrupt, "CRC"},
	})
}

func TestStoredWalksALogUpToItsCutTail(t *testing.T) {
	old := pair(batchtest.Gzip)
	old.Format = batchtest.Magic1
	emptied := batchtest.Batch{BaseOffset: 2, TailGap: 5}
	marker := batchtest.Of([]byte("commit"))
	marker.Control, marker.BaseOffset = true, 7
	tail := pair(batchtest.None).Bytes()

	for cut := range tail {
		log := slices.Concat(old.Bytes(), emptied.Bytes(), marker.Bytes(), tail[:cut])
		for _, want := range []batchtest.Batch{old, emptied, marker} {
			batch, err := records.Stored(log)
			if err != nil || !reflect.DeepEqual(batch.Raw, want.Bytes()) || batch.Control != want.Control {
				t.Fatalf("got %+v, %v; want %+v", batch, err, want)
			}
			wantRecords(t, records.Stored, log, expected(want))
			log = log[len(batch.Raw):]
		}
		if _, err := records.Stored(log); !errors.Is(err, records.ErrCut) {
			t.Fatalf("%d bytes of a batch: got %v", cut, err)
		}
	}
}

func TestStoredBatchesCannotHideRecordsBehindTheirCount(t *testing.T) {
	for _, count := range [][]byte{{0, 0, 0, 0}, {0xff, 0xff, 0xff, 0xff}} {
		data := batchtest.Seal(patched(pair(batchtest.Gzip).Bytes(), 57, count...))
		if _, err := read(records.Stored, data, new(harshSpace), limit); !errors.Is(err, records.ErrInvalid) {
			t.Errorf("count %x: got %v", count, err)
		}
	}
}
