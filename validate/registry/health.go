package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

// health knows whether the registry is down. One failed call does not settle that:
// a producer can make a call fail, with a GUID for a registry that has none.
type health struct {
	down     atomic.Bool
	cause    atomic.Pointer[error]
	suspects chan struct{}
	news     *signal
	log      *slog.Logger
}

func (h *health) suspect() {
	select {
	case h.suspects <- struct{}{}:
	default:
	}
}

// outage returns why the registry is down, or nil.
func (h *health) outage() error {
	if !h.down.Load() {
		return nil
	}
	return *h.cause.Load()
}

func (h *health) failed(err error) {
	h.cause.Store(&err)
	if h.down.CompareAndSwap(false, true) {
		h.log.Warn("the schema registry is down: known schemas keep passing, and unknown ones wait", "error", err)
		h.news.send()
	}
}

func (h *health) answered() {
	if h.down.CompareAndSwap(true, false) {
		h.log.Info("the schema registry is back")
	}
}

// probe repeats a request that was answered before, since the account may not be allowed any other.
func (c *client) probe() request {
	if path := c.answeredPath.Load(); path != nil {
		return smallRequest(*path, json.Valid)
	}
	return anySubject()
}

func anySubject() request {
	return smallRequest("/subjects?limit=1", func(body []byte) bool {
		_, ok := decodeList(body, validSubject)
		return ok
	})
}

// watch probes the registry after a call has failed, and then until it answers.
func (c *client) watch(ctx context.Context) {
	const restBetweenProbes = time.Second
	for ctx.Err() == nil {
		select {
		case <-c.health.suspects:
		case <-ctx.Done():
			return
		}
		for failures := 1; ctx.Err() == nil; failures++ {
			err := (&errand{client: c, ctx: ctx}).get(c.probe())
			if err == nil || errors.Is(err, errNo) || ctx.Err() != nil {
				break
			}
			c.health.failed(err)
			sleep(ctx, backOff(failures))
		}
		sleep(ctx, restBetweenProbes)
	}
}

// Ping asks every URL for a subject. Its error is one line that says what to change.
func (c *Cache[P]) Ping(ctx context.Context) error {
	for _, s := range c.client.servers {
		err := (&errand{client: c.client, ctx: ctx}).callServer(s, anySubject())
		if errors.Is(err, errNo) {
			return fmt.Errorf("%w: %s", err, adviseURL)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// backOff has jitter, so that replicas do not return in step.
func backOff(failures int) time.Duration {
	longest := min(50*time.Millisecond<<min(failures, 10), 2*time.Second)
	return longest/2 + rand.N(longest/2)
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// signal wakes all who listen.
type signal struct {
	mu   sync.Mutex
	next chan struct{}
}

// listen returns a channel that the next send closes.
func (s *signal) listen() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

func (s *signal) send() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}
