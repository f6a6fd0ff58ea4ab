package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
	"unicode"

	"pgregory.net/rapid"
)

func TestTheFirstOfAKindIsWrittenBeforeRecordReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBed(t)
		log := b.open(Options{})
		for i := range 1000 {
			event := violation("shop")
			event.Offset, event.Address, event.TraceParent = Is(int64(100+i)), fmt.Sprint("10.0.0.7:", 40000+i), fmt.Sprint(i)
			must(t, log.Record(event))
			if i == 0 && len(decode(t, b.lines(), Violation)) != 1 {
				t.Fatal("the first violation is not in the file")
			}
		}
		time.Sleep(foldPeriod + time.Second)
		got := decode(t, b.lines(), Violation)
		if len(got) != 2 || got[0].Address != "10.0.0.7:40000" || got[0].Offset.Value != 100 || got[0].Count != 1 ||
			got[1].Address != "10.0.0.7" || got[1].Offset.Value != 101 || got[1].Count != 999 || got[1].Since == "" {
			t.Errorf("got %+v", got)
		}
		must(t, log.Close())
		if log.Record(violation("shop")) == nil {
			t.Error("a closed log took an event")
		}
	})
}

func TestAFloodFoldsIntoExactCountsAndBlursNobodyElse(t *testing.T) {
	varied := map[string]func(e *Event, i int){
		"partitions": func(e *Event, i int) { e.Partition = Is(int64(i)) },
		"paths":      func(e *Event, i int) { e.Path = fmt.Sprintf("$.lines[%d]", i) },
		"client IDs": func(e *Event, i int) { e.ID = fmt.Sprint(i, strings.Repeat("x", 30_000)) },
		"all": func(e *Event, i int) {
			e.ID, e.Topic, e.Path, e.Reason = fmt.Sprint("c", i), fmt.Sprint("t", i), fmt.Sprint("$.", i), fmt.Sprint(i)
			e.Offset, e.Address = Is(int64(i)), fmt.Sprint("10.0.0.7:", i)
		},
		"names in failed logins": func(e *Event, i int) { e.Kind, e.Result, e.Principal = Authentication, Failure, fmt.Sprint(i) },
	}
	for name, vary := range varied {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const events = 5000
				log, out := newBed(t).stream()
				event := violation("flood")
				for i := range events {
					event.Count = 3
					vary(&event, i)
					must(t, log.Record(event))
				}
				flooded := len(out.lines())
				must(t, log.Record(violation("bystander")))
				if got := decode(t, out.lines()[flooded:], Violation); len(got) != 1 || got[0].Event != violation("bystander") {
					t.Errorf("another's event became %+v", got)
				}
				must(t, log.Close())
				flood := slices.DeleteFunc(decode(t, out.lines(), event.Kind), func(e entry) bool { return e.Principal == "bystander" })
				if sum(flood) != 3*events || len(flood) > 120 || len(out.text) > 100<<10 {
					t.Errorf("%d lines of %d bytes count %d", len(flood), len(out.text), sum(flood))
				}
				if event.Kind == Violation && slices.ContainsFunc(flood, func(e entry) bool { return e.Principal != "flood" || e.Code != event.Code }) {
					t.Error("folding lost the principal or the code")
				}
			})
		})
	}
}

func TestPromise8Bounded_ManySendersInALongOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const events = 30_000
		log, out := newBed(t).stream()
		out.fail(syscall.ENOSPC, 0)
		for i := range events {
			log.Note(violation(fmt.Sprint(i)))
			log.Add(Traffic{Principal: fmt.Sprint(i), Topic: "orders", Direction: "produce", Outcome: Clean, Records: 2})
			if i%10_000 == 0 {
				time.Sleep(3 * time.Second)
			}
		}
		out.fail(nil, 0)
		must(t, log.Close())
		violations, totals := decode(t, out.lines(), Violation), decode(t, out.lines(), Totals)
		var checked int64
		for _, total := range totals {
			checked += total.Checked
		}
		if sum(violations) != events || len(violations) > 2305 || checked != 2*events || len(totals) > totalsShards*shardPairs+1 {
			t.Errorf("%d lines count %d violations, and %d lines %d records", len(violations), sum(violations), len(totals), checked)
		}
	})
}

func TestChangesKeepTheirOrder(t *testing.T) {
	log, out := newBed(t).stream()
	var want, got []string
	for i := range 200 {
		want = append(want, []string{"CreateTopics", "DeleteTopics"}[i%2])
		log.Note(Event{Kind: Admin, API: want[i], Topic: "orders", Result: Success})
	}
	must(t, log.Record(Event{Kind: Replay, Topic: "orders"}))
	must(t, log.Close())
	for _, e := range decode(t, out.lines(), Admin) {
		got = append(got, e.API)
	}
	if replays := decode(t, out.lines(), Replay); !slices.Equal(got, want) || len(replays) != 1 || replays[0].Count != 0 {
		t.Errorf("got %v and %+v", got, replays)
	}
}

func TestABlockedOutputHangsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBed(t)
		log, out := b.stream()
		release := out.block()
		var waiting sync.WaitGroup
		for _, principal := range []string{"in the write", "behind it"} {
			waiting.Go(func() {
				if err := log.Record(violation(principal)); !errors.Is(err, errStalled) {
					t.Errorf("Record gave %v", err)
				}
			})
			synctest.Wait()
		}
		waiting.Wait()
		before := time.Now() // the test's clock moves only when all wait
		log.Add(Traffic{Topic: "orders", Outcome: Clean, Records: 1})
		log.Note(violation("noted"))
		if log.Failing() == nil || log.Record(violation("late")) == nil || time.Since(before) > 0 {
			t.Error("a stalled log must refuse at once")
		}
		release()
		time.Sleep(2 * retryPeriod)
		must(t, log.Record(violation("after")))
		must(t, log.Close())
		if violations, refused := sum(decode(t, out.lines(), Violation)), sum(decode(t, out.lines(), Outage)); violations != 2 || refused != 3 {
			t.Errorf("%d violations and %d refusals in\n%s", violations, refused, out.text)
		}
		b.save(out.lines()...)
		wantFindings(t, b.verify())
		wantNotes(t, b.verify(), Interrupted)
	})
}

func TestCloseGivesUpOnABlockedOutput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, out := newBed(t).stream()
		defer out.block()()
		if err := log.Close(); !errors.Is(err, errStalled) {
			t.Errorf("Close gave %v", err)
		}
	})
}

func TestCountsStayExactThroughAnyFailures(t *testing.T) {
	must(t, flag.Set("rapid.seed", "6"))
	b := newBed(t).signed()
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			log, out := b.stream()
			var mu sync.Mutex
			var waiting sync.WaitGroup
			kept, refused, release := 0, 0, func() {}
			count := func(event Event, err error) {
				mu.Lock()
				defer mu.Unlock()
				if err == nil {
					kept += event.Count
				} else {
					refused++
				}
			}
			for range rapid.IntRange(1, 40).Draw(t, "steps") {
				event := violation(rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "principal"))
				event.Count = rapid.IntRange(1, 9).Draw(t, "count")
				switch rapid.IntRange(0, 7).Draw(t, "step") {
				case 0, 1, 2:
					waiting.Go(func() { count(event, log.Record(event)) })
				case 3:
					log.Note(event)
					count(event, nil)
				case 4:
					out.fail(syscall.ENOSPC, rapid.IntRange(0, 900).Draw(t, "room"))
				case 5:
					out.fail(nil, 0)
					release()
				case 6:
					release()
					synctest.Wait()
					release = sync.OnceFunc(out.block())
				case 7:
					time.Sleep(time.Duration(rapid.IntRange(1, 8000).Draw(t, "ms")) * time.Millisecond)
				}
				synctest.Wait()
			}
			out.fail(nil, 0)
			release()
			waiting.Wait()
			must(b.t, log.Close())
			whole := slices.DeleteFunc(out.lines(), func(line []byte) bool { return !json.Valid(line) })
			if got, gotRefused := sum(decode(b.t, whole, Violation)), sum(decode(b.t, whole, Outage)); got != kept || gotRefused != refused {
				t.Fatalf("counted %d and %d refused, want %d and %d:\n%s", got, gotRefused, kept, refused, out.text)
			}
			if b.save(out.lines()...); !b.verify().Whole {
				t.Fatalf("%v in\n%s", b.verify().Findings, out.text)
			}
		})
	})
}

func TestTotalsAndCheckpointsMakeSilenceMeanSomething(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, out := newBed(t).stream()
		for outcome, records := range map[Outcome]int{Clean: 1, Rejected: 2, Tagged: 4, NotChecked: 8, Retried: 16} {
			log.Add(Traffic{Principal: "shop", Topic: "orders", Direction: "produce", Outcome: outcome, Records: records})
		}
		for outcome, records := range map[Outcome]int{Clean: 1, NotChecked: 2, Dropped: 4, Retried: 8} {
			log.Add(Traffic{Principal: "shop", Topic: "orders", Direction: "fetch", Outcome: outcome, Records: records})
		}
		time.Sleep(3*totalsPeriod + time.Second)
		totals := decode(t, out.lines(), Totals)
		if len(totals) != 1 || totals[0].Sums != (Sums{7, 8, 16, 3}) || totals[0].Principal != "shop" || totals[0].Topic != "orders" {
			t.Errorf("got %+v", totals)
		}
		if got := len(decode(t, out.lines(), Checkpoint)); got != 2 {
			t.Errorf("two quiet minutes left %d checkpoints", got)
		}
		must(t, log.Close())
	})
}

func TestAddNeverAllocates(t *testing.T) {
	var traffic []Traffic
	for i := range 40_000 {
		traffic = append(traffic, Traffic{Principal: fmt.Sprint(i / 5000 * (i % 9000)), Topic: fmt.Sprint(i), Outcome: Clean, Records: 1})
	}
	fresh := []*totals{newTotals(), newTotals()} // AllocsPerRun warms up with the first
	allocations := testing.AllocsPerRun(1, func() {
		for _, one := range traffic {
			fresh[0].add(one)
		}
		fresh = fresh[1:]
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestClientsTextStaysText(t *testing.T) {
	b := newBed(t)
	copied := new(outlet)
	log := b.open(Options{Copy: copied})
	event := violation("é")
	event.ID = "\x1b[2J\u009b\u202e\x7f\U000e0041\n{\"v\":1,\"seq\":2,\"hash\":\"\\"
	must(t, log.Record(event))
	must(t, log.Close())
	wantFindings(t, b.verify())
	if got := decode(t, b.lines(), Violation); got[0].Event != event {
		t.Errorf("got %+v", got)
	}
	if line := bytes.TrimSpace(b.lines()[1]); bytes.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
		t.Errorf("a terminal would obey %q", line)
	}
	if !slices.EqualFunc(copied.lines(), b.lines(), bytes.Equal) {
		t.Errorf("the copy is %s", copied.text)
	}
}
