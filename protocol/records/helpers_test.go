package records_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"weir/internal/batchtest"
	"weir/protocol/records"
)

const limit = 1 << 20

// harshSpace does the worst that a Space may: its buffers come dirty and no larger than asked,
// and one that has been grown is overwritten.
type harshSpace struct {
	held, peak int
	grants     int   // how many more calls succeed, if refusal is set
	refusal    error // what the calls after those return
}

func (s *harshSpace) Grow(buf []byte, capacity int) ([]byte, error) {
	if s.grants--; s.refusal != nil && s.grants < 0 {
		return nil, s.refusal
	}
	grown := bytes.Repeat([]byte{0xa5}, capacity)[:len(buf):capacity]
	copy(grown, buf)
	clear(buf[:cap(buf)])
	s.held += cap(grown) - cap(buf)
	s.peak = max(s.peak, s.held)
	return grown, nil
}

// seen is what a consumer sees of a record.
type seen struct {
	Offset, Timestamp int64
	Key, Value        []byte
	Headers           []batchtest.Header
}

type parser func([]byte) (records.Batch, error)

func read(parse parser, data []byte, space records.Space, maxBytes int) ([]seen, error) {
	batch, err := parse(data)
	if err != nil {
		return nil, err
	}
	var reader records.Reader
	if err := reader.Open(batch, space, maxBytes); err != nil {
		return nil, err
	}
	var all []seen
	for reader.Next() {
		r := &reader.Record
		record := seen{Offset: r.Offset, Timestamp: r.Timestamp, Key: r.Key, Value: r.Value}
		for key, value := range r.Headers() {
			record.Headers = append(record.Headers, batchtest.Header{Key: string(key), Value: value})
		}
		if len(record.Headers) != r.HeaderCount {
			return nil, errors.New("HeaderCount differs from Headers")
		}
		all = append(all, record)
	}
	if reader.Err() == nil && len(all) != reader.Count() {
		return nil, errors.New("Count differs from Next")
	}
	return all, reader.Err()
}

func expected(batches ...batchtest.Batch) (all []seen) {
	for _, b := range batches {
		offset := b.BaseOffset - 1
		for _, r := range b.Records {
			offset += 1 + int64(r.Gap)
			record := seen{offset, b.Timestamp + r.TimestampDelta, r.Key, r.Value, r.Headers}
			if b.Format != batchtest.Magic2 {
				record.Headers = nil
			}
			if b.Format == batchtest.Magic0 {
				record.Timestamp = -1
			}
			all = append(all, record)
		}
	}
	return all
}

func wantRecords(t *testing.T, parse parser, data []byte, want []seen) {
	t.Helper()
	before := bytes.Clone(data)
	got, err := read(parse, data, new(harshSpace), limit)
	if err != nil {
		t.Fatal(err)
	}
	if len(got) != len(want) {
		t.Fatalf("read %d records, want %d", len(got), len(want))
	}
	for i := range got {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Fatalf("record %d is %.80v, want %.80v", i, got[i], want[i])
		}
	}
	if !bytes.Equal(data, before) {
		t.Fatal("reading changed the batch")
	}
}

// refusal is a batch, the kind of error that it must get, and words from that error.
type refusal struct {
	name  string
	data  []byte
	kind  error
	cause string
}

func wantRefusals(t *testing.T, cases []refusal) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			_, err := read(records.Produced, c.data, new(harshSpace), limit)
			if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.cause) {
				t.Fatalf("got %v, want %q with %q", err, c.kind, c.cause)
			}
		})
	}
}

// eachForm runs a test for every magic, codec and framing, on a batch with those set.
func eachForm(t *testing.T, test func(*testing.T, batchtest.Batch)) {
	for _, form := range forms() {
		t.Run("magic"+string(rune('0'+form.Format.Magic()))+"/"+form.Codec.String(), func(t *testing.T) { test(t, form) })
	}
}

func forms() (all []batchtest.Batch) {
	for format := range batchtest.Magic0 + 1 {
		for _, codec := range batchtest.Codecs {
			if format == batchtest.Magic2 || codec.Number() != int8(records.Zstd) {
				all = append(all, batchtest.Batch{Format: format, Codec: codec})
			}
		}
	}
	return all
}

// randomField is null, empty, noise, a short cycle or text, at lengths around those where
// a varint or a codec's block grows.
func randomField(random *rand.Rand) []byte {
	if random.IntN(6) == 0 {
		return nil
	}
	size := []int{0, 1, 7, 30, 62, 62, 120, 300}[random.IntN(8)] + random.IntN(2)*random.IntN(4)
	if random.IntN(40) == 0 {
		size = []int{8190, 33_000, 70_000}[random.IntN(3)] + random.IntN(4)
	}
	field, cycle, letters := make([]byte, size), []int{1, 3, 20, 50, size}[random.IntN(5)], []int{4, 256}[random.IntN(2)]
	for i := range field {
		if i < cycle {
			field[i] = byte(random.IntN(letters))
		} else {
			field[i] = field[i-cycle]
		}
	}
	return field
}

func randomRecords(random *rand.Rand) []batchtest.Record {
	all := make([]batchtest.Record, 1+random.IntN(1+random.IntN(2)*random.IntN(90)))
	for i := range all {
		all[i] = batchtest.Record{
			Key: randomField(random), Value: randomField(random),
			TimestampDelta: int64(random.Uint64()) >> (2 + random.IntN(62)),
		}
		for range random.IntN(2) * random.IntN(4) {
			all[i].Headers = append(all[i].Headers, batchtest.Header{Key: "trace"[random.IntN(6):], Value: randomField(random)})
		}
	}
	return all
}

// compact gives a batch the offsets of one that was stored long ago.
func compact(random *rand.Rand, b batchtest.Batch) batchtest.Batch {
	b.Records, b.BaseOffset = slices.Clone(b.Records), random.Int64N(1<<40)
	for i := range b.Records {
		b.Records[i].Gap = random.Int32N(1 << random.IntN(20))
	}
	if b.Format == batchtest.Magic2 {
		b.TailGap = random.Int32N(3)
	}
	return b
}

// patched is a copy of data with some bytes replaced. A negative position counts from the end.
func patched(data []byte, at int, with ...byte) []byte {
	data = bytes.Clone(data)
	copy(data[(at+len(data))%len(data):], with)
	return data
}

// pair is two records of ten bytes each when uncompressed.
func pair(codec batchtest.Codec) batchtest.Batch {
	b := batchtest.Of([]byte("one"), []byte("two"))
	b.Codec = codec
	return b
}
