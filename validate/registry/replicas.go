package registry

import (
	"errors"
	"iter"
	"time"
)

// The servers of one registry lag behind each other, and a producer may have registered with any
// of them. So what would refuse a record is put to the others too. One that cannot answer is passed
// over, since its doubt would hold up every bad record, and every topic without a subject.
const (
	secondOpinionTimeout = time.Second
	failedServerRests    = 30 * time.Second
)

// others yields an errand to each server but the one that answered last. Refreshing needs none:
// an answer from before a record arrived never refuses it.
func (e *errand) others() iter.Seq[*errand] {
	return func(yield func(*errand) bool) {
		if e.lane == background {
			return
		}
		for n := range e.servers {
			if n == e.answeredBy || e.resting(n) {
				continue
			}
			if !yield(&errand{client: e.client, ctx: e.ctx, lane: e.lane, only: &n}) {
				return
			}
		}
	}
}

// secondOpinion reports whether another server has what the last one lacked.
func (e *errand) secondOpinion(r request) bool {
	for other := range e.others() {
		if other.get(r) == nil {
			e.noteAnswer(*other.only, r)
			return true
		}
	}
	return false
}

func (e *errand) getFrom(server int, r request) error {
	r.timeout = secondOpinionTimeout
	err := e.callServer(e.servers[server], r)
	if err != nil && !errors.Is(err, errNo) {
		e.noteFailure(server)
	}
	return err
}

func (c *client) noteFailure(server int) {
	c.failures.Add(1)
	c.failedAt[server].Store(new(time.Now()))
}

func (c *client) resting(server int) bool {
	at := c.failedAt[server].Load()
	return at != nil && time.Since(*at) < failedServerRests
}
