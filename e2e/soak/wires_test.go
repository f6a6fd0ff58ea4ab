//go:build interop

package soak

import (
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"sync"
)

type direction int

const (
	requests direction = iota
	answers
)

// wires are relayed connections that can be stalled and reset together.
type wires struct {
	open    sync.Map // *net.TCPConn -> nil
	stalled [2]sync.RWMutex
}

// listen relays each connection to any of the targets that takes it.
func (w *wires) listen(address string, targets ...string) (io.Closer, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go w.relay(near.(*net.TCPConn), targets)
		}
	}()
	return listener, nil
}

func (w *wires) relay(near *net.TCPConn, targets []string) {
	defer near.Close()
	for _, i := range rand.Perm(len(targets)) {
		if far, err := net.Dial("tcp", targets[i]); err == nil {
			defer far.Close()
			var both sync.WaitGroup
			both.Go(func() { w.pump(far.(*net.TCPConn), near, requests) })
			w.pump(near, far.(*net.TCPConn), answers)
			both.Wait()
			return
		}
	}
	reset(near)
}

func (w *wires) pump(to, from *net.TCPConn, way direction) {
	w.open.Store(from, nil)
	defer w.open.Delete(from)
	for buffer := make([]byte, 16<<10); ; {
		n, err := from.Read(buffer)
		w.stalled[way].RLock()
		w.stalled[way].RUnlock() //nolint:staticcheck // it only waits for a stall to end
		if err == nil {
			_, err = to.Write(buffer[:n])
		}
		switch {
		case errors.Is(err, io.EOF):
			_ = to.CloseWrite() // the other direction hears of a failure
			return
		case err != nil:
			reset(to)
			reset(from)
			return
		}
	}
}

// stall holds back one direction for as long as the function runs.
func (w *wires) stall(way direction, meanwhile func()) {
	w.stalled[way].Lock()
	defer w.stalled[way].Unlock()
	meanwhile()
}

func (w *wires) reset() {
	for conn := range w.open.Range {
		reset(conn.(*net.TCPConn))
	}
}

func reset(conn *net.TCPConn) {
	_ = conn.SetLinger(0) // it may be closed already
	conn.Close()
}
