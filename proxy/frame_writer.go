package proxy

import (
	"net"
	"time"

	"weir/tls"
)

// frameWriter gathers frames, so that those read in one go are written in one go.
// It borrows them until flush.
type frameWriter struct {
	conn net.Conn
	// patience is how long the peer may take for each stride of bytes.
	patience time.Duration

	pieces   [][]byte
	writing  net.Buffers
	size     int
	deadline time.Time
}

func (w *frameWriter) add(piece []byte) {
	if len(piece) == 0 {
		return
	}
	w.size += len(piece)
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
	if w.size == 0 {
		return nil
	}
	// Moving a deadline has a cost, so one that is nearly right stays.
	deadline := time.Now().Add(w.patience * time.Duration(1+w.size/stride))
	if deadline.Sub(w.deadline).Abs() > w.patience/8 {
		w.deadline = deadline
		_ = w.conn.SetWriteDeadline(deadline) // fails only on a closed connection, as the write then does
	}
	if secure, isTLS := w.conn.(*tls.Conn); isTLS {
		err = secure.WritePieces(w.pieces)
	} else if len(w.pieces) == 1 {
		_, err = w.conn.Write(w.pieces[0])
	} else {
		w.writing = w.pieces
		_, err = w.writing.WriteTo(w.conn)
	}
	w.discard()
	return err
}

func (w *frameWriter) discard() {
	clear(w.pieces)
	w.pieces, w.size = w.pieces[:0], 0
}
