package records_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"weir/internal/batchtest"
	"weir/protocol/records"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreTopFunction("github.com/rcrowley/go-metrics.(*meterArbiter).tick")) // sarama's
}

func TestReaderYieldsWhatWasWritten(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	eachForm(t, func(t *testing.T, b batchtest.Batch) {
		for range 20 {
			b.Records, b.Timestamp = randomRecords(random), random.Int64N(1<<41)
			wantRecords(t, records.Produced, b.Bytes(), expected(b))
			if stored := compact(random, b); b.Format == batchtest.Magic2 || b.Codec != batchtest.None {
				wantRecords(t, records.Stored, stored.Bytes(), expected(stored))
			}
		}
	})
}

func TestReaderTakesTheLongestVarints(t *testing.T) {
	b := batchtest.Batch{Records: []batchtest.Record{
		{TimestampDelta: math.MinInt64},
		{TimestampDelta: math.MaxInt64, Gap: math.MaxInt32 - 1, Key: make([]byte, 1<<20)},
	}}
	wantRecords(t, records.Stored, b.Bytes(), expected(b))
}

func TestTheBrokersTimeOverridesTheRecords(t *testing.T) {
	for format, at := range map[batchtest.Format]int{batchtest.Magic2: 22, batchtest.Magic1: 17} {
		b := pair(batchtest.Gzip)
		b.Format, b.Timestamp, b.Records[1].TimestampDelta = format, 1000, 5
		want := expected(b)
		want[0].Timestamp = 1005
		wantRecords(t, records.Stored, batchtest.Seal(patched(b.Bytes(), at, 0x08|byte(records.Gzip))), want)
	}
}

func TestPromise1NothingUncheckedGetsThrough_Records(t *testing.T) {
	// A record is: length, attributes, time delta, offset delta, key, value, headers.
	// In zigzag form 1 is null, 2 is one, 3 is minus two.
	const good = "\x0e\x00\x00\x00\x01\x02v\x00"
	raw := func(count int, plain string) []byte {
		return batchtest.Batch{Records: make([]batchtest.Record, count)}.Around([]byte(plain))
	}
	sized := func(fields string) []byte {
		return raw(1, string(binary.AppendVarint(nil, int64(len(fields))))+fields)
	}
	wantRecords(t, records.Produced, sized(good[1:]), expected(batchtest.Of([]byte("v"))))

	const malformed = "record 0 has fields that are malformed"
	wantRefusals(t, []refusal{
		{"a record more than counted", raw(1, good+good), records.ErrInvalid, "follow its last record"},
		{"a byte after", raw(1, good+"\x00"), records.ErrInvalid, "follow its last record"},
		{"a record fewer", raw(2, "\x1a\x00\x00\x00\x01\x0e1234567\x00"), records.ErrInvalid, "record 1 is missing"},
		{"a count beyond its bytes", raw(1000, good), records.ErrInvalid, "count"},
		{"length past the end", raw(1, "\x10"+good[1:]), records.ErrInvalid, "longer than"},
		{"negative length", raw(1, "\x0f"+good[1:]), records.ErrInvalid, "record 0"},
		{"padded length", raw(1, "\x8e\x00"+good[1:]), records.ErrInvalid, "record 0"},
		{"length that wraps at 32 bits", raw(1, "\x8e\x80\x80\x80\x10"+good[1:]), records.ErrInvalid, "record 0"},
		{"length 0", raw(1, "\x00"+good), records.ErrInvalid, malformed},
		{"length short of the fields", raw(1, "\x0c"+good[1:]), records.ErrInvalid, malformed},
		{"slack in the record", sized(good[1:] + "\x00"), records.ErrInvalid, malformed},
		{"time that overflows", sized("\x00" + strings.Repeat("\x80", 9) + "\x02" + good[3:]), records.ErrInvalid, malformed},
		{"time of 11 bytes", sized("\x00" + strings.Repeat("\x80", 10) + "\x01" + good[3:]), records.ErrInvalid, malformed},
		{"offset delta out of place", sized("\x00\x00\x02" + good[4:]), records.ErrInvalid, "offset delta"},
		{"offset delta repeated", raw(2, good+good), records.ErrInvalid, "record 1 has an offset delta"},
		{"offset delta that wraps", sized("\x00\x00\x80\x80\x80\x80\x10" + good[4:]), records.ErrInvalid, "offset delta"},
		{"key length -2", sized("\x00\x00\x00\x03\x02v\x00"), records.ErrInvalid, malformed},
		{"value length -2", sized("\x00\x00\x00\x01\x03\x00"), records.ErrInvalid, malformed},
		{"padded value length", sized("\x00\x00\x00\x01\x82\x00v\x00"), records.ErrInvalid, malformed},
		{"value past the record", sized("\x00\x00\x00\x01\x08v\x00"), records.ErrInvalid, malformed},
		{"huge value", sized("\x00\x00\x00\x01\xfe" + strings.Repeat("\xff", 8) + "\x01\x00"), records.ErrInvalid, malformed},
		{"no header count", sized("\x00\x00\x00\x01\x02v"), records.ErrInvalid, malformed},
		{"header count -1", sized("\x00\x00\x00\x01\x01\x01"), records.ErrInvalid, malformed},
		{"huge header count", sized("\x00\x00\x00\x01\x01\xfe" + strings.Repeat("\xff", 8) + "\x01"), records.ErrInvalid, malformed},
		{"null header key", sized("\x00\x00\x00\x01\x01\x02\x01\x01"), records.ErrInvalid, malformed},
		{"header value length -2", sized("\x00\x00\x00\x01\x01\x02\x02k\x03"), records.ErrInvalid, malformed},
		{"a header more than counted", sized("\x00\x00\x00\x01\x01\x02\x02k\x01\x02k\x01"), records.ErrInvalid, malformed},
	})
}

func TestPromise7PayloadsStayPrivate_Errors(t *testing.T) {
	eachForm(t, func(t *testing.T, b batchtest.Batch) {
		secret := []byte("hunter2")
		b.Records = []batchtest.Record{{Key: secret, Value: secret, Headers: []batchtest.Header{{Key: "hunter2", Value: secret}}}}
		data, refused := b.Bytes(), 0
		for at := 17; at < len(data); at++ {
			if _, err := read(records.Produced, batchtest.Seal(patched(data, at, ^data[at])), new(harshSpace), limit); err != nil {
				if refused++; strings.Contains(err.Error(), "unter") {
					t.Fatal(err)
				}
			}
		}
		if refused == 0 {
			t.Fatal("no damage was refused")
		}
	})
}

// fewestAllocations tries many times, since the zstd library keeps tables in a sync.Pool, and
// under the race detector those drop values at random.
func fewestAllocations(work func()) float64 {
	fewest := math.Inf(1)
	for try := 0; try < 300 && fewest > 0; try++ {
		fewest = min(fewest, testing.AllocsPerRun(1, work))
	}
	return fewest
}

func TestACleanBatchAllocatesNothing(t *testing.T) {
	all := orders(70<<10, 1).Records
	all[3].Headers = []batchtest.Header{{Key: "trace", Value: []byte("1")}}
	eachForm(t, func(t *testing.T, b batchtest.Batch) {
		b.Records = all
		data := b.Bytes()
		var reader records.Reader
		var space batchtest.Space
		allocations := fewestAllocations(func() {
			space.Reset()
			batch, _ := records.Produced(data)
			_ = reader.Open(batch, &space, limit)
			for reader.Next() {
				for key := range reader.Record.Headers() {
					if string(key) != "trace" {
						t.Error("wrong header")
					}
				}
			}
		})
		if reader.Err() != nil || reader.Count() != len(all) || allocations != 0 {
			t.Fatalf("%d records, %v, %v allocations", reader.Count(), reader.Err(), allocations)
		}
	})
}

func TestAReaderCanRewindAndBeUsedAgain(t *testing.T) {
	var reader records.Reader
	if reader.Next() || reader.Open(records.Batch{}, nil, limit) == nil {
		t.Fatal("read something out of nothing")
	}
	data := pair(batchtest.None).Bytes()
	damaged, _ := records.Produced(patched(data, -2, 'x'))
	err := reader.Open(damaged, nil, limit)
	if reader.Rewind(); err == nil || reader.Next() || !errors.Is(reader.Err(), err) {
		t.Fatalf("Open gave %v, and then Err %v", err, reader.Err())
	}

	sound, _ := records.Produced(data)
	if err := reader.Open(sound, nil, 0); err != nil {
		t.Fatal(err)
	}
	var values []byte
	for range 2 {
		for reader.Rewind(); reader.Next(); {
			values = append(append(values, byte('0'+reader.Record.OffsetDelta)), reader.Record.Value...)
		}
	}
	if string(values) != "0one1two0one1two" || reader.Err() != nil {
		t.Fatalf("got %q, %v", values, reader.Err())
	}
	if reader.Close(); !reflect.ValueOf(reader).IsZero() {
		t.Fatal("Close kept something")
	}
}

func TestReadersShareDecodersSafely(t *testing.T) {
	var group sync.WaitGroup
	for seed := range 4 * len(batchtest.Codecs) {
		b := events(20<<10, seed)
		b.Codec = batchtest.Codecs[seed/4]
		data := b.Bytes()
		group.Go(func() {
			for range 5 {
				got, err := read(records.Produced, data, new(harshSpace), limit)
				if err != nil || !bytes.Equal(got[len(got)-1].Value, b.Records[len(b.Records)-1].Value) {
					t.Errorf("%s: wrong records, or %v", b.Codec, err)
				}
			}
		})
	}
	group.Wait()
}
