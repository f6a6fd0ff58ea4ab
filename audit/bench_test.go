package audit

import (
	"fmt"
	"io"
	"testing"
)

func discarding(b *testing.B) *Log {
	bed := newBed(b)
	bed.Path = ""
	log := bed.open(Options{Out: io.Discard})
	b.Cleanup(func() { must(b, log.Close()) })
	b.ReportAllocs()
	return log
}

func BenchmarkAdd(b *testing.B) {
	log := discarding(b)
	for b.Loop() {
		log.Add(Traffic{Principal: "checkout", Topic: "orders", Direction: "produce", Outcome: Clean, Records: 100})
	}
}

func BenchmarkRecord(b *testing.B) {
	for _, kinds := range []int{1, 100_000} {
		b.Run(fmt.Sprint(kinds, " kinds"), func(b *testing.B) {
			log, event, names := discarding(b), violation("checkout"), make([]string, kinds)
			for i := range names {
				names[i] = fmt.Sprint("name-", i)
			}
			for i := 0; b.Loop(); i++ {
				event.ID, event.Topic, event.Path = names[i%kinds], names[i%kinds], names[i%kinds]
				if err := log.Record(event); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
