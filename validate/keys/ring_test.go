package keys

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type fakeService struct {
	id    string
	down  atomic.Bool
	calls atomic.Int64
}

func (f *fakeService) identity() string { return f.id }

func (f *fakeService) unwrap(context.Context) ([]byte, error) {
	f.calls.Add(1)
	time.Sleep(time.Millisecond)
	if f.down.Load() {
		return nil, errors.New("down")
	}
	return unhex(vectorKey), nil
}

func downService() *fakeService {
	service := &fakeService{id: "a"}
	service.down.Store(true)
	return service
}

// withRing runs a test on a clock that is not real.
func withRing(t *testing.T, test func(t *testing.T, ring *Ring, log *strings.Builder)) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		ring := NewRing(slog.New(slog.NewTextHandler(&log, nil)))
		defer ring.Close()
		test(t, ring, &log)
	})
}

func awaitAMinute(ring *Ring, slots []*Slot) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	return ring.Await(ctx, slots)
}

func TestAKeyIsFetchedOnceAcrossWaitersAndReloads(t *testing.T) {
	withRing(t, func(t *testing.T, ring *Ring, _ *strings.Builder) {
		service := &fakeService{id: "a"}
		slots := ring.Hold([]Wrapped{{"docs", service}})
		time.Sleep(time.Hour)
		if service.calls.Load() != 0 {
			t.Fatal("fetched before anyone asked")
		}
		var waiters sync.WaitGroup
		for range 50 {
			waiters.Go(func() {
				if err := awaitAMinute(ring, slots); err != nil {
					t.Error(err)
				}
			})
		}
		waiters.Wait()
		ring.Prefetch()
		renamed := ring.Hold([]Wrapped{{"renamed", downService()}})
		time.Sleep(time.Hour)
		if got := ring.Stats(); !renamed[0].filled() || got != (Stats{Fetched: 1}) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestPromise4DoubtIsNotAVerdict_TheRingOutlastsAnOutage(t *testing.T) {
	withRing(t, func(t *testing.T, ring *Ring, log *strings.Builder) {
		service := downService()
		ring.Prefetch()
		slots := ring.Hold([]Wrapped{{"docs", service}})
		if err := awaitAMinute(ring, slots); err == nil || err.Error() != "key docs: down" {
			t.Fatalf("got %v", err)
		}
		if got := ring.Stats(); !got.Down || got.Waiting != 1 || got.Failed < 10 || got.Failed > 40 {
			t.Errorf("after a minute's outage: %+v", got)
		}
		service.down.Store(false)
		time.Sleep(5 * time.Second)
		synctest.Wait()
		if got := ring.Stats(); got.Down || got.Waiting != 0 || got.Fetched != 1 {
			t.Errorf("after the outage: %+v", got)
		}
		if strings.Count(log.String(), "cannot fetch a key") != 1 {
			t.Errorf("want the outage logged once:\n%s", log)
		}
	})
}

func TestAWaitEndsWithTheFirstKeyToArrive(t *testing.T) {
	withRing(t, func(t *testing.T, ring *Ring, _ *strings.Builder) {
		if err := awaitAMinute(ring, ring.Hold([]Wrapped{{"a", downService()}, {"b", &fakeService{id: "b"}}})); err != nil {
			t.Error(err)
		}
	})
}

func TestAReloadBringsNewCredentialsToAKeyThatIsAwaited(t *testing.T) {
	withRing(t, func(t *testing.T, ring *Ring, _ *strings.Builder) {
		slots := ring.Hold([]Wrapped{{"docs", downService()}})
		time.AfterFunc(30*time.Second, func() { ring.Hold([]Wrapped{{"docs", &fakeService{id: "a"}}}) })
		if err := awaitAMinute(ring, slots); err != nil {
			t.Error(err)
		}
	})
}

func TestARemovedKeyIsAskedForOnlyByThoseWhoStillWait(t *testing.T) {
	withRing(t, func(t *testing.T, ring *Ring, _ *strings.Builder) {
		service := downService()
		ring.Prefetch()
		slots := ring.Hold([]Wrapped{{"docs", service}})
		ring.Hold(nil)
		time.Sleep(time.Hour)
		if got := ring.Stats(); got != (Stats{Failed: 1}) {
			t.Errorf("got %+v", got)
		}
		service.down.Store(false)
		if err := awaitAMinute(ring, slots); err != nil {
			t.Error(err)
		}
	})
}
