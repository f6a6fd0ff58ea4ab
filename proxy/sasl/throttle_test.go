package sasl

import (
	"context"
	"net/netip"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// These run on synctest's clock, which moves only when every goroutine waits.

func guess(t *testing.T, throttle *Throttle, from, user string, verdict error) (waited time.Duration) {
	start := time.Now()
	_ = throttle.Judge(t.Context(), netip.MustParseAddr(from), user, func() error { return verdict })
	return time.Since(start)
}

func TestGuessesFromOneSourceComeOneASecondHoweverManyConnect(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var throttle Throttle
		guess(t, &throttle, "2001:db8::1", "alice", nil)
		var guessing sync.WaitGroup
		start := time.Now()
		for i := range 100 {
			guessing.Go(func() {
				guess(t, &throttle, []string{"2001:db8::1", "2001:db8::2"}[i%2], "alice", ErrWrongPassword)
			})
		}
		guessing.Wait()
		// A user who has just logged in from here has one guess more.
		if took := time.Since(start); took < (100-freeFailures-1)*failureCosts {
			t.Errorf("100 guesses took %s", took)
		}
		if guess(t, &throttle, "2001:db8::1", "alice", nil) == 0 {
			t.Error("a right guess shows by its speed")
		}
	})
}

func TestOneSourcesFailuresSlowNoOtherSourceAndNoProvenNeighbour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var throttle Throttle
		guess(t, &throttle, "192.0.2.1", "alice", nil)
		for range 20 {
			guess(t, &throttle, "192.0.2.1", "", ErrUnknownUser)
		}
		if waited := guess(t, &throttle, "192.0.2.2", "bob", nil) + guess(t, &throttle, "192.0.2.1", "alice", nil); waited > 0 {
			t.Errorf("they waited %s", waited)
		}
		gone, leave := context.WithCancel(t.Context())
		leave()
		if throttle.Judge(gone, netip.MustParseAddr("192.0.2.1"), "bob", func() error { return nil }) == nil {
			t.Error("a client that hung up was judged before its turn")
		}
	})
}

func TestPromise8Bounded_TheThrottleRemembersFewSources(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var throttle Throttle
		from := netip.MustParseAddr("10.0.0.0")
		for range maxSources + 100 {
			from = from.Next()
			guess(t, &throttle, from.String(), "", ErrUnknownUser)
			if len(throttle.sources) > maxSources+1 {
				t.Fatalf("it remembers %d", len(throttle.sources))
			}
		}
	})
}

func TestPromise7PayloadsStayPrivate_TheWaitDoesNotShowWhoIsAUser(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var throttle Throttle
		guess(t, &throttle, "192.0.2.1", "alice", nil)
		for range freeFailures {
			guess(t, &throttle, "192.0.2.1", "", ErrUnknownUser)
		}
		unknown, known := guess(t, &throttle, "192.0.2.1", "", ErrUnknownUser), guess(t, &throttle, "192.0.2.1", "alice", ErrWrongPassword)
		if unknown == 0 || known != unknown {
			t.Errorf("an unknown user waits %s, and a wrong password %s", unknown, known)
		}
	})
}
