package proxy

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"weir/budget"
	"weir/protocol"
)

const (
	// Every connection owns this much, so small frames never wait for the budget.
	smallBuffer = 4 << 10
	// A connection that sends large frames is read this much at a time, where memory is spare.
	minWindow, maxWindow = 256 << 10, 4 << 20

	// Whoever holds budgeted memory must move a stride of bytes within each stallTimeout.
	stride       = 1 << 20
	stallTimeout = 30 * time.Second
)

// frameReader cuts a stream into frames, in place. A frame lasts until the next call of nextSize.
type frameReader struct {
	conn  net.Conn
	lease *budget.Lease
	// flush writes out whatever still borrows earlier frames.
	flush func() error
	// trusted is for a broker, whose sizes are believed before the bytes arrive.
	trusted bool
	// stall is nil for a broker.
	stall *budget.Stall
	// framesAhead is how many frames to read at a time, where that is more than the least window holds.
	framesAhead int
	// leastWindow is for a connection whose requests are served several at a time.
	leastWindow int
	// fills counts the times that unread frames may have moved.
	fills int
	// idle adds up the time spent waiting between frames.
	idle time.Duration

	small  [smallBuffer]byte
	buf    []byte // buf[start:] is unread
	start  int
	peeked []byte
	window int
	timed  bool // a read deadline is set
}

// nextSize waits for a frame to begin, and returns its whole length.
func (r *frameReader) nextSize() (int, error) {
	if err := r.fill(protocol.SizeLength); err != nil {
		return 0, err
	}
	return protocol.FrameSize(r.buf[r.start:]), nil
}

// take returns the frame whose size nextSize gave.
func (r *frameReader) take(size int) ([]byte, error) {
	if err := r.fill(size); err != nil {
		return nil, err
	}
	if size > smallBuffer {
		r.window = min(max(size, minWindow, r.leastWindow), maxWindow)
		if r.framesAhead > 0 {
			r.window = min(max(r.framesAhead*size, stride), 4*maxWindow)
		}
	}
	r.start += size
	return r.buf[r.start-size : r.start], nil
}

// buffered yields the whole frames that have been read and not yet taken.
func (r *frameReader) buffered(yield func([]byte) bool) {
	for rest := r.buf[r.start:]; len(rest) >= protocol.SizeLength && protocol.FrameSize(rest) <= len(rest); rest = rest[protocol.FrameSize(rest):] {
		if !yield(rest[:protocol.FrameSize(rest)]) {
			return
		}
	}
}

// skip takes the first frame that buffered has yielded.
func (r *frameReader) skip(frame []byte) { r.start += len(frame) }

// pending reports whether the peer has already sent more than the frames taken so far.
func (r *frameReader) pending() bool {
	if r.start < len(r.buf) || len(r.peeked) > 0 {
		return true
	}
	r.setDeadline(time.Now().Add(5 * time.Millisecond))
	r.peeked = make([]byte, 1)
	n, _ := r.conn.Read(r.peeked) // a lasting error comes again on the next read
	r.peeked = r.peeked[:n]
	return n > 0
}

func (r *frameReader) fill(need int) error {
	if len(r.buf)-r.start >= need {
		return nil
	}
	if err := r.flush(); err != nil {
		return err
	}
	r.compact(need)
	defer r.stall.End()
	for renewAt := 0; len(r.buf) < need; {
		if grew, err := r.grow(need); err != nil {
			return err
		} else if need > smallBuffer && (grew || len(r.buf) >= renewAt) {
			now := time.Now()
			r.setDeadline(now.Add(stallTimeout))
			r.stall.Begin(now)
			renewAt = len(r.buf) + stride
		}
		if err := r.read(need); err != nil {
			return err
		}
	}
	return nil
}

// compact moves the unread bytes to the front, and gives back memory that the frame does not need.
func (r *frameReader) compact(need int) {
	unread := r.buf[r.start:]
	r.start, r.fills = 0, r.fills+1
	if need > smallBuffer {
		r.buf = append(r.buf[:0], unread...)
		return
	}
	r.buf = append(r.small[:0], unread...)
	r.lease.Release()
	if r.timed {
		r.setDeadline(time.Time{})
	}
}

// grow makes room in step with the bytes that have really come, while memory is spare. After that it asks for
// the whole frame: half-read frames that wait for more cannot be evicted, and must not fill the pool.
func (r *frameReader) grow(need int) (grew bool, err error) {
	if need <= cap(r.buf) {
		return false, nil
	}
	if cap(r.buf) < r.window {
		if r.buf, grew = r.lease.GrowIfSpare(r.buf, r.window); grew {
			return true, nil
		}
	}
	if !r.trusted {
		if len(r.buf) < cap(r.buf) {
			return false, nil
		}
		if r.buf, grew = r.lease.GrowIfSpare(r.buf, min(need, 4*len(r.buf))); grew {
			return true, nil
		}
	}
	r.stall.End()
	r.buf, err = r.lease.Grow(r.buf, need)
	return true, err
}

func (r *frameReader) read(need int) error {
	if len(r.peeked) > 0 {
		r.buf, r.peeked = append(r.buf, r.peeked...), nil
		return nil
	}
	room := r.buf[len(r.buf):cap(r.buf)]
	// Reading ahead would hold on to the reserve for as long as frames keep coming.
	if r.lease.OnReserve() {
		room = room[:min(len(room), need-len(r.buf))]
	}
	between := len(r.buf) == 0
	if between && !r.trusted {
		defer func(since time.Time) { r.idle += time.Since(since) }(time.Now())
	}
	n, err := r.conn.Read(room)
	r.buf = r.buf[:len(r.buf)+n]
	switch {
	case n > 0:
		return nil
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("a frame of %d bytes stalled after %d", need, len(r.buf))
	case errors.Is(err, io.EOF) && !between:
		return io.ErrUnexpectedEOF
	}
	return err
}

func (r *frameReader) setDeadline(deadline time.Time) {
	r.timed = !deadline.IsZero()
	_ = r.conn.SetReadDeadline(deadline) // fails only on a closed connection, as the read then does
}
