package budget

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"
)

const page = 1 << smallestClass

func mustGrow(t *testing.T, lease *Lease, buf []byte, capacity int) []byte {
	t.Helper()
	grown, err := lease.Grow(buf, capacity)
	if err != nil || cap(grown) < capacity {
		t.Fatalf("growing to %d gave %d, %v", capacity, cap(grown), err)
	}
	return grown
}

func TestPromise8Bounded_ThePoolsAndTheirReservesFitTheTotal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		total := rapid.IntRange(16<<20, 1<<36).Draw(t, "total")
		request, batch := rapid.IntRange(1, total/4).Draw(t, "request"), rapid.IntRange(1, total/4).Draw(t, "batch")
		b := New(total, request, batch)
		sum := request + b.MaxResponse + 2*batch
		for _, pool := range []*Pool{b.Requests, b.Responses, b.Scratch, b.FetchScratch} {
			if sum += pool.Size(); pool.Size() < 0 || sum > total {
				t.Fatalf("a pool of %d makes %d", pool.Size(), sum)
			}
		}
	})
}

func TestGrowKeepsTheContentsAndGivesBackTheOldBuffer(t *testing.T) {
	pool := NewPool(16 * page)
	lease := pool.Lease(t.Context(), nil)
	buf := append(mustGrow(t, lease, []byte("from "), 10), "outside"...)
	if buf = mustGrow(t, lease, buf, 3*page); string(buf) != "from outside" || pool.Used() != 4*page {
		t.Errorf("got %q, with %d bytes in use", buf, pool.Used())
	}
	if lease.Release(); pool.Used() != 0 {
		t.Errorf("%d bytes are still in use", pool.Used())
	}
}

func TestTrimSparesWhatIsKept(t *testing.T) {
	for _, shared := range []int{0, 16 * page} {
		pool := NewPool(shared)
		lease := pool.Lease(t.Context(), nil)
		kept, err := lease.Append(nil, []byte("kept"))
		mustGrow(t, lease, nil, page)
		lease.Trim()
		for range 3 {
			clear(mustGrow(t, lease, nil, page)[:page])
		}
		lease.Trim()
		if err != nil || string(kept) != "kept" || pool.Used() != min(shared, page) || lease.OnReserve() != (shared == 0) {
			t.Errorf("shared %d: %q, %v, %d in use, on reserve: %t", shared, kept, err, pool.Used(), lease.OnReserve())
		}
		if lease.Release(); pool.Used() != 0 || lease.OnReserve() {
			t.Errorf("shared %d: Release left something", shared)
		}
	}
}

func TestSpareMemoryLeavesHalfToThoseWhoNeedIt(t *testing.T) {
	lease := NewPool(4*page).Lease(t.Context(), nil)
	for _, want := range []bool{true, true, false} {
		if _, got := lease.GrowIfSpare(nil, page); got != want {
			t.Errorf("got %t, want %t", got, want)
		}
	}
}

func TestPromise8Bounded_AFullPoolMakesLeasesWait(t *testing.T) {
	for _, ending := range []string{"shared", "reserve", "context"} {
		synctest.Test(t, func(t *testing.T) {
			pool, gone := NewPool(page), errors.New("the client has gone")
			shared, reserve := pool.Lease(t.Context(), nil), pool.Lease(t.Context(), nil)
			mustGrow(t, shared, nil, page)
			mustGrow(t, reserve, nil, page)

			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			result := make(chan error, 1)
			go func() {
				_, err := pool.Lease(ctx, nil).Grow(nil, page)
				result <- err
			}()
			if synctest.Wait(); len(result) > 0 {
				t.Fatal("a third lease did not wait")
			}
			map[string]func(){"shared": shared.Release, "reserve": reserve.Release, "context": func() { cancel(gone) }}[ending]()
			if err := <-result; errors.Is(err, gone) != (ending == "context") {
				t.Errorf("after the end of the %s: %v", ending, err)
			}
		})
	}
}

// Were all to wait, synctest would report the deadlock.
func TestPromise8Bounded_JobsThatAllOutgrowThePoolFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(8 * page)
		var jobs sync.WaitGroup
		for job := range byte(32) {
			jobs.Go(func() {
				lease := pool.Lease(t.Context(), nil)
				defer lease.Release()
				var buf []byte
				for len(buf) < 16*page {
					buf, _ = lease.Grow(buf, len(buf)+page) // the context outlasts the job
					buf = append(buf, bytes.Repeat([]byte{job}, page)...)
					if used := pool.Used(); used > pool.Size() {
						t.Errorf("%d bytes are in use", used)
					}
				}
				if bytes.Count(buf, []byte{job}) != len(buf) {
					t.Errorf("job %d shares its buffer", job)
				}
			})
		}
		if jobs.Wait(); pool.Used() != 0 {
			t.Errorf("%d bytes are still in use", pool.Used())
		}
	})
}
