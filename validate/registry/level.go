package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// Level is a subject's compatibility level, such as BACKWARD.
type Level string

const (
	backward = 1 << iota
	forward
	allBackward
	allForward
)

var guarantees = map[Level]int{
	"BACKWARD": backward, "BACKWARD_TRANSITIVE": backward | allBackward,
	"FORWARD": forward, "FORWARD_TRANSITIVE": forward | allForward,
	"FULL": backward | forward, "FULL_TRANSITIVE": backward | forward | allBackward | allForward,
}

// Meets reports whether the level is one of those wanted, or stricter than one.
func (l Level) Meets(wanted []Level) bool {
	for _, w := range wanted {
		if guarantees[l]&guarantees[w] == guarantees[w] {
			return true
		}
	}
	return false
}

// levels are those of the subjects in use. No registry lists them, so each takes a call.
type levels struct {
	bySubject sync.Map // Query -> *knownLevel
	count     atomic.Int64
}

type knownLevel struct {
	asking chan struct{} // holds a token during a call
	level  atomic.Pointer[Level]
	due    atomic.Int64 // since the cache was opened
}

// Levels are refreshed more slowly where they would take more than this share of the calls allowed.
const levelsShareOfCalls = 0.2

// PeekLevel returns the last level heard, or is empty. It starts a refresh where one is due, and does not wait.
func (c *Cache[P]) PeekLevel(q Query) Level {
	found, _ := c.levels.bySubject.Load(q)
	known, _ := found.(*knownLevel)
	if known == nil || known.level.Load() == nil {
		return ""
	}
	if due := known.due.Load(); int64(time.Since(c.opened)) > due && known.due.CompareAndSwap(due, c.nextLevelDue()) {
		c.spawn(func() { _ = c.askLevel(c.ctx, q, known, background) }) // the old level stays, and the client logs outages
	}
	return *known.level.Load()
}

func (c *Cache[P]) nextLevelDue() int64 {
	paced := time.Duration(float64(c.levels.count.Load()) / (levelsShareOfCalls * c.maxRPS) * float64(time.Second))
	return int64(time.Since(c.opened) + max(c.refresh/2, paced))
}

// ResolveLevel returns the subject's own level, or else the registry's. It tries until ctx ends.
func (c *Cache[P]) ResolveLevel(ctx context.Context, q Query) (Level, error) {
	found, existed := c.levels.bySubject.LoadOrStore(q, &knownLevel{asking: make(chan struct{}, 1)})
	if !existed {
		c.levels.count.Add(1)
	}
	known := found.(*knownLevel)
	var err error
	for failures := 0; known.level.Load() == nil; failures++ {
		if failure := c.askLevel(ctx, q, known, followUp); failure != nil {
			if err == nil || ctx.Err() == nil {
				err = failure
			}
			if sleep(ctx, backOff(failures)); ctx.Err() != nil {
				return "", fmt.Errorf("the compatibility level of %s is not known: %w", q.Subject, err)
			}
		}
	}
	return *known.level.Load(), nil
}

func (c *Cache[P]) askLevel(ctx context.Context, q Query, known *knownLevel, lane lane) error {
	select {
	case known.asking <- struct{}{}:
		defer func() { <-known.asking }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if lane != background && known.level.Load() != nil {
		return nil // another caller has just asked
	}
	var reply struct {
		Level Level `json:"compatibilityLevel"`
	}
	decode := func(body []byte) bool { return json.Unmarshal(body, &reply) == nil && reply.Level != "" }
	e, scope := errand{client: c.client, ctx: ctx, lane: lane}, scopeOf(q.Context)
	err := e.get(smallRequest(scope.path("/config/"+escape(q.Subject)+"?defaultToGlobal=true"), decode))
	// Older registries ignore that parameter.
	if errors.Is(err, errNo) {
		err = e.get(smallRequest(scope.path("/config"), decode))
	}
	if err == nil {
		known.due.Store(c.nextLevelDue())
		known.level.Store(&reply.Level)
	}
	return err
}
