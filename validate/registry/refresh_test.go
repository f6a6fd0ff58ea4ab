package registry

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"weir/internal/registrytest"
)

// addTopics returns, for each new topic, the queries for its ID and its subject.
func (b *bed) addTopics(n int) (queries []Query) {
	for i := range n {
		queries = append(queries, b.add(topic(i)), exists(topic(i)))
	}
	return queries
}

func (b *bed) askInTurn(queries []Query) {
	for _, q := range queries {
		b.ask(q)
	}
}

func (b *bed) askAtOnce(queries []Query) {
	var waiters sync.WaitGroup
	for _, q := range queries {
		waiters.Go(func() {
			if _, err := b.try(q, NewAsker("h"), 5*time.Second); err != nil {
				b.Errorf("%+v: %v", q, err)
			}
		})
	}
	waiters.Wait()
}

func TestChangesTakeEffectWithinRefresh(t *testing.T) {
	for _, topics := range []int{3, 40} { // one by one, and by listing
		inEveryDialect(t, func(b *bed, _ registrytest.Dialect) {
			queries := append(b.addTopics(topics), latest(topic(1)), latest(topic(2)), exists("new"), latest("new"))
			b.askInTurn(queries)
			b.keepUsing(5*refresh+time.Second, queries...)
			compiles := b.compiles.Load()
			b.registry.DeleteVersion(topic(0), 1)
			next := byID(b.registry.Register(topic(1), fixed("next")))
			b.registry.PurgeSubject(topic(2))
			b.add("new")
			b.keepUsing(refresh, queries...)
			for what, ok := range map[string]bool{
				"a deleted version stops passing": !live(b.Peek(byID(1)), topic(0)),
				"a deleted subject is gone":       !b.Peek(exists(topic(0))).Found,
				"a purged schema is gone":         !b.Peek(byID(3)).Found && !b.Peek(latest(topic(2))).Found,
				"latest moves on":                 b.Peek(latest(topic(1))).ID == next.ID,
				"a new subject is seen":           b.Peek(exists("new")).Found && b.Peek(latest("new")).Found,
				"the rest stay":                   live(b.Peek(byID(2)), topic(1)),
				"only new schemas are compiled":   b.compiles.Load() == compiles+2,
				"nothing is logged":               b.logged.String() == "",
			} {
				if !ok {
					b.Errorf("with %d topics, it is not so that %s", topics, what)
				}
			}
		})
	}
}

func TestNoSuchSubjectIsRenewedWellBeforeItExpires(t *testing.T) {
	inBed(t, func(b *bed) {
		b.ask(exists("a"))
		for range 600 {
			time.Sleep(time.Second)
			if age := time.Since(b.Peek(exists("a")).AskedAt); age > refresh*3/4 {
				b.Fatalf("it is %v old", age)
			}
		}
	})
}

func TestThreeThousandTopicsCostFewCalls(t *testing.T) {
	for name, start := range map[string]func(*bed, []Query){"in turn": (*bed).askInTurn, "at once": (*bed).askAtOnce} {
		t.Run(name, func(t *testing.T) {
			inBed(t, func(b *bed) {
				queries := b.addTopics(3000)
				for i := range 500 {
					queries = append(queries, exists(topic(-1-i)), latest(topic(i)))
				}
				starting := b.callsOf(func() { start(b, queries) })
				first := b.callsOf(func() { b.keepUsing(refresh, queries...) })
				// Each absent subject is asked about once, a few at a time.
				b.keepUsing(12*refresh, queries...)
				refreshing := b.callsOf(func() { b.keepUsing(refresh, queries...) })
				b.Logf("%d calls to start, %d for the first refresh period, and %d for a later one", starting, first, refreshing)
				if starting > 100 || first > 15+confirmationsPerTick*ticksPerRefresh || refreshing > 15 {
					b.Error("that is too many")
				}
				for i := range 3000 {
					a := b.Peek(byID(i + 1))
					if !live(a, topic(i)) || a.Program.Text != fixed(topic(i)).Schema || !b.Peek(exists(topic(i))).Found || time.Since(a.AskedAt) > refresh {
						b.Fatalf("topic %d: %+v", i, a)
					}
				}
			})
		})
	}
}

func TestListingsAreUsedWhereTheDialectHasThem(t *testing.T) {
	inEveryDialect(t, func(b *bed, d registrytest.Dialect) {
		queries := b.addTopics(100)
		b.askInTurn(queries)
		limit := 10
		if d == registrytest.Redpanda || d == registrytest.Apicurio {
			limit += 2 * 100 // their IDs, but not their subjects, go one by one
		}
		if calls := b.callsOf(func() { b.keepUsing(refresh, queries...) }); calls > limit {
			b.Errorf("%d calls in a refresh period, want at most %d", calls, limit)
		}
	})
}

func TestFewTopicsNeverListTheRegistry(t *testing.T) {
	inBed(t, func(b *bed) {
		queries := b.addTopics(50)[:10]
		b.registry.Intercept(func(_ http.ResponseWriter, req *http.Request) bool {
			if req.URL.Path == "/schemas" || req.URL.Path == "/subjects" {
				b.Errorf("listed %s", req.URL)
			}
			return false
		})
		b.askInTurn(queries)
		b.keepUsing(3*refresh, queries...)
	})
}

func TestListingDoesNotHideWhatCameAfterIt(t *testing.T) {
	inBed(t, func(b *bed) {
		queries := b.addTopics(40)
		b.registry.DeleteSubject(topic(38))
		b.askAtOnce(queries[:70])
		if v, _ := b.ask(byID(39)).VersionIn(topic(38)); !v.Deleted {
			b.Errorf("a listed, deleted version is %+v", v)
		}
		if !b.ask(b.add("new")).Found {
			b.Error("a new ID is not found")
		}
		b.registry.Register("second", fixed(topic(39)))
		asker, arrival := NewAsker("h"), time.Now()
		for _, want := range []bool{false, true} {
			if a, err := b.Resolve(b.Context(), byID(40), arrival, asker); err != nil || live(a, "second") != want || a.AskedAt.Before(arrival) == want {
				b.Errorf("got %+v, %v", a, err)
			}
		}
	})
}

func TestWipedRegistryIsNoticed(t *testing.T) {
	inBed(t, func(b *bed) {
		q := b.add("a")
		b.ask(q)
		b.registry.Wipe()
		b.registry.Register("a", fixed("another"))
		b.keepUsing((refreshesPerReread+1)*refresh, q)
		if got := b.Peek(q).Program.Text; got != fixed("another").Schema {
			b.Errorf("the schema is still %s", got)
		}
	})
}

func TestRefreshThatFallsBehindWarnsAndStarvesNobody(t *testing.T) {
	inBed(t, func(b *bed) {
		b.options.MaxRPS = 2
		b.restart()
		queries := b.addTopics(200)
		for i, q := range queries {
			b.ask(q)
			for _, known := range queries[:i] {
				b.Peek(known)
			}
		}
		b.keepUsing(3*refresh, queries...)
		if _, err := b.try(b.add("new"), nil, 3*time.Second); err != nil {
			b.Error(err)
		}
		if log := b.logged.String(); !strings.Contains(log, "raise registry.max_rps") {
			b.Errorf("log: %s", log)
		}
	}, registrytest.WithDialect(registrytest.Redpanda))
}
