package telemetry

import (
	"fmt"
	"testing"
	"time"

	"weir/audit"
)

// BenchmarkAdd is all that telemetry costs a clean batch, with every signal exported.
func BenchmarkAdd(b *testing.B) {
	timed := clean("real-orders")
	timed.Checking, timed.Delay = 20*time.Microsecond, 50*time.Microsecond
	for name, traffic := range map[string]audit.Traffic{"batch": clean("real-orders"), "request": timed} {
		b.Run(name, func(b *testing.B) {
			bed := start(b, "OTEL_EXPORTER_OTLP_ENDPOINT="+newCollector(b, overHTTP).url)
			bed.Watch(Sources{TopicExists: isReal})
			sink := bed.Wrap(noLog{})
			b.ReportAllocs()
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					sink.Add(traffic)
				}
			})
		})
	}
}

func BenchmarkScrape(b *testing.B) {
	for _, topics := range []int{10, maxRealTopics} {
		b.Run(fmt.Sprint(topics, " topics"), func(b *testing.B) {
			bed := start(b)
			bed.Watch(Sources{TopicExists: isReal})
			for i := range topics {
				bed.sink.Add(clean(fmt.Sprint("real", i)))
			}
			b.ReportAllocs()
			for b.Loop() {
				bed.scrape(b)
			}
		})
	}
}
