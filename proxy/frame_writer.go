package proxy

import (
	"net"
	"time"

	"weir/budget"
	"weir/tls"
)

// frameWriter gathers frames, so that those read in one go are written in one go.
// It borrows them until flush.
type frameWriter struct {
	conn net.Conn
	// patience is how long the peer may take for each stride of bytes.
	patience time.Duration
	stall    *budget.Stall // nil for a broker

	pieces   [][]byte
	stride   [][]byte
	writing  net.Buffers
	deadline time.Time
}

func (w *frameWriter) add(piece []byte) {
	if len(piece) == 0 {
		return
	}
	if n := len(w.pieces); n > 0 {
		last := w.pieces[n-1]
		if spare := last[len(last):cap(last)]; len(spare) >= len(piece) && &spare[0] == &piece[0] {
			w.pieces[n-1] = last[:len(last)+len(piece)]
			return
		}
	}
	w.pieces = append(w.pieces, piece)
}

func (w *frameWriter) flush() (err error) {
	if len(w.pieces) == 0 {
		return nil
	}
	for rest := w.pieces; len(rest) > 0 && err == nil; {
		rest = w.takeStride(rest)
		err = w.write(w.stride)
		clear(w.stride)
	}
	w.stall.End()
	w.discard()
	return err
}

// takeStride leaves a short end attached, which would otherwise cost a write of its own.
func (w *frameWriter) takeStride(pieces [][]byte) (rest [][]byte) {
	w.stride = w.stride[:0]
	for room := stride; len(pieces) > 0 && room > 0; pieces = pieces[1:] {
		piece := pieces[0]
		if len(piece) > room+stride/2 {
			w.stride, pieces[0] = append(w.stride, piece[:room]), piece[room:]
			break
		}
		w.stride, room = append(w.stride, piece), room-len(piece)
	}
	return pieces
}

func (w *frameWriter) write(pieces [][]byte) (err error) {
	now := time.Now()
	w.stall.Begin(now)
	// Moving a deadline has a cost, so one that is nearly right stays.
	if deadline := now.Add(w.patience); deadline.Sub(w.deadline).Abs() > w.patience/8 {
		w.deadline = deadline
		_ = w.conn.SetWriteDeadline(deadline) // fails only on a closed connection, as the write then does
	}
	if secure, isTLS := w.conn.(*tls.Conn); isTLS {
		return secure.WritePieces(pieces)
	}
	if len(pieces) == 1 {
		_, err = w.conn.Write(pieces[0])
		return err
	}
	w.writing = pieces
	_, err = w.writing.WriteTo(w.conn)
	return err
}

func (w *frameWriter) discard() {
	clear(w.pieces)
	w.pieces = w.pieces[:0]
}
