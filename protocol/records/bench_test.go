package records_test

import (
	"encoding/binary"
	"fmt"
	"testing"

	"weir/internal/batchtest"
	"weir/internal/specimen"
	"weir/protocol/records"
)

// orders fills about size bytes with 1 KB orders.
func orders(size, seed int) batchtest.Batch {
	return fill(size, seed, func(n uint64) batchtest.Record {
		return batchtest.Record{Value: specimen.Framed(1, specimen.NewOrder(n, specimen.AvroLinesPerKB).Avro())}
	})
}

// events fills about size bytes with keyed records of under 100 bytes.
func events(size, seed int) batchtest.Batch {
	return fill(size, seed, func(n uint64) batchtest.Record {
		order := specimen.NewOrder(n, 0)
		value := binary.AppendVarint([]byte(order.ID+order.Customer.Email+order.Status), order.PlacedAt)
		return batchtest.Record{Key: fmt.Append(nil, order.Customer.ID), Value: specimen.Framed(1, value)}
	})
}

func fill(size, seed int, record func(uint64) batchtest.Record) (b batchtest.Batch) {
	for size > 0 {
		r := record(uint64(seed<<20 + len(b.Records)))
		r.TimestampDelta = int64(len(b.Records) / 50)
		b.Records, size = append(b.Records, r), size-len(r.Key)-len(r.Value)-9
	}
	return b
}

// benchmark times work on 64 KiB batches, in uncompressed bytes. It takes turns among several,
// so that the branch predictor cannot learn one by heart.
func benchmark(b *testing.B, format batchtest.Format, codec batchtest.Codec, work func(*records.Reader) error) {
	for _, shape := range []struct {
		name string
		make func(size, seed int) batchtest.Batch
	}{{"1KB", orders}, {"small", events}} {
		b.Run(codec.String()+"/"+shape.name, func(b *testing.B) {
			var batches [8][]byte
			var size, count int
			for i := range batches {
				batch := shape.make(63<<10, i)
				batch.Format, batch.Codec = format, codec
				batches[i], size, count = batch.Bytes(), size+len(batch.Plain()), count+len(batch.Records)
			}
			var reader records.Reader
			var space batchtest.Space
			b.SetBytes(int64(size / len(batches)))
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				space.Reset()
				batch, err := records.Produced(batches[i%len(batches)])
				if err == nil {
					err = reader.Open(batch, &space, 16<<20)
				}
				if err == nil {
					err = work(&reader)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*count/len(batches)), "ns/record")
		})
	}
}

func drain(reader *records.Reader) error {
	for more := true; more; {
		more = reader.Next()
	}
	return reader.Err()
}

func BenchmarkRead(b *testing.B) {
	for _, codec := range batchtest.Codecs {
		benchmark(b, batchtest.Magic2, codec, drain)
	}
}

func BenchmarkOpen(b *testing.B) {
	benchmark(b, batchtest.Magic2, batchtest.None, (*records.Reader).Err)
}

func BenchmarkReadMagic1(b *testing.B) {
	benchmark(b, batchtest.Magic1, batchtest.None, drain)
	benchmark(b, batchtest.Magic1, batchtest.SnappyXerial, drain)
}

func BenchmarkRewrite(b *testing.B) {
	edits := []records.Edit{{Index: 7, Op: records.AddHeader, HeaderKey: "weir-violation", HeaderValue: []byte("payload")}}
	for codec := range batchtest.Zstd + 1 {
		benchmark(b, batchtest.Magic2, codec, func(reader *records.Reader) error {
			_, err := reader.Rewrite(edits, records.Renumber)
			return err
		})
	}
}
