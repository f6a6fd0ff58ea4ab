package proxy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"weir/budget"
	"weir/protocol"
)

const (
	slotWeight = 512
	// A client is not read from while its unanswered requests weigh this much.
	maxQueueWeight = 1024 * slotWeight
)

// slot is one request's turn to be answered.
type slot struct {
	call protocol.Call
	// answer makes the client's reply once it is the slot's turn: from the broker's frame, or from
	// nil in a local slot. It may wait for other things; the slots behind it then wait too.
	answer func(call protocol.Call, frame []byte) ([]byte, error)
	// own takes the broker's frame in place of the client, for a request that weir put in.
	own chan<- []byte
	// abandoned is called in place of answer, if the connection ends first.
	abandoned func()
	// memory holds the reply, and is released once that is written.
	memory *budget.Lease
	// weight is roughly the memory that answer holds on to.
	weight int

	local      bool
	upstreamID int32
}

// replyQueue answers a client in the order of its requests, whether the broker or weir
// has the answer. It owns the correlation IDs that the broker sees.
type replyQueue struct {
	// turn is held while replies are made and written, and is taken before mu.
	turn       sync.Mutex
	out        frameWriter
	clientGone bool

	mu      sync.Mutex
	slots   []slot // slots[head:] wait
	head    int
	weight  int
	lastID  int32
	shorter chan struct{}
}

// expect queues a slot for a request that is about to go upstream, and gives the frame its ID.
func (q *replyQueue) expect(s slot, frame []byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	s.upstreamID = q.stampLocked(frame)
	q.push(s)
}

// stamp gives an ID to a request that the broker will not answer.
func (q *replyQueue) stamp(frame []byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stampLocked(frame)
}

func (q *replyQueue) stampLocked(frame []byte) int32 {
	q.lastID = max(0, q.lastID+1)
	protocol.SetRequestID(frame, q.lastID)
	return q.lastID
}

// reply queues a slot that weir answers alone.
func (q *replyQueue) reply(s slot) error {
	s.local = true
	q.turn.Lock()
	defer q.turn.Unlock()
	q.mu.Lock()
	q.push(s)
	q.mu.Unlock()
	if err := q.answerLocals(); err != nil {
		return err
	}
	return q.flushLocked()
}

// deliver takes a frame from the broker, and borrows it until flush.
func (q *replyQueue) deliver(frame []byte) error {
	q.turn.Lock()
	defer q.turn.Unlock()
	s, waiting := q.first()
	if id, whole := protocol.ResponseID(frame); !waiting || !whole || id != s.upstreamID {
		return fmt.Errorf("%w: the broker sent a response that no request was waiting for", protocol.ErrMalformed)
	}
	protocol.SetResponseID(frame, s.call.CorrelationID)
	if s.own != nil {
		s.own <- bytes.Clone(frame)
		q.pop()
	} else if err := q.answer(s, frame); err != nil {
		return err
	}
	return q.answerLocals()
}

func (q *replyQueue) answerLocals() error {
	for s, waiting := q.first(); waiting && s.local; s, waiting = q.first() {
		if err := q.answer(s, nil); err != nil {
			return err
		}
	}
	return nil
}

func (q *replyQueue) answer(s slot, frame []byte) (err error) {
	if s.memory != nil {
		defer s.memory.Release()
	}
	if s.answer != nil {
		if frame, err = s.answer(s.call, frame); err != nil {
			return err
		}
	}
	q.out.add(frame)
	q.pop()
	if s.memory != nil && s.memory.Holds() {
		return q.flushLocked()
	}
	return nil
}

func (q *replyQueue) flush() error {
	q.turn.Lock()
	defer q.turn.Unlock()
	return q.flushLocked()
}

// abandon ends all writing, since what is still borrowed is about to be recycled.
func (q *replyQueue) abandon() {
	q.turn.Lock()
	defer q.turn.Unlock()
	q.clientGone = true
}

// close comes after both of the session's goroutines have stopped.
func (q *replyQueue) close() {
	for s, waiting := q.first(); waiting; s, waiting = q.first() {
		if s.abandoned != nil {
			s.abandoned()
		}
		q.pop()
	}
}

// flushLocked outlasts a client that has hung up, whose last requests may still be unread.
func (q *replyQueue) flushLocked() error {
	if q.clientGone {
		q.out.discard()
		return nil
	}
	err := q.out.flush()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return errors.New("the client does not read its responses")
	}
	q.clientGone = err != nil
	return nil
}

func (q *replyQueue) heavierThan(weight int) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.weight > weight
}

// waitUntil waits for the queue to weigh no more than that. Only the session's own goroutine calls it.
func (q *replyQueue) waitUntil(ctx context.Context, weight int) error {
	for q.heavierThan(weight) {
		select {
		case <-q.shorter:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (q *replyQueue) push(s slot) {
	if len(q.slots) == cap(q.slots) && q.head > 0 {
		q.slots, q.head = append(q.slots[:0], q.slots[q.head:]...), 0
		clear(q.slots[len(q.slots):cap(q.slots)])
	}
	q.slots = append(q.slots, s)
	q.weight += slotWeight + s.weight
}

func (q *replyQueue) first() (s slot, waiting bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.head == len(q.slots) {
		return s, false
	}
	return q.slots[q.head], true
}

func (q *replyQueue) pop() {
	q.mu.Lock()
	q.weight -= slotWeight + q.slots[q.head].weight
	q.slots[q.head] = slot{}
	q.head++
	q.mu.Unlock()
	select {
	case q.shorter <- struct{}{}:
	default:
	}
}
