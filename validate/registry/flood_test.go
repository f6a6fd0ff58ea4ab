package registry

import (
	"context"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"time"

	"weir/internal/registrytest"
)

// flood has connections from one host ask for what next draws, until stop.
func (b *bed) flood(connections int, reconnect bool, next func(*rand.Rand) Query) (stop func()) {
	ctx, cancel := context.WithCancel(b.Context())
	var group sync.WaitGroup
	for i := range connections {
		group.Go(func() {
			random, asker := rand.New(rand.NewPCG(1, uint64(i))), NewAsker("flood")
			for ctx.Err() == nil {
				if reconnect {
					asker = NewAsker("flood")
				}
				time.Sleep(time.Microsecond)
				_, _ = b.Resolve(ctx, next(random), time.Now(), asker)
			}
		})
	}
	return func() {
		cancel()
		group.Wait()
	}
}

func randomID(r *rand.Rand) Query { return byID(int(r.Int32())) }

func TestPromise8Bounded_FloodStarvesNoFirstLookUp(t *testing.T) {
	nearID := func(r *rand.Rand) Query { return byID(2 + r.IntN(5000)) }
	randomGUID := func(r *rand.Rand) Query { return Query{ID: ID{GUID: [16]byte{1, byte(r.Int()), byte(r.Int())}}} }
	for name, c := range map[string]struct {
		dialect   registrytest.Dialect
		host      string
		reconnect bool
		next      func(*rand.Rand) Query
		byGUID    bool
		within    time.Duration
	}{
		"another host":               {registrytest.Redpanda, "honest", true, nearID, false, 300 * time.Millisecond},
		"same host":                  {registrytest.Redpanda, "flood", false, randomID, false, 300 * time.Millisecond},
		"a connection for each ID":   {registrytest.Redpanda, "flood", true, randomID, false, 300 * time.Millisecond},
		"likely IDs":                 {registrytest.Redpanda, "flood", false, nearID, false, 300 * time.Millisecond},
		"GUIDs":                      {registrytest.Confluent, "flood", false, randomGUID, true, 1300 * time.Millisecond},
		"a connection for each GUID": {registrytest.Confluent, "flood", true, randomGUID, true, 6 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			inBed(t, func(b *bed) {
				defer b.flood(500, c.reconnect, c.next)()
				time.Sleep(15 * time.Second)
				q := b.add("a")
				if c.byGUID {
					q.ID = ID{GUID: b.registry.GUID("a", 1)}
				}
				began := time.Now()
				if a, err := b.try(q, NewAsker(c.host), c.within); err != nil || !live(a, "a") {
					b.Errorf("got %+v, %v", a, err)
				}
				b.Logf("the honest look-up took %v", time.Since(began))
			}, registrytest.WithDialect(c.dialect))
		})
	}
}

func TestFloodStaysWithinMaxRPSAndLetsRefreshRun(t *testing.T) {
	inBed(t, func(b *bed) {
		q := b.add("a")
		b.ask(q)
		var mu sync.Mutex
		var calls []time.Time
		b.registry.Intercept(func(http.ResponseWriter, *http.Request) bool {
			mu.Lock()
			defer mu.Unlock()
			calls = append(calls, time.Now())
			return false
		})
		time.Sleep(time.Second)
		stop := b.flood(200, false, randomID)
		b.registry.DeleteSubject("a")
		b.keepUsing(refresh, q)
		stop()
		if live(b.Peek(q), "a") {
			b.Error("the flood held up the refresh")
		}
		b.Close()
		for i := 50; i < len(calls); i++ {
			if span := calls[i].Sub(calls[i-50]); span < 999*time.Millisecond {
				b.Fatalf("51 calls in %v", span)
			}
		}
		if len(calls) < 40*60 {
			b.Errorf("only %d calls in a minute", len(calls))
		}
	})
}

func TestEveryTicketIsGivenBack(t *testing.T) {
	inBed(t, func(b *bed) {
		b.addTopics(30)
		b.delay(30 * time.Millisecond)
		stop := b.flood(300, false, func(r *rand.Rand) Query {
			return []Query{byID(r.IntN(60) - 10), exists(topic(r.IntN(60))), latest(topic(r.IntN(60)))}[r.IntN(3)]
		})
		for _, change := range []func(){b.registry.Down, b.registry.Up, stop} {
			time.Sleep(5 * time.Second)
			change()
		}
		b.Close()
		if g := b.client.gate; g.inFlight != 0 || g.foregroundWaits() || len(b.lookUps) != 0 {
			b.Errorf("%d calls in flight, %d hosts queued, %d look-ups", g.inFlight, len(g.firstCalls.hosts), len(b.lookUps))
		}
	})
}
