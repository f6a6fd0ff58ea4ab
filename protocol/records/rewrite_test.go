package records_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"weir/internal/batchtest"
	"weir/protocol/records"
)

func rewrite(data []byte, edits []records.Edit, mode records.Mode) ([]byte, error) {
	var reader records.Reader
	if err := reader.Open(must(records.Stored(data)), new(harshSpace), limit); err != nil {
		return nil, err
	}
	return reader.Rewrite(edits, mode)
}

// edited is the batch that Rewrite should make.
func edited(b batchtest.Batch, edits []records.Edit, mode records.Mode) batchtest.Batch {
	var kept []batchtest.Record
	var gap int32
	for i, r := range b.Records {
		var edit records.Edit
		if len(edits) > 0 && edits[0].Index == i {
			edit, edits = edits[0], edits[1:]
		}
		added := []batchtest.Header{{Key: edit.HeaderKey, Value: edit.HeaderValue}}
		switch edit.Op {
		case records.Drop:
			gap += r.Gap + 1
			continue
		case records.AddHeader:
			r.Headers = slices.Concat(r.Headers, added)
		case records.Blank:
			r.Key, r.Value, r.Headers = nil, nil, added
		}
		if r.Gap, gap = r.Gap+gap, 0; mode == records.Renumber {
			r.Gap = 0
		}
		kept = append(kept, r)
	}
	if b.Records, b.TailGap = kept, b.TailGap+gap; mode == records.Renumber {
		b.TailGap = 0
	}
	// Kafka's framings stay. Checksums and content sizes are the writer's choice.
	if b.Codec != batchtest.SnappyXerial {
		b.Codec = batchtest.Codec(b.Codec.Number())
	}
	if kept == nil {
		b.Codec = batchtest.None
	}
	return b
}

func randomEdits(random *rand.Rand, count int) (edits []records.Edit) {
	rarity := 1 + random.IntN(4)
	for i := range count {
		if random.IntN(rarity) == 0 {
			edits = append(edits, records.Edit{
				Index: i, Op: records.Op(random.IntN(4)), HeaderKey: "weir-violation"[random.IntN(15):], HeaderValue: randomField(random),
			})
		}
	}
	return edits
}

// wantRewrite has the rewritten batch read both by the reference and by the Reader.
func wantRewrite(t *testing.T, b batchtest.Batch, data []byte, edits []records.Edit, mode records.Mode) {
	t.Helper()
	before, want := bytes.Clone(data), edited(b, edits, mode)
	result, err := rewrite(data, edits, mode)
	if err != nil || !bytes.Equal(data, before) {
		t.Fatalf("Rewrite changed its input, or failed: %v", err)
	}
	if want.Records == nil && mode == records.Renumber {
		if result != nil {
			t.Fatal("made a batch of no records for a broker")
		}
		return
	}
	got, err := batchtest.Read(result)
	if err != nil || len(got) != 1 {
		t.Fatalf("got %d batches, %v", len(got), err)
	}
	if got[0].Codec == batchtest.ZstdStream { // the encoder leaves out sizes below 256
		got[0].Codec = batchtest.Zstd
	}
	if !reflect.DeepEqual(got[0], want) {
		t.Fatalf("got  %.60v\nwant %.60v", got[0], want)
	}
	if !bytes.Equal(result[12:16], data[12:16]) || !bytes.Equal(result[27:57], data[27:57]) {
		t.Fatal("the leader epoch, timestamps or producer changed")
	}
	if _, err := read(records.Stored, result, new(harshSpace), 64*limit); err != nil {
		t.Fatal(err)
	}
}

func TestRewriteMakesExactlyTheEdits(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, codec := range batchtest.Codecs {
		t.Run(codec.String(), func(t *testing.T) {
			for range 25 {
				b := batchtest.Batch{Records: randomRecords(random), Codec: codec, Timestamp: random.Int64N(1 << 41)}
				if random.IntN(2) == 0 {
					b.Producer, b.Transactional = &batchtest.Producer{ID: 7, Epoch: 2, Sequence: 40}, random.IntN(2) == 0
				}
				wantRewrite(t, b, b.Bytes(), randomEdits(random, len(b.Records)), records.Renumber)
				b = compact(random, b)
				wantRewrite(t, b, b.Bytes(), randomEdits(random, len(b.Records)), records.KeepOffsets)
			}
		})
	}
}

func TestRewriteOfNoiseFitsItsBuffers(t *testing.T) {
	noise := make([]byte, 300<<10)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	b := batchtest.Of(noise)
	for _, b.Codec = range batchtest.Codecs {
		wantRewrite(t, b, b.Bytes(), []records.Edit{{Op: records.AddHeader, HeaderKey: "k"}}, records.Renumber)
	}
}

func TestAnEmptiedBatchIsABareHeader(t *testing.T) {
	b := pair(batchtest.Zstd)
	b.BaseOffset, b.Producer = 500, &batchtest.Producer{ID: 7}
	edits := []records.Edit{{Index: 0, Op: records.Drop}, {Index: 1, Op: records.Drop}}
	want := batchtest.Batch{BaseOffset: 500, TailGap: 2, Producer: b.Producer}.Bytes()
	if got, err := rewrite(b.Bytes(), edits, records.KeepOffsets); !bytes.Equal(got, want) {
		t.Fatalf("got %x, %v; want %x", got, err, want)
	}
}

func TestRewriteCopiesUntouchedRecordsAndLeavesTheReaderInPlace(t *testing.T) {
	data := batchtest.Seal(patched(pair(batchtest.None).Bytes(), 62, 0x55)) // attributes that no encoder sets
	var reader records.Reader
	if err := reader.Open(must(records.Produced(data)), new(harshSpace), limit); err != nil || !reader.Next() {
		t.Fatal(err)
	}
	if got, err := reader.Rewrite(nil, records.Renumber); !bytes.Equal(got, data) {
		t.Fatalf("got %x, %v; want %x", got, err, data)
	}
	if string(reader.Record.Value) != "one" || !reader.Next() || string(reader.Record.Value) != "two" {
		t.Fatal("the Reader moved")
	}
}

func TestRewriteRefusesWhatItCannotDo(t *testing.T) {
	b := pair(batchtest.None)
	for name, edits := range map[string][]records.Edit{
		"negative": {{Index: -1}}, "past the end": {{Index: 2}}, "descending": {{Index: 1}, {}}, "twice": {{}, {}}, "unknown": {{Op: 9}},
	} {
		if _, err := rewrite(b.Bytes(), edits, records.Renumber); err == nil {
			t.Errorf("took edits that are %s", name)
		}
	}
	if _, err := rewrite(b.Around(append(b.Plain(), 0)), nil, records.Renumber); !errors.Is(err, records.ErrInvalid) {
		t.Errorf("a fault that Next had not reached: got %v", err)
	}
	b.Format = batchtest.Magic1
	if _, err := rewrite(b.Bytes(), []records.Edit{{Op: records.AddHeader}}, records.Renumber); err == nil {
		t.Error("put a header in a message set")
	}
}
