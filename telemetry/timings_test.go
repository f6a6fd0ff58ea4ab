package telemetry

import (
	"testing"
	"time"

	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"weir/audit"
)

func TestABucketIncludesItsUpperEnd(t *testing.T) {
	b := start(t)
	for _, took := range []time.Duration{1, 100 * time.Millisecond, 100*time.Millisecond + 1, time.Hour} {
		b.sink.Add(audit.Traffic{Direction: "fetch", Delay: took})
	}
	const bucket = `weir_added_latency_seconds_bucket{direction="fetch",le=`
	b.wantSeries(t, bucket+`"1e-05"} 1`, bucket+`"0.05"} 1`, bucket+`"0.1"} 2`, bucket+`"0.25"} 3`, bucket+`"10"} 3`, bucket+`"+Inf"} 4`)
}

func TestAReaderThatWantsDeltasGetsEachMeasurementOnce(t *testing.T) {
	var all timings
	for temporality, want := range map[metricdata.Temporality]uint64{metricdata.DeltaTemporality: 1, metricdata.CumulativeTemporality: 3} {
		all = timings{}
		producer := all.producer(temporality)
		var last metricdata.HistogramDataPoint[float64]
		for range 3 {
			all.checking[0].record(time.Second)
			scopes, _ := producer.Produce(t.Context())
			last = scopes[0].Metrics[0].Data.(metricdata.Histogram[float64]).DataPoints[0]
		}
		if last.Count != want || last.Sum != float64(want) {
			t.Errorf("%s: got %+v, want %d", temporality, last, want)
		}
	}
}
