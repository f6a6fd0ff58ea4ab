package telemetry

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/instrumentation"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
)

// bounds are the buckets' upper ends, in seconds.
var bounds = [...]float64{.00001, .000025, .00005, .0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10}

// histogram takes two atomic additions for a measurement. The library's would be most of what telemetry costs a request.
type histogram struct {
	nanoseconds atomic.Int64
	buckets     [len(bounds) + 1]atomic.Uint64
}

func (h *histogram) record(took time.Duration) {
	bucket, _ := slices.BinarySearch(bounds[:], took.Seconds())
	h.buckets[bucket].Add(1)
	h.nanoseconds.Add(int64(took))
}

type timings struct{ checking, delay [len(directions)]histogram }

// timingsProducer hands the histograms to one reader.
type timingsProducer struct {
	*timings
	temporality metricdata.Temporality

	mu    sync.Mutex
	since time.Time
	sent  timings // stays empty unless the reader wants deltas
}

func (t *timings) producer(temporality metricdata.Temporality) *timingsProducer {
	return &timingsProducer{timings: t, temporality: temporality, since: time.Now()}
}

// Produce implements metric.Producer.
func (p *timingsProducer) Produce(context.Context) ([]metricdata.ScopeMetrics, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	metrics := []metricdata.Metrics{
		{Name: "weir_check_duration_seconds", Description: "Time spent judging one request or response.", Unit: "s", Data: p.read(&p.checking, &p.sent.checking, now)},
		{Name: "weir_added_latency_seconds", Description: "All the time that weir added to one request or response, waits included.", Unit: "s", Data: p.read(&p.delay, &p.sent.delay, now)},
	}
	if p.temporality == metricdata.DeltaTemporality {
		p.since = now
	}
	return []metricdata.ScopeMetrics{{Scope: instrumentation.Scope{Name: scope}, Metrics: metrics}}, nil
}

func (p *timingsProducer) read(all, sent *[len(directions)]histogram, now time.Time) metricdata.Histogram[float64] {
	data := metricdata.Histogram[float64]{Temporality: p.temporality}
	for d, direction := range directions {
		point := metricdata.HistogramDataPoint[float64]{
			Attributes: attribute.NewSet(label("direction", direction)), StartTime: p.since, Time: now, Bounds: bounds[:],
		}
		took := all[d].nanoseconds.Load() - sent[d].nanoseconds.Load()
		for b := range all[d].buckets {
			count := all[d].buckets[b].Load() - sent[d].buckets[b].Load()
			point.BucketCounts, point.Count = append(point.BucketCounts, count), point.Count+count
		}
		point.Sum = time.Duration(took).Seconds()
		data.DataPoints = append(data.DataPoints, point)
		if p.temporality == metricdata.DeltaTemporality {
			sent[d].add(took, point.BucketCounts)
		}
	}
	return data
}

func (h *histogram) add(nanoseconds int64, counts []uint64) {
	h.nanoseconds.Add(nanoseconds)
	for b, count := range counts {
		h.buckets[b].Add(count)
	}
}
