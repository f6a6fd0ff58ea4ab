package telemetry

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"weir/audit"
	"weir/validate"
)

func cleanSeries(topic string, count int) string {
	return fmt.Sprintf(`weir_records_total{direction="produce",outcome="clean",topic=%q} %d`, topic, count)
}

func TestPromise8Bounded_AClientCannotGrowTheSeries(t *testing.T) {
	b := start(t)
	b.Watch(Sources{TopicExists: isReal})
	invent := func(from, to int) (series int) {
		for i := from; i < to; i++ {
			junk := fmt.Sprint("junk", i)
			b.sink.Add(audit.Traffic{Principal: junk, Topic: junk, Direction: "produce", Outcome: audit.Clean, Records: 1})
			b.sink.Note(audit.Event{Kind: audit.Violation, Topic: junk, Code: validate.BadPayload, Path: junk, Client: audit.Client{ID: junk}})
			b.sink.Note(audit.Event{Kind: audit.Authentication, Mechanism: junk, Result: audit.Failure})
			b.sink.Note(audit.Event{Kind: audit.Refused, API: junk})
		}
		return strings.Count(b.scrape(t), "\nweir_")
	}
	if before, after := invent(0, 200), invent(200, 5000); before != after {
		t.Errorf("the series grew from %d to %d", before, after)
	}
	b.sink.Add(clean("real"))
	b.wantSeries(t, cleanSeries("real", 1), cleanSeries(other, 5000-maxUnprovenTopics),
		`weir_authentications_total{mechanism="(other)",result="failure"} 5000`, `weir_refusals_total{api="(other)"} 5000`)
}

func TestANameThatNoTopicCanHaveGetsNoLabel(t *testing.T) {
	b := start(t)
	for _, name := range []string{"", "a\"b\n", "\xff", strings.Repeat("x", 250)} {
		b.sink.Add(clean(name))
	}
	b.wantSeries(t, cleanSeries(other, 4))
}

func TestATopicThatProvesRealKeepsItsCountsAndFreesItsPlace(t *testing.T) {
	b := start(t)
	for i := range maxUnprovenTopics {
		b.sink.Add(clean(fmt.Sprint("real", i)))
	}
	b.Watch(Sources{TopicExists: isReal})
	b.sink.Add(clean("real0"))
	b.sink.Add(clean("new"))
	b.wantSeries(t, cleanSeries("real0", 2), cleanSeries("new", 1))
}

func TestIdleTopicsMakeRoomOnlyWhenThereIsNone(t *testing.T) {
	ts, now := newTopics(), time.Now()
	rare := ts.find("rare", isReal)
	busy := ts.find("real-busy", isReal)
	for i := range maxRealTopics - 1 {
		ts.find(fmt.Sprint("real", i), isReal)
	}
	ts.sweep(now)
	ts.find("real-busy", isReal)
	ts.sweep(now.Add(idleFor - time.Second))
	if ts.real.Load() != maxRealTopics {
		t.Fatalf("%d places are taken before the hour is over", ts.real.Load())
	}
	ts.sweep(now.Add(idleFor))
	if ts.real.Load() != 1 || ts.find("real-busy", isReal) != busy || ts.find("rare", isReal) != rare {
		t.Errorf("%d places are taken, want only the busy topic's; and the rare one must keep its own", ts.real.Load())
	}
}

func TestConcurrentCountsAreExact(t *testing.T) {
	b := start(t)
	b.Watch(Sources{TopicExists: isReal})
	const senders, names = 4, maxRealTopics + 2*maxUnprovenTopics
	sink := b.Wrap(noLog{})
	var sending sync.WaitGroup
	for range senders {
		sending.Go(func() {
			for i := range names {
				sink.Add(clean(fmt.Sprint("real", i)))
			}
		})
	}
	b.scrape(t)
	sending.Wait()
	var records, labels int64
	for topic := range b.topics.all {
		records, labels = records+topic.records[0][0].Load(), labels+1
	}
	if records != senders*names || labels != maxRealTopics+maxUnprovenTopics+1 {
		t.Errorf("%d records under %d labels", records, labels)
	}
	b.wantSeries(t, cleanSeries("real999", senders))
}

func TestAddAllocatesNothing(t *testing.T) {
	b := start(t)
	b.Watch(Sources{TopicExists: isReal})
	for i := range maxUnprovenTopics {
		b.sink.Add(clean(fmt.Sprint("junk", i)))
	}
	for _, topic := range []string{"real", "junk0", "one-too-many"} {
		traffic := clean(topic)
		traffic.Checking, traffic.Delay = time.Microsecond, time.Millisecond
		if allocations := testing.AllocsPerRun(1000, func() { b.sink.Add(traffic) }); allocations > 0 {
			t.Errorf("%s: %v allocations", topic, allocations)
		}
	}
}
